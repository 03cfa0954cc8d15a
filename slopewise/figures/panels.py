"""Several panels on one y axis, as one figure."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from slopewise.figures.frame import Axis, figure, inert
from slopewise.figures.theme import FAINT, GRID, INK, MUTED, Figure, Trace, faded

Panel = tuple[str, str, list[Trace]]
"""A title, a few words after it, and the traces."""
# About how many characters of tick labels fit across the figure.
_CHARACTERS, _PHONE_CHARACTERS = 84, 40
_LONGEST_LEVEL = 12


def grid_shape(count: int) -> tuple[int, int]:
    rows = 1 if count < 4 else 2 if count < 9 else 3 if count < 16 else 4
    return rows, -(-count // rows)


def panel_grid(panels: Sequence[Panel], x: Axis | Sequence[Axis], y: Axis) -> Figure:
    """`x` is shared, or one for each panel. The figure also holds itself rearranged for a phone, under `narrow`."""
    rows = -(-len(panels) // 2)
    brief = [(title[:18], note * (len(note) < 5), traces) for title, note, traces in panels]
    narrow = _arranged(brief, x, y, rows, 2, 0.18 / rows, _PHONE_CHARACTERS)
    narrow["layout"]["meta"] = {"height": 60 + 150 * rows}
    return _arranged(panels, x, y, *grid_shape(len(panels)), 0.075, _CHARACTERS) | {"narrow": narrow}


def _arranged(
    panels: Sequence[Panel], x: Axis | Sequence[Axis], y: Axis, rows: int, columns: int, heading: float, characters: int
) -> Figure:
    count, shared = len(panels), isinstance(x, Axis)
    columns = min(columns, count)
    width = 1 / columns
    xs = [x] * columns if isinstance(x, Axis) else x
    base = figure([trace for *_, traces in panels for trace in traces], xs[0], y)
    layout: dict[str, Any] = base["layout"] | {"annotations": [], "shapes": []}
    sparse = {"title": {"text": ""}, "nticks": 5 if count > 4 else 8, "gridcolor": GRID}
    gap = min(0.016, 0.048 / columns)
    for index, own in enumerate(xs):
        column, row = index % columns, (count - 1 - index if shared else index) // columns
        place = {"domain": [column * width + gap, (column + 1) * width - gap], "anchor": _named("y", row)}
        layout[_named("xaxis", index)] = own.layout() | sparse | place | _ticks(own, characters // columns, shared)
    turned = 6 * min(xs[0].tick_characters, _LONGEST_LEVEL) * bool(layout["xaxis"]["tickangle"])
    layout["margin"] = layout["margin"] | {"b": 46 + turned if shared else 26}
    # A panel with an x axis of its own needs room below for that axis's labels.
    below = 0.01 if shared else 0.8 * heading
    for row in range(rows):
        top = 1 - row * (1 + below) / rows
        domain = [top - (1 + below) / rows + below, top - heading]
        layout[_named("yaxis", row)] = base["layout"]["yaxis"] | sparse | {"domain": [max(domain[0], 0), domain[1]]}
    data = []
    for index, (title, note, traces) in enumerate(panels):
        axes = {"xaxis": _named("x", index % len(xs)), "yaxis": _named("y", index // columns)}
        inside = {"xref": f"{axes['xaxis']} domain", "yref": f"{axes['yaxis']} domain"}
        data += [trace | axes for trace in traces]
        text = f"<b>{inert(title, (80 if shared else characters) // columns)}</b>\xa0 {inert(note)}"
        layout["annotations"].append(_words(text, 0, 1, INK, xanchor="left", yanchor="bottom", **inside))
        outline = {"line": {"color": faded(FAINT, 0.5), "width": 1}, "layer": "below"}
        layout["shapes"].append({"type": "rect", "x0": 0, "x1": 1, "y0": 0, "y1": 1} | inside | outline)
    margin, paper = layout["margin"], {"xref": "paper", "yref": "paper"}
    layout["annotations"] += [
        _words(inert(xs[0].title) * shared, 0.5, 0, MUTED, yanchor="bottom", yshift=-margin["b"], **paper),
        _words(inert(y.title), 0, 0.5, MUTED, xanchor="left", xshift=-margin["l"], textangle=-90, **paper),
    ]
    return {"data": data, "layout": layout}


def _ticks(x: Axis, room: int, may_turn: bool) -> dict[str, Any]:
    """Tick labels that stay apart, and under their own panel, which is `room` characters wide."""
    if x.ticks is None:
        return {"nticks": min(max(room // (x.tick_characters + 1), 4), 8), "ticklabeloverflow": "hide past domain"}
    count = len(x.ticks)
    # Labels are centred, so half of each of two neighbours lies between their ticks.
    widest = max(((len(left) + len(right)) / 2 for left, right in pairwise(x.ticks)), default=0)
    if count * (min(widest, x.tick_characters) + 0.5) <= room:
        return {}
    # A turned label is two characters wide, and an upright one says nothing in fewer than five.
    step = -(-count * (2 if may_turn else 5) // room)
    places = range(step // 2, count, step)
    length = _LONGEST_LEVEL if may_turn else room * step // count
    labels = [inert(x.ticks[place], length) for place in places]
    return {"tickvals": list(places), "ticktext": labels, "tickangle": -90 if may_turn else 0}


def _named(axis: str, index: int) -> str:
    return f"{axis}{index + 1}" if index else axis


def _words(text: str, x: float, y: float, colour: str, **placing: Any) -> dict[str, Any]:
    return {"text": text, "x": x, "y": y, "showarrow": False, "font": {"size": 13, "color": colour}, **placing}
