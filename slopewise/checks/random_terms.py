"""Do a mixed model's random terms ask more than the data can show, or leave out a slope that varies?"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.verdict import FEWEST_SPARE_ROWS, Check, Concern, FindingText, Quiet, Verdict, penalised
from slopewise.checks.core.wording import change
from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import number
from slopewise.formula.random_terms import RandomTerm, write_random
from slopewise.formula.tree import Node, column_names
from slopewise.stats.model.design import INTERCEPT, CodedTerm
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS

ALPHA = 0.005
# The groups' own slopes vary this many times as much as noise would make them, so an interval is a fifth too narrow.
SMALLEST_RATIO = 1.5
# A variance at its bound is a fact of the fit, with no likelihood to gain. It ranks below any clear fault.
_SINGULAR_GAIN = 3.0
_ZERO_SHARE = 1e-3
_MOST_PREDICTORS = 12


class _Slopes(NamedTuple):
    """An F test of a slope for each group."""

    term: CodedTerm
    ratio: float
    gain: float
    p_value: float


def examine(context: CheckContext) -> Verdict:
    fit = context.fit
    if fit.singular:
        return Concern(_SINGULAR_GAIN, lambda: _describe_singular(fit))
    tried = list(_slopes(context))
    passing = [each for each in tried if each.p_value < ALPHA / len(tried) and each.ratio >= SMALLEST_RATIO]
    if passing:
        best = max(passing, key=lambda each: each.gain)
        return Concern(penalised(context, best.gain, 2, len(tried)), lambda: _describe_slopes(context, best))
    slopes = ", and no other slope differs much between groups" * bool(tried)
    return Quiet("clear", "The data support the random terms.", f"No variance is estimated as zero{slopes}.")


def _slopes(context: CheckContext) -> Iterator[_Slopes]:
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
            yield _Slopes(term, ratio, float(gain), float(fdtrc(df, left, ratio)))


def _describe_slopes(context: CheckContext, slopes: _Slopes) -> FindingText:
    label, group = slopes.term.label, context.fit.frame.random[0].grouping.name
    return FindingText(
        f"The slope of {label} differs from one {group} to another.",
        f"The groups' own slopes spread {number(np.sqrt(slopes.ratio), 2)} times as widely as noise would make them.",
        f"The model gives them all one slope, so the interval for {label} is too narrow.",
        f"Use errors clustered by {group} in place of the random term.",
        lambda: _adding_slope(context, slopes.term),
        column_names(*slopes.term.term)[0],
    )


def _adding_slope(context: CheckContext, term: CodedTerm) -> list[Fix]:
    formula, sample = context.fit.formula, context.sample
    first, *others = formula.random
    together = [replace(first, slopes=(*first.slopes, term.term)), *others]
    apart = [*formula.random, RandomTerm(first.group, False, (term.term,))]
    trials = (context.trial(formula=formula.with_random(random)) for random in (together, apart))
    fits = [trial.fit for trial in trials if trial]
    if not fits:
        return []
    # Even a singular fit with the slope has a more honest interval than a fit without it.
    best, place = min(fits, key=lambda fit: fit.singular), int(np.searchsorted(sample.estimated, term.columns[0]))
    errors = change(sample.classical_errors[place], best.classical_errors[place])
    scope = f" ({sample.nobs:,} sampled rows)" * context.sampled
    effect = f"Standard error of {sample.design.names[term.columns[0]]} {errors}{scope}."
    return [Fix(f"Let the slope of {term.label} vary", {"formula": best.model.formula}, effect, "Add a random slope.")]


def _describe_singular(fit: Fit) -> FindingText:
    variances = fit.variances().iloc[:-1]
    seen = f"The effects of {fit.frame.random[0].grouping.name} are estimated as perfectly correlated."
    for factor in fit.frame.random:
        own = variances["std_dev"][variances["group"] == factor.grouping.name].to_numpy()
        sizes = own * np.abs(factor.own_columns(ALL_ROWS)).max(axis=1) * np.sqrt(fit.frame.median_weight)
        if sizes.min() < _ZERO_SHARE * fit.sigma:
            effect = factor.names[sizes.argmin()]
            what = "the intercept" if effect == INTERCEPT else f"the slope of {effect}"
            seen = f"The variance of {what} from one {factor.grouping.name} to another is estimated as zero."
    return FindingText(
        "The fit is singular: its random terms ask more than the data can show.",
        seen,
        "That is the edge of what is possible, so the variances cannot be read, and the intervals are only rough.",
        "No simpler model fits as well, so keep this one, or use clustered errors in its place.",
        lambda: _simplifying(fit),
    )


def _simpler(random: tuple[RandomTerm, ...]) -> Iterator[list[RandomTerm]]:
    """With one term or one slope fewer, or with one term's effects uncorrelated."""
    for place, term in enumerate(random):
        options: list[list[RandomTerm]] = [[]]
        if term.intercept + len(term.slopes) > 1:
            options += [[replace(term, slopes=_without(term.slopes, slope))] for slope in term.slopes]
            apart = [RandomTerm(term.group, False, (slope,)) for slope in term.slopes]
            options += (
                [[RandomTerm(term.group), *apart], [replace(term, intercept=False)]] if term.intercept else [apart]
            )
        yield from ([*random[:place], *option, *random[place + 1 :]] for option in options)


def _without(slopes: tuple[tuple[Node, ...], ...], slope: tuple[Node, ...]) -> tuple[tuple[Node, ...], ...]:
    return tuple(other for other in slopes if other != slope)


def _simplifying(fit: Fit) -> list[Fix]:
    """Dropping a variance that is really there would narrow the intervals, so the AIC has to fall."""
    before, options = fit.glance()["aic"], []
    for random in _simpler(fit.formula.random):
        try:
            simpler = fit.refit(fit.frame.positions, formula=fit.formula.with_random(random))
        except SlopewiseError:
            continue
        if (aic := simpler.glance()["aic"]) < before:
            options.append((simpler.singular, aic, random))
    if not options:
        return []
    _, after, random = min(options, key=lambda option: option[:2])
    label = f"Use {' + '.join(write_random(random))}" if random else "Remove the random term"
    effect = f"It fits about as well with less to estimate: AIC {change(before, after)}."
    return [Fix(label, {"formula": fit.formula.with_random(random)}, effect, f"{label}.")]


CHECK = Check("random_terms", "Random terms", examine, suits=lambda fit: bool(fit.frame.random))
