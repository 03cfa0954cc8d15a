"""Whether a mixed model predicts for a group that it knows, or for a new one."""

from functools import partial

from slopewise.counting import listed
from slopewise.explain.groups import group_called
from slopewise.formula.tree import column_names
from slopewise.stats.predict.forecast import Forecast
from slopewise.tables.values import as_category
from slopewise.views.kit.blocks import Dropdown, Entry
from slopewise.views.kit.context import Context

NEW_GROUP = "(new)"
_MOST_LISTED = 5000


def group_inputs(context: Context) -> dict[str, Dropdown | Entry]:
    """By column, outermost first. One that is also a predictor has its control already."""
    formula = context.fit.formula
    names = column_names(*(variable for term in formula.random for variable in reversed(term.group)))
    return {name: _input(context, name) for name in names if name not in formula.predictors}


def _input(context: Context, name: str) -> Dropdown | Entry:
    levels, key = context.remember(("levels", name), partial(_levels, context, name), size=0), f"at.{name}"
    if len(levels) > _MOST_LISTED:
        return Entry(key, name, context.state.get(key), "A new one. Type a known one", default="")
    labels = {level: context.table.level_label(name, level) for level in levels}
    return context.dropdown(key, name, {NEW_GROUP: "A new one"} | labels)


def _levels(context: Context, name: str) -> tuple[str, ...]:
    return as_category(context.fit.frame.column(name)).without_unused().levels


def whose(forecast: Forecast) -> tuple[str, str]:
    """The first row's known groups and its new ones, each as a phrase that may be empty."""
    fit, known, new = forecast.fit, [], []
    for factor in reversed(fit.frame.random):
        name, given = group_called(fit, factor.grouping.name), forecast.rows.groups.get(factor.grouping.name)
        if given is None or given.codes[0] < 0:
            new.append(f"a new {name}")
        else:
            known.append(f"{factor.grouping.name} {given.levels[given.codes[0]]}")
    return listed(known) if known else "", listed(new) if new else ""


def group_note(forecast: Forecast) -> str:
    known, new = whose(forecast)
    sentences = [f"This is for {known}, as its own rows show it to be."] * bool(known)
    if new:
        noun = forecast.fit.table.noun(1)
        sentences.append(f"For {new}, it takes the average, and the interval for one {noun} adds how groups differ.")
    return " ".join(sentences)
