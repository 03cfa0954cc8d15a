"""Several panels on shared axes, as one figure."""

from collections.abc import Sequence
from typing import Any

from slopewise.figures.frame import Axis, figure, inert
from slopewise.figures.theme import FAINT, GRID, INK, MUTED, Figure, Trace, faded

Panel = tuple[str, str, list[Trace]]
"""A title, a few words after it, and the traces."""


def grid_shape(count: int) -> tuple[int, int]:
    rows = 1 if count < 4 else 2 if count < 9 else 3 if count < 16 else 4
    return rows, -(-count // rows)


def panel_grid(panels: Sequence[Panel], x: Axis, y: Axis) -> Figure:
    """The figure also holds itself rearranged for a phone, under `narrow`."""
    rows = -(-len(panels) // 2)
    narrow = _arranged(
        [(title[:18], note * (len(note) < 5), traces) for title, note, traces in panels], x, y, rows, 2, 0.18 / rows
    )
    narrow["layout"]["meta"] = {"height": 60 + 150 * rows}
    return _arranged(panels, x, y, *grid_shape(len(panels)), 0.075) | {"narrow": narrow}


def _arranged(panels: Sequence[Panel], x: Axis, y: Axis, rows: int, columns: int, heading: float) -> Figure:
    count = len(panels)
    columns = min(columns, count)
    width, height = 1 / columns, 1 / rows
    base = figure([trace for *_, traces in panels for trace in traces], x, y)
    layout: dict[str, Any] = base["layout"] | {"annotations": [], "shapes": []}
    sparse = {"title": {"text": ""}, "nticks": 5 if count > 4 else 8, "gridcolor": GRID}
    # Room for the last tick label of one panel and the first of the next.
    gap = min(0.016, 0.048 / columns)
    for column in range(columns):
        lowest = (count - 1 - column) // columns
        place = {"domain": [column * width + gap, (column + 1) * width - gap], "anchor": _named("y", lowest)}
        layout[_named("xaxis", column)] = base["layout"]["xaxis"] | sparse | place
    for row in range(rows):
        domain = [1 - (row + 1) * height + (row < rows - 1) * 0.01, 1 - row * height - heading]
        layout[_named("yaxis", row)] = base["layout"]["yaxis"] | sparse | {"domain": [max(domain[0], 0), domain[1]]}
    data = []
    for index, (title, note, traces) in enumerate(panels):
        axes = {"xaxis": _named("x", index % columns), "yaxis": _named("y", index // columns)}
        inside = {"xref": f"{axes['xaxis']} domain", "yref": f"{axes['yaxis']} domain"}
        data += [trace | axes for trace in traces]
        text = f"<b>{inert(title, 80 // columns)}</b>\xa0 {inert(note)}"
        layout["annotations"].append(_words(text, 0, 1, INK, xanchor="left", yanchor="bottom", **inside))
        outline = {"line": {"color": faded(FAINT, 0.5), "width": 1}, "layer": "below"}
        layout["shapes"].append({"type": "rect", "x0": 0, "x1": 1, "y0": 0, "y1": 1} | inside | outline)
    margin, paper = layout["margin"], {"xref": "paper", "yref": "paper"}
    layout["annotations"] += [
        _words(inert(x.title), 0.5, 0, MUTED, yanchor="bottom", yshift=-margin["b"], **paper),
        _words(inert(y.title), 0, 0.5, MUTED, xanchor="left", xshift=-margin["l"], textangle=-90, **paper),
    ]
    return {"data": data, "layout": layout}


def _named(axis: str, index: int) -> str:
    return f"{axis}{index + 1}" if index else axis


def _words(text: str, x: float, y: float, colour: str, **placing: Any) -> dict[str, Any]:
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": {"size": 13, "color": colour}, **placing}
