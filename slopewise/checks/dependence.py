"""Do neighbours in time, or in an order that the user names, have like residuals?"""

import re

import numpy as np
from scipy.special import ndtr, ndtri

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.series import Series, within_series
from slopewise.checks.core.verdict import Check, Concern, FindingText, Verdict, nothing_seen, unknown
from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import fixed, number
from slopewise.formula.tree import column_names
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS, Numbers, Rows

ALPHA = 0.003
# At this correlation, the interval of a mean or a trend is a fifth too narrow.
SMALLEST_CORRELATION = 0.22
# Where many rows share each time, a slight likeness among them is enough to halve an interval.
SMALLEST_SHARED, _SMALLEST_NARROWING = 0.05, 2.0
ROW_ORDER = "(row order)"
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


def times_of(fit: Fit, order: str) -> np.ndarray:
    column = Numbers(fit.frame.positions + 1.0) if order == ROW_ORDER else fit.frame.column(order)
    assert isinstance(column, Numbers)
    return column.values


def examine(context: CheckContext) -> Verdict:
    fit, order = context.fit, context.order
    if order is None:
        return unknown("The data have no date or time. Name an order to check whether neighbouring rows are alike.")
    name = "the rows' order" if order == ROW_ORDER else order
    times = times_of(fit, order)
    series = within_series(fit, times)
    # Only a positive correlation counts: a mean for each series leaves its residuals alternating.
    if series and series.correlation >= max(SMALLEST_CORRELATION, -ndtri(ALPHA / 2) / np.sqrt(series.pairs)):
        # Counted once a series, so that a wrong shape, which has a fix, comes first if it is as plain.
        return Concern(_gain(series.count, series.correlation, series.pairs), lambda: _describe_series(series, name))
    rows = _stretches(times)
    correlation, count, distinct, narrowing = _lag_correlation(times[rows], fit.weighted_residuals[rows])
    if distinct < _FEWEST_TIMES:
        return unknown(f"There are too few different values of {name} to follow the residuals along it.")
    # Fitting a smooth trend leaves residuals that alternate a little.
    debiased = correlation + (1 if correlation > 0 else fit.rank) / count
    p_value = 2 * ndtr(-max(debiased * np.sign(correlation), 0) * np.sqrt(count))
    if p_value < ALPHA and correlation >= SMALLEST_SHARED and narrowing >= _SMALLEST_NARROWING:
        return Concern(_gain(fit.nobs, correlation, count), lambda: _describe_tied(order, correlation, narrowing))
    if p_value >= ALPHA or abs(correlation) < SMALLEST_CORRELATION:
        message = f"Along {name}, neighbouring residuals have a correlation of {fixed(correlation, 2)}."
        return nothing_seen(context, "No run of like residuals stands out.", message)
    correlation = float(np.clip(correlation, -0.999, 0.999))
    return Concern(_gain(fit.nobs, correlation, count), lambda: _describe(name, order, correlation))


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


def _lag_correlation(times: np.ndarray, residuals: np.ndarray) -> tuple[float, int, int, float]:
    """The lag-1 correlation, averaged over every order of tied rows, and the counts of rows and of times.

    Last is the root of the design effect of tied rows: how many times too narrow they make a mean's interval.
    """
    if not (times[1:] >= times[:-1]).all():
        order = np.argsort(times)
        times, residuals = times[order], residuals[order]
    count = int(np.searchsorted(times, np.inf))
    times, residuals = times[:count], residuals[:count]
    total = float(residuals @ residuals)
    if not total:
        return 0.0, count, 0, 1.0
    starts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    sums, sizes = np.add.reduceat(residuals, starts), np.diff(starts, append=count)
    means = sums / sizes
    within = sums @ means - np.add.reduceat(residuals**2, starts) @ (1 / sizes)
    return float((within + means[1:] @ means[:-1]) / total), count, len(starts), float(np.sqrt(sums @ sums / total))


def _describe(name: str, order: str, correlation: float) -> FindingText:
    factor = np.sqrt((1 + abs(correlation)) / (1 - abs(correlation)))
    return FindingText(
        f"Residuals {'run in streaks' if correlation > 0 else 'alternate'} along {name}.",
        f"Along {name}, each residual has a correlation of {fixed(correlation, 2)} with the next.",
        f"Intervals for a trend may be {number(factor, 2)} times too {'narrow' if correlation > 0 else 'wide'}.",
        "Add whatever changes over time, or use a time-series model. HC3 does not help.",
        column=None if order == ROW_ORDER else order,
    )


def _describe_tied(order: str, correlation: float, narrowing: float) -> FindingText:
    return FindingText(
        f"Rows with the same {order} are alike.",
        f"Residuals that share a value of {order} have a correlation of {fixed(correlation, 2)}.",
        f"Intervals for whatever changes with {order} may be {number(narrowing, 2)} times too narrow.",
        f"Summarise by {order}, or use clustered errors. HC3 does not help.",
        column=order,
    )


def _describe_series(series: Series, order: str) -> FindingText:
    return FindingText(
        f"Rows with the same {series.column} are alike.",
        f"For the same {series.column}, each residual has a correlation of {fixed(series.correlation, 2)} "
        f"with the next along {order}.",
        "Such rows repeat each other, so intervals are too narrow.",
        f"Summarise by {series.column}, or use a mixed model or clustered errors. HC3 does not help.",
    )


CHECK = Check("dependence", "Dependence", examine, "all")
