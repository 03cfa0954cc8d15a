"""Finding the row that names the columns, among titles, group names, units and labels."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import median_high

import numpy as np

from slopewise.counting import listed_briefly
from slopewise.errors import Question, SlopewiseError
from slopewise.tables.reading.grid import Grid
from slopewise.tables.reading.missing import AMONG_NUMBERS
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, excerpt, question, quoted, remedy, rows_named
from slopewise.tables.reading.roles import forward_filled, is_import_id, role_of
from slopewise.tables.reading.sample import RowSample

_ROWS_SEARCHED = 100
_MOST_GROUP_ROWS = 2


@dataclass
class Header:
    """`row` is a position in the grid, or -1 for no header. `value_columns` masks those of numbers or dates, (k,).

    `units` and `labels` are by the column's position.
    """

    row: int
    cells: list[str]
    first_data_row: int
    value_columns: np.ndarray
    units: dict[int, str] = field(default_factory=dict)
    labels: dict[int, str] = field(default_factory=dict)


def find_header(grid: Grid, filled: np.ndarray, options: Options, notes: list[Note]) -> Header:
    chosen = options.get("header")
    start = int(chosen) - 1 if chosen and chosen != "none" else 0
    if start and not filled[start : start + 1].any():
        raise SlopewiseError(f"Row {chosen} is empty, so it cannot be the header. Choose another row.")
    head = RowSample.from_top(grid, filled, start, _ROWS_SEARCHED)
    value_columns = head.value_columns()
    if chosen == "none":
        return Header(-1, [""] * len(grid.columns), 0, value_columns)
    at = 0 if chosen else _likeliest_header(head, filled[head.positions], value_columns, grid.uneven, options)
    row = head.positions[at]
    cells, top = _with_group_names(head, at)
    first_row = remedy("Use the first row as the header", "header", head.positions[0] + 1)
    if top:
        message = f"The table starts at row {head.positions[top] + 1}. What is above it was skipped"
        notes.append(Note(f"{message}: {excerpt(head.cells[0])}.", first_row))
    if top < at:
        example = next(name for name, cell in zip(cells, head.cells[at], strict=True) if name != cell)
        message = f"The names were joined from {rows_named(head.positions[top : at + 1])}, as in {quoted(example)}."
        notes.append(Note(message, remedy(f"Use row {row + 1} alone", "header", row + 1)))
    if grid.uneven.get(row) == len(cells) - 1 and all(below[-1] for below in head.cells[at + 1 :]):
        # R's write.table gives the row names no header cell.
        first_cells = [below[0] for below in head.cells[at + 1 :]]
        cells = ["", *cells[:-1]] if len(set(first_cells)) == len(first_cells) else cells
    if grid.uneven.get(row, 0) > len(cells) and not options.keeps("uneven"):
        problem = f"Row {row + 1} names {grid.uneven[row]} columns, but the rows below have {len(cells)}."
        raise question(problem, "uneven", {"keep": "Fill the columns from the left"})
    header = Header(row, cells, row + 1, value_columns)
    if top < at < len(head.cells) - 1 and not cells[0] and not any(head.cells[at + 1][1:]):
        # Below a header of several rows, pandas gives the index's name a row of its own.
        header.cells, header.first_data_row = [head.cells[at + 1][0], *cells[1:]], head.positions[at + 1] + 1
    elif not options.keeps("units"):
        _take_units_and_labels(header, head, at, options, notes)
    return header


def _take_units_and_labels(header: Header, head: RowSample, at: int, options: Options, notes: list[Note]) -> None:
    """Move the rows of labels and of units from the data to the header."""
    for below in range(at + 1, len(head.cells) - 1):
        cells, row = head.cells[below], head.positions[below]
        role = "import ids" if is_import_id(cells) else role_of(head, below, at, header.value_columns)
        if role in ("names", "unknown") and below == at + 1 and not head.is_value[below].any():
            if not options.get("units"):
                problem = f"Row {row + 1} has words where the rows below have values: {excerpt(cells)}."
                raise question(problem, "units", {"skip": "They are units", "keep": "They are data"})
            role = "units"
        if role == "units" and not header.units:
            header.units = {c: unit.strip("()[]") for c, unit in enumerate(cells) if unit and unit not in AMONG_NUMBERS}
        elif role == "labels" and not header.labels:
            header.labels = {
                c: " ".join(text.split()) for c, text in enumerate(cells) if text not in ("", header.cells[c])
            }
        elif role != "import ids":
            return
        header.first_data_row = row + 1
        message = f"Row {row + 1} was read as {role}, not as data: {excerpt(cells)}."
        notes.append(Note(message, remedy("Keep it as data", "units", "keep")))


def unique_names(cells: list[str], notes: list[Note], unused: Collection[int] = ()) -> list[str]:
    """A name for every column, no two alike. The note on made-up names leaves out the `unused` positions."""
    wanted = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in cells]
    reserved, names, made_up = set(wanted), dict[str, None](), []
    copies = dict.fromkeys(wanted, 1)
    for position, cell in enumerate(wanted):
        name = stem = cell or f"column_{position + 1}"
        while name in names or (name != cell and name in reserved):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
        if name != cell and position not in unused:
            made_up.append(name)
    if made_up:
        notes.append(Note(f"Columns with a blank or repeated header were named {listed_briefly(made_up)}."))
    return list(names)


def _likeliest_header(
    head: RowSample, filled: np.ndarray, value_columns: np.ndarray, uneven: dict[int, int], options: Options
) -> int:
    """The header's index in `head`: the first row of names, or a later one if those above it are titles or groups."""
    usual = median_high(filled.tolist())
    candidates = [
        at for at, cells in enumerate(head.cells) if 2 * filled[at] > usual or (not cells[0] and all(cells[1:]))
    ]
    n_words, n_values = (head.is_word & value_columns).sum(axis=1), (head.is_value & value_columns).sum(axis=1)
    is_data = (n_words == 0) & (n_values > 0) & (filled >= usual)
    data_start = next((at for at in range(len(filled) - 1) if is_data[at] and is_data[at + 1]), len(filled))
    name_rows = [
        at for at in candidates if at <= max(data_start, candidates[0]) and (n_words[at] or head.holds_years(at))
    ]
    if not name_rows:
        return _header_without_words(head, candidates[0], uneven)
    # A title with commas in it may have more cells than the table.
    name_rows = [at for at in name_rows if uneven.get(head.positions[at], 0) <= len(value_columns)] or name_rows
    at = name_rows[0]
    for below in name_rows[1:]:
        role = role_of(head, below, at, value_columns)
        if role == "unknown" and not options.get("units"):
            raise _ask_which_row(head, at, below)
        if role != "names":
            break
        at = below
    return at


