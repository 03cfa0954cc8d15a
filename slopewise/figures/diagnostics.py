"""The plots of the Check view."""

from dataclasses import replace

import numpy as np

from slopewise.explain.naming import axis_title, unquoted
from slopewise.figures.cloud import Groups, Plotted, cloud, jitter, jittered, largest
from slopewise.figures.frame import Axis, figure, inert
from slopewise.figures.marks import labels, level_line, line
from slopewise.figures.model_plot import model_plot
from slopewise.figures.residuals import fitted_title, plotted_fitted, residual_title, residuals_against, strip_axis
from slopewise.figures.scene import MAX_STRIPS, NO_COLOUR, Scene
from slopewise.figures.theme import ACCENT, WARNING, Figure, Trace
from slopewise.formula.tree import Name
from slopewise.stats.diagnostics.added_variable import added_variable
from slopewise.stats.diagnostics.smoothing import few_values, smooth
from slopewise.stats.model.protocol import Fit
from slopewise.tables.magnitudes import is_safe_to_square, unit_for
from slopewise.tables.values import Category, Numbers, Value, as_category

MOST_TICKS = 12
COOKS_CONTOURS = (0.5, 1.0)


def known_rows(rows: Plotted, known: np.ndarray) -> tuple[Plotted, np.ndarray | slice]:
    """Only the rows that have a value, and how to take them from any other array."""
    if known.all():
        return rows, slice(None)
    places = np.cumsum(known) - 1
    drawn, marked = (places[chosen[known[chosen]]] for chosen in (rows.drawn, rows.marked))
    return Plotted(rows.table, rows.positions[known], drawn, marked), np.flatnonzero(known)


def _taken(groups: Groups | None, kept: np.ndarray | slice) -> Groups | None:
    return groups.take(kept) if groups and isinstance(kept, np.ndarray) else groups


def scale_location(fit: Fit, rows: Plotted, groups: Groups | None) -> Figure:
    rows, kept = known_rows(rows, fit.leverage < 1)
    xs = plotted_fitted(fit)[kept]
    ys = np.sqrt(np.abs(fit.std_residuals[kept]))
    x, y = strip_axis(fitted_title(fit), xs), Axis.around("√|std. residual|", ys, [0])
    return figure(residuals_against(xs, ys, x, y, rows, _taken(groups, kept)), x, y)


def leverage_plot(fit: Fit, rows: Plotted, groups: Groups | None) -> Figure:
    """Standardised residuals against leverage, with the contours of Cook's distance that come within sight.

    A row of leverage 1 has no standardised residual. It is drawn at 0, since it is the one most worth seeing.
    """
    xs, ys, cooks = fit.leverage, np.nan_to_num(fit.std_residuals), np.nan_to_num(fit.cooks_distances, nan=np.inf)
    x, y = Axis("Leverage", 0, min(1.08 * xs.max(), 1.02)), Axis.around("Std. residual", ys, [-2, 2], pad=0.1)
    at = np.linspace(0, min(x.high, 1), 120)[1:]
    contours: list[Trace] = []
    # In a mixed model, leverage and the residual do not settle Cook's distance.
    for distance in () if fit.formula.random else COOKS_CONTOURS:
        reach = np.sqrt(distance * fit.rank * (1 - at) / at)
        for side, edge in ((1, y.high), (-1, -y.low)):
            if reach[-1] < edge:
                contours.append(line(at, side * reach, x, y, WARNING, width=1.2, dash="dot"))
            if 0 < reach[-1] < 0.88 * edge:
                text = labels(at[-1:], side * reach[-1:], [f"{distance:g}"], x, y, WARNING)
                contours.append(text | {"textposition": "top left" if side > 0 else "bottom left"})
    worst = largest(cooks, 1)
    name = labels(xs[worst], ys[worst], rows.table.row_names(rows.positions[worst]), x, y)
    drawn = figure([level_line(0, x, y), *contours, *cloud(xs, ys, x, y, rows, groups, size=6), name], x, y)
    drawn["layout"]["xaxis"]["exponentformat"] = "e"
    return drawn


