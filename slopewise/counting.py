"""Counts and lists in sentences, for every layer that writes a message."""

from collections.abc import Iterable, Sequence


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def listed(items: Iterable[str], joiner: str = "and") -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {joiner} {last}" if others else last


def listed_briefly(items: Iterable[str], most: int = 3) -> str:
    """As in "a, b, c and 4 more". A single item beyond `most` is named, since "1 more" would be no shorter."""
    names = list(items)
    return listed(names if len(names) <= most + 1 else [*names[:most], f"{len(names) - most:,} more"])


def elided(items: Sequence[str], most: int) -> str:
    """As in "a, b, c, …"."""
    return ", ".join(items[:most]) + (", …" if len(items) > most else "")
