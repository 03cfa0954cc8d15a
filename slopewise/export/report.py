"""The report: the screen's own cards, markup and stylesheets in one HTML file that needs no network."""

import base64
import datetime
import mimetypes
import re
from collections.abc import Sequence
from functools import cache
from importlib.resources import files

from markupsafe import Markup

from slopewise.export.pictures import figure_json
from slopewise.export.printed import on_paper, sections
from slopewise.export.provenance import provenance_cards
from slopewise.figures.layers import Box
from slopewise.figures.theme import Figure, Look, styled
from slopewise.stats.model.summary import caveats
from slopewise.version import VERSION
from slopewise.views.kit.blocks import Block, Card, Chart, Disclosure, Group, Notice, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, element, join
from slopewise.views.kit.markup import block_html, heading_html
from slopewise.views.shell.model_bar import headline

_LOOK = Look()
# From export.css. A file cannot ask for its images again, so they are drawn for the sizes that the charts will have.
_CARD_WIDTHS, _FULL_WIDTH = {4: 269, 6: 424}, 890
_CHART_HEIGHTS = {"short": 225, "tall": 340, "full": 480}
_MOST_ABREAST = {"columns": 3, "fit-panels": 3, "small-panels": 6}
_PAGE = Markup("""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=960">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; \
style-src 'unsafe-inline'; img-src data: blob:; font-src data:">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body class="report">
{body}
<script type="application/json" id="figures">{figures}</script>
<script>{plotly}</script>
<script>
const figures = JSON.parse(document.getElementById("figures").textContent);
const config = {{displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: false}};
document.fonts.ready.then(() => document.querySelectorAll(".chart > div").forEach((box, place) => {{
  Plotly.newPlot(box, figures[place].data, {{...figures[place].layout, dragmode: false}}, config);
}}));
</script>
</body>
</html>
""")


def report_html(context: Context) -> bytes:
    figures: list[Figure] = []
    parts = [_title(context, figures)]
    for heading, cards in ({"The data": provenance_cards(context)} | sections(context)).items():
        cells = (_card(card, figures) for card in cards)
        parts.append(element("section", element("h2", heading, class_="part"), *cells))
    return _PAGE.format(
        title=f"{context.fit.formula.text} · {context.table.title}",
        style=_stylesheets(),
        body=element("article", *parts),
        # With no < in it, no text can close the script element.
        figures=Markup(figure_json(figures).decode().replace("<", "\\u003c")),
        plotly=Markup((files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8")),
    ).encode(errors="replace")


def _title(context: Context, figures: list[Figure]) -> Markup:
    model = context.model
    today = datetime.date.today()
    settings: list[str] = [join("Rows where ", code(model.where), ".")] if model.where else []
    settings += [join("Weighted by ", code(model.weights), ".")] if model.weights else []
    settings += [join("Grouped by ", code(model.cluster), ".")] if model.cluster else []
    if kind := model.covariance.adjective:
        settings.append(f"{kind[0].upper()}{kind[1:]} standard errors.")
    notices = [Notice(note, "concern") for note in caveats(context.fit)]
    return element(
        "header",
        element("p", f"Made with Slopewise {VERSION} on {today.day} {today:%B %Y}", class_="quiet"),
        element("h1", str(context.table.title)),
        element("p", code(context.fit.formula.text), class_="model"),
        _blocks([Text(join(*settings, between=" ")), *headline(context), *notices], figures),
    )


def _card(card: Card, figures: list[Figure]) -> Markup:
    tools = _blocks(card.tools, figures)
    panels = sum(isinstance(block, Group) and block.look == "panel" for block in card.blocks)
    body = _blocks(card.blocks, figures, _CARD_WIDTHS.get(card.width, _FULL_WIDTH) / max(panels, 1))
    head = element("div", element("div", heading_html(card), class_="title"), tools, class_="card-head")
    inside = element("section", head if card.title or tools else "", body, class_="card", id=card.id)
    return element("div", inside, class_=f"cell width-{card.width}")


def _blocks(blocks: Sequence[Block], figures: list[Figure], width: float = _FULL_WIDTH) -> Markup:
    """Each chart's figure is added to `figures`, in the order of the page."""

    def render(block: Block, width: float = width) -> Markup:
        match block:
            case Chart(key, figure, alt, size):
                figures.append(styled(figure, _LOOK, Box(width, _CHART_HEIGHTS[size])))
                return element(
                    "div", element("div"), class_=f"chart {size}", role="img", aria_label=alt, data_chart=key
                )
            case Group(look, inner):
                abreast = min(len(inner), _MOST_ABREAST.get(look, 1))
                return element("div", *(render(each, width / abreast) for each in inner), class_=look)
            case Disclosure(summary, inner):
                return element("details", element("summary", summary), *map(render, inner), open=True)
        return block_html(block, _LOOK)

    return join(*map(render, on_paper(blocks)))


@cache
def _stylesheets() -> Markup:
    """In the page's order, with the font and the icon inside them."""
    folder = files("slopewise.assets")

    def inlined(reference: re.Match[str]) -> str:
        kind = mimetypes.guess_type(reference[1])[0] or "font/woff2"
        return f"url(data:{kind};base64,{base64.b64encode((folder / reference[1]).read_bytes()).decode()})"

    sheets = sorted((file for file in folder.iterdir() if file.name.endswith(".css")), key=lambda file: file.name)
    return Markup(re.sub(r"url\(([\w.-]+)\)", inlined, "\n".join(file.read_text(encoding="utf-8") for file in sheets)))
