"""Differences and slopes of a fitted model, in the terms that its response is best read in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise.stats.model.fit import Fit
from slopewise.stats.model.profile import NumberPredictor, Setting
from slopewise.stats.predict.prediction import estimable

Settings = Mapping[str, Setting]


@dataclass(frozen=True)
class Change:
    """A change in the response with its 95% interval: in own units or, where `relative`, as a share."""

    size: float
    low: float
    high: float
    relative: bool


def log_base(fit: Fit) -> float | None:
    """What a rise of 1 in the response multiplies its own value by, where that is the same everywhere."""
    own = fit.response_transform.to_own(np.arange(4.0))
    if not (np.isfinite(own).all() and (own > 0).all() and fit.response_transform.curved):
        return None
    ratios = own[1:] / own[:-1]
    return float(ratios[0]) if np.allclose(np.log(ratios), np.log(ratios[0]), rtol=1e-9, atol=0) else None


def is_local(fit: Fit) -> bool:
    """Under a transform other than the log, a change in own units depends on where everything else stands."""
    return fit.response_transform.curved and not log_base(fit)


def rows_at(fit: Fit, settings: Settings) -> np.ndarray:
    return fit.profile.rows(settings).centred(fit)


def sizes(fit: Fit, starts: np.ndarray, ends: np.ndarray, times: float = 1) -> np.ndarray:
    """The changes between centred rows, or NaN where the data say nothing about them."""
    base = log_base(fit)
    with np.errstate(all="ignore"):
        if is_local(fit):
            known = estimable(fit, starts) & estimable(fit, ends)
        else:
            known = estimable(fit, times * (ends - starts))
        if base:
            found = base ** (times * (ends - starts) @ fit.solution.slopes) - 1
        else:
            found = times * (
                fit.response_transform.to_own(fit.mean_at(ends)) - fit.response_transform.to_own(fit.mean_at(starts))
            )
    return np.where(known, found, np.nan)


def difference(fit: Fit, start: Settings, end: Settings, times: float = 1) -> Change:
    """From one setting to another. Other predictors are at their typical values."""
    first, second = rows_at(fit, start), rows_at(fit, end)
    size, base = float(sizes(fit, first, second, times)[0]), log_base(fit)
    stretch = np.ones(2)
    with np.errstate(all="ignore"):
        if fit.response_transform.transformed and not base:
            # The delta method, which is exact for a transform that is linear.
            means, step = fit.mean_at(np.vstack([first, second])), 1e-6 * float(np.ptp(fit.frame.y[:1000]) or 1)
            stretch = (fit.response_transform.to_own(means + step) - fit.response_transform.to_own(means - step)) / (
                2 * step
            )
        margin = times * fit.t_multiplier() * fit.error_at(stretch[1] * second[0] - stretch[0] * first[0])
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
