"""One scale for a column of numbers: its decimal mark, and what `12%` or `1.5m` is worth beside bare numbers."""

import numpy as np
import pyarrow.compute as pc

from slopewise.tables.reading.grid import matches
from slopewise.tables.reading.numbers import Numbers
from slopewise.tables.reading.result import question, quoted
from slopewise.tables.reading.survey import Column

# What else a measure may mean than "as the bare numbers are".
MULTIPLES = {"%": "0.01", "‰": "0.001", "m": "1000000"}
# The two readings of a percentage differ a hundredfold, so one that is within fivefold leaves the other far off.
_NEAR_FOR_SHARES, _NEAR = 5, 100


def decimal_mark(column: Column, numbers: Numbers, proven_in_file: set[str], usual: str | None) -> str:
    """The mark that the column proves, or else the file's other columns, or else its format."""
    if numbers.doubtful is None:
        return "."
    proven = numbers.proven or proven_in_file
    if numbers.slips is not None:
        if proven == proven_in_file or (not proven_in_file and usual in proven):
            return min(proven)
    elif len(proven) == 1:
        return min(proven)
    elif usual and not proven and not _looks_grouped(column):
        return usual
    at = pc.index(column.present, numbers.doubtful).as_py()
    point, comma = (f"{numbers.by_decimal[mark][at]:.15g}" for mark in ".,")
    slip = "" if numbers.slips is None else f", and {quoted(cell_at(column, numbers.slips))} may be a slip"
    raise question(
        f"In {column.name}, {quoted(numbers.doubtful)} could be {point} or {comma}{slip}.",
        f"decimal.{column.name}" if proven else "decimal",
        {".": f"Decimal point: {point}", ",": f"Decimal comma: {comma}"},
    )


def _looks_grouped(column: Column) -> bool:
    """A program that writes 1.190 for a fraction does not write 523 without decimals."""
    return bool(matches(column.present, r"-?\d+").any() and matches(column.present, r"-?\d+\.\d\d0").any())


def multiple(column: Column, numbers: Numbers, values: np.ndarray) -> str:
    """What puts the cells that end in a measure on the scale of those that do not, as the option `scale` has it."""
    if numbers.measured is None or len(numbers.measures) != 1:
        return "1"
    # Zero is the same on every scale.
    sized = np.isfinite(values) & (values != 0)
    marked, bare = sized & numbers.measured, sized & ~numbers.measured
    if not (marked.any() and bare.any()):
        return "1"
    ratio = np.median(np.log(np.abs(values[bare]))) - np.median(np.log(np.abs(values[marked])))
    other = MULTIPLES.get(min(numbers.measures))
    is_share = other is not None and float(other) < 1
    if abs(ratio) < np.log(_NEAR_FOR_SHARES if is_share else _NEAR):
        return "1"
    if other and is_share and abs(ratio - np.log(float(other))) < np.log(_NEAR_FOR_SHARES):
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


def cell_at(column: Column, where: np.ndarray) -> str:
    """The first of those cells, as written."""
    return column.cells[int(where.argmax())].as_py()