def _header_without_words(head: RowSample, at: int, uneven: dict[int, int]) -> int:
    """The header's index in `head`, when no row has a word over a column of values. `at` is the first full row."""
    row = head.positions[at]
    has_row_above = at > 0 and head.positions[at - 1] == row - 1 and row - 1 not in uneven
    values = head.cells_where(at, head.is_value[at])
    if not values:
        if (
            has_row_above
            and not head.has_recurring_word(at)
            and all(len(cell.split()) < 3 for cell in head.cells[at - 1])
        ):
            raise _ask_which_row(head, at - 1, at)
        return at - 1 if has_row_above and head.has_recurring_word(at) else at
    answers = {str(row): f"The names are in row {row}"} if has_row_above else {}
    raise question(
        f"The first full row of the table, {rows_named([row])}, holds values such as {quoted(values[0])} "
        "where column names are expected.",
        "header",
        answers | {"none": "The file has no header", str(row + 1): "These are the names"},
    )


def _ask_which_row(head: RowSample, *candidates: int) -> Question:
    rows = {head.positions[at] + 1: excerpt(head.cells[at]) for at in candidates}
    return question(
        f"The columns' names could be in row {' or row '.join(map(str, rows))}.",
        "header",
        {str(row): f"Row {row}: {cells}" for row, cells in rows.items()},
    )


def _with_group_names(head: RowSample, at: int) -> tuple[list[str], int]:
    """The rows just above tell repeated names apart and fill in blank ones. Also gives the topmost row used."""
    cells, top = head.cells[at], at
    for above in reversed(range(max(0, at - _MOST_GROUP_ROWS), at)):
        groups, counts = head.cells[above], Counter(cells)
        if head.positions[above] != head.positions[top] - 1 or sum(map(bool, groups)) < 2:
            break
        joined = [
            f"{group} {cell}".strip() if cell and counts[cell] > 1 and group != cell else cell or over
            for cell, over, group in zip(cells, groups, forward_filled(groups), strict=True)
        ]
        if joined != cells:
            cells, top = joined, above
    return cells, top
