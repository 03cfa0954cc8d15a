"""The sizes of number that a fit takes, and arithmetic that is safe beyond them.

Sums of squares hold weight × value², and floats run from 1e-308 to 1e308. Within these limits that product leaves room
for many rows above it and for rounding below it. Anything of a higher power has to be scaled first.
"""

import math

import numpy as np

LARGEST_VALUE = 1e100
LARGEST_WEIGHT = 1e50


def magnitude(values: np.ndarray) -> float:
    """The largest finite absolute value."""
    size = max(np.fmax.reduce(values, axis=None, initial=0), -np.fmin.reduce(values, axis=None, initial=0))
    return float(size) if size < math.inf else magnitude(values[np.isfinite(values)])


def is_safe_to_square(values: np.ndarray) -> bool:
    """Whether sums of their squares neither overflow nor underflow."""
    size = magnitude(values)
    return not size or 1 / LARGEST_VALUE <= size <= LARGEST_VALUE


def unit_for(values: np.ndarray) -> float:
    """The power of ten that brings the largest value between 1 and 10."""
    return float(f"1e{max(math.floor(math.log10(magnitude(values) or 1)), -323)}")


def scaled_for_squaring(values: np.ndarray) -> np.ndarray:
    """For results that units do not affect, such as a correlation."""
    return values if is_safe_to_square(values) else values / unit_for(values)


def norms(vectors: np.ndarray) -> np.ndarray:
    """Euclidean norms along the last axis, for quantities such as slopes, whose squares a float may not hold."""
    return np.hypot.reduce(vectors, axis=-1, initial=0)
