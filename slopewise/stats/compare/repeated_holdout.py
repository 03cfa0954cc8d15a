"""A trial's ladder over many splits (repeated holdout), and over ever more training rows (a learning curve)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.pacing import checkpoint
from slopewise.stats.compare.errors import root_mean_square
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.compare.ladder import trained_on
from slopewise.stats.compare.overfitting import Trial
from slopewise.stats.compare.splits import Holdout
from slopewise.stats.compare.submodels import Submodels, submodels_of
from slopewise.stats.compare.validation import Fold, pooled, relearnt_without
from slopewise.stats.model.fit import fit_frame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.relearning import shaped_by_learning

BAND_SHARE = 0.8
LONG_TABLE = 200_000
"""With more rows than this, splits differ little: a few will do, and the training rows alone are enough to split."""
_PARTS = 40
_MOST_SPLITS, _FEWEST_SPLITS = 40, 10
_TRAINING_SIZES = 8
# In about nanoseconds: what all the splits may take before there are fewer, and before the view goes on without them.
_USUAL_WORK, _QUICK_WORK = 1e8, 1.5e8


class Spread(NamedTuple):
    """RMSE over the splits: the median, and the ends of the middle `BAND_SHARE`."""

    low: np.ndarray
    median: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, errors: np.ndarray) -> Spread:
        """`errors` is (splits, k). A prediction that cannot be taken back to the response's units is the worst."""
        tail = (1 - BAND_SHARE) / 2
        ranked = np.where(np.isnan(errors), np.inf, errors)
        low, high = np.quantile(ranked, [tail, 1 - tail], axis=0, method="nearest")
        return cls(low, np.median(ranked, axis=0), high)


class LearningCurve(NamedTuple):
    sizes: np.ndarray
    """The mean count of training rows at each step."""
    training: Spread
    test: Spread


def _work_a_split(trial: Trial) -> float:
    top, rungs = trial.top, len(trial.rungs)
    width = top.design.width
    on_rows = trial.fit.nobs * rungs * 5 * top.response_transform.curved
    relearning = (2e6 + trial.fit.nobs * width * 40) * bool(shaped_by_learning(top.design))
    return 1e6 + (_PARTS + rungs) * width**3 + on_rows + relearning


def splits_are_quick(trial: Trial) -> bool:
    return trial.fit.nobs * trial.top.design.width * 100 + _FEWEST_SPLITS * _work_a_split(trial) <= _QUICK_WORK


@dataclass(frozen=True, eq=False)
class RepeatedHoldout:
    """`top` is the trial's most flexible model, on all the rows that are split."""

    trial: Trial
    top: Fit
    parts: Sequence[np.ndarray]
    holdouts: Sequence[Holdout]

    @classmethod
    def of(cls, trial: Trial, share: float, within_training: bool = False) -> RepeatedHoldout:
        """Splits of all the rows or, so that none reaches beyond them, of the trial's training rows."""
        if within_training:
            top, folds = trial.top, folds_of(trial.fit, np.flatnonzero(trial.training))
        else:
            top = trained_on(trial.fit, trial.top.model.formula, np.ones(trial.fit.nobs, dtype=bool))
            folds = folds_of(trial.fit)
        affordable = int(np.clip(_USUAL_WORK / _work_a_split(trial), _FEWEST_SPLITS, _MOST_SPLITS))
        repeats = _FEWEST_SPLITS if trial.fit.nobs > LONG_TABLE else affordable
        return cls(trial, top, *folds.holdouts(_PARTS, share, repeats))

    @once
    def folds(self) -> list[Fold]:
        return list(self._folds.values())

    @once
    def test_error(self) -> Spread:
        """By rung."""
        pickers = [rung.columns for rung in self.trial.rungs]
        errors = [self._rmse(fold.squared_errors(pickers), split.test) for split, fold in self._folds.items()]
        return Spread.of(np.array(errors) if errors else np.full((1, len(pickers)), np.nan))

    def learning_curve(self, rung: int) -> LearningCurve:
        """Each split keeps its test rows, and trains on ever more of its own. The last step is `test_error`."""
        pick = self.trial.rungs[rung].columns
        coefficients = len(list(pick(self.top.design)))
        sizes, errors = [], []
        for step in range(1, _TRAINING_SIZES + 1):
            splits = [split.shortened(step / _TRAINING_SIZES) for split in self.holdouts]
            counts = [len(self._rows(split.training)) for split in splits]
            if min(counts) <= coefficients or np.mean(counts) in sizes or not (folds := self._folds_of(splits)):
                continue
            sizes.append(np.mean(counts))
            errors.append([
                [
                    self._rmse(Fold(fold.training, fold.training).squared_errors([pick]), split.training)[0],
                    self._rmse(fold.squared_errors([pick]), split.test)[0],
                ]
                for split, fold in folds.items()
            ])  # fmt: skip
        # (low, median and high; training and test; steps)
        spreads = np.array([Spread.of(np.array(step)) for step in errors]).reshape(-1, 3, 2).transpose(1, 2, 0)
        return LearningCurve(np.array(sizes), Spread(*spreads[:, 0]), Spread(*spreads[:, 1]))

    @once
    def _folds(self) -> dict[Holdout, Fold]:
        return self._folds_of(self.holdouts)

    def _folds_of(self, splits: Sequence[Holdout]) -> dict[Holdout, Fold]:
        """Without those whose training rows are too few or too alike to learn a basis from."""
        folds = {}
        for split in splits:
            checkpoint()
            if not shaped_by_learning(self.top.design):
                folds[split] = Fold(pooled(self._on_parts, split.training), pooled(self._on_parts, split.test))
                continue
            training = self._rows(split.training)
            try:
                relearnt = relearnt_without(self.top, np.delete(np.arange(self.top.nobs), training), fit_frame)
            except SlopewiseError:
                continue
            folds[split] = Fold(*submodels_of(relearnt).divided([training, self._rows(split.test)]))
        return folds

    @once
    def _on_parts(self) -> list[Submodels]:
        return submodels_of(self.top).divided(self.parts)

    @once
    def _part_weights(self) -> np.ndarray:
        weights = self.top.frame.weights
        return np.array([len(rows) if weights is None else weights[rows].sum() for rows in self.parts])

    def _rows(self, parts: Sequence[int]) -> np.ndarray:
        return np.concatenate([self.parts[number] for number in parts])

    def _rmse(self, squared_errors: np.ndarray, parts: Sequence[int]) -> np.ndarray:
        return root_mean_square(squared_errors, self._part_weights[list(parts)])
