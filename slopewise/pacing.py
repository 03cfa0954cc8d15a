"""Where long work can be held back or stopped. A server sets a pacer for each request; elsewhere, work just runs."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_LOOK_UP_SECONDS = 0.02


class Interrupted(BaseException):
    """Work was stopped between two steps. It is no `Exception`, so that no handler on the way takes it for a fault."""


class Pacer:
    """This one lets everything run."""

    heavy = False

    def __init__(self) -> None:
        self.claims: list[Claim] = []

    def checkpoint(self) -> None:
        pass

    def expect(self, work: float, n_bytes: float, what: str) -> None:
        pass

    def wait_behind(self, holder: Pacer) -> None:
        pass


current_pacer = ContextVar("pacer", default=Pacer())  # noqa: B039 (it keeps nothing that outlasts a claim)


def checkpoint() -> None:
    """Call it between the steps of any loop that may run for long. It may pause, or raise `Interrupted`."""
    current_pacer.get().checkpoint()


def expect(what: str, *, work: float = 0, n_bytes: float = 0) -> None:
    """Announce a large job before starting it. A unit of `work` takes roughly a nanosecond of one core."""
    current_pacer.get().expect(work, n_bytes, what)


class Claim:
    """The right to work out one result, which others who want that result wait for."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._holder: Pacer | None = None
        self.wanted_at = -math.inf
        """When someone other than its holder last asked for the result."""

    @contextmanager
    def held(self) -> Iterator[None]:
        pacer = current_pacer.get()
        pacer.checkpoint()
        while not self._lock.acquire(timeout=_LOOK_UP_SECONDS):
            if (holder := self._holder) and holder is not pacer:
                self.wanted_at = time.monotonic()
                pacer.wait_behind(holder)
        self._holder = pacer
        pacer.claims.append(self)
        try:
            yield
        finally:
            pacer.claims.remove(self)
            self._holder = None
            self._lock.release()
