"""Stepwise and all-subsets searches.

They see only triangular factors, so they cost the same at any number of rows. The exception is cross-validation of a
curved response, where each prediction is taken back to the response's own units.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.pacing import expect
from slopewise.stats.compare.validation import FOLDS, Fold, split_off
from slopewise.stats.linalg.qr import ROUNDING, QRFactor, merge
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.selection.scope import Scope
from slopewise.stats.selection.submodels import Errors, Fork, after_moves, forks, of_every_subset
from slopewise.tables.memory import require_memory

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
    """Some of a fit's rows, as their triangle and, for cross-validation, their folds."""

    fit: Estimate
    qr: QRFactor
    count: int
    folds: Sequence[Fold] = ()

    @classmethod
    def of_parts(
        cls,
        fit: Estimate,
        rows: Sequence[np.ndarray],
        factors: Sequence[np.ndarray],
        observed: np.ndarray | None = None,
    ) -> Sample:
        """Each part is a fold. `observed` stands in for the response, in its own units."""
        folds = [split_off(fit, rows, factors, place, observed) for place in range(len(rows))]
        return cls(fit, QRFactor(merge(factors), fit.shift), sum(map(len, rows)), folds)

    @once
    def rounding(self) -> float:
        """Sums of squares below this are all equally exact."""
        return float(100 * ROUNDING * max(self.qr.raw_norms[-1], 100 * self.qr.centred_norms[-1])) ** 2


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
            if self._reads_rows:
                folds += f", with {scope.fit.nobs:,} predictions to take back to {scope.fit.response_transform.own}"
            raise SlopewiseError(
                f"This search is too large: {size} models of up to {width:,} coefficients{folds}. "
                f"Offer fewer candidates{', or choose by AIC or BIC' if folds else ''}."
            )

    @property
    def _reads_rows(self) -> bool:
        return self.criterion == "cv" and self.scope.fit.response_transform.curved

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
        return once * (FOLDS + 1 if self.criterion == "cv" else 1) + self._work_on_rows

    @property
    def _work_on_rows(self) -> float:
        if not self._reads_rows:
            return 0
        fit, terms = self.scope.fit, len(self.scope.free)
        passes, models = (1, len(self._subsets)) if self.direction == "all" else (terms + 1, terms * (terms + 3) / 2)
        return fit.nobs * (2 * passes * fit.design.width + models * (3 + fit.design.width / 16))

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
        while True:
            mask = visited[-1]
            bits = self.scope.movable(mask, self.direction != "backward", self.direction != "forward")
            masks = [mask, *(mask ^ 1 << bit for bit in bits)]
            scores = _Scores(self, sample, masks, partial(after_moves, masks=masks))
            step = scores.step(np.arange(len(masks)))
            steps += [step] if steps else [scores.step(np.arange(1)), step]
            if steps[-1].masks[0] in visited:
                return steps
            visited.append(steps[-1].masks[0])

    def _all_subsets(self, sample: Sample) -> list[Step]:
        masks = self._subsets
        if self._reads_rows:
            require_memory(48 * len(masks) * sample.fit.design.width, "This search")
        scores = _Scores(self, sample, masks, lambda scope, *split: of_every_subset(scope, self._tree, *split))
        sizes, loss, steps = np.bitwise_count(masks), scores.loss(slice(None)), []
        for size in range(len(self.scope.free) + 1):
            places = np.flatnonzero(sizes == size)
            best = places[np.argpartition(loss[places], min(_RUNNERS_UP, len(places)) - 1)[:_RUNNERS_UP]]
            steps.append(scores.step(best))
        return steps


class _Scores:
    """Some models' errors on a sample, and on each of its folds."""

    def __init__(
        self,
        search: Search,
        sample: Sample,
        masks: list[int] | np.ndarray,
        errors_of: Callable[[Scope, QRFactor, Fold | None], Errors],
    ) -> None:
        self._criterion, self._sample, self._masks = search.criterion, sample, masks
        self._sizes = np.array([m.bit_count() for m in masks]) if isinstance(masks, list) else np.bitwise_count(masks)
        self._rss, self._rank, _ = errors_of(search.scope.on(sample.fit.design), sample.qr, None)
        self._folds = [(search.scope.on(fold.fit.design), fold) for fold in sample.folds]
        self._held_out = np.empty((len(self._folds), len(masks)))
        self._unsettled = np.empty(self._held_out.shape, dtype=bool)
        for line, (scope, fold) in enumerate(self._folds):
            _, rank, self._held_out[line] = errors_of(scope, fold.training, fold)
            self._unsettled[line] = rank != self._rank

    def loss(self, places: np.ndarray | slice) -> np.ndarray:
        sample, rank, n = self._sample, self._rank[places], self._sample.count
        penalty = {
            "adj_r_squared": -np.log(np.maximum(n - rank, 1)),
            "aic": 2 * rank / n,
            "bic": np.log(n) * rank / n,
            "cv": 0,
        }[self._criterion]
        by_folds = self._criterion == "cv"
        squares = self._held_out[:, places].sum(axis=0) / sample.fit.stretch**2 if by_folds else self._rss[places]
        loss = np.log(np.maximum(squares, max(sample.rounding, np.finfo(float).tiny))) + penalty
        # From bad to worse: predictions that cannot be taken back, a model through every row, and no model at all.
        loss[~np.isfinite(loss)] = 5e3
        loss[rank >= n] = 1e4
        loss[rank == 0] = 2e4
        return loss + _TIE * self._sizes[places]

    def step(self, places: np.ndarray) -> Step:
        self._settle(places)
        loss = self.loss(places)
        order = np.argsort(loss, kind="stable")
        places = places[order]
        errors = Errors(self._rss[places], self._rank[places], self._held_out[:, places].sum(axis=0))
        return Step([int(self._masks[place]) for place in places], errors, loss[order])

    def _settle(self, places: np.ndarray) -> None:
        """Where a fold cannot estimate a whole model, its predictions hang on which columns go. Drop as a fit does."""
        for line in np.flatnonzero(self._unsettled[:, places].any(axis=1)):
            (scope, fold), unsettled = self._folds[line], places[self._unsettled[line, places]]
            self._held_out[line, unsettled] = fold.of_columns(scope.columns(int(self._masks[p])) for p in unsettled)
