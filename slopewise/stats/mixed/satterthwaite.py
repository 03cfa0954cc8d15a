"""Degrees of freedom for a mixed model's contrasts, as in lmerTest (Kuznetsova, Brockhoff and Christensen, 2017)."""

import numpy as np

from slopewise.once import once
from slopewise.stats.linalg.qr import svd
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.stats.mixed.likelihood import Point

_STEP = 1e-4
_FLAT_BELOW = 1e-7


class Satterthwaite:
    """A contrast's variance v has 2v² / Var(v) degrees of freedom. Var(v) is by the delta method, in θ and log σ."""

    def __init__(self, point: Point) -> None:
        self._point = point
        self._scales = np.hypot(point.theta, 0.1)

    @once
    def _parameter_root(self) -> np.ndarray:
        """A root of the parameters' covariance: twice the inverse Hessian, along the directions in which it curves."""
        point, count = self._point, len(self._scales)
        hessian = np.full((count + 1, count + 1), 4.0 * point.df)
        with one_blas_thread():
            for place, step in enumerate(np.diag(_STEP * self._scales)):
                up, down = (point.likelihood.at(point.theta + sign * step) for sign in (1, -1))
                change = up.gradient(point.variance) - down.gradient(point.variance)
                hessian[place, :-1] = change * self._scales / (2 * _STEP)
                of_rss = (down.penalised_rss - up.penalised_rss) / (_STEP * point.variance)
                hessian[place, -1] = hessian[-1, place] = of_rss
        values, vectors = np.linalg.eigh((hessian + hessian.T) / 2)
        curved = values > _FLAT_BELOW
        return vectors[:, curved] * np.sqrt(2 / values[curved])

    @once
    def _derivatives(self) -> np.ndarray:
        """Of the whitened coefficients' covariance, along each column of that root: (directions, rank, rank)."""
        point, by_parameter = self._point, []
        for root, free, scores in zip(point.roots, point.likelihood.free, point.eliminated.scores, strict=True):
            whitened = point.cov_root.T @ scores[:, :-1]
            spread = np.tensordot(root.T, whitened, 1)
            by_parameter += [whitened[row] @ spread[column].T for row, column in np.argwhere(free)]
        halves = np.array([*by_parameter, np.eye(len(point.cov_root))]) * np.append(self._scales, 1)[:, None, None]
        return np.tensordot(self._parameter_root.T, 2 * halves, 1)

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        """Of each of (k, rank) weights on Q′y."""
        whitened = contrasts @ self._point.cov_root
        with np.errstate(all="ignore"):
            whitened /= np.abs(whitened).max(axis=1, keepdims=True)
            spread = np.sum([np.vecdot(whitened @ each, whitened) ** 2 for each in self._derivatives], axis=0)
            df = 2 * np.vecdot(whitened, whitened) ** 2 / spread
        # A contrast of nothing has no error, whatever its degrees of freedom.
        return np.where(contrasts.any(axis=1), df, self._point.df)

    def joint_df(self, contrasts: np.ndarray, factor: np.ndarray) -> float:
        """The denominator's, for an F test of (q, rank) orthonormal contrasts (Fai and Cornelius, 1996).

        It depends a little on their basis. `factor` is R of the model matrix.
        """
        contrasts = _as_in_lmertest(contrasts, factor)
        each = self.df(svd(contrasts @ self._point.cov_root)[0].T @ contrasts)
        if np.ptp(each) < 1e-4 * each.min():
            return float(each.mean())
        return 2.0 if each.min() <= 2 else float(2 + 1 / np.mean(1 / (each - 2)))


def _as_in_lmertest(contrasts: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """For one term among others, its own coefficients. Otherwise, contrasts that are unit triangular in those."""
    count, sizes = len(contrasts), np.linalg.norm(factor, axis=0)
    on_coefficients = contrasts @ factor
    involved = np.flatnonzero(np.linalg.norm(on_coefficients, axis=0) > 1e-7 * sizes)
    rotation, triangle = np.linalg.qr(on_coefficients[:, involved[:count]])
    if len(involved) < count or (np.abs(triangle.diagonal()) <= 1e-7 * sizes[involved[:count]]).any():
        return contrasts
    if len(involved) == count < len(factor) - 1:
        return np.linalg.solve(triangle, rotation.T @ contrasts)
    return rotation.T @ contrasts / triangle.diagonal()[:, None]
