"""A model fitted apart in each group."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.terms import Formula, write_formula
from slopewise.formula.tree import Node, column_names
from slopewise.stats.fit import Fit
from slopewise.tables.values import Category


@dataclass(frozen=True, eq=False)
class Facet:
    """`rows` index the pooled fit's rows. Where the group cannot be fitted, `refusal` says why."""

    level: str
    rows: np.ndarray
    fit: Fit | None
    refusal: str = ""


def without(formula: Formula, constant: Collection[Node]) -> str:
    """The formula inside a group where these variables do not vary: `x * g` becomes `x`."""
    if not constant:
        return formula.text
    terms = dict.fromkeys(tuple(v for v in term if v not in constant) for term in formula.terms)
    return write_formula(formula.response, filter(None, terms), formula.intercept or () in terms)


def within_groups(formula: Formula, by: str) -> str:
    return without(formula, [variable for variable in formula.variables if column_names(variable) == (by,)])


def fit_facet(pooled: Fit, groups: Category, level: str) -> Facet:
    """`groups` has a level for each of the pooled fit's rows."""
    rows = np.flatnonzero(groups.codes == groups.levels.index(level))
    categories = (
        (node, value.codes[rows]) for node, value in pooled.frame.values.items() if isinstance(value, Category)
    )
    formula = without(pooled.formula, [node for node, codes in categories if codes.min() == codes.max()])
    try:
        fit = pooled.refit(pooled.frame.positions[rows], formula=formula, where="", exclude=())
    except SlopewiseError as error:
        return Facet(level, rows, None, error.message)
    return Facet(level, rows, fit)