def residuals_by(fit: Fit, rows: Plotted, name: str, column: Value, groups: Groups | None = None) -> Figure:
    """Residuals against any column, on the used rows: a smoother for a number, and each level's mean for a category."""
    y = Axis.around(residual_title(fit), fit.sorted_residuals[[0, -1]], pad=0.07)
    title = axis_title(fit.table, Name(name))
    if isinstance(column, Numbers) and column.kind != "logical":
        rows, kept = known_rows(rows, np.isfinite(column.values))
        xs = column.values[kept]
        if not is_safe_to_square(xs):
            xs, title = xs / unit_for(xs), f"{title} / {unit_for(xs):g}"
        x = strip_axis(title, xs, date=column.kind == "date")
        traces = residuals_against(xs, fit.weighted_residuals[kept], x, y, rows, _taken(groups, kept))
        return figure([level_line(0, x, y), *traces], x, y)
    category = _commonest(as_category(column))
    rows, kept = known_rows(rows, ~category.missing)
    codes, ys = category.codes[kept], fit.weighted_residuals[kept]
    x = Axis.of_levels(jittered(title), (fit.table.level_label(name, level) for level in category.levels))
    means = np.bincount(codes, ys) / np.bincount(codes)
    ends = (np.arange(len(means))[:, None] + [-0.36, 0.36, np.nan]).ravel()
    points = cloud(codes + 0.5 * jitter(len(codes)), ys, x, y, rows, _taken(groups, kept), size=5.5)
    drawn = figure([level_line(0, x, y), *points, line(ends, np.repeat(means, 3), x, y, width=2)], x, y)
    return narrowed(drawn, x)


def narrowed(drawn: Figure, x: Axis, most_named: int = MOST_TICKS) -> Figure:
    """These plots are narrow, so long names tilt sooner than they would in the Fit view, and a crowd goes unnamed."""
    count = len(x.ticks or ())
    if count > most_named:
        which = f"top {count}" if count == MAX_STRIPS else f"{count} levels"
        drawn["layout"]["xaxis"] = replace(x, title=f"{x.title} ({which})").layout()
        drawn["layout"]["xaxis"]["showticklabels"], drawn["layout"]["margin"]["b"] = False, 44
    elif sum(min(len(tick), 12) + 2 for tick in x.ticks or ()) > 40:
        drawn["layout"]["xaxis"] |= {"tickangle": -40, "ticktext": [inert(tick, 12) for tick in x.ticks or ()]}
        drawn["layout"]["margin"]["b"] = 44 + 4 * min(x.tick_characters, 12)
    return drawn


def _commonest(category: Category) -> Category:
    counts = category.counts
    shown = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_STRIPS, np.count_nonzero(counts))])
    return category.recode([category.levels[code] for code in shown])


def partial_residuals(fit: Fit, rows: Plotted, name: str) -> Figure:
    """The model along one predictor with the others held, each row's residual added to it, and a dashed smoother."""
    scene = Scene.of(fit, name, NO_COLOUR, model_scale=True).adjusted()
    drawn = model_plot(scene, rows, interval="none")
    if scene.x_axis.ticks:
        drawn["layout"]["xaxis"]["title"]["text"] = inert(jittered(scene.x_axis.title))
    if scene.x_axis.ticks or few_values(scene.xs) is not None:
        return narrowed(drawn, scene.x_axis)
    y = Axis("", *drawn["layout"]["yaxis"]["range"])
    trend = line(*smooth(scene.xs, scene.ys), scene.x_axis, y, width=2, dash="dash")
    return drawn | {"data": [*drawn["data"], trend]}


def added_variable_plot(fit: Fit, rows: Plotted, place: int) -> Figure:
    """The slope of its line is the coefficient at `place`."""
    xs, ys = added_variable(fit, place)
    x = Axis.around(f"{unquoted(fit.design.names[fit.estimated[place]])}, given the rest", xs)
    y = Axis.around(f"{unquoted(str(fit.formula.response))}, given the rest", ys)
    ends = np.array([xs.min(), xs.max()])
    slope = line(ends, fit.coefficients[place] * ends, x, y, ACCENT)
    return figure([*cloud(xs, ys, x, y, rows, size=5.5), slope], x, y)
