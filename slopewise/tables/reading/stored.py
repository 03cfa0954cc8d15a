"""Columns whose type the file stores. Nothing is guessed of them, but the option `missing` applies."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from slopewise.counting import counted, listed_briefly
from slopewise.errors import Remedy
from slopewise.tables.reading.columns import without_infinities
from slopewise.tables.reading.grid import Cells, to_mask, with_nulls
from slopewise.tables.reading.levels import logical_values
from slopewise.tables.reading.numbers import parse_numbers
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, quoted


def code_text(code: Any) -> str:
    return code if isinstance(code, str) else str(code).removesuffix(".0")


def is_number(kind: pa.DataType) -> bool:
    return types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)


def without_missing_marks(
    name: str, cells: Cells, options: Options, notes: list[Note], labels: Mapping[Any, str] = {}
) -> Cells:
    """The cells, with gaps for those that the option `missing` names by their value or their value's label."""
    marks = set((options.get("missing", name) or "").split("|")) - {"", "blank"}
    if not marks:
        return cells
    marks |= {code_text(code) for code, label in labels.items() if label in marks}
    plain = cells.cast(cells.type.value_type) if types.is_dictionary(cells.type) else cells
    hits = {mark: _equal_to(mark, plain) for mark in sorted(marks)}
    absent = np.any(list(hits.values()), axis=0)
    if not absent.any():
        return cells
    found = listed_briefly(quoted(mark) for mark, hit in hits.items() if hit.any())
    message = f"In {name}, {found} ({counted(int(absent.sum()), 'cell')}) means missing."
    notes.append(
        Note(message, Remedy("Keep such values", {f"read.missing.{name}": "blank"}), f"missing {found}", routine=True)
    )
    return with_nulls(cells, absent)


def _equal_to(mark: str, cells: Cells) -> np.ndarray:
    if types.is_floating(cells.type) or (is_number(cells.type) and not mark.isdigit()):
        value = parse_numbers(pa.chunked_array([[mark]])).by_decimal["."][0]
        values = _doubles(cells)
        # Stata keeps most numbers in single precision, in which -99.9 is -99.90000153.
        return (values == value) | (values == (float(np.float32(value)) if abs(value) < 1e7 else value))
    written = cells.cast(pa.string())
    if types.is_temporal(cells.type) or types.is_decimal(cells.type):
        written = pc.replace_substring_regex(written, r"( 00:00:00)?(\.0+)?(Z|[-+]\d{4})?$", "")
    return to_mask(pc.equal(written, mark))


def stored_values(name: str, cells: Cells, notes: list[Note]) -> Any:
    """Numbers, dates or logicals as an array."""
    if types.is_boolean(cells.type):
        return logical_values(cells)
    if zone := getattr(cells.type, "tz", None):
        return pd.DatetimeTZDtype("us", zone).__from_arrow__(cells.cast(pa.timestamp("us", zone), safe=False))
    if types.is_temporal(cells.type):
        return cells.cast(pa.timestamp("us"), safe=False).to_numpy()
    if types.is_integer(cells.type) and not cells.null_count and pc.max(cells).as_py() < 2**63:
        return cells.cast(pa.int64()).to_numpy()
    return without_infinities(name, _doubles(cells), notes)


def _doubles(cells: Cells) -> np.ndarray:
    # By way of text, a decimal becomes the nearest double.
    cells = cells.cast(pa.string()) if types.is_decimal(cells.type) else cells
    return cells.cast(pa.float64(), safe=False).to_numpy()
