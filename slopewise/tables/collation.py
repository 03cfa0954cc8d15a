"""The order of a category's levels."""

import unicodedata

# ICU puts these before digits and letters, in this order.
_MARKS = "\t\n\r _-–—,;:!?.'‘’\"“”()[]{}@*/\\&#%`^°+<=>|~¢$£¥€"
_MARK_RANKS = {mark: rank - len(_MARKS) for rank, mark in enumerate(_MARKS)}
# Letters that Unicode does not decompose, spelled as a base letter and an accent.
_LETTERS = str.maketrans(
    {"æ": "a\u0338e", "œ": "o\u0338e", "ø": "o\u0338", "đ": "d\u0338", "ð": "d\u0339", "ł": "l\u0338"}
)


def level_order(text: str) -> tuple[tuple[int, ...], str, str]:
    """A sort key that orders text as a desktop R does (ICU, en_US): by letter, then accent, then lower case first."""
    accented = unicodedata.normalize("NFKD", text.casefold()).translate(_LETTERS)
    letters = tuple(_MARK_RANKS.get(sign, ord(sign)) for sign in accented if not unicodedata.combining(sign))
    return letters, accented, text.swapcase()
