"""The ways in which files say that a value is missing."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, all_end_in_digits, matches, to_mask, with_nulls
from slopewise.tables.reading.stack import Stack

_SPREADSHEET_ERRORS = {
    "#N/A",
    "#DIV/0!",
    "#VALUE!",
    "#REF!",
    "#NAME?",
    "#NUM!",
    "#NULL!",
    "#SPILL!",
    "#CALC!",
    "#NV",
    "#WERT!",
}
# Missing in any column.
ALWAYS = frozenset({"N/A", "n/a", "NaN", "nan", "NULL", "<NA>", "NaT", "\\N", *_SPREADSHEET_ERRORS})
# Missing among numbers, and in text too when the file writes missing numbers that way.
_MARKS = frozenset({"NA", "na", "N/a", "N.A.", "n.a.", "n.a", "NAN", "null", "Null", *"-–—.?*:", "--", "..", "..."})
# Missing among numbers, but always a level in text.
WORDS = frozenset(
    spelling for word in ("none", "missing", "unknown", "(blank)") for spelling in (word, word.title(), word.upper())
)
AMONG_NUMBERS = ALWAYS | _MARKS | WORDS
_DASHES = frozenset({*"-–—", "--"})
# Regions, continents and much-traded countries, but none that is also an American state or a common abbreviation.
_PLACES = "EU|EMEA|APAC|APJ|LATAM|ANZ|MEA|MENA|ASIA|EUR|OC|US|UK|GB|FR|IT|ES|JP|CN|BR|AU|MX|ZA|BW|ZM|ZW|KE|NG"


def spellings(option: str | None, usual: frozenset[str]) -> frozenset[str]:
    """The marks that mean missing: the `usual` ones and the option's, or with "blank" in it only the option's."""
    given = frozenset(option.split("|") if option else ())
    given |= {f"{code:.{places}f}" for code in codes(given) if code.is_integer() for places in range(3)}
    return given - {"blank"} if "blank" in given else usual | given


def codes(marks: frozenset[str]) -> list[float]:
    """The marks that are numbers, such as -99. They stand for that value, however it is written."""
    return [float(mark.replace(",", ".")) for mark in marks if re.fullmatch(r"-?\d+(\.\d+|,\d\d?)?", mark)]


def in_text(levels: Cells, among_numbers: frozenset[str]) -> frozenset[str]:
    """The usual spellings for a column of text with these other `levels`, given those that the file's numbers use."""
    marks = ALWAYS | {"NA"} | (among_numbers - WORDS)
    return marks - _DASHES if marks & _DASHES and matches(levels, r"\++|±|\+/?-").any() else marks


def are_codes_like_na(levels: Cells) -> bool:
    """NA is also Namibia among DE and FR, and North America among EU and APAC."""
    levels = pc.unique(levels).drop_null()
    return bool(matches(levels, _PLACES).any() and matches(levels, "[A-Z]{2,6}").all())


def without_marks(cells: Cells, marks: frozenset[str]) -> tuple[Cells, dict[str, int]]:
    """The cells with empty and marked ones made null, and how often each mark was found."""
    present, found = without_marks_by_column(Stack([cells]), marks)
    return present.columns[0], found[0]


def without_marks_by_column(stack: Stack, marks: frozenset[str]) -> tuple[Stack, list[dict[str, int]]]:
    """`without_marks` for each column of a stack."""
    cells = stack.cells
    found: list[dict[str, int]] = [{} for _ in stack.columns]
    if not any(mark[-1:].isdigit() for mark in marks) and all(map(all_end_in_digits, cells.chunks)):
        return stack, found
    absent = to_mask(pc.is_in(cells, pa.array(["", *marks])))
    if not absent.any():
        return stack, found
    written = pc.dictionary_encode(cells.filter(pa.array(absent))).combine_chunks()
    words, indices = written.dictionary.to_pylist(), written.indices.to_numpy()
    for own, part in zip(found, np.split(indices, np.cumsum(stack.count(absent))[:-1]), strict=True):
        own.update({words[at]: count for at, count in enumerate(np.bincount(part).tolist()) if count and words[at]})
    return Stack(stack.split(with_nulls(cells, absent))), found
