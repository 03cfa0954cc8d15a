"""Heavy work takes turns, waits without a thread, and stops when nobody wants it."""

import http.client
import socket
import threading
import time
from collections import Counter, defaultdict
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest
from flask import Flask
from waitress import wasyncore

import slopewise as sw
from slopewise import pacing
from slopewise.server import queueing
from slopewise.server.listening import listen, port_of
from slopewise.server.queueing import PLACE, TICKET, Abandoned, Deferred, Job, Queue, install_queue
from slopewise.workspace import Workspace


def soon(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Kitchen:
    """A real server with one turn, whose heavy jobs run until they are told to finish."""

    def __init__(self):
        self.finish, self.running, self.starts = defaultdict(threading.Event), set(), Counter()
        app, workspace = Flask("kitchen"), Workspace()
        app.add_url_rule("/small", "small", lambda: "small")
        app.add_url_rule("/<name>", "heavy", lambda name: workspace.remember(name, lambda: self._cook(name), len))
        install_queue(app, turns=1)
        self.server = listen(app, "127.0.0.1", 0)
        threading.Thread(target=self.server.run, daemon=True).start()

    def _cook(self, name):
        pacing.expect("This dish", work=10e9)
        self.starts[name] += 1
        self.running.add(name)
        try:
            while not self.finish[name].wait(0.01):
                pacing.checkpoint()
        finally:
            self.running.remove(name)
        return name

    def ask(self, name, ticket=""):
        connection = http.client.HTTPConnection("127.0.0.1", port_of(self.server), timeout=30)
        connection.request("GET", f"/{name}", headers={} if ticket is None else {TICKET: ticket})
        return connection

    def start(self, name):
        connection = self.ask(name)
        soon(lambda: name in self.running)
        return connection


@pytest.fixture
def kitchen():
    kitchen = Kitchen()
    yield kitchen
    for event in list(kitchen.finish.values()):
        event.set()
    kitchen.server.trigger.pull_trigger(lambda: wasyncore.close_all(kitchen.server._map))


def test_heavy_work_queues_in_order_and_takes_no_thread_meanwhile(kitchen, monkeypatch):
    monkeypatch.setattr(queueing, "_TICKET_SECONDS", 60)
    first = kitchen.start("first")
    answers = [kitchen.ask(f"dish{number}").getresponse() for number in range(40)]
    assert [(each.status, each.getheader(PLACE)) for each in answers] == [(202, str(n + 1)) for n in range(40)]
    assert {kitchen.ask("first").getresponse().status for _ in range(40)} == {202}
    assert kitchen.ask("small").getresponse().read() == b"small"

    kitchen.finish["first"].set()
    assert first.getresponse().read() == b"first"
    assert kitchen.ask("dish1", answers[1].getheader(TICKET)).getresponse().getheader(PLACE) == "2"
    kitchen.finish["dish0"].set()
    assert kitchen.ask("dish0", answers[0].getheader(TICKET)).getresponse().read() == b"dish0"
    assert kitchen.starts == {"first": 1, "dish0": 1}


def test_a_place_is_lost_by_one_who_stops_asking(monkeypatch):
    queue = Queue(1)
    queue.take_turn(1)
    with pytest.raises(Deferred):
        queue.take_turn(2)
    queue.end_turn()
    with pytest.raises(Deferred):
        queue.take_turn(3)
    monkeypatch.setattr(queueing, "_TICKET_SECONDS", 0)
    queue.take_turn(3)


def test_work_stops_when_its_visitor_leaves_unless_another_wants_it(kitchen, monkeypatch):
    kitchen.start("alone").close()
    soon(lambda: not kitchen.running)

    monkeypatch.setattr(queueing, "_WANTED_SECONDS", 60)
    first = kitchen.start("shared")
    assert kitchen.ask("shared").getresponse().status == 202
    first.close()
    time.sleep(0.3)
    kitchen.finish["shared"].set()
    soon(lambda: not kitchen.running)
    assert (kitchen.ask("shared", None).getresponse().read(), kitchen.starts["shared"]) == (b"shared", 1)


def test_a_few_scripts_wait_in_their_requests_and_the_next_is_told_to_come_back(kitchen):
    first = kitchen.start("first")
    kitchen.finish["dish"].set()
    answers = []
    scripts = [
        threading.Thread(target=lambda: answers.append(kitchen.ask("dish", None).getresponse())) for _ in range(5)
    ]
    for script in scripts:
        script.start()
    soon(lambda: answers)
    assert (answers[0].status, answers[0].getheader("Retry-After")) == (503, "10")
    kitchen.finish["first"].set()
    assert first.getresponse().status == 200
    for script in scripts:
        script.join()
    assert [answer.read() for answer in answers[1:]] == [b"dish"] * 4


def test_gunicorns_socket_tells_whether_the_visitor_has_left():
    ours, theirs = socket.socketpair()
    has_left = queueing._departure({"gunicorn.socket": ours})
    assert not has_left()
    theirs.close()
    assert has_left()
    ours.close()


@pytest.fixture(scope="module")
def long_table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(100_000, 9))).add_prefix("x")
    return table.assign(g=pd.Categorical(rng.integers(0, 40, len(table))))


@contextmanager
def leaving_at(look):
    """A job whose visitor is found gone at its `look`th checkpoint. Yields a function that runs work in it."""
    looks = iter(range(10**9))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(queueing, "_LOOK_SECONDS", 0)
        yield lambda work: Job(Queue(1), lambda: next(looks) >= look).run(work, None)


@pytest.mark.parametrize(
    "work",
    [lambda fit: fit.refit(formula="x0 ~ x1 + g").augment(), sw.check, lambda fit: sw.select(fit, "all", "cv").path],
    ids=["fit", "checks", "search"],
)
def test_real_work_stops_part_way_and_spoils_nothing(long_table, work):
    fit, untouched = (sw.fit("x0 ~ .", long_table) for _ in range(2))
    with leaving_at(12) as run, pytest.raises(Abandoned):
        run(lambda: work(fit))
    assert str(work(fit)) == str(work(untouched))


def test_work_that_proves_heavy_needs_a_turn(long_table, monkeypatch):
    monkeypatch.setattr(queueing, "HEAVY_SECONDS", 0.05)

    def unannounced():
        while True:
            pacing.checkpoint()

    for work in (unannounced, lambda: pacing.expect("This table", n_bytes=1e9)):
        with pytest.raises(Deferred):
            Job(Queue(0), bool).run(work, None)


def test_a_model_past_the_limit_is_refused_with_its_size():
    table = pd.DataFrame({"y": np.arange(2_000_000.0), "g": pd.Categorical(np.arange(2_000_000) % 900)})
    with pytest.raises(sw.SlopewiseError, match=r"2,000,000 rows and about 90\d coefficients is 1\.6 times the most"):
        Job(Queue(1), bool).run(lambda: sw.fit("y ~ g", table).tidy(), None)
