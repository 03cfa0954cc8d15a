"""The pictures of a trial on training and test rows."""

from typing import Any

import numpy as np

from slopewise.explain.naming import titled, unit_of
from slopewise.figures.cloud import Groups, Plotted, cloud, without_hover
from slopewise.figures.frame import Axis, figure
from slopewise.figures.marks import estimates, joined, level_line, line, ribbon, shaded
from slopewise.figures.scene import Scene
from slopewise.figures.theme import COLOURS, INK, MUTED, Figure, Style, Trace, faded
from slopewise.formula.tree import column_names
from slopewise.stats.compare.overfitting import Trial, linear_predictor
from slopewise.stats.compare.repeated_holdout import LearningCurve, RepeatedHoldout, Spread
from slopewise.stats.model.profile import NumberPredictor, Setting
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import new_rows
from slopewise.tables.values import Value

TRAINING, TEST, VALIDATION = Style(COLOURS[0]), Style(COLOURS[1], "triangle-up"), Style(COLOURS[2], "square")
CHOSEN, STRAIGHT = Style(INK, "diamond"), Style(MUTED, "cross")
SPLITS = Style(COLOURS[6], "diamond")


def training_range(scene: Scene, trial: Trial) -> tuple[float, float] | None:
    """Where the training rows lie along x, as plotted."""
    if not isinstance(scene.x, NumberPredictor):
        return None
    xs = scene.xs[trial.training]
    return float(np.nanmin(xs)), float(np.nanmax(xs))


def _sides(trial: Trial) -> Groups:
    return Groups((~trial.training).view(np.int8), ("training", "test"), (TRAINING, TEST))


def _extrapolation(scene: Scene, trial: Trial) -> list[dict[str, Any]]:
    x, known = scene.x_axis, training_range(scene, trial)
    if known is None:
        return []
    span = x.high - x.low
    # The axis's own padding is not worth shading.
    stretches = [(start, end) for start, end in ((x.low, known[0]), (known[1], x.high)) if end - start > 0.034 * span]
    return [shaded(a, b, x, "Extrapolation" if b - a > 0.11 * span else "") for a, b in stretches]


def _adjusted_points(scene: Scene, trial: Trial, rung: int, predicted: np.ndarray) -> np.ndarray:
    """Moved to the held values by the rung's own model, so that each is as far from its curve as it is from its fit."""
    fit, held = scene.fit, {predictor.name: predictor for predictor in scene.held}
    if not held:
        return scene.ys

    def columns(name: str, _: object) -> Value:
        return held[name].at(held[name].typical, fit.nobs) if name in held else fit.frame.column(name)

    unmoved = {node: value for node, value in trial.rows.values.items() if held.keys().isdisjoint(column_names(node))}
    move = trial.predict(rung, new_rows(trial.top, columns, fit.nobs, unmoved)) - predicted
    return scene.along_y(fit.adjusted_response(fit.fitted + move))


def _other_fits(scene: Scene, splits: RepeatedHoldout, rung: int, settings: dict[str, Setting]) -> list[np.ndarray]:
    """The rung's curve in each split. Splits that learnt the same bases share one grid."""
    pick, slopes = splits.trial.rungs[rung].columns, dict[int, tuple[Fit, list[np.ndarray]]]()
    for training, _ in splits.folds:
        slopes.setdefault(id(training.fit), (training.fit, []))[1].extend(training.slopes([pick(training.fit.design)]))
    return [
        top.response_transform.to_own(curve)
        for top, each in slopes.values()
        for curve in linear_predictor(top, np.transpose(each), scene.fit.profile.rows(settings, for_fit=top)).T
    ]


def trial_plot(
    scene: Scene, trial: Trial, rung: int, predicted: np.ndarray, rows: Plotted, splits: RepeatedHoldout | None
) -> Figure:
    """The axis is set by the data alone, so a curve that shoots off leaves the plot, with any point that it moves."""
    ys = _adjusted_points(scene, trial, rung, predicted)
    data = Axis.around("", scene.ys, pad=1)
    x, y = scene.x_axis, Axis.around(scene.y_title, ys.clip(data.low, data.high), pad=0.14)
    track = next(scene.tracks(steps=120, curved=True))
    grid = scene.fit.profile.rows(track.settings, for_fit=trial.top)
    traces = []
    if splits and splits.folds:
        # Faint lines need few steps, and there are many of them.
        coarse = next(scene.tracks(steps=40, curved=True))
        curves = _other_fits(scene, splits, rung, coarse.settings)
        fan = joined([line(coarse.at, curve, x, y, faded(SPLITS.colour, 0.3), width=0.8) for curve in curves])
        dashes = {"symbol": "line-ew-open", "size": 22, "color": fan["line"]["color"]}
        traces.append(fan | {"mode": "markers", "marker": dashes} if x.ticks else fan)
    traces += cloud(scene.xs, ys, x, y, rows, _sides(trial))
    simplest = int(trial.by_degree)
    for index, style, dash in ((simplest, STRAIGHT, "dash"), (rung, CHOSEN, "solid")):
        heights = scene.along_y(trial.predict(index, grid))
        if x.ticks and dash == "solid":
            unknown = heights * np.nan
            traces.append(estimates(track.at, heights, unknown, unknown, x, y, style, x.ticks))
        else:
            traces.append(line(track.at, heights, x, y, style.colour, width=2.4 if dash == "solid" else 1.8, dash=dash))
    return figure(traces, x, y, shapes=_extrapolation(scene, trial))


