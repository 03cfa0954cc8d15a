"""Residuals by group, for the check of grouping."""

import numpy as np

from slopewise.figures.cloud import Plotted, cloud, jitter, without_hover
from slopewise.figures.diagnostics import MOST_TICKS, known_rows, narrowed
from slopewise.figures.frame import Axis, figure
from slopewise.figures.marks import level_line, line
from slopewise.figures.residuals import residual_title
from slopewise.figures.theme import Figure
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Category

_MOST_NAMED, _MOST_MEANS, _MOST_STEPS = 18, 300, 60


def _group_axis(fit: Fit, name: str, title: str, category: Category, shown: np.ndarray) -> Axis:
    if len(shown) > _MOST_NAMED:
        return Axis(title, 0.5 - len(shown) / 100, len(shown) * 1.01 + 0.5)
    return Axis.of_levels(title, (fit.table.level_label(name, category.levels[code]) for code in shown))


def group_means_plot(fit: Fit, rows: Plotted, name: str, category: Category) -> Figure:
    """Every group as a strip with a bar at its mean, from the lowest mean to the highest."""
    rows, kept = known_rows(rows, ~category.missing)
    codes, ys = category.codes[kept], fit.weighted_residuals[kept]
    means = np.bincount(codes, ys) / category.counts
    order = np.argsort(means, kind="stable")
    x = _group_axis(fit, name, f"{name}, ranked by mean residual", category, order)
    y = Axis.around(residual_title(fit), fit.sorted_residuals[[0, -1]], pad=0.07)
    first = 0 if x.ticks else 1
    ranks = np.unique(np.linspace(0, len(order) - 1, _MOST_MEANS).round().astype(int))
    # Bars too narrow to see become one line.
    offsets = [-0.4, 0.4, np.nan] if len(order) <= _MOST_MEANS // 4 else [0]
    bars = line((first + ranks[:, None] + offsets).ravel(), np.repeat(means[order[ranks]], len(offsets)), x, y, width=2)
    xs = first + np.argsort(order)[codes] + 0.5 * jitter(len(codes))
    points = without_hover(cloud(xs, ys, x, y, rows, size=5), x.hover("x"))
    return narrowed(figure([level_line(0, x, y), *points, bars], x, y), x, _MOST_NAMED)


def group_paths_plot(fit: Fit, rows: Plotted, name: str, category: Category, along: str, values: np.ndarray) -> Figure:
    """A few groups spread through the list, each with its rows joined in order. It suits groups whose means are 0."""
    count = len(category.levels)
    shown = np.unique(np.linspace(0, count - 1, MOST_TICKS).round().astype(int))
    rows, kept = known_rows(rows, np.isin(category.codes, shown) & np.isfinite(values))
    strips, ys, values = np.searchsorted(shown, category.codes[kept]), fit.weighted_residuals[kept], values[kept]
    xs = strips + 0.8 * ((values - values.min()) / (np.ptp(values) or 1) - 0.5)
    which = f" ({len(shown)} of {count:,})" * (len(shown) < count)
    x = _group_axis(fit, name, f"{name}{which}, each along {along}", category, shown)
    y = Axis.around(residual_title(fit), ys, pad=0.07)
    paths = []
    for strip in np.unique(strips):
        inside = np.flatnonzero(strips == strip)
        steps = np.array_split(inside[np.argsort(xs[inside], kind="stable")], min(len(inside), _MOST_STEPS))
        paths += [*((xs[step].mean(), ys[step].mean()) for step in steps), (np.nan, np.nan)]
    path_xs, path_ys = np.array(paths).T
    points = without_hover(cloud(xs, ys, x, y, rows, size=4), x.hover("x"))
    return narrowed(figure([level_line(0, x, y), *points, line(path_xs, path_ys, x, y, width=1.2)], x, y), x)
