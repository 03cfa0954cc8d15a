"""Ladders of ever more flexible models. The user's own model is always one of the rungs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import numpy as np

from slopewise.formula.bases import basis_of, basis_shape
from slopewise.formula.bases.definition import Nesting
from slopewise.formula.bases.poly import Poly
from slopewise.formula.functions import bind
from slopewise.formula.parser import parse
from slopewise.formula.terms import Term, term_label
from slopewise.formula.tree import Call, Name, Node, column_names
from slopewise.stats.compare.validation import ColumnPicker
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.design import Design
from slopewise.stats.model.fit import fit_frame
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.relearning import has_margins, open_ended, with_bases
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.magnitudes import LARGEST_VALUE, magnitude
from slopewise.tables.values import Numbers

MAX_DEGREE = 10
_MAX_RUNGS = 12
# Plain powers of a number far from zero, such as a year, are aliased beyond this.
_MAX_ADDED_POWER = 4
# Rows times coefficients squared: beyond this, the highest degrees would keep the user waiting.
_MOST_WORK = 1.5e9


@dataclass(frozen=True)
class Rung:
    label: str
    formula: str
    columns: ColumnPicker


@dataclass(frozen=True, eq=False)
class Ladder:
    """`top` is the most flexible model, fitted on the training rows. Each rung uses some of its columns.

    Rung 0 is the mean alone, as a yardstick, and rung `own` is the user's model.
    """

    top: Fit
    rungs: list[Rung]
    own: int
    by_degree: bool


def build_ladder(fit: Fit, vary: str, training: np.ndarray, most_coefficients: int) -> Ladder:
    """By degree where the model is a polynomial in the number `vary`, and otherwise a term at a time.

    `most_coefficients` limits only the rungs that are added to the user's model.
    """
    polynomial = _polynomial_in(fit, vary)
    top, rungs, own = (
        _degrees(fit, polynomial, training, most_coefficients)
        if polynomial
        else _terms(fit, vary, training, most_coefficients)
    )
    rungs = [Rung("mean only", fit.formula.with_terms([], intercept=True), lambda _: [0]), *rungs]
    rungs[own] = replace(rungs[own], formula=fit.model.formula)
    return Ladder(top, rungs, own, polynomial is not None)


def _train(fit: Fit, terms: Sequence[Term], training: np.ndarray) -> Fit:
    return trained_on(fit, fit.formula.with_terms(terms), training)


def trained_on(fit: Fit, formula: str, training: np.ndarray) -> Fit:
    """Another formula on a mask of the fit's rows, with bases that reach beyond those rows."""
    # The caller divides these rows by the whole fit's folds, and a part of them may be a single group.
    top = fit.refit(fit.frame.positions[training], formula=formula, where="", exclude=(), cluster="", se=CLASSICAL.name)
    bounded = {node: basis for node, basis in top.design.learnt.items() if basis.open_ended() != basis}
    return fit_frame(top.model, with_bases(top.frame, open_ended(bounded))) if bounded else top


def _width(fit: Fit, terms: Sequence[Term], widths: dict[Node, int]) -> int:
    """About how many coefficients these terms make."""
    known = {part.variable: len(part.suffixes) for term in fit.design.terms for part in term.parts} | widths
    return 1 + sum(int(np.prod([known.get(variable, 1) for variable in term])) for term in terms)


def _distinct_values(fit: Fit, name: str, training: np.ndarray) -> int:
    return len(np.unique(getattr(fit.frame.column(name).take(np.flatnonzero(training)[:5000]), "values", [])))


def _highest_power(fit: Fit, base: Node) -> int:
    """Of those that stay well within the sizes that a fit takes."""
    values = Evaluator(lambda name, _: fit.frame.column(name), dict(fit.design.learnt)).numbers(base)
    digits = abs(math.log10(magnitude(values) or 1)) + 1
    return max(1, min(MAX_DEGREE, int(math.log10(LARGEST_VALUE) / digits)))


def _power(base: Node, power: int) -> Node:
    return parse(f"I({base}^{power})") if power > 1 else base


@dataclass(frozen=True)
class _Polynomial:
    """The model's `variables` make a polynomial of this `degree` in `base`. `nesting` writes one of any degree."""

    variables: Sequence[Node]
    base: Node
    degree: int
    nesting: Nesting = Poly.nesting
    uncentred: bool = False
    centred_line: bool = False

    def at(self, degree: int) -> Node:
        spelling = self.nesting.uncentred if self.uncentred else self.nesting.spelling
        return parse(spelling.format(self.base, degree)) if degree > 1 or self.centred_line else self.base


