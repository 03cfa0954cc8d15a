"""The report's account of the data: where they came from, what was done to them, and what became of every row."""

import numpy as np

from slopewise.counting import counted
from slopewise.explain.numbers import integer
from slopewise.views.kit.blocks import Block, Card, Listing, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, join, strong


def provenance_cards(context: Context) -> list[Card]:
    return [_source_card(context), _rows_card(context)]


def _source_card(context: Context) -> Card:
    reading, about = context.dataset.reading, context.table.about
    sheet = f", sheet {reading.sheet}" if reading.sheet else ""
    size = f"{counted(len(reading.frame), 'row')} and {counted(reading.frame.shape[1], 'column')}"
    blocks: list[Block] = [Text(join(strong(str(context.table.title)), f"{sheet}: {size}."))]
    blocks += [Text(f"{key.capitalize()}: {about[key]}.") for key in ("source", "licence") if key in about]
    blocks += [Text(note.message, "item") for note in reading.notes]
    blocks += [Text(join("Read with ", code(f"{key} = {value}"), "."), "item") for key, value in context.state.reading]
    return Card("Source", blocks, width=6, id="source")


def _rows_card(context: Context) -> Card:
    dataset, model, account = context.dataset, context.model, context.fit.frame.account
    rows: list[list[str]] = [["Loaded", integer(dataset.row_counts[0])]]
    for place, (step, count) in enumerate(zip(dataset.steps, dataset.row_counts[1:], strict=True), 1):
        rows.append([f"After step {place}: {step.wording}", integer(count)])
    filtered = join("Outside the filter ", code(model.where)) if model.where else "Not shared with the other models"
    left_out = (
        (filtered, account.filtered),
        ("Excluded", account.excluded),
        (f"Missing {account.gaps}", account.missing),
        ("With zero weight", account.zero_weight),
    )
    rows += [[reason, integer(-count)] for reason, count in left_out if count]
    rows.append([strong("Used"), strong(integer(account.used))])
    blocks: list[Block] = [Listing([], rows, id="account")]
    if model.exclude:
        positions = np.unique(model.exclude)
        named = zip(context.table.row_names(positions), context.table.row_ids(positions).tolist(), strict=True)
        names = (name if name == f"row {number}" else f"{name} (row {number})" for name, number in named)
        blocks.append(Text(join(strong("Excluded: "), ", ".join(names), ".")))
    return Card("Every row", blocks, width=6)
