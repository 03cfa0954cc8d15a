"""The groups' estimated effects, and what they add to any row's prediction and to its uncertainty."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from slopewise.once import once
from slopewise.stats.mixed.elimination import Uncertainty
from slopewise.stats.mixed.factors import RandomFactor
from slopewise.stats.mixed.likelihood import Point
from slopewise.stats.model.group_tables import RESIDUAL, effects_table, variances_table
from slopewise.tables.values import Rows


class Membership(NamedTuple):
    """k rows' place in one factor."""

    codes: np.ndarray
    """-1 for a group that the model has not seen."""
    columns: np.ndarray
    """What multiplies the group's effects, (q, k)."""


def memberships(factors: Sequence[RandomFactor], rows: Rows) -> list[Membership]:
    return [Membership(factor.codes[rows], factor.own_columns(rows)) for factor in factors]


class GroupShare(NamedTuple):
    """What the groups bring to k rows. The variances are over σ²."""

    pull: np.ndarray
    """(k, rank): how much of a change in Q′y the known groups' effects take back."""
    known_variance: np.ndarray
    """Of the known groups' effects, given the coefficients."""
    new_variance: np.ndarray
    """Of the effects of groups that are not known."""


class GroupEffects:
    """`point` has the residuals in units of `scale`, and each factor's columns Z as ZT, for its T in `whitenings`."""

    def __init__(
        self, factors: Sequence[RandomFactor], whitenings: Sequence[np.ndarray], point: Point, scale: float
    ) -> None:
        self._factors, self._whitenings, self._point = factors, whitenings, point
        self.sigma = float(scale * np.sqrt(point.variance))
        self.whitened_modes = [scale * point.residual @ pull for pull in point.pulls]
        self.modes = [t @ modes for t, modes in zip(whitenings, self.whitened_modes, strict=True)]
        """The conditional modes, or BLUPs: (q, G) for each factor."""
        self.roots = [self.sigma * t @ root for t, root in zip(whitenings, point.roots, strict=True)]
        """A root of the effects' covariance: (q, q) for each factor."""

    @once
    def _uncertainty(self) -> Uncertainty:
        return self._point.eliminated.uncertainty()

    def shift(self, members: Sequence[Membership]) -> np.ndarray:
        """Zb, (k,). A group that is not known adds nothing."""
        parts = [
            np.einsum("ik,ik->k", columns, modes.take(codes, axis=1)) * (codes >= 0)
            for (codes, columns), modes in zip(members, self.modes, strict=True)
        ]
        return reduce(np.add, parts)

    def share(self, members: Sequence[Membership]) -> GroupShare:
        """From Henderson's (1975) variance of the errors of prediction."""
        pull, known_variance, new_variance, seen = [], [], [], []
        for place, (codes, columns) in enumerate(members):
            z = self._whitenings[place].T @ columns
            seen.append(known := z * (codes >= 0))
            pull.append(np.einsum("ik,ijk->kj", known, self._point.pulls[place][:, :-1].take(codes, axis=2)))
            own = self._uncertainty.own[place].take(codes, axis=2)
            known_variance.append(np.einsum("ik,ijk,jk->k", known, own, known))
            new_variance.append(np.square(self._point.roots[place].T @ (z - known)).sum(axis=0))
        if len(members) == 2 and len(seen[0][0]):
            shared = self._uncertainty.shared([member.codes.clip(0) for member in members])
            known_variance.append(2 * shared * seen[0][0] * seen[1][0])
        return GroupShare(*(reduce(np.add, parts) for parts in (pull, known_variance, new_variance)))

    def variances(self, shares: Sequence[float]) -> pd.DataFrame:
        """`shares` has one for each factor, and then the residuals'."""
        rows = []
        for factor, root, share in zip(self._factors, self.roots, shares, strict=False):
            deviations = np.linalg.norm(root, axis=1)
            with np.errstate(invalid="ignore"):
                directions = root / deviations[:, None]
            for place, name in enumerate(factor.names):
                first = int(np.argmax(factor.term_of == factor.term_of[place]))
                correlation = np.nan if first == place else np.clip(directions[place] @ directions[first], -1, 1)
                rows.append((factor.grouping.name, name, deviations[place], correlation, np.nan if place else share))
        return variances_table([*rows, (RESIDUAL, "", self.sigma, np.nan, shares[-1])])

    def table(self, level: float) -> pd.DataFrame:
        tables = []
        for factor, t, modes, own in zip(
            self._factors, self._whitenings, self.modes, self._uncertainty.own, strict=True
        ):
            errors = self.sigma * np.sqrt(np.einsum("ai,ijg,aj->ag", t, own, t).clip(0))
            tables.append(effects_table(factor.grouping, factor.names, modes, errors, ndtri((1 + level) / 2)))
        return pd.concat(tables, ignore_index=True)
