"""Integrate the groups' effects out of a mixed model, from sums over each group's rows.

The weighted rows have the covariance σ²V, where V = I + ZΛΛ′Z′ (Bates et al., 2015). W is [Q e]: an orthonormal
basis of the fixed columns, and the least-squares residuals. A factor has G groups with q effects each, and the group
is every array's last axis, so that one operation serves all the groups.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from scipy import linalg, sparse

_SPANNED_BELOW = 1e-10
_DENSE_ABOVE = 0.05
"""The share of pairs of groups that meet, beyond which dense products are the quicker."""


class GroupSums(NamedTuple):
    zz: np.ndarray
    """Z′Z, (q, q, G)."""
    zw: np.ndarray
    """Z′W, (q, rank + 1, G)."""


class Uncertainty(NamedTuple):
    """The covariance of the effects, given the data and the coefficients, over σ²."""

    own: list[np.ndarray]
    """Within each group: (q, q, G) for each factor."""
    shared: Callable[[Sequence[np.ndarray]], np.ndarray | float] = lambda codes: 0.0
    """Between the two factors' intercepts, at these pairs of groups."""


@dataclass(frozen=True, eq=False)
class Eliminated:
    """The lists have an entry for each factor."""

    log_det: float
    """Of V."""
    products: np.ndarray
    """W′V⁻¹W."""
    scores: list[np.ndarray]
    """Z′V⁻¹W, (q, rank + 1, G)."""
    information: list[np.ndarray]
    """The sum of Z′V⁻¹Z over the groups, (q, q)."""
    uncertainty: Callable[[], Uncertainty]


class Elimination(Protocol):
    within: np.ndarray
    """What is left of W′W after each group of the largest factor has had a fit of its own."""

    def at(self, roots: Sequence[np.ndarray]) -> Eliminated:
        """`roots` has each factor's Λ, (q, q)."""


class OneFactor:
    """With R′R = Z′Z and T = R′⁻¹Z′W in each group, W′V⁻¹W = within + ΣT′(I + RΛΛ′R′)⁻¹T. Nothing there cancels."""

    def __init__(self, sums: GroupSums, ww: np.ndarray) -> None:
        self._size = len(sums.zz)
        self._reduced = cholesky_rows(np.concatenate(sums, axis=1), _SPANNED_BELOW)
        self.within = ww - _gram(self._reduced[:, self._size :])

    def at(self, roots: Sequence[np.ndarray]) -> Eliminated:
        (root,), size = roots, self._size
        spread = root.T @ self._reduced[:, :size]
        inner = np.einsum("ikg,jkg->ijg", spread, spread) + np.eye(size)[..., None]
        solved = cholesky_rows(np.concatenate([inner, self._reduced], axis=1))
        z, w = solved[:, size : 2 * size], solved[:, 2 * size :]

        def uncertainty() -> Uncertainty:
            # Λ(I + Λ′Z′ZΛ)⁻¹Λ′
            precision = np.einsum("kig,kjg->ijg", spread, spread) + np.eye(size)[..., None]
            both = np.concatenate([precision, np.broadcast_to(root.T[..., None], precision.shape)], axis=1)
            half = cholesky_rows(both)[:, size:]
            return Uncertainty([np.einsum("kig,kjg->ijg", half, half)])

        log_det = 2 * float(np.log(solved[range(size), range(size)]).sum())
        return Eliminated(log_det, self.within + _gram(w), [np.einsum("kig,kjg->ijg", z, w)], [_gram(z)], uncertainty)


class TwoIntercepts:
    """The first factor, which has more groups, goes group by group. That leaves one system, the size of the second.

    `shared` is Z₁′Z₂, the weight that each pair of groups has in common. Under nesting the system is diagonal.
    """

    def __init__(self, first: GroupSums, second: GroupSums, shared: sparse.csr_array, ww: np.ndarray) -> None:
        self._first, self._sizes, self._second = OneFactor(first, ww), first.zz[0, 0], second
        self.within, self.nested = self._first.within, is_nested(shared)
        dense = not self.nested and shared.nnz > _DENSE_ABOVE * np.prod(shared.shape)
        self._shared = shared.toarray() if dense else shared
        self._transposed = self._shared.T

    def _overlap(self, by_group: np.ndarray) -> np.ndarray:
        """Z₂′Z₁ diag(`by_group`) Z₁′Z₂, or under nesting its diagonal."""
        shared = self._shared
        if self.nested:
            return np.bincount(
                shared.indices, by_group.repeat(np.diff(shared.indptr)) * shared.data**2, shared.shape[1]
            )
        return (self._transposed @ (sparse.diags_array(by_group) @ shared)) + np.zeros(2 * shared.shape[1:])

    def at(self, roots: Sequence[np.ndarray]) -> Eliminated:
        first, (ratio, other_ratio) = self._first.at(roots[:1]), (root.item() ** 2 for root in roots)
        kept = 1 / (1 + ratio * self._sizes)
        sizes = self._second.zz[0, 0]
        zz = (sizes if self.nested else np.diag(sizes)) - self._overlap(ratio * kept)
        zw = self._second.zw[0].T - self._transposed @ (ratio * first.scores[0][0].T)
        inverse, log_det = _inverse_of_one_plus(other_ratio * zz)
        scores = inverse[:, None] * zw if self.nested else inverse @ zw
        first_scores = first.scores[0] - (other_ratio * kept * (self._shared @ scores).T)
        information = first.information[0] - other_ratio * np.vdot(inverse, self._overlap(kept**2))

        @cache
        def uncertainty() -> Uncertainty:
            matrix = sparse.diags_array(inverse, format="csr") if self.nested else inverse
            alone, pulled = ratio * kept, self._shared @ matrix * other_ratio
            own = alone + alone**2 * (self._shared * pulled).sum(axis=1)
            return Uncertainty(
                [own[None, None], other_ratio * matrix.diagonal()[None, None]],
                lambda codes: -alone[codes[0]] * pulled[codes[0], codes[1]],
            )

        return Eliminated(
            first.log_det + log_det,
            first.products - other_ratio * zw.T @ scores,
            [first_scores, scores.T[None]],
            [information, np.full((1, 1), np.vdot(inverse, zz))],
            uncertainty,
        )


def is_nested(shared: sparse.csr_array) -> bool:
    return bool(np.diff(shared.indptr).max() <= 1)


def cholesky_rows(stack: np.ndarray, spanned_below: float = 0) -> np.ndarray:
    """Turn each group's [A B], (q, q + k, G), into [R R′⁻¹B] in place, where R′R = A.

    A column that the earlier ones span, but for this share of its square, gets a row of zeros.
    """
    size = len(stack)
    floors = spanned_below * stack[range(size), range(size)]
    for row, floor in enumerate(floors):
        pivot = stack[row, row]
        stack[row] /= np.sqrt(np.where(pivot > floor, pivot, np.inf))
        stack[row + 1 :] -= stack[row, row + 1 : size, None] * stack[row]
    return stack


def _gram(stack: np.ndarray) -> np.ndarray:
    """ΣA′A over the groups, for A of (q, k, G)."""
    return np.sum([rows @ rows.T for rows in stack], axis=0)


def _inverse_of_one_plus(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    """(I + A)⁻¹ and log|I + A|. A vector stands for a diagonal matrix."""
    if matrix.ndim == 1:
        return 1 / (1 + matrix), float(np.log1p(matrix).sum())
    factor = linalg.cholesky(matrix + np.eye(len(matrix)), check_finite=False)
    upper = linalg.lapack.dpotri(factor)[0]
    return upper + np.triu(upper, 1).T, 2 * float(np.log(factor.diagonal()).sum())
