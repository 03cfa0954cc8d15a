"""Each column at a glance."""

from collections.abc import Sequence

from markupsafe import Markup

from slopewise.counting import counted
from slopewise.explain.naming import titled
from slopewise.explain.numbers import fixed, integer, plain
from slopewise.stats.diagnostics.describing import Description, correlation, describe
from slopewise.tables.values import Numbers, date_text
from slopewise.views.kit.blocks import Block, Card, Group, Listing, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element, explained, join, quiet, strong

_COLUMNS_A_PAGE = 25
# The kinds that the page shows, as the reader's option spells them.
_READ_AS = {"number": "number", "category": "category", "date": "date", "label": "text"}
_CORRELATION = (
    "From −1 to 1: how closely the two follow a straight line, on the rows used. "
    "It misses curves, and ignores the other columns."
)


def column_page(context: Context) -> tuple[Sequence[str], list[Block]]:
    """The columns in sight, and the control that pages through a wide table."""
    names, paging = context.page("columns", "Columns", context.table.names, _COLUMNS_A_PAGE)
    return names, [Group("toolbar", paging)] if paging else []


@card_with_id("columns")
def columns_card(context: Context) -> Card:
    names, tools = column_page(context)
    response = context.fit.formula.response
    header = [
        "Column",
        "Kind",
        "Distribution",
        "Values",
        "Missing",
        explained(f"Correlation with {response}", _CORRELATION),
    ]
    listing = Listing(header, [_row(context, name) for name in names], text_columns=4, id="columns")
    return Card("Columns", [listing], "Click a kind to change it", tools=tools)


def _row(context: Context, name: str) -> list[str]:
    table, fit = context.table, context.fit
    column = table.shown(name)
    described = context.workspace.remember(
        (context.dataset.key, "described", name), lambda: describe(column), lambda _: 0
    )
    with_response = ""
    if isinstance(column, Numbers) and table.kind(name) in ("number", "date") and name != str(fit.formula.response):
        with_response = fixed(correlation(column.take(fit.frame.rows), fit.frame.y), 2)
    meaning = titled("" if table.label(name).lower() == name.lower() else table.label(name), table.unit(name)).strip()
    if name in table.doubts:
        meaning = f"{meaning} (in doubt)" if meaning else "in doubt"
    return [
        join(strong(name), " ", quiet(meaning)),
        _kind_links(context, name),
        "" if table.kind(name) == "label" else _sparkline(described),
        _range_or_levels(context, name, described),
        integer(described.missing) if described.missing else quiet(integer(0)),
        with_response,
    ]


def _kind_links(context: Context, name: str) -> str:
    current = context.table.kind(name)
    if name not in map(str, context.dataset.reading.frame.columns):
        return current
    links = (
        element("strong", kind)
        if kind == current and name not in context.table.doubts
        else element("a", kind, href=context.href({f"read.kind.{name}": option}), aria_label=f"Read {name} as a {kind}")
        for kind, option in _READ_AS.items()
    )
    return element("span", *links, class_="kinds")


def _sparkline(described: Description) -> Markup:
    if not described.bars.any():
        return Markup()
    width = min(100 / len(described.bars), 16)
    heights = 18 * described.bars / described.bars.max()
    outline = "".join(
        f"M{place * width:.1f},18v-{max(height, 0.8):.1f}h{width - 1:.1f}V18Z"
        for place, height in enumerate(heights.tolist())
        if height
    )
    return element("svg", element("path", d=outline), viewBox="0 0 100 18", class_="bars", aria_hidden="true")


def _range_or_levels(context: Context, name: str, described: Description) -> str:
    if described.range:
        ends = map(date_text if context.table.kind(name) == "date" else plain, described.range)
        return join(*dict.fromkeys(ends), between=" to ")
    examples = ", ".join(described.levels[:4])
    examples = examples if len(described.levels) <= 4 and len(examples) <= 36 else examples[:36] + "…"
    return join(counted(len(described.levels), "value"), " ", quiet(examples)) if described.levels else quiet("none")
