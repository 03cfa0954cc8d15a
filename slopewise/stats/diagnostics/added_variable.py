"""What a model's residuals have to say about one coefficient, and about the columns that it leaves out."""

import numpy as np

from slopewise.formula.tree import column_names
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Category, Value

_SAMPLE_ROWS = 10_000
_BINS = 6


def added_variable(fit: Fit, place: int) -> tuple[np.ndarray, np.ndarray]:
    """The estimated column at `place` and the response, each residualised on the other columns: weighted, (n,).

    The slope of one on the other is the coefficient (Frisch, Waugh and Lovell).
    """
    direction = fit.working.solution.coefficient_coordinates[place]
    combination = np.append(fit.working.solution.to_q @ direction / (direction @ direction), 0)
    x_residuals = np.empty(fit.nobs)

    def work(blocks: list[slice]) -> None:
        for block in blocks:
            x_residuals[block] = combination @ fit.working.centred(block)

    map_row_blocks(fit.nobs, work)
    if fit.frame.weights is not None:
        x_residuals *= np.sqrt(fit.frame.weights)
    return x_residuals, fit.coefficients[place] * x_residuals + fit.weighted_residuals


def unused_columns(fit: Fit) -> dict[str, float]:
    """Each column that the model leaves out, with the share of the residuals' variance that goes with it.

    The share is the adjusted R² of the means by level, or by sixths of a number. The largest comes first.
    """
    used = {*fit.formula.columns, *column_names(fit.formula.response, *fit.formula.variables_beside)}
    rows = np.arange(fit.nobs)
    if fit.nobs > _SAMPLE_ROWS:
        rows = np.random.default_rng(0).integers(fit.nobs, size=_SAMPLE_ROWS)
    positions, residuals = fit.frame.positions[rows], fit.weighted_residuals[rows]
    names = (name for name in fit.table.settled() if name not in used)
    shares = {name: _share(fit.table.column(name).take(positions), residuals) for name in names}
    return dict(sorted(((name, s) for name, s in shares.items() if not np.isnan(s)), key=lambda item: -item[1]))


def _share(column: Value, residuals: np.ndarray) -> float:
    """The adjusted R² of a one-way ANOVA of the residuals."""
    known = ~column.missing if isinstance(column, Category) else np.isfinite(column.values)
    if np.count_nonzero(known) < 3:
        return np.nan
    if isinstance(column, Category):
        codes = column.codes[known]
    else:
        values = column.values[known]
        edges = np.unique(np.quantile(values, np.arange(1, _BINS) / _BINS, method="inverted_cdf"))
        codes = np.searchsorted(edges, values, "right" if edges[0] == values.max() else "left")
    centred = residuals[known] - residuals[known].mean()
    counts, totals = np.bincount(codes), np.bincount(codes, centred)
    groups = np.count_nonzero(counts)
    if groups < 2 or not centred.any():
        return np.nan
    unexplained = 1 - (totals**2 / np.maximum(counts, 1)).sum() / (centred @ centred)
    share = max(0.0, 1 - unexplained * (len(codes) - 1) / (len(codes) - groups)) if groups < len(codes) else 0.0
    # A column says nothing about the rows in which it is missing.
    return float(share * (centred @ centred) / (residuals.var() * len(residuals)))
