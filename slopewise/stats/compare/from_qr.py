"""Least-squares submodels from one QR factor a part, so that their cost does not grow with the rows.

With R the QR factor of [X y] and v = (−β, 1), RSS = ‖Rv‖². The test rows' R gives their error from the same v.
The exception is a curved response, whose predictions have to be taken back to its own units row by row.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from slopewise.once import once
from slopewise.stats.compare.errors import SubmodelErrors, squared_errors
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.compare.qr_updates import after_moves, of_every_subset, residual_vector, sums_of_squares
from slopewise.stats.linalg.qr import QRFactor, merge, reduce_rows
from slopewise.stats.linalg.row_blocks import map_row_blocks, together
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.memory import require_memory
from slopewise.tables.values import ALL_ROWS, Rows

if TYPE_CHECKING:
    from slopewise.stats.selection.scope import Fork, Scope

_MOST_HELD_CELLS = 2**24


class _TestRows(NamedTuple):
    centred: np.ndarray
    observed: np.ndarray
    weights: np.ndarray | None


@dataclass(frozen=True, eq=False)
class FromQR:
    fit: Fit
    qr: QRFactor
    nobs: int
    parts: tuple[Rows, ...]
    observed: np.ndarray | None = None
    """A shuffled response, in its own units and on all of the fit's rows. Only a curved one needs it."""
    held: dict[int, _TestRows] | None = None
    """Blocks of rows that were gathered for a test and are kept for the next, by their first place."""

    @staticmethod
    def suits(model: ModelSpec, frame: ModelFrame) -> bool:
        return not frame.random

    @classmethod
    def of(cls, fit: Fit) -> FromQR:
        return cls(fit, fit.working.qr, fit.nobs, (ALL_ROWS,))

    @property
    def total_ss(self) -> float:
        return float((self.qr.centred_norms if self.fit.formula.intercept else self.qr.raw_norms)[-1] ** 2)

    @property
    def bytes_a_part(self) -> int:
        return self.qr.factor.nbytes

    def divided(self, parts: Sequence[np.ndarray]) -> list[FromQR]:
        fit = self.fit

        def on(rows: np.ndarray) -> FromQR:
            return FromQR(fit, QRFactor(fit.working.factor_of(rows), fit.working.shift), len(rows), (rows,))

        return together(fit.nobs, [partial(on, rows) for rows in parts])

    def joined(self, others: Sequence[FromQR]) -> FromQR:
        factors, nobs, parts = [self.qr.factor], self.nobs, self.parts
        for other in others:
            factors.append(other.qr.factor)
            nobs, parts = nobs + other.nobs, parts + other.parts
        return FromQR(self.fit, QRFactor(merge(factors), self.qr.shift), nobs, parts, self.observed)

    def held_for_testing(self) -> FromQR:
        return replace(self, held={}) if self.fit.nobs * len(self.qr.shift) <= _MOST_HELD_CELLS else self

    def shuffled(self, parts: Sequence[Rows], count: int, rng: np.random.Generator) -> Iterator[list[FromQR]]:
        fit, width = self.fit, self.fit.design.width
        roots = np.ones(fit.nobs) if fit.frame.weights is None else np.sqrt(fit.frame.weights)
        folds, response = folds_of(fit), fit.frame.y - fit.working.shift[-1]
        shuffles = np.array([folds.shuffled(response, roots, rng) for _ in range(count)])

        def fill(part: Rows, out: np.ndarray, block: slice) -> None:
            rows = block if isinstance(part, slice) else part[block]
            fit.working.fill_weighted(out[: width + 1], rows)
            out[width:] = shuffles[:, rows]

        # One pass over the rows carries all the shuffles, as extra columns.
        sizes = [len(fit.frame.y[part]) for part in parts]
        joint = [reduce_rows(size, width + count, partial(fill, part)) for part, size in zip(parts, sizes, strict=True)]
        for number, shuffle in enumerate(shuffles):
            columns, transform = [*range(width), width + number], fit.response_transform
            tested_by_row = transform.curved and len(parts) > 1
            observed = transform.to_own(shuffle / roots + fit.working.shift[-1]) if tested_by_row else None
            factors = (QRFactor(merge([r[:width, columns], r[width:, columns]]), fit.working.shift) for r in joint)
            yield [FromQR(fit, qr, n, (part,), observed) for qr, n, part in zip(factors, sizes, parts, strict=True)]

    def slopes(self, column_sets: Iterable[Iterable[int]]) -> np.ndarray:
        return np.array([self.qr.solve(columns).slopes for columns in column_sets])

    def score(self, column_sets: Iterable[Iterable[int]], test: FromQR | None) -> SubmodelErrors:
        solutions = [self.qr.solve(self.fit.design.with_constant(columns)) for columns in column_sets]
        vectors = np.array(list(map(residual_vector, solutions)))
        return self._errors(vectors, np.array([solution.rank for solution in solutions]), test)

    def score_moves(self, scope: Scope, masks: Sequence[int], test: FromQR | None) -> SubmodelErrors:
        return self._errors(*after_moves(scope, self.qr, masks), test)

    def score_subsets(self, scope: Scope, tree: Sequence[Fork], test: FromQR | None) -> SubmodelErrors:
        if test is not None and self.fit.response_transform.curved:
            require_memory(48 * (len(tree[-1].masks) if tree else 1) * self.fit.design.width, "This search")
            rss, rank, vectors = of_every_subset(scope, tree, self.qr, None)
            return SubmodelErrors(rss, rank, test._squared_errors(vectors))
        rss, rank, tested = of_every_subset(scope, tree, self.qr, test.qr.factor if test else self.qr.factor[:0])
        return SubmodelErrors(rss, rank, sums_of_squares(tested) * self.fit.working.stretch**2)

    def search_work(self, scope: Scope, tree: Sequence[Fork] | None, folds: int) -> float:
        fit, terms, width = self.fit, len(scope.free), self.fit.design.width + 1
        if tree is None:
            step = 3e5 + 2e4 * width + 0.6 * width**3
            on_factors = (terms + 1) * step * (1 + terms / 4 * bool(fit.aliased))
            passes, models = terms + 1, terms * (terms + 3) / 2
        else:
            on_factors, to_come, passes, models = 2e5 * terms, width, 1, 1
            for fork in tree:
                columns, models = len(scope.free_columns[fork.bit]), len(fork.masks)
                on_factors += models * (100 + 4 * columns * to_come * min(width, to_come + 12))
                to_come = max(to_come - columns, 2)
        on_rows = fit.nobs * (2 * passes * fit.design.width + models * (3 + fit.design.width / 16))
        return on_factors * (folds + 1) + (on_rows if folds and fit.response_transform.curved else 0)

    def _errors(self, vectors: np.ndarray, rank: np.ndarray, test: FromQR | None) -> SubmodelErrors:
        held_out = test._squared_errors(vectors) if test else np.zeros(len(vectors))
        return SubmodelErrors(sums_of_squares(vectors @ self.qr.factor.T), rank, held_out)

    def _squared_errors(self, vectors: np.ndarray) -> np.ndarray:
        """On these rows, in the response's own units. `vectors` is (models, p + 1)."""
        fit = self.fit
        if not fit.response_transform.curved:
            return sums_of_squares(vectors @ self.qr.factor.T) * fit.working.stretch**2
        slopes = -vectors[:, :-1]

        def on(blocks: list[slice]) -> list[np.ndarray]:
            return [squared_errors(fit, slopes, *self._test_rows(block)) for block in blocks]

        return np.concatenate(map_row_blocks(self.nobs, on)).sum(axis=0)

    def _test_rows(self, block: slice) -> _TestRows:
        fit, held = self.fit, {} if self.held is None else self.held
        if block.start not in held:
            rows = self._rows[block]
            observed = fit.response_transform.values if self.observed is None else self.observed
            weights = None if fit.frame.weights is None else fit.frame.weights[rows]
            held[block.start] = _TestRows(fit.working.centred(rows)[:-1], observed[rows], weights)
        return held[block.start]

    @once
    def _rows(self) -> np.ndarray:
        parts = [np.arange(self.fit.nobs)[part] if isinstance(part, slice) else part for part in self.parts]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]
