"""Rows as points or, where there are many, as dots in an image.

Nothing here uses WebGL, which some lectern PCs lack.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.figures.frame import Axis, inert
from slopewise.figures.marks import segments
from slopewise.figures.raster import MAX_POINTS, OPACITY, Dots, Strokes
from slopewise.figures.theme import MARKED, POINT, Style, Trace, faded
from slopewise.once import once
from slopewise.stats.model.protocol import Fit
from slopewise.tables.table import Table
from slopewise.tables.values import Rows

_EXTREMES = 16
_MAX_MARKED = 500


@dataclass(frozen=True, eq=False)
class Groups:
    """A group for each row, or -1 for none of those listed."""

    codes: np.ndarray
    labels: tuple[str, ...]
    styles: tuple[Style, ...]

    def take(self, rows: np.ndarray) -> Groups:
        return Groups(self.codes[rows], self.labels, self.styles)


@dataclass(frozen=True, eq=False)
class Plotted:
    """The rows of a plot. `drawn` and `marked` index them, and `positions` places them in the table.

    Where the rows are `dense` they go into an image, and only the marked and the most extreme are in `drawn`.
    """

    table: Table
    positions: np.ndarray
    drawn: np.ndarray
    marked: np.ndarray

    @classmethod
    def of(cls, fit: Fit, marked: Sequence[int] | np.ndarray = ()) -> Plotted:
        """A fit's rows. `marked` holds positions in the table."""
        return cls.among(fit.table, fit.frame.positions, fit.weighted_residuals, fit.leverage, marked)

    @classmethod
    def among(
        cls,
        table: Table,
        positions: np.ndarray,
        residuals: np.ndarray,
        leverage: np.ndarray,
        marked: Sequence[int] | np.ndarray = (),
        most: int = MAX_POINTS,
    ) -> Plotted:
        places = np.searchsorted(positions, marked).clip(max=max(len(positions) - 1, 0))
        chosen = places[positions[places] == marked][:_MAX_MARKED] if len(positions) else places[:0]
        if len(positions) <= most:
            return cls(table, positions, np.arange(len(positions)), chosen)
        extremes = (largest(values, _EXTREMES) for values in (np.abs(residuals), leverage))
        return cls(table, positions, np.unique(np.concatenate([*extremes, chosen])), chosen)

    @property
    def dense(self) -> bool:
        return len(self.drawn) < len(self.positions)

    @once
    def names(self) -> np.ndarray:
        return np.array([inert(name) for name in self.table.row_names(self.positions[self.drawn])], dtype=object)


