"""Choosing the rows that are observations: not empty rows, repeated headers, footnotes or totals."""

import numpy as np
import pyarrow.compute as pc

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.tables.reading.grid import Grid, flags
from slopewise.tables.reading.header import Header, Sample
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, excerpt, question, remedy, rows_named
from slopewise.tables.reading.totals import find_totals

_MOST_FOOTNOTES = 40


def find_body(grid: Grid, filled: np.ndarray, header: Header, options: Options, notes: list[Note]) -> np.ndarray:
    """Whether each row of the grid is an observation."""
    body = filled > 0
    body[: header.first_data_row] = False

    def skip(option: str, rows: list[int], what: str) -> None:
        if rows and not options.keeps(option):
            body[rows] = False
            message = f"Skipped {rows_named(rows)} ({what}): {excerpt(grid.rows(rows[:1])[0])}."
            notes.append(Note(message, remedy("Keep as data", option, "keep")))

    skip("repeats", _repeated_headers(grid, body, header), "the header again")
    skip("footnotes", _footnotes(grid, body, filled, header), "notes below the table")
    skip("uneven", _uneven(grid, body, header, options, notes), "another number of cells than the header")
    if not options.keeps("totals") and body.any():
        skip("totals", find_totals(grid, body, header.value_columns, options), "totals")
    if not body.any():
        raise SlopewiseError("The file has a header but no rows of data.")
    inside = np.flatnonzero(filled[header.first_data_row : len(body) - body[::-1].argmax()] == 0)
    if options.keeps("empty"):
        body[header.first_data_row + inside] = True
    elif len(inside):
        message = f"Skipped {counted(len(inside), 'empty row')}."
        notes.append(Note(message, remedy("Keep as missing values", "empty", "keep")))
    return body


def _repeated_headers(grid: Grid, body: np.ndarray, header: Header) -> list[int]:
    same = body & header.value_columns.any()
    for cells, name in zip(grid.columns, header.cells, strict=True):
        if same.any():
            same &= flags(pc.equal(cells, name))
    return np.flatnonzero(same).tolist()


def _footnotes(grid: Grid, body: np.ndarray, filled: np.ndarray, header: Header) -> list[int]:
    """The last rows, as long as they hold a few words and nothing else."""
    rows = np.flatnonzero(body)
    tail = Sample.of(grid, rows[-_MOST_FOOTNOTES:].tolist())
    usual = filled[rows[:1000]].max(initial=0)
    found: list[int] = []
    for at in range(len(tail.positions) - 1, 0, -1):
        row, words, valued = tail.positions[at], tail.is_word[at], header.value_columns
        lone = filled[row] == 1 and usual > 1 and (words.any() or tail.cells[at][0].startswith("```"))
        apart = filled[row - 1] == 0 or row in grid.uneven or (words & valued).any()
        # A bare name may be an observation with every value missing.
        prose = any(len(cell.split()) > 3 or ":" in cell or cell.startswith(tuple("*†#(")) for cell in tail.cells[at])
        labelled = filled[row] == 2 < usual and next(filter(None, tail.cells[at])).endswith(":")
        split_sentence = row in grid.uneven and prose and not tail.is_value[at].any()
        if not ((lone and (apart or prose)) or labelled or split_sentence):
            break
        found.insert(0, row)
    return found


def _uneven(grid: Grid, body: np.ndarray, header: Header, options: Options, notes: list[Note]) -> list[int]:
    """The rows with too few or too many cells, if the user has said to skip them."""
    width = len(grid.columns)
    named = max((position + 1 for position, name in enumerate(header.cells) if name), default=width)
    rows = [row for row, count in grid.uneven.items() if body[row] and not named <= count <= width]
    if grid.uneven.get(header.row, width) == named < width:
        # The header is the short row, so it is those with something beyond it that are uneven.
        beyond = np.any([flags(pc.not_equal(cells, "")) for cells in grid.columns[named:]], axis=0)
        rows = sorted({*rows, *np.flatnonzero(beyond & body).tolist()})
    if not rows or options.get("uneven") == "skip":
        return rows
    row, count = rows[0], grid.uneven.get(rows[0], width)
    problem = f"Row {row + 1} has {counted(count, 'cell')} for {named} columns: {excerpt(grid.rows([row])[0])}."
    if not options.keeps("uneven"):
        if rows == [len(grid) - 1] and grid.ends_mid_line and count < named:
            raise SlopewiseError(f"The file seems to be cut short. {problem} Export it again, or remove that row.")
        cause = "A separator may stand inside a value" if count > named else "A value may be left out"
        raise question(
            f"{problem} {cause}, which would shift the rest. {counted(len(rows), 'row')} in all.",
            "uneven",
            {"skip": "Skip such rows", "keep": "Fill the columns from the left"},
        )
    message = f"The columns were filled from the left in {rows_named(rows)}, with another number of cells."
    notes.append(Note(message, remedy("Skip such rows", "uneven", "skip")))
    return []
