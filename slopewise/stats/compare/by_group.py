"""Folds of rows that come in groups: of whole groups where that can be done, and otherwise within each."""

from weakref import WeakKeyDictionary

import numpy as np

from slopewise.once import read_only
from slopewise.stats.compare.by_row import ByRow, rows_by_part
from slopewise.stats.compare.splits import Wording
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.grouping import Grouping
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.values import ALL_ROWS, Category, Rows

FEWEST_GROUPS = 4
"""With fewer, validation inside a fold would train on a single group."""
WHOLE_UP_TO = 50
"""A sample takes about this many rows of a larger group, since a few whole ones would be little evidence."""
_BLOCK_ROWS = 16_384
_PARTS: WeakKeyDictionary[Category, dict[tuple[type, int], tuple[np.ndarray, ...]]] = WeakKeyDictionary()
"""Every model in a comparison asks for the same parts of the same groups."""


class _Grouped(ByRow):
    def __init__(self, model: ModelSpec, frame: ModelFrame, rows: Rows) -> None:
        super().__init__(model, frame, rows)
        assert frame.grouping
        self._frame, self._grouping = frame, frame.grouping
        self._groups = (frame.grouping if rows is ALL_ROWS else frame.grouping.take(rows)).category

    def parts(self, count: int) -> tuple[np.ndarray, ...]:
        known, key = _PARTS.setdefault(self._groups, {}), (type(self), count)
        if key not in known:
            known[key] = tuple(map(read_only, self._dealt(count, np.random.default_rng(0))))
        return known[key]


