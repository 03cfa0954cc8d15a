"""The ways to score many models on the same rows. A new way is one entry of `SUBMODELS`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np

from slopewise.errors import Remedy, SlopewiseError
from slopewise.stats.compare.by_refitting import ByRefitting
from slopewise.stats.compare.errors import SubmodelErrors
from slopewise.stats.compare.from_qr import FromQR
from slopewise.stats.mixed.from_sums import FromSums
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.values import Rows

if TYPE_CHECKING:
    from slopewise.stats.selection.scope import Fork, Scope


class Submodels(Protocol):
    """The models that use some of a fit's columns, trained on some of its rows. `test` holds other rows of that fit.

    Where the training rows cannot estimate a whole model, its predictions depend on which columns are dropped.
    `score` drops them as a fit does. `score_moves` and `score_subsets` need only show it, by a lower rank.
    """

    @property
    def fit(self) -> Fit: ...

    @property
    def nobs(self) -> int: ...

    @property
    def total_ss(self) -> float:
        """About the mean, or about zero in a model without an intercept."""

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool: ...

    @classmethod
    def of(cls, fit: Fit) -> Self:
        """On all of its rows."""

    def divided(self, parts: Sequence[np.ndarray]) -> list[Self]:
        """On each of some parts of the fit's rows."""

    def joined(self, others: Sequence[Self]) -> Self:
        """On these rows together with those of the others."""

    def held_for_testing(self) -> Self:
        """The same, for a search that tests on these rows at every step. It may hold more memory while it is kept."""

    def shuffled(self, parts: Sequence[Rows], count: int, rng: np.random.Generator) -> Iterator[list[Self]]:
        """For each of `count` of the fit's `Folds.shuffled` responses, the submodels on each part."""

    def slopes(self, column_sets: Iterable[Iterable[int]]) -> np.ndarray:
        """(models, p), for rows that are centred on the fit's shift."""

    def score(self, column_sets: Iterable[Iterable[int]], test: Self | None) -> SubmodelErrors:
        """Of the models on these columns. A level that the training rows lack gets no effect."""

    def score_moves(self, scope: Scope, masks: Sequence[int], test: Self | None) -> SubmodelErrors:
        """The first mask is a model, and each other one adds a term to it or drops one."""

    def score_subsets(self, scope: Scope, tree: Sequence[Fork], test: Self | None) -> SubmodelErrors:
        """Of every mask of the tree's last fork."""

    def search_work(self, scope: Scope, tree: Sequence[Fork] | None, folds: int) -> float:
        """An upper estimate, in about nanoseconds, for all subsets of a tree or, without one, for a stepwise search."""

    @property
    def bytes_a_part(self) -> int:
        """The memory that each result of `divided` holds, besides the numbers of its rows."""


SUBMODELS: list[type[Submodels]] = [FromQR, FromSums, ByRefitting]
"""A model takes the first entry that suits it."""


def submodels_of(fit: Fit) -> Submodels:
    return next(entry for entry in SUBMODELS if entry.suits(fit.model, fit.frame)).of(fit)


def require_fixed_terms(fit: Fit, work: str) -> None:
    """For `work` that scores hundreds of models, each of which would need its own variances."""
    if not fit.formula.random:
        return
    plain, grouping = fit.formula.with_random([]), fit.frame.grouping
    cluster = grouping.name if grouping and grouping.name in fit.table.names else ""
    label = f"Use errors clustered by {cluster}" if cluster else "Remove the random terms"
    raise SlopewiseError(
        f"{work} takes a model without random terms, since each of its many fits would need variances of its own. "
        f"{label}, or set mixed models side by side in Compare.",
        remedies=[Remedy(label, {"formula": plain, "cluster": cluster, "se": ""})],
    )
