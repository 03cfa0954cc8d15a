"""Heavy work takes turns, gives way to small clicks, and stops when nobody waits for it.

A request starts at once. If it proves heavy and no turn is free, it is dropped, and the page asks again with the ticket
that it was given. So a request that waits holds neither a thread nor memory, and one that stops asking is forgotten.
"""

import math
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from flask import Flask, Response, jsonify, request

from slopewise.errors import SlopewiseError
from slopewise.pacing import Interrupted, Pacer, current_pacer

TICKET, PLACE = "X-Slopewise-Ticket", "X-Slopewise-Place"
MAX_WORK = 150e9
"""In the units of `pacing.expect`. A million rows with a thousand coefficients are just inside it."""

HEAVY_SECONDS, _HEAVY_BYTES = 1.5, 500_000_000
_ASK_AGAIN_SECONDS = 0.25
_WANTED_SECONDS = 0.6
# A tab in the background asks only once a second.
_TICKET_SECONDS = 1.5
_LOOK_SECONDS = 0.005
# Heavy work pauses at most this many times as long as it has just run, so a stream of clicks cannot starve it.
_GIVES_WAY = 8
_LOWEST_PRIORITY = 19
_MOST_TURNS, _MOST_HELD = 4, 4


class Abandoned(Interrupted):
    pass


class Deferred(Interrupted):
    """Without a `ticket`, it waits for a result that another request is working out."""

    def __init__(self, ticket: float | None = None, place: int = 0) -> None:
        self.ticket, self.place = ticket, place


class Queue:
    """A ticket is the time of its first asking, so it keeps its place at any worker."""

    def __init__(self, turns: int) -> None:
        self._free, self._light = turns, 0
        self._last_asked: dict[float, float] = {}
        self._changed = threading.Condition()

    def take_turn(self, ticket: float) -> None:
        with self._changed:
            now = time.monotonic()
            self._last_asked = {
                t: at for t, at in self._last_asked.items() if now - at < _TICKET_SECONDS and t != ticket
            }
            ahead = sum(other < ticket for other in self._last_asked)
            if ahead >= self._free:
                self._last_asked[ticket] = now
                raise Deferred(ticket, ahead + 1)
            self._free -= 1

    def end_turn(self) -> None:
        with self._changed:
            self._free += 1

    def count_light(self, change: int) -> None:
        with self._changed:
            self._light += change
            self._changed.notify_all()

    def give_way(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._light, seconds)


class Job(Pacer):
    """One try at a request, on however many threads."""

    def __init__(self, queue: Queue, has_left: Callable[[], bool]) -> None:
        super().__init__()
        self._queue, self._has_left = queue, has_left
        self._lock, self._thread = threading.Lock(), threading.local()
        self._cpu_seconds, self._thread.cpu_seconds = 0.0, time.thread_time()
        self._stopped: Interrupted | None = None

    def run[T](self, work: Callable[[], T], ticket: float | None) -> T:
        self._queue.count_light(+1)
        token = current_pacer.set(self)
        try:
            if ticket is not None:
                self._become_heavy(ticket)
            return work()
        finally:
            current_pacer.reset(token)
            self._queue.end_turn() if self.heavy else self._queue.count_light(-1)

    def checkpoint(self) -> None:
        now, thread = time.monotonic(), self._thread
        if self._stopped:
            raise self._stopped
        # The request's own thread is known from the start, and any other is new to the job.
        if self.heavy and not vars(thread):
            _lower_priority()
        if (ran := now - vars(thread).setdefault("looked_at", now)) < _LOOK_SECONDS:
            return
        self._stop_if_unwanted()
        if self.heavy:
            self._queue.give_way(min(_GIVES_WAY * ran, _WANTED_SECONDS))
        else:
            before, thread.cpu_seconds = vars(thread).get("cpu_seconds", 0), time.thread_time()
            self._cpu_seconds += thread.cpu_seconds - before
            if self._cpu_seconds > HEAVY_SECONDS:
                self._become_heavy(time.time())
        thread.looked_at = time.monotonic()

    def expect(self, work: float, n_bytes: float, what: str) -> None:
        if work > MAX_WORK:
            raise SlopewiseError(
                f"{what} is {math.ceil(10 * work / MAX_WORK) / 10:g} times the most work that this server takes on. "
                "Use fewer rows or a smaller model, or fit it in Python."
            )
        if work > 1e9 * HEAVY_SECONDS or n_bytes > _HEAVY_BYTES:
            self._become_heavy(time.time())

    def wait_behind(self, holder: Pacer) -> None:
        self._stop_if_unwanted()
        if holder.heavy and not self.heavy:
            raise self._stop(Deferred())

    def _become_heavy(self, ticket: float) -> None:
        with self._lock:
            if self._stopped:
                raise self._stopped
            if not self.heavy:
                try:
                    self._queue.take_turn(ticket)
                except Deferred as deferred:
                    raise self._stop(deferred) from None
                self.heavy = True
                self._queue.count_light(-1)

    def _stop_if_unwanted(self) -> None:
        wanted_at = max((claim.wanted_at for claim in self.claims.copy()), default=-math.inf)
        if time.monotonic() - wanted_at > _WANTED_SECONDS and self._has_left():
            raise self._stop(Abandoned())

    def _stop(self, reason: Interrupted) -> Interrupted:
        """The job's other threads meet the same reason at their next checkpoint."""
        self._stopped = self._stopped or reason
        return self._stopped


