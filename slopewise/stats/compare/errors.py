"""Prediction errors, always weighted and in the response's own units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slopewise.stats.model.protocol import Fit

_CACHED_CELLS = 65_536


class SubmodelErrors(NamedTuple):
    """Each is (models,). `rss` and `rank` are from the training rows, and `held_out` is 0 without test rows."""

    rss: np.ndarray
    """On the model's scale."""
    rank: np.ndarray
    held_out: np.ndarray


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each fold's sum of squared errors, and its total weight: its count of test rows, in a model without weights."""

    squared_errors: np.ndarray
    weights: np.ndarray

    @property
    def rmse(self) -> float:
        return float(root_mean_square(self.squared_errors.sum(), self.weights))


def root_mean_square(squared_errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From each model's sum of squared errors, and the weights of the rows or folds behind those sums."""
    return np.sqrt(squared_errors / weights.sum())


def squared_errors(
    fit: Fit, slopes: np.ndarray, centred: np.ndarray, observed: np.ndarray, weights: np.ndarray | None
) -> np.ndarray:
    """Each model's sum over n rows. `slopes` is (models, p), and `centred` is (p, n), on the fit's own shift."""
    sums, size = np.empty(len(slopes)), max(_CACHED_CELLS // max(len(observed), 1), 8)
    with np.errstate(all="ignore"):
        for start in range(0, len(slopes), size):
            predicted = slopes[start : start + size] @ centred
            predicted += fit.working.shift[-1]
            errors = fit.to_own(predicted)
            errors -= observed
            sums[start : start + size] = np.vecdot(errors, errors if weights is None else errors * weights)
    return sums
