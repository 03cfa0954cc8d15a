"""The server under load, over loopback, with the requests that a browser would send."""

import http.client
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from statistics import median
from typing import Any
from urllib.parse import urlencode

import numpy as np
import orjson
import psutil

from benchmarks.servers import AddedMemory, Server, serving
from benchmarks.tables import fresh_formulas, standard, standard_file
from slopewise.server.queueing import TICKET

VISITORS = 60


class Visitor:
    def __init__(self, server: Server) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=600)
        self.callbacks = orjson.loads(self._send("GET", "/_dash-dependencies"))

    def _send(self, method: str, path: str, body: Any = None) -> bytes:
        headers = {"Content-Type": "application/json", "Connection": "keep-alive", TICKET: ""}
        while True:
            self.connection.request(method, path, body and orjson.dumps(body), headers)
            response = self.connection.getresponse()
            content = response.read()
            if response.status != 202:
                break
            headers[TICKET] = response.getheader(TICKET)
            time.sleep(0.25)
        assert response.status == 200 and b"notice error" not in content, content[:300]
        return content

    def _call(self, callback: dict[str, Any], values: dict[str, Any], late: str = "") -> bytes:
        def filled(wire: dict[str, str]) -> Any:
            if "ALL" in wire["id"]:
                return []
            name = {"later": late} if "MATCH" in wire["id"] else wire["id"]
            return {
                "id": name,
                "property": wire["property"],
                "value": name if late and name != "painted" else values.get(wire["id"]),
            }

        names = (output.rpartition(".") for output in callback["output"].strip(".").split("..."))
        outputs = [filled({"id": name, "property": prop}) for name, _, prop in names]
        body = {"output": callback["output"], "outputs": outputs[0] if late else outputs, "changedPropIds": []}
        wires = {kind: list(map(filled, callback[kind])) for kind in ("inputs", "state")}
        return self._send("POST", "/_dash-update-component", body | wires)

    def open(self, late_cards: tuple[str, ...] = ("findings", "words"), **keys: str) -> float:
        """Seconds until the plots arrive. The findings and the words are then fetched too."""
        start = time.perf_counter()
        answer = self._call(self.callbacks[0], {"address": "?" + urlencode(keys)})
        seconds = time.perf_counter() - start
        shown = orjson.loads(answer)["response"]["shown"]["data"]
        for late in late_cards:
            self._call(self.callbacks[2], {"painted": shown}, late)
        return seconds

    def toggle_plain_dash(self, interaction: bool) -> float:
        start = time.perf_counter()
        self._call(self.callbacks[0], {"toggle": ["Interaction"] * interaction})
        return time.perf_counter() - start


def at_once(server: Server, act: Callable[[Visitor, int], float]) -> list[float]:
    visitors, barrier = [Visitor(server) for _ in range(VISITORS)], threading.Barrier(VISITORS)

    def run(number: int) -> float:
        barrier.wait()
        return act(visitors[number], number)

    with ThreadPoolExecutor(VISITORS) as pool:
        return list(pool.map(run, range(VISITORS)))


def different_models() -> Iterator[str]:
    return (f.replace("~", "~" + " " * n) for n in count() for pair in fresh_formulas() for f in pair)


def crowd() -> Iterator[str]:
    path, models = standard_file(150, "csv"), different_models()
    with serving("plain Dash", path) as server:
        Visitor(server).toggle_plain_dash(False)
        theirs = np.percentile(at_once(server, lambda visitor, n: visitor.toggle_plain_dash(n % 2 == 1)), 95)
    with serving("Slopewise", path) as server:
        Visitor(server).open(formula=next(models))
        for wording, distinct in (("the same two new models", 2), ("a new model each", VISITORS)):
            formulas = list(islice(models, distinct))
            times = at_once(server, lambda visitor, n, among=formulas: visitor.open(formula=among[n % len(among)]))
            ours = np.percentile(times, 95)
            yield f"{wording}: p95 {ours:.2f} s; plain Dash {theirs:.1f} s; {theirs / ours:.0f}x better"


def one_link() -> Iterator[str]:
    from slopewise import workspace
    from slopewise.server.app import create_app
    from slopewise.server.listening import listen, port_of
    from slopewise.server.settings import Settings

    fits, real = [], workspace.fit_model
    workspace.fit_model = lambda *arguments: fits.append(1) or real(*arguments)
    # The server runs in this process, where its fits can be counted.
    listening = listen(
        create_app(Settings(publish=(standard_file(1_000_000),), require_key=False)).server, "127.0.0.1", 0
    )
    threading.Thread(target=listening.run, daemon=True).start()
    times = at_once(Server(port_of(listening), psutil.Process(), 0), lambda v, _: v.open(formula="y ~ x1 * g + x2"))
    workspace.fit_model = real
    yield f"one link to a million rows: {len(fits)} fit, the last served after {max(times):.2f} s"


def scale() -> Iterator[str]:
    seconds = {}
    for rows in (1_000_000, 10_000_000):
        size, models = standard(100_000).memory_usage(deep=True).sum() * rows / 100_000, different_models()
        with serving("Slopewise", standard_file(rows)) as server:
            visitor = Visitor(server)
            visitor.open(formula="y ~ x1 + g")
            with AddedMemory(server.process) as added:
                times = [visitor.open(formula=next(models))]
            times += [visitor.open(formula=formula) for formula in islice(models, 3)]
            seconds[rows] = float(np.mean(times))
            yield f"{rows:,} rows: {seconds[rows]:.2f} s a model, added memory {added.bytes / size:.1f}x the table"
            if rows == 10_000_000:
                yield f"ten times the rows take {seconds[rows] / seconds[1_000_000]:.1f}x the time"
                yield _beside_a_large_fit(server, next(islice(models, 1, None)))


def _beside_a_large_fit(server: Server, formula: str) -> str:
    small = Visitor(server)
    models = (f"mpg ~ {' ' * spaces}wt * hp" for spaces in range(1500))
    usual = median(small.open(data="mtcars", formula=next(models)) for _ in range(20))
    with ThreadPoolExecutor(1) as pool:
        large, times = pool.submit(Visitor(server).open, formula=formula), []
        while not large.done():
            times.append(small.open(data="mtcars", formula=next(models)))
    return f"small requests beside it: median {median(times) / usual:.1f}x usual, worst {max(times) / usual:.1f}x"


def endurance() -> Iterator[str]:
    with serving("Slopewise", standard_file(50_000)) as server:
        visitor, sizes = Visitor(server), []
        for number, formula in enumerate(islice(different_models(), 2000), 1):
            visitor.open(formula=formula)
            if number in (1, 250, 500, 1000, 1500, 2000):
                sizes.append(f"{server.process.memory_info().rss / 1e6:.0f} MB after {number:,}")
    yield f"different models on 50,000 rows: {', '.join(sizes)}"
