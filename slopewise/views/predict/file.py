"""Predictions for the rows of an uploaded file.

In the address, the last value of `new` names the file. Any before it are its reading options, such as `sheet=May`, so
they go when the file does.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from slopewise.counting import counted, listed
from slopewise.errors import Remedy, SlopewiseError
from slopewise.explain.numbers import alike
from slopewise.formula.tree import Name, column_names
from slopewise.stats.predict.new_table import NewTable
from slopewise.tables.conforming import Conformer, Recipe, source_columns
from slopewise.tables.problems import Problem
from slopewise.tables.reading import FileCells, Note
from slopewise.tables.reading.result import remedy
from slopewise.tables.steps import Compute, Summarise
from slopewise.tables.table import Table
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Group, Listing, Notice, Text, Upload, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import interval, shortened

_TITLE = "Predict from a file"
_FIRST_ROWS, _MOST_FLAGGED_ROWS, _MOST_COLUMNS, _LONGEST_CELL = 12, 20, 6, 40
_BYTES_A_ROW, _BYTES_A_CELL = 150, 40
_ANSWERS = {
    "decimal": {".": "1.190 is about one", ",": "1,190 is about one"},
    "dates": {"dmy": "Day first", "mdy": "Month first"},
}


@dataclass(frozen=True, eq=False)
class _Predicted:
    title: str
    cells: FileCells
    results: pd.DataFrame
    used: list[str]
    notes: list[str]
    doubts: set[str]


def _recipes(context: Context) -> dict[str, Recipe]:
    """The columns computed since the last summary. Steps that only choose rows do not apply to new ones."""
    recipes: dict[str, Recipe] = {}
    for place, step in enumerate(context.dataset.steps):
        if isinstance(step, Summarise):
            recipes = {}
        elif isinstance(step, Compute):
            before = context.workspace.dataset(context.state.changed({"step": context.state.steps[:place]}))
            recipes[step.name] = Recipe(step.expression, step.learnt_from(before.table))
    return recipes


def _summary_note(context: Context) -> list[str]:
    summaries = [step for step in context.dataset.steps if isinstance(step, Summarise)]
    return [
        f"The model is of a summary, so each new row stands for one whole {' and '.join(step.by)}, with its "
        f"{listed([str(Name(summary.name)) for summary in step.summaries])} already worked out. "
        "New rows are not summarised."
        for step in summaries[-1:]
    ]


def _predicted(context: Context) -> _Predicted:
    if not context.state.get("new"):
        raise SlopewiseError("There are no new rows to predict. Upload a file in the Predict view.")
    options = context.state.new_reading
    source = context.workspace.sources.find(context.state.get("new"), options)

    def predict() -> _Predicted:
        cells = source.cells(context.table.names, dict(context.state.reading))
        given = Conformer(context.table, Table(cells.frame), _recipes(context), options)
        empty = np.all([column.str.strip() == "" for _, column in cells.written.items()], axis=0)
        flaws = [
            Problem(empty, "the row is empty"),
            Problem(~empty & cells.uneven, "the row has another number of cells than the header"),
        ]
        found = NewTable(context.fit, given, flaws=flaws if options.get("uneven") != "keep" else flaws[:1])
        notes = [
            f"{Name(name)} was computed afresh, as {given.recipes[name].expression}."
            for name in given.columns
            if given.computes(name)
        ]
        used = [name for name in given.columns if not given.computes(name)]
        return _Predicted(source.title, cells, found.results(), used, [*notes, *found.notes], given.doubts)

    return context.workspace.remember(
        (context.dataset.key, context.model, "predictions", source),
        predict,
        lambda found: _BYTES_A_ROW * len(found.results) + _BYTES_A_CELL * found.cells.written.size,
        parent=(context.dataset.key, context.model),
    )


def predictions(context: Context) -> pd.DataFrame:
    """The file's own cells, and then the results."""
    found = _predicted(context)

    def free(name: str) -> str:
        return free(f"predicted_{name}") if name in found.cells.written.columns else name

    return pd.concat([found.cells.written, found.results.rename(columns=free)], axis=1)


def _buttons(context: Context, remedies: Iterable[Remedy]) -> list[Button]:
    """The reader words its remedies for the model's own table. Here they apply to the new rows alone."""
    buttons = []
    for each in remedies:
        options = context.state.new_reading | {key.removeprefix("read."): value for key, value in each.changes.items()}
        new = [*(f"{key}={value}" for key, value in options.items()), context.state.get("new")]
        buttons.append(Button(each.label, context.href(new=new)))
    return buttons


