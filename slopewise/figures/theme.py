"""The one theme. Figures are built in the light colours, and `styled` adapts them to the screen."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl

import numpy as np

from slopewise.figures.layers import Box, Viewport, layout_image

Figure = dict[str, Any]
Trace = dict[str, Any]

INK = "#1a2030"
MUTED = "#566076"
FAINT = "#a9b3c7"
GRID = "#eceff5"
PAPER = "#ffffff"
POINT = "#4a5b7d"
ACCENT = "#3347cc"
WARNING = "#b45309"
MARKED = "#d6177a"
# The first eight follow Okabe and Ito, darkened where a line would be weak on white. The rest differ in lightness too.
COLOURS = (
    "#0072b2", "#d55e00", "#009e73", "#b4538f", "#b98600", "#3d9bd1", "#6b4fbb", "#6d6d6d",
    "#6b3410", "#b3122b", "#6f9e00", "#004d47", "#17206b",
)  # fmt: skip
LOW_TO_HIGH = ("#2f9bd0", "#7a52b3", "#d55e00")
SYMBOLS = ("circle", "triangle-up", "square", "diamond", "triangle-down", "cross", "star")
FONT = "Inter, system-ui, -apple-system, Segoe UI, sans-serif"

_DARK = {
    INK: "#eef1f8", MUTED: "#aab4c8", FAINT: "#5a6784", GRID: "#262e40", PAPER: "#171d2b", POINT: "#9fb0d3",
    ACCENT: "#8fa0ff", WARNING: "#f5b04c", MARKED: "#ff6fb5", "#0072b2": "#4aa8e8", "#d55e00": "#f58a3c",
    "#009e73": "#2cc79b", "#b4538f": "#df8fc0", "#b98600": "#e6c04a", "#3d9bd1": "#9ad7f7", "#6b4fbb": "#ab94f0",
    "#6d6d6d": "#b5b5b5", "#7a52b3": "#ab8ae6", "#6b3410": "#a87c55", "#b3122b": "#f2505f", "#6f9e00": "#b5e04a",
    "#004d47": "#2b8f94", "#17206b": "#6470f5",
}  # fmt: skip
_PROJECTED, _PROJECTED_MARKER = 1.6, 1.4
_PHONE_LABEL = 32


@dataclass(frozen=True)
class Look:
    dark: bool = False
    present: bool = False
    narrow: bool = False
    boxes: str = ""
    """The charts' sizes as the browser last gave them, as in model=640x300x2&qq=300x165x2."""

    def box(self, key: str) -> Box:
        """A chart that is new to the screen gets a rough image, and the browser then asks for a sharp one."""
        return Box.read(dict(parse_qsl(self.boxes)).get(key, "")) or Box(600, 300, 1)

    def colour(self, light: str) -> str:
        """Colours are #rrggbb, or #rrggbbaa."""
        return _DARK.get(light[:7], light[:7]) + light[7:] if self.dark else light


@dataclass(frozen=True)
class Style:
    """A group's colour, and its shape for those who cannot tell the colours apart."""

    colour: str = POINT
    symbol: str = "circle"


def style_of(group: int) -> Style:
    return Style(COLOURS[group % len(COLOURS)], SYMBOLS[group % len(SYMBOLS)])


def faded(colour: str, opacity: float) -> str:
    return f"{colour}{round(opacity * 255):02x}"


def styled(figure: Figure, look: Look, box: Box | None = None) -> Figure:
    """A copy of the figure for this screen: dark, projected or narrow, with its layers as images that fit `box`."""
    return with_images(adapted(figure, look), look, box or Box())


def adapted(figure: Figure, look: Look) -> Figure:
    """The same, with its layers still to be drawn."""

    def adapt(value: Any, key: str, parent: str) -> Any:
        kind = type(value)
        if kind is dict:
            return {name: adapt(inner, name, key) for name, inner in value.items()}
        if key.endswith("color") and kind in (str, list):
            return _css(value, look) if kind is str else [_css(colour, look) for colour in value]
        if key == "colorscale":
            return [[stop, _css(colour, look)] for stop, colour in value]
        if kind is list and value and type(value[0]) is dict:
            return [adapt(inner, key, parent) for inner in value]
        return _projected(value, key, parent) if look.present and kind in (int, float) else value

    chosen = figure.get("narrow", figure) if look.narrow else figure
    # On a phone, a lasso would take the drag that scrolls the page.
    layout = chosen["layout"] | ({"dragmode": False} if look.narrow else {})
    traces = [trace for trace in chosen["data"] if not (look.narrow and _is_long_label(trace))]
    return adapt({"data": traces, "layout": layout}, "", "")


def with_images(figure: Figure, look: Look, box: Box) -> Figure:
    """`figure` is already adapted to `look`."""
    traces, layout = figure["data"], figure["layout"]
    if not any("layer" in trace for trace in traces):
        return figure
    magnified = _PROJECTED_MARKER if look.present else 1
    images = [
        layout_image(trace, Viewport.of(layout, trace, box, magnified), look.colour, order)
        for order, trace in enumerate(traces)
        if "layer" in trace
    ]
    # Plotly draws the grid over an image. This is the grid's colour on paper, and next to nothing on dots.
    grid = {"gridcolor": _css(faded(POINT, 0.11), look)}
    layout = layout | {name: axis | grid for name, axis in layout.items() if name[1:5] == "axis"}
    layout |= {"images": images, "hoverdistance": 6, "meta": layout.get("meta", {}) | {"box": str(box)}}
    data = [_casing(trace, traces[at + 1 :], look) if "layer" in trace else trace for at, trace in enumerate(traces)]
    return {"data": data, "layout": layout}


def _casing(layered: Trace, later: list[Trace], look: Look) -> Trace:
    """In an image's place among the traces goes a pale edge for the lines over it, where they need one."""
    panel = {key: layered[key] for key in ("xaxis", "yaxis") if key in layered}
    lines = [
        trace
        for trace in (later if layered["layer"].swallows_lines else ())
        if trace.get("mode") == "lines" and trace.get("line", {}).get("width", 0) >= 1.5
        if all(trace.get(key) == name for key, name in panel.items())
    ]
    width = max((trace["line"]["width"] for trace in lines), default=0) + 2.4
    return panel | {
        "type": "scatter",
        "mode": "lines",
        **{axis: np.concatenate([[], *(np.append(trace[axis], np.nan) for trace in lines)]) for axis in "xy"},
        "line": {"color": _css(faded(PAPER, 0.85), look), "width": width},
        "hoverinfo": "skip",
        "showlegend": False,
        "meta": layered["meta"],
    }


def _is_long_label(trace: Trace) -> bool:
    return trace.get("mode") == "text" and any(len(text) > _PHONE_LABEL for text in trace["text"])


@lru_cache(maxsize=1024)
def _css(light: str, look: Look) -> str:
    colour = look.colour(light)
    if len(colour) != 9 or colour[0] != "#":
        return colour
    red, green, blue, alpha = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{alpha / 255:.2f})"


def _projected(size: float, key: str, parent: str) -> float:
    if key == "size":
        return max(size * _PROJECTED_MARKER, 9) if parent == "marker" else 18 if parent == "tickfont" else 24
    if (key, parent) == ("width", "line") or key == "thickness":
        return max(size * _PROJECTED, 3) if size else 0
    return round(size * _PROJECTED) if parent == "margin" or key in ("xshift", "yshift") else size
