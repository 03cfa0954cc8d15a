"""The values that a prediction is made at, as the address holds them, and their controls."""

import math
from contextlib import suppress

import numpy as np

from slopewise.formula.tree import number_text
from slopewise.stats.model.profile import NumberPredictor, Predictor
from slopewise.stats.predict.forecast import forecast_at
from slopewise.tables.values import date_text
from slopewise.views.kit.blocks import Control, Entry, Slider
from slopewise.views.kit.context import Context

_PADDING = 0.2
_LARGEST = 1e20


def number_in(context: Context, key: str, predictor: NumberPredictor, default: float) -> float:
    """A value of this predictor from the address. A date is written as 2024-03-31."""
    if predictor.column.kind != "date":
        if abs(value := context.number(key, default)) <= max(
            _LARGEST, *(_LARGEST * abs(end) for end in predictor.range)
        ):
            return value
        context.complaints.append(f"{number_text(value)} is too large to draw, so the default is shown.")
        return default
    with suppress(ValueError, OverflowError):
        moment = np.datetime64(context.state.get(key).strip() or date_text(default), "s")
        if np.datetime64("0001", "s") <= moment < np.datetime64("10000", "s"):
            return float(moment.astype(np.int64)) / 86_400
    context.complaints.append(f"{context.state.get(key)[:40]} is not a date like 2024-03-31, so the default is shown.")
    return default


def entry(key: str, label: str, predictor: NumberPredictor, value: float, default: float) -> Entry:
    write = date_text if predictor.column.kind == "date" else number_text
    return Entry(key, label, write(value), default=write(default))


def step_of(predictor: NumberPredictor) -> float:
    """A power of ten, of which the data span 50 to 500. Whole numbers stay whole."""
    low, high = predictor.range
    step = 10.0 ** math.floor(math.log10((high - low) / 50 or 1))
    sample = predictor.values[:1000]
    return max(step, 1) if np.array_equal(sample, sample.round()) else step


def padded_range(predictor: NumberPredictor, padding: float = _PADDING) -> tuple[float, float]:
    """The data's range and a little more, in whole steps. Positive values stay positive."""
    (low, high), step = predictor.range, step_of(predictor)
    extra = padding * (high - low) or step
    start = max(low - extra, low / 2) if low >= 0 else low - extra
    ends = min(math.ceil(start / step), math.floor(low / step)), math.ceil((high + extra) / step)
    return float(number_text(ends[0] * step)), float(number_text(ends[1] * step))


class Input:
    """One predictor's value. Its key in the address is `at.` and its name."""

    def __init__(self, context: Context, predictor: Predictor, row: int | None) -> None:
        """It starts at its typical value, or at its value in a given `row`."""
        name, key = predictor.name, f"at.{predictor.name}"
        self.value: float | str
        self.control: Control
        self.span: tuple[float, float] | None = None
        if not isinstance(predictor, NumberPredictor):
            levels = {level: context.table.level_label(name, level) for level in predictor.levels}
            level = predictor.typical if row is None else predictor.levels[predictor.category.codes[row]]
            self.control = chooser = context.dropdown(key, name, levels, level)
            self.value = chooser.value
            return
        usual = predictor.typical if row is None or np.isnan(predictor.values[row]) else float(predictor.values[row])
        self.value = value = number_in(context, key, predictor, usual)
        low, high = padded_range(predictor)
        self.span = min(low, value), max(high, value)
        if predictor.column.kind == "date":
            self.control = entry(key, name, predictor, value, usual)
        else:
            self.control = Slider(key, name, *self.span, step_of(predictor), value, default=usual)


def inputs(context: Context) -> dict[str, Input]:
    """Typical values can combine into a hidden extrapolation. Then the row of least leverage is the start."""
    fit = context.fit
    typical = forecast_at(fit, {})
    row = int(fit.leverage.argmin()) if typical.unusual[0] or np.isnan(typical.confidence.fit[0]) else None
    return {name: Input(context, predictor, row) for name, predictor in fit.profile.predictors.items()}
