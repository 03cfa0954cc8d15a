"""How a mixed model's groups differ, in words."""

from typing import Any

import numpy as np

from slopewise.counting import listed
from slopewise.explain.naming import residual_unit, unquoted
from slopewise.explain.numbers import alike, number, percent, with_unit
from slopewise.explain.phrases import Sentence, Stressed
from slopewise.formula.tree import column_names, unwrap
from slopewise.numerals import Number
from slopewise.stats.model.design import INTERCEPT, CodedTerm, Design
from slopewise.stats.model.protocol import Fit

_MOST_SLOPES = 3
_NEGLIGIBLE = 1e-6
_NORMAL_95 = 1.96


def group_called(fit: Fit, label: str) -> str:
    """`V:B` is "V within B" where B has an effect of its own."""
    group = next(term.group for term in fit.formula.random if term.label == label)
    outer = [term.group for term in fit.formula.random if set(term.group) < set(group)]
    names = {variable: unquoted(", ".join(column_names(variable))) for variable in group}
    if not outer:
        return " × ".join(names.values())
    return " within ".join(" × ".join(names[v] for v in group if (v in outer[0]) == side) for side in (False, True))


def share_text(share: float) -> str:
    if 0.01 <= share <= 0.99:
        return Number(share, ".0%")
    return "under 0.1%" if share < 0.001 else "over 99.9%" if share > 0.999 else percent(share, 2 + (share > 0.99))


def group_sentences(fit: Fit) -> list[Sentence]:
    if not fit.formula.random:
        return []
    *rows, _ = fit.variances().itertuples()
    counts = {factor.grouping.name: factor.grouping.count for factor in fit.frame.random}
    groups = listed([f"{group_called(fit, name)} ({count:,} groups)" for name, count in reversed(counts.items())])
    left = "that the predictors leave" if fit.formula.terms else f"in {unquoted(str(unwrap(fit.formula.response)))}"
    opening = "All this is for an average group. " * bool(fit.formula.terms)
    share = Stressed(share_text(fit.share_between))
    sentences: list[Sentence] = [(f"{opening}Differences by {groups} make up ", share, f" of the variation {left}.")]
    slopes = [row for row in rows if row.term != INTERCEPT]
    if not slopes:
        sentences.append(_levels(fit, rows[::-1]))
    return sentences + [_slope(fit, row) for row in slopes[:_MOST_SLOPES]]


def _levels(fit: Fit, rows: list[Any]) -> Sentence:
    def spread(value: float) -> str:
        return with_unit(number(value if value > _NEGLIGIBLE * fit.sigma else 0), residual_unit(fit))

    between = listed([f"{spread(row.std_dev)} from one {group_called(fit, row.group)} to another" for row in rows])
    of = f" of {unquoted(str(unwrap(fit.formula.response)))}" * fit.response_transform.transformed
    within = f"{spread(fit.sigma)} between {fit.table.noun()}{' of weight 1' * bool(fit.model.weights)}"
    return (f"The standard deviation{of} is {between}, and a further {within}.",)


def _coding(fit: Fit, label: str, name: str) -> tuple[Design, CodedTerm]:
    """The columns of the random term that has this slope, and the slope's own term among them."""
    designs = next(factor.designs for factor in fit.frame.random if factor.grouping.name == label)
    return next((d, term) for d in designs for term in d.terms if name in (d.names[c] for c in term.columns))


def effect_called(fit: Fit, label: str, name: str) -> str:
    """Without an intercept, a level's effect is no difference from a baseline."""
    if name == INTERCEPT:
        return "intercept"
    starts = {part.first_level for part in _coding(fit, label, name)[1].parts}
    return f"{'slope on' if None in starts else 'effect of' if 0 in starts else 'difference for'} {unquoted(name)}"


def _slope(fit: Fit, row: Any) -> Sentence:
    """A range of slopes is given only where one coefficient means what the effect does, and is all of the slope."""
    group, subject = group_called(fit, row.group), f"The {effect_called(fit, row.group, row.term)}"
    if fit.response_transform.transformed:
        subject += f", in {unquoted(str(unwrap(fit.formula.response)))},"
    if not row.std_dev:
        return (f"{subject} is estimated to be the same for every {group}.",)
    opening = f"{subject} varies from one {group} to another"
    estimates = dict(zip((fit.design.names[column] for column in fit.estimated), fit.coefficients, strict=True))
    own = _coding(fit, row.group, row.term)[1]
    designs = (fit.design, *(design for factor in fit.frame.random for design in factor.designs))
    sharing = (t for d in designs for t in d.terms if set(column_names(*t.term)) & set(column_names(*own.term)))
    if row.term not in estimates or any(term.parts != own.parts for term in sharing):
        return f"{opening}, with a standard deviation of ", Stressed(number(row.std_dev)), "."
    low, high = alike(estimates[row.term] + _NORMAL_95 * row.std_dev * np.array([-1, 1]), row.std_dev)
    return f"{opening}: the model puts 95% of them ", Stressed(f"between {low} and {high}"), "."
