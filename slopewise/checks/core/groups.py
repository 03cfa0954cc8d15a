"""What the checks share where a model knows its rows to come in groups."""

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.verdict import Quiet
from slopewise.counting import counted
from slopewise.stats.diagnostics.design_effect import design_effect_of_mean
from slopewise.stats.model.grouping import Grouping
from slopewise.stats.model.protocol import Fit

# Squares are capped here, so that the rows in question do not decide how alike the others are.
_CAPPED_SHARE = 0.9


def error_df(context: CheckContext, df: int) -> float:
    """What `df` degrees of freedom for the residual error are worth, given how alike a group's squares are."""
    if context.groups is None:
        return df
    squares = context.sample.weighted_residuals**2
    effect = design_effect_of_mean(context.groups, np.minimum(squares, np.quantile(squares, _CAPPED_SHARE)))
    return max(df / max(effect.factor, 1), 1)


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
