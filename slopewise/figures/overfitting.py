"""The pictures of a trial on training and test rows."""

from typing import Any

import numpy as np

from slopewise.explain.naming import titled, unit_of
from slopewise.figures.cloud import Groups, Plotted, cloud, without_hover
from slopewise.figures.frame import Axis, figure
from slopewise.figures.marks import estimates, labels, level_line, line, shaded
from slopewise.figures.scene import Scene
from slopewise.figures.theme import ACCENT, COLOURS, INK, MUTED, Figure, Style, faded
from slopewise.stats.compare.overfitting import Trial
from slopewise.stats.model.profile import NumberPredictor

TRAINING, TEST, VALIDATION = Style(COLOURS[0]), Style(COLOURS[1], "triangle-up"), Style(COLOURS[2], "square")
CHOSEN, STRAIGHT = Style(INK, "diamond"), Style(MUTED, "cross")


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


def trial_plot(scene: Scene, trial: Trial, rung: int, rows: Plotted) -> Figure:
    """The axis is set by the data alone, so a curve that shoots off just leaves the plot."""
    ys = scene.along_y(scene.fit.adjusted_response(scene.fitted_as_held))
    x, y = scene.x_axis, Axis.around(scene.y_title, ys, pad=0.14)
    track = next(scene.tracks(steps=120, curved=True))
    grid = scene.fit.profile.rows(track.settings, for_fit=trial.top)
    traces = cloud(scene.xs, ys, x, y, rows, _sides(trial))
    simplest = int(trial.by_degree)
    for index, style, dash in ((simplest, STRAIGHT, "dash"), (rung, CHOSEN, "solid")):
        heights = scene.along_y(trial.predict(index, grid))
        if x.ticks and dash == "solid":
            unknown = heights * np.nan
            traces.append(estimates(track.at, heights, unknown, unknown, x, y, style, x.ticks))
        else:
            traces.append(line(track.at, heights, x, y, style.colour, width=2.4 if dash == "solid" else 1.8, dash=dash))
    return figure(traces, x, y, shapes=_extrapolation(scene, trial))


def trial_residuals(scene: Scene, trial: Trial, rung: int, rows: Plotted) -> tuple[Figure, int]:
    """With the count of residuals that are too large for the axis. They are drawn at its edge."""
    fit = scene.fit
    residuals = fit.response_transform.values - trial.top.response_transform.to_own(trial.predict(rung, trial.rows))
    title = titled("Residual", unit_of(fit.table, fit.response_transform.own))
    reach = min(float(np.nanmax(np.abs(residuals))), 1.5 * float(np.ptp(fit.response_transform.values)))
    x, y = scene.x_axis, Axis.around(title, [-reach, reach], pad=0.06)
    traces = [level_line(0, x, y), *cloud(scene.xs, residuals.clip(-reach, reach), x, y, rows, _sides(trial), size=6)]
    beyond = int(np.count_nonzero(np.abs(residuals) > reach))
    if beyond:
        traces = without_hover(traces, y.hover("y"))
    return figure(traces, x, y, shapes=_extrapolation(scene, trial)), beyond


def error_plot(trial: Trial, rung: int, best: int) -> Figure:
    """Errors far above the mean-only baseline run off the top."""
    fit, first = trial.fit, int(len(trial.rungs) > 1)
    series = {
        "Training": (trial.training_error, TRAINING),
        "Test": (trial.test_error, TEST),
        "Cross-validated": (trial.validation_error, VALIDATION),
    }
    baseline = float(trial.test_error[0])
    known = np.concatenate([errors[np.isfinite(errors)] for errors, _ in series.values()])
    ceiling = min(known.max(), 1.5 * np.nanmax([baseline, trial.validation_error[0]]))
    # With no intercept, the user's own model can be far worse than the mean.
    # Its error is infinite where a prediction cannot be taken back, as under 1/y.
    if np.isfinite(own := trial.training_error[trial.own]):
        ceiling = np.nanmax([ceiling, own])
    x = Axis.of_levels(
        "Polynomial degree" if trial.by_degree else "Terms added", (r.label for r in trial.rungs[first:])
    )
    y = Axis(titled("RMSE", unit_of(fit.table, fit.response_transform.own)), 0, 1.12 * ceiling)
    at = np.arange(len(trial.rungs) - first)
    traces = [level_line(baseline, x, y, MUTED)]
    for name, (errors, style) in series.items():
        trace = line(at, errors[first:], x, y, style.colour, width=2, name=name)
        marker = {"color": style.colour, "symbol": style.symbol, "size": 7}
        text = [f"{error:,.4g}" for error in errors[first:]]
        hover = {"hoverinfo": "all", "text": text, "hovertemplate": f"{name}: %{{text}}<extra></extra>"}
        traces.append(trace | {"mode": "lines+markers", "marker": marker} | hover)
    if best >= first:
        spot = labels([best - first], [trial.validation_error[best]], ["best"], x, y, INK)
        ring = {"symbol": "circle-open", "color": INK, "size": 16, "line": {"width": 2}}
        traces.append(spot | {"mode": "markers+text", "marker": ring, "textposition": "top center"})
    chosen = shaded(rung - first - 0.3, rung - first + 0.3, x, "") | {"fillcolor": faded(ACCENT, 0.09)}
    return figure(traces, x, y, shapes=[chosen])
