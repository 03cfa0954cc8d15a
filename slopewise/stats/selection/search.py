"""Stepwise and all-subsets searches. They see the rows only through `Submodels`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.pacing import expect
from slopewise.stats.compare.errors import SubmodelErrors
from slopewise.stats.compare.submodels import Submodels, submodels_of
from slopewise.stats.compare.validation import Fold
from slopewise.stats.model.protocol import Fit
from slopewise.stats.selection.scope import Fork, Scope, forks

DIRECTIONS = ("forward", "backward", "both", "all")
# What each criterion adds to the log of a model's sum of squares, given its rank and the number of rows.
_PENALTIES: dict[str, Callable[[np.ndarray, int], np.ndarray | float]] = {
    "adj_r_squared": lambda rank, n: -np.log(np.maximum(n - rank, 1)),
    "aic": lambda rank, n: 2 * rank / n,
    "bic": lambda rank, n: np.log(n) * rank / n,
    "cv": lambda rank, n: 0,
}
CRITERIA = tuple(_PENALTIES)
MAX_SUBSETS = 2**20
MAX_WORK = 60e9
"""Work is counted in units that take roughly a nanosecond."""

_RUNNERS_UP = 5
_MOST_SUBSET_TERMS = 62
# Far below the cost of a coefficient under any criterion, and far above rounding: a tie goes to the simpler model.
_TIE = 1e-10
# Updated and held-out errors round up to this many times worse than a fit's own residuals.
_ROUNDING_GROWTH = 100


def usual_criterion(fit: Fit) -> str:
    """Of the criteria, only cross-validation allows for grouped rows."""
    return "cv" if fit.frame.grouping else "adj_r_squared"


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that one run of a search sees and, for cross-validation, their folds."""

    submodels: Submodels
    folds: Sequence[Fold] = ()


@dataclass(frozen=True, eq=False)
class Step:
    """The models that competed at one step, best first. A lower loss is better."""

    masks: list[int]
    errors: SubmodelErrors
    loss: np.ndarray


class Search:
    def __init__(self, scope: Scope, direction: str, criterion: str) -> None:
        for name, given, known in (("direction", direction, DIRECTIONS), ("criterion", criterion, CRITERIA)):
            if not isinstance(given, str) or given not in known:
                raise SlopewiseError(f"The {name} is one of {', '.join(known)}, not {given}.")
        self.scope, self.direction, self.criterion = scope, direction, criterion
        self.start = {"backward": scope.everything, "both": scope.current}.get(direction, 0)
        self._tree = self._grow_tree() if direction == "all" else []
        self._fold_count = len(scope.fit.folds.pairs) if criterion == "cv" else 0
        if self.work > MAX_WORK:
            terms, width = len(scope.free), len(scope.fit.design.columns)
            size = f"{len(self._tree[-1].masks):,}" if self._tree else f"up to {terms * (terms + 1) // 2 + 1:,}"
            folds = f", each in {self._fold_count} folds" if criterion == "cv" else ""
            if folds and scope.fit.response_transform.curved:
                folds += f", with {scope.fit.nobs:,} predictions to take back to {scope.fit.response_transform.own}"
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
        tree = self._tree if self.direction == "all" else None
        return submodels_of(self.scope.fit).search_work(self.scope, tree, self._fold_count)

    @property
    def _subsets(self) -> np.ndarray:
        return self._tree[-1].masks if self._tree else np.zeros(1, dtype=np.int64)

    def run(self, sample: Sample) -> list[Step]:
        """For all subsets, a step holds the best few models with one number of terms."""
        expect("This search", work=self.work)
        return self._all_subsets(sample) if self.direction == "all" else self._stepwise(sample)

    def winner(self, steps: Sequence[Step]) -> Step:
        """The step whose first model is the search's choice."""
        return min(steps, key=lambda step: step.loss[0]) if self.direction == "all" else steps[-1]

    def _stepwise(self, sample: Sample) -> list[Step]:
        steps: list[Step] = []
        visited = [self.start]
        sample = Sample(sample.submodels, [Fold(training, test.held_for_testing()) for training, test in sample.folds])
        while True:
            mask = visited[-1]
            bits = self.scope.movable(mask, self.direction != "backward", self.direction != "forward")
            masks = [mask, *(mask ^ 1 << bit for bit in bits)]
            scores = _Scores(self, sample, masks, partial(_score_moves, masks))
            step = scores.step(np.arange(len(masks)))
            steps += [step] if steps else [scores.step(np.arange(1)), step]
            if steps[-1].masks[0] in visited:
                return steps
            visited.append(steps[-1].masks[0])

    def _all_subsets(self, sample: Sample) -> list[Step]:
        masks = self._subsets
        scores = _Scores(self, sample, masks, lambda scope, rows, test: rows.score_subsets(scope, self._tree, test))
        sizes, loss, steps = np.bitwise_count(masks), scores.loss(slice(None)), []
        for size in range(len(self.scope.free) + 1):
            places = np.flatnonzero(sizes == size)
            best = places[np.argpartition(loss[places], min(_RUNNERS_UP, len(places)) - 1)[:_RUNNERS_UP]]
            steps.append(scores.step(best))
        return steps


