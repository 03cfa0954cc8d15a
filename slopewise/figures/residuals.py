"""The three residual plots of the Fit view."""

from functools import lru_cache, partial

import numpy as np
from scipy.special import betaincinv, ndtr, ndtri

from slopewise.explain.naming import residual_unit, titled, unit_of
from slopewise.figures.cloud import Groups, Plotted, cloud, image_of, jitter, jittered, rings, without_hover
from slopewise.figures.frame import Axis, figure
from slopewise.figures.marks import level_line, line, ribbon
from slopewise.figures.raster import Dots
from slopewise.figures.theme import FAINT, Figure, Trace
from slopewise.stats.diagnostics.describing import fitted_values_vary
from slopewise.stats.diagnostics.smoothing import few_values, smooth
from slopewise.stats.model.protocol import Fit


def residual_title(fit: Fit) -> str:
    return "Weighted residual" if fit.model.weights else titled("Residual", residual_unit(fit))


def fitted_title(fit: Fit) -> str:
    return titled("Fitted", unit_of(fit.table, fit.formula.response))


def plotted_fitted(fit: Fit) -> np.ndarray:
    """Fitted values that differ only by rounding are drawn as one."""
    return fit.fitted if fitted_values_vary(fit) else np.full(fit.nobs, fit.fitted[0])


def strip_axis(title: str, xs: np.ndarray, date: bool = False) -> Axis:
    """The x axis for `residuals_against`, which says so where the points are spread along it."""
    return Axis.around(title if few_values(xs) is None else jittered(title), xs, date=date)


def residuals_against(
    xs: np.ndarray, ys: np.ndarray, x: Axis, y: Axis, rows: Plotted, groups: Groups | None = None
) -> list[Trace]:
    """Points with a smoother or, over a few distinct values, strips without one."""
    strips = few_values(xs)
    if strips is None:
        return [*cloud(xs, ys, x, y, rows, groups, size=5.5), line(*smooth(xs, ys), x, y, width=2)]
    width = min(np.diff(strips).min(initial=np.inf) * 0.6, (x.high - x.low) * 0.04)
    traces = cloud(xs + width * jitter(len(xs)), ys, x, y, rows, groups, size=5.5)
    # The spread along x is only for the eye, so it is not reported.
    return without_hover(traces, x.hover("x"))


def residuals_vs_fitted(fit: Fit, rows: Plotted, groups: Groups | None = None) -> Figure:
    fitted = plotted_fitted(fit)
    x = strip_axis(fitted_title(fit), fitted)
    y = Axis.around(residual_title(fit), fit.sorted_residuals[[0, -1]], pad=0.07)
    return figure([level_line(0, x, y), *residuals_against(fitted, fit.weighted_residuals, x, y, rows, groups)], x, y)


def residual_histogram(fit: Fit) -> Figure:
    ordered, n = fit.sorted_residuals, fit.nobs
    span, spread = ordered[-1] - ordered[0], ordered[3 * n // 4] - ordered[n // 4]
    # Freedman and Diaconis's width, within what a small plot can show, and rounded so that 0 is an edge.
    rough = np.clip(2 * spread / n ** (1 / 3), span / 50, span / 6)
    widths = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 2.5, 5, 10])
    width = widths[np.abs(np.log(widths / rough)).argmin()]
    edges = width * np.arange(np.floor(ordered[0] / width), np.floor(ordered[-1] / width) + 2)
    counts = np.diff(np.searchsorted(ordered, edges))
    x = Axis.around(residual_title(fit), edges, [-2.5 * fit.sigma, 2.5 * fit.sigma], pad=0.02)
    at = np.union1d(np.linspace(x.low, x.high, 30), np.linspace(-3.5, 3.5, 57) * fit.sigma)
    normal = n * width * np.exp(-0.5 * (at / fit.sigma) ** 2) / (fit.sigma * np.sqrt(2 * np.pi))
    y = Axis("Rows", 0, 1.08 * max(counts.max(), normal.max()))
    bars = {
        "type": "bar",
        "x": x.place(edges[:-1] + width / 2),
        "y": counts,
        "width": float(width * 0.9),
        "marker": {"color": FAINT, "line": {"width": 0}},
        "hovertemplate": "%{y:,} rows near %{x}<extra></extra>",
        "showlegend": False,
        "meta": "points",
    }
    return figure([bars, line(at, normal, x, y, width=2)], x, y)


def plotting_positions(ranks: np.ndarray, count: int) -> np.ndarray:
    """R's `ppoints`, at ranks counted from 0."""
    offset = 3 / 8 if count <= 10 else 1 / 2
    return (ranks + 1 - offset) / (count + 1 - 2 * offset)


def normal_envelope(n: int, title: str, values: np.ndarray) -> tuple[list[Trace], Axis, Axis]:
    """Where each of n sorted normal values lies 95% of the time, on axes that also hold these values."""
    reach = -ndtri(plotting_positions(np.array(0), n))
    along = np.unique(np.clip(np.round(ndtr(np.linspace(-reach, reach, 61)) * n - 0.5), 0, n - 1).astype(int))
    quantiles = ndtri(plotting_positions(along, n))
    lower, upper = (ndtri(betaincinv(along + 1, n - along, side)) for side in (0.025, 0.975))
    x = Axis.around("Normal quantile", quantiles)
    y = Axis.around(title, values, lower, upper, pad=0.04)
    traces = [ribbon(quantiles, lower, upper, x, y, FAINT, 0.35), line(quantiles, quantiles, x, y, FAINT, width=1.2)]
    return traces, x, y


def normal_qq(fit: Fit, rows: Plotted) -> Figure:
    """Standardised residuals in a 95% pointwise envelope."""
    values = fit.std_residuals
    ordered = np.sort(values)
    n = int(np.searchsorted(ordered, np.nan))
    traces, x, y = normal_envelope(n, "Std. residual", ordered[[0, n - 1]])
    scores = _normal_scores(n)
    if rows.dense:
        chosen = rows.marked[~np.isnan(values[rows.marked])]
        shown = Plotted(rows.table, rows.positions[chosen], np.arange(len(chosen)), np.arange(len(chosen)))
        dots = Dots(scores, ordered[:n], x, y, partial(_ranked, rows.positions, values, ordered), 5, smallest=3)
        marks = rings(scores[np.searchsorted(ordered, values[chosen])], values[chosen], x, y, shown, 3)
        return figure([*traces, image_of(dots), *marks], x, y)
    chosen, ranks = np.unique(np.argsort(values, kind="stable")[:n], return_index=True)
    shown = Plotted(rows.table, rows.positions[chosen], np.arange(n), np.flatnonzero(np.isin(chosen, rows.marked)))
    return figure([*traces, *cloud(scores[ranks], values[chosen], x, y, shown, size=5)], x, y)


@lru_cache(maxsize=1)
def _normal_scores(count: int) -> np.ndarray:
    return ndtri(plotting_positions(np.arange(count), count))


def _ranked(positions: np.ndarray, values: np.ndarray, ordered: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The positions of the rows at these ranks. Only those between them are ranked, since ranking all is slow."""
    low, high = ordered[ranks.min()], ordered[ranks.max()]
    between = np.flatnonzero((values >= low) & (values <= high))
    return positions[between[np.argsort(values[between], kind="stable")[ranks - np.searchsorted(ordered, low)]]]
