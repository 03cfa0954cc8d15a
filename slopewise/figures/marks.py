"""Lines, bands, segments and labels. Each trace's `meta` is the stage at which a presenter reveals it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from slopewise.figures.frame import Axis, inert
from slopewise.figures.theme import FAINT, INK, MUTED, PAPER, WARNING, Style, Trace, faded

Values = np.ndarray | Sequence[float]
_QUIET = {"type": "scatter", "mode": "lines", "hoverinfo": "skip", "showlegend": False, "meta": "line"}


def line(
    xs: Values,
    ys: Values,
    x: Axis,
    y: Axis,
    colour: str = INK,
    *,
    width: float = 2.4,
    dash: str = "solid",
    name: str = "",
) -> Trace:
    trace = _QUIET | {"x": x.place(xs), "y": y.place(ys), "line": {"color": colour, "width": width, "dash": dash}}
    return trace | {"name": inert(name), "showlegend": True} if name else trace


def level_line(height: float, x: Axis, y: Axis, colour: str = FAINT) -> Trace:
    """A dashed horizontal line, long enough for any range that the axis is held at."""
    span = x.high - x.low
    return line([x.low - span, x.high + span], [height, height], x, y, colour, width=1.2, dash="dash") | {
        "meta": "points"
    }


def ribbon(xs: Values, lower: Values, upper: Values, x: Axis, y: Axis, colour: str, opacity: float = 0.16) -> Trace:
    known = ~(np.isnan(lower) | np.isnan(upper))
    xs, lower, upper = (np.asarray(values)[known] for values in (xs, lower, upper))
    return _QUIET | {
        "x": x.place(np.concatenate([xs, xs[::-1]])),
        "y": y.place(np.concatenate([lower, upper[::-1]])),
        "fill": "toself",
        "fillcolor": faded(colour, opacity),
        "line": {"width": 0},
    }


def joined(traces: Sequence[Trace]) -> Trace:
    """Several lines or ribbons as one trace, in the look of the first."""
    return traces[0] | {axis: np.concatenate([np.append(trace[axis], np.nan) for trace in traces]) for axis in "xy"}


def segments(xs: Values, start: Values, end: Values, x: Axis, y: Axis, colour: str = MUTED) -> Trace:
    """A vertical stroke at each x."""
    heights = np.column_stack([start, end, np.full(len(xs), np.nan)]).ravel()
    return line(np.repeat(xs, 3), heights, x, y, faded(colour, 0.55), width=1) | {"meta": "residuals"}


def estimates(
    xs: Values, ys: Values, lower: Values, upper: Values, x: Axis, y: Axis, style: Style, names: Sequence[str]
) -> Trace:
    """Markers with their intervals, which may be NaN."""
    middle = y.place(ys)
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x.place(xs),
        "y": middle,
        "error_y": {
            "array": y.place(upper) - middle,
            "arrayminus": middle - y.place(lower),
            "color": style.colour,
            "thickness": 2.2,
            "width": 5,
        },
        "marker": {"color": style.colour, "symbol": style.symbol, "size": 11, "line": {"color": PAPER, "width": 1.5}},
        "text": [inert(name, 90) for name in names],
        "hovertemplate": f"%{{text}}{y.hover('y')}<extra></extra>",
        "showlegend": False,
        "meta": "line",
    }


def labels(xs: Values, ys: Values, texts: Sequence[str], x: Axis, y: Axis, colour: str = MUTED) -> Trace:
    """Text beside points, on the side that has more room."""
    middle = (x.low + x.high) / 2
    return _QUIET | {
        "mode": "text",
        "x": x.place(xs),
        "y": y.place(ys),
        "text": [f"\xa0\xa0{inert(text, 34)}\xa0\xa0" for text in texts],
        "textposition": ["middle right" if at < middle else "middle left" for at in xs],
        "textfont": {"color": colour, "size": 12},
        "meta": "residuals",
    }


def shaded(start: float, end: float, x: Axis, text: str) -> dict[str, Any]:
    """A layout shape that tints and names a stretch of the x axis."""
    low, high = x.place([start, end]).tolist()
    return {
        "type": "rect",
        "x0": low,
        "x1": high,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "layer": "below",
        "fillcolor": faded(WARNING, 0.09),
        "line": {"width": 0},
        "label": {"text": inert(text), "textposition": "top center", "font": {"color": WARNING, "size": 12}},
    }
