"""Submodels of any kind of fit, each fitted afresh."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np

from slopewise.stats.compare.errors import SubmodelErrors
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.stats.predict.prediction import means_at, rows_of
from slopewise.tables.values import ALL_ROWS, Rows

if TYPE_CHECKING:
    from slopewise.stats.selection.scope import Fork, Scope

_WORK_A_FIT = 1e7
_WORK_A_CELL = 20


@dataclass(frozen=True, eq=False)
class ByRefitting:
    """`frame` is the fit's own, unless the response has been shuffled."""

    fit: Fit
    frame: ModelFrame
    parts: tuple[Rows, ...]

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool:
        return True

    @classmethod
    def of(cls, fit: Fit) -> Self:
        return cls(fit, fit.frame, (ALL_ROWS,))

    @property
    def nobs(self) -> int:
        return sum(self.fit.nobs if isinstance(part, slice) else len(part) for part in self.parts)

    @property
    def total_ss(self) -> float:
        return self.fit.on_frame(self._taken()).total_ss

    @property
    def bytes_a_part(self) -> int:
        return 0

    def divided(self, parts: Sequence[np.ndarray]) -> list[Self]:
        return [replace(self, parts=(rows,)) for rows in parts]

    def joined(self, others: Sequence[Self]) -> Self:
        return replace(self, parts=tuple(part for each in (self, *others) for part in each.parts))

    def held_for_testing(self) -> Self:
        return self

    def shuffled(self, parts: Sequence[Rows], count: int, rng: np.random.Generator) -> Iterator[list[Self]]:
        folds, y, weights = folds_of(self.fit), self.frame.y, self.frame.weights
        centre, roots = np.average(y, weights=weights), np.ones(len(y)) if weights is None else np.sqrt(weights)
        for _ in range(count):
            frame = replace(self.frame, y=centre + folds.shuffled(y - centre, roots, rng) / roots)
            yield [type(self)(self.fit, frame, (part,)) for part in parts]

    def slopes(self, column_sets: Iterable[Iterable[int]]) -> np.ndarray:
        frame, shift, found = self._taken(), self.fit.working.shift, []
        for columns in column_sets:
            trained = self.fit.on_frame(replace(frame, columns=tuple(columns)))
            slopes, moved = trained.working.solution.slopes.copy(), shift - trained.working.shift
            slopes[0] += moved[:-1] @ slopes - moved[-1]
            found.append(slopes)
        return np.array(found)

    def score(self, column_sets: Iterable[Iterable[int]], test: Self | None) -> SubmodelErrors:
        training, tested = self._taken(), test._taken() if test else None
        scores = [self._score(training, self.fit.design.with_constant(columns), tested) for columns in column_sets]
        return SubmodelErrors(*map(np.array, zip(*scores, strict=True)))

    def score_moves(self, scope: Scope, masks: Sequence[int], test: Self | None) -> SubmodelErrors:
        return self.score(map(scope.columns, masks), test)

    def score_subsets(self, scope: Scope, tree: Sequence[Fork], test: Self | None) -> SubmodelErrors:
        return self.score_moves(scope, tree[-1].masks.tolist() if tree else [0], test)

    def search_work(self, scope: Scope, tree: Sequence[Fork] | None, folds: int) -> float:
        terms = len(scope.free)
        models = (terms + 1) * (terms + 2) / 2 if tree is None else len(tree[-1].masks) if tree else 1
        return models * (folds + 1) * (_WORK_A_FIT + _WORK_A_CELL * self.fit.nobs * (self.fit.design.width + 4))

    def _taken(self) -> ModelFrame:
        if isinstance(self.parts[0], slice):
            return self.frame
        wanted = np.zeros(len(self.frame), dtype=bool)
        for part in self.parts:
            wanted[part] = True
        return self.frame.take(np.flatnonzero(wanted))

    def _score(self, training: ModelFrame, columns: set[int], test: ModelFrame | None) -> tuple[float, int, float]:
        """A test row in a group that also trained gets that group's effect."""
        if not columns:
            return _sum_of_squares(training.y, training), 0, self._errors(np.zeros(1), test) if test else 0
        trained = self.fit.on_frame(replace(training, columns=tuple(columns)))
        held_out = self._errors(means_at(trained, rows_of(trained, test)), test) if test else 0
        return trained.deviance, trained.rank, held_out

    def _errors(self, means: np.ndarray, test: ModelFrame) -> float:
        to_own = self.fit.response_transform.to_own
        return _sum_of_squares(to_own(means) - to_own(test.y), test)


def _sum_of_squares(errors: np.ndarray, frame: ModelFrame) -> float:
    with np.errstate(all="ignore"):
        return float(errors @ (errors if frame.weights is None else errors * frame.weights))
