"""Parse each column as the kind that at least half of a sample of it fits. `columns` decides whether to use that."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched, groupby

import numpy as np
import pyarrow.compute as pc

from slopewise.tables.reading import missing
from slopewise.tables.reading.dates import Dates, as_full_dates, looks_like_date, parse_dates
from slopewise.tables.reading.grid import Cells, in_parallel, matches, sample_cells
from slopewise.tables.reading.levels import LOGICAL_SPELLINGS
from slopewise.tables.reading.numbers import Numbers, parse_columns
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.stack import Stack

_BATCH_CELLS = 100_000
# Eurostat's marks for a provisional value, an estimate, a break in the series and so on.
FLAGGED = r"(-?\d[\d.,]*|:) [bcdefinprsuz]{1,3}"
_SERIAL = r"\d{5}([.,]\d+)?|\d{9,14}(\.\d+)?"


@dataclass
class Candidate:
    """`kind` is the user's choice, if any, and `cells` are as written.

    `present` has nulls for the cells that would be missing among numbers, and `marks` counts their spellings.
    """

    name: str
    kind: str | None
    cells: Cells
    present: Cells
    marks: dict[str, int]
    parsed: Numbers | Dates | None = None
    may_be_logical: bool = False
    # An example of a cell from which a flag such as the p of 12.5 p was removed.
    flagged: str | None = None


def parse_candidates(texts: dict[str, Cells], options: Options) -> list[Candidate]:
    def settings(name: str) -> tuple[str | None, ...]:
        return options.get("missing", name), options.get("flags", name)

    size = max(1, _BATCH_CELLS // max([1, *map(len, texts.values())]))
    batches = [batch for _, alike in groupby(texts, settings) for batch in batched(alike, size, strict=False)]
    parsed = in_parallel(lambda names: _parse_batch({name: texts[name] for name in names}, options), batches)
    return [column for batch in parsed for column in batch]


def _parse_batch(texts: dict[str, Cells], options: Options) -> list[Candidate]:
    """The columns of a batch share their options `missing` and `flags`."""
    first, kinds = next(iter(texts)), [options.get("kind", name) for name in texts]
    written = Stack(list(texts.values()))
    flagged: list[str | None] = [None] * len(texts)
    if options.get("flags", first) == "skip":
        written, flagged = _without_flags(written)
    stack, marks = missing.without_marks_by_column(
        written, missing.spellings(options.get("missing", first), missing.AMONG_NUMBERS)
    )
    columns = [
        Candidate(name, kind, texts[name], present, found, flagged=example)
        for name, kind, present, found, example in zip(texts, kinds, stack.columns, marks, flagged, strict=True)
    ]
    sample, undecided = stack.sample, np.array([kind is None for kind in kinds]) & (stack.filled > 0)
    sampled = parse_columns(sample)
    read = np.array([np.count_nonzero(~np.isnan(numbers.by_decimal["."])) for numbers in sampled])
    read += sample.matching(FLAGGED, undecided & (read > 0) & (2 * read < sample.filled))
    numeric = (undecided & (2 * read >= sample.filled)) | np.array(
        [_is_numeric_by_option(column) for column in columns]
    )
    parsed = (sampled[at] for at in np.flatnonzero(numeric)) if sample is stack else parse_columns(stack.where(numeric))
    for column, numbers in zip(_selected(columns, numeric), parsed, strict=True):
        column.parsed = numbers
    for column in columns:
        if column.kind == "date" and column.parsed is None:
            column.parsed = parse_dates(as_full_dates(column.present))
    if (others := undecided & ~numeric).any():
        words = sample.where(others)
        dated = 2 * words.count(looks_like_date(words.cells)) >= words.filled
        logical = words.matching("|".join(LOGICAL_SPELLINGS)) == words.filled
        for column, is_dated, is_logical in zip(_selected(columns, others), dated, logical, strict=True):
            column.parsed, column.may_be_logical = parse_dates(column.present) if is_dated else None, is_logical
    return columns


def _selected(columns: list[Candidate], wanted: np.ndarray) -> Iterator[Candidate]:
    return (columns[at] for at in np.flatnonzero(wanted))


def _is_numeric_by_option(column: Candidate) -> bool:
    return column.kind == "number" or (
        column.kind == "date" and bool(matches(sample_cells(column.present), _SERIAL).all())
    )


def unflagged(cells: Cells) -> Cells:
    return pc.replace_substring_regex(cells, f"^{FLAGGED}$", r"\1")


def _without_flags(stack: Stack) -> tuple[Stack, list[str | None]]:
    flagged = matches(stack.cells, FLAGGED)
    examples = [
        cells[int(own.argmax())].as_py() if own.any() else None
        for cells, own in zip(stack.columns, stack.split(flagged), strict=True)
    ]
    return Stack(stack.split(unflagged(stack.cells))), examples
