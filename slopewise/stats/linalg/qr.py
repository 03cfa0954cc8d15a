"""Least squares by centred, blocked QR.

The rows are reduced once, to the triangular factor R of the weighted matrix [1, X - shift, y - shift].
Any model on a subset of those columns is then solved from R alone. This is the TSQR of Demmel et al. (2012).

Blocks are held transposed, as (columns, rows), so that each column of the matrix is contiguous.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.linalg import lapack, solve_triangular

from slopewise.once import once
from slopewise.pacing import checkpoint, expect
from slopewise.stats.linalg.row_blocks import map_row_blocks

ALIASED_BELOW = 1e-8
ROUNDING = 1e-14
_SHIFT_ROUNDING = 1e-11

_QR_WORK = 0.14
"""Nanoseconds for each row and pair of columns."""


def reduce_rows(count: int, width: int, fill: Callable[[np.ndarray, slice], None]) -> np.ndarray:
    """R, (width, width), of a matrix with `count` rows. `fill(out, block)` writes k of them into `out`, (width, k)."""

    def reduce_share(blocks: list[slice]) -> np.ndarray:
        factor = np.zeros((width, width))
        stacked = np.empty((width, 0))
        for block in blocks:
            size = block.stop - block.start
            if stacked.shape[1] != size + width:
                stacked = np.empty((width, size + width))
            fill(stacked[:, :size], block)
            stacked[:, size:] = factor.T
            factor = _triangular(stacked.T)
        return factor

    expect(f"A model of {count:,} rows and about {width:,} coefficients", work=_QR_WORK * count * width**2)
    return merge(map_row_blocks(count, reduce_share) or [np.zeros((width, width))])


def merge(factors: Sequence[np.ndarray]) -> np.ndarray:
    """R of several sets of rows together, from the R of each."""
    return factors[0] if len(factors) == 1 else _triangular(np.asfortranarray(np.vstack(factors)))


def svd(matrices: np.ndarray, full: bool = False) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """NumPy's routine divides and conquers above 25 columns, which can fail on a factor's many equal values."""
    if min(matrices.shape[-2:]) <= 25:
        left, values, right = np.linalg.svd(matrices, full_matrices=full)
        return left, values, right
    return linalg.svd(matrices, full_matrices=full, lapack_driver="gesvd")


def _triangular(tall: np.ndarray) -> np.ndarray:
    # Of LAPACK's QR routines, SciPy frees the interpreter lock only for this one.
    width = tall.shape[1]
    return np.triu(lapack.dgeqrf(tall, lwork=64 * width, overwrite_a=True)[0][:width])


@dataclass(frozen=True, eq=False)
class Solution:
    """A solved model. For a centred row z, the fitted value is `z @ slopes + shift[-1]`.

    `z @ to_q` gives the row's coordinates in an orthonormal basis Q of the model, where the estimates are `qty`, Q′y.
    """

    kept: np.ndarray
    """The columns that have an estimate, (rank,)."""
    aliased: tuple[int, ...]
    shift: np.ndarray
    factor: np.ndarray
    """R of the kept columns, (rank, rank)."""
    qty: np.ndarray
    rss: float
    intercept: bool

    @property
    def rank(self) -> int:
        return len(self.kept)

    @once
    def _inverse(self) -> np.ndarray:
        return lapack.dtrtri(self.factor)[0] if self.rank else self.factor

    @once
    def _solved(self) -> np.ndarray:
        return solve_triangular(self.factor, self.qty, check_finite=False)

    def _on_centred_rows(self, by_kept: np.ndarray) -> np.ndarray:
        full = np.zeros((len(self.shift) - 1, *by_kept.shape[1:]))
        full[self.kept] = by_kept
        if not self.intercept:
            full[0] = self.shift[self.kept] @ by_kept
        return full

    @once
    def to_q(self) -> np.ndarray:
        """R⁻¹, as (width, rank), with zeros for the columns that are not kept."""
        return self._on_centred_rows(self._inverse)

    @once
    def slopes(self) -> np.ndarray:
        """The coefficients of the centred columns, (width,)."""
        slopes = self._on_centred_rows(self._solved)
        if not self.intercept:
            slopes[0] -= self.shift[-1]
        return slopes

    @property
    def projection(self) -> np.ndarray:
        """(rank + 1, width + 1). Times a centred row of [1, X, y], it gives the row of Q and, last, its residual."""
        projection = np.zeros((self.rank + 1, len(self.shift)))
        projection[:-1, :-1] = self.to_q.T
        projection[-1] = np.append(-self.slopes, 1)
        return projection

    @once
    def coefficients(self) -> np.ndarray:
        """The estimates for the kept columns, on the uncentred scale."""
        estimates = self._solved.copy()
        if self.intercept:
            estimates[0] += self.shift[-1] - self.shift[self.kept] @ self._solved
        return estimates

    @once
    def coefficient_coordinates(self) -> np.ndarray:
        """Each coefficient's weights on Q′y, (rank, rank): R⁻¹ of the uncentred columns."""
        coordinates = self._inverse.copy()
        if self.intercept:
            coordinates[0] -= self.shift[self.kept] @ self._inverse
        return coordinates


