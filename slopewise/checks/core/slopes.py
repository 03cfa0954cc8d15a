"""Whether a slope differs between a mixed model's groups, and the model that lets it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.verdict import FEWEST_SPARE_ROWS
from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.tree import column_names
from slopewise.stats.model.design import CodedTerm
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS

ALPHA = 0.005
# The groups' own slopes vary this many times as much as noise would make them, so an interval is a fifth too narrow.
SMALLEST_RATIO = 1.5
_MOST_PREDICTORS = 12


class Slopes(NamedTuple):
    """An F test of a slope for each group."""

    term: CodedTerm
    ratio: float
    gain: float
    p_value: float


def tried_slopes(context: CheckContext) -> Iterator[Slopes]:
    """For each predictor with one column, that changes within groups and has no random slope."""
    sample, roots = context.sample, context.root_weights
    factor, *others = sample.frame.random
    if others:
        return
    codes, matrix, varying = factor.codes, sample.working.centred(ALL_ROWS), column_names(*factor.values)

    def within(values: np.ndarray) -> np.ndarray:
        return roots * (values - (np.bincount(codes, roots**2 * values) / np.bincount(codes, roots**2))[codes])

    residuals = within(sample.residuals / sample.sigma)
    for name, (term, *_) in list(context.main_terms.items())[:_MOST_PREDICTORS]:
        if name in varying or len(term.columns) > 1 or term.columns[0] not in sample.estimated:
            continue
        x = within(matrix[term.columns[0]] / sample.column_spreads[term.columns[0]])
        squares = np.bincount(codes, x**2)
        sloped = squares > 1e-12 * (roots @ roots)
        df = int(sloped.sum()) - 1
        left = sample.df_residual - len(factor.names) * (len(squares) - 1) - df
        if df > 0 and left >= FEWEST_SPARE_ROWS:
            explained = (np.bincount(codes, x * residuals)[sloped] ** 2 / squares[sloped]).sum()
            ratio = float(explained / df / max((residuals @ residuals - explained) / left, 1e-12))
            # The gain in restricted likelihood from a variance of slopes, were the groups alike in size.
            gain = (df + left) / 2 * np.log((df * ratio + left) / (df + left)) - df / 2 * np.log(max(ratio, 1e-12))
            yield Slopes(term, ratio, float(gain), float(fdtrc(df, left, ratio)))


def most_varying(tried: Sequence[Slopes]) -> Slopes | None:
    passing = [each for each in tried if each.p_value < ALPHA / len(tried) and each.ratio >= SMALLEST_RATIO]
    return max(passing, key=lambda each: each.gain, default=None)


def with_slope(context: CheckContext, term: CodedTerm) -> Fit | None:
    """The sample with a random slope of this term, correlated with the other effects unless that is singular."""
    formula = context.fit.formula
    first, *others = formula.random
    together = [replace(first, slopes=(*first.slopes, term.term)), *others]
    apart = [*formula.random, RandomTerm(first.group, False, (term.term,))]
    best = None
    for random in (together, apart):
        if trial := context.trial(formula=formula.with_random(random)):
            if not trial.fit.singular:
                return trial.fit
            # Even a singular fit with the slope has a more honest interval than a fit without it.
            best = best or trial.fit
    return best
