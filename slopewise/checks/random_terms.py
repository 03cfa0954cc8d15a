"""Do a mixed model's random terms ask more than the data can show, or leave out a slope that varies?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.slopes import Slopes, most_varying, tried_slopes, with_slope
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict, penalised
from slopewise.checks.core.wording import change
from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import number
from slopewise.formula.random_terms import RandomTerm, write_random
from slopewise.formula.tree import Node, column_names
from slopewise.stats.compare.close_calls import CLOSE_AIC
from slopewise.stats.model.design import INTERCEPT, CodedTerm
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS

# A variance at its bound is a fact of the fit, with no likelihood to gain. It ranks below any clear fault.
_SINGULAR_GAIN = 3.0
_ZERO_SHARE = 1e-3


def examine(context: CheckContext) -> Verdict:
    fit = context.fit
    if fit.singular:
        return Concern(_SINGULAR_GAIN, lambda: _describe_singular(fit))
    tried = list(tried_slopes(context))
    if best := most_varying(tried):
        return Concern(penalised(context, best.gain, 2, len(tried)), lambda: _describe_slopes(context, best))
    slopes = ", and no other slope differs much between groups" * bool(tried)
    return Quiet("clear", "The data support the random terms.", f"No variance is estimated as zero{slopes}.")


def _describe_slopes(context: CheckContext, slopes: Slopes) -> FindingText:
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
    sample, best = context.sample, with_slope(context, term)
    if best is None:
        return []
    place = int(np.searchsorted(sample.estimated, term.columns[0]))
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
    """Dropping a variance that is really there would narrow the intervals, so the AIC may not clearly rise."""
    before, options = fit.glance()["aic"], []
    for random in _simpler(fit.formula.random):
        try:
            simpler = fit.refit(fit.frame.positions, formula=fit.formula.with_random(random))
        except SlopewiseError:
            continue
        if (aic := simpler.glance()["aic"]) < before + CLOSE_AIC:
            options.append((simpler.singular, aic, random))
    if not options:
        return []
    _, after, random = min(options, key=lambda option: option[:2])
    label = f"Use {' + '.join(write_random(random))}" if random else "Remove the random term"
    effect = f"It fits about as well with less to estimate: AIC {change(before, after)}."
    return [Fix(label, {"formula": fit.formula.with_random(random)}, effect, f"{label}.")]


CHECK = Check("random_terms", "Random terms", examine, suits=lambda fit: bool(fit.frame.random))
