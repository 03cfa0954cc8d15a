"""The memory budget, checked before anything large is allocated."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from slopewise.errors import SlopewiseError
from slopewise.pacing import expect

MAX_ROWS = 20_000_000
# Other requests are at work too, so no single operation may take all that is free.
_SHARE_OF_FREE_MEMORY = 0.6
_ALWAYS_AFFORDABLE = 32_000_000
_CGROUP, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# For versions 2 and 1 of Linux's control groups: the folder, the limit's file, and the statistic of memory in use.
_CGROUP_VERSIONS = (("", "memory.max", "anon"), ("memory", "memory.limit_in_bytes", "total_rss"))


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse an operation that would not fit. `what` starts the sentence, as in "Fitting this model"."""
    if n_bytes <= _ALWAYS_AFFORDABLE:
        return
    expect(what, n_bytes=n_bytes)
    budget = memory_budget()
    if n_bytes > budget:
        raise SlopewiseError(
            f"{what[:1].upper()}{what[1:]} needs about {size_in_words(n_bytes)} of memory, and "
            f"{size_in_words(budget)} can be spared. Use fewer rows or columns, or a machine with more memory."
        )


def memory_budget() -> int:
    """The bytes that one operation may allocate now."""
    room = min([psutil.virtual_memory().available, *(limit - used for limit, used in _container_limits())])
    return int(_SHARE_OF_FREE_MEMORY * max(0, room))


def total_memory() -> int:
    return min([psutil.virtual_memory().total, *(limit for limit, _ in _container_limits())])


def _container_limits() -> Iterator[tuple[int, int]]:
    """Each limit on this process, with the bytes in use under it. psutil reports only the host's memory."""
    groups = {Path("/")}
    with suppress(OSError):
        groups |= {Path(line.split(":", 2)[2]) for line in _OWN_CGROUPS.read_text().splitlines()}
    for group in {each for own in groups for each in (own, *own.parents)}:
        for folder, limit, in_use in _CGROUP_VERSIONS:
            cgroup = _CGROUP / folder / group.relative_to("/")
            with suppress(OSError, ValueError, KeyError):
                statistics = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
                yield int((cgroup / limit).read_text()), int(statistics[in_use])


def size_in_words(n_bytes: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if n_bytes >= size:
            return f"{round(n_bytes / size, 1):,g} {unit}"
    return f"{n_bytes:.0f} bytes"
