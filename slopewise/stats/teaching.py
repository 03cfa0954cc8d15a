"""The computations behind the hands-on activities."""

from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.stats.estimate import Estimate
from slopewise.stats.least_squares import Triangle, reduce_rows
from slopewise.stats.sweep import sweep

_MOST_NOISE = 40
_MOST_TRAINING = 60
_MOST_TEST = 5000


@dataclass(frozen=True, eq=False)
class NoiseTrial:
    """Each array has an entry for 0, 1, 2... columns of noise. Errors are RMSE on the model's scale."""

    training_rows: int
    test_rows: int
    r_squared: np.ndarray
    adj_r_squared: np.ndarray
    training_error: np.ndarray
    test_error: np.ndarray


def add_noise(fit: Estimate, seed: int) -> NoiseTrial:
    """Train on a small random part of the rows, where noise has room to do harm, and test on others."""
    rng, width = np.random.default_rng(seed), fit.design.width
    size = min(2 * fit.nobs // 3, max(_MOST_TRAINING, 3 * width))
    count = min(_MOST_NOISE, size - width - 2)
    if count < 2 or fit.exact:
        raise SlopewiseError("There are too few rows to add noise to this model. Use a simpler model or more rows.")
    rows = rng.choice(fit.nobs, min(fit.nobs, size + _MOST_TEST), replace=False)
    lines = fit.centred(rows)
    lines = np.vstack([lines[:-1], rng.normal(size=(count, len(rows))), lines[-1]])
    if fit.frame.weights is not None:
        lines *= np.sqrt(fit.frame.weights[rows] / fit.frame.weights[rows].mean())
    factor = reduce_rows(size, len(lines), lambda out, block: np.copyto(out, lines[:, block]))
    triangle = Triangle(factor, np.insert(fit.shift, -1, np.zeros(count)))
    solutions = [triangle.solve(range(width + extra)) for extra in range(count + 1)]
    rss, ranks = (np.array(values) for values in zip(*((s.rss, s.rank) for s in solutions), strict=True))
    unexplained = rss / triangle.centred_norms[-1] ** 2
    misses = np.array([solution.slopes for solution in solutions]) @ lines[:-1, size:] - lines[-1, size:]
    return NoiseTrial(
        size, len(rows) - size, 1 - unexplained, 1 - unexplained * (size - 1) / (size - ranks), np.sqrt(rss / size),
        np.sqrt((misses**2).mean(axis=1)),
    )  # fmt: skip


def null_residuals(fit: Estimate, count: int, seed: int) -> np.ndarray:
    """`count` sets of residuals, as they would be if the model were right: normal noise, refitted and rescaled."""
    noise = np.random.default_rng(seed).standard_normal((count, fit.nobs), dtype=np.float32)

    def coordinates(block: slice) -> np.ndarray:
        lines = np.empty((len(fit.shift), block.stop - block.start))
        fit.fill_weighted(lines, block)
        return fit.solution.whitener.T @ lines[:-1]

    shares = sweep(fit.nobs, lambda blocks: np.sum([noise[:, b] @ coordinates(b).T for b in blocks], axis=0))
    explained = np.sum(shares, axis=0)

    def remove(blocks: list[slice]) -> None:
        for block in blocks:
            noise[:, block] -= explained @ coordinates(block)

    sweep(fit.nobs, remove)
    return noise * (np.sqrt(fit.rss) / np.linalg.norm(noise, axis=1, keepdims=True))
