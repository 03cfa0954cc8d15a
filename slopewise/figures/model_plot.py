"""The data, with the model that was fitted to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from slopewise.figures.cloud import Plotted, cloud, largest, points, residual_strokes, rings
from slopewise.figures.frame import Axis, figure
from slopewise.figures.group_lines import group_lines
from slopewise.figures.marks import estimates, joined, labels, line, ribbon
from slopewise.figures.scene import NO_COLOUR, Scene, Track
from slopewise.figures.theme import FAINT, MUTED, Figure, Trace, faded
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import Band, band, typical_weight
from slopewise.tables.values import ALL_ROWS, Rows

_NAMED_BEYOND = 3.0
_MOST_NAMED = 3
_MOST_ROWS_FOR_NAMES = 2000
_MOST_TINTS = 4


@dataclass(frozen=True, eq=False)
class Curve:
    track: Track
    band: Band


def curves(scene: Scene, interval: str = "confidence", fit: Fit | None = None, among: Rows = ALL_ROWS) -> list[Curve]:
    """The model along each track, as it is plotted. `fit` draws another model of the same response in this scene."""
    fit = fit or scene.fit
    held = {predictor.name: predictor.typical for predictor in scene.held}
    if among is not ALL_ROWS:
        # At the whole table's typical values, a group's line could miss all of its own points.
        held |= {name: own.typical for name, own in fit.profile.predictors.items() if name in held}
    for own in fit.profile.categories:
        if own.name in held and held[own.name] not in own.levels and isinstance(held[own.name], str):
            held[own.name] = own.typical
    tracks = list(scene.tracks(rows=among, curved=fit.formula.terms != scene.fit.formula.terms))
    if not tracks:
        return []
    settings = {
        name: np.concatenate([np.broadcast_to(track.settings[name], len(track.at)) for track in tracks])
        for name in tracks[0].settings
    }
    rows = scene.fit.profile.rows(held | settings, for_fit=fit)
    values = band(fit, rows, "prediction" if interval == "prediction" else "confidence", weights=typical_weight(fit))
    if interval == "none":
        values = Band(values.fit, values.fit * np.nan, values.fit * np.nan)
    lines = np.array(list(vars(values if scene.model_scale else values.in_own_units(fit)).values()))
    pieces = np.split(lines, np.cumsum([len(track.at) for track in tracks[:-1]], dtype=int), axis=1)
    return [Curve(track, Band(*piece)) for track, piece in zip(tracks, pieces, strict=True)]


def curve_traces(
    scene: Scene, found: list[Curve], x: Axis, y: Axis, dash: str = "solid"
) -> tuple[list[Trace], list[Trace]]:
    """What goes under the points, and what goes over them."""
    under, over = [], []
    # A projector thickens the groups' thin lines, and the population's has to stand out from them.
    width = 3.4 if scene.fit.formula.random else 2.4
    for curve in found:
        track, (middle, lower, upper) = curve.track, vars(curve.band).values()
        if isinstance(scene.x, NumberPredictor):
            if not np.isnan(lower).all():
                under.append(ribbon(track.at, lower, upper, x, y, track.style.colour))
            over.append(line(track.at, middle, x, y, track.style.colour, width=width, dash=dash))
        else:
            if len(found) > 1:
                over.append(line(track.at, middle, x, y, track.style.colour, width=1.2, dash="dot"))
            names = [", ".join(filter(None, (f"Model for {tick}", track.label))) for tick in x.ticks or ()]
            over.append(estimates(track.at, middle, lower, upper, x, y, track.style, names))
    # Many tinted bands turn to mud where they overlap, and each would be a trace to redraw.
    return [joined(under) | {"fillcolor": faded(FAINT, 0.3)}] if len(under) > _MOST_TINTS else under, over


def y_axis(scene: Scene, ys: np.ndarray, found: list[Curve], *predicted: np.ndarray, title: str = "") -> Axis:
    """The data's range, with some room for the model. A curve that shoots off leaves the plot."""
    data = Axis.around(title or scene.y_title, ys, pad=0)
    room = 0.25 * (data.high - data.low)
    model = [*predicted, *(part for curve in found for part in vars(curve.band).values())]
    parts = [np.clip(part, data.low - room, data.high + room) for part in model]
    return Axis.around(data.title, [data.low, data.high], *parts)


