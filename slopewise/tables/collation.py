"""The order of a category's levels."""

import unicodedata
from collections.abc import Collection

# ICU puts these before digits and letters, in this order.
_MARKS = "\t\n\r _-–—,;:!?.'‘’\"“”()[]{}@*/\\&#%`^°+<=>|~¢$£¥€"
_MARK_RANKS = {mark: rank - len(_MARKS) for rank, mark in enumerate(_MARKS)}
# Letters that Unicode does not decompose, spelled as a base letter and an accent.
_LETTERS = str.maketrans(
    {"æ": "a\u0338e", "œ": "o\u0338e", "ø": "o\u0338", "đ": "d\u0338", "ð": "d\u0339", "ł": "l\u0338"}
)
_MONTHS = "january february march april may june july august september october november december"
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
# Each name's place, under every way of shortening it to three letters or more.
_CALENDARS = [
    {name[:length]: place for place, name in enumerate(names.split()) for length in range(3, len(name) + 1)} | others
    for names, others in ((_MONTHS, {}), (_WEEKDAYS, {"weds": 2}))
]


def in_level_order(levels: Collection[str]) -> list[str]:
    """As a desktop R sorts them, except that months and weekdays keep the calendar's order."""
    ordered = sorted(levels, key=level_order)
    for places in _CALENDARS:
        if all(level.lower().removesuffix(".") in places for level in ordered):
            ordered.sort(key=lambda level: places[level.lower().removesuffix(".")])
    return ordered


def level_order(text: str) -> tuple[tuple[int, ...], str, str]:
    """A sort key that orders text as a desktop R does (ICU, en_US): by letter, then accent, then lower case first."""
    accented = unicodedata.normalize("NFKD", text.casefold()).translate(_LETTERS)
    letters = tuple(_MARK_RANKS.get(sign, ord(sign)) for sign in accented if not unicodedata.combining(sign))
    return letters, accented, text.swapcase()
