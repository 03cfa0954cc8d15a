"""Updates of one QR factor that solve many models at once: those one move from a model, and every subset.

A model's residual vector is v = (−β, 1): its residuals are [1, X − shift, y − shift] v, and its RSS is ‖Rv‖².
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from slopewise.pacing import checkpoint
from slopewise.stats.linalg.qr import QRFactor, Solution, svd

if TYPE_CHECKING:
    from slopewise.stats.selection.scope import Fork, Scope

_WORTH_SHRINKING = 256


def residual_vector(solution: Solution) -> np.ndarray:
    return np.concatenate([-solution.slopes, [1.0]])


def after_moves(scope: Scope, training: QRFactor, masks: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Residual vectors, (models, p + 1), and ranks. Each mask after the first adds a term to it or drops one."""
    checkpoint()
    solution = training.solve(scope.columns(masks[0]))
    vectors = residual_vector(solution)[None].repeat(len(masks), axis=0)
    rank = np.full(len(masks), solution.rank)
    alike: dict[tuple[bool, int], dict[int, list[int]]] = defaultdict(dict)
    for place, mask in enumerate(masks[1:], 1):
        adding = mask > masks[0]
        moved = scope.free_columns[(mask ^ masks[0]).bit_length() - 1]
        if moved[0] == 0 or (solution.aliased and not adding):
            # The other columns take on a different part in the model, so it has to be solved afresh.
            fresh = training.solve(scope.columns(mask))
            vectors[place], rank[place] = residual_vector(fresh), fresh.rank
        else:
            alike[adding, len(moved)][place] = moved
    for (adding, _), moves in alike.items():
        change, gained = (_adding if adding else _dropping)(training, solution, np.array(list(moves.values())))
        places = np.array(list(moves))
        vectors[places, :-1] += change
        rank[places] += gained
    return vectors, rank


def _adding(training: QRFactor, solution: Solution, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The change in v and in the rank from adding each term. `terms` is (terms, width), of column numbers."""
    matrix, columns = training.factor[:, :-1], terms.ravel()
    added = np.eye(matrix.shape[1])[columns]
    if not solution.intercept:
        added[:, 0] = training.shift[columns]
    overlaps = matrix.T @ (matrix @ solution.to_q)
    for _ in range(2):  # The second pass removes the rounding of the first.
        added -= added @ overlaps @ solution.to_q.T
    # On this scale, a direction shorter than 1 is aliased.
    floor = training.aliasing_floor[columns]
    added = (added / np.where(floor > 0, floor, np.inf)[:, None]).reshape(*terms.shape, -1)
    rotation, lengths, directions = svd(added @ matrix.T)
    qty = directions @ (training.factor @ residual_vector(solution)) / np.where(lengths > 1, lengths, np.inf)
    return -((rotation @ qty[..., None]).mT @ added)[:, 0], (lengths > 1).sum(axis=1)


def _dropping(training: QRFactor, solution: Solution, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same for dropping each term from a model of full rank."""
    directions = _orthonormal(solution.coefficient_coordinates[solution.kept.searchsorted(terms)].mT)
    lost = (directions @ (solution.qty @ directions)[..., None])[..., 0]
    return lost @ solution.to_q.T, np.full(len(terms), -terms.shape[1])


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """Q of each of a stack of matrices. Most terms have one column, and LAPACK's overhead would be all their cost."""
    return np.linalg.qr(columns).Q if columns.shape[-1] > 1 else columns / np.hypot.reduce(columns, -2, keepdims=True)


def sums_of_squares(vectors: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", vectors, vectors)


def of_every_subset(
    scope: Scope, tree: Sequence[Fork], training: QRFactor, test: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Modified Gram-Schmidt on all the models at once, so that those that start alike share their work.

    Gives each model's RSS, its rank, and a vector whose norm is ‖test v‖ or, without a `test` factor, v itself.
    """
    order = [*scope.kept_columns, *(column for fork in tree for column in scope.free_columns[fork.bit]), -1]
    tested = np.eye(len(training.factor)) if test is None else test
    both = np.vstack([training.factor, tested])
    if not scope.intercept:
        both += np.outer(both[:, 0], training.shift)
    # (models, columns to come, rows): each column residualised on each model. Training rows end at `split`.
    residualised, rank, split = both.T[order][None], np.zeros(1, dtype=int), len(training.factor)
    residualised, rank = _gram_schmidt_step(residualised, rank, split, training.aliasing_floor[scope.kept_columns])
    for fork in tree:
        if len(residualised) <= _WORTH_SHRINKING:
            trained, tested = np.split(residualised, [split], axis=2)
            trained, tested = _shrunk(trained), tested if test is None else _shrunk(tested)
            residualised, split = np.concatenate([trained, tested], axis=2), trained.shape[2]
        floors = training.aliasing_floor[scope.free_columns[fork.bit]]
        grown, grown_rank = _gram_schmidt_step(residualised[fork.including], rank[fork.including], split, floors)
        residualised = np.concatenate([residualised[fork.without, len(floors) :], grown])
        rank = np.concatenate([rank[fork.without], grown_rank])
    return sums_of_squares(residualised[:, 0, :split]), rank, residualised[:, 0, split:]


def _shrunk(vectors: np.ndarray) -> np.ndarray:
    """Vectors of fewer elements with the same inner products: their own R."""
    return np.linalg.qr(vectors.mT, mode="r").mT


def _gram_schmidt_step(
    residualised: np.ndarray, rank: np.ndarray, split: int, floors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Add the leading columns to each model, unless they are aliased in it."""
    for floor in floors:
        checkpoint()
        column, residualised = residualised[:, :1], residualised[:, 1:]
        size = sums_of_squares(column[:, 0, :split])
        estimable = size > floor**2
        overlap = np.einsum("mci,mi->mc", residualised[..., :split], column[:, 0, :split])
        residualised -= (overlap / np.where(estimable, size, np.inf)[:, None])[..., None] * column
        rank = rank + estimable
    return residualised, rank
