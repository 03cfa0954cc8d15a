"""Parts of a figure that become images, once its ranges and its size on the screen are known.

A trace holds one under the key `layer`, which Plotly never sees.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

Range = tuple[float, float]
Recolour = Callable[[str], str]

_MOST_PIXELS = 6_000_000


@dataclass(frozen=True)
class Box:
    """A whole chart's size in CSS pixels, and the device pixels to each of those."""

    width: float = 800
    height: float = 400
    ratio: float = 2

    @classmethod
    def read(cls, text: str) -> Box | None:
        """As the browser writes it: 640x300x1.5."""
        match = re.fullmatch(r"([1-9][0-9]{0,3})x([1-9][0-9]{0,3})x([1-9](?:\.[0-9]{1,3})?)", text)
        return cls(*map(float, match.groups())) if match else None

    def __str__(self) -> str:
        return f"{self.width:g}x{self.height:g}x{self.ratio:g}"


@dataclass(frozen=True)
class Viewport:
    """One panel: its ranges as Plotly has them, its size in device pixels, and the device pixels to a marker's unit."""

    x: Range
    y: Range
    width: int
    height: int
    scale: float

    @classmethod
    def of(cls, layout: dict[str, Any], trace: dict[str, Any], box: Box, magnified: float = 1) -> Viewport:
        x, y = (layout[f"{letter}axis{trace.get(f'{letter}axis', letter)[1:]}"] for letter in "xy")
        margin, ratio = layout["margin"], min(box.ratio, (_MOST_PIXELS / (box.width * box.height)) ** 0.5)
        sides = box.width - margin["l"] - margin["r"], box.height - margin["t"] - margin["b"]
        width, height = (
            max(round(side * ratio * float(np.ptp(axis.get("domain", (0, 1))))), 1)
            for side, axis in zip(sides, (x, y), strict=True)
        )
        return cls(tuple(x["range"]), tuple(y["range"]), width, height, ratio * magnified)


class Layer(Protocol):
    @property
    def swallows_lines(self) -> bool:
        """Whether it may be so solid that a line of its own colour is lost on it."""

    def png(self, view: Viewport, recolour: Recolour) -> str:
        """A data address. `recolour` gives a light colour in the screen's theme."""


def layout_image(trace: dict[str, Any], view: Viewport, recolour: Recolour, order: int) -> dict[str, Any]:
    """Plotly draws only one of two images in the very same place, so `order` changes the height by next to nothing."""
    (left, right), (bottom, top) = view.x, view.y
    layer: Layer = trace["layer"]
    return {
        "source": layer.png(view, recolour),
        "name": "rows" if "customdata" in trace else "backdrop",
        **{"xref": trace.get("xaxis", "x"), "x": left, "sizex": right - left},
        **{"yref": trace.get("yaxis", "y"), "y": top, "sizey": (top - bottom) * (1 + order * 1e-12)},
        "sizing": "stretch",
        "layer": "below",
    }
