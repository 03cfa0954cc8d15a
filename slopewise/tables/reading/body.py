"""Choosing the rows that are observations: not empty rows, repeated headers, footnotes or totals."""

import re

import numpy as np
import pyarrow.compute as pc

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.tables.reading.grid import Grid, to_mask
from slopewise.tables.reading.header import Header
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, excerpt, question, remedy, rows_named
from slopewise.tables.reading.sample import RowSample
from slopewise.tables.reading.totals import find_totals

_MOST_FOOTNOTES = 40
_ROWS_ABOVE_FOOTNOTES = 20
_NOTE_MARK = re.compile(r"(?i)^([*†‡#(\[©¹²³]|```|(sources?|notes?|quelle|fuente)\b)|:( |$)")


def find_body(grid: Grid, filled: np.ndarray, header: Header, options: Options, notes: list[Note]) -> np.ndarray:
    """A mask of the grid's rows that are observations, (n,). `filled` counts each row's non-empty cells."""
    body = filled > 0
    body[: header.first_data_row] = False

    def skip(option: str, rows: list[int], what: str) -> None:
        if rows and not options.keeps(option):
            body[rows] = False
            message = f"Skipped {rows_named(rows)} ({what}): {excerpt(grid.rows(rows[:1])[0])}."
            notes.append(Note(message, remedy("Keep as data", option, "keep")))

    skip("repeats", _repeated_headers(grid, body, header), "the header again")
    skip("footnotes", _footnotes(grid, body, filled, header), "notes below the table")
    skip("uneven", _uneven_rows(grid, body, header, options, notes), "another number of cells than the header")
    if not options.keeps("totals") and body.any():
        skip("totals", find_totals(grid, body, header.value_columns, options), "totals")
    if not body.any():
        raise SlopewiseError("The file has a header but no rows of data.")
    empty_rows = np.flatnonzero(filled[header.first_data_row : len(body) - body[::-1].argmax()] == 0)
    if options.keeps("empty"):
        body[header.first_data_row + empty_rows] = True
    elif len(empty_rows):
        message = f"Skipped {counted(len(empty_rows), 'empty row')}."
        notes.append(Note(message, remedy("Keep as missing values", "empty", "keep")))
    return body


def _repeated_headers(grid: Grid, body: np.ndarray, header: Header) -> list[int]:
    same = body & header.value_columns.any()
    for cells, name in zip(grid.columns, header.cells, strict=True):
        if not same.any():
            break
        same &= to_mask(pc.equal(cells, name))
    return np.flatnonzero(same).tolist()


def _footnotes(grid: Grid, body: np.ndarray, filled: np.ndarray, header: Header) -> list[int]:
    """The trailing rows of text, from the first that is plainly a note. A name alone is an observation."""
    rows = np.flatnonzero(body)
    usual = filled[rows[:1000]].max(initial=0)
    is_sparse = [filled[row] < min(3, usual) or row in grid.uneven for row in rows[1:][-_MOST_FOOTNOTES:].tolist()]
    n_sparse = [*reversed(is_sparse), False].index(False)
    if not n_sparse:
        return []
    tail = RowSample.of(grid, rows[-n_sparse:].tolist())
    above = grid.rows(rows[:-n_sparse][-_ROWS_ABOVE_FOOTNOTES:].tolist())
    has_no_empty_rows = rows[-n_sparse - 1] - rows[0] == len(rows) - n_sparse - 1
    found: list[int] = []
    for at, row in enumerate(tail.positions):
        column, text = next((column, cell) for column, cell in enumerate(tail.cells[at]) if cell)
        is_labelled = filled[row] == 2 and text.endswith(":")
        is_split = row in grid.uneven and not tail.is_value[at].any()
        if not (is_labelled or is_split or (filled[row] == 1 and (tail.is_word[at].any() or text.startswith("```")))):
            found = []
        elif (
            found
            or (filled[row] == 1 and filled[row - 1] == 0 and (has_no_empty_rows or " " in text))
            or _is_prose(" ".join(tail.cells[at]).strip(), [cells[column] for cells in above])
        ):
            found.append(row)
    return found


def _is_prose(text: str, above: list[str]) -> bool:
    """Whether the text is marked as a note or is a sentence, unlike the cells above it."""
    if _NOTE_MARK.search(text):
        return not any(map(_NOTE_MARK.search, above))
    words = text.split()
    # The small words in names, such as van and de, are shorter than these.
    has_lower_case = any(len(word) > 3 and word.islower() for word in words)
    return has_lower_case and len(words) > max(2, *(len(cell.split()) for cell in above))


def _uneven_rows(grid: Grid, body: np.ndarray, header: Header, options: Options, notes: list[Note]) -> list[int]:
    """The rows to skip for having too few or too many cells. It asks, unless the option `uneven` has answered."""
    width = len(grid.columns)
    n_named = max((position + 1 for position, name in enumerate(header.cells) if name), default=width)
    rows = [row for row, count in grid.uneven.items() if body[row] and not n_named <= count <= width]
    if grid.uneven.get(header.row, width) == n_named < width:
        # The header is the short row, so it is those with something beyond it that are uneven.
        beyond = np.any([to_mask(pc.not_equal(cells, "")) for cells in grid.columns[n_named:]], axis=0)
        rows = sorted({*rows, *np.flatnonzero(beyond & body).tolist()})
    if options.get("uneven") == "skip":
        return rows
    if rows and grid.uneven.get(rows[-1]) == 1 and not body[rows[-1] + 1 :].any() and not header.value_columns[0]:
        # A last name with nothing after it cannot have shifted, but without a line end it may have been cut.
        rows = rows if grid.ends_mid_line else rows[:-1]
    if not rows:
        return []
    row, count = rows[0], grid.uneven.get(rows[0], width)
    problem = f"Row {row + 1} has {counted(count, 'cell')} for {n_named} columns: {excerpt(grid.rows([row])[0])}."
    if not options.keeps("uneven"):
        if rows == [len(grid) - 1] and grid.ends_mid_line and count < n_named:
            raise SlopewiseError(f"The file seems to be cut short. {problem} Export it again, or remove that row.")
        cause = "A separator may stand inside a value" if count > n_named else "A value may be left out"
        raise question(
            f"{problem} {cause}, which would shift the rest. {counted(len(rows), 'row')} in all.",
            "uneven",
            {"skip": "Skip such rows", "keep": "Fill the columns from the left"},
        )
    message = f"The columns were filled from the left in {rows_named(rows)}, with another number of cells."
    notes.append(Note(message, remedy("Skip such rows", "uneven", "skip")))
    return []
