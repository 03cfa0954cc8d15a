"""Least trimmed squares on 70% of the rows, by the concentration steps of Rousseeuw and Van Driessen (2006)."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtri

_KEPT_SHARE = 0.7
_CLEARLY_BETTER = 0.7
_STEPS = 3
# Keeps a coefficient where it was when all of its rows have been trimmed.
_RIDGE = 1e-9


def trimmed_fit(basis: np.ndarray, residuals: np.ndarray, orders: Iterable[np.ndarray]) -> tuple[np.ndarray, float]:
    """The change in the coefficients of the orthonormal `basis`, (n, rank), and a robust scale of the residuals.

    One search starts from the lowest rows of each of `orders`, so the result depends on no random draw.
    The first search stands unless another does clearly better, since a tight cluster of bad rows fits well too.
    """
    count, rank = basis.shape
    kept = min(count - 1, max(int(_KEPT_SHARE * count) + 1, (count + rank + 1) // 2))

    def step_without(order: np.ndarray) -> np.ndarray:
        trimmed = np.argpartition(order, kept)[kept:]
        rows = basis[trimmed]
        return np.linalg.solve((1 + _RIDGE) * np.eye(rank) - rows.T @ rows, -residuals[trimmed] @ rows)

    def search(order: np.ndarray) -> tuple[float, np.ndarray]:
        for _ in range(_STEPS):
            step = step_without(order)
            order = (residuals - basis @ step) ** 2
        return float(np.partition(order, kept)[:kept].mean()), step

    first, *others = map(search, orders)
    mean_square, step = min([first, *(f for f in others if f[0] < _CLEARLY_BETTER * first[0])], key=lambda f: f[0])
    edge = ndtri((1 + kept / count) / 2)
    trimmed_normal_variance = 1 - 2 * edge * np.exp(-(edge**2) / 2) / np.sqrt(2 * np.pi) * count / kept
    return step, float(np.sqrt(mean_square / trimmed_normal_variance * kept / max(kept - rank, 1)))
