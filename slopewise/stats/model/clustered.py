"""Cluster-robust errors with Bell and McCaffrey's (2002) correction, CR2, and their degrees of freedom."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from slopewise.stats.model.estimate import Estimate


def _blocks(fit: Estimate) -> tuple[np.ndarray, ...]:
    """Each group's Q′Q as eigenvalues λ and vectors, (1 − λ)^−½ or 0 where λ is 1, and its Q′e."""
    assert fit.frame.grouping
    rows = np.empty((len(fit.shift), fit.nobs))
    fit.fill_weighted(rows, slice(None))
    codes = fit.frame.grouping.category.codes
    order, ends = np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1]
    qs, es = np.split((rows[:-1].T @ fit.solution.to_q)[order], ends), np.split(fit.weighted_residuals[order], ends)
    values, vectors = np.linalg.eigh(np.array([q.T @ q for q in qs]))
    inflation = np.where(values < 1 - 1e-9, np.maximum(1 - values, 1e-9) ** -0.5, 0)
    return values, vectors, inflation, np.array([e @ q for q, e in zip(qs, es, strict=True)])


def cr2_root(fit: Estimate) -> np.ndarray:
    _, vectors, inflation, sums = _blocks(fit)
    scores = np.einsum("gpk,gk->gp", vectors, inflation * np.einsum("gpk,gp->gk", vectors, sums))
    return np.linalg.qr(np.vstack([scores, np.zeros((fit.solution.rank,) * 2)]), mode="r").T


def satterthwaite_df(fit: Estimate, contrasts: np.ndarray) -> np.ndarray:
    values, vectors, inflation, _ = _blocks(fit)
    weights = inflation[:, :, None] * (vectors.mT @ contrasts.T)
    own, shared = np.einsum("gpk,gp->gk", weights**2, values), vectors @ (values[:, :, None] * weights)
    overlap, gram = (shared**2).sum(axis=1), shared.T @ shared.T.mT
    return (own - overlap).sum(axis=0) ** 2 / ((own**2 - 2 * own * overlap).sum(axis=0) + (gram**2).sum(axis=(1, 2)))
