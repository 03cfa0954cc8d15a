"""What a browser has on its screen. It sends this back with each click, so the server need remember nothing."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson
from dash import Patch, no_update

from slopewise.figures.theme import Figure
from slopewise.views.blocks import Chart

_HELD_WHILE_FILLED = 0.6


@dataclass
class Shown:
    search: str | None = None
    """The address as the browser has it, which may have been refused."""
    state: str | None = None
    """The address of what is drawn, in full."""
    formula: str = ""
    gesture: Any = None
    dark: bool = False
    parts: dict[str, list[int]] = field(default_factory=dict)
    axes: dict[str, list[Any]] = field(default_factory=dict)


class Redraw:
    """Sends only the parts that differ from those shown, and holds axes still."""

    def __init__(self, before: Shown, after: Shown) -> None:
        self.before, self.after = before, after

    def children(self, region: str, parts: Sequence[Any], touched: Sequence[bytes] = ()) -> Any:
        """`touched` holds the ids of controls that the user changed. Their parts are sent again, to reset them."""
        encoded = [orjson.dumps(part, default=_plain, option=orjson.OPT_SERIALIZE_NUMPY) for part in parts]
        self.after.parts[region] = sums = list(map(zlib.crc32, encoded))
        old = self.before.parts.get(region)
        if old is None or len(old) != len(sums):
            return list(map(orjson.Fragment, encoded))
        stale = [i for i, part in enumerate(encoded) if old[i] != sums[i] or any(key in part for key in touched)]
        patch = Patch()
        for index in stale:
            patch[index] = orjson.Fragment(encoded[index])
        return patch.to_plotly_json() if stale else no_update

    def steady(self, chart: Chart) -> Figure:
        """An axis keeps its range for as long as it shows the same thing, and that thing fits and fills it."""
        layout = dict(chart.figure["layout"])
        for name in ("xaxis", "yaxis"):
            axis = layout.get(name, {})
            if "range" not in axis or "tickvals" in axis or f"{name}2" in layout:
                continue
            key, title, (low, high) = f"{chart.key}.{name}", axis["title"]["text"], axis["range"]
            old_title, old_low, old_high = self.before.axes.get(key, (None, low, high))
            widest = min(low, old_low), max(high, old_high)
            if title == old_title and high - low >= _HELD_WHILE_FILLED * (widest[1] - widest[0]):
                low, high = widest
            self.after.axes[key] = [title, low, high]
            layout[name] = axis | {"range": [low, high]}
        return chart.figure | {"layout": layout}


def _plain(value: Any) -> Any:
    return value.to_plotly_json() if hasattr(value, "to_plotly_json") else value.tolist()
