"""How much less a test statistic means when its rows come in groups."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import fdtrc

_ROUNDING = 1e-8


@dataclass(frozen=True)
class DesignEffect:
    """A χ² on `df` degrees of freedom, over `df × factor`, follows F(`numerator_df`, `denominator_df`).

    This is Rao and Scott's second-order correction, as an F test (Thomas and Rao, 1987).
    """

    df: int
    factor: float
    numerator_df: float
    denominator_df: float

    def p_value(self, chi_squared: float) -> float:
        return float(fdtrc(self.numerator_df, self.denominator_df, max(chi_squared, 0) / (self.df * self.factor)))


def design_effect(
    codes: np.ndarray, basis: np.ndarray, df: int, residuals: np.ndarray, *, jackknife: bool = False
) -> DesignEffect:
    """Compare the variance of a score's sums by group with the variance that independent rows would give it.

    `basis`, (n, p), is orthonormal and spans the larger model. Its last `df` columns are the ones under test.
    `residuals` are that model's, scaled to a variance of 1. The factor is infinite if no two groups can be compared,
    as where each tested column belongs to one group.

    A group of high leverage hides its own miss. `jackknife` restores it, as HC3 does for a row.
    """
    rows, sums, mean, judged, variance = np.arange(len(codes)), [], 0.0, 0.0, 0.0
    for column in basis.T[-df:]:
        by_group = csr_array((column, (codes, rows)))
        # For independent rows, these sums have the covariance diag(shares) − LL′ (Bell and McCaffrey, 2002).
        shares, loadings = by_group @ column, by_group @ basis
        fitted_away = (loadings**2).sum(axis=1)
        mean += (left := shares - fitted_away).sum()
        restored = np.divide(shares, left, out=np.zeros(len(left)), where=left > _ROUNDING * shares) if jackknife else 1
        sums.append(by_group @ residuals * restored)
        judged += shares[left > _ROUNDING * shares].sum()
        variance += shares @ (shares - 2 * fitted_away) + ((loadings.T @ loadings) ** 2).sum()
    if mean < _ROUNDING:
        return DesignEffect(df, np.inf, df, 1)
    covariance = np.inner(sums, sums) + _ROUNDING * mean / df * np.eye(df)
    total = np.trace(covariance)
    numerator_df = total**2 / (covariance**2).sum()
    each_df = max(mean**2 / df / max(variance, _ROUNDING**2), 1)
    factor = total / (judged if jackknife else mean)
    return DesignEffect(df, float(factor), float(numerator_df), float(numerator_df * each_df))


def design_effect_of_mean(codes: np.ndarray, contributions: np.ndarray) -> DesignEffect:
    """For a statistic that is the mean of these contributions, one a row."""
    constant = np.full((len(codes), 1), len(codes) ** -0.5)
    return design_effect(codes, constant, 1, (contributions - contributions.mean()) / (contributions.std() or 1))
