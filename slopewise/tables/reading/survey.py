"""What each column of text could be read as. Nothing is decided here, and the columns are worked on in batches."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched, groupby

import numpy as np
import pyarrow.compute as pc

from slopewise.tables.reading import missing
from slopewise.tables.reading.dates import Dates, completed, looks_like_date, parse_dates
from slopewise.tables.reading.grid import Cells, in_parallel, matches, spread
from slopewise.tables.reading.levels import TRUTHS
from slopewise.tables.reading.numbers import Numbers, parse_columns
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.stack import Stack

_BATCH_CELLS = 100_000
# Eurostat's marks for a provisional value, an estimate, a break in the series and so on.
FLAGGED = r"(-?\d[\d.,]*|:) [bcdefinprsuz]{1,3}"
_SERIAL = r"\d{5}([.,]\d+)?|\d{9,14}(\.\d+)?"


@dataclass
class Column:
    """`present` has nulls for the cells that would be missing among numbers, and `marks` counts their spellings."""

    name: str
    kind: str | None
    cells: Cells
    present: Cells
    marks: dict[str, int]
    parsed: Numbers | Dates | None = None
    may_be_logical: bool = False
    # A cell whose flag was taken off.
    flagged: str | None = None


def survey(texts: dict[str, Cells], options: Options) -> list[Column]:
    def settings(name: str) -> tuple[str | None, ...]:
        return options.get("missing", name), options.get("flags", name)

    size = max(1, _BATCH_CELLS // max([1, *map(len, texts.values())]))
    batches = [batch for _, alike in groupby(texts, settings) for batch in batched(alike, size, strict=False)]
    surveyed = in_parallel(lambda names: _survey({name: texts[name] for name in names}, options), batches)
    return [column for batch in surveyed for column in batch]


def _survey(texts: dict[str, Cells], options: Options) -> list[Column]:
    first, kinds = next(iter(texts)), [options.get("kind", name) for name in texts]
    written = Stack(list(texts.values()))
    flagged: list[str | None] = [None] * len(texts)
    if options.get("flags", first) == "skip":
        written, flagged = _without_flags(written)
    stack, marks = missing.each_without(
        written, missing.spellings(options.get("missing", first), missing.AMONG_NUMBERS)
    )
    columns = [
        Column(name, kind, texts[name], present, found, flagged=example)
        for name, kind, present, found, example in zip(texts, kinds, stack.columns, marks, flagged, strict=True)
    ]
    sample, undecided = stack.sample, np.array([kind is None for kind in kinds]) & (stack.filled > 0)
    sampled = parse_columns(sample)
    read = np.array([np.count_nonzero(~np.isnan(numbers.by_decimal["."])) for numbers in sampled])
    read += sample.matching(FLAGGED, undecided & (read > 0) & (2 * read < sample.filled))
    numeric = (undecided & (2 * read >= sample.filled)) | np.array([_is_told_numeric(column) for column in columns])
    parsed = (sampled[at] for at in np.flatnonzero(numeric)) if sample is stack else parse_columns(stack.where(numeric))
    for column, numbers in zip(_those(columns, numeric), parsed, strict=True):
        column.parsed = numbers
    for column in columns:
        if column.kind == "date" and column.parsed is None:
            column.parsed = parse_dates(completed(column.present))
    if (others := undecided & ~numeric).any():
        words = sample.where(others)
        dated = 2 * words.count(looks_like_date(words.cells)) >= words.filled
        logical = words.matching("|".join(TRUTHS)) == words.filled
        for column, is_dated, is_logical in zip(_those(columns, others), dated, logical, strict=True):
            column.parsed, column.may_be_logical = parse_dates(column.present) if is_dated else None, is_logical
    return columns


def _those(columns: list[Column], wanted: np.ndarray) -> Iterator[Column]:
    return (columns[at] for at in np.flatnonzero(wanted))


def _is_told_numeric(column: Column) -> bool:
    return column.kind == "number" or (column.kind == "date" and bool(matches(spread(column.present), _SERIAL).all()))


def unflagged(cells: Cells) -> Cells:
    return pc.replace_substring_regex(cells, f"^{FLAGGED}$", r"\1")


def _without_flags(stack: Stack) -> tuple[Stack, list[str | None]]:
    flagged = matches(stack.cells, FLAGGED)
    examples = [
        cells[int(own.argmax())].as_py() if own.any() else None
        for cells, own in zip(stack.columns, stack.split(flagged), strict=True)
    ]
    return Stack(stack.split(unflagged(stack.cells))), examples
