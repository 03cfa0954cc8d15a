"""Cross-validation from one triangular factor a fold, with errors in the response's own units."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from slopewise.once import once, read_only
from slopewise.stats.linalg.qr import QRFactor, Solution, merge, reduce_rows
from slopewise.stats.linalg.row_blocks import map_row_blocks, together
from slopewise.stats.model.design import Design
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.relearning import learnt_without, shaped_by_learning

FOLDS = 10
_SHUFFLED_RUN = 100_000
_CACHED_CELLS = 65_536

Submodel = Callable[[Design], Iterable[int]]
"""Picks a model's columns. They can differ from fold to fold, where `cut` is learnt afresh."""


@dataclass(frozen=True, eq=False)
class HeldOut:
    """Each fold's sum of squared errors, and its total weight: its count of rows, in a model without weights."""

    squared_errors: np.ndarray
    weights: np.ndarray

    @property
    def rmse(self) -> float:
        return float(root_mean_square(self.squared_errors.sum(), self.weights))


def root_mean_square(squared_errors: np.ndarray, fold_weights: np.ndarray) -> np.ndarray:
    """The cross-validated error of any models, from their squared errors over all the folds."""
    return np.sqrt(squared_errors / fold_weights.sum())


@lru_cache(maxsize=2)
def _fold_rows(rows: int, count: int, seed: int) -> tuple[np.ndarray, ...]:
    # A long table repeats one shuffled run, which is as good for the purpose as shuffling it all.
    run = np.random.default_rng(seed).permutation(min(rows, _SHUFFLED_RUN)) % count
    fold_of = np.resize(run.astype(np.int8), rows)
    return tuple(read_only(np.flatnonzero(fold_of == fold)) for fold in range(count))


@dataclass(frozen=True, eq=False)
class Fold:
    """Some of a fit's `rows` held out, with their R as `factor`, and the triangle of the rows that train."""

    fit: Estimate
    training: QRFactor
    rows: np.ndarray
    factor: np.ndarray
    observed: np.ndarray
    """The response in its own units, on all of the fit's rows."""

    def squared_errors(self, mixes: np.ndarray) -> np.ndarray:
        """Each model's weighted sum of squared errors, in the response's own units. `mixes` has a line a model."""
        if not self.fit.response_transform.curved:
            return self.in_own_units(mixes @ self.factor.T)
        shares = map_row_blocks(len(self.rows), lambda blocks: [self._taken_back(mixes, self.rows[b]) for b in blocks])
        return np.concatenate(shares).sum(axis=0)

    def in_own_units(self, mixed_factors: np.ndarray) -> np.ndarray:
        """The same from each model's mix of the factor, which is enough where the scale is not curved."""
        return np.einsum("mi,mi->m", mixed_factors, mixed_factors) * self.fit.stretch**2

    def _taken_back(self, mixes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        fit, observed = self.fit, self.observed[rows]
        columns, weights = fit.centred(rows)[:-1], None if fit.frame.weights is None else fit.frame.weights[rows]
        sums, size = np.empty(len(mixes)), max(_CACHED_CELLS // len(rows), 8)
        with np.errstate(all="ignore"):
            for start in range(0, len(mixes), size):
                errors = fit.response_transform.to_own(fit.shift[-1] - mixes[start : start + size, :-1] @ columns)
                errors -= observed
                sums[start : start + size] = np.vecdot(errors, errors if weights is None else errors * weights)
        return sums

    def of_columns(self, column_sets: Iterable[Iterable[int]]) -> np.ndarray:
        """The squared errors of models on these columns. A level that the training rows lack gets no effect."""
        # A factor with a column for every level becomes a constant and contrasts, or an unseen level would predict 0.
        firsts = {t.columns.start for t in self.fit.design.terms if [part.first_level for part in t.parts] == [0]}
        solutions = (self.training.solve({0 if c in firsts else c for c in columns}) for columns in column_sets)
        return self.squared_errors(np.array(list(map(residual_mix, solutions))))


def residual_mix(solution: Solution) -> np.ndarray:
    """A model's residual, as a mix of the columns [1, X - shift, y - shift]."""
    return np.append(-solution.slopes, 1)


def split_off(
    fit: Estimate,
    rows: Sequence[np.ndarray],
    factors: Sequence[np.ndarray],
    place: int,
    observed: np.ndarray | None = None,
) -> Fold:
    """One of some parts of the rows, against the rest. `observed` stands in for the response."""
    training = QRFactor(merge([*factors[:place], *factors[place + 1 :]]), fit.shift)
    return Fold(
        fit, training, rows[place], factors[place], fit.response_transform.values if observed is None else observed
    )


class Folds:
    """Ten folds of the used rows. They depend only on the count of rows, so models on the same rows share them."""

    def __init__(self, fit: Estimate, seed: int = 0, count: int = FOLDS) -> None:
        self.fit, self._seed = fit, seed
        self.rows = _fold_rows(fit.nobs, min(count, fit.nobs), seed)

    @once
    def weights(self) -> np.ndarray:
        weights = self.fit.frame.weights
        return np.array([len(rows) if weights is None else weights[rows].sum() for rows in self.rows])

    @once
    def factors(self) -> list[np.ndarray]:
        """R of each fold's own rows."""
        return together(self.fit.nobs, [partial(factor_of, self.fit, rows) for rows in self.rows])

    def unaware_of(self, place: int) -> Folds:
        """These folds, under bases that were learnt without one of them."""
        if not shaped_by_learning(self.fit.design):
            return self
        frame = learnt_without(self.fit.frame, self.rows[place])
        return Folds(Estimate(replace(self.fit.model, se="classical"), frame), self._seed, len(self.rows))

    def __iter__(self) -> Iterator[Fold]:
        for place in range(len(self.rows)):
            folds = self.unaware_of(place)
            yield split_off(folds.fit, folds.rows, folds.factors, place)

    @once
    def held_out(self) -> HeldOut:
        """The errors of the model itself."""
        return self.of_submodels([lambda design: design.columns])[0]

    def of_submodels(self, submodels: Sequence[Submodel]) -> list[HeldOut]:
        """The errors of models that use only some of the columns."""
        errors = [fold.of_columns(pick(fold.fit.design) for pick in submodels) for fold in self]
        return [HeldOut(by_fold, self.weights) for by_fold in np.transpose(errors)]


def factor_of(fit: Estimate, rows: np.ndarray) -> np.ndarray:
    """R of some of the used rows, on the fit's own shift."""
    return reduce_rows(len(rows), len(fit.shift), lambda out, block: fit.fill_weighted(out, rows[block]))
