"""Differences and slopes of a fitted model, in the terms that its response is best read in."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce

import numpy as np

from slopewise.stats.model.profile import NumberPredictor, Setting
from slopewise.stats.model.protocol import Fit

Settings = Mapping[str, Setting]


@dataclass(frozen=True)
class Change:
    """A change in the response with its 95% interval: in own units or, where `relative`, as a share."""

    size: float
    low: float
    high: float
    relative: bool


def log_base(fit: Fit) -> float | None:
    """What a rise of 1 in the linear predictor multiplies the response by, where that is the same everywhere."""
    own = fit.to_own(np.arange(4.0))
    if fit.linear_in_own_units or not (np.isfinite(own).all() and (own > 0).all()):
        return None
    ratios = own[1:] / own[:-1]
    return float(ratios[0]) if np.allclose(np.log(ratios), np.log(ratios[0]), rtol=1e-9, atol=0) else None


def is_local(fit: Fit) -> bool:
    """Whether a change in own units depends on where all else stands, as under any curved scale but the log."""
    return not fit.linear_in_own_units and not log_base(fit)


def rows_at(fit: Fit, settings: Settings) -> np.ndarray:
    return fit.model_rows(fit.profile.rows(settings))


def sizes(fit: Fit, starts: np.ndarray, ends: np.ndarray, times: float = 1) -> np.ndarray:
    """The changes between rows of the model matrix, or NaN where the data say nothing about them."""
    base = log_base(fit)
    with np.errstate(all="ignore"):
        needed = (starts, ends) if is_local(fit) else (times * (ends - starts),)
        known = reduce(np.logical_and, map(fit.estimable, needed))
        if base:
            found = base ** fit.linear_predictor(times * (ends - starts)) - 1
        else:
            found = times * (fit.to_own(fit.linear_predictor(ends)) - fit.to_own(fit.linear_predictor(starts)))
    return np.where(known, found, np.nan)


def difference(fit: Fit, start: Settings, end: Settings, times: float = 1) -> Change:
    """From one setting to another. Other predictors are at their typical values."""
    first, second = rows_at(fit, start), rows_at(fit, end)
    size, base = float(sizes(fit, first, second, times)[0]), log_base(fit)
    gradient = np.ones(2)
    with np.errstate(all="ignore"):
        if not base and (fit.response_transform.transformed or not fit.linear_in_own_units):
            # The delta method, which is exact for a transform that is linear.
            eta, step = fit.linear_predictor(np.vstack([first, second])), 1e-6 * float(np.ptp(fit.frame.y[:1000]) or 1)
            gradient = (fit.to_own(eta + step) - fit.to_own(eta - step)) / (2 * step)
        margin = times * fit.contrast(gradient[1] * second - gradient[0] * first).margin().item()
        margins = np.array([-margin, margin])
        low, high = np.sort((1 + size) * base**margins - 1 if base else size + margins).tolist()
    return Change(size, low, high, bool(base))


def slope(
    fit: Fit, x: NumberPredictor, at: float, per: float, others: Settings, within: tuple[float, float] | None = None
) -> Change:
    """The rate of change at one value of `x`, for a step of `per`. The model is smooth `within` those values."""
    low, high = within or x.range
    nudge = 1e-4 * min(high - low, abs(at) or high - low)
    start, end = max(at - nudge, low), min(at + nudge, high)
    return difference(fit, {**others, x.name: start}, {**others, x.name: end}, per / (end - start))


def turning_points(fit: Fit, x: NumberPredictor, others: Settings) -> list[tuple[float, bool]]:
    """Where the model turns inside the range of `x`, and whether that is a peak."""
    grid = np.linspace(*x.range, 401)
    rows = rows_at(fit, {**others, x.name: grid})
    rises = sizes(fit, rows[:-1], rows[1:])
    if not np.isfinite(rises).all():
        return []
    # A step that is level, but for rounding, lies within a turn or a flat stretch.
    moving = np.flatnonzero(np.abs(rises) > 1e-9 * np.abs(rises).max())
    rises, middles = rises[moving], (grid[moving] + grid[moving + 1]) / 2
    turns = np.flatnonzero(np.sign(rises[:-1]) * rises[1:] < 0)
    # The slope passes through zero between the middles of two steps.
    places = middles[turns] + np.diff(middles)[turns] * rises[turns] / (rises[turns] - rises[turns + 1])
    return list(zip(places.tolist(), (rises[turns] > 0).tolist(), strict=True))
