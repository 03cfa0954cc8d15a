"""What becomes of the model, the filter and the picked rows when the table under them changes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from slopewise.counting import counted, listed
from slopewise.errors import SlopewiseError
from slopewise.formula.parser import parse
from slopewise.formula.terms import read_formula
from slopewise.formula.tokens import MAX_CHARACTERS, tokenize
from slopewise.formula.tree import Literal, Name, column_names
from slopewise.state import Setting, State
from slopewise.stats.model.spec import ModelSpec, pin_changes
from slopewise.tables.reading import preview
from slopewise.tables.sources import Source
from slopewise.tables.steps import Exclude, Filter, Summarise, read_step
from slopewise.tables.table import Table
from slopewise.views.kit.context import Context
from slopewise.workspace import Dataset, Workspace

_BOUND_TO_A_TABLE = {
    "step": "steps",
    "where": "filter",
    "weights": "weights",
    "cluster": "grouping",
    "exclude": "exclusions",
    "pin": "pins",
}
_COLUMN_KEYS = {"weights": "weighting", "cluster": "grouping"}
_ROW_KEYS = {"exclude": "excluded", "mark": "marked"}


def carried_over(workspace: Workspace, old: State, new: State) -> tuple[State, list[str]]:
    """`new` without what its table cannot hold, and a sentence for each thing that had to go or change."""
    if not new.on_same_table(old):
        dropped = [name for key, name in _BOUND_TO_A_TABLE.items() if old.all(key) and not new.all(key)]
        # A lesson sets these itself.
        should_note = dropped and not (old.get("lesson") or new.get("lesson"))
        return new, [f"This is another table, so the {listed(dropped)} of the last one did not come along."] * bool(
            should_note
        )
    if (new.steps, new.reading) == (old.steps, old.reading):
        return new, []
    try:
        before = workspace.dataset(old)
    except SlopewiseError:
        return new, []
    if new.get("read.encoding") != old.get("read.encoding") and new.formula == old.formula:
        new = _reencoded(new, before.source)
    new, notes = _rows_before_summary(old, new)
    after = workspace.dataset(new)
    # What the change itself set is already meant for the new table.
    unchanged = {
        key for key in ("formula", "where", *_COLUMN_KEYS, *_ROW_KEYS) if old.get(key) and old.get(key) == new.get(key)
    }
    changes: dict[str, Setting] = {}
    for key in ("where", *_COLUMN_KEYS):
        if key in unchanged and (gone := _missing_columns(after.table, _columns_used(key, old.get(key)))):
            changes[key] = None
            notes.append(
                f"There is no longer a column {listed(gone)}, so the {_describe_setting(key, old)} was removed."
            )
    if "cluster" in unchanged - changes.keys() and old.get("cluster") not in after.table.repeating:
        changes["cluster"] = None
        notes.append(f"{old.get('cluster')} no longer puts the rows in groups, so the grouping was removed.")
    for key, picked in _ROW_KEYS.items():
        if key in unchanged and not _same_rows(before, after, old.row_ids(key)):
            changes[key] = None
            rows = counted(len(old.row_ids(key)), "row")
            notes.append(f"The rows have other numbers now, so the {rows} that you {picked} could not be kept so.")
    new = new.changed(changes)
    if "formula" in unchanged:
        new = _with_surviving_terms(workspace, new, before.table, after.table)
        if new.formula != old.formula:
            notes.append(f"This table cannot hold {old.formula}, so the formula has changed.")
    return new, notes


def _reencoded(state: State, before: Source) -> State:
    """The state with its names and levels decoded again, from the same bytes, in the new encoding."""
    if not isinstance(before.content, Path):
        return state
    options = dict(before.options)
    was = preview(before.content, options).encoding
    options = {key: value for key, value in options.items() if key != "encoding"} | dict(state.reading)
    now = preview(before.content, options).encoding

    def reencode(text: str) -> str:
        with suppress(UnicodeError):
            return text.encode(was).decode(now) if was and now and not text.isascii() else text
        return text

    def expression(text: str) -> str:
        with suppress(SlopewiseError):
            for token in reversed(tokenize(text)):
                if (reencoded := reencode(token.value)) != token.value:
                    node = Literal(reencoded) if token.kind == "text" else Name(reencoded)
                    text = f"{text[: token.span.start]}{node}{text[token.span.end :]}"
        return text

    def pin(text: str) -> str:
        changes = pin_changes(text)
        formula = expression(changes["formula"])
        if "weights" in changes:
            columns = {key: reencode(changes[key]) for key in _COLUMN_KEYS}
            return ModelSpec.of(**changes | {"formula": formula} | columns).pin
        return formula

    spellings = {"formula": expression, "where": expression, "step": expression, "pin": pin}
    return State.of({reencode(key): list(map(spellings.get(key, reencode), values)) for key, values in state.items})


def _describe_setting(key: str, state: State) -> str:
    return f"filter {state.get(key)}" if key == "where" else _COLUMN_KEYS[key]


def _columns_used(key: str, text: str) -> Sequence[str]:
    return column_names(parse(text)) if key == "where" else [text]


def _missing_columns(table: Table, names: Sequence[str]) -> list[str]:
    return [name for name in names if name not in table.names]


def _rows_before_summary(old: State, new: State) -> tuple[State, list[str]]:
    """A new summary should cover only the rows used, so the filter and the exclusions become steps ahead of it."""
    if new.steps[:-1] != old.steps or not new.steps or not isinstance(read_step(new.steps[-1]), Summarise):
        return new, []
    steps = {}
    if where := new.get("where"):
        steps["the filter"] = str(Filter(parse(where)))
    if excluded := new.row_ids("exclude"):
        steps["the exclusions"] = str(Exclude(excluded))
        if len(steps["the exclusions"]) > MAX_CHARACTERS:
            raise SlopewiseError(
                f"{len(excluded):,} excluded rows are too many for a step ahead of the summary. "
                "Leave them out with a filter, or restore them."
            )
    moved = new.changed({"step": [*old.steps, *steps.values(), new.steps[-1]], "where": None, "exclude": None})
    note = f"The summary is of the rows that you kept: {listed(list(steps))} moved into the steps ahead of it."
    return moved, [note] * bool(steps)


def _same_rows(before: Dataset, after: Dataset, ids: Sequence[int]) -> bool:
    """Whether these row ids name the same rows in both. A row of a summary is known by its groups."""
    old, new = ([step for step in each.steps if isinstance(step, Summarise)][-1:] for each in (before, after))
    if [step.by for step in old] != [step.by for step in new]:
        return False
    if not old and len(before.reading.frame) == len(after.reading.frame):
        return True
    tables = [each.table if old else Table(each.reading.frame) for each in (before, after)]
    names = old[0].by if old else [name for name in tables[0].names if name in tables[1].names]
    rows = [[position for position in table.positions_of(ids) if position < len(table)] for table in tables]
    cells = [
        [table.series(name).iloc[positions].astype(str).tolist() for name in names]
        for table, positions in zip(tables, rows, strict=True)
    ]
    return bool(names) and cells[0] == cells[1]


def _with_surviving_terms(workspace: Workspace, state: State, before: Table, after: Table) -> State:
    """The terms whose columns are still there or, if that leaves nothing to fit, the table's first model."""
    formula = read_formula(state.formula, before.usable)
    terms = [term for term in formula.terms if not _missing_columns(after, column_names(*term))]
    is_intact = not _missing_columns(after, [*column_names(formula.response), *formula.columns])
    # With its columns and its rows as they were, a refusal is caused by the change itself, so let it be raised.
    if is_intact and len(after) == len(before):
        return state
    if is_intact or terms:
        with suppress(SlopewiseError):
            gone = [node for node in formula.variables_beside if _missing_columns(after, column_names(node))]
            text = state.formula if is_intact else replace(formula, terms=tuple(terms)).without(gone)
            return Context(workspace, state.changed({"formula": text})).state
    return state.changed({"formula": None})
