"""HTML for the blocks that need no Dash component. The page and the report both use it."""

from collections.abc import Sequence

from markupsafe import Markup

from slopewise.figures.theme import Look
from slopewise.views.kit.blocks import (
    Block,
    Button,
    Buttons,
    Card,
    Chart,
    Control,
    Disclosure,
    Group,
    Key,
    Legend,
    Listing,
    Notice,
    Stat,
    Stats,
    Text,
    Upload,
    flatten,
)
from slopewise.views.kit.inline import element, explained, join

_SHAPES = {
    "circle": "M4,0A4,4 0 1,1 0,-4A4,4 0 0,1 4,0Z",
    "triangle-up": "M-5,3.5H5L0,-5Z",
    "square": "M3.8,3.8H-3.8V-3.8H3.8Z",
    "diamond": "M5,0L0,5L-5,0L0,-5Z",
    "triangle-down": "M-5,-3.5H5L0,5Z",
    "cross": "M5,1.6H1.6V5H-1.6V1.6H-5V-1.6H-1.6V-5H1.6V-1.6H5Z",
    "star": "M1.3,-1.7H5.3L2,.7L3.3,4.5L0,2.1L-3.3,4.5L-2,.7L-5.3,-1.7H-1.3L0,-5.6Z",
}
_LINES = {"solid": "M-9,-1.3H9V1.3H-9Z", "dash": "M-9,-1.2H-2V1.2H-9ZM2,-1.2H9V1.2H2Z"}


def is_static(block: Block) -> bool:
    return not any(isinstance(inner, Chart | Control) for inner in flatten([block]))


def blocks_html(blocks: Sequence[Block], look: Look) -> Markup:
    return join(*(block_html(block, look) for block in blocks))


def block_html(block: Block, look: Look) -> Markup:
    match block:
        case Text(text, tone):
            return element("p", text, class_=tone)
        case Buttons(buttons):
            return element("div", *map(button_html, buttons), class_="buttons")
        case Notice():
            return _notice(block, look)
        case Listing():
            return _listing(block)
        case Stats(stats):
            return element("dl", *map(_stat, stats), class_="stats")
        case Legend(keys, title):
            entries = (_key(key, look) for key in keys)
            return element("div", element("span", title, class_="quiet") if title else "", *entries, class_="legend")
        case Upload(key, label, appearance):
            chooser = element("input", type="file", data_upload=key)
            return element("label", label, chooser, class_=f"upload {appearance}")
        case Group(name, blocks):
            return element("div", blocks_html(blocks, look), class_=name)
        case Disclosure(summary, blocks, is_open):
            return element("details", element("summary", summary), blocks_html(blocks, look), open=is_open)
    raise TypeError(f"{type(block).__name__} needs a component.")


def heading_html(card: Card) -> Markup:
    return join(element("h2", card.title) if card.title else "", " ", element("span", card.hint, class_="hint"))


def button_html(button: Button) -> Markup:
    look = "button primary" if button.primary else "button"
    if button.action:
        return element("button", button.label, class_=look, data_action=button.action, data_value=button.value)
    return element("a", button.label, href=button.href, class_=look, download=button.download)


def _notice(notice: Notice, look: Look) -> Markup:
    parts = [element("p", notice.text)]
    if span := notice.span:
        slip = element("mark", span.text[span.start : span.end] or " ")
        before, after = span.text[max(span.start - 60, 0) : span.start], span.text[span.end : span.end + 60]
        parts.append(element("code", before, slip, after, class_="slip"))
    if notice.buttons:
        parts.append(block_html(Buttons(notice.buttons), look))
    return element("div", *parts, class_=f"notice {notice.tone}", role="alert" if notice.refuses else None)


def _listing(listing: Listing) -> Markup:
    left_columns = listing.left_columns

    def row(cells: Sequence[str], tag: str, tone: str = "") -> Markup:
        looks = ("text" if place < left_columns else "" for place in range(len(cells)))
        return element("tr", *(element(tag, c, class_=k) for c, k in zip(cells, looks, strict=True)), class_=tone)

    body = (row(cells, "td", listing.tones.get(place, "")) for place, cells in enumerate(listing.rows))
    head = element("thead", row(listing.header, "th")) if listing.header else ""
    table = element("table", head, element("tbody", *body), id=listing.id)
    return element("div", table, class_="listing", tabindex="0")


def _stat(stat: Stat) -> Markup:
    label = explained(stat.label, stat.meaning) if stat.meaning else stat.label
    return element("div", element("dt", label), element("dd", stat.value, id=stat.id))


def _key(key: Key, look: Look) -> Markup:
    outline = _SHAPES.get(key.style.symbol, _SHAPES["circle"]) if key.mark == "point" else _LINES[key.mark]
    shape = element("path", d=outline, fill=look.colour(key.style.colour))
    box = "-6 -6 12 12" if key.mark == "point" else "-10 -6 20 12"
    return element("span", element("svg", shape, viewBox=box, aria_hidden="true"), key.label)
