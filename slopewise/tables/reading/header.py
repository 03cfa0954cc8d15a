"""Finding the row that names the columns, among titles, group names and units."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from statistics import median_high

import numpy as np
import pyarrow as pa

from slopewise.errors import SlopewiseError
from slopewise.tables.reading.dates import looks_like_date
from slopewise.tables.reading.grid import Grid
from slopewise.tables.reading.missing import AMONG_NUMBERS
from slopewise.tables.reading.numbers import parse_numbers
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, excerpt, listed, question, quoted, remedy, rows_named

_ROWS_SEEN = 100


@dataclass
class Sample:
    """Some rows of a grid, with each cell told apart as a value (a number or a date), a word, or neither."""

    positions: list[int]
    cells: list[list[str]]
    is_number: np.ndarray
    is_value: np.ndarray
    is_word: np.ndarray

    @classmethod
    def of(cls, grid: Grid, positions: list[int]) -> Sample:
        cells = grid.rows(positions)
        texts = [cell for row in cells for cell in row]
        flat, shape = pa.chunked_array([texts], pa.string()), (len(cells), len(grid.columns))
        is_number = np.isfinite(parse_numbers(flat).by_decimal["."])
        is_value = is_number | looks_like_date(flat)
        is_word = ~is_value & np.array([bool(text) and text not in AMONG_NUMBERS for text in texts], dtype=bool)
        return cls(positions, cells, is_number.reshape(shape), is_value.reshape(shape), is_word.reshape(shape))

    def value_columns(self) -> np.ndarray:
        """The columns that hold mostly numbers or dates, judged by the later rows."""
        later = slice(len(self.cells) // 2, None)
        return self.is_value[later].sum(axis=0) > self.is_word[later].sum(axis=0)


@dataclass
class Header:
    row: int
    cells: list[str]
    first_data_row: int
    value_columns: np.ndarray
    units: list[str]


def find_header(grid: Grid, filled: np.ndarray, options: Options, notes: list[Note]) -> Header:
    chosen = options.get("header")
    start = int(chosen) - 1 if chosen and chosen != "none" else 0
    if start and not filled[start : start + 1].any():
        raise SlopewiseError(f"Row {chosen} is empty, so it cannot be the header. Choose another row.")
    head = Sample.of(grid, (start + np.flatnonzero(filled[start:])[:_ROWS_SEEN]).tolist())
    valued, blank = head.value_columns(), [""] * len(grid.columns)
    if chosen == "none":
        return Header(-1, blank, 0, valued, blank)
    at = 0 if chosen else _likeliest(head, filled[head.positions], valued, grid.uneven)
    row, cells = head.positions[at], head.cells[at]
    if at:
        message = f"The table starts at row {row + 1}. What is above it was skipped: {excerpt(head.cells[0])}."
        notes.append(Note(message, remedy("Use the first row as the header", "header", head.positions[0] + 1)))
        cells = _with_group_names(cells, head.cells[at - 1]) if head.positions[at - 1] == row - 1 else cells
    if grid.uneven.get(row) == len(cells) - 1 and all(below[-1] for below in head.cells[at + 1 :]):
        # R's write.table gives the row names no header cell.
        first_cells = [below[0] for below in head.cells[at + 1 :]]
        cells = ["", *cells[:-1]] if len(set(first_cells)) == len(first_cells) else cells
    if grid.uneven.get(row, 0) > len(cells) and not options.keeps("uneven"):
        problem = f"Row {row + 1} names {grid.uneven[row]} columns, but the rows below have {len(cells)}."
        raise question(problem, "uneven", {"keep": "Fill the columns from the left"})
    if not options.keeps("units") and at + 2 < len(head.cells) and _holds_units(head, at + 1, valued):
        units = head.cells[at + 1]
        message = f"Row {head.positions[at + 1] + 1} was read as units, not as data: {excerpt(units)}."
        notes.append(Note(message, remedy("Keep it as data", "units", "keep")))
        units = ["" if unit in AMONG_NUMBERS else unit.strip("()[]") for unit in units]
        return Header(row, cells, head.positions[at + 1] + 1, valued, units)
    return Header(row, cells, row + 1, valued, blank)


def unique_names(cells: list[str], notes: list[Note], unused: Collection[int] = ()) -> list[str]:
    """A name for every column, no two alike. Nothing is said of the `unused` positions."""
    wanted = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
    reserved, names, made = set(wanted), dict[str, None](), []
    copies = dict.fromkeys(wanted, 1)
    for position, cell in enumerate(wanted):
        name = stem = cell or f"column_{position + 1}"
        while name in names or (name != cell and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
        if name != cell and position not in unused:
            made.append(name)
    if made:
        notes.append(Note(f"Columns with a blank or repeated header were named {listed(made)}."))
    return list(names)


def _likeliest(head: Sample, filled: np.ndarray, valued: np.ndarray, uneven: dict[int, int]) -> int:
    usual = median_high(filled.tolist())
    candidates = [
        at for at, cells in enumerate(head.cells) if 2 * filled[at] > usual or (not cells[0] and all(cells[1:]))
    ]
    if not valued.any():
        return candidates[0]
    names_values = (head.is_word & valued).any(axis=1)
    is_data = ~names_values & (head.is_value & valued).any(axis=1) & (filled >= usual)
    data_start = next((at for at in range(len(filled) - 1) if is_data[at] and is_data[at + 1]), len(filled))

    def merit(at: int) -> tuple[bool, bool, bool, int]:
        words = {cell for cell, is_word in zip(head.cells[at], head.is_word[at], strict=True) if is_word}
        # A blank first cell is no fault: it stands above R's row names.
        fits = uneven.get(head.positions[at], 0) <= len(valued)
        return (
            names_values[at],
            fits,
            not head.cells[at][0].startswith("# "),
            len(words) + (not head.cells[at][0] and all(head.cells[at][1:])),
        )

    at = max((at for at in candidates if at <= max(data_start, candidates[0])), key=merit)
    if names_values[at]:
        return at
    at = candidates[0]
    values = [cell for cell, is_value in zip(head.cells[at], head.is_value[at], strict=True) if is_value]
    years = len(values) > 1 and all(re.fullmatch(r"(19|20)\d\d", value) for value in values)
    if not values or (years and len(set(values)) == len(values)):
        return at
    raise question(
        f"The first row of the table, {rows_named([head.positions[at]])}, holds values such as {quoted(values[0])} "
        "where column names are expected.",
        "header",
        {"none": "The file has no header", str(head.positions[at] + 1): "These are the names"},
    )


def _with_group_names(cells: list[str], above: list[str]) -> list[str]:
    """In a header of two rows, the upper one tells repeated names apart and fills in blank ones."""
    if sum(map(bool, above)) < 2:
        return cells
    named, group = [], ""
    for cell, over in zip(cells, above, strict=True):
        group = over or group
        named.append(f"{group} {cell}".strip() if cell and cells.count(cell) > 1 else cell or over)
    return named


def _holds_units(head: Sample, at: int, valued: np.ndarray) -> bool:
    # A dash stands for "no unit", and a row of nothing else is no observation.
    if set(head.cells[at]) - {""} == {"-"}:
        return True
    words = head.is_word[at]
    if head.is_value[at].any() or not (words & valued).any() or head.is_word[at + 1 :, valued].mean() > 0.1:
        return False
    # With a word in a text column as well, it may be an observation with a slip in it.
    others = [head.cells[at][position] for position in np.flatnonzero(words & ~valued)]
    return (words & valued).sum() > 1 or all(cell[0] in "([" for cell in others)