@card_with_id("file")
def file_card(context: Context) -> Card:
    summarised = [Text(note, "quiet") for note in _summary_note(context)]
    if not context.state.get("new"):
        formula = context.fit.formula
        wanted_columns = column_names(*formula.variables, *(v for term in formula.random for v in term.variables))
        needed = source_columns(wanted_columns, context.remember("recipes", lambda: _recipes(context), 0))
        names = listed(needed) if 0 < len(needed) <= _MOST_COLUMNS else "the model's predictors"
        noun = context.table.noun(1)
        rows = "of new rows" if noun == "row" else f"with a row for each new {noun}"
        columns = f", {'with' if noun == 'row' else 'and'} columns for {names}" * bool(needed)
        wanted = f"Choose, drop or paste a table {rows}{columns}."
        if groups := [name for name in formula.columns if name not in wanted_columns]:
            wanted += f" Add {listed(groups)} to predict for groups that the model knows."
        return Card(
            _TITLE, [Group("toolbar", [Upload("new", "Upload new rows"), Text(wanted)]), *summarised], id="new-rows"
        )
    tools: list[Block] = [Upload("new", "Upload other rows"), Buttons([Button("Close", context.href(new=None))])]
    try:
        predicted = _predicted(context)
    except SlopewiseError as error:
        refusal = Notice(error.message, "error", _buttons(context, error.remedies))
        return Card(_TITLE, [refusal, *summarised], tools=[Group("buttons", tools)], id="new-rows")
    results = predicted.results
    failed, extrapolated = ~np.isfinite(results["fit"].to_numpy()), (results["extrapolation"] != "").to_numpy()
    summary = f"Predicted {np.count_nonzero(~failed):,} of {counted(len(results), 'row')}"
    count = int(extrapolated.sum())
    summary += f"; {counted(count, 'is an extrapolation', 'are extrapolations')}." if count else "."
    if "new_group" in results and (new := int(np.count_nonzero((results["new_group"] != "") & ~failed))):
        summary += f" For {counted(new, 'row')} of a new or unnamed group, it takes the average group's effect."
    flagged = np.concatenate([np.flatnonzero(results["problem"] != ""), np.flatnonzero(extrapolated)])
    shown = np.union1d(np.arange(min(_FIRST_ROWS, len(results))), flagged[:_MOST_FLAGGED_ROWS])
    if len(shown) < len(results):
        summary += " Below are the first rows and the first that need a look. The download has them all."
    download = Buttons([Button("Download predictions", context.download_href("predictions.csv"), True, download=True)])
    notes = [Text(" ".join(predicted.notes), "quiet")] if predicted.notes else []
    blocks: list[Block] = [
        Text(summary),
        *_questions(context, predicted),
        _preview(context, predicted, shown),
        *notes,
        *summarised,
    ]
    return Card(_TITLE, blocks, predicted.title, tools=[Group("buttons", [download, *tools])], id="new-rows")


def _questions(context: Context, found: _Predicted) -> list[Notice]:
    """What the reader assumed or could not tell, with the ways to have it otherwise."""
    notes = list(found.cells.notes)
    if np.any(found.results["problem"].str.startswith("the row has another")):
        fill = remedy("Fill the columns from the left", "uneven", "keep")
        notes.append(Note("In a row with too few or too many cells, values may be in the wrong columns.", fill))
    asked = [(note.message, [note.overrule] if note.overrule else []) for note in notes]
    for option in sorted(found.doubts):
        answers = [remedy(label, option, value) for value, label in _ANSWERS[option].items()]
        asked.append((f"Some {'dates' if option == 'dates' else 'numbers'} can be read in two ways.", answers))
    return [Notice(text, "note", _buttons(context, remedies)) for text, remedies in asked]


def _remarks(result: Any) -> str:
    new = getattr(result, "new_group", "")
    return "; ".join(filter(None, (result.extrapolation, new and f"a new {new}")))


def _preview(context: Context, predicted: _Predicted, shown: np.ndarray) -> Listing:
    """The file's first column and those that the model uses, then others while there is room, in the file's order."""
    names, written = list(predicted.cells.frame.columns), predicted.cells.written
    by_priority = sorted(range(len(names)), key=lambda column: column > 0 and names[column] not in predicted.used)
    columns = sorted(by_priority[:_MOST_COLUMNS])
    rows: list[list[str]] = []
    tones = {}
    for position, result in zip(shown.tolist(), predicted.results.iloc[shown].itertuples(), strict=True):
        cells = ["", "", ""]
        if np.isfinite(result.fit):
            values = [result.fit, result.conf_low, result.conf_high, result.pred_low, result.pred_high]
            value, *ends = alike(values, (result.conf_high - result.conf_low) / 2)
            cells = [value, interval(*ends[:2]), "" if np.isnan(result.pred_low) else interval(*ends[2:])]
        if result.problem:
            tones[len(rows)] = "concern"
        given = (shortened(written.iat[position, column], _LONGEST_CELL) for column in columns)
        rows.append([f"{position + 1:,}", *given, result.problem or _remarks(result), *cells])
    middle = "Median" if context.fit.predicts_median else "Mean"
    own = (shortened(str(written.columns[column]), _LONGEST_CELL) for column in columns)
    header = ["Row", *own, "Note", "Prediction", f"{middle}, 95%", f"One new {context.table.noun(1)}, 95%"]
    return Listing(header, rows, text_columns=len(columns) + 2, tones=tones, id="predictions")
