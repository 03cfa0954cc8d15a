"""A panel for each group, with its own fit or its residuals."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from slopewise.figures.cloud import MAX_POINTS, Plotted, cloud
from slopewise.figures.frame import Axis
from slopewise.figures.marks import level_line
from slopewise.figures.model_plot import Curve, curve_traces, curves, y_axis
from slopewise.figures.panels import panel_grid
from slopewise.figures.residuals import fitted_title, residual_title
from slopewise.figures.scene import Scene
from slopewise.figures.theme import MUTED, Figure, Style, Trace
from slopewise.stats.model.facets import Facet
from slopewise.stats.model.profile import NumberPredictor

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


def lacks_coloured_line(scene: Scene, facet: Facet) -> bool:
    """Whether every line of a numeric colour lies beyond this panel's rows."""
    return bool(facet.fit and isinstance(scene.colour, NumberPredictor) and not any(scene.tracks(rows=facet.rows)))


def _curves(scene: Scene, facet: Facet) -> list[Curve]:
    if facet.fit is None:
        return []
    if not lacks_coloured_line(scene, facet):
        return curves(scene, "confidence", facet.fit, facet.rows)
    found = curves(replace(scene, colour=None), "confidence", facet.fit, facet.rows)
    return [Curve(replace(curve.track, style=Style(MUTED)), curve.band) for curve in found]


def _heights(scene: Scene, facet: Facet) -> np.ndarray:
    """Adjusted points are moved by the panel's own fit, to its own typical values."""
    if facet.fit is None or not scene.moved_to:
        return scene.observed[facet.rows]
    return Scene(facet.fit, None, None, scene.model_scale).adjusted(among=scene.moved_to).ys


def facet_fits(scene: Scene, facets: Sequence[Facet], titles: Titles, marked: Sequence[int]) -> Figure:
    found, heights = [_curves(scene, facet) for facet in facets], [_heights(scene, facet) for facet in facets]
    x, y = scene.x_axis, y_axis(scene, np.concatenate(heights), [curve for own in found for curve in own])
    panels = []
    for facet, own, ys, title in zip(facets, found, heights, titles, strict=True):
        under, over = curve_traces(scene, own, x, y)
        points = _cloud(scene, facets, facet, (scene.xs[facet.rows], ys), x, y, marked)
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
