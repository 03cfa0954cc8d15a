"""Folds of independent rows."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

import numpy as np

from slopewise.once import read_only
from slopewise.stats.compare.splits import Holdout, Pair, Wording
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.values import Rows

_SHUFFLED_RUN = 100_000


class ByRow:
    """Independent rows: K-fold cross-validation, in which each part is tested on a fit to all the others."""

    def __init__(self, model: ModelSpec, frame: ModelFrame, rows: Rows) -> None:
        self._nobs = len(frame.y[rows])

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool:
        return True

    @property
    def wording(self) -> Wording:
        return Wording()

    def parts(self, count: int) -> tuple[np.ndarray, ...]:
        return _random_parts(self._nobs, min(count, self._nobs))

    def pairs(self, count: int) -> list[Pair]:
        return [Pair((*range(test), *range(test + 1, count)), test) for test in range(count)]

    def subsamples(self, count: int, share: float) -> tuple[list[np.ndarray], Iterator[np.ndarray]]:
        rng = np.random.default_rng(0)
        parts = self._dealt(count, rng)

        def draws() -> Iterator[np.ndarray]:
            while True:
                yield rng.permutation(len(parts))[: round(share * len(parts))]

        return parts, draws()

    def _dealt(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        """At most `count` random parts of about one size."""
        return rows_by_part(rng.permutation(np.resize(np.arange(count, dtype=np.int8), self._nobs)))

    def shuffled(self, response: np.ndarray, roots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        # In a weighted model, it is the weighted values that are exchangeable.
        return rng.permutation(response * roots)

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


def rows_by_part(part_of: np.ndarray) -> list[np.ndarray]:
    """From each row's part to each part's rows, in rising order."""
    return np.split(np.argsort(part_of, kind="stable"), np.bincount(part_of).cumsum()[:-1])
