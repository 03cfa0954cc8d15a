"""How alike values are within groups, and what that does to the variance of their sum.

`codes` is (n,): each value's group, from 0, with no group empty.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc


@dataclass(frozen=True)
class Likeness:
    """The correlation of two values of one group, and the chance of so much among independent values."""

    correlation: float
    p_value: float


NO_LIKENESS = Likeness(0.0, 1.0)


def group_sums(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """(k, n) to (k, groups)."""
    return np.array([np.bincount(codes, row) for row in values])


def companions(codes: np.ndarray) -> float:
    """How many other rows the average row has in its group."""
    sizes = np.bincount(codes)
    return float(sizes @ sizes / len(codes) - 1)


def intraclass(codes: np.ndarray, values: np.ndarray) -> Likeness:
    """By a one-way analysis of variance. A value alone in its group says nothing of likeness, however wild."""
    sizes = np.bincount(codes)
    shared = sizes > 1
    if np.count_nonzero(shared) < 2:
        return NO_LIKENESS
    if not shared.all():
        codes, values, sizes = codes[shared[codes]], values[shared[codes]], sizes[shared]
    n, count, centred = len(codes), len(sizes), values - values.mean()
    between = float((np.bincount(codes, centred, len(shared))[shared] ** 2 / sizes).sum())
    if not between > 0:
        return NO_LIKENESS
    ratio = between / (count - 1) / (max(centred @ centred - between, 1e-12 * between) / (n - count))
    typical_size = (n - sizes @ sizes / n) / (count - 1)
    return Likeness(float((ratio - 1) / (ratio - 1 + typical_size)), float(fdtrc(count - 1, n - count, ratio)))


def pair_correlations(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean product of two values of one group over the mean square, for each row of `values`, (k, n)."""
    ratios = (group_sums(codes, values) ** 2).sum(axis=1) / (values**2).sum(axis=1)
    return np.nan_to_num((ratios - 1) / companions(codes), posinf=0, neginf=0)


def scores_p_value(codes: np.ndarray, scores: np.ndarray) -> float:
    """The chance that independent scores, of any variances, have group sums this large.

    The squared sums add up to a scaled χ², on Satterthwaite's degrees of freedom.
    """
    variances = np.bincount(codes, scores**2)
    if not variances.any():
        return 1.0
    shares = variances / variances.sum()
    df = 1 / (shares @ shares)
    return float(chdtrc(df, df * (np.bincount(codes, scores) ** 2).sum() / variances.sum()))


def enclosing(finer: np.ndarray, coarser: np.ndarray) -> np.ndarray | None:
    """The coarser group of each finer one, or None unless each lies wholly in one."""
    found = np.empty(finer.max() + 1, dtype=coarser.dtype)
    found[finer] = coarser
    return found if np.array_equal(found[finer], coarser) else None


def kish_effect(others: float, correlation: float | np.ndarray) -> np.ndarray:
    """Kish's design effect: how many times the variance of a sum grows, if each value is like `others` others."""
    return np.asarray(1 + others * correlation)
