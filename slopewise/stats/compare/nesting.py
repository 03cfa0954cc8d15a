"""Which models contain which, the test between them, and the slopes that move as terms are added."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from slopewise.formula.terms import Term, term_label
from slopewise.formula.tree import Node, column_names
from slopewise.stats.compare.likelihood_ratio import (
    LikelihoodRatio,
    likelihood_ratio,
    parameter_count,
    random_terms_inside,
    same_random_terms,
)
from slopewise.stats.compare.submodels import submodels_of
from slopewise.stats.linalg.qr import svd
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.design import CodedTerm
from slopewise.stats.model.inference import FTest, wald_test
from slopewise.stats.model.protocol import Fit

_COSINE_TOLERANCE = 1e-7
_SMALLEST_SHIFT_SHARE = 0.15


@dataclass(frozen=True)
class NestedPair:
    smaller: int
    larger: int
    test: FTest | LikelihoodRatio


def nested_pairs(fits: Mapping[int, Fit]) -> list[NestedPair]:
    """Among models on the same rows. Nesting is judged by what they can fit, so `x` is inside `poly(x, 2)`."""
    pairs = [(a, b) for a, b in permutations(fits, 2) if _may_be_inside(fits[a], fits[b])]
    if not pairs:
        return []
    involved = {place for pair in pairs for place in pair}

    def work(blocks: list[slice]) -> list[np.ndarray]:
        overlaps = [np.zeros((fits[b].rank, fits[a].rank)) for a, b in pairs]
        for block in blocks:
            bases = {place: _orthonormal(fits[place], block) for place in involved}
            for overlap, (a, b) in zip(overlaps, pairs, strict=True):
                overlap += bases[b] @ bases[a].T
        return overlaps

    found = []
    for (a, b), *shares in zip(pairs, *map_row_blocks(fits[pairs[0][0]].nobs, work), strict=True):
        # The singular values of Q′Q between two models are the cosines of their principal angles: all 1 if nested.
        directions, cosines, _ = svd(np.sum(shares, axis=0), full=True)
        if cosines.min() > 1 - _COSINE_TOLERANCE:
            found.append(NestedPair(a, b, _test(fits[a], fits[b], directions[:, len(cosines) :])))
    return found


def _test(small: Fit, large: Fit, extra_directions: np.ndarray) -> FTest | LikelihoodRatio:
    if large.formula.random:
        return likelihood_ratio(small, large)
    return wald_test(large.working, extra_directions, about_zero=not small.formula.intercept)


def _may_be_inside(small: Fit, large: Fit) -> bool:
    # Shrunken group effects can leave a larger model with larger residuals.
    fits_no_better = small.deviance >= large.deviance * (1 - 1e-6) or large.exact or bool(large.formula.random)
    smaller = small.rank <= large.rank and parameter_count(small) < parameter_count(large)
    return smaller and fits_no_better and random_terms_inside(small, large) and _same_target(small, large)


def _same_target(a: Fit, b: Fit) -> bool:
    return a.working.weighted_like(b.working) and np.array_equal(a.frame.y, b.frame.y)


def _orthonormal(fit: Fit, block: slice) -> np.ndarray:
    """A block of the rows of Q, transposed: (rank, rows)."""
    out = np.empty((len(fit.working.shift), block.stop - block.start))
    fit.working.fill_weighted(out, block)
    return fit.working.solution.to_q.T @ out[:-1]


@dataclass(frozen=True)
class SlopeShift:
    """The slope of `variable` in two models. `term` is the added one that alone takes it nearest to `after`."""

    smaller: int
    larger: int
    variable: Node
    before: float
    after: float
    term: Term
    others: int
    """How many other terms were added with it."""

    @property
    def cause(self) -> str:
        return term_label(self.term)

    @property
    def flipped(self) -> bool:
        return min(self.before, self.after) < 0 < max(self.before, self.after)

    @property
    def size(self) -> float:
        return abs(self.after - self.before) / max(abs(self.before), abs(self.after))


def slope_shifts(fits: Mapping[int, Fit]) -> list[SlopeShift]:
    """For each slope that moves by more than its standard error and by enough to matter, its clearest case."""
    terms = {place: {frozenset(term) for term in fit.formula.terms} for place, fit in fits.items()}
    found = [
        shift
        for a, b in permutations(fits, 2)
        if terms[a] < terms[b] and fits[a].formula.intercept == fits[b].formula.intercept
        if same_random_terms(fits[a], fits[b]) and _same_target(fits[a], fits[b])
        for shift in _shifts(a, b, fits[a], fits[b])
    ]
    found.sort(key=lambda shift: (not shift.flipped, shift.others, -shift.size))
    clearest: dict[Node, SlopeShift] = {}
    for shift in found:
        clearest.setdefault(shift.variable, shift)
    return list(clearest.values())


def _shifts(smaller: int, larger: int, small: Fit, large: Fit) -> Iterator[SlopeShift]:
    before, after = _lone_slopes(small), _lone_slopes(large)
    held = set(map(frozenset, small.formula.terms))
    added = [term for term in large.design.terms if frozenset(term.term) not in held]
    base = set(large.design.columns).difference(*(term.columns for term in added))
    alone = np.empty((0, 0))
    for variable in (variable for variable in before if variable in after):
        (_, old, old_error), (column, new, new_error) = before[variable], after[variable]
        evident = abs(old) > 2 * old_error or abs(new) > 2 * new_error
        if evident and abs(new - old) > max(old_error, new_error, _SMALLEST_SHIFT_SHARE * max(abs(old), abs(new))):
            if not len(alone):
                alone = submodels_of(large).slopes([*base, *term.columns] for term in added)
            cause = added[np.abs(alone[:, column] - new).argmin()].term
            yield SlopeShift(smaller, larger, variable, old, new, cause, len(added) - 1)


def _lone_slopes(fit: Fit) -> dict[Node, tuple[int, float, float]]:
    """Column, estimate and standard error of each number that no other term uses: only those have one slope."""
    table, uses = fit.coefficient_columns(), [name for term in fit.formula.terms for name in column_names(*term)]

    def lone(term: CodedTerm) -> bool:
        names = column_names(*term.term)
        one_number = len(term.term) == len(term.columns) == 1 and term.parts[0].first_level is None
        return one_number and len(names) == 1 and uses.count(names[0]) == 1

    rows = {term: term.columns.start - fit.design.columns.start for term in filter(lone, fit.design.terms)}
    estimates = dict(zip(fit.estimated.tolist(), fit.plain_coefficients.tolist(), strict=True))
    return {
        term.term[0]: (term.columns.start, estimates.get(term.columns.start, np.nan), float(table["std_error"][row]))
        for term, row in rows.items()
    }
