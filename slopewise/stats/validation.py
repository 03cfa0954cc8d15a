"""Cross-validation from one triangular factor a fold, with errors in the response's own units."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from slopewise.formula.tree import Call, walk
from slopewise.once import once
from slopewise.stats.design import code_terms
from slopewise.stats.estimate import Estimate
from slopewise.stats.least_squares import Solution, Triangle, merge, reduce_rows
from slopewise.stats.sweep import sweep, together
from slopewise.tables.bases import Intervals
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.values import Numbers, as_category

FOLDS = 10
_SHUFFLED_RUN = 100_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each fold's sum of squared errors, and its total weight: its count of rows, in a model without weights."""

    squared_errors: np.ndarray
    weights: np.ndarray

    @property
    def rmse(self) -> float:
        return float(np.sqrt(self.squared_errors.sum() / self.weights.sum()))


@lru_cache(maxsize=2)
def _fold_rows(rows: int, count: int, seed: int) -> list[np.ndarray]:
    # A long table repeats one shuffled run, which is as good for the purpose as shuffling it all.
    run = np.random.default_rng(seed).permutation(min(rows, _SHUFFLED_RUN)) % count
    fold_of = np.resize(run.astype(np.int8), rows)
    return [np.flatnonzero(fold_of == fold) for fold in range(count)]


class Folds:
    """Ten folds of the used rows. They depend only on the count of rows, so models on the same rows share them."""

    def __init__(self, fit: Estimate, seed: int = 0, count: int = FOLDS) -> None:
        self.fit = fit
        self.rows = _fold_rows(fit.nobs, min(count, fit.nobs), seed)
        weights = fit.frame.weights
        self.weights = np.array([len(rows) if weights is None else weights[rows].sum() for rows in self.rows])

    @once
    def factors(self) -> list[np.ndarray]:
        """R of each fold's own rows."""
        return together(self.fit.nobs, [partial(factor_of, self.fit, rows) for rows in self.rows])

    @once
    def training(self) -> list[Triangle]:
        """For each fold, the triangle of all the other rows."""
        return training_triangles(self.factors, self.fit.shift)

    @once
    def held_out(self) -> HeldOut:
        """The errors of the model itself. A level that a fold's training rows lack gets no effect of its own."""
        if _learning_matters(self.fit):
            return HeldOut(np.array([_relearnt_errors(self.fit, rows) for rows in self.rows]), self.weights)
        return self.of_submodels([self.fit.design.columns])[0]

    def of_submodels(self, column_sets: Sequence[Iterable[int]]) -> list[HeldOut]:
        """The errors of models that use only some of the columns."""
        errors = [
            squared_errors(self.fit, [training.solve(columns) for columns in column_sets], rows, factor)
            for training, rows, factor in zip(self.training, self.rows, self.factors, strict=True)
        ]
        return [HeldOut(by_fold, self.weights) for by_fold in np.transpose(errors)]


def training_triangles(folds: Sequence[np.ndarray], shift: np.ndarray) -> list[Triangle]:
    return [Triangle(merge([*folds[:fold], *folds[fold + 1 :]]), shift) for fold in range(len(folds))]


def factor_of(fit: Estimate, rows: np.ndarray) -> np.ndarray:
    """R of some of the used rows, on the fit's own shift."""
    return reduce_rows(len(rows), len(fit.shift), lambda out, block: fit.fill_weighted(out, rows[block]))


def squared_errors(fit: Estimate, solutions: Sequence[Solution], rows: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """Each solution's weighted sum of squared errors on `rows`, whose R is `factor`, in the response's own units."""
    mixer = np.array([np.append(-solution.slopes, 1) for solution in solutions])
    if not fit.scale.transformed:
        return ((mixer @ factor.T) ** 2).sum(axis=1)

    def work(blocks: list[slice]) -> np.ndarray:
        parts = (rows[block] for block in blocks)
        return np.sum([_own_errors(fit, fit.frame.y[part] - mixer @ fit.centred(part), part) for part in parts], axis=0)

    return np.sum(sweep(len(rows), work), axis=0)


def _own_errors(fit: Estimate, predicted: np.ndarray, rows: np.ndarray) -> np.ndarray:
    with np.errstate(all="ignore"):
        squares = (fit.scale.values[rows] - fit.scale.to_own(predicted)) ** 2
        return squares.sum(axis=-1) if fit.frame.weights is None else squares @ fit.frame.weights[rows]


def _learning_matters(fit: Estimate) -> bool:
    """Centring and polynomial bases only re-express a model that has their margins. Otherwise they change it."""
    learnt, formula = fit.design.learnt, fit.formula
    terms = set(map(frozenset, [*formula.terms, ()] if formula.intercept else formula.terms))
    for variable in formula.variables:
        inner = [node for node in walk(variable) if isinstance(node, Call) and node in learnt]
        if inner and (inner != [variable] or isinstance(learnt[variable], Intervals)):
            return True
        if inner and any(variable in term and term - {variable} not in terms for term in terms):
            return True
    return False


def _relearnt_errors(fit: Estimate, held_out: np.ndarray) -> float:
    """Learn the bases without these rows, and then fit with their weight at zero."""
    frame, variables = fit.frame, fit.formula.variables
    weights = np.ones(fit.nobs) if frame.weights is None else frame.weights.copy()
    weights[held_out] = 0
    teacher = Evaluator(lambda name, _: frame.column(name).take(weights > 0), releveling=False)
    for variable in variables:
        teacher.value(variable)
    learnt = {
        node: Intervals((-np.inf, *basis.breaks[1:-1], np.inf)) if isinstance(basis, Intervals) else basis
        for node, basis in teacher.learnt.items()
    }
    evaluator = Evaluator(lambda name, _: frame.column(name), learnt, releveling=False)
    values = {variable: evaluator.value(variable) for variable in variables}
    values = {
        node: as_category(v) if isinstance(v, Numbers) and v.kind == "logical" else v for node, v in values.items()
    }
    trained = replace(frame, design=code_terms(fit.formula, values, learnt), values=values, weights=weights)
    estimate = Estimate(replace(fit.model, se="classical"), trained)
    return float(_own_errors(fit, estimate.mean_at(estimate.centred(held_out)[:-1].T), held_out))
