"""What the checks share where a model knows its rows to come in groups."""

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.series import codes_of
from slopewise.checks.core.verdict import Quiet
from slopewise.counting import counted
from slopewise.stats.diagnostics.design_effect import design_effect_of_mean
from slopewise.stats.model.grouping import Grouping
from slopewise.stats.model.protocol import Fit

# Squares are capped here, so that the rows in question do not decide how alike the others are.
_CAPPED_SHARE = 0.9
KEEP_THE_GROUP = "Leaving out a group for being unusual would make the intervals too narrow."


def error_df(context: CheckContext, df: int) -> float:
    """What `df` degrees of freedom for the residual error are worth, given how alike a group's squares are."""
    if context.groups is None:
        return df
    squares = context.sample.weighted_residuals**2
    effect = design_effect_of_mean(context.groups, np.minimum(squares, np.quantile(squares, _CAPPED_SHARE)))
    return max(df / max(effect.factor, 1), 1)


def strays_among(context: CheckContext, rows: np.ndarray) -> np.ndarray:
    """Those of some far rows that may be slips: all, unless several make up half of a group.

    Then it is groups that differ, and only a row that is the one far row of its group may be a slip.
    """
    if not context.grouped_by or len(rows) < 2:
        return rows
    fit, known = context.fit, context.fit.frame.grouping
    column = known.category if known and known.name == context.grouped_by else fit.frame.column(context.grouped_by)
    # A gap becomes 0, and is no group.
    codes = codes_of(column) + 1
    chosen, sizes = (np.bincount(each)[codes[rows]] for each in (codes[rows], codes))
    together = (codes[rows] > 0) & (chosen > 1)
    return rows[~together] if (together & (2 * chosen >= sizes)).any() else rows


def groups_text(fit: Fit) -> str:
    """Such as "16 groups of Rat"."""
    assert fit.frame.grouping
    return f"{counted(fit.frame.grouping.count, 'group')} of {fit.frame.grouping.name}"


def group_name(fit: Fit, code: int, grouping: Grouping | None = None) -> str:
    """Such as "Rat 12"."""
    grouping = grouping or fit.frame.grouping
    assert grouping
    return f"{grouping.name} {fit.table.level_label(grouping.name, grouping.category.levels[code])}"


def within_chance(context: CheckContext, title: str, seen: str) -> Quiet:
    """For what would be a concern if the rows were independent."""
    return Quiet("clear", title, f"{seen}, but among {groups_text(context.fit)} that could be chance.")
