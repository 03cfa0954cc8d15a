"""How far each group's effect lies from the other groups', in a mixed model."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from slopewise.stats.diagnostics.group_terms import between_columns
from slopewise.stats.model.grouping import Grouping
from slopewise.stats.model.protocol import Fit

_ROUNDING = 1e-8


@dataclass(frozen=True, eq=False)
class Effects:
    """One effect, such as the intercept, of every group of one factor. The arrays are (groups,)."""

    grouping: Grouping
    term: str
    estimates: np.ndarray
    standardised: np.ndarray
    """Standard normal, if the model is right. NaN where a group's rows say nothing of its effect."""
    df: int

    @property
    def studentised(self) -> np.ndarray:
        """Against the spread of the other groups alone: t on `df` − 1 degrees of freedom."""
        squares = self.standardised**2
        return self.standardised * np.sqrt((self.df - 1) / np.maximum(self.df - squares, _ROUNDING))


def standardised_effects(fit: Fit, sample: Fit | None = None) -> list[Effects]:
    """Those that vary, among enough groups. A `sample` of the rows can tell which columns are constant in a group."""
    table, spreads, found = fit.group_effects(), fit.variances().iloc[:-1], []
    in_sample = {factor.grouping.name: factor.grouping for factor in (sample or fit).frame.random}
    for factor in fit.frame.random:
        grouping = factor.grouping
        constant = between_columns(sample or fit, in_sample[grouping.name])
        between = fit.working.centred(grouping.category.example_rows)[np.union1d(constant, [0])].T
        own, variances = table[table["group"] == grouping.name], spreads["variance"][spreads["group"] == grouping.name]
        estimates, errors = (own[key].to_numpy().reshape(-1, grouping.count) for key in ("estimate", "std_error"))
        for term, modes, error, variance in zip(factor.names, estimates, errors, variances, strict=True):
            # A mode is shrunk towards 0, so it varies less than the effect does, by its conditional variance.
            known = variance - error**2 > _ROUNDING * variance
            if np.count_nonzero(known) > between.shape[1] + 1 and modes.any():
                scaled = np.sqrt(variance - error[known] ** 2)
                values = np.full(grouping.count, np.nan)
                values[known], df = _std_residuals(between[known], modes[known] / scaled)
                found.append(Effects(grouping, term, modes, values, df))
    return found


def _std_residuals(columns: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, int]:
    """A predictor that is constant within groups takes up some of each group's effect, as leverage does of a row's."""
    # Without an intercept, a category's columns already span the constant.
    basis = linalg.orth(columns / np.abs(columns).max(axis=0).clip(np.finfo(float).tiny), _ROUNDING)
    df = len(values) - basis.shape[1]
    residuals, free = values - basis @ (values @ basis), 1 - (basis**2).sum(axis=1)
    return residuals / np.sqrt(residuals @ residuals / df * np.where(free > _ROUNDING, free, np.nan)), df
