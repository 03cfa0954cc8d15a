"""A ladder of ever more flexible models, fitted on training rows and tried on the rest."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.picks import MONOTONE_FORMS, recognise
from slopewise.formula.terms import Term, term_label, write_formula
from slopewise.formula.tree import Call, Literal, Name, Node, column_names
from slopewise.stats.fit import Fit
from slopewise.stats.least_squares import Solution
from slopewise.stats.prediction import NewRows, new_rows
from slopewise.stats.sweep import sweep
from slopewise.stats.validation import Folds

MAX_DEGREE = 10
_MAX_RUNGS = 12
_LEAVE_ONE_OUT_UP_TO = 20
# Rows times coefficients squared: beyond this, the highest degrees would keep the user waiting.
_MOST_WORK = 1.5e9


@dataclass(frozen=True)
class Rung:
    label: str
    formula: str
    columns: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Trial:
    """`top` is the most flexible model, fitted on the training rows. Each rung uses some of its columns.

    Rung 0 is the mean alone. Errors are RMSE by rung, in the response's own units.
    """

    fit: Fit
    training: np.ndarray
    top: Fit
    rungs: list[Rung]
    solutions: list[Solution]
    rows: NewRows
    training_error: np.ndarray
    test_error: np.ndarray
    validation_error: np.ndarray

    def predict(self, rung: int, rows: NewRows) -> np.ndarray:
        """On the model's scale."""
        slopes = self.solutions[rung].slopes
        shares = sweep(len(rows.usable), lambda blocks: [rows.centred(self.top, block) @ slopes for block in blocks])
        return np.concatenate([block for share in shares for block in share]) + self.top.shift[-1]


def random_split(count: int, share: float, seed: int) -> np.ndarray:
    """A mask of training rows."""
    draws = np.random.default_rng(seed).random(count)
    size = int(np.clip(round(share * count), 1, count - 1))
    return draws < np.partition(draws, size)[size]


def run_trial(fit: Fit, vary: str, training: np.ndarray) -> Trial:
    """`vary` names the number whose degree rises. Without one, the ladder adds a term at a time."""
    count = int(np.count_nonzero(training))
    if count < 4 or count == fit.nobs:
        raise SlopewiseError(
            f"This split leaves {count:,} rows to train on and {fit.nobs - count:,} to test on. "
            "It needs at least 4 and 1. Move the split."
        )
    folds = count if count <= _LEAVE_ONE_OUT_UP_TO else 10
    room = count - -(-count // folds)
    top, rungs = (_degrees if vary else _terms)(fit, vary, training, room)
    rungs = [Rung("mean only", write_formula(fit.formula.response, []), (0,)), *rungs]
    solutions = [top.triangle.solve(rung.columns) for rung in rungs]
    rows = new_rows(top, lambda name, _: fit.frame.column(name), fit.nobs)
    on_training, on_test = _errors(fit, top, solutions, rows, training)
    held_out = Folds(top, count=folds).of_submodels([rung.columns for rung in rungs])
    return Trial(
        fit, training, top, rungs, solutions, rows, on_training, on_test, np.array([errors.rmse for errors in held_out])
    )


def _train(fit: Fit, formula: str, training: np.ndarray) -> Fit:
    return fit.refit(fit.frame.positions[training], formula=formula, where="", exclude=(), se="classical")


def _width(fit: Fit, terms: list[Term], widths: dict[Node, int]) -> int:
    """About how many coefficients these terms make."""
    known = {part.variable: len(part.suffixes) for term in fit.design.terms for part in term.parts} | widths
    return 1 + sum(int(np.prod([known[variable] for variable in term])) for term in terms)


def _degrees(fit: Fit, vary: str, training: np.ndarray, room: int) -> tuple[Fit, list[Rung]]:
    formula = fit.formula
    own = [variable for variable in formula.variables if column_names(variable) == (vary,)]
    pick = recognise(own) if own else None
    base = own[0] if pick and pick.form in MONOTONE_FORMS else Name(vary)

    def polynomial(degree: int) -> Node:
        return Call("poly", (base, Literal(float(degree))), (None, None)) if degree > 1 else base

    def terms(degree: int) -> list[Term]:
        swapped = (tuple(dict.fromkeys(polynomial(degree) if v in own else v for v in term)) for term in formula.terms)
        return list({frozenset(term): term for term in (*swapped, (polynomial(degree),))}.values())

    values = fit.profile.predictors[vary].column.take(np.flatnonzero(training)[:5000])
    distinct = len(np.unique(getattr(values, "values", [])))
    highest = 1
    for degree in range(2, min(MAX_DEGREE, distinct - 1) + 1):
        width = _width(fit, terms(degree), {polynomial(degree): degree})
        if width <= min(room, 1000) and (degree <= 3 or room * width**2 <= _MOST_WORK):
            highest = degree
    top = _train(fit, write_formula(formula.response, terms(highest)), training)
    degree_of = np.ones(top.design.width, dtype=int)
    for term in top.design.terms:
        stride = 1
        for part in term.parts:
            if part.variable == polynomial(highest):
                degree_of[term.columns] = np.arange(len(term.columns)) // stride % highest + 1
            stride *= len(part.suffixes)
    return top, [
        Rung(str(d), write_formula(formula.response, terms(d)), tuple(np.flatnonzero(degree_of <= d).tolist()))
        for d in range(1, highest + 1)
    ]


def _terms(fit: Fit, _: str, training: np.ndarray, room: int) -> tuple[Fit, list[Rung]]:
    """The model's terms, and then the interactions that it lacks."""
    formula = fit.formula
    terms = list(formula.terms)
    for pair in combinations(formula.variables, 2):
        wider = [*terms, pair]
        if len(terms) < _MAX_RUNGS and set(pair) not in map(set, terms) and _width(fit, wider, {}) <= min(room, 200):
            terms = wider
    top = _train(fit, write_formula(formula.response, terms), training)
    coded = top.design.terms
    ends = sorted({*range(1, min(len(coded), _MAX_RUNGS)), len(coded)} - {0})
    rungs = [
        Rung(
            f"+ {term_label(coded[end - 1].term)}",
            write_formula(formula.response, [term.term for term in coded[:end]]),
            tuple(range(coded[end - 1].columns.stop)),
        )
        for end in ends
    ]
    return top, [*rungs[:-1], replace(rungs[-1], label="+ the rest")] if len(coded) > _MAX_RUNGS else rungs


def _errors(fit: Fit, top: Fit, solutions: list[Solution], rows: NewRows, training: np.ndarray) -> np.ndarray:
    """RMSE of each solution on the training rows, and on the test rows that can be predicted."""
    slopes = np.array([solution.slopes for solution in solutions]).T

    def add_up(blocks: list[slice]) -> np.ndarray:
        sums = np.zeros((2, len(solutions) + 1))
        for block in blocks:
            usable = rows.usable[block]
            predicted = top.scale.to_own(rows.centred(top, block) @ slopes + top.shift[-1])
            with np.errstate(all="ignore"):
                squares = (fit.scale.values[block, None] - predicted) ** 2
                weights = np.ones(len(usable)) if fit.frame.weights is None else fit.frame.weights[block]
                for side, among in enumerate((training[block] & usable, ~training[block] & usable)):
                    sums[side] += np.append(weights[among] @ squares[among], weights[among].sum())
        return sums

    sums = np.sum(sweep(fit.nobs, add_up), axis=0)
    with np.errstate(all="ignore"):
        return np.sqrt(sums[:, :-1] / sums[:, -1:])
