"""How much of a search's result is luck, found by repeating the whole search on other rows and other responses."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.stats.compare.validation import FOLDS, HeldOut, factor_of, split_off
from slopewise.stats.linalg.qr import QRFactor, merge, reduce_rows
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.inference import fit_scores
from slopewise.stats.selection.search import MAX_WORK, Sample, Search, Step
from slopewise.tables.memory import require_memory
from slopewise.tables.values import Rows

MIN_ROWS = 6
_GROUPS = 60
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
        affordable = max(_FEWEST_REPEATS, int(_COMFORTABLE_WORK / max(search.work, 1)))
        self.resamples, self.shuffles = min(_RESAMPLES, affordable), min(_SHUFFLES, affordable)

    def _repeat(self, sample: Sample) -> Step:
        with one_blas_thread():
            return self._search.winner(self._search.run(sample))

    def _sample(
        self, fit: Estimate, groups: Sequence[np.ndarray], factors: Sequence[np.ndarray], drawn: np.ndarray
    ) -> Sample:
        """Some groups of rows, gathered into folds if the search needs them."""
        if not self._by_folds:
            triangle = QRFactor(merge([factors[group] for group in drawn]), fit.shift)
            return Sample(fit, triangle, sum(len(groups[group]) for group in drawn))
        parts = np.array_split(drawn, min(FOLDS, len(drawn)))
        rows = [np.concatenate([groups[group] for group in part]) for part in parts]
        return Sample.of_parts(fit, rows, [merge([factors[group] for group in part]) for part in parts])

    @once
    def survival(self) -> pd.DataFrame:
        """For each term, the share of searches that keep it, each on a random two-thirds of the rows.

        Drawing with replacement would repeat rows, which makes noise look like signal.
        """
        fit, rng = self._fit, np.random.default_rng(0)
        count = min(_GROUPS, fit.nobs)
        require_memory(24 * count * len(fit.shift) ** 2, "Resampling this search")
        group_of = rng.permutation(np.resize(np.arange(count, dtype=np.int8), fit.nobs))
        groups = np.split(np.argsort(group_of, kind="stable"), np.bincount(group_of).cumsum()[:-1])
        factors = [factor_of(fit, rows) for rows in groups]
        kept = np.zeros(len(self._scope.free))
        for _ in range(self.resamples):
            drawn = rng.permutation(count)[: round(2 * count / 3)]
            mask = self._repeat(self._sample(fit, groups, factors, drawn)).masks[0]
            kept[self._scope.members(mask)] += 1
        chosen = np.isin(np.arange(len(kept)), self._scope.members(self._chosen))
        table = pd.DataFrame({"term": self._scope.labels, "share": kept / self.resamples, "chosen": chosen})
        return table.sort_values("share", ascending=False, kind="stable", ignore_index=True)

    @once
    def shuffled(self) -> pd.DataFrame:
        """What the search finds where there is nothing to find: a row for each shuffle of the response."""
        fit, rng = self._fit, np.random.default_rng(1)
        parts: list[Rows] = list(fit.folds.rows) if self._by_folds else [slice(None)]
        require_memory(8 * self.shuffles * (fit.nobs + len(parts) * fit.design.width**2), "Shuffling the response")
        # In a weighted model, it is the weighted values that are alike from row to row.
        roots = 1 if fit.frame.weights is None else np.sqrt(fit.frame.weights)
        response = (fit.frame.y - fit.shift[-1]) * roots
        shuffles, found = np.array([rng.permutation(response) for _ in range(self.shuffles)]), []
        for shuffle, *factors in zip(shuffles, *self._shuffled_factors(shuffles, parts), strict=True):
            if self._by_folds:
                sample = Sample.of_parts(
                    fit, fit.folds.rows, factors, fit.response_transform.to_own(shuffle / roots + fit.shift[-1])
                )
            else:
                sample = Sample(fit, QRFactor(factors[0], fit.shift), fit.nobs)
            step = self._repeat(sample)
            total = (sample.qr.centred_norms if self._scope.intercept else sample.qr.raw_norms)[-1] ** 2
            scores = fit_scores(fit, step.errors.rss[0], step.errors.rank[0], total)
            found.append((step.masks[0].bit_count(), float(scores["r_squared"]), float(scores["adj_r_squared"])))
        return pd.DataFrame(found, columns=["terms", "r_squared", "adj_r_squared"])

    def _shuffled_factors(self, shuffles: np.ndarray, parts: list[Rows]) -> list[list[np.ndarray]]:
        """For each part of the rows, a factor for each shuffle. One pass carries all the shuffles as extra columns."""
        fit, width = self._fit, self._fit.design.width

        def factors(part: Rows) -> list[np.ndarray]:
            def fill(out: np.ndarray, block: slice) -> None:
                rows = block if isinstance(part, slice) else part[block]
                fit.fill_weighted(out[: width + 1], rows)
                out[width:] = shuffles[:, rows]

            joint = reduce_rows(len(fit.frame.y[part]), width + self.shuffles, fill)
            return [merge([joint[:width, columns], joint[width:, columns]]) for columns in picks]

        picks = [[*range(width), width + shuffle] for shuffle in range(self.shuffles)]
        return list(map(factors, parts))

    @once
    def honest_rmse(self) -> float:
        """The error on unseen rows, in the response's own units, with the search repeated inside each fold."""
        errors = []
        for place in range(len(self._fit.folds.rows)):
            folds = self._fit.folds.unaware_of(place)
            others = np.delete(np.arange(len(folds.rows)), place)
            mask = self._repeat(self._sample(folds.fit, folds.rows, folds.factors, others)).masks[0]
            fold = split_off(folds.fit, folds.rows, folds.factors, place)
            errors.append(fold.of_columns([self._scope.on(folds.fit.design).columns(mask)])[0])
        return HeldOut(np.array(errors), self._fit.folds.weights).rmse

    @once
    def naive_rmse(self) -> float:
        """The chosen model's cross-validated error. It flatters, because every fold had a say in the choice."""
        return self._fit.folds.of_submodels([lambda design: self._scope.on(design).columns(self._chosen)])[0].rmse
