"""The table itself, sorted and paged on the server."""

import math

import numpy as np

from slopewise.explain.numbers import plain
from slopewise.tables.values import Category, Value, date_text
from slopewise.views.data.columns import column_page
from slopewise.views.kit.blocks import Button, Buttons, Card, Listing, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element, quiet, shortened

_ROWS_A_PAGE = 15
_LONGEST_CELL = 48


@card_with_id("rows")
def rows_card(context: Context) -> Card:
    table, state = context.table, context.state
    names, _ = column_page(context)
    by, descending = state.get("sort") if state.get("sort") in table.names else "", state.get("descending") == "1"
    pages = -(-len(table) // _ROWS_A_PAGE)
    page = int(context.number("page", 1, 1, pages))
    positions = np.arange((page - 1) * _ROWS_A_PAGE, min(page * _ROWS_A_PAGE, len(table)))
    shown = f"{positions[0] + 1:,} to {positions[-1] + 1:,} of {len(table):,}"
    if by:
        key = (context.dataset.key, "order", by, descending)
        positions = context.workspace.remember(key, lambda: _order(table.shown(by), descending), lambda o: o.nbytes)[
            positions
        ]

    def heading(name: str) -> str:
        reverse = 1 if name == by and not descending else None
        arrow = (" ↓" if descending else " ↑") if name == by else ""
        href = context.href(sort=name, descending=reverse, page=None)
        return _aligned(table.shown(name), element("a", name + arrow, href=href))

    row_heading = element("a", "Row", href=context.href(sort=None, descending=None, page=None)) if by else "Row"
    indexed = table.frame.index.dtype.kind not in "iu"
    first = table.row_names(positions) if indexed else [f"{row_id:,}" for row_id in table.row_ids(positions).tolist()]
    rows = list(zip(first, *(_cells(table.shown(name).take(positions)) for name in names), strict=True))
    unused = np.flatnonzero(~np.isin(positions, context.fit.frame.positions)).tolist()
    moves = {"First": 1, "Previous": page - 1, "Next": page + 1, "Last": pages}
    buttons = [
        Button(label, context.href(page=target if target > 1 else None))
        for label, target in moves.items()
        if 1 <= target <= pages and target != page
    ]
    header, tones = [row_heading, *map(heading, names)], dict.fromkeys(unused, "quiet unused")
    listing = Listing(header, rows, text_columns=1, tones=tones, id="rows")
    hint = f"{shown}. Click a heading to sort." + (" Rows in italics are not in the model." if unused else "")
    return Card("Rows", [listing], hint, tools=[Buttons(buttons)])


def _order(column: Value, descending: bool) -> np.ndarray:
    """Gaps come last either way."""
    keys = np.where(column.missing, np.nan, column.codes) if isinstance(column, Category) else column.values
    return np.argsort(-keys if descending else keys)


def _number(value: float) -> str:
    """Without separators, as in the file: it may be a year or a code."""
    return plain(value, 7, grouped_from=math.inf)


def _aligned(column: Value, cell: str) -> str:
    return element("span", cell, class_="words") if isinstance(column, Category) else cell


def _cells(column: Value) -> list[str]:
    if isinstance(column, Category):
        texts = [column.levels[code] if code >= 0 else "" for code in column.codes.tolist()]
    else:
        write = {"date": date_text, "logical": lambda v: str(bool(v)).upper(), "number": _number}[column.kind]
        texts = ["" if np.isnan(value) else write(value) for value in column.values.tolist()]
    return [
        _aligned(column, quiet("missing") if gap else shortened(text, _LONGEST_CELL))
        for text, gap in zip(texts, column.missing, strict=True)
    ]
