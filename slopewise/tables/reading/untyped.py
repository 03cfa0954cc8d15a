"""From a grid of text to a table: its header, its rows, its row labels and its columns' kinds."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.errors import SlopewiseError
from slopewise.tables.reading.body import find_body
from slopewise.tables.reading.columns import ColumnConverter
from slopewise.tables.reading.dates import looks_like_date
from slopewise.tables.reading.grid import Cells, Grid, filled_masks, matches, sample_cells
from slopewise.tables.reading.header import find_header, unique_names
from slopewise.tables.reading.levels import as_text
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, remedy, require_size
from slopewise.tables.reading.sheet import numbers_or_text

# What R, pandas and readr call a column of row names.
_UNNAMED = re.compile(r"|Unnamed: 0|\.\.\.1|__index_level_0__")


def frame_from_grid(
    grid: Grid, options: Options, notes: list[Note], usual_decimal: str | None, stored: Sequence[Cells] = ()
) -> pd.DataFrame:
    """`stored` has the numbers that a workbook keeps in the same cells."""
    filled = grid.filled()
    if not filled.any():
        raise SlopewiseError("The file is empty.")
    header = find_header(grid, filled, options, notes)
    body = find_body(grid, filled, header, options, notes)
    require_size(int(body.sum()), len(grid.columns))
    columns = _rows_of(grid.columns, body)
    empty = set(np.flatnonzero(np.concatenate([~block.any(axis=1) for block in filled_masks(columns)])).tolist())
    first = min(set(range(len(columns))) - empty)
    labelled = options.get("header") != "none" and len(columns) - len(empty) > 1
    labelled = labelled and holds_row_names(header.cells[first], columns[first])
    cells = [row_label_name(header.cells) if labelled and at == first else cell for at, cell in enumerate(header.cells)]
    names = unique_names(cells, notes, unused=empty)
    options.require_columns(names)
    texts = {}
    for at, name in enumerate(names):
        if at not in empty or options.get("kind", name):
            texts[name] = columns[at]
        elif header.cells[at] or first < at < len(names) - 1:
            notes.append(Note(f"Skipped the empty column {name}.", remedy("Keep it", f"kind.{name}", "number")))
    label = names[first] if labelled and not options.get("kind", names[first]) else None
    labels = {label: as_text(texts.pop(label))} if label else {}
    quoted_na = None if grid.quoted_na is None else {names[at]: found[body] for at, found in grid.quoted_na.items()}
    converter = ColumnConverter(options, notes, usual_decimal, quoted_na)
    for name, numbers in zip(names, _rows_of(stored, body), strict=False):
        if name in texts:
            texts[name] = numbers_or_text(name, texts[name], numbers, options, notes, converter.units)
    untyped = {name: cells for name, cells in texts.items() if not isinstance(cells, np.ndarray)}
    arrays = labels | texts | converter.convert(untyped)
    units, described = (
        {names[at]: text for at, text in row.items() if names[at] in arrays} for row in (header.units, header.labels)
    )
    return build_frame(
        arrays,
        notes,
        row_label=label,
        labels=described,
        units=units | converter.units,
        read_as=converter.read_as,
        doubts=converter.doubts,
    )


def holds_row_names(header: str, cells: Cells) -> bool:
    if not _UNNAMED.fullmatch(header):
        return False
    sample = sample_cells(cells)
    if looks_like_date(sample).all() or matches(sample, r"-?\d+[.,]\d+").all():
        return False
    # Joined pandas tables repeat their row numbers, and those are still no predictor.
    return bool(matches(sample, r"\d+").all()) or len(pc.unique(cells)) == len(cells)


def row_label_name(names: list[str]) -> str:
    return "row_name" if "row" in names else "row"


def build_frame(
    arrays: dict[str, object], notes: list[Note], *, row_label: str | None, **by_column: dict
) -> pd.DataFrame:
    frame = pd.DataFrame(arrays, copy=False)
    frame.attrs.update({key: values for key, values in by_column.items() if values})
    if row_label:
        frame.attrs["row_label"] = row_label
        kind = "number" if frame[row_label].iloc[:100].str.isdigit().all() else "category"
        message = f"The unnamed first column holds row names. It is called {row_label}, and is not a predictor."
        notes.append(Note(message, remedy(f"Read as a {kind}", f"kind.{row_label}", kind), routine=True))
    return frame


def _rows_of(columns: Sequence[Cells], body: np.ndarray) -> list[Cells]:
    first, count = int(body.argmax()), int(body.sum())
    if body[first : first + count].all():
        return [cells.slice(first, count) for cells in columns]
    return [cells.filter(pa.array(body)) for cells in columns]
