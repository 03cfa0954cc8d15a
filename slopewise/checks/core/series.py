"""Tables that follow several things over time, such as countries by year."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from slopewise.formula.tree import column_names
from slopewise.stats.diagnostics.likeness import enclosing
from slopewise.stats.model.protocol import Fit
from slopewise.tables.roles import named_as_id
from slopewise.tables.values import Category, Numbers, Value

ROW_ORDER = "(row order)"
# At this correlation, the interval of a mean or a trend is a fifth too narrow.
SMALLEST_CORRELATION = 0.22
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

    def runs_in_streaks(self, alpha: float) -> bool:
        """Only a positive correlation counts: a mean for each series leaves its residuals alternating."""
        return bool(self.correlation >= max(SMALLEST_CORRELATION, -ndtri(alpha / 2) / np.sqrt(self.pairs)))


def times_of(fit: Fit, order: str) -> np.ndarray:
    column = Numbers(fit.frame.positions + 1.0) if order == ROW_ORDER else fit.frame.column(order)
    assert isinstance(column, Numbers)
    return column.values


def within_series(fit: Fit, times: np.ndarray) -> Series | None:
    """Follow the levels of the first column that has each of its levels at most once at any time."""
    tied = np.flatnonzero(times == times[len(times) // 2])[:_PROBE_ROWS]
    if len(tied) < 2:
        return None
    table, positions = fit.table, fit.frame.positions
    known = [fit.model.cluster] if fit.model.cluster else []
    known += [name for term in fit.formula.random for name in column_names(*term.group)]
    factors = [name for node in fit.design.levels for name in column_names(node)]
    for name in dict.fromkeys([*known, *factors, *table.names]):
        if name in table.repeated or name in table.doubts:
            continue
        if not (name in known or name in factors or named_as_id(name) or table.kind(name) == "category"):
            continue
        probe = codes_of(table.column(name).take(positions[tied]))
        if np.bincount(probe[probe >= 0]).max(initial=0) == 1 and (series := followed(fit, name, times)):
            return series
    return None


def followed(fit: Fit, name: str, times: np.ndarray) -> Series | None:
    """Each level of a column as a series, or None if one of them has two rows at a time."""
    codes = codes_of(fit.frame.column(name))
    # Sorting is slow, so a long table is judged on some of its series, each whole.
    rows = np.flatnonzero((codes % -(-fit.nobs // _MOST_ROWS) == 0) & (codes >= 0) & np.isfinite(times))
    rows = rows[np.lexsort((times[rows], codes[rows]))]
    linked = np.diff(codes[rows]) == 0
    if np.count_nonzero(linked) < _FEWEST_PAIRS or not np.diff(times[rows])[linked].all():
        return None
    earlier, later = (fit.weighted_residuals[ends[linked]] for ends in (rows[:-1], rows[1:]))
    correlation = earlier @ later / np.linalg.norm(earlier) / np.linalg.norm(later)
    return Series(name, float(np.nan_to_num(correlation)), len(later), int(codes.max()) + 1)


def allowed_grouping(fit: Fit) -> str | None:
    """The column within whose groups the model lets rows be alike, by clustered errors or by random effects."""
    allows = fit.model.covariance.allows_grouping or fit.formula.random
    return fit.frame.grouping.name if fit.frame.grouping and allows else None


def lies_within(fit: Fit, finer: str, coarser: str) -> bool:
    """Whether each value of one column goes with a single value of another."""
    return finer == coarser or enclosing(*(codes_of(fit.frame.column(n)) + 1 for n in (finer, coarser))) is not None


def codes_of(column: Value) -> np.ndarray:
    return column.codes.astype(int) if isinstance(column, Category) else pd.factorize(column.values)[0]
