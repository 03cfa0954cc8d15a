"""A screen as it goes to the browser: only the parts that differ from those shown, with stable axes."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import orjson
from dash import Patch, no_update

from slopewise.callbacks.parts import Outline, Part, mend
from slopewise.components.cards import Renderer
from slopewise.components.markup import markup
from slopewise.figures.theme import Figure, Look
from slopewise.stats.linalg.row_blocks import together
from slopewise.views.kit.blocks import Chart
from slopewise.views.shell.screen import Screen

REGIONS = ("header", "rail", "headline", "lesson", "notices", "view")
_LEAST_SHARE_OF_AXIS = 0.6


class Drawing:
    def __init__(
        self, screen: Screen, look: Look, old_axes: Mapping[str, list[Any]], refused_text: Mapping[str, str]
    ) -> None:
        self._old_axes, self._data = old_axes, screen.state.data
        self.axes: dict[str, list[Any]] = {}
        render = Renderer(look, self._with_stable_axes, refused_text)
        # A card may have an image of every row to draw.
        rows = screen.context.fit.nobs if screen.context else 0
        regions = (
            [markup(screen.header)],
            [part for section in screen.rail for part in render.blocks([section])],
            *map(render.blocks, (screen.headline, screen.lesson, screen.notices)),
            together(rows, [partial(render.card, card) for card in screen.cards]),
        )
        self._parts = {name: list(map(Part.of, parts)) for name, parts in zip(REGIONS, regions, strict=True)}
        self.outlines = {name: [part.outline for part in parts] for name, parts in self._parts.items()}

    def children(self, region: str, old: Sequence[Outline] | None, touched: Sequence[str]) -> Any:
        """A region's children, whole or as a patch against the `old` outlines.

        `touched` holds the keys of controls that the user changed. They are sent again, to reset them.
        """
        parts = self._parts[region]
        if old is None or len(old) != len(parts):
            return [orjson.Fragment(part.encoded) for part in parts]
        patch = Patch()
        mend(patch, parts, old, [orjson.dumps({"control": key}) for key in touched])
        changes = patch.to_plotly_json()
        return changes if changes["operations"] else no_update

    def _with_stable_axes(self, chart: Chart) -> Figure:
        """An axis with the same table and title only widens, unless the new data would fill too little of it."""
        layout = dict(chart.figure["layout"])
        for name in ("xaxis", "yaxis"):
            axis = layout.get(name, {})
            if "range" not in axis or "tickvals" in axis or "domain" in axis:
                continue
            key, title, (low, high) = f"{self._data}.{chart.key}.{name}", axis["title"]["text"], axis["range"]
            old_title, old_low, old_high = self._old_axes.get(key, (None, low, high))
            widest = min(low, old_low), max(high, old_high)
            if title == old_title and high - low >= _LEAST_SHARE_OF_AXIS * (widest[1] - widest[0]):
                low, high = widest
            self.axes[key] = [title, low, high]
            layout[name] = axis | {"range": [low, high]}
        return chart.figure | {"layout": layout}
