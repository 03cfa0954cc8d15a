"""Axes, and the layout around a figure's traces."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from slopewise.figures.theme import FONT, GRID, INK, MUTED, PAPER, Figure, Trace

_MILLISECONDS_A_DAY = 86_400_000


def inert(text: str, limit: int = 60) -> str:
    """Users' text, shortened, in a form that Plotly shows as typed: it would read tags and %{...} in it."""
    text = text if len(text) <= limit else text[: limit - 1].rstrip() + "…"
    return html.escape(text, quote=False).replace("%{", "%&#123;")


@dataclass(frozen=True)
class Axis:
    """Ranges are set here, never by Plotly, so that they can hold still. `ticks` names the positions 0, 1, 2..."""

    title: str
    low: float
    high: float
    date: bool = False
    ticks: tuple[str, ...] | None = None

    @classmethod
    def around(cls, title: str, *values: np.ndarray | Sequence[float], date: bool = False, pad: float = 0.05) -> Axis:
        ends = [end for part in values if len(part) for end in finite_range(np.asarray(part, dtype=float))]
        low, high = finite_range(np.array(ends or [0.0]))
        low, high = (low, high) if np.isfinite(low) else (0, 0)
        margin = pad * (high - low) or max(abs(low) * 0.05, 0.5)
        return cls(title, low - margin, high + margin, date)

    @classmethod
    def of_levels(cls, title: str, levels: Iterable[str]) -> Axis:
        ticks = tuple(levels)
        return cls(title, -0.5, len(ticks) - 0.5, ticks=ticks)

    @property
    def plotly_unit(self) -> int:
        """Dates are days here, and milliseconds there."""
        return _MILLISECONDS_A_DAY if self.date else 1

    def symmetric(self) -> Axis:
        reach = max(-self.low, self.high)
        return replace(self, low=-reach, high=reach)

    def place(self, values: np.ndarray | Sequence[float]) -> np.ndarray:
        """Values as they are sent: rounded far below a pixel, and a curve that shoots off cut short."""
        span = self.high - self.low
        near = np.clip(np.asarray(values, dtype=float), self.low - 50 * span, self.high + 50 * span)
        if self.date:
            return np.round(near * _MILLISECONDS_A_DAY)
        return np.round(near, min(6 - int(np.floor(np.log10(span))), 300))

    def hover(self, letter: str) -> str:
        return "" if self.ticks else f"<br>{inert(self.title)}: %{{{letter}{'' if self.date else ':,.7~r'}}}"

    @property
    def tick_characters(self) -> int:
        """About how long a tick's label is. Plotly's automargin would measure it, at the cost of a second drawing."""
        if self.ticks:
            return min(max(map(len, self.ticks)), 24)
        if self.date:
            return 8
        reach, step = max(abs(self.low), abs(self.high)), (self.high - self.low) / 6
        digits = max(int(np.log10(reach)), 0) + 1 + max(0, 1 - int(np.floor(np.log10(step))) if step < 1 else 0)
        return min(digits, 7) + (self.low < 0)

    def layout(self) -> dict[str, Any]:
        axis: dict[str, Any] = {
            "title": {"text": inert(self.title), "font": {"size": 13}, "standoff": 9},
            "type": "date" if self.date else "linear",
            "range": [float(end) * self.plotly_unit for end in (self.low, self.high)],
            "tickfont": {"size": 12},
            "ticklabelstandoff": 4,
            # With these fixed, Plotly need not measure each label.
            "tickangle": 0,
            "ticklabeloverflow": "allow",
            "ticks": "",
            "gridcolor": GRID,
            "zeroline": False,
            "fixedrange": True,
        }
        if self.ticks is None:
            return axis
        labels = [inert(tick, 24 if len(self.ticks) <= 8 else 12) for tick in self.ticks]
        return axis | {"tickvals": list(range(len(labels))), "ticktext": labels, "showgrid": False}


def finite_range(values: np.ndarray) -> tuple[float, float]:
    low, high = values.min(), values.max()
    if not (np.isfinite(low) and np.isfinite(high)):
        finite = values[np.isfinite(values)]
        low, high = (finite.min(), finite.max()) if len(finite) else (np.nan, np.nan)
    return float(low), float(high)


def figure(traces: Iterable[Trace], x: Axis, y: Axis, **layout: Any) -> Figure:
    """`layout` adds to the standard one, or replaces its entries."""
    traces = list(traces)
    crowded = x.ticks is not None and len(x.ticks) > 1 and len(x.ticks) * min(x.tick_characters, 12) > 70
    standard = {
        "xaxis": x.layout() | {"tickangle": -40 if crowded else 0},
        "yaxis": y.layout(),
        "margin": {
            "l": (39 if y.title else 14) + 7 * y.tick_characters,
            "r": 10,
            "t": 6,
            "b": 46 + (4 * min(x.tick_characters, 12) if crowded else 0),
        },
        "font": {"family": FONT, "color": MUTED, "size": 12},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": INK, "bordercolor": INK, "font": {"family": FONT, "color": PAPER, "size": 12}},
        "dragmode": "lasso" if any("customdata" in trace for trace in traces) else False,
    }
    return {"data": traces, "layout": standard | layout}
