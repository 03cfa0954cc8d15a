"""Rows that the user has picked out, and what leaving some out does to the model."""

import math

import numpy as np

from slopewise.counting import counted, listed
from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import NA, alike
from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Disclosure, Group, Listing, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, element, join, strong

_NAMES_IN_SIGHT = 4
_MOST_NAMES = 300


def _names(context: Context, positions: tuple[int, ...]) -> list[Block]:
    names = context.table.row_names(np.array(positions[:_MOST_NAMES]))
    if len(names) <= _NAMES_IN_SIGHT:
        return [Text(listed(names), "names")]
    rest = f", and {len(positions) - len(names):,} more" if len(positions) > len(names) else ""
    summary = f"{', '.join(names[: _NAMES_IN_SIGHT - 1])} and {len(positions) - _NAMES_IN_SIGHT + 1:,} more"
    return [Disclosure(summary, [Text(", ".join(names) + rest, "names")])]


def _these(count: int, marked: int) -> str:
    return f"{count:,} of them" if count < marked else "these rows" if count > 1 else "this row"


def marked_bar(context: Context) -> list[Block]:
    """It docks at the foot of the window, so that the plots do not move under the pointer."""
    marked = context.marked
    if not marked:
        return []
    excluded = set(context.model.exclude)
    buttons = []
    if in_fit := set(marked) - excluded:
        view = context.state.view if context.state.view == "check" else "fit"
        without = context.href_to_model({"exclude": (*excluded, *in_fit)}, mark=None, view=view)
        buttons.append(Button(f"Without {_these(len(in_fit), len(marked))}", without, primary=True))
    if left_out := set(marked) & excluded:
        restored = context.href_to_model({"exclude": tuple(excluded - left_out)}, mark=None)
        buttons.append(Button(f"Restore {_these(len(left_out), len(marked))}", restored, primary=not in_fit))
    buttons.append(Button("Clear", context.href(mark=None)))
    title = Text(strong(f"{counted(len(marked), 'row')} marked"))
    return [Group("marked-bar", [title, *_names(context, marked), Buttons(buttons)])]


def with_all_rows(context: Context) -> Fit | None:
    """The model without its exclusions, if it has any and can be fitted so."""
    try:
        return context.refit(exclude=()) if context.fit.frame.account.excluded else None
    except SlopewiseError:
        return None


def exclusion_card(context: Context, all_rows_fit: Fit) -> Card:
    before, after = all_rows_fit.coefficient_columns(), context.fit.coefficient_columns()
    same_baselines = all(
        levels[0] == all_rows_fit.design.levels[node][0] for node, levels in context.fit.design.levels.items()
    )
    without_by_term = dict(zip(after["term"], after["estimate"], strict=True)) if same_baselines else {}
    rows: list[list[str]] = []
    tones = {}
    for name, old, std_error in zip(before["term"], before["estimate"], before["std_error"], strict=True):
        new = without_by_term.get(name, math.nan)
        with_them, without, difference = alike([old, new, new - old], std_error)
        change = NA if math.isnan(new - old) else join("+" if new > old else "", difference)
        changes_sign = min(old, new) < 0 < max(old, new)
        if changes_sign:
            tones[len(rows)] = "concern"
        flag = element("strong", "changes sign", class_="flag") if changes_sign else ""
        rows.append([join(code(name), " ", flag), with_them, without, change])
    blocks: list[Block] = [
        *_names(context, context.model.exclude),
        Listing(["Term", "With them", "Without", "Change"], rows, tones=tones, id="without"),
    ]
    if not same_baselines:
        blocks.append(Text("These rows were all of a baseline level, so the coefficients cannot be compared.", "quiet"))
    title = f"Without {counted(context.fit.frame.account.excluded, 'excluded row')}"
    return Card(title, blocks, tools=[Buttons([Button("Restore", context.href(exclude=None))])])
