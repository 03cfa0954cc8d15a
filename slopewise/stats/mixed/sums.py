"""The one pass over a mixed model's rows: each group's cross-products."""

from functools import reduce

import numpy as np
from scipy import linalg, sparse

from slopewise.pacing import expect
from slopewise.stats.linalg.qr import reduce_rows
from slopewise.stats.linalg.row_blocks import BLOCK_ROWS, map_row_blocks
from slopewise.stats.mixed.elimination import Elimination, GroupSums, OneFactor, TwoIntercepts
from slopewise.stats.mixed.factors import RandomFactor
from slopewise.stats.model.estimate import Estimate
from slopewise.tables.memory import require_memory

_MOST_BLOCK_CELLS = 2**22
_USUAL_EVALUATIONS = 40


def column_factor(factor: RandomFactor, weights: np.ndarray | None) -> np.ndarray:
    """R of a factor's weighted columns, over √n: (q, q)."""
    count = len(factor.codes)

    def fill(out: np.ndarray, block: slice) -> None:
        out[:] = factor.own_columns(block) if weights is None else factor.own_columns(block) * np.sqrt(weights[block])

    return reduce_rows(count, len(factor.names), fill) / np.sqrt(count)


def whitener(factor: RandomFactor, triangle: np.ndarray) -> np.ndarray:
    """T, (q, q), such that each term's columns of ZT are orthonormal. On a raw year, a search for θ stops far short."""
    terms = (triangle[:, factor.term_of == place] for place in range(len(factor.terms)))
    return linalg.block_diag(*(np.linalg.inv(np.linalg.qr(columns, mode="r")) for columns in terms))


def group_sums(pooled: Estimate, factor: RandomFactor, whitening: np.ndarray) -> GroupSums:
    """`pooled` is the least-squares fit of the fixed part, whose residuals are scaled to a norm of 1."""
    size, groups, width, weights = len(whitening), factor.grouping.count, len(pooled.shift), pooled.frame.weights
    require_memory(8 * 16 * size * (size + width) * groups, "This mixed model")

    def of_block(block: slice) -> np.ndarray:
        z = whitening.T @ factor.own_columns(block)
        count = z.shape[1]
        columns = np.empty((size + width, count))
        columns[:size] = z
        pooled.fill_centred(columns[size:], block)
        by_row, places = np.ascontiguousarray(columns.T), (factor.codes[block], np.arange(count + 1, dtype=np.int32))
        weighted = z if weights is None else z * weights[block]
        return np.array([sparse.csc_array((each, *places), shape=(groups, count)) @ by_row for each in weighted])

    # Each block gives sums for every group, so it should have more rows than there are groups.
    block_rows = max(BLOCK_ROWS, min(4 * groups, _MOST_BLOCK_CELLS // width))
    shares = map_row_blocks(pooled.nobs, lambda blocks: reduce(np.add, map(of_block, blocks)), block_rows)
    sums = reduce(np.add, shares).transpose(0, 2, 1)
    projection = pooled.projection.copy()
    projection[-1] /= np.sqrt(pooled.rss)
    return GroupSums(np.ascontiguousarray(sums[:, :size]), projection @ sums[:, size:])


def elimination_of(pooled: Estimate, sums: list[GroupSums], whitenings: list[np.ndarray]) -> Elimination:
    frame, ww = pooled.frame, np.eye(pooled.solution.rank + 1)
    if len(sums) == 1:
        return OneFactor(sums[0], ww)
    weights = np.ones(pooled.nobs) if frame.weights is None else frame.weights
    shared = sparse.csr_array((weights * np.prod(whitenings), tuple(factor.codes for factor in frame.random)))
    elimination = TwoIntercepts(sums[0], sums[1], shared, ww)
    if not elimination.nested:
        (more, fewer), what = shared.shape, "A model of two crossed factors with so many groups"
        require_memory(8 * fewer * (more + 6 * fewer), what)
        expect(what, work=_USUAL_EVALUATIONS * fewer**3 / 20)
    return elimination
