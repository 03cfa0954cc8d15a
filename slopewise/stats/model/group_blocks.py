"""Each group's block of the hat matrix, which is all that clustered errors need to know about the rows.

A group's rows of Q are Qg = USV′. Its block QgQg′ has the eigenvalues λ = S², and CR2 inflates the residuals along
each by (1 − λ)^−½. Where λ is 1, as for a group's own dummy, the residuals are 0 by construction and show nothing.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from slopewise.pacing import checkpoint, expect
from slopewise.stats.linalg.row_blocks import BLOCK_ROWS, one_blas_thread, together
from slopewise.tables.values import Category

if TYPE_CHECKING:
    from slopewise.stats.model.estimate import Estimate

# Degrees of freedom take the inflation to the fourth power, so nearer to 1 than this they would be mostly rounding.
_ONE = 1 - 1e-6
_ZERO = 1e-13
_BATCH_CELLS = 250_000


@dataclass(frozen=True, eq=False)
class Batch:
    """g groups with r components each. A group that has fewer is padded with zeros."""

    components: np.ndarray
    """The rows of SV′, (g, r, rank)."""
    inflation: np.ndarray
    """(g, r)."""

    def project(self, contrasts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For k contrasts C, each group's SV′C′, (g, r, k), and its pull Qg′(I − QgQg′)^−½QgC′, (g, rank, k)."""
        checkpoint()
        groups, count, rank = self.components.shape
        loads = (self.components.reshape(-1, rank) @ contrasts.T).reshape(groups, count, len(contrasts))
        return loads, self.components.mT @ (self.inflation[:, :, None] * loads)


@dataclass(frozen=True, eq=False)
class GroupBlocks:
    batches: list[Batch]
    scores: np.ndarray
    """Each group's inflated share of Q′e, (groups, rank)."""
    unseen: np.ndarray
    """The orthonormal directions of Q′y that one group alone decides, (count, rank)."""


def group_blocks(fit: Estimate, groups: Category) -> GroupBlocks:
    """One pass over the rows. With weights, they are those of √w × [X, y]."""
    rank, sizes = fit.solution.rank, groups.counts
    sides = np.minimum(sizes, rank).astype(float)
    expect(f"Clustered errors for {len(sizes):,} groups", work=0.3 * fit.nobs * rank**2 + 100 * (sides**2).sum())
    projection = fit.solution.projection

    def projected(rows: np.ndarray) -> np.ndarray:
        """[Q, e] for (g, m) rows, as (g, rank + 1, m)."""
        checkpoint()
        columns = np.empty((len(fit.shift), rows.size))
        fit.fill_weighted(columns, rows.ravel())
        return (projection @ columns).reshape(rank + 1, *rows.shape).swapaxes(0, 1)

    def decompose(rows: np.ndarray) -> GroupBlocks:
        """Through the smaller of QgQg′ and Qg′Qg, which have the same eigenvalues."""
        if rows.shape[1] <= rank:
            both = projected(rows)
            basis = np.ascontiguousarray(both[:, :-1].mT)
            values, left = np.linalg.eigh(basis @ basis.mT)
            components, inflation = left.mT @ basis, _inflation(values)
            scores = np.vecmat(inflation * np.vecmat(both[:, -1], left), components)
        else:
            parts = map(projected, np.array_split(rows, -(-rows.shape[1] // BLOCK_ROWS), axis=1))
            products = np.sum([part @ part.mT for part in parts], axis=0)
            values, right = np.linalg.eigh(products[:, :-1, :-1])
            components, inflation = np.sqrt(np.abs(values))[:, :, None] * right.mT, _inflation(values)
            scores = np.matvec(right, inflation * np.vecmat(products[:, -1, :-1], right))
        return GroupBlocks([_informative(components, values)], scores, components[values > _ONE])

    with one_blas_thread():
        found = together(fit.nobs, [partial(decompose, rows) for rows in _rows_by_size(groups)])
    return GroupBlocks(
        list(_merged([batch for each in found for batch in each.batches])),
        np.concatenate([each.scores for each in found]),
        np.concatenate([each.unseen for each in found]),
    )


def _inflation(values: np.ndarray) -> np.ndarray:
    return np.where(values > _ONE, 0, 1 / np.sqrt(1 - np.minimum(values, _ONE)))


def _rows_by_size(groups: Category) -> Iterator[np.ndarray]:
    """The rows of about a block's worth of groups of one size, as (g, m)."""
    sizes, order = groups.counts, groups.rows_by_level
    starts = sizes.cumsum() - sizes
    for size in np.unique(sizes[sizes > 0]).tolist():
        firsts, step = starts[sizes == size], max(1, BLOCK_ROWS // size)
        for place in range(0, len(firsts), step):
            yield order[firsts[place : place + step, None] + np.arange(size)]


def _informative(components: np.ndarray, values: np.ndarray) -> Batch:
    """Without the components whose λ is 0 or 1. Under a dummy for each group, those are nearly all of them."""
    useful = (values > _ZERO * values[:, -1:]) & (values <= _ONE)
    kept = useful.any(axis=0)
    return Batch(components.compress(kept, axis=1) * useful[:, kept, None], _inflation(values[:, kept]))


def _merged(batches: list[Batch]) -> Iterator[Batch]:
    """Groups of many sizes leave many small batches, and each costs a round of Python for every contrast."""
    for (count, rank), alike in groupby(batches, lambda batch: batch.components.shape[1:]):
        components, inflation = map(np.concatenate, zip(*((b.components, b.inflation) for b in alike), strict=True))
        step = max(1, _BATCH_CELLS // (rank * max(count, 1)))
        for start in range(0, len(components), step):
            yield Batch(components[start : start + step], inflation[start : start + step])
