"""Predictions as one predictor varies: a profile through one prediction, and a forecast for every group."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from slopewise.explain.naming import axis_title
from slopewise.figures.cloud import Plotted, cloud
from slopewise.figures.frame import Axis, figure, inert
from slopewise.figures.marks import estimates, level_line, line, ribbon, shaded
from slopewise.figures.scene import Scene
from slopewise.figures.theme import ACCENT, INK, Figure, Style, faded
from slopewise.formula.tree import Name
from slopewise.stats.model.profile import NumberPredictor, Predictor
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.forecast import Forecast, forecast_at

Settings = Mapping[str, float | str]
_STEPS = 80
_MOST_LEVELS = 8
_UPRIGHT_CHARACTERS = 22
_MOST_BANDED = 3


def profile_plots(fit: Fit, settings: Settings, spans: Mapping[str, tuple[float, float] | None]) -> list[Figure]:
    """For each predictor in `spans`, the prediction as it alone varies. The plots share their y axis."""
    predictors = [fit.profile.predictors[name] for name in spans]
    grids = [_grid(predictor, settings[predictor.name], spans[predictor.name]) for predictor in predictors]
    found = [forecast_at(fit, {**settings, p.name: grid}) for p, grid in zip(predictors, grids, strict=True)]
    here = forecast_at(fit, settings).prediction
    data = Axis.around("", fit.response_transform.values, pad=0.25)
    reach = [np.clip(end, data.low, data.high) for f in found for end in (f.prediction.lower, f.prediction.upper)]
    y = Axis.around(axis_title(fit.table, fit.response_transform.own), *reach, *vars(here).values())
    return [
        _profile(predictor, grid, forecast, settings[predictor.name], here.fit, y)
        for predictor, grid, forecast in zip(predictors, grids, found, strict=True)
    ]


def _grid(predictor: Predictor, setting: float | str, span: tuple[float, float] | None) -> Any:
    if isinstance(predictor, NumberPredictor):
        return np.union1d(np.linspace(*(span or predictor.range), _STEPS), [float(setting)])
    shown = {setting, *(predictor.levels[code] for code in np.argsort(-predictor.counts)[:_MOST_LEVELS])}
    return [level for level in predictor.levels if level in shown]


def _profile(
    predictor: Predictor, grid: Any, found: Forecast, setting: float | str, here: np.ndarray, y: Axis
) -> Figure:
    table, mean, new = found.fit.table, found.confidence, found.prediction
    if isinstance(predictor, NumberPredictor):
        x = _number_axis(found.fit, predictor, grid[0], grid[-1])
        at, shapes = float(setting), _beyond(predictor, x, "")
        marks = [
            ribbon(grid, new.lower, new.upper, x, y, ACCENT, 0.1),
            ribbon(grid, mean.lower, mean.upper, x, y, ACCENT, 0.25),
            line(grid, mean.fit, x, y, ACCENT),
        ]
    else:
        x = Axis.of_levels("", (table.level_label(predictor.name, level) for level in grid))
        at, shapes, places = grid.index(setting), [], np.arange(len(grid))
        marks = [
            line(
                np.repeat(places, 3),
                np.column_stack([band.lower, band.upper, places * np.nan]).ravel(),
                x,
                y,
                colour,
                width=14,
            )
            for band, colour in ((new, faded(ACCENT, 0.1)), (mean, faded(ACCENT, 0.25)))
        ]
        marks.append(estimates(places, mean.fit, places * np.nan, places * np.nan, x, y, Style(ACCENT), x.ticks or ()))
    point = estimates([at], here, [np.nan], [np.nan], x, y, Style(INK, "diamond"), ["This prediction"])
    plot = figure([*marks, level_line(float(here[0]), x, y), point], x, y, shapes=shapes)
    if x.ticks and len(x.ticks) * x.tick_characters > _UPRIGHT_CHARACTERS:
        plot["layout"]["xaxis"] |= {"tickangle": -35, "ticktext": [inert(tick, 9) for tick in x.ticks]}
    # Equal margins keep the shared y axis level from one plot to the next.
    plot["layout"]["margin"]["b"] = 54
    return plot


def _number_axis(fit: Fit, predictor: NumberPredictor, low: float, high: float) -> Axis:
    title = axis_title(fit.table, Name(predictor.name))
    return Axis.around(title, [low, high], date=predictor.column.kind == "date", pad=0.015)


def _beyond(predictor: NumberPredictor, x: Axis, text: str) -> list[dict[str, Any]]:
    (low, high), span = predictor.range, x.high - x.low
    stretches = ((x.low - span, low, low - x.low), (high, x.high + span, x.high - high))
    shapes = [shaded(start, end, x, "") for start, end, seen in stretches if seen > 0.02 * span]
    if text and x.high - high > 0.12 * span:
        shapes.append(shaded(high, x.high, x, text) | {"fillcolor": faded(INK, 0), "layer": "above"})
    return shapes


def forecast_plot(scene: Scene, settings: Settings, low: float, high: float, rows: Plotted) -> Figure:
    """Each group's line is solid over its own data, and dashed beyond them."""
    fit, along = scene.fit, scene.x
    assert isinstance(along, NumberPredictor)
    tracks, grid = list(scene.tracks()), np.linspace(low, high, 2 * _STEPS)
    grids = [np.union1d(grid, np.clip(track.at[[0, -1]], low, high)) for track in tracks]
    bands = [
        forecast_at(fit, {**settings, **track.settings, along.name: at}).prediction
        for track, at in zip(tracks, grids, strict=True)
    ]
    banded = len(tracks) <= _MOST_BANDED
    lines = Axis.around("", scene.ys, *(band.fit for band in bands), pad=0.2)
    ends = (np.clip(end, lines.low, lines.high) for band in bands if banded for end in (band.lower, band.upper))
    x = _number_axis(fit, along, low, high)
    y = Axis.around(scene.y_title, scene.ys, *(band.fit for band in bands), *ends)
    under, over = [], []
    for track, at, band in zip(tracks, grids, bands, strict=True):
        colour, inside = track.style.colour, (track.at[0] <= at) & (at <= track.at[-1])
        under += [ribbon(at, band.lower, band.upper, x, y, colour, 0.1)] if banded else []
        over.append(line(at, band.fit, x, y, colour, width=1.6, dash="dash"))
        over.append(line(at[inside], band.fit[inside], x, y, colour, name=track.label))
    points = cloud(scene.xs, scene.ys, x, y, rows, scene.groups, size=6)
    return figure([*under, *points, *over], x, y, shapes=_beyond(along, x, "beyond the data"))
