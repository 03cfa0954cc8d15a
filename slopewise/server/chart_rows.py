"""What the page asks about a chart whose rows are an image: a sharper image, or the rows that the user points at."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.figures.layers import Box, Viewport
from slopewise.figures.pointing import lassoed, pointed_at
from slopewise.figures.theme import Figure, Look, Trace, adapted, with_images
from slopewise.state import MAX_ROW_IDS
from slopewise.views.kit.blocks import Chart, Later
from slopewise.views.kit.context import Context
from slopewise.views.kit.staging import charts
from slopewise.views.shell.screen import PLOTTED_BYTES_A_ROW, screen_of

_MOST_CORNERS = 5000
_GONE = "That plot is no longer in this view. Reload the page."


@dataclass(frozen=True)
class Question:
    """A chart as one browser has it, which may be zoomed, and the pointer's path over one of its panels."""

    chart: str
    look: Look
    box: Box
    ranges: dict[str, list[float]]
    panel: str
    path: np.ndarray

    @classmethod
    def read(cls, sent: Any) -> Question:
        try:
            look = Look(bool(sent["look"]["dark"]), bool(sent["look"]["present"]), bool(sent["look"]["narrow"]))
            ranges = {name: [float(low), float(high)] for name, (low, high) in sent["ranges"].items()}
            box, path = Box.read(sent["box"]), np.array(sent.get("path", [[0, 0]]), float).reshape(-1, 2)
            spans = [high - low for low, high in ranges.values()]
            if box and all(1e-300 < span < np.inf for span in spans) and 0 < len(path) <= _MOST_CORNERS:
                panel = str(sent.get("panel"))
                return cls(str(sent["chart"]), look, box, ranges, panel, np.nan_to_num(path).clip(-1, 2))
        except AttributeError, KeyError, TypeError, ValueError:
            pass
        raise SlopewiseError("The request does not describe a plot. Reload the page.")

    def figure(self, context: Context) -> Figure:
        size = PLOTTED_BYTES_A_ROW * context.fit.nobs
        chart = context.remember(("chart", context.state, self.chart), lambda: _chart(context, self.chart), size)
        figure = adapted(chart.figure, self.look)
        for name, ends in self.ranges.items():
            if name[1:5] == "axis" and name in figure["layout"]:
                figure["layout"][name]["range"] = ends
        return figure

    def clouds(self, context: Context) -> list[tuple[Trace, Viewport]]:
        """Those of the panel whose rows may be picked."""
        figure = self.figure(context)
        return [
            (trace, Viewport.of(figure["layout"], trace, self.box))
            for trace in figure["data"]
            if {"layer", "customdata"} <= trace.keys()
            if trace.get("xaxis", "x") + trace.get("yaxis", "y") == self.panel
        ]


def _chart(context: Context, key: str) -> Chart:
    """Late cards are slow, so they are built last, and only until the chart is found."""
    for card in sorted(screen_of(context.workspace, context.state).cards, key=lambda card: isinstance(card, Later)):
        for chart in charts(context.built(card)):
            if chart.key == key:
                return chart
    raise SlopewiseError(_GONE)


def _images(context: Context, question: Question) -> dict[str, Any]:
    return {"images": with_images(question.figure(context), question.look, question.box)["layout"].get("images", [])}


def _nearest(context: Context, question: Question) -> dict[str, Any]:
    found = (pointed_at(trace, view, question.path[0], context.table) for trace, view in question.clouds(context))
    return next((asdict(row) for row in found if row), {})


def _lasso(context: Context, question: Question) -> dict[str, Any]:
    positions: list[int] = []
    for trace, view in question.clouds(context) if len(question.path) > 2 else ():
        inside = lassoed(trace["layer"], view, question.path)
        if len(inside) > MAX_ROW_IDS:
            raise SlopewiseError(
                f"That lasso holds {len(inside):,} rows, and at most {MAX_ROW_IDS:,} can be marked. "
                "Draw a smaller one, or use a row filter."
            )
        positions += trace["layer"].positions(inside).tolist() if len(inside) else []
    return {"positions": positions}


ANSWERS: dict[str, Callable[[Context, Question], dict[str, Any]]] = {
    "images": _images,
    "nearest": _nearest,
    "lasso": _lasso,
}
