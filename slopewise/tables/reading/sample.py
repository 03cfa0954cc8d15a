"""A few rows of a grid with each cell classified, for finding the header, footnotes and totals."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from slopewise.tables.reading.dates import looks_like_date
from slopewise.tables.reading.grid import Grid, matches
from slopewise.tables.reading.missing import AMONG_NUMBERS
from slopewise.tables.reading.numbers import parse_numbers

_PLAIN_NUMBER = r"-?\d+(\.\d+)?"
# A censored measurement, such as <0.05 or one below the limit of detection.
_CENSORED = r"(?:[<>]=?|[≤≥~]) ?(?:-?[\d.,]+|L[OL][DQ]|[DR]L)|(?i:n\.?d\.?|bdl|bql|trace)"
_MOST_CELLS, _FEWEST_ROWS = 10_000, 8


@dataclass
class RowSample:
    """Some rows, with each cell classified as a value (a number, a bound or a date), a word, or neither.

    `positions` are their rows in the grid, and the masks are (rows, columns). A method's `at` indexes these rows.
    """

    positions: list[int]
    cells: list[list[str]]
    is_number: np.ndarray
    is_value: np.ndarray
    is_word: np.ndarray

    @classmethod
    def of(cls, grid: Grid, positions: list[int]) -> RowSample:
        cells = grid.rows(positions)
        flat = pa.chunked_array([[cell for row in cells for cell in row]], pa.string())
        is_number = matches(flat, _PLAIN_NUMBER).copy()
        is_value, is_word = is_number.copy(), np.zeros_like(is_number)
        others = ~is_number & ~matches(flat, "")
        rest = flat.filter(pa.array(others))
        is_number[others] = np.isfinite(parse_numbers(rest).by_decimal["."])
        is_value[others] = is_number[others] | looks_like_date(rest) | matches(rest, _CENSORED)
        is_word[others] = ~is_value[others] & np.array([text not in AMONG_NUMBERS for text in rest.to_pylist()], bool)
        shape = (len(cells), len(grid.columns))
        return cls(positions, cells, is_number.reshape(shape), is_value.reshape(shape), is_word.reshape(shape))

    @classmethod
    def from_top(cls, grid: Grid, filled: np.ndarray, start: int, most_rows: int) -> RowSample:
        """The first rows that hold something. Of a wide table, fewer."""
        positions = start + np.flatnonzero(filled[start:])[:most_rows]
        enough = max(_MOST_CELLS, _FEWEST_ROWS * len(grid.columns))
        return cls.of(grid, positions[np.cumsum(filled[positions]) <= enough].tolist())

    def value_columns(self) -> np.ndarray:
        """The columns that hold mostly numbers or dates, judged by the later rows."""
        later = slice((len(self.cells) + 1) // 2 if len(self.cells) > 2 else len(self.cells) // 2, None)
        return self.is_value[later].sum(axis=0) > self.is_word[later].sum(axis=0)

    def cells_where(self, at: int, columns: np.ndarray) -> list[str]:
        return [self.cells[at][column] for column in np.flatnonzero(columns)]

    def holds_years(self, at: int) -> bool:
        """Whether the row's values are several different years, which may well be names."""
        values = self.cells_where(at, self.is_value[at])
        return len(set(values)) == len(values) > 1 and all(re.fullmatch(r"(19|20)\d\d", value) for value in values)

    def has_recurring_word(self, at: int) -> bool:
        """Whether a word of the row comes again lower in its column, as levels do, other than in a copy of the row."""
        row, columns = self.cells[at], np.flatnonzero(self.is_word[at])
        lower = [cells for cells, values in zip(self.cells, self.is_value, strict=True) if values.any()]
        lower = [cells for cells in (lower or self.cells[at + 1 :]) if cells != row]
        return any(cells[column] == row[column] for cells in lower for column in columns)
