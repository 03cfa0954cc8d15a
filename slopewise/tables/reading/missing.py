"""The ways in which files say that a value is missing."""

import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, all_end_in_digits, blanked, flags

_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#NV", "#WERT!"}
# Missing in any column.
ALWAYS = frozenset({"N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "NaT", "\\N", *_ERRORS})
# Missing among numbers, and in text too when the file writes missing numbers that way: NA is also North America.
_MARKS = frozenset({"NA", "na", "N/a", "N.A.", "n.a.", "n.a", "NAN", "null", "Null", *"-–—.?*", "--", "..", "..."})
# Missing among numbers, but always a level in text.
WORDS = frozenset(
    spelling for word in ("none", "missing", "unknown", "(blank)") for spelling in (word, word.title(), word.upper())
)
AMONG_NUMBERS = ALWAYS | _MARKS | WORDS


def spellings(option: str | None, usual: frozenset[str]) -> frozenset[str]:
    """What the option `missing` makes of the usual spellings: it adds to them, or "blank" leaves only those listed."""
    given = frozenset(option.split("|") if option else ())
    return given - {"blank"} if "blank" in given else usual | given


def without(cells: Cells, marks: frozenset[str]) -> tuple[Cells, dict[str, int]]:
    """The cells with empty and marked ones made null, and how often each mark was found."""
    if not any(mark[-1:].isdigit() for mark in marks) and all(map(all_end_in_digits, cells.chunks)):
        return cells, {}
    absent = pc.is_in(cells, pa.array(["", *marks]))
    if not pc.any(absent).as_py():
        return cells, {}
    found = pc.value_counts(cells.filter(absent)).to_pylist()
    return blanked(cells, flags(absent)), {item["values"]: item["counts"] for item in found if item["values"]}
