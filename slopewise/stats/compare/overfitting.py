"""A ladder of ever more flexible models, fitted on training rows and tried on the rest."""

import math
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import column_names
from slopewise.stats.compare.close_calls import CloseCall
from slopewise.stats.compare.errors import root_mean_square, squared_errors
from slopewise.stats.compare.folds import FOLD_COUNT, Folds, folds_of
from slopewise.stats.compare.ladder import Ladder, build_ladder
from slopewise.stats.compare.submodels import submodels_of
from slopewise.stats.compare.validation import CrossValidation
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.fit import fit_frame
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import NewRows, new_rows
from slopewise.tables.values import Category

_LEAVE_ONE_OUT_UP_TO = 20
_FEWEST_TRAINING_ROWS = 4
_FEWEST_VALUES_TO_BEND = 7
_SAMPLE_ROWS = 20_000
_TRAINING_SHARES = sorted(np.arange(1, 40) / 40, key=lambda share: abs(share - 0.7))


@dataclass(frozen=True, eq=False)
class Trial(Ladder):
    """Errors are RMSE by rung, in the response's own units."""

    fit: Fit
    training: np.ndarray
    slopes: np.ndarray
    """(rungs, p), on the columns of `top`."""
    rows: NewRows
    training_error: np.ndarray
    test_error: np.ndarray
    validation_error: np.ndarray

    def best_by(self, errors: np.ndarray) -> int:
        return int(np.nan_to_num(errors, nan=np.inf).argmin())

    def as_good_as_best(self, rung: int, errors: np.ndarray) -> bool:
        lowest = errors[self.best_by(errors)]
        return CloseCall(self.top, lowest).is_close(errors[rung] - lowest)

    def predict(self, rung: int, rows: NewRows) -> np.ndarray:
        return linear_predictor(self.top, self.slopes[rung], rows)


def linear_predictor(top: Fit, slopes: np.ndarray, rows: NewRows) -> np.ndarray:
    """Of the submodel with these `slopes` on the columns of `top`."""
    shares = map_row_blocks(len(rows.usable), lambda blocks: [top.model_rows(rows, block) @ slopes for block in blocks])
    return np.concatenate([block for share in shares for block in share]) + top.working.shift[-1]


def can_bend(x: NumberPredictor) -> bool:
    """Whether it has enough different values for a part of its range to show a curve."""
    return len(np.unique(x.values[:: len(x.values) // _SAMPLE_ROWS + 1])) >= _FEWEST_VALUES_TO_BEND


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

    folds = folds_of(fit)

    def works(cut: float) -> bool:
        if folds.why_leaky(x.values <= cut):
            return False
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
    if reason := folds_of(fit).why_leaky(training):
        raise SlopewiseError(f"{reason} Move the split.")
    fold_count = count if count <= _LEAVE_ONE_OUT_UP_TO else FOLD_COUNT
    folds = folds_of(fit, np.flatnonzero(training))
    ladder = build_ladder(fit, vary, training, _fewest_training_rows(folds, fold_count))
    top, pickers = ladder.top, [rung.columns for rung in ladder.rungs]
    slopes = submodels_of(top).slopes(pick(top.design) for pick in pickers)
    rows = new_rows(top, lambda name, _: fit.frame.column(name), fit.nobs)
    on_training, on_test = _errors(fit, top, slopes, rows, [training & rows.usable, ~training & rows.usable])
    validation = CrossValidation(top, fit_frame, fold_count, folds)
    validated = np.array([errors.rmse for errors in validation.of_submodels(pickers)])
    return Trial(
        top, ladder.rungs, ladder.own, ladder.by_degree, fit, training, slopes, rows, on_training, on_test, validated
    )


def _fewest_training_rows(folds: Folds, fold_count: int) -> int:
    """In any fold of the training rows. No rung can have more coefficients than that."""
    parts = folds.parts(fold_count)
    return min(sum(len(parts[number]) for number in pair.training) for pair in folds.pairs(len(parts)))


def _errors(fit: Fit, top: Fit, slopes: np.ndarray, rows: NewRows, masks: list[np.ndarray]) -> list[np.ndarray]:
    """Each rung's RMSE on the rows of each mask."""
    observed = fit.response_transform.values
    weights = np.ones(fit.nobs) if fit.frame.weights is None else fit.frame.weights

    def on(block: slice) -> list[np.ndarray]:
        centred = top.model_rows(rows, block).T
        return [
            squared_errors(top, slopes, centred[:, among], observed[block][among], weights[block][among])
            for among in (mask[block] for mask in masks)
        ]

    sums = np.concatenate(map_row_blocks(fit.nobs, lambda blocks: list(map(on, blocks)))).sum(axis=0)
    with np.errstate(all="ignore"):
        return [root_mean_square(squares, weights[mask]) for squares, mask in zip(sums, masks, strict=True)]
