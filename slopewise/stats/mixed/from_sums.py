"""A mixed model's folds, from sums over each part's rows. Those add up, so no fold reads its training rows again."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy import sparse

from slopewise.stats.compare.by_refitting import ByRefitting
from slopewise.stats.compare.errors import SubmodelErrors
from slopewise.stats.linalg.qr import QRFactor, merge
from slopewise.stats.linalg.row_blocks import map_row_blocks, together
from slopewise.stats.mixed.effects import GroupEffects, memberships
from slopewise.stats.mixed.sums import elimination_of, group_sums, on_basis, shared_weights
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.values import Rows

if TYPE_CHECKING:
    from slopewise.stats.mixed.fit import MixedFit


class _Reduced(NamedTuple):
    """Some rows, as the solver sees them. A group that has none of them has sums of 0, and so no effect."""

    factor: np.ndarray
    sums: list[np.ndarray]
    shared: sparse.csr_array | None

    def squared_errors(self, slopes: np.ndarray, modes: Sequence[np.ndarray]) -> float:
        """‖e − Zb‖² = e′e − 2b′Z′e + b′Z′Zb, on the model's scale, for e = y − Xβ and whitened effects b."""
        residual = np.append(-slopes, 1)
        total = np.square(self.factor @ residual).sum()
        for sums, b in zip(self.sums, modes, strict=True):
            zz, ze = sums[:, : len(b)], residual @ sums[:, len(b) :]
            total += np.vdot(b, np.einsum("ijg,jg->ig", zz, b) - 2 * ze)
        if self.shared is not None:
            total += 2 * modes[0][0] @ (self.shared @ modes[1][0])
        return max(float(total), 0)


@dataclass(frozen=True, eq=False)
class FromSums(ByRefitting):
    fit: MixedFit
    reduced: tuple[_Reduced, ...] = ()
    """One for each of the `parts`, once the rows are divided."""

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool:
        return bool(frame.random)

    @property
    def bytes_a_part(self) -> int:
        width = len(self.fit.pooled.shift)
        return 8 * (width**2 + sum(f.grouping.count * len(f.names) * (len(f.names) + width) for f in self.frame.random))

    def divided(self, parts: Sequence[np.ndarray]) -> list[FromSums]:
        if self.frame is not self.fit.frame:
            return super().divided(parts)
        pooled, pairs = self.fit.pooled, list(zip(self.frame.random, self.fit.whitenings, strict=True))

        def on(rows: np.ndarray) -> FromSums:
            sums = [group_sums(pooled, *pair, rows) for pair in pairs]
            reduced = _Reduced(pooled.factor_of(rows), sums, shared_weights(self.frame, self.fit.whitenings, rows))
            return replace(self, parts=(rows,), reduced=(reduced,))

        return together(self.fit.nobs, [partial(on, rows) for rows in parts])

    def joined(self, others: Sequence[FromSums]) -> FromSums:
        return replace(super().joined(others), reduced=tuple(r for each in (self, *others) for r in each.reduced))

    def score(self, column_sets: Iterable[Iterable[int]], test: FromSums | None) -> SubmodelErrors:
        if not self.reduced:
            return super().score(column_sets, test)
        factors, sums, shared = zip(*self.reduced, strict=True)
        training = _Reduced(
            merge(factors),
            [sum(each[1:], each[0]) for each in zip(*sums, strict=True)],
            None if shared[0] is None else sum(shared[1:], shared[0]),
        )
        scores = [self._trained(training, self.fit.design.with_constant(columns), test) for columns in column_sets]
        return SubmodelErrors(*map(np.array, zip(*scores, strict=True)))

    def _trained(self, training: _Reduced, columns: set[int], test: FromSums | None) -> tuple[float, int, float]:
        fit, qr = self.fit, QRFactor(training.factor, self.fit.pooled.shift)
        solution = qr.solve(columns)
        if not 0 < solution.rank < self.nobs or np.sqrt(solution.rss) <= qr.response_rounding:
            return self._score(self._taken(), columns, test._taken() if test else None)
        elimination = elimination_of([on_basis(sums, solution) for sums in training.sums], training.shared)
        likelihood = replace(fit.optimum.likelihood, elimination=elimination, nobs=self.nobs)
        # From a singular fit, a search would never leave the boundary.
        point, scale = likelihood.maximum(None if fit.singular else fit.optimum), np.sqrt(solution.rss)
        slopes = solution.slopes - scale * solution.to_q @ point.residual[:-1]
        effects = GroupEffects(self.frame.random, fit.whitenings, point, scale)
        return solution.rss * point.rss, solution.rank, test._held_out(slopes, effects) if test else 0

    def _held_out(self, slopes: np.ndarray, effects: GroupEffects) -> float:
        """In the response's own units, to which a curved one has to be taken back row by row."""
        if self.fit.response_transform.curved or not self.reduced:
            return sum(self._errors_on(rows, slopes, effects) for rows in self.parts)
        squares = sum(part.squared_errors(slopes, effects.whitened_modes) for part in self.reduced)
        return squares * self.fit.pooled.stretch**2

    def _errors_on(self, part: Rows, slopes: np.ndarray, effects: GroupEffects) -> float:
        fit, weights = self.fit, self.frame.weights
        positions = np.arange(fit.nobs) if isinstance(part, slice) else part

        def on(rows: np.ndarray) -> float:
            means = slopes @ fit.pooled.centred(rows)[:-1] + effects.shift(memberships(self.frame.random, rows))
            with np.errstate(all="ignore"):
                errors = fit.to_own(means + fit.pooled.shift[-1]) - fit.response_transform.values[rows]
                return float(errors @ (errors if weights is None else errors * weights[rows]))

        return sum(map_row_blocks(len(positions), lambda blocks: sum(on(positions[block]) for block in blocks)))
