"""How much better a model would be with some further columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.verdict import penalised

# What is missed has to be, on average, this share of the residual error that would remain.
SMALLEST_MISFIT = 0.2
_FEWEST_SPARE_ROWS = 3
_NEW_SHARE = 1e-10


@dataclass(frozen=True)
class Addition:
    """`about` says which columns were tried. `misfit` is their root mean square, in residual standard errors."""

    about: tuple[str, ...]
    df: int
    gain: float
    p_value: float
    misfit: float


def additions(
    subject: CheckContext, about: tuple[str, ...], columns: np.ndarray, sizes: Sequence[int] | None = None
) -> list[Addition]:
    """Try the first `sizes` of these columns, a line each, or all. Those that the model already spans do not count."""
    fit = subject.sample
    weighted = columns * subject.root_weights
    left = subject.unexplained(weighted)
    cross, overlap = left @ left.T, left @ fit.weighted_residuals
    floors = _NEW_SHARE * np.einsum("ij,ij->i", weighted, weighted)
    explained = [0.0]
    for place, floor in enumerate(floors):
        if cross[place, place] > floor:
            explained.append(explained[-1] + overlap[place] ** 2 / cross[place, place])
            multiples = cross[place] / cross[place, place]
            overlap = overlap - multiples * overlap[place]
            cross = cross - np.outer(multiples, cross[place])
    found = []
    for df in sizes or [len(explained) - 1]:
        spare = fit.df_residual - df
        if 0 < df < len(explained) and spare >= _FEWEST_SPARE_ROWS:
            rss = max(fit.rss - explained[df], 1e-14 * fit.rss)
            statistic = explained[df] / df / (rss / spare)
            gain = (fit.df_residual + 1) / 2 * np.log(fit.rss / rss)
            misfit = np.sqrt(max(statistic - 1, 0) * df / fit.nobs)
            found.append(Addition(about, df, float(gain), float(fdtrc(df, spare, statistic)), float(misfit)))
    return found


def strongest(subject: CheckContext, tried: Iterable[Addition], alpha: float) -> tuple[Addition, float] | None:
    """The best of those with both evidence and size, and its penalised gain. They share `alpha` equally."""
    tried = list(tried)
    searched = len({addition.about for addition in tried})
    ranked = [
        (addition, penalised(subject, addition.gain, addition.df, searched))
        for addition in tried
        if addition.p_value < alpha / len(tried) and addition.misfit >= SMALLEST_MISFIT
    ]
    return max(ranked, key=lambda entry: entry[1], default=None)


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean()
    return centred / (np.abs(centred).max() or 1)