def largest(values: np.ndarray, count: int) -> np.ndarray:
    """Where the `count` largest values are, largest first. NaN never counts."""
    # The count-th largest of some block maxima is a floor for the answer, and most rows are below it.
    maxima = np.fmax.reduceat(values, np.arange(0, len(values), max(len(values) // (8 * count), 1)))
    maxima = np.sort(maxima[~np.isnan(maxima)])
    candidates = np.flatnonzero(values >= (maxima[-count] if len(maxima) >= count else -np.inf))
    if len(candidates) > count:
        candidates = candidates[np.argpartition(values[candidates], -count)[-count:]]
    return candidates[np.argsort(-values[candidates], kind="stable")]


def cloud(
    xs: np.ndarray,
    ys: np.ndarray,
    x: Axis,
    y: Axis,
    rows: Plotted,
    groups: Groups | None = None,
    *,
    size: float = 7,
    colour: str = POINT,
) -> list[Trace]:
    """One value of `xs` and `ys` a row. Points carry their row's position, by which all plots are linked."""
    if rows.dense:
        styles = (*(groups.styles if groups else ()), Style(colour))
        codes, names = (groups.codes, groups.labels) if groups else (None, ())
        dots = Dots(xs, ys, x, y, rows.positions.take, size, styles, codes, names)
        return [image_of(dots), *rings(xs, ys, x, y, rows, size - 2)]
    # One trace for all groups redraws faster, and no group is always on top.
    trace = points(xs, ys, x, y, rows, slice(None))
    return [_dressed(trace, rows, groups, size, colour), *rings(xs, ys, x, y, rows, size)]


def _dressed(trace: Trace, rows: Plotted, groups: Groups | None, size: float, colour: str) -> Trace:
    trace["marker"] = {"color": faded(colour, OPACITY), "size": size, "line": {"width": 0}}
    if groups:
        codes = groups.codes[rows.drawn]
        looks = [(faded(s.colour, OPACITY), s.symbol) for s in (*groups.styles, Style())]
        trace["marker"]["color"], trace["marker"]["symbol"] = np.array(looks, dtype=object)[codes].T.tolist()
        labels = np.array([*(f" · {inert(label)}" for label in groups.labels), ""], dtype=object)
        trace["text"] = (rows.names + labels[codes]).tolist()
    return trace


def as_points(trace: Trace, table: Table, most: int) -> Trace:
    """An image of up to `most` rows as points, which keep their shape and their names with no server to redraw them."""
    dots = trace.get("layer")
    if not isinstance(dots, Dots) or len(dots.xs) > most:
        return trace
    every = np.arange(len(dots.xs))
    rows = Plotted(table, dots.positions(every), every, every[:0])
    groups = None if dots.codes is None else Groups(dots.codes, tuple(dots.labels), tuple(dots.styles[:-1]))
    drawn = points(dots.xs, dots.ys, dots.x, dots.y, rows, slice(None))
    drawn["hovertemplate"] = f"<b>%{{text}}</b>{trace.get('hovertemplate', '')}<extra></extra>"
    kept = {key: value for key, value in trace.items() if key != "layer"}
    return kept | _dressed(drawn, rows, groups, dots.size_among(len(every)), dots.styles[-1].colour)


def image_of(dots: Dots) -> Trace:
    """A trace of no points. As with points, its rows can be picked if it keeps `customdata`."""
    return {
        "type": "scatter",
        "mode": "markers",
        **{key: [] for key in ("x", "y", "customdata", "text")},
        "hovertemplate": dots.x.hover("x") + dots.y.hover("y"),
        "marker": {"color": [style.colour for style in dots.styles]},
        "meta": "points",
        "layer": dots,
    }


def residual_strokes(xs: np.ndarray, ys: np.ndarray, fitted: np.ndarray, x: Axis, y: Axis, rows: Plotted) -> Trace:
    """From each row to its fitted value."""
    if rows.dense:
        return segments([], [], [], x, y) | {"layer": Strokes(xs, ys, fitted, x, y)}
    return segments(xs, ys, fitted, x, y)


def points(xs: np.ndarray, ys: np.ndarray, x: Axis, y: Axis, rows: Plotted, among_drawn: Rows, name: str = "") -> Trace:
    chosen = rows.drawn[among_drawn]
    group = f" · {inert(name)}" if name else ""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x.place(xs[chosen]),
        "y": y.place(ys[chosen]),
        "customdata": rows.positions[chosen],
        "text": rows.names[among_drawn].tolist(),
        "hovertemplate": f"<b>%{{text}}</b>{group}{x.hover('x')}{y.hover('y')}<extra></extra>",
        "name": inert(name),
        "showlegend": bool(name),
        "meta": "points",
    }


def without_hover(traces: list[Trace], line: str) -> list[Trace]:
    """For points that are not drawn at their true value along one axis. `line` is that axis's `hover`."""
    return [t | {"hovertemplate": t["hovertemplate"].replace(line, "")} if "text" in t else t for t in traces]


def rings(xs: np.ndarray, ys: np.ndarray, x: Axis, y: Axis, rows: Plotted, size: float) -> list[Trace]:
    """A ring around each marked row."""
    if not len(rows.marked):
        return []
    marker = {"symbol": "circle-open", "color": MARKED, "size": size + 6, "line": {"width": 2}}
    return [points(xs, ys, x, y, rows, np.isin(rows.drawn, rows.marked)) | {"marker": marker, "name": "marked"}]


def jitter(count: int) -> np.ndarray:
    """Offsets from -0.5 to 0.5 that spread a strip of points, the same at every drawing."""
    return np.resize(np.random.default_rng(0).random(min(count, 100_003)) - 0.5, count)


def jittered(title: str) -> str:
    return f"{title}, jittered"
