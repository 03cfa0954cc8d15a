"""A small click while ten visitors ask for the heaviest work allowed, and the CPU once they have left."""

import http.client
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

from benchmarks.load import Visitor
from benchmarks.servers import Server, serving

VISITORS = 10
_CLICKS = 30
_IDLE_SHARE, _IDLE_WINDOW = 0.05, 0.2


def _tables(folder: Path) -> list[Path]:
    rng = np.random.default_rng(0)
    levels = pd.DataFrame(rng.normal(size=(1_000_000, VISITORS + 1))).add_prefix("x")
    levels["g"] = pd.Categorical(rng.integers(0, 990, len(levels)).astype(str))
    levels.to_parquet(folder / "levels.parquet")
    pd.DataFrame(rng.normal(size=(5000, 200 + VISITORS))).add_prefix("x").to_parquet(folder / "wide.parquet")
    return [folder / "levels.parquet", folder / "wide.parquet"]


def _fit(visitor: Visitor, number: int) -> None:
    visitor.open(data="levels", formula=f"x0 ~ x{number + 1} + g")


def _search(visitor: Visitor, number: int) -> None:
    formula = f"x{200 + number} ~ {' + '.join(f'x{column}' for column in range(200))}"
    visitor.open(("result",), data="wide", formula=formula, view="select", criterion="cv", direction="backward")


def _clicks(server: Server, numbers: Iterator[int]) -> list[float]:
    """Each is a model that the server has not seen."""
    visitor, seconds = Visitor(server), []
    for _ in range(_CLICKS):
        seconds.append(visitor.open(data="iris", where=f"Sepal.Length < {100 + next(numbers)}"))
        time.sleep(0.1)
    return seconds


def _seconds_until_idle(server: Server) -> float:
    left = time.perf_counter()
    while True:
        began, used = time.perf_counter(), sum(server.process.cpu_times()[:2])
        time.sleep(_IDLE_WINDOW)
        if sum(server.process.cpu_times()[:2]) - used <= _IDLE_SHARE * _IDLE_WINDOW:
            return began - left


def heavy() -> Iterator[str]:
    kinds = {"a million rows with 990 levels": _fit, "a search of 200 candidates by cross-validation": _search}
    with tempfile.TemporaryDirectory() as folder, serving("Slopewise", *_tables(Path(folder))) as server:
        numbers = count()
        for data in ("levels", "wide"):
            Visitor(server).open(data=data, formula="x0 ~ x1")
        _clicks(server, numbers)
        for name, ask in kinds.items():
            usual, visitors = _clicks(server, numbers), [Visitor(server) for _ in range(VISITORS)]

            def wait(visitor: Visitor, number: int, ask=ask) -> None:
                with suppress(OSError, http.client.HTTPException):
                    ask(visitor, number)

            threads = [threading.Thread(target=wait, args=(each, number)) for number, each in enumerate(visitors)]
            for thread in threads:
                thread.start()
            loaded = _clicks(server, numbers)
            waiting = sum(thread.is_alive() for thread in threads)
            for visitor in visitors:
                visitor.connection.auto_open = 0
                visitor.connection.sock.shutdown(socket.SHUT_RDWR)
            idle = _seconds_until_idle(server)
            yield (
                f"{name}: a click takes {1000 * median(loaded):.0f} ms against {1000 * median(usual):.0f} ms, "
                f"{median(loaded) / median(usual):.1f}×, and at worst {1000 * max(loaded):.0f} ms. "
                f"Idle {idle:.1f} s after the {waiting} who still waited had left"
            )
