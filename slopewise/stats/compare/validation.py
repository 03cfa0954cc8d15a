"""Cross-validation: any `Submodels`, trained and tested on the pairs of any `Folds`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slopewise.once import once
from slopewise.stats.compare.errors import HeldOut
from slopewise.stats.compare.folds import FOLD_COUNT, Folds, folds_of
from slopewise.stats.compare.splits import Pair
from slopewise.stats.compare.submodels import Submodels, submodels_of
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.design import Design
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.relearning import learnt_without, shaped_by_learning
from slopewise.stats.model.spec import ModelSpec

ColumnPicker = Callable[[Design], Iterable[int]]
"""Picks a submodel's columns. They can differ from fold to fold, where `cut` is learnt afresh."""


class Fold(NamedTuple):
    training: Submodels
    test: Submodels

    @classmethod
    def of(cls, parts: Sequence[Submodels], pair: Pair) -> Fold:
        return cls(pooled(parts, pair.training), parts[pair.test])

    def squared_errors(self, pickers: Iterable[ColumnPicker]) -> np.ndarray:
        return self.training.score((pick(self.training.fit.design) for pick in pickers), self.test).held_out


def pooled(parts: Sequence[Submodels], chosen: Iterable[int]) -> Submodels:
    first, *others = [parts[number] for number in chosen]
    return first.joined(others) if others else first


def relearnt_without(fit: Fit, unseen: np.ndarray, fit_frame: Callable[[ModelSpec, ModelFrame], Fit]) -> Fit:
    """The model on all its rows, under bases in which the `unseen` ones had no say."""
    return fit_frame(replace(fit.model, se=CLASSICAL.name), learnt_without(fit.frame, unseen))


class CrossValidation:
    """The folds of a fit's used rows. Iterating gives each, under bases learnt from its training rows alone.

    `fit_frame` fits the model again under such bases. `folds` stand in for the fit's own.
    """

    def __init__(
        self,
        fit: Fit,
        fit_frame: Callable[[ModelSpec, ModelFrame], Fit],
        count: int = FOLD_COUNT,
        folds: Folds | None = None,
    ) -> None:
        self._fit_frame, folds = fit_frame, folds or folds_of(fit)
        self.fit, self.parts, self.wording = fit, folds.parts(count), folds.wording
        self.pairs = folds.pairs(len(self.parts))
        self.rows = [self.parts[pair.test] for pair in self.pairs]
        """Each fold's test rows."""

    def on(self, folds: Folds) -> CrossValidation:
        """The same model on folds that it shares with others. Where those are its own, nothing is worked out again."""
        other = CrossValidation(self.fit, self._fit_frame, folds=folds)
        same = (other.wording, other.pairs) == (self.wording, self.pairs)
        pairs = zip(other.parts, self.parts, strict=True)
        return self if same and all(a is b or np.array_equal(a, b) for a, b in pairs) else other

    @once
    def weights(self) -> np.ndarray:
        """The total weight of each fold's test rows."""
        weights = self.fit.frame.weights
        return np.array([len(rows) if weights is None else weights[rows].sum() for rows in self.rows])

    @once
    def _on_parts(self) -> list[Submodels]:
        return submodels_of(self.fit).divided(self.parts)

    def on_parts(self, pair: Pair) -> list[Submodels]:
        """The submodels on each part, under bases that only this pair's training rows had a say in."""
        if not shaped_by_learning(self.fit.design):
            return self._on_parts
        unseen = np.concatenate([rows for number, rows in enumerate(self.parts) if number not in pair.training])
        return submodels_of(relearnt_without(self.fit, unseen, self._fit_frame)).divided(self.parts)

    def __iter__(self) -> Iterator[Fold]:
        return (Fold.of(self.on_parts(pair), pair) for pair in self.pairs)

    @once
    def held_out(self) -> HeldOut:
        """The errors of the model itself."""
        return self.of_submodels([lambda design: design.columns])[0]

    def of_submodels(self, pickers: Sequence[ColumnPicker]) -> list[HeldOut]:
        """The errors of models that use only some of the columns."""
        errors = [fold.squared_errors(pickers) for fold in self]
        return [HeldOut(by_fold, self.weights) for by_fold in np.transpose(errors)]
