"""Differences and slopes of a fitted model, in the terms that its response is best read in."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from slopewise.formula.tree import Call, unwrap
from slopewise.stats.fit import Fit
from slopewise.stats.prediction import estimable
from slopewise.stats.profile import NumberPredictor, Setting

LOG_BASES = {"log": np.e, "log2": 2.0, "log10": 10.0}

Settings = Mapping[str, Setting]


@dataclass(frozen=True)
class Change:
    """A change in the response with its 95% interval: in own units or, where `relative`, as a share."""

    size: float
    low: float
    high: float
    relative: bool


def log_base(fit: Fit) -> float | None:
    """The base, where the response is exactly the log of its own value."""
    response = unwrap(fit.formula.response)
    is_log = (
        isinstance(response, Call) and response.function in LOG_BASES and unwrap(response.arguments[0]) == fit.scale.own
    )
    return LOG_BASES[response.function] if is_log and isinstance(response, Call) else None


def centred_at(fit: Fit, settings: Settings) -> np.ndarray:
    """One row, which is NaN where the data say nothing about it."""
    row = fit.profile.rows(settings).centred(fit)
    return row[0] if estimable(fit, row)[0] else row[0] * np.nan


def difference(fit: Fit, start: Settings, end: Settings, times: float = 1) -> Change:
    """From one setting to another. Other predictors are at their typical values."""
    rows = np.array([centred_at(fit, start), centred_at(fit, end)])
    means, base = fit.mean_at(rows), log_base(fit)
    if base:
        size, gradient = (rows[1] - rows[0]) @ fit.solution.slopes, rows[1] - rows[0]
    else:
        # The delta method, which is exact for a response that is not transformed.
        step = 1e-6 * float(np.ptp(fit.frame.y[:1000]) or 1)
        stretch = (fit.scale.to_own(means + step) - fit.scale.to_own(means - step)) / (2 * step)
        stretch = stretch if fit.scale.transformed else np.ones(2)
        size, gradient = np.diff(fit.scale.to_own(means))[0], stretch[1] * rows[1] - stretch[0] * rows[0]
    margin = fit.t_multiplier() * fit.error_at(gradient)
    ends = times * (size + np.array([0, -margin, margin]))
    with np.errstate(all="ignore"):
        middle, low, high = (base**ends - 1 if base else ends).tolist()
    return Change(middle, low, high, bool(base))


def slope(fit: Fit, x: NumberPredictor, at: float, per: float, others: Settings) -> Change:
    """The rate of change at one value of `x`, for a step of `per`."""
    low, high = x.range
    nudge = 1e-4 * min(high - low, abs(at) or high - low)
    start, end = max(at - nudge, low), min(at + nudge, high)
    return difference(fit, {**others, x.name: start}, {**others, x.name: end}, per / (end - start))


def turning_points(fit: Fit, x: NumberPredictor, others: Settings) -> list[tuple[float, bool]]:
    """Where the model turns inside the data's range, and whether that is a peak."""
    grid = np.linspace(*x.range, 401)
    heights = fit.scale.to_own(fit.mean_at(fit.profile.rows({**others, x.name: grid}).centred(fit)))
    rises = np.diff(heights)
    turns = np.flatnonzero(rises[:-1] * rises[1:] < 0)
    # The slope passes through zero between the middles of two steps.
    places = grid[turns + 1] + (grid[1] - grid[0]) * (rises[turns] / (rises[turns] - rises[turns + 1]) - 0.5)
    return list(zip(places.tolist(), (rises[turns] > 0).tolist(), strict=True))
