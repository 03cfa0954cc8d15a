"""The residuals by group, which go with the finding on grouping."""

import numpy as np

from slopewise.checks import Finding
from slopewise.checks.core.series import ROW_ORDER, times_of
from slopewise.checks.dependence import order_column
from slopewise.figures.by_group import group_means_plot, group_paths_plot
from slopewise.formula.tree import column_names
from slopewise.stats.model.grouping import as_groups
from slopewise.views.check.plots import panel
from slopewise.views.kit.blocks import Block
from slopewise.views.kit.context import Context
from slopewise.views.kit.findings import is_about_groups, named_order

_TITLE = "Residuals by group"


def by_group(context: Context, finding: Finding) -> list[Block]:
    if not is_about_groups(finding) or not finding.column:
        return []
    fit, name = context.fit, finding.column
    category = as_groups(fit.frame.column(name))
    with_own_means = (*fit.design.levels, *(node for term in fit.formula.random for node in term.group))
    if name not in column_names(*with_own_means):
        figure = group_means_plot(fit, context.rows, name, category)
        return [panel("by-group", _TITLE, "Look for strips that lie wholly above or below 0", figure)]
    numbers = (each for each in fit.formula.predictors if fit.table.kind(each) in ("number", "date"))
    along = next((each for each in (order_column(fit, named_order(context)), *numbers) if each and each != name), None)
    values = times_of(fit, along) if along else np.asarray(fit.fitted)
    label = "the rows' order" if along == ROW_ORDER else along or "the fitted value"
    figure = group_paths_plot(fit, context.rows, name, category, label, values)
    return [panel("by-group", _TITLE, "Look for drifts and streaks within a group", figure)]
