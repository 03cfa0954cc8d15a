"""Do neighbours in time, or in an order that the user names, have like residuals?"""

import re

import numpy as np
from scipy.special import ndtr

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.group_fixes import clustering
from slopewise.checks.core.group_search import MANY_GROUPS
from slopewise.checks.core.series import (
    ROW_ORDER,
    SMALLEST_CORRELATION,
    Series,
    allowed_grouping,
    lies_within,
    times_of,
    within_series,
)
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict, nothing_seen, unknown
from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import fixed, number
from slopewise.formula.tree import column_names
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS, Numbers, Rows

ALPHA = 0.003
_FEWEST_TIMES = 8
_MOST_ROWS, _STRETCHES = 100_000, 8
# A bare "time" is as often a duration, so it counts only where it runs down the table in order.
_CALENDAR = re.compile(r"year|yr|date|datetime|timestamp", re.IGNORECASE)
_SEQUENCE = re.compile(r"t|time|day|week|month|quarter|period|order|run|sequence|step", re.IGNORECASE)


def order_column(fit: Fit, named: str | None) -> str | None:
    """The order that the user named or, failing that, a column that is plainly a time."""
    table = fit.table
    if named:
        if named != ROW_ORDER and not isinstance(table.column(named), Numbers):
            raise SlopewiseError(f"{named} is text, so it does not put the rows in order. Name a date or a number.")
        return named
    response, predictors = column_names(fit.formula.response), fit.formula.predictors
    kinds = dict(zip(table.names, (dtype.kind for dtype in table.frame.dtypes), strict=True))
    # A date orders the rows more finely than a year beside it.
    for name in sorted(dict.fromkeys([*predictors, *table.names]), key=lambda name: kinds[name] != "M"):
        timely = kinds[name] == "M" or _CALENDAR.fullmatch(name) or _SEQUENCE.fullmatch(name)
        if (timely or name in predictors) and name not in response and name not in table.repeated:
            column = table.shown(name)
            if not isinstance(column, Numbers):
                continue
            if column.kind == "date" or _CALENDAR.fullmatch(name) or (timely and (np.diff(column.values) >= 0).all()):
                return name
    return None


def examine(context: CheckContext) -> Verdict:
    fit, order = context.fit, context.order
    if order is None:
        return unknown("The data have no date or time. Name an order to check whether neighbouring rows are alike.")
    name = "the rows' order" if order == ROW_ORDER else order
    times = times_of(fit, order)
    series = within_series(fit, times)
    if series and series.runs_in_streaks(ALPHA):
        # Random effects give a series a level and a trend of its own. The streaks are in what those leave.
        if fit.model.cluster and allowed_grouping(fit) and lies_within(fit, series.column, fit.model.cluster):
            message = f"{_streaks(series, name)} Clustered errors allow for it, but a prediction makes no use of it."
            return Quiet("handled", _streaks_title(series), message)
        # Counted once a series, so that a wrong shape, which has a fix, comes first if it is as plain.
        return Concern(
            _gain(series.count, series.correlation, series.pairs),
            lambda: _describe_series(fit, series, name),
            groups=series.column if series.count >= MANY_GROUPS else "",
        )
    rows = _stretches(times)
    correlation, count, tied = _lag_correlation(times[rows], fit.weighted_residuals[rows])
    if count < _FEWEST_TIMES:
        return unknown(f"There are too few different values of {name} to follow the residuals along it.")
    # Fitting a smooth trend leaves residuals that alternate a little.
    debiased = correlation + (1 if correlation > 0 else fit.rank) / count
    p_value = 2 * ndtr(-max(debiased * np.sign(correlation), 0) * np.sqrt(count))
    noun = "mean residual" if tied else "residual"
    if p_value >= ALPHA or abs(correlation) < SMALLEST_CORRELATION:
        message = f"Along {name}, neighbouring {noun}s have a correlation of {fixed(correlation, 2)}."
        return nothing_seen(context, "No run of like residuals stands out.", message)
    correlation = float(np.clip(correlation, -0.999, 0.999))
    gain = _gain(count if tied else fit.nobs, correlation, count)
    return Concern(gain, lambda: _describe(name, order, correlation, noun))


def _gain(rows: int, correlation: float, count: int) -> float:
    return float(-rows / 2 * np.log1p(-min(correlation**2, 0.998)) - np.log(count) / 2)


def _stretches(times: np.ndarray) -> Rows:
    """All the rows or, as sorting is slow, a few unbroken stretches spread through a long series."""
    known = np.unique(times[:: len(times) // 5000 + 1])
    known = known[np.isfinite(known)]
    if len(times) <= _MOST_ROWS or len(known) < 1000:
        return ALL_ROWS
    inside, length = np.zeros(len(times), dtype=bool), len(known) * _MOST_ROWS // (len(times) * _STRETCHES)
    for start in np.linspace(0, len(known) - 1 - length, _STRETCHES).astype(int):
        inside |= (times >= known[start]) & (times <= known[start + length])
    return np.flatnonzero(inside)


def _lag_correlation(times: np.ndarray, residuals: np.ndarray) -> tuple[float, int, bool]:
    """The lag-1 correlation from each time to the next, the number of times, and whether any rows share one.

    Rows that share a time count as one. Whether they are alike among themselves is for the check of grouping.
    """
    if not (times[1:] >= times[:-1]).all():
        order = np.argsort(times)
        times, residuals = times[order], residuals[order]
    count = int(np.searchsorted(times, np.inf))
    times, residuals = times[:count], residuals[:count]
    if not residuals.any():
        return 0.0, 0, False
    starts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    scaled = np.add.reduceat(residuals, starts) / np.sqrt(np.diff(starts, append=count))
    # A term for each time leaves only rounding in the means.
    total = max(scaled @ scaled, 1e-9 * (residuals @ residuals))
    return float(scaled[1:] @ scaled[:-1] / total), len(starts), len(starts) < count


def _describe(name: str, order: str, correlation: float, noun: str) -> FindingText:
    factor = np.sqrt((1 + abs(correlation)) / (1 - abs(correlation)))
    return FindingText(
        f"Residuals {'run in streaks' if correlation > 0 else 'alternate'} along {name}.",
        f"Along {name}, each {noun} has a correlation of {fixed(correlation, 2)} with the next.",
        f"Intervals for a trend may be {number(factor, 2)} times too {'narrow' if correlation > 0 else 'wide'}.",
        "Add whatever changes over time, such as a trend or a season. HC3 does not help.",
        column=None if order == ROW_ORDER else order,
    )


def _streaks_title(series: Series) -> str:
    return f"Residuals run in streaks within each {series.column}."


def _streaks(series: Series, order: str) -> str:
    return (
        f"For the same {series.column}, each residual has a correlation of {fixed(series.correlation, 2)} "
        f"with the next along {order}."
    )


def _describe_series(fit: Fit, series: Series, order: str) -> FindingText:
    name, fixes = series.column, []
    if series.count >= MANY_GROUPS and not allowed_grouping(fit):
        fixes = [clustering(fit, name, f"Intervals then count each {name} once.")]
    return FindingText(
        _streaks_title(series),
        _streaks(series, order),
        "Intervals for whatever changes slowly may be too narrow.",
        f"Add whatever changes over time, or summarise by {name}. HC3 does not help.",
        lambda: fixes,
    )


CHECK = Check("dependence", "Dependence", examine, "all")