class ByGroup(_Grouped):
    """Each group stays on one side of every split, so the errors are those for a new group."""

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool:
        return frame.grouping is not None and not _why_not_whole(frame, frame.grouping)

    @property
    def wording(self) -> Wording:
        name = self._grouping.name
        return Wording(
            f"All the rows of each {name} are held out together, so the errors are those for a new {name}.",
            "groups",
            ", from other groups",
            "Here a shuffle picks groups at random, and mirrors their responses about the mean. "
            f"That keeps each {name} whole, and leaves nothing to find.",
        )

    def _dealt(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        sizes = self._groups.counts
        order = rng.permutation(len(sizes))
        order = order[np.argsort(-sizes[order], kind="stable")]
        # Dealing from the largest group down, there and back, evens the parts out.
        there = np.arange(min(count, len(sizes)), dtype=np.int8)
        part_of = np.empty(len(sizes), dtype=np.int8)
        part_of[order] = np.resize(np.concatenate([there, there[::-1]]), len(sizes))
        return rows_by_part(part_of[self._groups.codes])

    def shuffled(self, response: np.ndarray, roots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        # The wild cluster bootstrap's signs. Unlike swapping groups, they need no two groups to be of one size.
        while True:
            signs = rng.choice([-1.0, 1.0], len(self._groups.levels))
            if np.ptp(signs):
                return signs[self._groups.codes] * response * roots

    def holdout(self, share: float, seed: int) -> np.ndarray:
        order = np.random.default_rng(seed).permutation(len(self._groups.levels))
        nearest = np.abs(self._groups.counts[order].cumsum() - share * self._nobs).argmin() + 1
        trains = np.zeros(len(order), dtype=bool)
        trains[order[: np.clip(nearest, 2, len(order) - 1)]] = True
        return trains[self._groups.codes]

    def why_leaky(self, training: np.ndarray) -> str:
        if not _constant_within(self._groups, training):
            return f"Rows of one {self._grouping.name} would fall on both sides of the split."
        if np.count_nonzero(training[self._groups.example_rows]) < 2:
            return f"Cross-validation needs more than one {self._grouping.name} among the training rows."
        return ""

    def sample(self, size: int) -> np.ndarray:
        """Two stages, with groups drawn in proportion to their size, give every row the same chance."""
        rng, codes, sizes = np.random.default_rng(0), self._groups.codes, self._groups.counts
        share = size / self._nobs
        chances = np.minimum(share * np.maximum(sizes / WHOLE_UP_TO, 1), 1)
        order, drawn = rng.permutation(len(sizes)), np.empty(len(sizes), dtype=bool)
        drawn[order] = np.diff(np.floor(chances[order].cumsum() + rng.random()), prepend=0) > 0
        # Where nearly every group is a single row, the sample still has to be grouped.
        drawn[sizes.argmax()] |= not (sizes[drawn] > 1).any()
        rows = np.flatnonzero(drawn[codes])
        return rows[rng.random(len(rows)) < (share / chances)[codes[rows]]]

    def widened(self, rows: np.ndarray) -> np.ndarray:
        whole = np.zeros(len(self._groups.levels), dtype=bool)
        whole[self._groups.codes[rows]] = True
        taken = (whole & (self._groups.counts <= WHOLE_UP_TO))[self._groups.codes]
        taken[rows] = True
        return np.flatnonzero(taken)


class WithinGroups(_Grouped):
    """Each group is spread evenly over the parts, so the errors are those for more rows of the same groups."""

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool:
        return frame.grouping is not None

    @property
    def wording(self) -> Wording:
        name = self._grouping.name
        return Wording(
            f"Rows are held out within each {name}, because {_why_not_whole(self._frame, self._grouping)}. "
            f"The errors are those for more rows of the same groups, and say nothing of a new {name}.",
            source=", from the same groups",
            shuffling=f"With the response shuffled within each {name}, only the groups' differences are left to find.",
        )

    def _by_group(self, rows: np.ndarray) -> np.ndarray:
        """These rows with each group's together, and otherwise in the order given."""
        narrow = self._groups.codes.astype(np.min_scalar_type(len(self._groups.levels)))
        return rows[np.argsort(narrow[rows], kind="stable")]

    def _dealt(self, count: int, rng: np.random.Generator) -> list[np.ndarray]:
        part_of = np.empty(self._nobs, dtype=np.int8)
        part_of[self._by_group(rng.permutation(self._nobs))] = np.resize(np.arange(count, dtype=np.int8), self._nobs)
        return rows_by_part(part_of)

    def shuffled(self, response: np.ndarray, roots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        codes, weights = self._groups.codes, roots**2
        means = (np.bincount(codes, weights * response) / np.bincount(codes, weights))[codes]
        partner = np.empty(self._nobs, dtype=np.intp)
        partner[self._groups.rows_by_level] = self._by_group(rng.permutation(self._nobs))
        return means * roots + ((response - means) * roots)[partner]

    def holdout(self, share: float, seed: int) -> np.ndarray:
        order = self._by_group(np.random.default_rng(seed).permutation(self._nobs))
        trains = np.diff(np.floor(np.arange(self._nobs + 1) * share)) > 0
        # Every group trains on some row, or the model could not predict its others.
        firsts = self._groups.counts.cumsum() - self._groups.counts
        trains[firsts] |= ~np.logical_or.reduceat(trains, firsts)
        training = np.empty(self._nobs, dtype=bool)
        training[order] = trains
        return training

    def sample(self, size: int) -> np.ndarray:
        rows = super().sample(size)
        return np.union1d(rows, self._groups.example_rows[self._groups.take(rows).counts == 0])


def _why_not_whole(frame: ModelFrame, grouping: Grouping) -> str:
    """Why whole groups cannot be held out. Empty if they can."""
    groups = grouping.category
    for variable, value in frame.values.items():
        if isinstance(value, Category) and _constant_within(value, groups.codes):
            return f"a model with {variable} as a term cannot predict a new one"
    if grouping.count < FEWEST_GROUPS:
        return f"{grouping.count} groups are too few to hold out whole"
    if 2 * groups.counts.max() > len(groups.codes):
        return "one group has most of the rows"
    return ""


def _constant_within(category: Category, values: np.ndarray) -> bool:
    """Whether the rows of each level share one value. It stops at the first block that shows otherwise."""
    of_level = values[category.example_rows]
    blocks = (slice(start, start + _BLOCK_ROWS) for start in range(0, len(values), _BLOCK_ROWS))
    return all(np.array_equal(of_level[category.codes[block]], values[block]) for block in blocks)
