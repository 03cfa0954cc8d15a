"""Means and norms that do not overflow."""

import numpy as np
from scipy import linalg


def mean(x: np.ndarray) -> float:
    """A power of two scales exactly, and keeps the sum of the largest floats finite."""
    return float((x / 2**64).mean() * 2**64 if max(x.max(), -x.min()) > 2.0**512 else x.mean())


def norm(x: np.ndarray) -> float:
    """SciPy's scales as it goes, where NumPy's would square values of any size."""
    return float(linalg.norm(x, check_finite=False))