@dataclass(frozen=True, eq=False)
class QRFactor:
    """R of [1, X - shift, y - shift]. The shift of the ones is 0, and that of the response comes last."""

    factor: np.ndarray
    shift: np.ndarray

    @once
    def uncentred(self) -> np.ndarray:
        """R of [1, X, y]."""
        return self.factor + np.outer(self.factor[:, 0], self.shift)

    @once
    def centred_norms(self) -> np.ndarray:
        """Each column's norm about its weighted mean."""
        return np.linalg.norm(self.factor[1:], axis=0)

    @once
    def raw_norms(self) -> np.ndarray:
        return np.linalg.norm(self.uncentred, axis=0)

    @once
    def aliasing_floor(self) -> np.ndarray:
        """A column is aliased when its residual on the earlier ones has a norm no greater than this."""
        # A column that is zero in all of a fold's rows has no norm of its own, only what its shift rounds to.
        of_shift = _SHIFT_ROUNDING * np.abs(self.factor[0])
        return np.max([ALIASED_BELOW * self.centred_norms, ROUNDING * self.raw_norms, of_shift], axis=0)

    @once
    def response_rounding(self) -> float:
        """The norm of the residuals that rounding alone can leave. A fit that leaves no more is exact."""
        return float(ROUNDING * max(self.raw_norms[-1], 100 * self.centred_norms[-1]))

    def solve(self, columns: Iterable[int]) -> Solution:
        """Fit the response on these columns (0 is the intercept), dropping each that the earlier ones explain."""
        wanted = sorted(columns)
        intercept = wanted[:1] == [0]
        work = (self.factor if intercept else self.uncentred)[:, [*wanted, -1]]
        kept: list[int] = []
        aliased = []
        for position, column in enumerate(wanted):
            # R is triangular, so this column's residual on the kept ones lies in these rows alone.
            remaining = work[len(kept) : column + 1, position:]
            norm = abs(remaining[0, 0]) if len(remaining) == 1 else float(np.linalg.norm(remaining[:, 0]))
            if norm <= self.aliasing_floor[column]:
                aliased.append(column)
                continue
            if len(remaining) > 1:
                checkpoint()
                # A Householder reflection makes R triangular again, after a column was left out.
                reflector = remaining[:, 0].copy()
                reflector[0] += np.copysign(norm, reflector[0])
                remaining -= np.outer(reflector, (reflector @ remaining) * (2 / (reflector @ reflector)))
            kept.append(position)
        rank, unexplained = len(kept), work[len(kept) :, -1]
        return Solution(
            kept=np.array(wanted, dtype=int)[kept],
            aliased=tuple(aliased),
            shift=self.shift,
            factor=np.triu(work[:rank, kept]),
            qty=work[:rank, -1],
            rss=float(unexplained @ unexplained),
            intercept=intercept,
        )
