"""A sheet's cells: as text, in which the table is found, and as the numbers that the workbook stores."""

import marshal
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.memory import require_memory
from slopewise.tables.reading.dates import FIRST_SERIAL, LAST_SERIAL
from slopewise.tables.reading.grid import Cells, Grid, matches, to_mask, trimmed
from slopewise.tables.reading.numbers import LARGEST_EXACT_INTEGER, parse_numbers
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, quoted, require_size
from slopewise.tables.reading.stored import code_text, stored_values, without_missing_marks


@dataclass
class Sheet:
    """Two arrays for each column. `numbers` is null where a cell holds none, and holds a time or duration in hours."""

    texts: list[Cells]
    numbers: list[Cells]

    @classmethod
    def of(cls, packed: bytes, metadata: dict[str, Any]) -> Self:
        """From what unpack_workbook.py wrote, which starts `top` rows down the sheet."""
        top, height, width = metadata["top"], metadata["height"], metadata["width"]
        require_size(height, width)
        require_memory(4 * metadata["characters"] + 32 * (top + height) * width, "Reading this file")
        sheet, no_text, no_number = cls([], []), pa.repeat("", top), pa.nulls(top, pa.float64())
        for texts, numbers in map(marshal.loads, marshal.loads(packed)):
            sheet.texts.append(pa.chunked_array([no_text, texts], pa.string()))
            sheet.numbers.append(pa.chunked_array([no_number, pa.array(np.frombuffer(numbers), from_pandas=True)]))
        return sheet

    def grid(self, *, verbatim: bool = False) -> Grid:
        columns = self.texts if verbatim else list(map(trimmed, self.texts))
        return Grid(columns, ",", usual_width=len(columns))

    def exact(self) -> list[Cells]:
        """The cells as text, with each stored number written so that it parses in only one way."""
        return [
            _unambiguous_text(texts, _with_percentages("", texts, numbers, []))
            for texts, numbers in zip(self.texts, self.numbers, strict=True)
        ]


def numbers_or_text(
    name: str, texts: Cells, numbers: Cells, options: Options, notes: list[Note], units: dict[str, str]
) -> Cells | np.ndarray:
    """A column of stored numbers as its values. Any other comes back as text, for `ColumnConverter` to convert."""
    kind, stored = options.get("kind", name), to_mask(numbers.is_valid())
    if not stored.any() or kind in ("category", "text"):
        return texts
    if to_mask(pc.match_substring(texts, ":"))[stored].all():
        units[name] = "hours"
        notes.append(Note(f"{name} holds times, which were read in hours.", kind="hours", routine=True))
    numbers = _with_percentages(name, texts, numbers, notes)
    n_stored, n_filled = len(numbers) - numbers.null_count, int(to_mask(pc.not_equal(texts, "")).sum())
    # Whether numbers count days depends on the column's name too.
    may_be_days = kind is None and pc.min(numbers).as_py() >= FIRST_SERIAL and pc.max(numbers).as_py() <= LAST_SERIAL
    if n_stored < n_filled or kind == "date" or may_be_days:
        return _unambiguous_text(texts, numbers)
    values: Any = stored_values(name, without_missing_marks(name, numbers, options, notes), notes)
    return (
        values.astype(np.int64)
        if ((values == np.rint(values)) & (abs(values) < LARGEST_EXACT_INTEGER)).all()
        else values
    )


def _with_percentages(name: str, texts: Cells, numbers: Cells, notes: list[Note]) -> Cells:
    """A cell that shows 9% stores 0.09, so the text 42% among such cells is 0.42."""
    typed = to_mask(pc.ends_with(texts, "%"))
    if not typed.any():
        return numbers
    values, points = numbers.to_numpy(), parse_numbers(texts.filter(pa.array(typed))).by_decimal["."]
    sizes = [abs(part[abs(part) > 0]) for part in (points, values)]
    # On a log scale, ten times the stored numbers is halfway between their scale and that of fractions.
    if not all(map(len, sizes)) or np.median(sizes[0]) < 10 * np.median(sizes[1]):
        return numbers
    values = values.copy()
    values[typed] = [float(f"{point / 100:.15g}") for point in points]
    at = int((typed & np.isfinite(values)).argmax())
    notes.append(Note(f"In {name}, {quoted(texts[at].as_py())} was read as {values[at]:.15g}, like the other cells."))
    return pa.chunked_array([pa.array(values, from_pandas=True)])


def _unambiguous_text(texts: Cells, numbers: Cells) -> Cells:
    shown_otherwise = to_mask(numbers.is_valid()) & matches(texts, ".*[:%].*")
    if shown_otherwise.any():
        digits = pa.array(map(code_text, numbers.filter(pa.array(shown_otherwise)).to_pylist()), pa.string())
        texts = pa.chunked_array([pc.replace_with_mask(texts.combine_chunks(), pa.array(shown_otherwise), digits)])
    # As text, 1.234 could be 1234, and 1.2340 cannot.
    return pc.if_else(
        numbers.is_valid(), pc.replace_substring_regex(texts, r"^(-?[1-9]\d{0,2}\.\d{3})$", r"\10"), texts
    )