def _score_moves(masks: list[int], scope: Scope, training: Submodels, test: Submodels | None) -> SubmodelErrors:
    return training.score_moves(scope, masks, test)


class _Scores:
    """Some models' errors on a sample, and on each of its folds."""

    def __init__(
        self,
        search: Search,
        sample: Sample,
        masks: list[int] | np.ndarray,
        errors_of: Callable[[Scope, Submodels, Submodels | None], SubmodelErrors],
    ) -> None:
        self._criterion, self._submodels, self._masks = search.criterion, sample.submodels, masks
        self._sizes = np.array([m.bit_count() for m in masks]) if isinstance(masks, list) else np.bitwise_count(masks)
        self._rss, self._rank, _ = errors_of(search.scope.on(sample.submodels.fit.design), sample.submodels, None)
        self._folds = [(search.scope.on(fold.training.fit.design), fold) for fold in sample.folds]
        self._held_out = np.empty((len(self._folds), len(masks)))
        self._rank_deficient = np.empty(self._held_out.shape, dtype=bool)
        for number, (scope, fold) in enumerate(self._folds):
            _, rank, self._held_out[number] = errors_of(scope, fold.training, fold.test)
            self._rank_deficient[number] = rank != self._rank

    def loss(self, places: np.ndarray | slice) -> np.ndarray:
        fit, rank, n = self._submodels.fit, self._rank[places], self._submodels.nobs
        by_folds = self._criterion == "cv"
        squares = self._held_out[:, places].sum(axis=0) / fit.working.stretch**2 if by_folds else self._rss[places]
        # Exact fits all tie, so that the simplest of them wins.
        exact = fit.working.is_exact(squares / _ROUNDING_GROWTH**2, rank)
        loss = np.log(np.where(exact, np.finfo(float).tiny, squares)) + _PENALTIES[self._criterion](rank, n)
        # From bad to worse: predictions that cannot be taken back, a model through every row, and no model at all.
        loss[~np.isfinite(loss)] = 5e3
        loss[rank >= n] = 1e4
        loss[rank == 0] = 2e4
        return loss + _TIE * self._sizes[places]

    def step(self, places: np.ndarray) -> Step:
        if self._folds:
            self._rescore_deficient(places)
        loss = self.loss(places)
        order = np.argsort(loss, kind="stable")
        places = places[order]
        errors = SubmodelErrors(self._rss[places], self._rank[places], self._held_out[:, places].sum(axis=0))
        return Step([int(self._masks[place]) for place in places], errors, loss[order])

    def _rescore_deficient(self, places: np.ndarray) -> None:
        """Where a fold cannot estimate a whole model, its predictions hang on which columns go. Drop as a fit does."""
        for number in np.flatnonzero(self._rank_deficient[:, places].any(axis=1)):
            (scope, fold), deficient = self._folds[number], places[self._rank_deficient[number, places]]
            column_sets = (scope.columns(int(self._masks[place])) for place in deficient)
            self._held_out[number, deficient] = fold.training.score(column_sets, fold.test).held_out
