"""Quick descriptions of one column of values."""

from dataclasses import dataclass

import numpy as np

from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.protocol import Fit
from slopewise.tables.magnitudes import scaled_for_squaring
from slopewise.tables.values import Category, Numbers, Value, as_category

_BARS = 20


@dataclass(frozen=True, eq=False)
class Description:
    """`bars` is a histogram of numbers, or the counts of the first levels."""

    missing: int
    bars: np.ndarray
    levels: tuple[str, ...] = ()
    range: tuple[float, float] | None = None


def describe(column: Value) -> Description:
    missing = int(np.count_nonzero(column.missing))
    if isinstance(column, Category) or column.kind == "logical":
        category = as_category(column).without_unused()
        return Description(missing, category.counts[:_BARS], category.levels)
    values = column.values if column.complete else column.values[np.isfinite(column.values)]
    if not len(values):
        return Description(missing, values)
    low, high = float(values.min()), float(values.max())
    start, end = scaled_for_squaring(np.array([low, high]))
    places = (scaled_for_squaring(values) - start) * ((_BARS - 1e-6) / ((end - start) or 1))
    bins = places.astype(np.intp).clip(0, _BARS - 1)
    return Description(missing, np.bincount(bins, minlength=_BARS), range=(low, high))


def fitted_values_vary(fit: Fit | Estimate) -> bool:
    """By more than rounding."""
    return bool(np.ptp(fit.fitted) > 1e-9 * np.ptp(fit.frame.y))


def correlation(column: Numbers, y: np.ndarray) -> float:
    """Pearson's, over the rows that have both."""
    x = scaled_for_squaring(column.values)
    if not column.complete:
        x, y = x[np.isfinite(x)], y[np.isfinite(x)]
    if len(x) < 3 or x.min() == x.max():
        return np.nan
    x, y = x - x.mean(), y - y.mean()
    with np.errstate(all="ignore"):
        return float(x @ y / np.sqrt(x @ x) / np.sqrt(y @ y))
