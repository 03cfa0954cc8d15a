"""Work through many rows in blocks that fit the cache, on several cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from typing import Any

from threadpoolctl import OpenBLASController, ThreadpoolController

from slopewise.pacing import checkpoint

BLOCK_ROWS = 8192
# For work on a column or two, where a small block would be mostly overhead.
LIGHT_BLOCK_ROWS = 32_768
# The rows are cut the same way on every machine, so that results do not depend on the number of cores.
_SHARES = 8
_MIN_BLOCKS_IN_SHARE = 3
_spare_cores: ContextVar[threading.Semaphore | None] = ContextVar("spare cores", default=None)


class _Share(list[slice]):
    """Going through its blocks passes a checkpoint before each."""

    def __iter__(self) -> Iterator[slice]:
        for block in super().__iter__():
            checkpoint()
            yield block


def map_row_blocks[T](count: int, work: Callable[[list[slice]], T], block_rows: int = BLOCK_ROWS) -> list[T]:
    """Call `work` on consecutive shares of `count` rows, each given as its blocks, and return the results in order."""
    blocks = [slice(start, min(start + block_rows, count)) for start in range(0, count, block_rows)]
    size = max(_MIN_BLOCKS_IN_SHARE, -(-len(blocks) // _SHARES))
    shares = [_Share(blocks[start : start + size]) for start in range(0, len(blocks), size)]
    with one_blas_thread():
        return together(count, [partial(work, share) for share in shares])


def together[T](rows: int, jobs: Sequence[Callable[[], T]]) -> list[T]:
    """Run jobs side by side, where they have enough rows between them to repay the threads."""
    if len(jobs) < 2 or rows <= _MIN_BLOCKS_IN_SHARE * BLOCK_ROWS:
        return [job() for job in jobs]
    # Jobs inside jobs share one count of spare cores, and a caller that finds none spare does the work itself.
    spare = _spare_cores.get() or threading.Semaphore((os.process_cpu_count() or 1) - 1)
    results: list[Any] = [None] * len(jobs)
    pending = deque(enumerate(jobs))
    helpers: list[Future[None]] = []

    def recruit() -> None:
        """Before each of the caller's jobs, since a core that was busy may have come free."""
        while len(helpers) < len(jobs) - 1 and pending and spare.acquire(blocking=False):
            helpers.append(pool.submit(copy_context().run, help_out))

    def work_through(before_each: Callable[[], None] = lambda: None) -> None:
        _spare_cores.set(spare)
        try:
            while task := _next_of(pending):
                before_each()
                results[task[0]] = task[1]()
        except BaseException:
            pending.clear()
            raise

    def help_out() -> None:
        try:
            work_through()
        finally:
            spare.release()

    # Each thread gets a copy of the caller's context, and so its pacer and its `np.errstate`.
    with ThreadPoolExecutor(len(jobs)) as pool:
        copy_context().run(work_through, recruit)
        # While it waits, the caller's own core is spare.
        spare.release()
        wait(helpers)
        spare.acquire()
    for helper in helpers:
        helper.result()
    return results


def _next_of[T](pending: deque[T]) -> T | None:
    try:
        return pending.popleft()
    except IndexError:
        return None


_lock = threading.Lock()
_users = 0
_limit = ExitStack()
_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS's own threads only slow small blocks. The limit is process-wide, so the last user out lifts it."""
    global _users
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            # threadpoolctl would heed only this thread until it lifts the limit, but the last one out may be another.
            OpenBLASController.clear_controlling_thread()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _limit.close()
                OpenBLASController.clear_controlling_thread()
