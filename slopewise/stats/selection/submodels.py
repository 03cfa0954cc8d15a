"""Many models' errors from one triangular factor: those one move from a model, and every subset.

A model's residual is a mix of the factor's columns. The same mix of another factor's columns is its error on that
factor's rows, which is all that cross-validation needs, unless predictions have to be taken back through a curve.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from slopewise.pacing import checkpoint
from slopewise.stats.compare.validation import Fold, residual_mix
from slopewise.stats.linalg.qr import QRFactor, Solution, svd
from slopewise.stats.selection.scope import Scope

_WORTH_SHRINKING = 256


class Errors(NamedTuple):
    """For each model: its residual sum of squares, its rank, and its squared errors on any held-out rows."""

    rss: np.ndarray
    rank: np.ndarray
    held_out: np.ndarray


def after_moves(scope: Scope, training: QRFactor, test: Fold | None, masks: Sequence[int]) -> Errors:
    """The first mask is a model, and each other one adds a term to it or drops one."""
    checkpoint()
    columns = set(scope.columns(masks[0]))
    solution = training.solve(columns)
    mixes = np.tile(residual_mix(solution), (len(masks), 1))
    rank = np.full(len(masks), solution.rank)
    alike: dict[tuple[bool, int], dict[int, list[int]]] = defaultdict(dict)
    for place, mask in enumerate(masks[1:], 1):
        adding = mask > masks[0]
        moved = scope.free_columns[(mask ^ masks[0]).bit_length() - 1]
        if moved[0] == 0 or (solution.aliased and not adding):
            # The other columns take on a different part in the model, so it has to be solved afresh.
            fresh = training.solve(scope.columns(mask))
            mixes[place], rank[place] = residual_mix(fresh), fresh.rank
        else:
            alike[adding, len(moved)][place] = moved
    for (adding, _), moves in alike.items():
        change, gained = (_adding if adding else _dropping)(training, solution, np.array(list(moves.values())))
        mixes[list(moves), :-1] += change
        rank[list(moves)] += gained
    return Errors(
        _squares(mixes @ training.factor.T), rank, test.squared_errors(mixes) if test else np.zeros(len(masks))
    )


def _adding(training: QRFactor, solution: Solution, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How the residual's mix and the rank change with each of some terms, which are equally wide."""
    matrix, columns = training.factor[:, :-1], terms.ravel()
    mix = np.eye(matrix.shape[1])[columns]
    if not solution.intercept:
        mix[:, 0] = training.shift[columns]
    overlaps = matrix.T @ (matrix @ solution.to_q)
    for _ in range(2):  # The second pass removes the rounding of the first.
        mix -= mix @ overlaps @ solution.to_q.T
    # On this scale, a direction shorter than 1 is aliased.
    floor = training.aliasing_floor[columns]
    mix = (mix / np.where(floor > 0, floor, np.inf)[:, None]).reshape(*terms.shape, -1)
    turn, lengths, directions = svd(mix @ matrix.T)
    effects = directions @ (training.factor @ residual_mix(solution)) / np.where(lengths > 1, lengths, np.inf)
    return -((turn @ effects[..., None]).mT @ mix)[:, 0], (lengths > 1).sum(axis=1)


def _dropping(training: QRFactor, solution: Solution, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    directions = np.linalg.qr(solution.coefficient_coordinates[np.searchsorted(solution.kept, terms)].mT).Q
    lost = (directions @ (solution.qty @ directions)[..., None])[..., 0]
    return lost @ solution.to_q.T, np.full(len(terms), -terms.shape[1])


def _squares(lines: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", lines, lines)


class Fork(NamedTuple):
    """One term's turn: which of the models so far go on without it, which with it, and the masks of them all."""

    bit: int
    without: np.ndarray
    including: np.ndarray
    masks: np.ndarray


def forks(scope: Scope) -> Iterator[Fork]:
    """Every subset that keeps the terms under its interactions. Wide terms go first, while the models are few."""
    masks, decided = np.zeros(1, dtype=np.int64), 0
    for bit in sorted(range(len(scope.free)), key=lambda bit: -len(scope.free_columns[bit])):
        without = (masks & scope.needed_by[bit]) == 0
        including = (~masks & (scope.needs[bit] & decided)) == 0
        masks = np.concatenate([masks[without], masks[including] | 1 << bit])
        decided |= 1 << bit
        yield Fork(bit, without, including, masks)


def of_every_subset(scope: Scope, tree: Sequence[Fork], training: QRFactor, test: Fold | None) -> Errors:
    """Gram-Schmidt on all the models at once, so that those that start alike share their work."""
    order = [*scope.kept_columns, *(column for fork in tree for column in scope.free_columns[fork.bit]), -1]
    # Errors that come from the rows need each model's mix itself, which is its mix of the identity.
    needs_mixes = test is not None and test.fit.response_transform.curved
    tested = np.eye(len(training.factor)) if needs_mixes else test.factor if test else training.factor[:0]
    both = np.vstack([training.factor, tested])
    if not scope.intercept:
        both += np.outer(both[:, 0], training.shift)
    # For each model, a line for each column still to come: what the model leaves of it, on training and test rows.
    left, rank, split = both.T[order][None], np.zeros(1, dtype=int), len(training.factor)
    left, rank = _gram_schmidt_step(left, rank, split, training.aliasing_floor[scope.kept_columns])
    for fork in tree:
        if len(left) <= _WORTH_SHRINKING:
            trained, tested = np.split(left, [split], axis=2)
            trained, tested = _shrunk(trained), tested if needs_mixes else _shrunk(tested)
            left, split = np.concatenate([trained, tested], axis=2), trained.shape[2]
        floors = training.aliasing_floor[scope.free_columns[fork.bit]]
        grown, grown_rank = _gram_schmidt_step(left[fork.including], rank[fork.including], split, floors)
        left = np.concatenate([left[fork.without, len(floors) :], grown])
        rank = np.concatenate([rank[fork.without], grown_rank])
    rss, tested = _squares(left[:, 0, :split]), left[:, 0, split:]
    if test is None:
        return Errors(rss, rank, np.zeros(len(rss)))
    return Errors(rss, rank, test.squared_errors(tested) if needs_mixes else test.in_own_units(tested))


def _shrunk(lines: np.ndarray) -> np.ndarray:
    """Shorter lines with the same lengths and angles."""
    return np.linalg.qr(lines.mT, mode="r").mT


def _gram_schmidt_step(
    left: np.ndarray, rank: np.ndarray, split: int, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add the leading columns to each model, unless they are aliased in it."""
    for floor in floors:
        checkpoint()
        column, left = left[:, :1], left[:, 1:]
        size = _squares(column[:, 0, :split])
        counts = size > floor**2
        overlap = np.einsum("mci,mi->mc", left[..., :split], column[:, 0, :split])
        left -= (overlap / np.where(counts, size, np.inf)[:, None])[..., None] * column
        rank = rank + counts
    return left, rank
