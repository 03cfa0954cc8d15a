"""Partial F tests of further columns, from the residuals and without a refit (Frisch-Waugh-Lovell)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.verdict import penalised
from slopewise.stats.diagnostics.design_effect import design_effect

# What is missed has to be, on average, this share of the residual error that would remain.
SMALLEST_MISFIT = 0.2
_FEWEST_SPARE_ROWS = 3
_NEW_SHARE = 1e-10
# No check takes a larger p-value for evidence.
_LARGEST_ALPHA = 0.01


@dataclass(frozen=True)
class Addition:
    """`about` names the predictors behind the columns, and `gain` is in log-likelihood.

    `misfit` is the root mean square of what they would add to the fit, in residual standard errors (Cohen's f).
    `p_value` takes the rows as independent, and `grouped_p_value` allows for their groups, if they have any.
    """

    about: tuple[str, ...]
    df: int
    gain: float
    p_value: float
    misfit: float
    grouped_p_value: float


def additions(
    context: CheckContext,
    about: tuple[str, ...],
    columns: np.ndarray,
    sizes: Sequence[int] | None = None,
    *,
    jackknife: bool = False,
) -> list[Addition]:
    """Test the first `sizes` of these (k, n) columns, or all. Those that the model already spans do not count."""
    fit = context.sample
    weighted = columns * context.root_weights
    residualised = context.residualised(weighted)
    residuals, units = context.residuals_along(columns)
    cross, overlap, total = residualised @ residualised.T, residualised @ residuals, float(residuals @ residuals)
    floors = _NEW_SHARE * np.einsum("ij,ij->i", weighted, weighted)
    # Gaussian elimination on the cross-products gives the sequential sums of squares.
    explained, new = [0.0], []
    for place, floor in enumerate(floors):
        if cross[place, place] > floor:
            explained.append(explained[-1] + overlap[place] ** 2 / cross[place, place])
            new.append(place)
            multiples = cross[place] / cross[place, place]
            overlap = overlap - multiples * overlap[place]
            cross = cross - np.outer(multiples, cross[place])
    found = []
    for df in sizes or [len(explained) - 1]:
        df_residual = fit.df_residual - df
        if 0 < df < len(explained) and df_residual >= _FEWEST_SPARE_ROWS:
            rss = max(total - explained[df], 1e-14 * total)
            statistic = explained[df] / df / (rss / df_residual)
            gain = (fit.df_residual + 1) / 2 * np.log(total / rss) * (units / fit.nobs)
            misfit = np.sqrt(max(statistic - 1, 0) * df / fit.nobs)
            p_value = grouped = float(fdtrc(df, df_residual, statistic))
            if context.groups is not None and p_value < _LARGEST_ALPHA and misfit >= SMALLEST_MISFIT:
                grouped = _grouped_p_value(context, context.groups, residualised[new[:df]], residuals, jackknife)
            found.append(Addition(about, df, float(gain), p_value, float(misfit), grouped))
    return found


def _grouped_p_value(
    context: CheckContext, groups: np.ndarray, residualised: np.ndarray, residuals: np.ndarray, jackknife: bool
) -> float:
    added = np.linalg.qr(residualised.T)[0]
    residuals = residuals / residuals.std()
    score = residuals @ added
    basis = np.hstack([context.q, added])
    effect = design_effect(groups, basis, len(score), residuals - added @ score, jackknife=jackknife)
    return effect.p_value(score @ score)


def apparent(tried: Sequence[Addition], alpha: float) -> list[Addition]:
    """Those with size, and with evidence if the rows are independent. `alpha` is Bonferroni-corrected."""
    return [each for each in tried if each.p_value < alpha / len(tried) and each.misfit >= SMALLEST_MISFIT]


def strongest(context: CheckContext, tried: Sequence[Addition], alpha: float) -> tuple[Addition, float] | None:
    """The best of those with both evidence and size, and its penalised gain. `alpha` is Bonferroni-corrected."""
    searched = len({addition.about for addition in tried})
    ranked = [
        (addition, penalised(context, addition.gain, addition.df, searched))
        for addition in apparent(tried, alpha)
        if addition.grouped_p_value < alpha / len(tried)
    ]
    return max(ranked, key=lambda entry: entry[1], default=None)


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    return centred / (np.abs(centred).max() or 1)
