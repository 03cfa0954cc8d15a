"""The parts of the page that never go away."""

from base64 import b64encode
from importlib.resources import files
from typing import Any

from dash import dcc, html
from dash.development.base_component import Component

from slopewise.tables.reading import MAX_FILE_BYTES

# A browser asks for an icon with a URL again whenever the address changes, which is on every click.
_ICON = "data:image/svg+xml;base64," + b64encode((files("slopewise.assets") / "icon.svg").read_bytes()).decode()
INDEX = """<!DOCTYPE html>
<html lang="en">
<head>{%metas%}<title>{%title%}</title><link rel="icon" href="{%icon%}">{%css%}</head>
<body>{%app_entry%}<footer>{%config%}{%scripts%}{%renderer%}</footer></body>
</html>""".replace("{%icon%}", _ICON)


def shell() -> Component:
    named: dict[str, Any] = {"aria-label": "Model"}
    limit: dict[str, Any] = {"data-limit": MAX_FILE_BYTES}
    formula = dcc.Input(id="formula", value="", debounce=True, spellCheck=False, autoComplete="off")
    model_bar = html.Div(
        [
            html.Label([html.Span("Formula", className="unseen"), formula], className="formula"),
            html.Div(id="headline"),
        ],
        className="model-bar",
    )
    return html.Div(
        [
            dcc.Location(id="address", refresh=False),
            dcc.Store(id="shown"),
            dcc.Store(id="painted"),
            dcc.Store(id="gesture"),
            dcc.Store(id="system"),
            html.Header(id="header"),
            html.Aside(id="rail", **named),
            html.Main([model_bar, html.Div(id="lesson"), html.Div(id="notices"), html.Div(id="view")]),
        ],
        id="page",
        **limit,
    )
