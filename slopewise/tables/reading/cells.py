"""A file's cells as they were written: no row is skipped, and no column is given a kind."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.errors import SlopewiseError
from slopewise.tables.memory import require_memory
from slopewise.tables.reading.decoding import as_utf8
from slopewise.tables.reading.delimited import read_delimited
from slopewise.tables.reading.files import file_format, named_refusals
from slopewise.tables.reading.grid import Cells, Grid, to_mask, trimmed
from slopewise.tables.reading.header import unique_names
from slopewise.tables.reading.levels import as_text
from slopewise.tables.reading.options import SEPARATORS, Options
from slopewise.tables.reading.parquet import parquet_table
from slopewise.tables.reading.result import Note, excerpt
from slopewise.tables.reading.stored import code_text
from slopewise.tables.reading.typed import TypedTable, labelled_table
from slopewise.tables.reading.workbook import SheetScope, open_sheet

_ROWS_SEARCHED_FOR_HEADER = 100


@dataclass(frozen=True, eq=False)
class FileCells:
    """`written` is text, under the file's own header. `frame` has the same rows under unique names.

    In `frame`, a column keeps the type that the file stores, and `attrs["codes"]` holds its value labels.
    """

    written: pd.DataFrame
    frame: pd.DataFrame
    uneven: np.ndarray | bool = False
    """The rows with another number of cells than the header, whose values may be in the wrong columns."""
    notes: list[Note] = field(default_factory=list)

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        frame = frame.reset_index(drop=True)
        return cls(frame.astype("str").fillna(""), frame)


def read_cells(
    path: Path,
    name: str,
    wanted: Collection[str],
    options: Mapping[str, str] = {},
    model_options: Mapping[str, str] = {},
    *,
    scope: SheetScope = "all",
) -> FileCells:
    """The header is the row that names most of the `wanted` columns.

    `options` are for this file. `model_options` are those of the model's file, and are used where they fit.
    """
    checked, notes = Options(options), list[Note]()
    with named_refusals(name):
        match file_format(path):
            case "parquet":
                return _from_typed_table(parquet_table(path))
            case "spss" | "stata" as program:
                return _from_typed_table(labelled_table(path, program))
            case "workbook":
                sheet, _ = open_sheet(path, checked, scope, notes)
                grid, exact = sheet.grid(verbatim=True), sheet.exact()
            case _:
                require_memory(6 * path.stat().st_size, "Reading this file")
                text = as_utf8(path.read_bytes(), checked, notes, model_options.get("encoding", "cp1252"))
                separator = SEPARATORS.get(model_options.get("separator", ""), model_options.get("separator"))
                if separator and separator.encode() in text[: text.find(b"\n")]:
                    checked = Options({"separator": separator, **options})
                grid = read_delimited(text, checked, verbatim=True)
                exact = grid.columns
        return _below_header(grid, exact, set(wanted), model_options.get("header") == "none", notes)


def _below_header(
    grid: Grid, exact: list[Cells], wanted: set[str], may_lack_header: bool, notes: list[Note]
) -> FileCells:
    """The cells under the best header. `exact` has the grid's columns with stored numbers written unambiguously."""
    head = grid.rows(range(min(len(grid), _ROWS_SEARCHED_FOR_HEADER)))
    scores = [(len(wanted & _given_names(row)), any(row)) for row in head]
    at = scores.index(max(scores))
    lengths = np.full(len(grid), grid.usual_width)
    lengths[list(grid.uneven)] = list(grid.uneven.values())
    header, width, first = head[at], lengths[at], at + 1
    if may_lack_header and not scores[at][0]:
        header, width, first = [""] * len(header), grid.usual_width, 0
    elif above := [cell for row in head[:at] for cell in row if cell.strip()]:
        notes.append(Note(f"The header is in row {at + 1}. What is above it was skipped: {excerpt(above)}."))
    columns, lengths = [cells.slice(first) for cells in grid.columns], lengths[first:]
    if not len(lengths):
        raise SlopewiseError("The file has a header but no rows of data.")
    filled = [to_mask(pc.not_equal(trimmed(cells), "")) for cells in columns[width:]]
    if grid.separator == " " and len(filled) == 1 and filled[0].all():
        # R's write.table gives the row names no header cell.
        header, width, filled = ["", *header[:-1]], width + 1, []
    written, frame = (
        pd.DataFrame(dict(enumerate(as_text(cells.slice(first)) for cells in version)))
        for version in (grid.columns, exact)
    )
    uneven = (lengths < width) | np.any(filled, axis=0)
    return FileCells(written.set_axis(header, axis=1), frame.set_axis(unique_names(header, []), axis=1), uneven, notes)


def _given_names(row: list[str]) -> set[str]:
    """A row's non-empty cells as column names, without the names that would be made up for its blank ones."""
    return set(unique_names([cell for cell in row if cell.strip()], []))


def _from_typed_table(found: TypedTable) -> FileCells:
    table, codes = found.table, found.codes
    if not table.num_rows:
        raise SlopewiseError("The file has no rows of data.")
    names = unique_names(table.column_names, [])
    frame = pd.DataFrame({name: cells.to_pandas() for name, cells in zip(names, table.columns, strict=True)})
    frame.attrs["codes"] = {
        name: {code_text(code): label for code, label in codes[given].items()}
        for name, given in zip(names, table.column_names, strict=True)
        if given in codes
    }
    written = pd.DataFrame(dict(enumerate(map(_as_written, table.columns))))
    return FileCells(written.set_axis(table.column_names, axis=1), frame)


def _as_written(cells: pa.ChunkedArray) -> pd.api.extensions.ExtensionArray:
    """Arrow writes a long whole number with an exponent, and lists and bytes not at all."""
    if pa.types.is_integer(cells.type) or ("string" in str(cells.type) and not pa.types.is_nested(cells.type)):
        return as_text(cells.cast(pa.string()).fill_null(""))
    return pd.array(["" if cell is None else code_text(cell) for cell in cells.to_pylist()], dtype="str")
