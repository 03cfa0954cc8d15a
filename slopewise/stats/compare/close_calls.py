"""When two models' scores are too close to call."""

import numpy as np

from slopewise.stats.compare.errors import HeldOut
from slopewise.stats.model.protocol import Fit

CLOSE_AIC = 2.0
"""Burnham and Anderson's (2002) rule of thumb."""
CLOSE_SHARE = 0.02
"""An error within this share of the lowest is close to it, where the difference is given no standard error."""
CLOSE_R_SQUARED = 1e-9
"""Two values of R² this near differ by rounding alone."""
CLEAR_FROM = 2.0
"""A difference of this many standard errors is clear."""

# A difference in error below this share is no reason to prefer a model, however many rows show it.
_NEGLIGIBLE_SHARE = 0.001
# One wild prediction makes a huge difference with an equally huge standard error. That is no close call.
_NEVER_CLOSE_SHARE = 0.2
_SAME_BUT_FOR_ROUNDING = 1e-12


def paired_difference(a: HeldOut, b: HeldOut) -> tuple[float, float]:
    """How much larger a's RMSE is than b's on the same folds, and that difference's delta-method standard error."""
    gaps, weights = a.squared_errors - b.squared_errors, a.weights
    if np.abs(gaps).sum() < _SAME_BUT_FOR_ROUNDING * a.squared_errors.sum():
        return 0.0, 0.0
    deviations = (gaps - weights * gaps.sum() / weights.sum()) / weights.sum() / (a.rmse + b.rmse or 1)
    return a.rmse - b.rmse, float(np.linalg.norm(deviations) * np.sqrt(len(gaps) / (len(gaps) - 1)))


class CloseCall:
    """Judges differences in cross-validated RMSE among models of this fit's response, of which `lowest` is the best."""

    def __init__(self, fit: Fit, lowest: float) -> None:
        self._lowest = lowest
        # Exact fits differ by rounding, which may be any multiple of the lowest error.
        self._negligible = max(_NEGLIGIBLE_SHARE * lowest, fit.negligible)

    def is_close(self, gap: float, std_error: float | None = None) -> bool:
        """By the one-standard-error rule (Breiman and others, 1984) or, without one, by `CLOSE_SHARE`."""
        margin = CLOSE_SHARE * self._lowest if std_error is None else min(std_error, _NEVER_CLOSE_SHARE * self._lowest)
        return bool(gap <= max(margin, self._negligible))

    def is_clear(self, gap: float, std_error: float) -> bool:
        return bool(gap > max(CLEAR_FROM * std_error, self._negligible))
