"""Every row as a dot in a palette image, at the screen's own resolution.

Rows are counted by pixel and each count is stamped as a dot, so beyond the counting the cost is bounded by the pixels.
"""

import base64
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from PIL import Image

from slopewise.figures.frame import Axis
from slopewise.figures.layers import Range, Recolour, Viewport
from slopewise.figures.symbols import stamp
from slopewise.figures.theme import INK, MUTED, Style
from slopewise.stats.linalg.row_blocks import LIGHT_BLOCK_ROWS, map_row_blocks

MAX_POINTS = 100
"""Above this many rows, an image is drawn sooner than SVG points."""
OPACITY = 0.68

# Of each colour's shades, the first few are the soft edge of a dot, `_WHOLE` is one row, and the rest are piles.
_SHADES, _WHOLE = 16, 4
_LONE_SIZE, _LONE_REACH = 4, 10
_SHAPED_SIZE = 4.5
_FULL_SIZE_ROWS = 300
_STYLE_BITS = 8
_CROWD = 1500


def along(values: np.ndarray, axis: Axis, ends: Range, pixels: float) -> np.ndarray:
    """Values as pixels from the first of the `ends`."""
    start, end = (limit / axis.plotly_unit for limit in ends)
    scaled = np.subtract(values, start, dtype=float)
    scaled *= pixels / (end - start)
    return scaled


def _binned(scaled: np.ndarray, count: int) -> np.ndarray:
    """Pixels are 1 to `count`. NaN, and whatever is off the axis, falls in the border around them."""
    scaled += 1
    return np.fmin(np.fmax(scaled, 0, out=scaled), count + 1, out=scaled).astype(np.intp)


