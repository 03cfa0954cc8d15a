"""How much single rows weigh in a mixed model."""

from typing import NamedTuple

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.mixed.effects import GroupEffects, memberships
from slopewise.stats.model.estimate import LEVERAGE_ONE, Estimate
from slopewise.stats.model.protocol import Fit


class RowInfluence(NamedTuple):
    leverage: np.ndarray
    """On a row's own fitted value, through the coefficients and its groups' effects: lme4's `hatvalues`."""
    on_coefficients: np.ndarray
    """The part through the coefficients, which makes Cook's distance (Christensen, Pearson and Johnson, 1992)."""


def row_influence(working: Estimate, effects: GroupEffects) -> RowInfluence:
    """At the fitted variances."""
    found, root = np.empty((2, working.nobs)), working.effects_cov_root / effects.sigma

    def work(blocks: list[slice]) -> None:
        for block in blocks:
            share = effects.share(memberships(working.frame.random, block))
            whitened = root.T @ (working.solution.to_q.T @ working.centred(block)[:-1] - share.pull.T)
            found[1, block] = np.einsum("ij,ij->j", whitened, whitened)
            found[0, block] = found[1, block] + share.known_variance

    map_row_blocks(working.nobs, work)
    if working.frame.weights is not None:
        found *= working.frame.weights
    found[0, found[0] > LEVERAGE_ONE] = 1
    return RowInfluence(*found)


class FixedEffectChanges:
    """What leaving out some rows does, by a refit, since the variances change too."""

    def __init__(self, fit: Fit, rows: np.ndarray) -> None:
        self.changes, self.loses_a_coefficient = np.zeros(fit.rank), True
        try:
            without = fit.on_frame(fit.frame.take(np.delete(np.arange(fit.nobs), rows)))
        except SlopewiseError:
            return
        _, before, after = np.intersect1d(fit.estimated, without.estimated, return_indices=True)
        self.changes[before] = without.coefficients[after] - fit.coefficients[before]
        self.loses_a_coefficient = len(before) < fit.rank
