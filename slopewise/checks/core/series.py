"""Tables that follow several things over time, such as countries by year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from slopewise.stats.model.protocol import Fit
from slopewise.tables.roles import named_as_id
from slopewise.tables.values import Category, Value

_MOST_ROWS = 100_000
_FEWEST_PAIRS = 20
_PROBE_ROWS = 2000


@dataclass(frozen=True)
class Series:
    """`correlation` is between each residual and the next of the same level of `column`, over so many `pairs`.

    `count` is how many series there are.
    """

    column: str
    correlation: float
    pairs: int
    count: int


def within_series(fit: Fit, times: np.ndarray) -> Series | None:
    """Follow the levels of the first column that has each of its levels at most once at any time."""
    tied = np.flatnonzero(times == times[len(times) // 2])[:_PROBE_ROWS]
    if len(tied) < 2:
        return None
    table, positions = fit.table, fit.frame.positions
    for name in table.names:
        if name in table.repeated or name in table.doubts or not (named_as_id(name) or table.kind(name) == "category"):
            continue
        probe = _codes(table.column(name).take(positions[tied]))
        if np.bincount(probe[probe >= 0]).max(initial=0) != 1:
            continue
        codes = _codes(fit.frame.column(name))
        # Sorting is slow, so a long table is judged on some of its series, each whole.
        rows = np.flatnonzero((codes % -(-fit.nobs // _MOST_ROWS) == 0) & (codes >= 0) & np.isfinite(times))
        rows = rows[np.lexsort((times[rows], codes[rows]))]
        linked = np.diff(codes[rows]) == 0
        if np.count_nonzero(linked) >= _FEWEST_PAIRS and np.diff(times[rows])[linked].all():
            earlier, later = (fit.weighted_residuals[ends[linked]] for ends in (rows[:-1], rows[1:]))
            correlation = earlier @ later / np.linalg.norm(earlier) / np.linalg.norm(later)
            return Series(name, float(np.nan_to_num(correlation)), len(later), int(codes.max()) + 1)
    return None


def _codes(column: Value) -> np.ndarray:
    return column.codes.astype(int) if isinstance(column, Category) else pd.factorize(column.values)[0]
