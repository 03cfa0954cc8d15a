"""Plotly's marker symbols as pixels, so that the dots of an image look like its points."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

_SAMPLES = 6

# Whether a place is inside each symbol, in radii from its centre, with y downwards.
_INSIDE: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "circle": lambda x, y: np.hypot(x, y) <= 1,
    "square": lambda x, y: np.maximum(abs(x), abs(y)) <= 1,
    "diamond": lambda x, y: abs(x) + abs(y) <= 1.3,
    "triangle-up": lambda x, y: (y <= 0.5) & (1.3 * abs(x) <= 1 + y),
    "triangle-down": lambda x, y: (y >= -0.5) & (1.3 * abs(x) <= 1 - y),
    "cross": lambda x, y: (np.minimum(abs(x), abs(y)) <= 0.4) & (np.maximum(abs(x), abs(y)) <= 1.2),
    "star": lambda x, y: np.hypot(x, y) <= 0.9 + 0.4 * np.cos(5 * np.arctan2(x, -y)),
}


@lru_cache(maxsize=512)
def stamp(symbol: str, diameter: float) -> tuple[tuple[int, int, float], ...]:
    """Each pixel of a symbol: how far down and across it is, and the share of it that is covered."""
    if diameter < 2.5:
        # Soft edges would be all that there is of so small a dot.
        return tuple((down, across, 1) for down in (0, 1) for across in (0, 1))
    reach = int(0.7 * diameter) + 1
    side = 2 * reach + 1
    at = ((np.arange(side * _SAMPLES) + 0.5) / _SAMPLES - side / 2) / (diameter / 2)
    inside = _INSIDE.get(symbol, _INSIDE["circle"])(at[None, :], at[:, None])
    shares = inside.reshape(side, _SAMPLES, side, _SAMPLES).mean(axis=(1, 3))
    return tuple((int(i) - reach, int(j) - reach, float(shares[i, j])) for i, j in np.argwhere(shares > 0.15))
