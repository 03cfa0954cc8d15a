"""The likelihood of a mixed model, profiled down to θ, the free entries of each factor's Λ, and its maximum."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from slopewise.once import once
from slopewise.pacing import checkpoint
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.stats.mixed.elimination import Eliminated, Elimination

SINGULAR_BELOW = 1e-4
"""A standard deviation of whitened effects, over σ. It is lme4's limit too."""
_LARGEST_ASINH = 14.0


@dataclass(frozen=True, eq=False)
class Likelihood:
    """`free` marks the entries of each factor's Λ that θ holds. Their signs are free too, so 0 is no boundary."""

    elimination: Elimination
    free: Sequence[np.ndarray]
    nobs: int
    restricted: bool

    def at(self, theta: np.ndarray) -> Point:
        checkpoint()
        roots, start = [], 0
        for free in self.free:
            roots.append(np.zeros(free.shape))
            roots[-1][free] = theta[start : (start := start + free.sum())]
        return Point(self, theta, roots, self.elimination.at(roots))

    def maximum(self, near: Point | None = None) -> Point:
        """`near` is the maximum on nearly the same rows, where the search then starts."""

        # Under asinh a large θ moves by ratios, on which the deviance depends about linearly, and a small one by steps.
        def objective(position: np.ndarray) -> tuple[float, np.ndarray]:
            inside = position.clip(-_LARGEST_ASINH, _LARGEST_ASINH)
            beyond = position - inside
            try:
                with np.errstate(divide="raise", invalid="raise"):
                    point = self.at(np.sinh(inside))
            except np.linalg.LinAlgError, FloatingPointError:
                # A trial step went so far that rounding swamps the noise. This sends the search back.
                return 1 + position @ position, 2 * position
            gradient = np.where(beyond, 2 * beyond, point.gradient(point.variance) * np.cosh(inside) / groups)
            return (point.deviance - first.deviance) / groups + beyond @ beyond, gradient

        with one_blas_thread():
            first = self.at(np.concatenate([np.eye(len(f))[f] for f in self.free]) if near is None else near.theta)
            groups = min(scores.shape[-1] for scores in first.eliminated.scores)
            # Below this slope, a step would gain less than the deviance's rounding, and its line search would flounder.
            flat = 4 * np.sqrt(np.finfo(float).eps * abs(first.deviance) / groups)
            options = {"gtol": max(flat, 1e-6), "hess_inv0": near and near.inverse_hessian}
            found = optimize.minimize(objective, np.arcsinh(first.theta), jac=True, method="BFGS", options=options)
            theta = np.sinh(found.x.clip(-_LARGEST_ASINH, _LARGEST_ASINH))
            best = self.at(np.where(np.abs(theta) < SINGULAR_BELOW / 10, 0, theta))
        if found.success and np.linalg.cond(found.hess_inv) < 1e8:
            best.inverse_hessian = (found.hess_inv + found.hess_inv.T) / 2
        return best


class Point:
    """The best coefficients and σ for one θ. The coefficients are those of Q, for the least-squares residuals."""

    inverse_hessian: np.ndarray | None = None
    """As the search that ended here had come to see it."""

    def __init__(self, likelihood: Likelihood, theta: np.ndarray, roots: list[np.ndarray], found: Eliminated) -> None:
        self.likelihood, self.theta, self.roots, self.eliminated = likelihood, theta, roots, found
        factor = np.linalg.cholesky(found.products[:-1, :-1])
        self.cov_root = np.linalg.inv(factor).T
        """A root of (Q′V⁻¹Q)⁻¹, the coefficients' covariance over σ²."""
        whitened = found.products[-1, :-1] @ self.cov_root
        self.residual = np.append(-self.cov_root @ whitened, 1)
        """W times this is y − Xβ."""
        self.penalised_rss = float(found.products[-1, -1] - whitened @ whitened)
        self.df = likelihood.nobs - likelihood.restricted * len(factor)
        self.variance = self.penalised_rss / self.df
        log_det = found.log_det + likelihood.restricted * 2 * np.log(factor.diagonal()).sum()
        self.deviance = float(log_det + self.df * (1 + np.log(2 * np.pi * self.variance)))

    def gradient(self, variance: float) -> np.ndarray:
        """Of the deviance in θ, at this σ²."""
        found, parts = self.eliminated, []
        for root, free, scores, information in zip(
            self.roots, self.likelihood.free, found.scores, found.information, strict=True
        ):
            of_residuals = self.residual @ scores
            by_covariance = information - of_residuals @ of_residuals.T / variance
            if self.likelihood.restricted:
                of_coefficients = (self.cov_root.T @ scores[:, :-1]).reshape(len(root), -1)
                by_covariance -= of_coefficients @ of_coefficients.T
            parts.append((2 * by_covariance @ root)[free])
        return np.concatenate(parts)

    @property
    def rss(self) -> float:
        """Of the conditional residuals: the penalised sum, less the penalty on the effects."""
        pairs = zip(self.pulls, self.eliminated.scores, strict=True)
        return self.penalised_rss - sum(float(np.vdot(self.residual @ a, self.residual @ b)) for a, b in pairs)

    @once
    def pulls(self) -> list[np.ndarray]:
        """ΛΛ′Z′V⁻¹W for each factor, (q, rank + 1, G): the effects that each column of W would get as a response."""
        pairs = zip(self.roots, self.eliminated.scores, strict=True)
        return [np.tensordot(root @ root.T, scores, 1) for root, scores in pairs]
