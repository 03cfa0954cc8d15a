"""Activities about what chance alone can do."""

import numpy as np

from slopewise.counting import counted
from slopewise.errors import Remedy, SlopewiseError
from slopewise.explain.naming import residual_unit, titled
from slopewise.explain.numbers import fixed, number
from slopewise.figures.cloud import MAX_POINTS, Plotted, cloud
from slopewise.figures.frame import Axis, figure
from slopewise.figures.marks import level_line, line
from slopewise.figures.overfitting import TEST, TRAINING, VALIDATION
from slopewise.figures.panels import panel_grid
from slopewise.figures.theme import Figure, Style, Trace
from slopewise.stats.diagnostics.simulation import add_noise, null_residuals
from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Chart, Group, Key, Legend, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import join, strong

_PANELS = 8


def _seed(context: Context) -> int:
    return int(context.number("seed", 1, 0, 10**9))


def _require_fixed(fit: Fit, reason: str) -> None:
    if fit.formula.random:
        raise SlopewiseError(
            reason, remedies=[Remedy("Remove the random terms", {"formula": fit.formula.with_random([])})]
        )


def noise(context: Context) -> list[Card]:
    fit, seed = context.fit, _seed(context)
    _require_fixed(fit, "This follows R² and adjusted R², which a mixed model does not have.")
    trial = context.remember(("noise", seed), lambda: add_noise(fit, seed), size=0)
    most = len(trial.r_squared) - 1
    slider = context.slider("noise", "Columns of noise", 0, most, 1, most // 2)
    count = int(slider.value)
    again = Buttons([Button(f"New noise (seed {seed})", context.href(seed=seed + 1))])
    r_squared_series = {"R²": (trial.r_squared, TRAINING), "Adjusted R²": (trial.adj_r_squared, VALIDATION)}
    rmse_series = {"Training": (trial.training_error, TRAINING), "Test": (trial.test_error, TEST)}
    ceiling = min(trial.test_error.max(), 4 * trial.test_error[0])
    y_fit = Axis.around("R²" if fit.formula.intercept else "R² (uncentred)", [max(trial.adj_r_squared.min(), -0.5), 1])
    y_error = Axis(titled("RMSE", residual_unit(fit)), 0, 1.08 * max(ceiling, trial.training_error[0]))
    fit_keys = [Key(f"{name} {fixed(values[count], 2)}", style) for name, (values, style) in r_squared_series.items()]
    error_keys = [Key(f"{name} {number(values[count])}", style) for name, (values, style) in rmse_series.items()]
    return [
        Card("", [Group("toolbar", [slider, again])]),
        Card(
            "Fit",
            [
                Legend(fit_keys),
                Chart("noise-fit", _noise_plot(r_squared_series, count, y_fit), "R² against columns of noise", "tall"),
            ],
            f"mean of {trial.draws} draws of {counted(trial.training_rows, 'row')}",
            6,
        ),
        Card(
            "Error",
            [
                Legend(error_keys),
                Chart("noise-error", _noise_plot(rmse_series, count, y_error), "Error against noise", "tall"),
            ],
            f"tested on {counted(trial.test_rows, 'other')}",
            6,
        ),
    ]


def _noise_plot(series: dict[str, tuple[np.ndarray, Style]], count: int, y: Axis) -> Figure:
    """Each line is drawn as far as the chosen count."""
    traces = []
    x = Axis.around("Columns of noise", [0, len(next(iter(series.values()))[0]) - 1], pad=0.03)
    for name, (values, style) in series.items():
        trace = line(np.arange(count + 1), values[: count + 1], x, y, style.colour, width=2, name=name)
        traces.append(
            trace | {"mode": "lines+markers", "marker": {"color": style.colour, "symbol": style.symbol, "size": 6}}
        )
    return figure(traces, x, y)


def line_up(context: Context) -> list[Card]:
    """The line-up protocol of Buja and others (2009): the real residuals hide among ones simulated from the fit."""
    fit, seed = context.fit, _seed(context)
    _require_fixed(
        fit, "This simulates independent rows, so a mixed model's residuals could stand out by its groups alone."
    )
    if fit.exact:
        raise SlopewiseError("The model passes through every row, so it has no residuals to line up.")
    real_panel = int(np.random.default_rng([seed, fit.nobs]).integers(_PANELS))
    size = _PANELS * fit.residuals.nbytes
    x, y, clouds = context.remember(("line-up", seed), lambda: _residual_panels(context, seed, real_panel), size)
    guess = int(context.number("guess", 0, 0, _PANELS))
    panels = [
        (str(place + 1), "real" if guess and place == real_panel else "", traces) for place, traces in enumerate(clouds)
    ]
    picks = [Button(str(place), context.href(guess=place)) for place in range(1, _PANELS + 1)]
    if not guess:
        blocks: list[Block] = [Text(strong("Which one is real?")), Buttons(picks)]
    else:
        found = f"Yes. A blind guess is right 1 time in {_PANELS}; if it stood out, the model misses something."
        missed = f"It was {real_panel + 1}. If it hides well, these residuals look like those of a sound model."
        again = Button("Again", context.href(seed=seed + 1, guess=None), primary=True)
        blocks = [Text(join(found if guess == real_panel + 1 else missed), "verdict"), Buttons([again])]
    chart = Chart("line-up", panel_grid(panels, x, y), f"{_PANELS} residual plots, of which one is real", "full")
    return [Card("Line-up", [chart, Group("guessing", blocks)], "One is real; the rest are simulated", id="line-up")]


def _residual_panels(context: Context, seed: int, real_panel: int) -> tuple[Axis, Axis, list[list[Trace]]]:
    fit = context.fit
    residuals = list(null_residuals(fit, _PANELS - 1, seed))
    residuals.insert(real_panel, fit.weighted_residuals)
    x, y = Axis.around("Fitted", fit.fitted), Axis.around("Residual", *residuals).symmetric()
    clouds = []
    for values in residuals:
        rows = Plotted.among(fit.table, fit.frame.positions, values, fit.leverage, most=MAX_POINTS // 4)
        traces = cloud(fit.fitted, values, x, y, rows, size=5)
        # A row's name could give the real panel away.
        anonymous = [{k: v for k, v in t.items() if k not in ("customdata", "text", "hovertemplate")} for t in traces]
        clouds.append([level_line(0, x, y), *(trace | {"hoverinfo": "skip"} for trace in anonymous)])
    return x, y, clouds
