"""The mixed models that cannot be fitted, each with the nearest one that can."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from slopewise.errors import Remedy, SlopewiseError
from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Name, column_names
from slopewise.stats.mixed.elimination import Elimination, GroupSums
from slopewise.stats.mixed.factors import RandomFactor
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.spec import ModelSpec

MOST_EFFECTS = 20
"""In each group. Their variances and correlations grow with its square, and the work with its fourth power."""
_NOTHING_LEFT = 1e-10


def require_supported(model: ModelSpec, frame: ModelFrame) -> None:
    formula, factors = frame.design.formula, frame.random
    if model.cluster:
        raise SlopewiseError(
            f"Clustering by {model.cluster} and a random term are two ways to allow for groups, and a model takes "
            "only one. Remove the other.",
            remedies=[Remedy("Remove the clustering", {"cluster": "", "se": ""}), _plain(formula)],
        )
    if model.covariance is not CLASSICAL:
        raise SlopewiseError(
            f"A mixed model has standard errors of its own, and cannot take {model.covariance.name} ones. "
            "Use its own, or remove the random terms.",
            remedies=[Remedy("Use the model's own standard errors", {"se": ""}), _plain(formula)],
        )
    for factor in factors:
        _require_groups(formula, factor)
    if len(factors) > 2:
        raise SlopewiseError(
            f"This model has {len(factors)} sets of groups, and the limit is two. Remove one, or make one that has "
            "few groups an ordinary predictor.",
            remedies=[_removal(formula, factor.terms) for factor in factors],
        )
    if len(factors) == 2:
        _require_two_intercepts(formula, *factors)


def _require_groups(formula: Formula, factor: RandomFactor) -> None:
    name, groups, size, rows = factor.grouping.name, factor.grouping.count, len(factor.names), len(factor.codes)
    if groups == 1:
        raise _refusal(
            f"Every row used has the same {name}, so there is only one group, and nothing shows how groups differ. "
            "Remove the random term, or use more rows.",
            formula,
            factor,
        )
    if groups == rows:
        raise _refusal(
            f"Every row has its own {name}, so a group's effect cannot be told from a row's noise. "
            "Remove the random term, or choose a column whose values repeat.",
            formula,
            factor,
        )
    if groups * size >= rows:
        raise _too_many_slopes(
            f"With {size} effects for each of the {groups:,} groups of {name}, the {rows:,} rows leave nothing to "
            "estimate the noise from.",
            formula,
            factor,
        )
    if size > MOST_EFFECTS:
        raise _too_many_slopes(
            f"Each {name} would have {size} effects, and the limit is {MOST_EFFECTS}.", formula, factor
        )


def _require_two_intercepts(formula: Formula, finer: RandomFactor, coarser: RandomFactor) -> None:
    if any(term.slopes for term in formula.random):
        intercepts = formula.with_random(RandomTerm(term.group) for term in formula.random)
        raise SlopewiseError(
            "Random slopes can be fitted for one set of groups, and this model has two. Keep only the intercepts, "
            "or only one set of groups.",
            remedies=[
                Remedy("Keep only the random intercepts", {"formula": intercepts}),
                *(_removal(formula, factor.terms) for factor in (finer, coarser)),
            ],
        )
    around = coarser.codes[finer.grouping.category.example_rows]
    if finer.grouping.count == coarser.grouping.count and np.array_equal(around[finer.codes], coarser.codes):
        raise _refusal(
            f"{finer.grouping.name} and {coarser.grouping.name} put the rows in the same groups, so their effects "
            "cannot be told apart. Remove one.",
            formula,
            finer,
        )


def require_distinct_columns(formula: Formula, factor: RandomFactor, triangle: np.ndarray) -> None:
    """`triangle` is R of the factor's columns."""
    for place in np.flatnonzero(np.abs(triangle.diagonal()) <= _NOTHING_LEFT * np.linalg.norm(triangle, axis=0)):
        raise _too_many_slopes(
            f"Among the effects of {factor.grouping.name}, {factor.names[place]} adds nothing: in the rows used it is "
            "constant, or repeats the others.",
            formula,
            factor,
        )


