"""Predictions at new values, with their intervals."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import Node, column_names
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.mixed.factors import combinations
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.design import Design
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.frame import ModelFrame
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
    groups: Mapping[str, Category] = field(default_factory=dict)
    """By a random factor's name, each row's group. A gap is a group that is new, or is not named."""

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
    """Evaluate the model's variables, unless `known`, on new columns, with the bases and levels learnt in the fit.

    The rows are in no known group, until `with_groups` says otherwise.
    """
    return _evaluated(fit, fit.formula.variables, fit.design.levels, columns, count, known)


def with_groups(fit: Fit, new: NewRows, columns: Mapping[str, Value]) -> NewRows:
    """The same rows, in whichever groups `columns` name, and with any variables that only a random slope uses."""
    for factor in fit.frame.random:
        if columns.keys() >= set(column_names(*factor.values)):
            levels = {node: value.levels for node, value in factor.values.items() if isinstance(value, Category)}
            lacking = [node for node in factor.values if node not in new.values]
            more = _evaluated(fit, lacking, levels, lambda name, _: columns[name], len(new.usable))
            new = NewRows(new.values | more.values, new.usable & more.usable, new.problems + more.problems, new.groups)
        if columns.keys() >= set(column_names(*(group := factor.terms[0].group))):
            evaluator = Evaluator(lambda name, _: columns[name], dict(fit.design.learnt), releveling=False)
            named = combinations([evaluator.value(node) for node in group]).recode(factor.grouping.category.levels)
            new = replace(new, groups={**new.groups, factor.grouping.name: named})
    return new


def rows_of(fit: Fit, frame: ModelFrame) -> NewRows:
    """The rows of a frame that has the fit's design, each in its own groups."""
    values, groups = dict(frame.values), {}
    for own, other in zip(fit.frame.random, frame.random, strict=True):
        values |= other.values
        groups[own.grouping.name] = other.grouping.category.recode(own.grouping.category.levels)
    return NewRows(values, np.ones(len(frame), dtype=bool), (), groups)


def _evaluated(
    fit: Fit,
    variables: Iterable[Node],
    levels: Mapping[Node, tuple[str, ...]],
    columns: Columns,
    count: int,
    known: dict[Node, Value] | None = None,
) -> NewRows:
    evaluator = Evaluator(columns, dict(fit.design.learnt), releveling=False)
    values: dict[Node, Value] = {}
    problems: list[Problem] = []
    usable = np.ones(count, dtype=bool)
    for node in variables:
        value = known[node] if known and node in known else evaluator.value(node)
        if node in levels:
            given = as_category(value).without_unused()
            value = given.recode(levels[node])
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
    return LinearPredictors.at(fit, new).band(interval, level, weights)


@dataclass(frozen=True, eq=False)
class LinearPredictors:
    """A row in a known group has that group's. Any other has the population's."""

    fit: Fit
    eta: Contrast
    between: np.ndarray
    """The variance of the effects of each row's groups, where they are new. Only a prediction interval adds it."""

    @classmethod
    def at(cls, fit: Fit, new: NewRows) -> LinearPredictors:
        def where_estimable(block: slice) -> tuple[Contrast, np.ndarray]:
            rows = fit.model_rows(new, block)
            rows[~fit.estimable(rows)] = np.nan
            eta, between = fit.in_groups(new, block, rows)
            return eta, np.broadcast_to(between, len(rows))

        etas, between = zip(*_by_block(new, where_estimable), strict=True)
        return cls(fit, Contrast.joined(etas), np.concatenate(between))

    def band(self, interval: str, level: float, weights: np.ndarray | float = 1.0) -> Band:
        fit, eta = self.fit, self.eta
        if interval not in INTERVALS:
            raise SlopewiseError(f'The interval is "confidence" or "prediction", not "{interval}".')
        if not 0 < level < 1:
            raise SlopewiseError(f"The level is between 0 and 1, such as 0.95, not {level}.")
        if interval == "prediction":
            eta = replace(eta, std_error=np.hypot(eta.std_error, np.sqrt(self.between)))
            eta = fit.working.cov_kind.for_new_rows(fit.working, eta, weights)
            lower, upper = fit.family.prediction_interval(eta, fit.sigma**2, weights, level)
        else:
            lower, upper = map(fit.family.link.inverse, eta.interval(level))
        return Band(fit.family.link.inverse(eta.estimate), lower, upper)


def means_at(fit: Fit, new: NewRows) -> np.ndarray:
    """Predictions alone, on the model's scale. An aliased coefficient counts as 0, as in R's `predict`."""
    etas = _by_block(new, lambda rows: fit.linear_predictor(fit.model_rows(new, rows)) + fit.group_shifts(new, rows))
    return fit.family.link.inverse(np.concatenate(etas))


def _by_block[T](new: NewRows, compute: Callable[[slice], T]) -> list[T]:
    """The model matrix of a long table is never held whole. An empty table is one empty block."""
    shares = map_row_blocks(max(len(new.usable), 1), lambda blocks: list(map(compute, blocks)))
    return [result for share in shares for result in share]
