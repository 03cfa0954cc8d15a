"""Linear combinations of a model's coefficients, with their uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

_KNOTS = 20_000


def t_quantiles(df: np.ndarray | float, probability: float) -> np.ndarray:
    """Each is slow. They are nearly linear in 1 / df, so many are interpolated, to about eight digits."""
    if np.size(df) <= _KNOTS or not np.any(df >= 1):
        return stdtrit(df, probability)
    inverse = 1 / np.maximum(df, 1)
    knots = np.linspace(np.nanmin(inverse), np.nanmax(inverse), _KNOTS)
    with np.errstate(divide="ignore"):
        quantiles = np.interp(inverse, knots, stdtrit(1 / knots, probability))
    return stdtrit(df, probability, out=quantiles, where=df < 1)


@dataclass(frozen=True, eq=False)
class Contrast:
    """On the link's scale. The arrays are (k,), and `df` is one number where all k share it."""

    estimate: np.ndarray
    std_error: np.ndarray
    df: np.ndarray | float

    @classmethod
    def joined(cls, parts: Sequence[Contrast]) -> Contrast:
        # A t quantile is slow, so a shared `df` stays one number.
        df = np.concatenate([part.df for part in parts]) if np.ndim(parts[0].df) else parts[0].df
        return cls(np.concatenate([p.estimate for p in parts]), np.concatenate([p.std_error for p in parts]), df)

    def margin(self, level: float = 0.95) -> np.ndarray:
        """Half the width of each Wald interval. NaN without degrees of freedom."""
        return t_quantiles(self.df, (1 + level) / 2) * self.std_error

    def interval(self, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        margin = self.margin(level)
        return self.estimate - margin, self.estimate + margin

    @property
    def statistic(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.estimate / self.std_error

    @property
    def p_value(self) -> np.ndarray:
        """Two-sided, against 0."""
        return 2 * stdtr(self.df, -np.abs(self.statistic))
