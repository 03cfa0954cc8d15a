"""Generalised variance inflation factors (Fox and Monette, 1992), from the fit's triangular factor."""

from dataclasses import dataclass

import numpy as np

from slopewise.formula.terms import Term
from slopewise.formula.tree import column_names
from slopewise.stats.diagnostics.group_terms import group_columns
from slopewise.stats.model.design import CodedTerm
from slopewise.stats.model.protocol import Fit


@dataclass(frozen=True)
class Inflation:
    """`gvif` is that of R's car. `net` sets aside a term's overlap with its own powers and products.

    That overlap depends only on where zero is, so `net` is the same before and after centring.
    Where the groups of rows have means of their own, it is measured within groups, as the estimates are.
    """

    term: CodedTerm
    df: int
    gvif: float
    net: float
    error_factor: float
    """GVIF^(1/(2 df)): how many times wider the term's intervals are."""
    net_error_factor: float


def inflations(fit: Fit) -> list[Inflation]:
    """One for each term that has an estimate. Columns are measured about their means, even without an intercept."""
    solution = fit.working.solution if fit.formula.intercept else fit.working.qr.solve(range(fit.design.width))
    kept = set(solution.kept.tolist())
    columns = {term: [column for column in term.columns if column in kept] for term in fit.design.terms}
    terms = [term for term in fit.design.terms if columns[term]]
    centred, inverse = fit.working.qr.factor[1:], solution.to_q.T
    if fit.frame.random and fit.formula.intercept:
        # As in R's car, overlap is read from the coefficients' covariance, here of generalised least squares.
        inverse = (solution.to_q @ fit.working.effects_cov_root).T / fit.sigma
        centred = np.zeros((solution.rank - 1, fit.design.width))
        centred[:, solution.kept] = np.linalg.qr(np.linalg.inv(inverse[:, solution.kept]).T, mode="r")[1:]
    names = [frozenset(column_names(*term.term)) for term in terms]
    ranks = [
        (len(held), _length(term.term), place) for place, (term, held) in enumerate(zip(terms, names, strict=True))
    ]
    found, means = [], [column for column in group_columns(fit) if column in kept]
    for term, held, rank in zip(terms, names, ranks, strict=True):
        others = list(zip(terms, names, ranks, strict=True))
        below = [c for other, theirs, at in others if theirs <= held and at < rank for c in columns[other]]
        above = [c for other, theirs, at in others if theirs >= held and at > rank for c in columns[other]]
        own, df = columns[term], len(columns[term])
        below = list(dict.fromkeys([*below, *means]))
        above = [column for column in above if column not in means]
        plain = _log_det(centred, own, []) + _log_det(inverse, own, [])
        if own[0] in means:
            net = 0.0
        else:
            net = _log_det(centred, own, below) + _log_det(inverse, own, above) if below or above else plain
        with np.errstate(over="ignore"):
            factors = np.exp(np.maximum([plain, net, plain / (2 * df), net / (2 * df)], 0))
        found.append(Inflation(term, df, *factors.tolist()))
    return found


def _length(term: Term) -> int:
    """Of two terms in the same columns, the one written at greater length is the power: `I(x^2)` after `x`."""
    return sum(len(str(variable)) for variable in term)


def _log_det(matrix: np.ndarray, columns: list[int], given: list[int]) -> float:
    """log det(A′A), where A is `columns` residualised on the `given` ones."""
    diagonal = np.diag(np.linalg.qr(matrix[:, given + columns], mode="r"))[len(given) :]
    return 2 * float(np.log(np.maximum(np.abs(diagonal), 1e-300)).sum())