def trial_residuals(scene: Scene, trial: Trial, predicted: np.ndarray, rows: Plotted) -> tuple[Figure, int]:
    """With the count of residuals that are too large for the axis. They are drawn at its edge."""
    fit = scene.fit
    residuals = fit.response_transform.values - trial.top.response_transform.to_own(predicted)
    title = titled("Residual", unit_of(fit.table, fit.response_transform.own))
    reach = min(float(np.nanmax(np.abs(residuals))), 1.5 * float(np.ptp(fit.response_transform.values)))
    x, y = scene.x_axis, Axis.around(title, [-reach, reach], pad=0.06)
    traces = [level_line(0, x, y), *cloud(scene.xs, residuals.clip(-reach, reach), x, y, rows, _sides(trial), size=6)]
    beyond = int(np.count_nonzero(np.abs(residuals) > reach))
    if beyond:
        traces = without_hover(traces, y.hover("y"))
    return figure(traces, x, y, shapes=_extrapolation(scene, trial)), beyond


def _error_axis(fit: Fit, ceiling: float) -> Axis:
    return Axis(titled("RMSE", unit_of(fit.table, fit.response_transform.own)), 0, 1.12 * ceiling or 1)


def _series(name: str, at: np.ndarray, errors: np.ndarray, x: Axis, y: Axis, style: Style, width: float = 2) -> Trace:
    return line(at, errors, x, y, style.colour, width=width, name=name) | {
        "mode": "lines+markers",
        "marker": {"color": style.colour, "symbol": style.symbol, "size": 4 + 1.5 * width},
        "hoverinfo": "all",
        "text": [f"{error:,.4g}" for error in errors],
        "hovertemplate": f"{name}: %{{text}}<extra></extra>",
    }


def _spread(name: str, at: np.ndarray, spread: Spread, x: Axis, y: Axis, style: Style) -> list[Trace]:
    band = ribbon(at, spread.low, spread.high, x, y, style.colour, 0.13)
    return [band, _series(name, at, spread.median, x, y, style, 2.8)]


def error_plot(trial: Trial, rung: int, judged: np.ndarray, over_splits: Spread) -> Figure:
    """Errors far above the mean-only baseline run off the top. The lowest of the `judged` errors is ringed."""
    first, best = int(len(trial.rungs) > 1), trial.best_by(judged)
    series = {
        "Training": (trial.training_error, TRAINING),
        "Cross-validated": (trial.validation_error, VALIDATION),
        "Test": (trial.test_error, TEST),
    }
    baseline = float(trial.test_error[0])
    known = np.concatenate([over_splits.high, *(errors for errors, _ in series.values())])
    ceiling = min(known[np.isfinite(known)].max(), 1.5 * np.nanmax([baseline, trial.validation_error[0]]))
    # With no intercept, the user's own model can be far worse than the mean.
    # Its error is infinite where a prediction cannot be taken back, as under 1/y.
    if np.isfinite(own := trial.training_error[trial.own]):
        ceiling = np.nanmax([ceiling, own])
    x = Axis.of_levels(
        "Polynomial degree" if trial.by_degree else "Terms added", (r.label for r in trial.rungs[first:])
    )
    y = _error_axis(trial.fit, ceiling)
    at = np.arange(len(trial.rungs) - first)
    traces = [level_line(baseline, x, y, MUTED)]
    traces += _spread("Median of the splits", at, Spread(*(errors[first:] for errors in over_splits)), x, y, SPLITS)
    traces += [_series(name, at, errors[first:], x, y, style, 1.5) for name, (errors, style) in series.items()]
    notes = []
    if best >= first:
        ring = {"symbol": "circle-open", "color": INK, "size": 16, "line": {"width": 2}}
        traces.append(line([best - first] * 2, [judged[best], y.high], x, y, MUTED, width=1, dash="dot"))
        traces.append(line([best - first], [judged[best]], x, y) | {"mode": "markers", "marker": ring})
        # Above the plot, where no line or other label can reach it.
        place = {"x": best - first, "y": 1, "yref": "paper", "yanchor": "bottom", "showarrow": False}
        notes.append(place | {"text": "best", "font": {"color": INK, "size": 12}})
    chosen = shaded(rung - first - 0.3, rung - first + 0.3, x, "") | {"fillcolor": faded(MUTED, 0.1)}
    plot = figure(traces, x, y, shapes=[chosen], annotations=notes)
    plot["layout"]["margin"]["t"] = 22
    return plot


def learning_plot(trial: Trial, curve: LearningCurve) -> Figure:
    """The first test errors can be huge. They run off the top, so that the last ones can be read."""
    known = np.concatenate([curve.training.high, curve.test.high, [0]])
    ceiling = np.fmin(known[np.isfinite(known)].max(), 2.5 * curve.test.median[-1])
    x, y = Axis.around("Training rows", curve.sizes), _error_axis(trial.fit, ceiling)
    training = _spread("Training", curve.sizes, curve.training, x, y, TRAINING)
    return figure([*training, *_spread("Test", curve.sizes, curve.test, x, y, SPLITS)], x, y)
