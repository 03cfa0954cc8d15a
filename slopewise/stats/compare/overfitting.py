"""A ladder of ever more flexible models, fitted on training rows and tried on the rest."""

import math
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import column_names
from slopewise.stats.compare.ladder import Ladder, build_ladder
from slopewise.stats.compare.validation import Folds
from slopewise.stats.linalg.qr import Solution
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.fit import Fit
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.predict.prediction import NewRows, new_rows
from slopewise.tables.values import Category

_LEAVE_ONE_OUT_UP_TO = 20
_FEWEST_TRAINING_ROWS = 4
_SAMPLE_ROWS = 20_000
_TRAINING_SHARES = sorted(np.arange(1, 40) / 40, key=lambda share: abs(share - 0.7))


@dataclass(frozen=True, eq=False)
class Trial(Ladder):
    """Errors are RMSE by rung, in the response's own units."""

    fit: Fit
    training: np.ndarray
    solutions: list[Solution]
    rows: NewRows
    training_error: np.ndarray
    test_error: np.ndarray
    validation_error: np.ndarray

    def predict(self, rung: int, rows: NewRows) -> np.ndarray:
        """On the model's scale."""
        slopes = self.solutions[rung].slopes
        shares = map_row_blocks(
            len(rows.usable), lambda blocks: [rows.centred(self.top, block) @ slopes for block in blocks]
        )
        return np.concatenate([block for share in shares for block in share]) + self.top.shift[-1]


def random_split(count: int, share: float, seed: int) -> np.ndarray:
    """A mask of training rows."""
    draws = np.random.default_rng(seed).random(count)
    size = int(np.clip(round(share * count), 1, count - 1))
    return draws < np.partition(draws, size)[size]


def cut_digits(x: NumberPredictor) -> int:
    """The decimals to which the training range's end is given."""
    return 1 - math.floor(math.log10((x.range[1] - x.range[0]) / 2))


def usual_cut(fit: Fit, x: NumberPredictor) -> float | None:
    """A round value that about 70% of the rows reach, such that they can fit the model and it can predict the rest."""
    if not x.range[0] < x.range[1]:
        return None
    rows = slice(None, None, fit.nobs // _SAMPLE_ROWS + 1)
    values, y = x.values[rows], fit.frame.y[rows]
    levels = [value.codes[rows] for value in fit.frame.values.values() if isinstance(value, Category)]
    parts = (part for term in fit.design.terms for part in term.parts if part.first_level is None)
    degree = max((len(part.suffixes) for part in parts if x.name in column_names(part.variable)), default=1)

    def works(cut: float) -> bool:
        training = values <= cut
        if training.sum() < max(_FEWEST_TRAINING_ROWS, fit.design.width + 1) or not np.ptp(y[training]):
            return False
        testable = np.all([~training, *(np.isin(codes, codes[training]) for codes in levels)], axis=0)
        varied = len(np.unique(values[training])) > degree and all(np.ptp(codes[training]) for codes in levels)
        return varied and bool(testable.any())

    cuts = dict.fromkeys(round(float(cut), cut_digits(x)) for cut in np.nanquantile(values, _TRAINING_SHARES))
    return next(filter(works, cuts), None)


def run_trial(fit: Fit, vary: str, training: np.ndarray) -> Trial:
    """`vary` names the number whose degree rises, if there is one."""
    count = int(np.count_nonzero(training))
    if count < _FEWEST_TRAINING_ROWS or count == fit.nobs:
        raise SlopewiseError(
            f"This split leaves {count:,} rows to train on and {fit.nobs - count:,} to test on. "
            f"It needs at least {_FEWEST_TRAINING_ROWS} and 1. Move the split."
        )
    folds = count if count <= _LEAVE_ONE_OUT_UP_TO else 10
    room = count - -(-count // folds)
    ladder = build_ladder(fit, vary, training, room)
    top, rungs = ladder.top, ladder.rungs
    solutions = [top.qr.solve(rung.columns(top.design)) for rung in rungs]
    rows = new_rows(top, lambda name, _: fit.frame.column(name), fit.nobs)
    on_training, on_test = _errors(fit, top, solutions, rows, training)
    held_out = Folds(top, count=folds).of_submodels([rung.columns for rung in rungs])
    validated = np.array([errors.rmse for errors in held_out])
    return Trial(
        top, rungs, ladder.own, ladder.by_degree, fit, training, solutions, rows, on_training, on_test, validated
    )


def _errors(fit: Fit, top: Fit, solutions: list[Solution], rows: NewRows, training: np.ndarray) -> np.ndarray:
    """RMSE of each solution on the training rows, and on the test rows that can be predicted."""
    slopes = np.array([solution.slopes for solution in solutions]).T

    def add_up(blocks: list[slice]) -> np.ndarray:
        sums = np.zeros((2, len(solutions) + 1))
        for block in blocks:
            usable = rows.usable[block]
            predicted = top.response_transform.to_own(rows.centred(top, block) @ slopes + top.shift[-1])
            with np.errstate(all="ignore"):
                squares = (fit.response_transform.values[block, None] - predicted) ** 2
                weights = np.ones(len(usable)) if fit.frame.weights is None else fit.frame.weights[block]
                for side, among in enumerate((training[block] & usable, ~training[block] & usable)):
                    sums[side] += np.append(weights[among] @ squares[among], weights[among].sum())
        return sums

    sums = np.sum(map_row_blocks(fit.nobs, add_up), axis=0)
    with np.errstate(all="ignore"):
        return np.sqrt(sums[:, :-1] / sums[:, -1:])
