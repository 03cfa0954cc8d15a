"""Rows as points or, where there are many, as their density with the most extreme rows on top.

Nothing here uses WebGL, which some lectern PCs lack.
"""

import base64
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.figures.frame import Axis, inert
from slopewise.figures.theme import MARKED, POINT, Style, Trace, faded
from slopewise.once import once
from slopewise.stats.linalg.row_blocks import LIGHT_BLOCK_ROWS, map_row_blocks
from slopewise.stats.model.protocol import Fit
from slopewise.tables.table import Table
from slopewise.tables.values import Rows

MAX_POINTS = 2000
_EXTREME_RESIDUALS = 80
_EXTREME_LEVERAGES = 30
_MAX_MARKED = 500
_SHADES = 16
_MAJORITY = 0.6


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
    """The rows of a plot. `drawn` and `marked` index them, and `positions` places them in the table."""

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
        counts = (max(count * most // MAX_POINTS, 10) for count in (_EXTREME_RESIDUALS, _EXTREME_LEVERAGES))
        extremes = map(largest, (np.abs(residuals), leverage), counts, strict=False)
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
    cells: int = 110,
) -> list[Trace]:
    """One value of `xs` and `ys` a row. Points carry their row's position, by which all plots are linked."""
    traces = [density(xs, ys, x, y, len(rows.positions), groups, cells)] if rows.dense else []
    size, opacity = (size - 2, 0.6) if len(rows.drawn) > 600 or rows.dense else (size, 0.68)
    # One trace for all groups redraws faster, and no group is always on top.
    trace = points(xs, ys, x, y, rows, slice(None))
    trace["marker"] = {"color": faded(POINT, opacity), "size": size, "line": {"width": 0}}
    if groups:
        codes = groups.codes[rows.drawn]
        looks = [(faded(s.colour, opacity), s.symbol) for s in (*groups.styles, Style())]
        trace["marker"]["color"], trace["marker"]["symbol"] = np.array(looks, dtype=object)[codes].T.tolist()
        labels = np.array([*(f" · {inert(label)}" for label in groups.labels), ""], dtype=object)
        trace["text"] = (rows.names + labels[codes]).tolist()
    return [*traces, trace, *rings(xs, ys, x, y, rows, size)]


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


def density(xs: np.ndarray, ys: np.ndarray, x: Axis, y: Axis, count: int, groups: Groups | None, cells: int) -> Trace:
    """A cell is shaded by its count, and takes a group's colour where that group has a clear majority."""
    wide = int(np.clip(np.sqrt(count) * 1.2, cells * 0.6, cells))
    high = round(wide * 0.5)
    styles = (Style(POINT), *(groups.styles[:14] if groups else ()))
    layers = len(groups.styles) + 1 if groups else 1

    def count_cells(blocks: list[slice]) -> np.ndarray:
        counts = np.zeros((high + 2) * (wide + 2) * layers, dtype=np.int64)
        for block in blocks:
            cell = _cell(ys[block], y, high) * (wide + 2) + _cell(xs[block], x, wide)
            counts += np.bincount(cell * layers + (groups.codes[block] + 1) if groups else cell, minlength=len(counts))
        return counts

    counts = np.sum(map_row_blocks(count, count_cells, LIGHT_BLOCK_ROWS), axis=0)
    counts = counts.reshape(high + 2, wide + 2, layers)[1:-1, 1:-1]
    total = counts.sum(axis=2)
    shade = 1 + np.log(np.maximum(total, 1)) / np.log(max(total.max(), 8)) * (_SHADES - 2)
    leader = counts.argmax(axis=2)
    layer = np.where((counts.max(axis=2) >= _MAJORITY * total) & (leader < len(styles)), leader, 0)
    top = len(styles) * _SHADES - 1
    scale = [[0, faded(POINT, 0)]] + [
        [(index * _SHADES + step) / top, faded(style.colour, opacity)]
        for index, style in enumerate(styles)
        for step, opacity in ((1, 0.16), (_SHADES - 1, 0.72))
    ]
    codes = np.where(total > 0, layer * _SHADES + shade, 0).astype(np.uint8)
    (x0, x1), (y0, y1) = (axis.place([axis.low, axis.high]).tolist() for axis in (x, y))
    return {
        "type": "heatmap",
        "z": {"dtype": "u1", "bdata": base64.b64encode(codes.tobytes()).decode(), "shape": f"{high},{wide}"},
        "x0": x0 + (x1 - x0) / wide / 2,
        "dx": (x1 - x0) / wide,
        "y0": y0 + (y1 - y0) / high / 2,
        "dy": (y1 - y0) / high,
        "zmin": 0,
        "zmax": top,
        "zsmooth": "fast",
        "colorscale": scale,
        "showscale": False,
        "hoverinfo": "skip",
        "meta": "points",
    }


def _cell(values: np.ndarray, axis: Axis, count: int) -> np.ndarray:
    """Cells are 1 to `count`. NaN, and whatever is off the axis, falls in the border around them."""
    scaled = values - axis.low
    scaled *= count / (axis.high - axis.low)
    scaled += 1
    return np.fmin(np.fmax(scaled, 0, out=scaled), count + 1, out=scaled).astype(np.intp)


def jitter(count: int) -> np.ndarray:
    """Offsets from -0.5 to 0.5 that spread a strip of points, the same at every drawing."""
    return np.resize(np.random.default_rng(0).random(min(count, 100_003)) - 0.5, count)