def model_plot(
    scene: Scene,
    rows: Plotted,
    *,
    interval: str = "confidence",
    residuals: bool = False,
    whole: Fit | None = None,
    marked: Sequence[int] = (),
) -> Figure:
    """`whole` is the fit with no exclusions."""
    fit, ys = scene.fit, scene.ys
    found = curves(scene, interval)
    x, y = scene.x_axis, y_axis(scene, ys, found)
    excluded: list[Trace] = []
    if whole is not None:
        x, y, excluded = _with_excluded(scene, whole, marked, x, y)
    under, over = curve_traces(scene, found, x, y)
    under += [*group_lines(scene, x, y), *excluded]
    if residuals:
        under.append(residual_strokes(scene.xs, ys, scene.along_y(scene.own_means), x, y, rows))
    names = _names_of_far_rows(fit, scene.xs, ys, x, y, rows)
    return figure([*under, *cloud(scene.xs, ys, x, y, rows, scene.groups), *over, *names], x, y)


def _with_excluded(scene: Scene, whole: Fit, marked: Sequence[int], x: Axis, y: Axis) -> tuple[Axis, Axis, list[Trace]]:
    """The excluded rows as crosses and the fit with them as dashed lines, on axes that have room for both."""
    full = Scene.of(
        whole, scene.x.name if scene.x else "", scene.colour.name if scene.colour else NO_COLOUR, scene.model_scale
    )
    full = replace(full, moved_to=scene.moved_to)
    rows = Plotted.of(whole, scene.fit.model.exclude)
    xs, left_out = full.xs, rows.marked
    if full.strips != scene.strips:
        xs = np.full(len(xs), np.nan)
    elif not x.ticks:
        x = full.x_axis
    y = Axis.around(y.title, [y.low, y.high], full.ys[left_out], pad=0.02)
    reaching = replace(scene, reach=full.x.range) if isinstance(full.x, NumberPredictor) else scene
    dashed = curve_traces(scene, curves(reaching, "none", whole), x, y, dash="dash")[1]
    cross = {"marker": {"symbol": "x-thin", "size": 8, "line": {"color": MUTED, "width": 1.8}}}
    crosses = points(xs, full.ys, x, y, rows, np.isin(rows.drawn, left_out), "excluded") | cross
    picked = replace(rows, marked=left_out[np.isin(rows.positions[left_out], marked)])
    return x, y, [*(trace | {"opacity": 0.6} for trace in dashed), crosses, *rings(xs, full.ys, x, y, picked, 8)]


def _names_of_far_rows(fit: Fit, xs: np.ndarray, ys: np.ndarray, x: Axis, y: Axis, rows: Plotted) -> list[Trace]:
    """Rows at one spot share a label, and a label that would touch another is left out."""
    if fit.nobs > _MOST_ROWS_FOR_NAMES or fit.exact:
        return []
    distance = np.abs(fit.std_residuals)
    far = [row for row in largest(distance, _MOST_NAMED).tolist() if distance[row] > _NAMED_BEYOND]
    spots: dict[tuple[float, float], list[str]] = {}
    for row, name in zip(far, fit.table.row_names(rows.positions[far]), strict=True):
        spot = (float(xs[row]), float(ys[row]))
        near = (
            abs(spot[0] - a) < 0.4 * (x.high - x.low) and abs(spot[1] - b) < 0.07 * (y.high - y.low) for a, b in spots
        )
        if spot in spots or not any(near):
            spots.setdefault(spot, []).append(name)
    texts = [", ".join(dict.fromkeys(names)) for names in spots.values()]
    return [labels([a for a, _ in spots], [b for _, b in spots], texts, x, y)] if spots else []
