"""R's model matrix, built a block of rows at a time from the variables' values."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod

import numpy as np

from slopewise.errors import Remedy, SlopewiseError
from slopewise.formula.bases.definition import Learnt
from slopewise.formula.terms import MAX_COEFFICIENTS, Formula, Term, term_label
from slopewise.formula.tree import Node
from slopewise.once import once
from slopewise.tables.values import Category, Rows, Value

INTERCEPT = "(Intercept)"


@dataclass(frozen=True)
class Part:
    """One variable's share in a term: the columns of a number, or indicators for the levels from `first_level` on."""

    variable: Node
    suffixes: tuple[str, ...]
    first_level: int | None = None

    def columns_at(self, value: Value, rows: Rows) -> np.ndarray:
        """As (columns, rows)."""
        if isinstance(value, Category):
            codes = value.codes[rows]
            return np.arange(self.first_level or 0, len(value.levels), dtype=codes.dtype)[:, None] == codes
        return value.values[rows][None] if value.values.ndim == 1 else value.values[:, rows]


@dataclass(frozen=True)
class CodedTerm:
    term: Term
    parts: tuple[Part, ...]
    columns: range

    @property
    def label(self) -> str:
        return term_label(self.term)


@dataclass(frozen=True, eq=False)
class Design:
    """How values become columns, with all that was learnt from the data.

    Column 0 is always a column of ones, which centring needs. It is a coefficient only if the formula has an intercept.
    """

    formula: Formula
    terms: tuple[CodedTerm, ...]
    levels: Mapping[Node, tuple[str, ...]]
    learnt: Mapping[Node, Learnt]

    @property
    def width(self) -> int:
        return self.terms[-1].columns.stop if self.terms else 1

    @property
    def columns(self) -> range:
        """The columns that have a coefficient."""
        return range(0 if self.formula.intercept else 1, self.width)

    @once
    def of_levels(self) -> frozenset[int]:
        """The columns of terms that hold a category."""
        return frozenset(c for term in self.terms if not self.levels.keys().isdisjoint(term.term) for c in term.columns)

    @once
    def names(self) -> tuple[str, ...]:
        """R's name for each column. Within a term, the first variable varies fastest."""
        names = [INTERCEPT]
        for term in self.terms:
            labels = [[f"{part.variable}{suffix}" for suffix in part.suffixes] for part in reversed(term.parts)]
            names += [":".join(reversed(combination)) for combination in product(*labels)]
        return tuple(names)

    def with_constant(self, columns: Iterable[int]) -> set[int]:
        """A factor with a column for every level becomes a constant and contrasts, or a new level would predict 0."""
        firsts = {term.columns.start for term in self.terms if [part.first_level for part in term.parts] == [0]}
        return {0 if column in firsts else column for column in columns}

    def fill(self, out: np.ndarray, values: Mapping[Node, Value], rows: Rows) -> None:
        """Write k rows of the model matrix into `out`, transposed: (width, k)."""
        out[0] = 1
        built: dict[int, np.ndarray] = {}
        for term in self.terms:
            for part in term.parts:
                if id(part) not in built:
                    built[id(part)] = np.asarray(part.columns_at(values[part.variable], rows), dtype=float)
            block, *others = (built[id(part)] for part in term.parts)
            for other in others[:-1]:
                block = (other[:, None] * block).reshape(len(other) * len(block), -1)
            target = out[term.columns.start : term.columns.stop]
            if others:
                np.multiply(others[-1][:, None], block, out=target.reshape(len(others[-1]), len(block), -1))
            else:
                target[:] = block


def code_terms(formula: Formula, values: Mapping[Node, Value], learnt: Mapping[Node, Learnt]) -> Design:
    """Choose contrasts or full indicators for each factor in each term, by R's rule."""
    levels = {node: value.levels for node, value in values.items() if isinstance(value, Category)}
    needs_full_factor = not formula.intercept
    coded: list[CodedTerm] = []
    shared: dict[Part, Part] = {}
    earlier: list[frozenset[Node]] = []
    start = 1
    for term in formula.terms:
        parts = []
        for variable in term:
            value = values[variable]
            if isinstance(value, Category):
                rest = frozenset(term) - {variable}
                contrasts = not needs_full_factor and (not rest or any(rest <= other for other in earlier))
                needs_full_factor = False
                part = Part(variable, value.levels[contrasts:], int(contrasts))
            else:
                count = len(value.values) if value.values.ndim > 1 else 1
                part = Part(variable, tuple(map(str, range(1, count + 1))) if count > 1 else ("",))
            parts.append(shared.setdefault(part, part))
        width = prod(len(part.suffixes) for part in parts)
        coded.append(CodedTerm(term, tuple(parts), range(start, start + width)))
        earlier.append(frozenset(term))
        start += width
    _require_few_enough(formula, coded, start - (not formula.intercept))
    return Design(formula, tuple(coded), levels, dict(learnt))


def _require_few_enough(formula: Formula, terms: Sequence[CodedTerm], count: int) -> None:
    if count > MAX_COEFFICIENTS:
        widest = max(terms, key=lambda term: term.columns.stop - term.columns.start)
        others = [term.term for term in terms if not set(widest.term) <= set(term.term)]
        smaller = formula.with_terms(others)
        raise SlopewiseError(
            f"This model has {count:,} coefficients, and the limit is {MAX_COEFFICIENTS:,}. {widest.label} makes "
            f"{widest.columns.stop - widest.columns.start:,} of them. Remove it, or keep fewer levels.",
            remedies=[Remedy(f"Remove {widest.label}", {"formula": smaller})],
        )
