"""Predictions for the rows of an uploaded file."""

import numpy as np
import pandas as pd

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import alike, listed
from slopewise.stats.forecast import forecast_table
from slopewise.stats.prediction import typical_weight
from slopewise.tables.table import Table
from slopewise.views.blocks import Block, Button, Buttons, Card, Group, Listing, Text, Upload
from slopewise.views.context import Context

_TITLE = "Predict from a file"
_FIRST_ROWS, _MOST_ODD_ROWS, _MOST_COLUMNS = 8, 20, 6
_BYTES_A_ROW = 150


def _predicted(context: Context) -> tuple[Table, pd.DataFrame]:
    if not context.state.get("new"):
        raise SlopewiseError("There are no new rows to predict. Upload a file in the Predict view.")
    dataset = context.workspace.loaded(context.state.get("new"))
    return dataset.table, context.remember(
        ("predictions", dataset.key),
        lambda: forecast_table(context.fit, dataset.table, weight=typical_weight(context.fit)),
        _BYTES_A_ROW * len(dataset.table),
    )


def predictions(context: Context) -> pd.DataFrame:
    """The file's own columns, and then the results."""
    table, results = _predicted(context)
    results = results.rename(columns=lambda name: f"predicted_{name}" if name in table.names else name)
    return pd.concat([table.frame.reset_index(drop=True), results.reset_index(drop=True)], axis=1)


def file_card(context: Context) -> Card:
    predictors = context.fit.formula.predictors
    if not context.state.get("new"):
        names = listed(predictors) if 0 < len(predictors) <= _MOST_COLUMNS else "the model's predictors"
        wanted = Text(f"Choose a file with a row for each new {context.table.noun(1)}, and columns for {names}.")
        return Card(_TITLE, [Group("toolbar", [Upload("new", "Upload new rows"), wanted])], id="new-rows")
    tools: list[Block] = [Upload("new", "Upload other rows"), Buttons([Button("Close", context.href(new=None))])]
    try:
        table, results = _predicted(context)
    except SlopewiseError as error:
        return Card(_TITLE, [context.refusal(error)], tools=[Group("buttons", tools)], id="new-rows")
    failed, beyond = ~np.isfinite(results["fit"].to_numpy()), (results["extrapolation"] != "").to_numpy()
    summary = f"Predicted {np.count_nonzero(~failed):,} of {counted(len(table), 'row')}"
    summary += f"; {counted(int(beyond.sum()), 'is an extrapolation', 'are extrapolations')}." if beyond.any() else "."
    odd = np.concatenate([np.flatnonzero(failed), np.flatnonzero(beyond)])[:_MOST_ODD_ROWS]
    shown = np.union1d(np.arange(min(_FIRST_ROWS, len(table))), odd)
    if len(shown) < len(table):
        summary += " Below are the first rows and the first that need a look. The download has them all."
    download = Buttons([Button("Download predictions", context.download_href("predictions.csv"), True, download=True)])
    blocks: list[Block] = [Text(summary), _preview(context, table, results, shown)]
    return Card(_TITLE, blocks, table.title, tools=[Group("buttons", [download, *tools])], id="new-rows")


def _preview(context: Context, table: Table, results: pd.DataFrame, shown: np.ndarray) -> Listing:
    names, tones = context.fit.formula.predictors[:_MOST_COLUMNS], {}
    rows: list[list[str]] = []
    for position, found in zip(shown.tolist(), results.iloc[shown].itertuples(), strict=True):
        values = (table.series(name).iloc[position] for name in names)
        cells = ["", "", ""]
        if np.isfinite(found.fit):
            ends = [found.fit, found.conf_low, found.conf_high, found.pred_low, found.pred_high]
            value, *ends = alike(ends, (found.conf_high - found.conf_low) / 2)
            cells = [value, f"{ends[0]} to {ends[1]}", f"{ends[2]} to {ends[3]}"]
        if found.problem:
            tones[len(rows)] = "concern"
        given = ["" if pd.isna(value) else str(value)[:40] for value in values]
        rows.append([f"{position + 1:,}", *given, found.problem or found.extrapolation, *cells])
    middle = "Median" if context.fit.scale.curved else "Mean"
    header = ["Row", *names, "Note", "Prediction", f"{middle}, 95%", f"One new {context.table.noun(1)}, 95%"]
    return Listing(header, rows, text_columns=len(names) + 2, tones=tones, id="predictions")
