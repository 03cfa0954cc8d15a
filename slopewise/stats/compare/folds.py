"""The ways to divide a model's rows between training and testing. A new way is one entry of `FOLDS`."""

import math
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple, Protocol

import numpy as np

from slopewise.once import read_only
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.values import ALL_ROWS, Rows

FOLD_COUNT = 10
_SHUFFLED_RUN = 100_000


class Pair(NamedTuple):
    """One fold, as the numbers of the parts that train and of the part that tests. Some parts may do neither."""

    training: tuple[int, ...]
    test: int


class Holdout(NamedTuple):
    """One split, as the numbers of its parts. The first few of `training` are a fair, smaller set for the same test."""

    training: tuple[int, ...]
    test: tuple[int, ...]

    def shortened(self, share: float) -> Holdout:
        return Holdout(self.training[: math.ceil(share * len(self.training))], self.test)


class Folds(Protocol):
    """Divides some of a frame's `rows`. The rows that it takes and gives are counted among those, from 0."""

    def __init__(self, model: ModelSpec, frame: ModelFrame, rows: Rows) -> None: ...

    @staticmethod
    def suits(model: ModelSpec) -> bool: ...

    def parts(self, count: int) -> tuple[np.ndarray, ...]:
        """At most `count` disjoint parts that cover the rows. Models on the same rows get the same parts."""

    def pairs(self, count: int) -> list[Pair]:
        """The folds over so many parts. It also divides a fold's own training parts, for nested validation."""

    def subsamples(self, count: int, share: float) -> tuple[list[np.ndarray], Iterator[np.ndarray]]:
        """At most `count` parts, and endless draws of a share of them, each in an order that `pairs` can divide."""

    def holdout(self, share: float, seed: int) -> np.ndarray:
        """A mask of about this share of the rows, which train. All the others test."""

    def holdouts(self, count: int, share: float, repeats: int) -> tuple[list[np.ndarray], list[Holdout]]:
        """At most `count` parts, and at most `repeats` different splits that each train on about this share."""

    def why_leaky(self, training: np.ndarray) -> str:
        """Why the rows outside this mask are no fair test of a model trained on it. Empty if they are one."""

    def sample(self, size: int) -> np.ndarray:
        """About `size` rows, in rising order, to stand for a long table."""

    def widened(self, rows: np.ndarray) -> np.ndarray:
        """These rows, with any that a sample must not part them from, in rising order."""


class ByRow:
    """Independent rows: K-fold cross-validation, in which each part is tested on a fit to all the others."""

    def __init__(self, model: ModelSpec, frame: ModelFrame, rows: Rows) -> None:
        self._nobs = len(frame.y[rows])

    @staticmethod
    def suits(model: ModelSpec) -> bool:
        return True

    def parts(self, count: int) -> tuple[np.ndarray, ...]:
        return _random_parts(self._nobs, min(count, self._nobs))

    def pairs(self, count: int) -> list[Pair]:
        return [Pair((*range(test), *range(test + 1, count)), test) for test in range(count)]

    def subsamples(self, count: int, share: float) -> tuple[list[np.ndarray], Iterator[np.ndarray]]:
        count, rng = min(count, self._nobs), np.random.default_rng(0)
        part_of = rng.permutation(np.resize(np.arange(count, dtype=np.int8), self._nobs))

        def draws() -> Iterator[np.ndarray]:
            while True:
                yield rng.permutation(count)[: round(share * count)]

        return np.split(np.argsort(part_of, kind="stable"), np.bincount(part_of).cumsum()[:-1]), draws()

    def holdout(self, share: float, seed: int) -> np.ndarray:
        draws = np.random.default_rng(seed).random(self._nobs)
        size = int(np.clip(round(share * self._nobs), 1, self._nobs - 1))
        return draws < np.partition(draws, size)[size]

    def holdouts(self, count: int, share: float, repeats: int) -> tuple[list[np.ndarray], list[Holdout]]:
        parts, orders = self.subsamples(count, 1)
        size = int(np.clip(round(share * len(parts)), 1, len(parts) - 1))
        splits = (Holdout(tuple(order[:size]), tuple(sorted(order[size:]))) for order in map(np.ndarray.tolist, orders))
        return parts, list({split.test: split for split in islice(splits, repeats)}.values())

    def why_leaky(self, training: np.ndarray) -> str:
        return ""

    def sample(self, size: int) -> np.ndarray:
        # A stratified sample, one row from each equal stretch, which neither sorting nor a cycle in the table can bias.
        ends = np.arange(size + 1) * self._nobs // size
        return np.random.default_rng(0).integers(ends[:-1], ends[1:])

    def widened(self, rows: np.ndarray) -> np.ndarray:
        return np.unique(rows)


@lru_cache(maxsize=2)
def _random_parts(nobs: int, count: int) -> tuple[np.ndarray, ...]:
    # A long table repeats one shuffled run, which is as good for the purpose as shuffling it all.
    run = np.random.default_rng(0).permutation(min(nobs, _SHUFFLED_RUN)) % count
    part_of = np.resize(run.astype(np.int8), nobs)
    return tuple(read_only(np.flatnonzero(part_of == part)) for part in range(count))


FOLDS: list[type[Folds]] = [ByRow]
"""A model takes the first entry that suits it."""


def folds_of(fit: Fit, rows: Rows = ALL_ROWS) -> Folds:
    return next(entry for entry in FOLDS if entry.suits(fit.model))(fit.model, fit.frame, rows)
