"""The computations behind the hands-on activities."""

from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.stats.linalg.qr import QRFactor, reduce_rows
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.protocol import Fit

_MOST_NOISE = 40
_MOST_TRAINING = 60
_MOST_TEST = 500
_MOST_DRAWS, _FEWEST_DRAWS = 200, 10
_TRAINING_CELLS = 500_000


@dataclass(frozen=True, eq=False)
class NoiseTrial:
    """Each array has an entry for 0, 1, 2... columns of noise, averaged over draws. Errors are on the model's scale."""

    draws: int
    training_rows: int
    test_rows: int
    r_squared: np.ndarray
    adj_r_squared: np.ndarray
    training_error: np.ndarray
    test_error: np.ndarray


def add_noise(fit: Fit, seed: int) -> NoiseTrial:
    """Train on a small random part of the rows, where noise has room to do harm, and test on others.

    In any one draw of rows and noise, the test error may fall by luck. Its average over many draws rises.
    """
    rng, width = np.random.default_rng(seed), fit.design.width
    size = min(2 * fit.nobs // 3, max(_MOST_TRAINING, 3 * width))
    count = min(_MOST_NOISE, size - width - 2)
    if count >= 2 and fit.exact:
        raise SlopewiseError("The model passes through every row, so noise has nothing left to fit.")
    if count < 2:
        raise SlopewiseError("There are too few rows to add noise to this model. Use a simpler model or more rows.")
    draws = min(max(_TRAINING_CELLS // (size * width), _FEWEST_DRAWS), _MOST_DRAWS)
    taken = min(fit.nobs, size + _MOST_TEST)
    results = [
        _one_draw(fit.working, rng.choice(fit.nobs, taken, replace=False), rng.normal(size=(count, size)))
        for _ in range(draws)
    ]
    rss, total, df, test_error = np.stack(results, axis=1)  # each is draws × (count + 1)
    variance = total.mean() / (size - fit.formula.intercept)
    return NoiseTrial(
        draws, size, taken - size, 1 - rss.mean(axis=0) / total.mean(), 1 - (rss / df).mean(axis=0) / variance,
        np.sqrt(rss / size).mean(axis=0), test_error.mean(axis=0),
    )  # fmt: skip


def _one_draw(fit: Estimate, rows: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """RSS, total sum of squares, residual degrees of freedom and test RMSE, with 0, 1, 2... columns of noise.

    `noise` is (count, size), and covers the first `size` of `rows`, which are for training.
    """
    (count, size), width = noise.shape, fit.design.width
    weights = np.ones(len(rows)) if fit.frame.weights is None else fit.frame.weights[rows]
    weights = weights / weights.mean()
    columns = fit.centred(rows)
    training = np.vstack([columns[:-1, :size], noise, columns[-1, :size]]) * np.sqrt(weights[:size])
    factor = reduce_rows(size, len(training), lambda out, block: np.copyto(out, training[:, block]))
    qr = QRFactor(factor, np.insert(fit.shift, -1, np.zeros(count)))
    full = qr.solve([*fit.design.columns, *range(width, width + count)])
    ranks = np.searchsorted(full.kept, width + np.arange(count + 1))
    # Each smaller model is the full one without the last entries of Q′y.
    dropped = full.qty[:, None] * (np.arange(full.rank)[:, None] >= ranks)
    slopes = full.slopes[:, None] - full.to_q @ dropped
    misses = slopes[:width].T @ columns[:-1, size:] - columns[-1, size:]
    # A test row's own noise is independent with variance 1, so on average it adds the squares of its coefficients.
    squares = misses**2 + (slopes[width:] ** 2).sum(axis=0)[:, None]
    total = (qr.centred_norms if fit.formula.intercept else qr.raw_norms)[-1] ** 2
    rss, test_error = full.rss + (dropped**2).sum(axis=0), np.sqrt((squares * weights[size:]).mean(axis=1))
    return np.array([rss, np.full(count + 1, total), size - ranks, test_error])


def null_residuals(fit: Fit, count: int, seed: int) -> np.ndarray:
    """`count` sets of residuals, as they would be if the model were right: normal noise, refitted and rescaled."""
    noise = np.random.default_rng(seed).standard_normal((count, fit.nobs), dtype=np.float32)

    def coordinates(block: slice) -> np.ndarray:
        columns = np.empty((fit.design.width + 1, block.stop - block.start))
        fit.working.fill_weighted(columns, block)
        return fit.working.solution.to_q.T @ columns[:-1]

    shares = map_row_blocks(fit.nobs, lambda blocks: np.sum([noise[:, b] @ coordinates(b).T for b in blocks], axis=0))
    explained = np.sum(shares, axis=0)

    def remove(blocks: list[slice]) -> None:
        for block in blocks:
            noise[:, block] -= explained @ coordinates(block)

    map_row_blocks(fit.nobs, remove)
    return noise * (np.sqrt(fit.working.rss) / np.linalg.norm(noise, axis=1, keepdims=True))
