"""The rail's controls for grouped rows, and their edits: clustered errors, or random terms in the one formula."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.editing import slope_form
from slopewise.formula.group_picks import GroupPicks, read_group_picks
from slopewise.formula.terms import Formula, Term, read_formula, term_label
from slopewise.formula.tree import column_names
from slopewise.state import Setting, State
from slopewise.tables.table import Table
from slopewise.tables.values import Category, as_category
from slopewise.views.kit.blocks import Block, Choice, Dropdown, Group, Several, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import join, link

NO_COLUMN = "(none)"
_WAYS = {"errors": "Errors", "intercepts": "Intercepts", "slopes": "Slopes"}
_MEANINGS = {
    "errors": "Clustered errors: the same estimates, with intervals that allow for the groups.",
    "intercepts": "A mixed model: each group has its own intercept.",
    "slopes": "A mixed model: each group has its own intercept and slope.",
}
_NESTING = {"crossed": "Crossed", "nested": "Nested"}
_MOST_SLOPES_OFFERED = 12


def grouping_controls(context: Context) -> list[Block]:
    """Only the picker, until rows are grouped."""
    formula, cluster = context.fit.formula, context.model.cluster
    picks = read_group_picks(formula)
    if formula.random and not picks:
        way_back = link("Remove them", context.href(formula=formula.with_random(())))
        return [Text(join("Edit these random terms in the formula box, or start again: ", way_back), "quiet beyond")]
    column = picks.column if picks else cluster
    blocks = _picker(
        context, "grouped-by" if picks else "cluster", "Grouped by", column, column_names(formula.response)
    )
    if not column:
        return blocks
    way = "errors" if not picks else "slopes" if picks.slopes else "intercepts"
    slopes = _possible_slopes(formula, context.table, partial(_known_to_vary, context, column))
    reason = "" if way == "slopes" else _why_no_slopes(picks or GroupPicks(column), slopes)
    barred = {"slopes": reason} if reason else {}
    label = "Allow for the groups by"
    blocks.append(Choice("grouped-as", label, _WAYS, way, _MEANINGS, barred=barred, hide_label=True))
    if not (picks and picks.second):
        blocks.append(Text(_MEANINGS[way], "quiet meaning"))
    return blocks + ([] if not picks else _slopes(context, picks) if picks.slopes else _second(context, picks))


def _picker(context: Context, key: str, label: str, column: str, barred: tuple[str, ...]) -> list[Block]:
    names = {
        name: name for name in (*context.table.repeating, column) if name and (name == column or name not in barred)
    }
    picker = Dropdown(key, label, {NO_COLUMN: "None"} | names, column or NO_COLUMN, default=NO_COLUMN)
    return [Group("beside", [picker])] if names else []


def _known_to_vary(context: Context, group: str, name: str) -> bool:
    key, work = context.dataset.key, partial(_varies_within, context.table, group, name)
    return context.workspace.remember((key, "varies within", group, name), work, lambda _: 0, key)


def _why_no_slopes(picks: GroupPicks, possible: Iterable[Term]) -> str:
    if picks.second:
        return f"Slopes can differ in one grouping only. First set “And by” to None, from {picks.second}."
    if not any(possible):
        return f"No predictor varies within a {picks.column}, so a group has no slope of its own. Add one that does."
    return ""


def _slopes(context: Context, picks: GroupPicks) -> list[Block]:
    possible = _possible_slopes(context.fit.formula, context.table, partial(_known_to_vary, context, picks.column))
    options = {label: label for label in map(term_label, (*possible, *picks.slopes))}
    ticked = list(map(term_label, picks.slopes))
    return [Group("beside", [Several("group-slopes", "Slopes on", options, ticked)])] if len(options) > 1 else []


def _second(context: Context, picks: GroupPicks) -> list[Block]:
    barred = (picks.column, *column_names(context.fit.formula.response))
    blocks = _picker(context, "and-by", "And by", picks.second, barred)
    if not picks.second:
        return blocks
    meanings = {
        "crossed": f"An intercept for each {picks.column} and each {picks.second}, the same wherever it appears.",
        "nested": f"An intercept for each {picks.column}, and for each {picks.second} within it.",
    }
    nesting = "nested" if picks.nested else "crossed"
    choice = Choice("nesting", "The two groupings are", _NESTING, nesting, meanings, hide_label=True)
    return [*blocks, choice, Text(meanings[nesting], "quiet meaning")]


def _possible_slopes(formula: Formula, table: Table, varies: Callable[[str], bool]) -> Iterator[Term]:
    """Of the predictors that vary within a group, with numbers first."""
    names = formula.predictors[:_MOST_SLOPES_OFFERED]
    for name in sorted(names, key=lambda name: table.kind(name) == "category"):
        own = [variable for variable in formula.variables if column_names(variable) == (name,)]
        if own and varies(name):
            yield (slope_form(own),)


def _varies_within(table: Table, group: str, name: str) -> bool:
    value, groups = table.column(name), as_category(table.column(group))
    known = ~(value.missing | groups.missing)
    cells, codes = (value.codes if isinstance(value, Category) else value.values)[known], groups.codes[known]
    one_of_each = np.zeros(len(groups.levels), cells.dtype)
    one_of_each[codes] = cells
    return bool((one_of_each[codes] != cells).any())


type Change = Callable[[GroupPicks, Formula, Table, Any], GroupPicks | None]
"""None stands for no random terms."""


def _on_group_picks(change: Change, else_cluster: bool = False) -> Callable[..., Mapping[str, Setting]]:
    def edit(state: State, table: Table, _: str, value: Any) -> Mapping[str, Setting]:
        formula = read_formula(state.formula, table.usable)
        old = read_group_picks(formula) if formula.random else GroupPicks(state.get("cluster"))
        if not (old and old.column):
            raise SlopewiseError("Choose the column that the rows are grouped by, or edit the formula box.")
        new = change(old, formula, table, value)
        text = formula.with_random(new.terms if new else ()) if new or formula.random else state.formula
        return {"formula": text, "cluster": old.column if else_cluster and not new else None, "se": None}

    return edit


def _column(picks: GroupPicks, _formula: Formula, _table: Table, value: Any) -> GroupPicks | None:
    """The second grouping, if it is chosen, changes places with the first."""
    second = picks.column if value == picks.second else picks.second
    return replace(picks, column=str(value), second=second) if value and value != NO_COLUMN else None


def _way(picks: GroupPicks, formula: Formula, table: Table, value: Any) -> GroupPicks | None:
    if value != "slopes":
        return replace(picks, slopes=()) if value == "intercepts" else None
    possible = tuple(_possible_slopes(formula, table, partial(_varies_within, table, picks.column)))
    if reason := _why_no_slopes(picks, possible):
        raise SlopewiseError(reason)
    return replace(picks, slopes=picks.slopes or possible[:1])


def _ticked(picks: GroupPicks, formula: Formula, table: Table, value: Any) -> GroupPicks:
    known = (*picks.slopes, *_possible_slopes(formula, table, partial(_varies_within, table, picks.column)))
    ticked = value if isinstance(value, list) else []
    return replace(picks, slopes=tuple(dict.fromkeys(slope for slope in known if term_label(slope) in ticked)))


def _and_by(picks: GroupPicks, formula: Formula, _table: Table, value: Any) -> GroupPicks:
    """A predictor's levels already have their coefficients, so it can only make groups within the first."""
    second = str(value) if value and value != NO_COLUMN else ""
    return GroupPicks(picks.column, second=second, nested=picks.nested or second in formula.predictors)


GROUPING_EDITS = {
    "grouped-by": _on_group_picks(_column),
    "grouped-as": _on_group_picks(_way, else_cluster=True),
    "group-slopes": _on_group_picks(_ticked),
    "and-by": _on_group_picks(_and_by),
    "nesting": _on_group_picks(lambda picks, _formula, _table, value: replace(picks, nested=value == "nested")),
}