def _polynomial_in(fit: Fit, name: str) -> _Polynomial | None:
    """As in `x`, `log(x)`, `poly(x, 3)` or `x + I(x^2)`. Categories made from the number stand apart from it."""
    design, values = fit.design, fit.frame.values
    numbers = {v: value for v, value in values.items() if column_names(v) == (name,) and isinstance(value, Numbers)}
    first = next((v for v in numbers if set(numbers) == {_power(v, k + 1) for k in range(len(numbers))}), None)
    terms = {frozenset(term) for term in fit.formula.terms if numbers.keys() & set(term)}
    if first is None or terms != {term.difference(numbers) | {variable} for term in terms for variable in numbers}:
        return None
    found, margins = _Polynomial(list(numbers), first, len(numbers)), has_margins(design, first)
    if isinstance(first, Call) and (basis := basis_of(first)) and basis.nesting and len(numbers) == 1:
        degree = len(np.atleast_2d(numbers[first].values))
        found = replace(found, base=bind(first)["x"], degree=degree, nesting=basis.nesting)
        if first in design.learnt:
            return replace(found, centred_line=not margins)
    elif isinstance(first, Call) and basis_shape(first) == "line" and margins:
        found = replace(found, base=bind(first)["x"])
    elif numbers[first].values.ndim > 1:
        # Columns whose sizes do not nest, such as a spline's, make no polynomial.
        return None
    # Orthogonal polynomials are centred, which would move the zero that a model without its margins goes through.
    return found if margins else replace(found, uncentred=True)


def _degrees(fit: Fit, own: _Polynomial, training: np.ndarray, most_coefficients: int) -> tuple[Fit, list[Rung], int]:
    formula = fit.formula

    def terms(degree: int) -> list[Term]:
        variable = own.at(degree)
        swapped = (tuple(variable if v in own.variables else v for v in term) for term in formula.terms)
        return list({frozenset(term): term for term in swapped}.values())

    highest, distinct = own.degree, _distinct_values(fit, column_names(own.base)[0], training)
    most = _highest_power(fit, own.base) if own.uncentred else MAX_DEGREE
    for degree in range(highest + 1, min(most, distinct - 1) + 1):
        width = _width(fit, terms(degree), {own.at(degree): degree})
        if width <= min(most_coefficients, 1000) and (degree <= 3 or most_coefficients * width**2 <= _MOST_WORK):
            highest = degree
    rungs = [
        Rung(
            str(degree),
            formula.with_terms(terms(degree)),
            partial(_columns_up_to, own.at(highest), degree),
        )
        for degree in range(1, highest + 1)
    ]
    return _train(fit, terms(highest), training), rungs, own.degree


def _columns_up_to(polynomial: Node, degree: int, design: Design) -> list[int]:
    degree_of = np.ones(design.width, dtype=int)
    for term in design.terms:
        stride = 1
        for part in term.parts:
            if part.variable == polynomial:
                degree_of[term.columns] = np.arange(len(term.columns)) // stride % len(part.suffixes) + 1
            stride *= len(part.suffixes)
    return [column for column in design.columns if degree_of[column] <= degree]


def _terms(fit: Fit, vary: str, training: np.ndarray, most_coefficients: int) -> tuple[Fit, list[Rung], int]:
    """The model's terms, and then the powers of `vary` and the interactions that it lacks."""
    formula, terms = fit.formula, list(fit.formula.terms)
    for term in _additions(fit, vary, training):
        if len(terms) < _MAX_RUNGS and _width(fit, [*terms, term], {}) <= min(most_coefficients, 200):
            terms.append(term)
    top = _train(fit, terms, training)
    aliased = set(top.aliased)
    idle = {frozenset(term.term) for term in top.design.terms if aliased.issuperset(term.columns)}
    terms = [term for term in terms if term in formula.terms or frozenset(term) not in idle]
    ends = sorted({*range(1, min(len(terms), _MAX_RUNGS)), len(terms)} - {0})
    rungs = [
        Rung(
            f"+ {term_label(terms[end - 1])}" if end <= _MAX_RUNGS else "+ the rest",
            formula.with_terms(terms[:end]),
            partial(_columns_of, terms[:end]),
        )
        for end in ends
    ]
    return top, rungs, min(len(formula.terms), len(rungs))


def _additions(fit: Fit, vary: str, training: np.ndarray) -> list[Term]:
    """None lies under one of the model's own terms, whose contrasts it would change."""
    terms, added = fit.formula.terms, list[Term]()
    if vary and fit.frame.column(vary).complete:
        highest = min(_MAX_ADDED_POWER, _highest_power(fit, Name(vary)), _distinct_values(fit, vary, training) - 1)
        added += [(_power(Name(vary), power),) for power in range(1, highest + 1)]
    added += combinations([term[0] for term in terms[:_MAX_RUNGS] if len(term) == 1], 2)
    return [term for term in added if not any(set(term) <= set(own) for own in terms)]


def _columns_of(terms: Sequence[Term], design: Design) -> list[int]:
    wanted = set(map(frozenset, terms))
    columns = [column for term in design.terms if frozenset(term.term) in wanted for column in term.columns]
    return [0, *columns] if design.formula.intercept else columns
