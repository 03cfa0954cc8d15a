"""The ways to divide a model's rows between training and testing. A new way is one entry of `FOLDS`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from slopewise.stats.compare.by_group import ByGroup, WithinGroups
from slopewise.stats.compare.by_row import ByRow
from slopewise.stats.compare.splits import Holdout, Pair, Wording
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.values import ALL_ROWS, Rows

FOLD_COUNT = 10


class Folds(Protocol):
    """Divides some of a frame's `rows`. The rows that it takes and gives are counted among those, from 0."""

    def __init__(self, model: ModelSpec, frame: ModelFrame, rows: Rows) -> None: ...

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool: ...

    @property
    def wording(self) -> Wording: ...

    def parts(self, count: int) -> tuple[np.ndarray, ...]:
        """At most `count` disjoint parts that cover the rows. Models on the same rows get the same parts."""

    def pairs(self, count: int) -> list[Pair]:
        """The folds over so many parts. It also divides a fold's own training parts, for nested validation."""

    def subsamples(self, count: int, share: float) -> tuple[list[np.ndarray], Iterator[np.ndarray]]:
        """At most `count` parts, and endless draws of a share of them, each in an order that `pairs` can divide."""

    def shuffled(self, response: np.ndarray, roots: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """A weighted response that has lost its ties to the predictors, and kept those among its rows.

        All are (n,). `response` is centred and not weighted, and `roots` are the square roots of the weights.
        """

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


FOLDS: list[type[Folds]] = [ByGroup, WithinGroups, ByRow]
"""A model takes the first entry that suits it."""


def folds_of(fit: Fit, rows: Rows = ALL_ROWS) -> Folds:
    """The whole fit decides the way, whichever of its rows are divided."""
    return _first_suited(fit.model, fit.frame, rows)


def shared_folds(fits: Sequence[Fit]) -> Folds:
    """For models on the same rows: the folds of one with all their variables, and the coarsest of their groupings."""
    lead = min(fits, key=lambda fit: fit.frame.grouping.count if fit.frame.grouping else np.inf)
    values = {variable: value for fit in fits for variable, value in fit.frame.values.items()}
    return _first_suited(lead.model, replace(lead.frame, values=values), ALL_ROWS)


def _first_suited(model: ModelSpec, frame: ModelFrame, rows: Rows) -> Folds:
    return next(entry for entry in FOLDS if entry.suits(model, frame))(model, frame, rows)
