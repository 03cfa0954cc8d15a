"""Stepwise and all-subsets searches. They see only triangular factors, so they cost the same at any number of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.stats.least_squares import ROUNDING, Triangle, merge
from slopewise.stats.search_scope import Scope
from slopewise.stats.submodels import Errors, Fork, after_moves, forks, of_every_subset
from slopewise.stats.validation import FOLDS, training_triangles

DIRECTIONS = ("forward", "backward", "both", "all")
CRITERIA = ("adj_r_squared", "aic", "bic", "cv")
MAX_SUBSETS = 2**20
MAX_WORK = 60e9
"""Work is counted in units that take roughly a nanosecond."""

_RUNNERS_UP = 5
_MOST_SUBSET_TERMS = 62
# Far below the cost of a coefficient under any criterion, and far above rounding: a tie goes to the simpler model.
_TIE = 1e-10


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows, as their triangle and, for cross-validation, the factors of their folds."""

    triangle: Triangle
    count: int
    folds: Sequence[np.ndarray] = ()

    @classmethod
    def of_folds(cls, folds: Sequence[np.ndarray], shift: np.ndarray, count: int) -> Sample:
        return cls(Triangle(merge(folds), shift), count, folds)

    @once
    def splits(self) -> list[tuple[Triangle, np.ndarray]]:
        if len(self.folds) < 2:
            return []
        return list(zip(training_triangles(self.folds, self.triangle.shift), self.folds, strict=True))

    @once
    def rounding(self) -> float:
        """Sums of squares below this are all equally exact."""
        return float(100 * ROUNDING * max(self.triangle.raw_norms[-1], 100 * self.triangle.centred_norms[-1])) ** 2


@dataclass(frozen=True, eq=False)
class Step:
    """The models that competed at one step, best first. A lower loss is better."""

    masks: list[int]
    errors: Errors
    loss: np.ndarray


class Search:
    def __init__(self, scope: Scope, direction: str, criterion: str) -> None:
        for name, given, known in (("direction", direction, DIRECTIONS), ("criterion", criterion, CRITERIA)):
            if not isinstance(given, str) or given not in known:
                raise SlopewiseError(f"The {name} is one of {', '.join(known)}, not {given}.")
        self.scope, self.direction, self.criterion = scope, direction, criterion
        self.start = {"backward": scope.everything, "both": scope.current}.get(direction, 0)
        self._tree = self._grow_tree() if direction == "all" else []
        if self.work > MAX_WORK:
            terms, width = len(scope.free), len(scope.fit.design.columns)
            size = f"{len(self._tree[-1].masks):,}" if self._tree else f"up to {terms * (terms + 1) // 2 + 1:,}"
            folds = f", each in {FOLDS} folds" if criterion == "cv" else ""
            raise SlopewiseError(
                f"This search is too large: {size} models of up to {width:,} coefficients{folds}. "
                f"Offer fewer candidates{', or choose by AIC or BIC' if folds else ''}."
            )

    def _grow_tree(self) -> list[Fork]:
        tree: list[Fork] = []
        terms = len(self.scope.free)
        for fork in forks(self.scope) if terms <= _MOST_SUBSET_TERMS else ():
            if len(fork.masks) > MAX_SUBSETS:
                break
            tree.append(fork)
        if len(tree) < terms:
            size = f"{2**terms:,}" if terms < 50 else f"2^{terms}"
            raise SlopewiseError(
                f"{terms:,} terms have {size} subsets, and the limit is {MAX_SUBSETS:,}. "
                "Offer fewer candidates, or search forward or backward."
            )
        return tree

    @once
    def work(self) -> float:
        """An upper estimate for one run."""
        width, terms = self.scope.fit.design.width + 1, len(self.scope.free)
        if self.direction == "all":
            once, to_come = 2e5 * terms, width
            for fork in self._tree:
                columns = len(self.scope.free_columns[fork.bit])
                once += len(fork.masks) * (100 + 4 * columns * to_come * min(width, to_come + 12))
                to_come = max(to_come - columns, 2)
        else:
            step = 3e5 + 2e4 * width + 0.6 * width**3
            once = (terms + 1) * step * (1 + terms / 4 * bool(self.scope.fit.solution.aliased))
        return once * (FOLDS + 1 if self.criterion == "cv" else 1)

    def run(self, sample: Sample) -> list[Step]:
        """For all subsets, a step holds the best few models with one number of terms."""
        return self._all_subsets(sample) if self.direction == "all" else self._stepwise(sample)

    def winner(self, steps: Sequence[Step]) -> Step:
        """The step whose first model is the search's choice."""
        return min(steps, key=lambda step: step.loss[0]) if self.direction == "all" else steps[-1]

    def _stepwise(self, sample: Sample) -> list[Step]:
        steps: list[Step] = []
        visited = [self.start]
        while True:
            mask = visited[-1]
            bits = self.scope.movable(mask, self.direction != "backward", self.direction != "forward")
            masks = [mask, *(mask ^ 1 << bit for bit in bits)]
            errors, loss = self._score(sample, partial(after_moves, self.scope, masks=masks), masks)
            if not steps:
                steps.append(_step(masks, errors, loss, np.arange(1)))
            steps.append(_step(masks, errors, loss, np.argsort(loss, kind="stable")))
            if steps[-1].masks[0] in visited:
                return steps
            visited.append(steps[-1].masks[0])

    def _all_subsets(self, sample: Sample) -> list[Step]:
        masks = self._tree[-1].masks if self._tree else np.zeros(1, dtype=np.int64)
        errors, loss = self._score(sample, partial(of_every_subset, self.scope, self._tree), masks)
        sizes = np.bitwise_count(masks)
        steps = []
        for size in range(len(self.scope.free) + 1):
            places = np.flatnonzero(sizes == size)
            best = places[np.argpartition(loss[places], min(_RUNNERS_UP, len(places)) - 1)[:_RUNNERS_UP]]
            steps.append(_step(masks, errors, loss, best[np.argsort(loss[best])]))
        return steps

    def _score(
        self, sample: Sample, errors_of: Callable[[Triangle, np.ndarray], Errors], masks: Sequence[int] | np.ndarray
    ) -> tuple[Errors, np.ndarray]:
        errors, n = errors_of(sample.triangle, sample.triangle.factor[:0]), sample.count
        if self.criterion == "cv":
            errors = errors._replace(
                held_out=sum((errors_of(*split).held_out for split in sample.splits), 0 * errors.rss)
            )
        penalty = {
            "adj_r_squared": -np.log(np.maximum(n - errors.rank, 1)),
            "aic": 2 * errors.rank / n,
            "bic": np.log(n) * errors.rank / n,
            "cv": 0,
        }[self.criterion]
        squares = errors.held_out if self.criterion == "cv" else errors.rss
        loss = np.log(np.maximum(squares, max(sample.rounding, np.finfo(float).tiny))) + penalty
        # A model through every row has no score, and one with no coefficient is no model. Any other beats them.
        loss[errors.rank >= n] = 1e4
        loss[errors.rank == 0] = 2e4
        sizes = np.bitwise_count(masks) if isinstance(masks, np.ndarray) else np.array([m.bit_count() for m in masks])
        return errors, loss + _TIE * sizes


def _step(masks: Sequence[int] | np.ndarray, errors: Errors, loss: np.ndarray, places: np.ndarray) -> Step:
    return Step([int(masks[place]) for place in places], Errors(*(part[places] for part in errors)), loss[places])
