"""The steps that prepare a table, and the forms that add one."""

from collections.abc import Mapping
from typing import Any

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.formula.parser import parse
from slopewise.formula.tokens import tokenize
from slopewise.state import Setting, State
from slopewise.tables.steps import SUMMARIES, Compute, Filter, Step, Summarise, Summary, Top
from slopewise.tables.table import Table
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Entry, Group, Listing, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import link, quiet

_KINDS = {"filter": "Filter rows", "compute": "Add a column", "summarise": "Summarise", "top": "Keep top levels"}
_BY_ROWS = "(rows)"
_CLEARED_FORM = dict.fromkeys(
    ("new-by", "new-function", "new-of", "new-name", "new-column", "new-count", "new-measure")
)


def steps_card(context: Context) -> Card:
    dataset = context.dataset
    rows = [
        [f"{place + 1}. {step.wording}", quiet(counted(count, "row")), link("Remove", _without(context, place))]
        for place, (step, count) in enumerate(zip(dataset.steps, dataset.row_counts[1:], strict=True))
    ]
    kind = context.choice("add", "Kind of step", _KINDS, hide_label=True)
    forms = {"filter": _filter_form, "compute": _compute_form, "summarise": _summarise_form, "top": _top_form}
    blocks: list[Block] = [Listing([], rows, text_columns=1, id="steps")] if rows else []
    return Card("Prepare", [*blocks, Group("toolbar", [kind]), *forms[kind.value](context)], "Steps run in order", 6)


def _without(context: Context, place: int) -> str:
    steps = context.state.steps
    return context.href(step=[*steps[:place], *steps[place + 1 :]])


def _filter_form(context: Context) -> list[Block]:
    help_text = 'Such as year >= 2000 & group %in% c("a", "b"), or !is.na(price). Enter adds the step.'
    return [Entry("add-filter", "Keep the rows where", ""), Text(help_text, "quiet")]


def _compute_form(context: Context) -> list[Block]:
    return [Entry("add-column", "New column", ""), Text("Such as rate = sales / visits. Enter adds the step.", "quiet")]


def _summarise_form(context: Context) -> list[Block]:
    table = context.table
    function = context.dropdown("new-function", "Take the", SUMMARIES)
    controls: list[Block] = [context.several("new-by", "For each", table.names, placeholder="Choose columns"), function]
    if function.value != "count":
        controls.append(context.several("new-of", "Of", table.of_kind("number"), placeholder="Choose columns"))
    controls.append(Entry("new-name", "Called", context.state.get("new-name"), "Optional"))
    return [Group("columns narrow", controls), Buttons([Button("Add step", primary=True, action="add-summary")])]


def _top_form(context: Context) -> list[Block]:
    table = context.table
    if not table.groupings():
        return [Text("This table has no category to take the top levels of.", "quiet")]
    measures = {_BY_ROWS: "Number of rows"} | {name: f"Total {name}" for name in table.of_kind("number")}
    controls: list[Block] = [
        context.dropdown("new-column", "Levels of", table.groupings()),
        context.dropdown("new-measure", "Ranked by", measures),
        Entry("new-count", "How many", context.state.get("new-count", "5"), default="5"),
    ]
    return [Group("columns narrow", controls), Buttons([Button("Add step", primary=True, action="add-top")])]


def _adding(state: State, step: Step) -> Mapping[str, Setting]:
    return {**_CLEARED_FORM, "step": [*state.steps, str(step)]}


def add_filter(state: State, table: Table, _: str, value: Any) -> Mapping[str, Setting]:
    if not str(value or "").strip():
        return {}
    return _adding(state, Filter(parse(str(value))))


def add_column(state: State, table: Table, _: str, value: Any) -> Mapping[str, Setting]:
    if not str(value or "").strip():
        return {}
    name, equals, expression = str(value).partition("=")
    if not (equals and name.strip()) or expression.startswith("="):
        raise SlopewiseError("Give the new column a name, as in rate = sales / visits.")
    name = tokenize(name)[0].value if name.lstrip().startswith("`") else name.strip()
    return _adding(state, Compute(name, parse(expression.strip())))


def add_summary(state: State, table: Table, _: str, value: Any) -> Mapping[str, Setting]:
    function, name = state.get("new-function", SUMMARIES[0]), state.get("new-name").strip()
    columns = ("",) if function == "count" else state.all("new-of")
    if not (state.all("new-by") and columns):
        raise SlopewiseError("Choose the columns to group by, and those to summarise.")
    names = ("_".join(filter(None, (name or function, column))) for column in columns)
    summaries = map(
        Summary, [name] if name and len(columns) == 1 else names, [function] * len(columns), columns, strict=False
    )
    return _adding(state, Summarise(tuple(summaries), state.all("new-by")))


def add_top(state: State, table: Table, _: str, value: Any) -> Mapping[str, Setting]:
    count = state.get("new-count", "5").strip()
    if not (count.isdecimal() and int(count[:9]) > 0):
        raise SlopewiseError(f"The number of levels to keep is a whole number, not {count[:20]}.")
    column = state.get("new-column", next(iter(table.groupings()), ""))
    return _adding(state, Top(column, int(count[:9]), state.get("new-measure")))
