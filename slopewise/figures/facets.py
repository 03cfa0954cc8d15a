"""A panel for each group, with its own fit or its residuals."""

from collections.abc import Sequence

import numpy as np

from slopewise.figures.cloud import MAX_POINTS, Plotted, cloud
from slopewise.figures.frame import Axis
from slopewise.figures.marks import level_line
from slopewise.figures.model_plot import curve_traces, curves, y_axis
from slopewise.figures.panels import panel_grid
from slopewise.figures.residuals import fitted_title, residual_title
from slopewise.figures.scene import Scene
from slopewise.figures.theme import Figure, Trace
from slopewise.stats.model.facets import Facet

Titles = Sequence[tuple[str, str]]


def points_a_panel(scene: Scene, facets: Sequence[Facet]) -> int:
    return MAX_POINTS if scene.fit.nobs <= MAX_POINTS else 2 * MAX_POINTS // (len(facets) + 1)


def _cloud(
    scene: Scene, facets: Sequence[Facet], facet: Facet, points: tuple[np.ndarray, np.ndarray], x: Axis, y: Axis,
    marked: Sequence[int],
) -> list[Trace]:  # fmt: skip
    positions, fit = scene.fit.frame.positions[facet.rows], facet.fit
    extremes = (fit.weighted_residuals, fit.leverage) if fit else (points[1], points[0])
    rows = Plotted.among(scene.fit.table, positions, *extremes, marked, points_a_panel(scene, facets))
    groups = scene.groups.take(facet.rows) if scene.groups else None
    few = len(facets) <= 6
    return cloud(*points, x, y, rows, groups, size=8 if few else 5)


def facet_fits(scene: Scene, facets: Sequence[Facet], titles: Titles, marked: Sequence[int]) -> Figure:
    found = [curves(scene, "confidence", facet.fit, facet.rows) if facet.fit else [] for facet in facets]
    x, y = scene.x_axis, y_axis(scene, scene.ys, [curve for own in found for curve in own])
    panels = []
    for facet, own, title in zip(facets, found, titles, strict=True):
        under, over = curve_traces(scene, own, x, y)
        points = _cloud(scene, facets, facet, (scene.xs[facet.rows], scene.ys[facet.rows]), x, y, marked)
        panels.append((*title, [*under, *points, *over]))
    return panel_grid(panels, x, y)


def facet_residuals(scene: Scene, facets: Sequence[Facet], titles: Titles, marked: Sequence[int]) -> Figure:
    fits = [facet.fit for facet in facets if facet.fit]
    x = Axis.around(fitted_title(scene.fit), *(fit.fitted for fit in fits))
    y = Axis.around(residual_title(scene.fit), *(fit.weighted_residuals for fit in fits), pad=0.08).symmetric()
    panels = []
    for facet, title in zip(facets, titles, strict=True):
        fit = facet.fit
        points = _cloud(scene, facets, facet, (fit.fitted, fit.weighted_residuals), x, y, marked) if fit else []
        panels.append((*title, [level_line(0, x, y), *points]))
    return panel_grid(panels, x, y)
