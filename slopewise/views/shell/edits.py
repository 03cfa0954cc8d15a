"""What a change to a control does to the state."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from slopewise.errors import SlopewiseError
from slopewise.formula.editing import repicked
from slopewise.formula.parser import parse
from slopewise.formula.picks import FORMS, Pick, Picks, read_picks, recognise
from slopewise.formula.terms import read_formula
from slopewise.formula.tree import column_names
from slopewise.state import MAX_PINS, Setting, State, write_row_ids
from slopewise.tables.table import Table
from slopewise.views.data.steps import add_column, add_filter, add_summary, add_top
from slopewise.views.kit.blocks import NUMBER_BOX
from slopewise.views.kit.pins import pins_of, toggled
from slopewise.views.shell.grouped import GROUPING_EDITS
from slopewise.workspace import Workspace

Changes = Mapping[str, Setting]
Edit = Callable[[State, Table, str, Any], Changes]
"""From the state, its table, the column in the control's key and the new value, to changes of the address."""


def edited(workspace: Workspace, state: State, key: str, value: Any, default: Any = None) -> State:
    """The value comes from a browser, so it may be anything at all."""
    kind, _, column = key.partition(":")
    if isinstance(value, list):
        value = [str(member) for member in value]
    elif not isinstance(value, str | int | float | None):
        raise SlopewiseError("That control sent a value that makes no sense. Reload the page.")
    if kind == "refusal":
        # An upload's refusal, which the browser passes on so that it is shown like any other.
        raise SlopewiseError(str(value)[:600])
    if kind == NUMBER_BOX:
        return edited(workspace, state, column, _parse_number(value), default)
    if kind == "formula" and not str(value or "").strip():
        raise SlopewiseError("The formula is empty. Write one such as y ~ x + z.")
    if kind in EDITS:
        return state.changed(EDITS[kind](state, workspace.dataset(state).table, column, value))
    return state.changed({key: None if value == default else value})


def _parse_number(text: Any) -> float:
    try:
        number = float(str(text).replace("−", "-"))
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise SlopewiseError(f"“{str(text or '')[:40]}” is not a number. Write one such as 1250 or 3.5.")
    return int(number) if number.is_integer() and abs(number) < 1e15 else number


def _as_strings(value: Any) -> list[str]:
    return value if isinstance(value, list) else [] if value is None else [str(value)]


def _with_response(state: State, response: object) -> Changes:
    right = parse(state.formula).children[1].span
    assert right is not None
    return {"formula": f"{response} ~ {right.text[right.start : right.end]}"}


def _response(state: State, table: Table, _: str, value: Any) -> Changes:
    """A predictor that becomes the response changes places with it."""
    formula, new = read_formula(state.formula, table.usable), Pick(str(value))
    picks = read_picks(formula)
    if picks is None or new.column not in formula.predictors:
        return _with_response(state, new)
    others = [name for name in formula.predictors if name != new.column] or [column_names(formula.response)[0]]
    return {"formula": repicked(formula, replace(picks.with_predictors(others), response=new.variables[0]))}


def _response_form(state: State, table: Table, _: str, value: Any) -> Changes:
    response = parse(state.formula).children[0]
    pick = recognise([response]) or Pick(column_names(response)[0])
    return _with_response(state, pick.in_form(_form(value)))


def _form(value: Any) -> str:
    if not isinstance(value, str) or value not in FORMS:
        raise SlopewiseError("Choose a transform from the list.")
    return value


def _on_picks(change: Callable[[Picks, Table, str, Any], Picks]) -> Edit:
    """An edit of the formula, from a change to the pickers' view of it."""

    def edit(state: State, table: Table, column: str, value: Any) -> Changes:
        formula = read_formula(state.formula, table.usable)
        picks = read_picks(formula)
        if picks is None:
            raise SlopewiseError("This formula is beyond the pickers. Edit it in the formula box.")
        return {"formula": repicked(formula, change(picks, table, column, value))}

    return edit


def _effects(picks: Picks, _table: Table, _column: str, value: Any) -> Picks:
    return picks.interacting() if value == "interaction" else replace(picks, pairs=frozenset())


def _pairs(picks: Picks, _table: Table, _column: str, value: Any) -> Picks:
    ticked = (pair for place, pair in enumerate(picks.possible_pairs) if str(place) in _as_strings(value))
    return replace(picks, pairs=frozenset(frozenset((a.column, b.column)) for a, b in ticked))


def _predictor_form(picks: Picks, _table: Table, column: str, value: Any) -> Picks:
    return picks.with_pick(Pick(column).in_form(_form(value)))


def _setting(picks: Picks, _table: Table, column: str, value: Any) -> Picks:
    pick = next((pick for pick in picks.predictors if pick.column == column), None)
    if not (pick and isinstance(value, int | float) and 0 < value < 10_000):
        raise SlopewiseError(f"{str(value)[:40]} cannot be the degree or the number of intervals of {column}.")
    return picks.with_pick(replace(pick, setting=float(value)))


def _baseline(picks: Picks, table: Table, column: str, value: Any) -> Picks:
    # R's relevel() takes only a factor.
    is_text = table.kind(column) == "category" and table.series(column).dtype.kind != "b"
    return picks.with_pick(Pick(column, "baseline" if is_text else "factor_baseline", str(value)))


def _mark(state: State, table: Table, how: str, value: Any) -> Changes:
    """A lasso replaces the marked rows. A click adds one, or takes it away."""
    positions = [
        int(text) for text in _as_strings(value) if text.isdecimal() and len(text) < 10 and int(text) < len(table)
    ]
    ids = set(table.row_ids(positions).tolist())
    return {"mark": write_row_ids(ids ^ set(state.row_ids("mark")) if how == "click" else ids)}


def _pin(state: State, table: Table, _: str, value: Any) -> Changes:
    """An edit and not a link, so that it pins a formula that was typed just before."""
    model = state.model(table)
    if pins_of(model, state.pins, model):
        # The button said Unpin only if this model was on screen when it was pressed.
        return {"pin": toggled(model, state.pins, model)} if value == model.pin else {}
    if len(state.pins) >= MAX_PINS:
        raise SlopewiseError(f"{MAX_PINS} models are pinned, which is the limit. Unpin one in Compare.")
    return {"pin": [*state.pins, model.pin]}


EDITS: dict[str, Edit] = {
    "response": _response,
    "response-form": _response_form,
    "predictors": _on_picks(lambda picks, _table, _column, value: picks.with_predictors(_as_strings(value))),
    "form": _on_picks(_predictor_form),
    "more": _on_picks(_predictor_form),
    "setting": _on_picks(_setting),
    "baseline": _on_picks(_baseline),
    "effects": _on_picks(_effects),
    "pairs": _on_picks(_pairs),
    "mark": _mark,
    "add-filter": add_filter,
    "add-column": add_column,
    "add-summary": add_summary,
    "add-top": add_top,
    "pin": _pin,
    **GROUPING_EDITS,
}
