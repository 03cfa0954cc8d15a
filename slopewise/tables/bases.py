"""Transforms that learn from data: orthogonal polynomials, standardising, intervals and labelled levels."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import linalg

from slopewise.tables.magnitudes import LARGEST_VALUE, magnitude
from slopewise.tables.values import Category


@dataclass(frozen=True)
class Standardising:
    centre: float
    spread: float = 1.0

    @classmethod
    def learn(cls, x: np.ndarray, center: bool | float, scale: bool | float) -> Self:
        """R's `scale`. Each setting is a number to use, or whether to learn one. The spread is about the centre."""
        centre = _mean(x) if center is True else float(center)
        if scale is True:
            return cls(centre, _norm((x - centre) / (len(x) - 1) ** 0.5))
        return cls(centre, float(scale or 1))

    def apply(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) / self.spread


@dataclass(frozen=True)
class OrthogonalPolynomial:
    """R's `poly`, held as the coefficients of its three-term recurrence."""

    centre: float
    constant: float
    shifts: tuple[float, ...]
    norms: tuple[float, ...]

    @classmethod
    def learn(cls, x: np.ndarray, degree: int) -> Self:
        centre, constant = _mean(x), len(x) ** -0.5
        x = x - centre
        before, current = np.zeros(len(x)), np.full(len(x), constant)
        shifts: list[float] = []
        norms = [0.0]
        for _ in range(degree):
            raised = x * current
            shifts.append(float(raised @ current))
            raised -= shifts[-1] * current + norms[-1] * before
            norms.append(_norm(raised))
            before, current = current, raised / norms[-1]
        return cls(centre, constant, tuple(shifts), tuple(norms))

    def apply(self, x: np.ndarray) -> np.ndarray:
        x = x - self.centre
        lines = np.empty((len(self.shifts), len(x)))
        for degree, shift in enumerate(self.shifts):
            current = lines[degree - 1] if degree else self.constant
            before = lines[degree - 2] if degree > 1 else self.constant
            lines[degree] = ((x - shift) * current - self.norms[degree] * before) / self.norms[degree + 1]
        return lines


@dataclass(frozen=True)
class Cutting:
    """The settings of R's `cut`. With `closed`, the outermost open end is included too."""

    right: bool = True
    closed: bool = False
    digits: int = 3


@dataclass(frozen=True)
class Intervals:
    """The ends of R's `cut`."""

    breaks: tuple[float, ...]

    @classmethod
    def learn(cls, x: np.ndarray, count: int) -> Self:
        low, high = float(x.min()), float(x.max())
        breaks = low + np.arange(count + 1) * ((high - low) / count)
        breaks[[0, -1]] = low - (high - low) / 1000, high + (high - low) / 1000
        return cls(tuple(breaks.tolist()))

    def levels(self, how: Cutting) -> tuple[str, ...]:
        for digits in range(how.digits, 18):
            ends = [f"{end + 0.0:.{digits}g}".replace("inf", "Inf") for end in self.breaks]
            if len(set(ends)) == len(ends):
                break
        # R pads Inf to the width of -Inf, where both are present.
        ends[-1] = " Inf" if (ends[0], ends[-1]) == ("-Inf", "Inf") else ends[-1]
        names = [f"({low},{high}]" if how.right else f"[{low},{high})" for low, high in pairwise(ends)]
        if how.closed:
            outermost = 0 if how.right else -1
            names[outermost] = f"[{names[outermost][1:-1]}]"
        return tuple(names)

    def apply(self, x: np.ndarray, how: Cutting) -> Category:
        count = len(self.breaks) - 1
        codes = np.searchsorted(self.breaks, x, side="left" if how.right else "right").astype(np.int32) - 1
        codes[codes >= count] = -1
        if how.closed:
            codes[x == self.breaks[0 if how.right else -1]] = 0 if how.right else count - 1
        return Category(codes, self.levels(how))


@dataclass(frozen=True)
class Levels:
    """The levels that the labels of `factor(x, labels = ...)` stand for, in order."""

    names: tuple[str, ...]


Basis = Standardising | OrthogonalPolynomial | Intervals | Levels


def _mean(x: np.ndarray) -> float:
    """A power of two scales exactly, and keeps the sum of the largest floats finite."""
    return float((x / 2**64).mean() * 2**64 if magnitude(x) > LARGEST_VALUE else x.mean())


def _norm(x: np.ndarray) -> float:
    """SciPy's scales as it goes, where NumPy's would square values of any size."""
    return float(linalg.norm(x, check_finite=False))


def has_distinct(x: np.ndarray, count: int) -> bool:
    """Whether `x` takes at least `count` values. Its first rows nearly always settle it."""
    return len(np.unique(x[: 50 * count])) >= count or len(np.unique(x)) >= count
