"""The models that it is natural to set beside a given one."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, islice

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.bases import basis_shape
from slopewise.formula.functions import TRANSFORMS
from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.terms import Term
from slopewise.formula.tree import Call, Name, Node, column_names, quote_name, unwrap
from slopewise.stats.model.protocol import Fit
from slopewise.tables.magnitudes import is_safe_to_square
from slopewise.tables.roles import identifies_rows
from slopewise.tables.values import ALL_ROWS, Category, Numbers, Value, has_distinct

_MOST_NEW_COEFFICIENTS = 60
_MOST_TRIED = 14
_MOST_LEVELS = 20
_MOST_MISSING = 0.1


def neighbours(fit: Fit, most: int) -> list[Fit]:
    """Up to `most` models that differ from this one in one way each. The mean alone comes last."""
    mean_only = fit.formula.with_terms([], intercept=True)
    seen = {_identity(fit)}
    found: list[Fit] = []
    for formula in [mean_only, *islice(_proposals(fit), _MOST_TRIED)]:
        if len(found) == most:
            break
        try:
            other = fit.refit(formula=formula)
        except SlopewiseError:
            continue
        # A neighbour that loses rows would take them from every model in the comparison.
        if _identity(other) not in seen and other.nobs >= fit.nobs and other.df_residual:
            seen.add(_identity(other))
            found.append(other)
    return sorted(found, key=lambda other: not other.formula.terms)


def _identity(fit: Fit) -> tuple:
    formula = fit.formula
    return formula.response, frozenset(map(frozenset, formula.terms)), formula.intercept, formula.random


def _proposals(fit: Fit) -> Iterator[str]:
    formula, terms, written = fit.formula, fit.formula.terms, fit.formula.with_terms
    yield from _other_random_terms(fit)
    if any(len(term) > 1 for term in terms):
        yield written((variable,) for variable in formula.variables)
    elif crossed := _products(fit):
        yield written([*terms, *crossed])
    if fit.response_transform.curved:
        yield written(
            terms,
            fit.response_transform.own
            if isinstance(fit.response_transform.own, Name)
            else f"I({fit.response_transform.own})",
        )
    for variable in formula.variables:
        if bare := _untransformed(variable):
            yield written(dict.fromkeys(tuple(bare if part == variable else part for part in term) for term in terms))
    if not fit.response_transform.transformed and fit.frame.y.min() > 0:
        yield written(terms, f"log({unwrap(formula.response)})")
    additive = len(terms) > 1 and len(terms[-1]) == 1
    shorter = (written(terms[:place] + terms[place + 1 :]) for place in reversed(range(len(terms))) if additive)
    yield from islice(shorter, 1)
    for variable, values in fit.frame.values.items():
        if not (isinstance(variable, Name) and isinstance(values, Numbers) and values.kind == "number"):
            continue
        alone = sum(variable.name in column_names(other) for other in formula.variables) == 1
        if alone and has_distinct(values.values, 3):
            yield written([*terms, f"I({variable}^2)"])
            if values.values.min() > 0:
                yield written(":".join(f"log({part})" if part == variable else str(part) for part in t) for t in terms)
    yield from shorter
    for name in spare_columns(fit):
        yield written([*terms, quote_name(name)])


def _other_random_terms(fit: Fit) -> Iterator[str]:
    """Without the random slopes or, where there are none, with one. Then without each random term."""
    formula, random = fit.formula, fit.formula.random
    # A category of k levels would bring k(k + 1) / 2 variances and correlations to every fold.
    slopes = tuple(term.term for term in fit.design.terms if len(term.columns) == 1)[:1]
    if any(term.slopes for term in random):
        yield formula.with_random(RandomTerm(term.group) for term in random)
    elif len(random) == 1 and slopes:
        yield formula.with_random([replace(random[0], slopes=slopes)])
    for term in random:
        yield formula.with_random(other for other in random if other != term)


def _products(fit: Fit) -> list[Term]:
    pairs = [
        (a, b)
        for a, b in combinations(fit.design.terms[: _MOST_NEW_COEFFICIENTS + 1], 2)
        if not set(column_names(*a.term)) & set(column_names(*b.term))
    ]
    affordable = sum(len(a.columns) * len(b.columns) for a, b in pairs) <= _MOST_NEW_COEFFICIENTS
    return [a.term + b.term for a, b in pairs] if affordable else []


def _untransformed(variable: Node) -> Name | None:
    """The column inside a transform that changes the model. Centring does not."""
    if not isinstance(variable, Call) or len(names := column_names(variable)) != 1:
        return None
    changes = variable.function in (*TRANSFORMS, "I", "abs", "factor") or basis_shape(variable) in ("curve", "steps")
    return Name(names[0]) if changes and unwrap(variable) != Name(names[0]) else None


def spare_columns(fit: Fit) -> Iterator[str]:
    """Columns that can all join the model at once, at little cost in rows, and with two rows for each coefficient."""
    # As a term, the grouping would change the question from new groups to the same ones.
    used = {*fit.formula.columns, *column_names(fit.formula.response), fit.model.weights, fit.model.cluster}
    complete, room = np.ones(fit.nobs, dtype=bool), fit.nobs // 2 - fit.design.width
    joined: list[Value] = [Numbers(fit.frame.y), *(v for v in fit.frame.values.values() if isinstance(v, Category))]
    for name in fit.table.names:
        if name in used or name in fit.table.repeated or fit.table.kind(name) == "label":
            continue
        column = fit.frame.column(name)
        left = complete & ~column.missing
        if left.mean() < 1 - _MOST_MISSING or identifies_rows(fit.table, name):
            continue
        width = _width(column.take(ALL_ROWS if left.all() else left))
        # Rows that go with its gaps may be the only ones in which another column varies.
        spoils = (left != complete).any() and not all(_width(other.take(left)) for other in joined)
        if 0 < width <= min(room, _MOST_LEVELS) and not spoils:
            complete, room = left, room - width
            joined.append(column)
            yield name


def _width(column: Value) -> int:
    """How many coefficients a column without gaps would need: none, if it is constant or out of range."""
    if isinstance(column, Category):
        return int(np.count_nonzero(column.counts)) - 1
    return int(-np.inf < column.values.min() < column.values.max() < np.inf and is_safe_to_square(column.values))