def install_queue(app: Flask, turns: int | None = None) -> None:
    """It paces the views themselves, so only a request that the guards have admitted can join the queue."""
    queue = Queue(turns or min(max((os.process_cpu_count() or 1) - 1, 1), _MOST_TURNS))
    held, dispatch = threading.BoundedSemaphore(_MOST_HELD), app.dispatch_request

    def attempt(work: Callable[[], Any], ticket: float | None) -> Any:
        """The view's answer, or a `Deferred`."""
        try:
            return Job(queue, _departure(request.environ)).run(work, ticket)
        except Deferred as deferred:
            return deferred.with_traceback(None)
        except Abandoned as abandoned:
            # The job keeps its reason for stopping, whose frames would keep the arrays of the work.
            abandoned.with_traceback(None)
            return Response(status=499)

    def paced(*context: Any) -> Any:
        def work() -> Any:
            return dispatch(*context)

        answer = attempt(work, _ticket())
        if not isinstance(answer, Deferred):
            return answer
        if TICKET in request.headers:
            return Response(status=202, headers={TICKET: str(answer.ticket or ""), PLACE: str(answer.place)})
        # A script does not know to ask again, so a few threads may do that for it.
        if not held.acquire(blocking=False):
            return jsonify(error="The server is busy with heavy work. Try again shortly."), 503, {"Retry-After": "10"}
        try:
            while isinstance(answer, Deferred) and not _departure(request.environ)():
                time.sleep(_ASK_AGAIN_SECONDS)
                answer = attempt(work, answer.ticket)
        finally:
            held.release()
        return Response(status=499) if isinstance(answer, Deferred) else answer

    app.dispatch_request = paced  # type: ignore[method-assign]


def _lower_priority() -> None:
    """For a job's own threads, which end with it: a block of a wide model takes a second, and cannot pause part way."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), _LOWEST_PRIORITY)


def _ticket() -> float | None:
    with suppress(ValueError):
        if math.isfinite(ticket := float(request.headers.get(TICKET, ""))):
            return ticket
    return None


def _departure(environ: dict[str, Any]) -> Callable[[], bool]:
    """A test of whether the visitor has closed the connection, by whatever means the server offers."""
    connection = environ.get("gunicorn.socket")
    if type(connection) is not socket.socket:
        return environ.get("waitress.client_disconnected", bool)

    def has_left() -> bool:
        try:
            return connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT) == b""
        except BlockingIOError, TimeoutError:
            return False
        except OSError:
            return True

    return has_left
