"""How a model's terms lie across the groups of its rows."""

import numpy as np

from slopewise.formula.tree import column_names
from slopewise.stats.model.design import CodedTerm
from slopewise.stats.model.grouping import Grouping
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS, Category


def in_one_group(groups: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """For each level, whether all its rows are in one group. Both are codes, one a row."""
    some_group = np.zeros(int(levels.max()) + 1, dtype=groups.dtype)
    some_group[levels] = groups
    return np.bincount(levels, some_group[levels] != groups) == 0


def group_terms(fit: Fit) -> list[CodedTerm]:
    """The factors that give each group, or each part of one, a mean of its own."""
    grouping, values = fit.frame.grouping, fit.frame.values
    return [
        term
        for term in fit.design.terms
        if grouping
        and len(term.term) == 1
        and isinstance(factor := values[term.term[0]], Category)
        and len(factor.levels) >= grouping.count
        and in_one_group(grouping.category.codes, factor.codes).all()
    ]


def group_columns(fit: Fit) -> list[int]:
    """The estimated columns of `group_terms`."""
    return [column for term in group_terms(fit) for column in term.columns if column not in fit.aliased]


def group_predictors(fit: Fit) -> tuple[str, ...]:
    """The table's columns behind `group_terms`."""
    return column_names(*(term.term[0] for term in group_terms(fit)))


def constant_within(grouping: Grouping, columns: np.ndarray) -> np.ndarray:
    """For each of these (k, n) columns, whether the rows of every group share one value of it."""
    groups = grouping.category
    gaps = np.abs(columns - columns[:, groups.example_rows[groups.codes]])
    return gaps.max(axis=1) <= 1e-9 * np.abs(columns).max(axis=1)


def between_columns(fit: Fit, grouping: Grouping) -> np.ndarray:
    """The estimated columns that are constant within each group, other than those of `group_terms`."""
    constant = constant_within(grouping, fit.working.centred(ALL_ROWS)[fit.estimated])
    return np.setdiff1d(fit.estimated[constant], group_columns(fit))
