"""Several models in one picture: their fits over the data, a coefficient in each, and a slope that moves."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.figures.cloud import Plotted, cloud
from slopewise.figures.frame import Axis, figure, finite_range
from slopewise.figures.marks import estimates, level_line, line
from slopewise.figures.model_plot import Curve, y_axis
from slopewise.figures.scene import Scene, Track
from slopewise.figures.theme import COLOURS, FAINT, PAPER, SYMBOLS, Figure, Style, Trace, style_of
from slopewise.stats.model.profile import CategoryPredictor, NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import band, new_rows
from slopewise.tables.values import Numbers

# The sixth is grey, because the palette's sixth colour is a second blue.
STYLES = (*map(style_of, range(5)), Style(COLOURS[7], SYMBOLS[5]), style_of(6))
_DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "solid", "longdashdot")


@dataclass(frozen=True, eq=False)
class Rival:
    """A model as it is drawn. `order` picks its pattern of dashes."""

    name: str
    style: Style
    order: int
    fit: Fit


def curve_of(fit: Fit, scene: Scene, track: Track) -> Curve:
    """Any model along a track, with the predictors that the scene lacks at their typical values."""
    along = fit.profile.predictors.get(scene.x.name) if scene.x else None
    if (
        isinstance(scene.x, NumberPredictor)
        and isinstance(along, CategoryPredictor)
        and isinstance(along.column, Numbers)
    ):
        # A number used as a factor has a value only at its levels.
        levels = np.unique(along.column.values)
        track = Track(track.label, track.style, levels, track.settings | {along.name: levels})
    count = len(track.at)
    columns = {name: predictor.at(predictor.typical, count) for name, predictor in fit.profile.predictors.items()}
    columns |= {name: scene.fit.profile.predictors[name].at(value, count) for name, value in track.settings.items()}
    rows = new_rows(fit, lambda name, _: columns[name], count)
    return Curve(track, band(fit, rows, "confidence").in_own_units(fit))


def overlaid_fits(scene: Scene, rivals: Sequence[Rival], rows: Plotted, most: int) -> Iterator[tuple[str, Figure]]:
    """A panel for each group of the scene, with its own rows under every model."""
    tracks = list(scene.tracks())[:most]
    curves = [[curve_of(rival.fit, scene, track) for rival in rivals] for track in tracks]
    x, y = scene.x_axis, y_axis(scene, scene.ys, [curve for panel in curves for curve in panel])
    ungrouped = Scene(scene.fit, scene.x, None)
    for group, panel in enumerate(curves):
        xs = np.where(scene.groups.codes == group, ungrouped.xs, np.nan) if scene.groups else ungrouped.xs
        fits = [_fit_trace(scene, rival, rivals, curve, x, y) for rival, curve in zip(rivals, panel, strict=True)]
        yield tracks[group].label, figure([*_backdrop(xs, scene.ys, x, y, rows), *reversed(fits)], x, y)


def _backdrop(xs: np.ndarray, ys: np.ndarray, x: Axis, y: Axis, rows: Plotted) -> list[Trace]:
    return cloud(xs, ys, x, y, rows, size=6, colour=FAINT)


def _fit_trace(scene: Scene, rival: Rival, rivals: Sequence[Rival], curve: Curve, x: Axis, y: Axis) -> Trace:
    middle, style = curve.band.fit, rival.style
    if isinstance(scene.x, NumberPredictor):
        trace = line(curve.track.at, middle, x, y, style.colour, width=2, dash=_DASHES[rival.order], name=rival.name)
        # Each line carries its model's shape once, at a place of its own.
        at = np.where((y.low < middle) & (middle < y.high), curve.track.at, np.nan)
        first, last = finite_range(at)
        wanted = first + (1 + rivals.index(rival)) / len(rivals) * (last - first)
        badge = int(np.nan_to_num(np.abs(at - wanted), nan=np.inf).argmin())
        sizes = [11 * (place == badge) for place in range(len(at))]
        marker = {"color": style.colour, "symbol": style.symbol, "size": sizes, "opacity": 1, "line": {"color": PAPER}}
        return trace | {"mode": "lines+markers", "marker": marker}
    at = np.arange(len(middle)) + (rivals.index(rival) - (len(rivals) - 1) / 2) * 0.7 / len(rivals)
    return estimates(at, middle, middle * np.nan, middle * np.nan, x, y, style, [rival.name] * len(at))


def coefficient_panel(term: str, rivals: Sequence[Rival], found: Mapping[str, Sequence[float]]) -> Figure:
    """`found` holds the estimate and the ends of its interval, for each model that has the coefficient."""
    x = Axis.of_levels("", (rival.name for rival in rivals))
    y = Axis.around("", [0], *found.values(), pad=0.08)
    marks = []
    for place, rival in enumerate(rivals):
        if rival.name in found:
            middle, low, high = found[rival.name]
            marks.append(estimates([place], [middle], [low], [high], x, y, rival.style, [f"{term} in {rival.name}"]))
    panel = figure([level_line(0, x, y), *marks], x, y)
    panel["layout"]["margin"]["b"] = 24
    return panel


def shifted_slope(scene: Scene, smaller: Rival, rows: Plotted) -> Figure:
    """The scene's own lines, and the smaller model's single dashed one."""
    (whole,) = Scene(scene.fit, scene.x, None).tracks()
    after = [curve_of(scene.fit, scene, track) for track in scene.tracks()]
    before = curve_of(smaller.fit, scene, whole)
    x, y = scene.x_axis, y_axis(scene, scene.ys, [before, *after])
    lines = [line(curve.track.at, curve.band.fit, x, y, curve.track.style.colour) for curve in after]
    lines.append(line(before.track.at, before.band.fit, x, y, dash="dash", name=smaller.name))
    return figure([*cloud(scene.xs, scene.ys, x, y, rows, scene.groups, size=6), *lines], x, y)
