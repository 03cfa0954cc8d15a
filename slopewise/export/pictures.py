"""Charts that stand alone. The page draws titles and legends in HTML, so here they go into the figure."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import orjson

from slopewise.errors import SlopewiseError
from slopewise.export.printed import built, sections
from slopewise.figures.cloud import as_points
from slopewise.figures.frame import inert
from slopewise.figures.layers import Box
from slopewise.figures.theme import INK, MUTED, Figure, Look, Trace, adapted, with_images
from slopewise.views.kit.blocks import Card, Chart, Key, Legend, Text, flatten
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import plain_text
from slopewise.views.shell.screen import view_of

_SLIDE = {"width": 1280, "height": 720}
_IN_NOTEBOOK = 900, 450
_MOST_POINTS_IN_NOTEBOOK = 2000
_LONGEST_TITLE = 80


@dataclass(frozen=True)
class Picture:
    chart: Chart
    title: str
    notes: tuple[str, ...]
    legend: Legend

    def figure(self, slide: bool = False) -> Figure:
        keys = [_key_trace(key) for key in self.legend.keys]
        traces = [trace | {"showlegend": False} for trace in self.chart.figure["data"]]
        look = Look(present=slide)
        drawn = adapted({"data": traces + keys, "layout": self.chart.figure["layout"]}, look)
        size, layout = (20 if slide else 12), drawn["layout"]
        lines = [inert(line, 200) for note in self.notes for line in textwrap.wrap(note, 110, max_lines=2)]
        layout["title"] = {
            "text": inert(self.title, _LONGEST_TITLE),
            "font": {"size": 1.4 * size, "color": INK, "weight": 600},
            "subtitle": {"text": "<br>".join(lines), "font": {"size": 0.9 * size, "color": MUTED}},
            **{"x": 0.02, "xanchor": "left", "y": 1, "yanchor": "top", "pad": {"t": 1.4 * size}},
        }
        margin = layout["margin"]
        layout["margin"] = margin | {"t": margin["t"] + size * (4 + 1.2 * len(lines)), "r": 2 * size}
        layout["margin"] |= {side: margin[side] + size for side in "lb"}
        layout["showlegend"] = bool(keys)
        layout["legend"] = {"title": {"text": inert(self.legend.title, 30)}, "font": {"size": size}}
        layout["legend"] |= {"itemclick": False, "itemdoubleclick": False}
        layout |= {"dragmode": False} | (_SLIDE if slide else {})
        # Plotly takes the legend's room from the plot.
        legend_width = size * (4 + 0.55 * max(len(key["name"]) for key in keys)) if keys else 0
        width, height = _SLIDE.values() if slide else _IN_NOTEBOOK
        return with_images(drawn, look, Box(width - legend_width, height))


def _key_trace(key: Key) -> Trace:
    trace = {"type": "scatter", "x": [None], "y": [None], "name": inert(key.label, 30), "showlegend": True}
    if key.mark == "point":
        return trace | {"mode": "markers", "marker": {"color": key.style.colour, "symbol": key.style.symbol, "size": 9}}
    return trace | {"mode": "lines", "line": {"color": key.style.colour, "dash": key.mark, "width": 2}}


def pictures(context: Context, cards: Iterable[Card]) -> Iterator[Picture]:
    """A chart with no legend in its own card takes an earlier one whose colours it uses."""
    legends: list[Legend] = []
    for card in cards:
        blocks = list(flatten([*card.tools, *card.blocks]))
        own = [block for block in blocks if isinstance(block, Legend) and block.keys]
        legends += own
        for chart, after in pairwise([*blocks, None]):
            if isinstance(chart, Chart):
                borrowed = (legend for legend in legends if _explains(legend, chart))
                notes = [context.fit.formula.text, *([] if card.hint.startswith("Look for") else [card.hint])]
                if isinstance(after, Text) and after.tone == "quiet":
                    notes.append(plain_text(after.text))
                title = chart.alt if len(chart.alt) <= _LONGEST_TITLE else card.title
                yield Picture(chart, title, tuple(notes), own[0] if own else next(borrowed, Legend([])))


def _explains(legend: Legend, chart: Chart) -> bool:
    used = figure_json([trace.get("marker", {}) for trace in chart.figure["data"]]).decode()
    return len(legend.keys) > 1 and all(key.style.colour in used for key in legend.keys)


def slide_json(context: Context) -> bytes:
    """The figure of the current view's chart that the key `chart` names. The browser makes the picture."""
    for picture in pictures(context, built(context, view_of(context).cards(context))):
        if picture.chart.key == context.state.get("chart"):
            return figure_json(picture.figure(slide=True))
    raise SlopewiseError("That plot is no longer in this view. Reload the page.")


def plotly_figures(context: Context) -> dict[str, Any]:
    from plotly import graph_objects

    cards = (card for section in sections(context).values() for card in section)
    return {
        picture.chart.key: graph_objects.Figure(_for_notebook(context, picture)).update_layout(template="none")
        for picture in pictures(context, cards)
    }


def _for_notebook(context: Context, picture: Picture) -> Figure:
    """Nothing redraws an image there, so one that is left fixes the figure's size, lest its dots be stretched."""
    figure = picture.chart.figure
    traces = [as_points(trace, context.table, _MOST_POINTS_IN_NOTEBOOK) for trace in figure["data"]]
    drawn = replace(picture, chart=replace(picture.chart, figure=figure | {"data": traces})).figure()
    if "images" in drawn["layout"]:
        drawn["layout"]["width"], drawn["layout"]["height"] = _IN_NOTEBOOK
    return drawn


def figure_json(figures: Any) -> bytes:
    return orjson.dumps(figures, default=lambda array: array.tolist(), option=orjson.OPT_SERIALIZE_NUMPY)
