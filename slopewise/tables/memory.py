"""The memory budget, checked before anything large is allocated."""

from pathlib import Path

import psutil

from slopewise.errors import SlopewiseError

MAX_ROWS = 20_000_000
# Other requests are at work too, so no single step may take all that is free.
_SHARE = 0.6
_ALWAYS_AFFORDABLE = 32_000_000
_CGROUP = Path("/sys/fs/cgroup")


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse a step that would not fit. `what` starts the sentence, as in "Fitting this model"."""
    if n_bytes <= _ALWAYS_AFFORDABLE:
        return
    budget = memory_budget()
    if n_bytes > budget:
        raise SlopewiseError(
            f"{what[:1].upper()}{what[1:]} needs about {size_in_words(n_bytes)} of memory, and "
            f"{size_in_words(budget)} can be spared. Use fewer rows or columns, or a machine with more memory."
        )


def memory_budget() -> int:
    """The bytes that one step may allocate now."""
    available = psutil.virtual_memory().available
    try:
        # In a container, psutil reports the host's memory.
        room = int((_CGROUP / "memory.max").read_text()) - int((_CGROUP / "memory.stat").read_text().split()[1])
    except OSError, ValueError:
        room = available
    return int(_SHARE * max(0, min(available, room)))


def size_in_words(n_bytes: float) -> str:
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if n_bytes >= size:
            return f"{round(n_bytes / size, 1):,g} {unit}"
    return f"{n_bytes:.0f} bytes"
