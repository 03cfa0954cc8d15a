"""Predictions at new values, with their intervals."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import Node
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.design import Design
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.protocol import Fit
from slopewise.tables.evaluate import Columns, Evaluator
from slopewise.tables.problems import Problem
from slopewise.tables.values import Category, Numbers, Value, as_category

INTERVALS = ("confidence", "prediction")


@dataclass(frozen=True, eq=False)
class NewRows:
    """The model's variables on new rows. A row with a gap or a problem is not `usable`."""

    values: dict[Node, Value]
    usable: np.ndarray
    problems: tuple[Problem, ...]

    def matrix(self, design: Design, rows: slice = slice(None)) -> np.ndarray:
        """These rows of the model matrix [1, X], (k, width), with NaN in those that are not usable."""
        usable = self.usable[rows]
        columns = np.empty((design.width, len(usable)))
        design.fill(columns, self.values, rows)
        columns[:, ~usable] = np.nan
        return columns.T

    def centred(self, fit: Estimate, rows: slice = slice(None)) -> np.ndarray:
        """The same rows of [1, X − shift]."""
        return self.matrix(fit.design, rows) - fit.shift[:-1]


@dataclass(frozen=True, eq=False)
class Band:
    fit: np.ndarray
    lower: np.ndarray
    upper: np.ndarray

    def in_own_units(self, fit: Fit) -> Band:
        """A falling transform, such as 1/y, swaps the ends."""
        middle, first, second = map(fit.response_transform.to_own, (self.fit, self.lower, self.upper))
        return Band(middle, np.minimum(first, second), np.maximum(first, second))


def new_rows(fit: Fit, columns: Columns, count: int, known: dict[Node, Value] | None = None) -> NewRows:
    """Evaluate the model's variables, unless `known`, on new columns, with the bases and levels learnt in the fit."""
    evaluator = Evaluator(columns, dict(fit.design.learnt), releveling=False)
    values: dict[Node, Value] = {}
    problems: list[Problem] = []
    usable = np.ones(count, dtype=bool)
    for node in fit.formula.variables:
        value = known[node] if known and node in known else evaluator.value(node)
        if node in fit.design.levels:
            given = as_category(value).without_unused()
            value = given.recode(fit.design.levels[node])
            unseen = 'has the level "{}", which the model has not seen'
            problems += Problem.of_levels(value.missing & ~given.missing, str(node), unseen, given)
        elif isinstance(value, Category):
            if not value.missing.all():
                raise SlopewiseError(f"{node} is text in the new rows, but the model was fitted on numbers.")
            value = Numbers(np.full(count, np.nan))
        values[node] = value
        usable &= ~value.missing
    problems += map(Problem.of_undefined, evaluator.undefined)
    return NewRows(values, usable, tuple(problems))


def estimable(fit: Estimate, centred: np.ndarray) -> np.ndarray:
    """Whether each row, of (k, width), is in the row space of X: its aliased columns are what the others imply."""
    aliased = list(fit.solution.aliased)
    if not aliased:
        return np.ones(len(centred), dtype=bool)
    qr, to_q = fit.qr, fit.solution.to_q
    source = qr.factor if fit.formula.intercept else qr.uncentred
    implied = centred @ to_q @ ((qr.factor[:, :-1] @ to_q).T @ source[:, aliased])
    actual: np.ndarray = centred[:, aliased]
    if not fit.formula.intercept:
        shifts: np.ndarray = np.outer(centred[:, 0], np.take(fit.shift, aliased))
        actual = actual + shifts
    typical = (qr.centred_norms[aliased] + 1e-6 * qr.raw_norms[aliased]) / qr.raw_norms[0]
    return ~(np.abs(implied - actual) > 1e-6 * (typical + np.abs(actual))).any(axis=1)


def typical_weight(fit: Fit) -> float:
    """The weight of a new row that gives none: the median of the fit's."""
    return fit.frame.median_weight


def band(fit: Fit, new: NewRows, interval: str, level: float = 0.95, weights: np.ndarray | float = 1.0) -> Band:
    """Predictions on the model's scale, and NaN where there is none. `weights` are those of the new rows."""
    if interval not in INTERVALS:
        raise SlopewiseError(f'The interval is "confidence" or "prediction", not "{interval}".')
    if not 0 < level < 1:
        raise SlopewiseError(f"The level is between 0 and 1, such as 0.95, not {level}.")
    eta = _contrasts_at(fit, new)
    if interval == "prediction":
        lower, upper = fit.family.prediction_interval(eta, fit.sigma**2, weights, level)
    else:
        lower, upper = map(fit.family.link.inverse, eta.interval(level))
    return Band(fit.family.link.inverse(eta.estimate), lower, upper)


def means_at(fit: Fit, new: NewRows) -> np.ndarray:
    """Predictions alone, on the model's scale. An aliased coefficient counts as 0, as in R's `predict`."""
    return fit.family.link.inverse(np.concatenate(_by_block(fit, new, fit.linear_predictor)))


def _contrasts_at(fit: Fit, new: NewRows) -> Contrast:
    def where_estimable(rows: np.ndarray) -> Contrast:
        rows[~fit.estimable(rows)] = np.nan
        return fit.contrast(rows)

    return Contrast.joined(_by_block(fit, new, where_estimable))


def _by_block[T](fit: Fit, new: NewRows, compute: Callable[[np.ndarray], T]) -> list[T]:
    """The model matrix of a long table is never held whole. An empty table is one empty block."""
    shares = map_row_blocks(max(len(new.usable), 1), lambda blocks: [compute(fit.model_rows(new, b)) for b in blocks])
    return [result for share in shares for result in share]
