"""A smooth trend through a scatter."""

import numpy as np

from slopewise.stats.linalg.row_blocks import LIGHT_BLOCK_ROWS, map_row_blocks

_MAX_POINTS = 500
_FINE_BINS = 4096
_GROUPS = 120
FEW_VALUES = 12


def few_values(x: np.ndarray) -> np.ndarray | None:
    """The distinct values of `x`, rounding aside, if there are so few that a plot of it is a row of strips."""
    step = float(np.ptp(x)) * 1e-7 or 1.0
    for sample in (x[:200], x):
        _, first = np.unique(np.round((sample - x[0]) / step), return_index=True)
        if len(first) > min(FEW_VALUES, max(len(x) // 3, 1)):
            return None
    return x[first]


def smooth(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """LOWESS as in R's residual plots. Many points are first averaged in groups of about equal size."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    low, span = float(x.min()), float(np.ptp(x))
    if len(x) < 5 or not span:
        return np.array([]), np.array([])
    grouped = len(x) > _MAX_POINTS
    x, y = _group_means(x, y, low, span) if grouped else ((x - low) / span, y)
    with np.errstate(all="ignore"):
        share = min(max(0.3, 4 / len(x)), 1) if grouped else 2 / 3
        at, trend = lowess(y, x, frac=share, it=0 if grouped else 3, delta=0.02).T
    at, first = np.unique(at, return_index=True)
    return low + span * at, trend[first]


def _group_means(x: np.ndarray, y: np.ndarray, low: float, span: float) -> tuple[np.ndarray, np.ndarray]:
    def add_up(blocks: list[slice]) -> np.ndarray:
        sums = np.zeros((2, _FINE_BINS + 1))
        for block in blocks:
            bins = ((x[block] - low) * (_FINE_BINS / span)).astype(np.intp)
            sums += [np.bincount(bins, weights, _FINE_BINS + 1) for weights in (None, y[block])]
        return sums

    counts, totals = np.sum(map_row_blocks(len(x), add_up, LIGHT_BLOCK_ROWS), axis=0)
    centres = (np.arange(_FINE_BINS + 1) + 0.5) / _FINE_BINS
    group = ((np.cumsum(counts) - counts / 2) * (_GROUPS / len(x))).astype(int)
    sizes, x_sums, y_sums = (np.bincount(group, weights) for weights in (counts, counts * centres, totals))
    return x_sums[sizes > 0] / sizes[sizes > 0], y_sums[sizes > 0] / sizes[sizes > 0]
