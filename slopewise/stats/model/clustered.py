"""Cluster-robust errors with Bell and McCaffrey's (2002) correction, CR2, and their degrees of freedom.

Tests follow Pustejovsky and Tipton (2018): Satterthwaite's for one contrast, and HTZ for several. Both need the
covariance Pgh of two groups' scores, if rows were independent. In the terms of `Batch.project`, Pgg is the loads'
cross-product, and any other Pgh is minus the product of the two groups' pulls.

Weights count as inverse variances: all of this is done on the rows of √w × [X, y].
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np

from slopewise.once import once
from slopewise.pacing import checkpoint
from slopewise.stats.linalg.qr import reduce_rows, svd
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.group_blocks import Batch, GroupBlocks, group_blocks
from slopewise.tables.magnitudes import norms

if TYPE_CHECKING:
    from slopewise.stats.model.estimate import Estimate

_UNSEEN_SHARE = 1e-5
# Up to here, one form for all contrasts costs about as much as a single table of coefficients.
_FEW_COEFFICIENTS = 12
_MOST_CELLS = 8_000_000
_MOST_PRODUCTS = 1e10
_FEWEST_SAMPLED = 8
_NO_TEST = (np.nan, np.nan)


class Clusters:
    """Contrasts are weights on Q′y, (k, rank)."""

    def __init__(self, blocks: GroupBlocks) -> None:
        self.batches, self.unseen = blocks.batches, blocks.unseen
        self.count, self.rank = blocks.scores.shape
        self.factor = reduce_rows(self.count, self.rank, lambda out, block: np.copyto(out, blocks.scores[block].T))
        """R of the scores."""
        self._tests: dict[bytes, tuple[float, float]] = {}

    def rests_on_one_group(self, units: np.ndarray) -> np.ndarray:
        """Whether part of each contrast, of length 1, is one group's alone, so that no other shows how it varies."""
        return np.square(units @ self.unseen.T).sum(axis=1) > _UNSEEN_SHARE

    @one_blas_thread()
    def df(self, contrasts: np.ndarray) -> np.ndarray:
        """NaN for a contrast that rests on one group."""
        lengths = norms(contrasts)
        with np.errstate(invalid="ignore"):
            units = contrasts / lengths[:, None]
        # A contrast of zeros has no error, so any degrees of freedom give its interval.
        df = np.where(lengths == 0, self.count, np.nan)
        if (known := (lengths > 0) & ~self.rests_on_one_group(units)).any():
            units = units[known]
            seen = 1 - np.square(units @ self.unseen.T).sum(axis=1)
            df[known] = seen**2 / self._sums_of_squares(units)
        return df

    def _sums_of_squares(self, units: np.ndarray) -> np.ndarray:
        """Σ Pgh² for each contrast. It is a quartic form, which repays its building where many share a small span."""
        count, rank = units.shape
        if rank <= _FEW_COEFFICIENTS:
            form = self._whole_form
        else:
            _, values, span = svd(np.linalg.qr(units, mode="r"))
            span = span[values > 1e-10 * values[0]]
            size = len(span)
            one_by_one = 4 * count * self.count * rank * min(self.count, rank)
            by_form = (rank * size) ** 2 * (self.count + size**2) + count * size**4
            if by_form > one_by_one or (rank * size) ** 2 > _MOST_CELLS:
                return np.concatenate([self._one_by_one(part) for part in _parts(units, self.count * rank)])
            form, units = (self._whole_form, units) if size == rank else (self._form(span), units @ span.T)
        squares = (_outer_squares(part) for part in _parts(units, 8 * len(form)))
        return np.concatenate([np.vecdot(square @ form, square) for square in squares])

    def _one_by_one(self, units: np.ndarray) -> np.ndarray:
        projected = [batch.project(units) for batch in self.batches]
        own = np.concatenate([np.square(loads).sum(axis=1) for loads, _ in projected])
        pulls = np.ascontiguousarray(np.concatenate([pulls for _, pulls in projected]).transpose(2, 0, 1))
        gram = pulls @ pulls.mT if self.count < self.rank else pulls.mT @ pulls
        between = np.square(gram).sum(axis=(1, 2)) - np.square(np.vecdot(pulls, pulls)).sum(axis=1)
        return np.square(own).sum(axis=0) + between

    @once
    def _whole_form(self) -> np.ndarray:
        return self._form(np.eye(self.rank))

    def _form(self, span: np.ndarray) -> np.ndarray:
        """F, (d², d²), such that Σ Pgh² is (c ⊗ c)′F(c ⊗ c) for a contrast with the coordinates c in `span`."""
        moments = self._pull_moments(span).transpose(0, 2, 1, 3).reshape(self.rank**2, -1)
        form = moments.T @ moments
        for own, pulled in self._own_products(span):
            own, pulled = own.reshape(len(own), -1), pulled.reshape(len(own), -1)
            form += own.T @ own - pulled.T @ pulled
        return form

    def _own_products(self, contrasts: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Pgg, and the product of each group's pull with itself, which a sum over all pairs has to lose: (g, k, k)."""
        for batch in self.batches:
            loads, pulls = batch.project(contrasts)
            yield loads.mT @ loads, pulls.mT @ pulls

    def _pull_moments(self, contrasts: np.ndarray) -> np.ndarray:
        """The sum over groups of each pull's outer square, (rank, k, rank, k)."""
        moments = np.zeros((contrasts.size,) * 2)
        for batch in self.batches:
            pulls = batch.project(contrasts)[1].reshape(-1, contrasts.size)
            moments += pulls.T @ pulls
        return moments.reshape(contrasts.shape[::-1] * 2)

    def joint(self, directions: np.ndarray) -> tuple[float, float]:
        """The HTZ test of q orthonormal contrasts: their covariance is taken as a Wishart's of equal total variance."""
        key = directions.tobytes()
        if key not in self._tests:
            self._tests[key] = self._hotelling(directions)
        return self._tests[key]

    @one_blas_thread()
    def _hotelling(self, directions: np.ndarray) -> tuple[float, float]:
        q = len(directions)
        if q >= self.count or self.rests_on_one_group(directions).any():
            return _NO_TEST
        if q == 1:
            return 1, self.df(directions).item()
        if np.linalg.cond(self.factor @ directions.T) > 1e7:
            return _NO_TEST
        wishart_df = q * (q + 1) / self._total_variance(directions)
        df = wishart_df - q + 1
        return (df / wishart_df, df) if df > 1e-6 else _NO_TEST

    def _total_variance(self, directions: np.ndarray) -> float:
        """Σ tr(Pgh²) + tr(Pgh)², with the pairs taken together or one by one, whichever is less work."""
        within = overcounted = 0.0
        strengths = []
        for own, pulled in self._own_products(directions):
            within, overcounted = within + _traces(own).sum(), overcounted + _traces(pulled).sum()
            strengths.append(np.linalg.trace(pulled))
        cells = directions.size**2
        if self.count > self.rank and cells <= _MOST_CELLS and cells * self.count <= 10 * _MOST_PRODUCTS:
            moments = self._pull_moments(directions)
            return float(within - overcounted + np.vdot(moments, moments + moments.transpose(0, 3, 2, 1)))
        return float(within + self._between_pairs(directions, np.concatenate(strengths)))

    def _between_pairs(self, directions: np.ndarray, strengths: np.ndarray) -> float:
        """The part of that sum with g ≠ h, which is about one part in the number of groups.

        Where all pairs would take too long, groups are sampled in proportion to their pulls, the strongest for sure.
        """
        affordable = max(_FEWEST_SAMPLED, int(np.sqrt(2 * _MOST_PRODUCTS / (len(directions) * directions.size))))
        chances = np.ones(self.count)
        if affordable < self.count:
            chances = np.clip(affordable * strengths / strengths.sum(), 1e-12, 1)
        chosen = np.diff(np.floor(0.5 + chances.cumsum()), prepend=0) > 0
        masks = np.split(chosen, np.cumsum([len(batch.components) for batch in self.batches])[:-1])
        sample = (Batch(b.components[mask], b.inflation[mask]) for b, mask in zip(self.batches, masks, strict=True))
        pulls = np.concatenate([batch.project(directions)[1] for batch in sample])
        weights, total = 1 / chances[chosen], 0.0
        for place in range(1, len(pulls)):
            checkpoint()
            total += 2 * weights[place] * (weights[:place] @ _traces(pulls[place].T @ pulls[:place]))
        return total


def _traces(matrices: np.ndarray) -> np.ndarray:
    """tr(P²) + tr(P)² of each."""
    return np.einsum("gst,gts->g", matrices, matrices) + np.linalg.trace(matrices) ** 2


def _outer_squares(rows: np.ndarray) -> np.ndarray:
    return (rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)


def _parts(rows: np.ndarray, cells_a_row: int) -> list[np.ndarray]:
    return np.array_split(rows, min(len(rows), 1 + 4 * len(rows) * cells_a_row // _MOST_CELLS))


_OF_FIT: WeakKeyDictionary[Estimate, Clusters] = WeakKeyDictionary()


def _clusters(fit: Estimate) -> Clusters:
    """Worked out while the fit is made, before any other thread can see it."""
    if fit not in _OF_FIT:
        assert fit.frame.grouping
        _OF_FIT[fit] = Clusters(group_blocks(fit, fit.frame.grouping.category))
    return _OF_FIT[fit]


def cr2_root(fit: Estimate) -> np.ndarray:
    """What one group alone decides gets its classical variance, which only a prediction interval goes on to use."""
    clusters = _clusters(fit)
    return np.linalg.qr(np.vstack([clusters.factor, fit.sigma * clusters.unseen]), mode="r").T


def satterthwaite_df(fit: Estimate, contrasts: np.ndarray) -> np.ndarray:
    return _clusters(fit).df(contrasts)


def hotelling_test(fit: Estimate, directions: np.ndarray) -> tuple[float, float]:
    return _clusters(fit).joint(directions)


def why_untested(fit: Estimate, directions: np.ndarray) -> str:
    assert fit.frame.grouping
    name, count = fit.frame.grouping.name, fit.frame.grouping.count
    if _clusters(fit).rests_on_one_group(directions).any():
        return f"part of what it tests rests on a single {name} group"
    return f"the {count:,} {name} groups are too few to test {len(directions):,} coefficients together"


def for_new_rows(fit: Estimate, mean: Contrast, weights: np.ndarray | float) -> Contrast:
    """The mean's own degrees of freedom would be too few where σ² is most of the variance, so the two are pooled.

    Alike rows also pull the fit towards them, so σ² falls short. The fit has taken up the variance of Q′y.
    """
    of_sigma = _sigma_df(fit)
    variance = max(fit.sigma**2, (fit.rss + np.square(fit.effects_cov_root).sum()) / fit.nobs)
    with np.errstate(divide="ignore", invalid="ignore"):
        noise = 1 / (1 + weights * np.square(mean.std_error) / variance)
        std_error = np.sqrt(np.square(mean.std_error) + (variance - fit.sigma**2) / np.asarray(weights))
    pooled = np.minimum(1 / (noise**2 / of_sigma + (1 - noise) ** 2 / mean.df), np.maximum(of_sigma, mean.df))
    return Contrast(mean.estimate, std_error, np.where(np.isnan(pooled), of_sigma, pooled))


def _sigma_df(fit: Estimate) -> float:
    """Satterthwaite's degrees of freedom for σ², if any two residuals of a group have the correlation ρ."""
    assert fit.frame.grouping
    groups = fit.frame.grouping.category
    pairs = float(groups.counts @ (groups.counts - 1.0))
    if fit.exact or not pairs:
        return fit.df_residual
    sums = np.bincount(groups.codes, fit.weighted_residuals) / np.sqrt(fit.rss)
    correlation = np.clip((sums @ sums - 1) * fit.nobs / pairs, 0, 1)
    return max(1.0, float(fit.df_residual / (1 + correlation**2 * pairs / fit.nobs)))
