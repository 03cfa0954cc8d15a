"""Columns laid end to end, so that one call to Arrow serves them all. A call costs as much as a thousand cells."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from slopewise.tables.reading.grid import Cells, matches, sample_cells, to_mask

_SAMPLE_CELLS = 600


class Stack:
    """`spans` has each column's slice of `cells`. Counts by column are (k,), and `by_cell` is as long as `cells`."""

    def __init__(self, columns: Sequence[Cells]) -> None:
        self.columns = columns
        self.spans = [slice(*ends) for ends in pairwise(accumulate(map(len, columns), initial=0))]

    @cached_property
    def cells(self) -> Cells:
        if len(self.columns) == 1:
            return self.columns[0]
        chunks = [chunk for column in self.columns for chunk in column.chunks]
        return pa.chunked_array([pa.concat_arrays(chunks)] if chunks else [], pa.string())

    @cached_property
    def filled(self) -> np.ndarray:
        """How many cells of each column hold something."""
        return np.array([len(column) - column.null_count for column in self.columns], dtype=int)

    @property
    def sample(self) -> Stack:
        """Some cells of each column. Short columns are their own sample."""
        return self._sampled or self

    @cached_property
    def _sampled(self) -> Stack | None:
        is_short = all(len(column) <= _SAMPLE_CELLS for column in self.columns)
        return None if is_short else Stack([sample_cells(column) for column in self.columns])

    def where(self, wanted: np.ndarray) -> Stack:
        return self if wanted.all() else Stack([self.columns[at] for at in np.flatnonzero(wanted).tolist()])

    def split[T: (np.ndarray, Cells)](self, by_cell: T) -> list[T]:
        return [by_cell[span] for span in self.spans]

    def count(self, by_cell: np.ndarray | Cells) -> np.ndarray:
        """For each column, how many of its cells are in the mask."""
        flagged = by_cell if isinstance(by_cell, np.ndarray) else to_mask(by_cell)
        return np.array([np.count_nonzero(part) for part in self.split(flagged)], dtype=int)

    def matching(self, pattern: str, among: np.ndarray | None = None) -> np.ndarray:
        """For each column, how many of its cells the pattern fits. Those not `among` the wanted ones count 0."""
        counts = np.zeros(len(self.columns), dtype=int)
        among = np.ones(len(counts), dtype=bool) if among is None else among
        if among.any():
            wanted = self.where(among)
            counts[among] = wanted.count(matches(wanted.cells, pattern))
        return counts
