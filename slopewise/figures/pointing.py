"""Which rows of an image are under the pointer, or inside a lasso. Places are shares of a panel, from its top left."""

from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw

from slopewise.explain.numbers import plain
from slopewise.figures.frame import Axis
from slopewise.figures.layers import Range, Viewport
from slopewise.figures.raster import Dots, along
from slopewise.figures.theme import Trace
from slopewise.tables.table import Table
from slopewise.tables.values import date_text

_REACH = 8


@dataclass(frozen=True)
class Pointed:
    position: int
    place: tuple[float, float]
    lines: list[str]
    """Its name, and then its values, as plain text."""


def pointed_at(trace: Trace, view: Viewport, place: np.ndarray, table: Table) -> Pointed | None:
    """The nearest row, if any is within a few pixels."""
    dots: Dots = trace["layer"]
    size, reach = np.array([view.width, view.height]), _REACH * view.scale
    near, pixels = _within(dots, view, place - reach / size, place + reach / size)
    distances = np.hypot(*(pixels - place * size).T)
    if not len(near) or distances.min() > reach:
        return None
    nearest = distances.argmin()
    dot, position = near[nearest], dots.positions(near[[nearest]])
    name = table.row_names(position)[0]
    if dots.codes is not None and dots.codes[dot] >= 0:
        name += f" · {dots.labels[dots.codes[dot]]}"
    values = [
        f"{axis.title}: {date_text(value) if axis.date else plain(value, 7, 1000)}"
        for letter, axis, value in (("x", dots.x, dots.xs[dot]), ("y", dots.y, dots.ys[dot]))
        if axis.hover(letter) and axis.hover(letter) in trace["hovertemplate"]
    ]
    return Pointed(int(position[0]), tuple((pixels[nearest] / size).tolist()), [name, *values])


def lassoed(dots: Dots, view: Viewport, path: np.ndarray) -> np.ndarray:
    """The dots inside a path of shape (corners, 2)."""
    near, pixels = _within(dots, view, path.min(axis=0), path.max(axis=0))
    size, mask = np.array([view.width, view.height]), Image.new("1", (view.width, view.height))
    ImageDraw.Draw(mask).polygon((path * size).ravel().tolist(), fill=1)
    columns, rows = pixels.astype(np.intp).clip(0, size - 1).T
    return near[np.asarray(mask)[rows, columns]]


def _within(dots: Dots, view: Viewport, first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The dots in sight between two corners, and their pixels, of shape (dots, 2)."""
    across, down = np.clip([first, last], 0, 1).T
    near = np.flatnonzero(_between(dots.xs, dots.x, view.x, across))
    near = near[_between(dots.ys[near], dots.y, view.y[::-1], down)]
    pixels = along(dots.xs[near], dots.x, view.x, view.width), along(dots.ys[near], dots.y, view.y[::-1], view.height)
    return near, np.column_stack(pixels)


def _between(values: np.ndarray, axis: Axis, ends: Range, shares: np.ndarray) -> np.ndarray:
    low, high = np.sort(np.interp(shares, (0, 1), ends)) / axis.plotly_unit
    return (values >= low) & (values <= high)