@dataclass(frozen=True, eq=False)
class Dots:
    """`codes` index `styles`, where -1 is the last. `positions` gives the table's rows for some of the dots."""

    xs: np.ndarray
    ys: np.ndarray
    x: Axis
    y: Axis
    positions: Callable[[np.ndarray], np.ndarray]
    size: float
    styles: Sequence[Style] = (Style(),)
    codes: np.ndarray | None = None
    labels: Sequence[str] = ()
    smallest: float = 2

    @property
    def swallows_lines(self) -> bool:
        return len(self.xs) > _CROWD

    def size_among(self, count: int) -> float:
        return float(max(self.size * min(_FULL_SIZE_ROWS / max(count, 1), 1) ** 0.22, self.smallest))

    def png(self, view: Viewport, recolour: Recolour) -> str:
        rows, columns, counts, tops = self._occupied(view)
        size = self.size_among(int(counts.sum()))
        border = int(max(size, _LONE_SIZE) * view.scale) + 2
        stride = view.width + 2 * border
        places = (rows + border) * stride + columns + border
        cover = np.zeros((view.height + 2 * border) * stride, np.float32)
        top = np.zeros(len(cover), np.uint32)
        for chosen, symbol, diameter in self._kinds(rows, columns, counts, tops, size, view.scale):
            at, weights, ranks = places[chosen], counts[chosen], tops[chosen]
            for down, across, share in stamp(symbol, round(diameter * view.scale, 1)):
                moved = at + (down * stride + across)
                np.add.at(cover, moved, weights * np.float32(share))
                if self.codes is not None:
                    # A dot's soft edge gives way to the body of any other.
                    np.maximum.at(top, moved, ranks | np.uint32((share > 0.5) << 31))
        colours = list(dict.fromkeys(style.colour for style in self.styles))[: 256 // _SHADES]
        first_shades = [colours.index(s.colour) * _SHADES if s.colour in colours else 0 for s in self.styles]
        inked = np.flatnonzero(cover > 0.5 / _WHOLE)
        pixels = np.zeros(len(cover), np.uint8)
        pixels[inked] = _shades(cover[inked]) + np.array(first_shades, np.uint8)[top[inked].astype(np.uint8)]
        depth = 0.55 if self.codes is None else 0.4
        palette = np.concatenate([_ramp(recolour(colour), recolour(INK), depth) for colour in colours])
        return _encoded(pixels.reshape(-1, stride)[border:-border, border:-border], palette)

    def _occupied(self, view: Viewport) -> tuple[np.ndarray, ...]:
        """The row and column of each pixel that has dots, their count, and the rank of the one on top.

        A rank is random, so that no group is always on top, and ends in the bits of its dot's style.
        """
        stride, cells = view.width + 2, (view.width + 2) * (view.height + 2)
        pixels = np.empty(len(self.xs), np.intp)

        def locate(blocks: list[slice]) -> None:
            for block in blocks:
                down = _binned(along(self.ys[block], self.y, view.y[::-1], view.height), view.height)
                down *= stride
                np.add(down, _binned(along(self.xs[block], self.x, view.x, view.width), view.width), out=pixels[block])

        map_row_blocks(len(pixels), locate, LIGHT_BLOCK_ROWS)
        counts = np.bincount(pixels, minlength=cells).reshape(-1, stride)
        counts[[0, -1]] = counts[:, [0, -1]] = 0
        occupied = np.flatnonzero(counts > 0)
        tops = np.zeros(cells, np.uint32)
        if self.codes is not None:
            styles = np.minimum(self.codes.astype(np.uint8), len(self.styles) - 1)
            np.maximum.at(tops, pixels, np.resize(_random_ranks(), len(pixels)) | styles)
        rows, columns = np.divmod(occupied, stride)
        return rows - 1, columns - 1, counts.ravel()[occupied].astype(np.float32), tops[occupied]

    def _kinds(
        self, rows: np.ndarray, columns: np.ndarray, counts: np.ndarray, tops: np.ndarray, size: float, scale: float
    ) -> Iterator[tuple[np.ndarray, str, float]]:
        """Which pixels take each symbol and diameter. Large dots have shapes, and lone ones are never tiny."""
        if size >= _SHAPED_SIZE:
            styles = tops.astype(np.uint8)
            for index in np.unique(styles).tolist():
                yield styles == index, self.styles[index].symbol, size
            return
        reach = max(round(_LONE_REACH * scale), 1)
        stride = columns.max(initial=0) // reach + 3
        cells = (rows // reach + 1) * stride + columns // reach + 1
        own = np.bincount(cells, counts, minlength=cells.max(initial=0) + stride + 2)
        near = np.sum([np.roll(own, down * stride + across) for down in (-1, 0, 1) for across in (-1, 0, 1)], axis=0)
        lone = near[cells] <= 3
        yield ~lone, "circle", size
        yield lone, "circle", max(size, _LONE_SIZE)


@dataclass(frozen=True, eq=False)
class Strokes:
    """A vertical stroke for each row."""

    xs: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    x: Axis
    y: Axis
    swallows_lines = False

    def png(self, view: Viewport, recolour: Recolour) -> str:
        known = ~np.isnan(self.starts + self.ends)
        wide = max(round(view.width / view.scale), 1)
        columns, cells = _binned(along(self.xs[known], self.x, view.x, wide), wide), (wide + 2) * (view.height + 2)
        upper, lower = (
            _binned(along(pick(self.starts, self.ends)[known], self.y, view.y[::-1], view.height), view.height)
            for pick in (np.maximum, np.minimum)
        )
        begun, ended = (np.bincount(rows * (wide + 2) + columns, minlength=cells) for rows in (upper, lower))
        counts = np.cumsum((begun - ended).reshape(-1, wide + 2), axis=0)[1:-1, 1:-1]
        palette = np.array([[*bytes.fromhex(recolour(MUTED)[1:]), alpha] for alpha in (0, 60, 80, 95)], np.uint8)
        pixels = counts.clip(max=len(palette) - 1).astype(np.uint8)
        return _encoded(pixels[:, np.arange(view.width) * wide // view.width], palette)


@lru_cache(maxsize=1)
def _random_ranks() -> np.ndarray:
    return np.random.default_rng(0).integers(1, 1 << (31 - _STYLE_BITS), 100_003, np.uint32) << _STYLE_BITS


def _shades(cover: np.ndarray) -> np.ndarray:
    """Linear up to one dot, and then logarithmic up to the deepest pile."""
    piled = np.log(np.maximum(cover, 1)) * np.float32((_SHADES - 1 - _WHOLE) / np.log(cover.max(initial=12)))
    return (np.minimum(cover, 1) * _WHOLE + piled + 0.5).astype(np.uint8)


@lru_cache(maxsize=64)
def _ramp(colour: str, ink: str, depth: float) -> np.ndarray:
    """(shade, RGBA). A pile turns opaque, and goes `depth` of the way towards the ink."""
    shades, last = np.arange(_SHADES), _SHADES - 1
    own, deep = (np.array(list(bytes.fromhex(each[1:7])), float) for each in (colour, ink))
    towards = np.interp(shades, [_WHOLE + 3, last], [0, depth])[:, None]
    alpha = np.interp(shades, [0, _WHOLE, last - 3], [0, OPACITY, 1])
    return np.column_stack([own + towards * (deep - own), 255 * alpha]).round().astype(np.uint8)


def _encoded(pixels: np.ndarray, palette: np.ndarray) -> str:
    image, file = Image.fromarray(np.ascontiguousarray(pixels)), io.BytesIO()
    image.putpalette(palette.tobytes(), "RGBA")
    image.save(file, "PNG", compress_level=2)
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