def require_estimable(formula: Formula, factor: RandomFactor, sums: GroupSums) -> None:
    """Each effect has to vary apart from the fixed columns, and each slope within some group."""
    name, totals = factor.grouping.name, np.einsum("iig->i", sums.zz)
    if (np.square(sums.zw[:, :-1]).sum(axis=(1, 2)) > (1 - 1e-8) * totals).any():
        own = set(column_names(*factor.terms[0].group))
        fixed = [variable for variable in formula.variables if set(column_names(variable)) == own]
        raise SlopewiseError(
            f"The predictors already give each {name} an effect of its own, so nothing is left for the random term. "
            "Keep the groups as a predictor or as a random term, not both.",
            remedies=[
                *([Remedy("Keep only the random term", {"formula": _fixed_without(formula, fixed)})] if fixed else []),
                _removal(formula, factor.terms),
            ],
        )
    # Λ is identified only if no symmetric A gives ZAZ′ = 0 in every group: Σ Z′Z ⊗ Z′Z has to be regular on those.
    pairs = np.argwhere(factor.free)
    products = np.tensordot(sums.zz, sums.zz, (2, 2))
    (i, j), (k, m) = pairs.T[:, :, None], pairs.T[:, None]
    values = np.linalg.eigvalsh(products[i, k, j, m] + products[i, m, j, k])
    # A group's columns have rank 1 where no slope's variable changes within it.
    spanned = np.einsum("iig->g", sums.zz) ** 2 - np.square(sums.zz).sum(axis=(0, 1))
    if len(totals) > 1 and spanned.sum() <= _NOTHING_LEFT * values[-1] and factor.terms[0].intercept:
        slopes = " or ".join(dict.fromkeys(str(variable) for term in factor.terms for variable in term.variables))
        raise _too_many_slopes(f"No {name} has two values of {slopes}, so none has a slope.", formula, factor)
    if values[0] <= _NOTHING_LEFT * values[-1]:
        raise _too_many_slopes(
            f"The slopes' variables change too little within each {name} to show how the groups' effects vary.",
            formula,
            factor,
        )


def require_noise(pooled: Estimate, elimination: Elimination | None = None) -> None:
    """Where a model can pass through every row, its likelihood has no maximum."""
    formula, factor = pooled.formula, pooled.frame.random[0]
    if pooled.exact:
        raise SlopewiseError(
            "The predictors alone fit every row exactly, so nothing is left for the groups to explain. "
            "Remove the random terms.",
            remedies=[_plain(formula)],
        )
    if elimination is None:
        return
    values, vectors = np.linalg.eigh(elimination.within[:-1, :-1])
    explained = np.square(elimination.within[-1, :-1] @ vectors[:, values > 1e-12]) @ (1 / values[values > 1e-12])
    if elimination.within[-1, -1] - explained < _NOTHING_LEFT / 100:
        raise _refusal(
            f"Within each {factor.grouping.name}, the model fits {formula.response} exactly, so there is no noise to "
            "set the groups' effects against. Use one row for each group, or cluster the errors.",
            formula,
            factor,
            *_clustering(formula),
        )


def _plain(formula: Formula) -> Remedy:
    return Remedy("Remove the random terms", {"formula": formula.with_random([])})


def _clustering(formula: Formula) -> list[Remedy]:
    group = formula.random[-1].group
    if len(group) > 1 or not isinstance(group[0], Name):
        return []
    return [Remedy(f"Cluster by {group[0]}", {"formula": formula.with_random([]), "cluster": group[0].name, "se": ""})]


def _fixed_without(formula: Formula, variables: Collection[object]) -> str:
    terms = dict.fromkeys(tuple(variable for variable in term if variable not in variables) for term in formula.terms)
    return formula.with_terms(filter(None, terms), intercept=formula.intercept or () in terms)


def _removal(formula: Formula, terms: Sequence[RandomTerm]) -> Remedy:
    rest = formula.with_random(term for term in formula.random if term not in terms)
    return Remedy(f"Remove {' + '.join(map(str, terms))}", {"formula": rest})


def _refusal(message: str, formula: Formula, factor: RandomFactor, *others: Remedy) -> SlopewiseError:
    return SlopewiseError(
        message, span=factor.terms[0].group[0].span, remedies=[*others, _removal(formula, factor.terms)]
    )


def _too_many_slopes(cause: str, formula: Formula, factor: RandomFactor) -> SlopewiseError:
    intercept = replace(factor.terms[0], intercept=True, slopes=())
    simpler = formula.with_random(intercept if term in factor.terms else term for term in formula.random)
    return SlopewiseError(
        f"{cause} Use fewer random slopes, or only {intercept}.",
        span=factor.terms[0].group[0].span,
        remedies=[Remedy(f"Use {intercept}", {"formula": simpler})],
    )
