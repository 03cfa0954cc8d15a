"""One scale for a column of numbers: its decimal mark, and what `12%` or `1.5m` is worth beside bare numbers."""

import numpy as np
import pyarrow.compute as pc

from slopewise.tables.reading.candidates import Candidate
from slopewise.tables.reading.grid import matches
from slopewise.tables.reading.numbers import Numbers
from slopewise.tables.reading.result import question, quoted

# The factor that each suffix may stand for, where other cells of the column have no suffix.
SUFFIX_FACTORS = {"%": "0.01", "‰": "0.001", "m": "1000000"}
# The largest ratio of medians that counts as one scale. A percentage's two readings are only a hundredfold apart.
_SAME_SCALE_FOR_SHARES, _SAME_SCALE = 5, 100


def decimal_mark(column: Candidate, numbers: Numbers, proven_in_file: set[str], usual: str | None) -> str:
    """The mark that the column proves, or else the file's other columns, or else its format."""
    if numbers.ambiguous_cell is None:
        return "."
    proven = numbers.proven or proven_in_file
    if numbers.typos is not None:
        if proven == proven_in_file or (not proven_in_file and usual in proven):
            return min(proven)
    elif len(proven) == 1:
        return min(proven)
    elif usual and not proven and not _looks_grouped(column):
        return usual
    at = pc.index(column.present, numbers.ambiguous_cell).as_py()
    point, comma = (f"{numbers.by_decimal[mark][at]:.15g}" for mark in ".,")
    typo = "" if numbers.typos is None else f", and {quoted(cell_at(column, numbers.typos))} may be a slip"
    raise question(
        f"In {column.name}, {quoted(numbers.ambiguous_cell)} could be {point} or {comma}{typo}.",
        f"decimal.{column.name}" if proven else "decimal",
        {".": f"Decimal point: {point}", ",": f"Decimal comma: {comma}"},
    )


def _looks_grouped(column: Candidate) -> bool:
    """Whether the point may separate thousands: a program that writes the fraction 1.190 does not write a bare 523."""
    return bool(matches(column.present, r"-?\d+").any() and matches(column.present, r"-?\d+\.\d\d0").any())


def scale_factor(column: Candidate, numbers: Numbers, values: np.ndarray) -> str:
    """The factor that puts cells with a suffix on the scale of the others, as a value of the option `scale`."""
    if numbers.measured is None or len(numbers.measures) != 1:
        return "1"
    # Zero is the same on every scale.
    nonzero = np.isfinite(values) & (values != 0)
    marked, bare = nonzero & numbers.measured, nonzero & ~numbers.measured
    if not (marked.any() and bare.any()):
        return "1"
    log_ratio = np.median(np.log(np.abs(values[bare]))) - np.median(np.log(np.abs(values[marked])))
    other = SUFFIX_FACTORS.get(min(numbers.measures))
    is_share = other is not None and float(other) < 1
    if abs(log_ratio) < np.log(_SAME_SCALE_FOR_SHARES if is_share else _SAME_SCALE):
        return "1"
    if other and is_share and abs(log_ratio - np.log(float(other))) < np.log(_SAME_SCALE_FOR_SHARES):
        return other
    written, value = quoted(cell_at(column, marked)), values[marked.argmax()]
    raise question(
        f"In {column.name}, {written} stands beside {quoted(cell_at(column, bare))}, which may be on another scale.",
        f"scale.{column.name}",
        {scale: f"Read {written} as {value * float(scale):,.15g}" for scale in (other, "1") if scale},
        otherwise=None if other else column.name,
    )


def rescaled(values: np.ndarray, numbers: Numbers, scale: str | None) -> np.ndarray:
    if numbers.measured is None or scale in (None, "1"):
        return values
    # 7 / 100 is the nearest float to 0.07, and 7 * 0.01 is not.
    factor = float(scale or 1)
    return np.where(numbers.measured, values * factor if factor > 1 else values / round(1 / factor), values)


def cell_at(column: Candidate, where: np.ndarray) -> str:
    """The first cell in the mask, as written."""
    return column.cells[int(where.argmax())].as_py()
