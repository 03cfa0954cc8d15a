"""How stable a search's result is, found by repeating the whole search on other rows and other responses."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.stats.compare.errors import HeldOut
from slopewise.stats.compare.folds import FOLD_COUNT, folds_of
from slopewise.stats.compare.submodels import Submodels, submodels_of
from slopewise.stats.compare.validation import Fold, pooled
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.stats.model.design import Design
from slopewise.stats.model.inference import fit_scores
from slopewise.stats.selection.search import MAX_WORK, Sample, Search, Step
from slopewise.tables.memory import require_memory
from slopewise.tables.values import ALL_ROWS, Rows

MIN_ROWS = 6
_SUBSAMPLE_PARTS, _SUBSAMPLE_SHARE = 60, 2 / 3
_RESAMPLES, _SHUFFLES, _FEWEST_REPEATS = 100, 20, 10
_COMFORTABLE_WORK = 2e9


def why_unrepeatable(search: Search) -> str:
    """Empty for a search that can be repeated."""
    fit = search.scope.fit
    if fit.nobs < MIN_ROWS:
        return f"Repeating the search on part of the rows needs at least {MIN_ROWS} rows."
    if search.work * _FEWEST_REPEATS > MAX_WORK / 3:
        return (
            f"A search of {len(search.scope.free):,} terms and {len(fit.design.columns):,} coefficients "
            f"is too large to repeat {3 * _FEWEST_REPEATS} times. Offer fewer candidates, or a quicker search."
        )
    return ""


class SelectionStability:
    """Each measure is worked out when first read. Large searches are repeated fewer times."""

    def __init__(self, search: Search, chosen: int) -> None:
        self._search, self._chosen, self._scope, self._fit = search, chosen, search.scope, search.scope.fit
        if reason := why_unrepeatable(search):
            raise SlopewiseError(reason)
        self._by_folds = search.criterion == "cv"
        self._folds, self._submodels = folds_of(self._fit), submodels_of(self._fit)
        self.wording = self._folds.wording
        affordable = max(_FEWEST_REPEATS, int(_COMFORTABLE_WORK / max(search.work, 1)))
        self.resamples, self.shuffles = min(_RESAMPLES, affordable), min(_SHUFFLES, affordable)

    def _repeat(self, parts: Sequence[Submodels]) -> tuple[Step, Submodels]:
        """The winner of the search on these parts of the rows, and the parts pooled."""
        with one_blas_thread():
            folds = []
            if self._by_folds:
                runs = np.array_split(np.arange(len(parts)), min(FOLD_COUNT, len(parts)))
                parts = [pooled(parts, run) for run in runs]
                folds = [Fold.of(parts, pair) for pair in self._folds.pairs(len(parts))]
            whole = pooled(parts, range(len(parts)))
            return self._search.winner(self._search.run(Sample(whole, folds))), whole

    @once
    def survival(self) -> pd.DataFrame:
        """For each term, the share of searches that keep it, each on a random two-thirds of the rows, or groups.

        It subsamples, since the bootstrap's repeated rows make noise look like signal (De Bin and others, 2016).
        """
        rows, draws = self._folds.subsamples(_SUBSAMPLE_PARTS, _SUBSAMPLE_SHARE)
        require_memory(3 * len(rows) * self._submodels.bytes_a_part, "Resampling this search")
        parts, kept = self._submodels.divided(rows), np.zeros(len(self._scope.free))
        for drawn in islice(draws, self.resamples):
            winner, _ = self._repeat([parts[number] for number in drawn])
            kept[self._scope.members(winner.masks[0])] += 1
        chosen = np.isin(np.arange(len(kept)), self._scope.members(self._chosen))
        table = pd.DataFrame({"term": self._scope.labels, "share": kept / self.resamples, "chosen": chosen})
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    @once
    def shuffled(self) -> pd.DataFrame:
        """What the search finds where there is nothing to find: a row for each shuffle of the response."""
        fit, found = self._fit, []
        rows: Sequence[Rows] = fit.folds.parts if self._by_folds else [ALL_ROWS]
        needed = self.shuffles * (8 * fit.nobs + len(rows) * self._submodels.bytes_a_part)
        require_memory(needed, "Shuffling the response")
        for parts in self._submodels.shuffled(rows, self.shuffles, np.random.default_rng(1)):
            step, whole = self._repeat(parts)
            scores = fit_scores(fit.working, step.errors.rss[0], step.errors.rank[0], whole.total_ss)
            found.append((step.masks[0].bit_count(), float(scores["r_squared"]), float(scores["adj_r_squared"])))
        return pd.DataFrame(found, columns=["terms", "r_squared", "adj_r_squared"])

    @once
    def honest_rmse(self) -> float:
        """Nested cross-validation, in the response's own units: the search is repeated inside each fold."""
        errors = []
        for pair in self._fit.folds.pairs:
            parts = self._fit.folds.on_parts(pair)
            winner, training = self._repeat([parts[number] for number in pair.training])
            errors.append(Fold(training, parts[pair.test]).squared_errors([partial(self._columns, winner.masks[0])])[0])
        return HeldOut(np.array(errors), self._fit.folds.weights).rmse

    @once
    def naive_rmse(self) -> float:
        """The chosen model's cross-validated error. It flatters, because every fold had a say in the choice."""
        return self._fit.folds.of_submodels([partial(self._columns, self._chosen)])[0].rmse

    def _columns(self, mask: int, design: Design) -> list[int]:
        return self._scope.on(design).columns(mask)
