"""The one pass over a mixed model's rows: each group's cross-products."""

from functools import reduce

import numpy as np
from scipy import linalg, sparse

from slopewise.pacing import expect
from slopewise.stats.linalg.qr import Solution, reduce_rows
from slopewise.stats.linalg.row_blocks import BLOCK_ROWS, LIGHT_BLOCK_ROWS, map_row_blocks
from slopewise.stats.mixed.elimination import Elimination, GroupSums, OneFactor, TwoIntercepts, is_nested
from slopewise.stats.mixed.factors import RandomFactor
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.frame import ModelFrame
from slopewise.tables.memory import require_memory
from slopewise.tables.values import ALL_ROWS, Rows

_MOST_BLOCK_CELLS = 2**20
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


def group_sums(pooled: Estimate, factor: RandomFactor, whitening: np.ndarray, rows: Rows = ALL_ROWS) -> np.ndarray:
    """Each group's weighted Z′[Z 1 X y], (q, q + width + 1, G), with X and y centred as in `pooled`."""
    size, groups, width, weights = len(whitening), factor.grouping.count, len(pooled.shift), pooled.frame.weights
    require_memory(8 * 16 * size * (size + width) * groups, "This mixed model")

    def of_block(block: slice) -> np.ndarray:
        some = block if isinstance(rows, slice) else rows[block]
        z = whitening.T @ factor.own_columns(some)
        count = z.shape[1]
        columns = np.empty((size + width, count))
        columns[:size] = z
        pooled.fill_centred(columns[size:], some)
        by_row, places = np.ascontiguousarray(columns.T), (factor.codes[some], np.arange(count + 1, dtype=np.int32))
        weighted = z if weights is None else z * weights[some]
        return np.array([sparse.csc_array((each, *places), shape=(groups, count)) @ by_row for each in weighted])

    # Each block gives sums for every group, so it should have more rows than there are groups.
    block_rows = max(BLOCK_ROWS, min(max(4 * groups, LIGHT_BLOCK_ROWS), _MOST_BLOCK_CELLS // width))
    count = pooled.nobs if isinstance(rows, slice) else len(rows)
    shares = map_row_blocks(count, lambda blocks: reduce(np.add, map(of_block, blocks)), block_rows)
    return reduce(np.add, shares).transpose(0, 2, 1)


def on_basis(sums: np.ndarray, solution: Solution) -> GroupSums:
    """The same sums for a least-squares fit's Q and its residuals, which are scaled to a norm of 1."""
    size, projection = len(sums), solution.projection
    projection[-1] /= np.sqrt(solution.rss)
    return GroupSums(np.ascontiguousarray(sums[:, :size]), projection @ sums[:, size:])


def shared_weights(frame: ModelFrame, whitenings: list[np.ndarray], rows: Rows = ALL_ROWS) -> sparse.csr_array | None:
    """Z₁′Z₂, where there are two factors."""
    if len(frame.random) == 1:
        return None
    codes = tuple(factor.codes[rows] for factor in frame.random)
    weights = np.ones(len(codes[0])) if frame.weights is None else frame.weights[rows]
    shape = tuple(factor.grouping.count for factor in frame.random)
    return sparse.csr_array((weights * np.prod(whitenings), codes), shape=shape)


def elimination_of(sums: list[GroupSums], shared: sparse.csr_array | None) -> Elimination:
    ww = np.eye(sums[0].zw.shape[1])
    if shared is None:
        return OneFactor(sums[0], ww)
    if not is_nested(shared):
        (more, fewer), what = shared.shape, "A model of two crossed factors with so many groups"
        require_memory(8 * fewer * (3 * more + 6 * fewer), what)
        expect(what, work=_USUAL_EVALUATIONS * fewer**3 / 20)
    return TwoIntercepts(sums[0], sums[1], shared, ww)
