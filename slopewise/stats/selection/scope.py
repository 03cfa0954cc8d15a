"""The terms that a search may choose among, fitted once, on the rows that have them all."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.terms import Term, read_formula
from slopewise.formula.tree import column_names, quote_name
from slopewise.stats.compare.submodels import require_fixed_terms
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.design import CodedTerm, Design, code_terms
from slopewise.stats.model.fit import fit_frame
from slopewise.stats.model.protocol import Fit


class Scope:
    """A model in the search is a bit mask over the `free` terms. The terms that must stay are in every model."""

    def __init__(self, fit: Fit, candidates: Iterable[str] | None = None, keep: Iterable[str] = ()) -> None:
        require_fixed_terms(fit, "A search")
        self.origin = fit
        wanted = fit.formula.terms if candidates is None else _read_terms(fit, candidates, "candidates")
        staying = _read_terms(fit, keep, "keep")
        terms = {frozenset(term): term for term in (*wanted, *staying)}
        own = set(map(frozenset, fit.formula.terms))
        text = fit.formula.with_terms(terms.values())
        self.fit = fit if own == set(terms) else fit.refit(formula=text, se=CLASSICAL.name)
        self.intercept = fit.formula.intercept

        coded = self.fit.design.terms
        needs = _prerequisites(coded)
        named = [place for place, term in enumerate(coded) if frozenset(term.term) in set(map(frozenset, staying))]
        fixed = {other for place in named for other in (place, *needs[place])}
        bits = {place: 1 << bit for bit, place in enumerate(sorted(set(range(len(coded))) - fixed))}
        self._fixed = fixed
        self._lay_out(self.fit.design)
        self.labels = [term.label for term in self.free]
        self.needs = [sum(bits.get(other, 0) for other in needs[place]) for place in bits]
        self.needed_by = [sum(bits[other] for other in bits if place in needs[other]) for place in bits]
        self.everything = (1 << len(self.free)) - 1
        self.current = 0
        """The model that the search was started from, with whatever its terms need."""
        for bit, term in enumerate(self.free):
            if frozenset(term.term) in own:
                self.current |= 1 << bit | self.needs[bit]

    def _lay_out(self, design: Design) -> None:
        self._design = design
        self.kept = [term for place, term in enumerate(design.terms) if place in self._fixed]
        self.free = [term for place, term in enumerate(design.terms) if place not in self._fixed]
        self.kept_columns = sorted({*([0] * self.intercept), *(c for term in self.kept for c in self._span(term))})
        self.free_columns = [self._span(term) for term in self.free]

    def on(self, design: Design) -> Scope:
        """The same terms on a fold's columns, of which `cut` may make more."""
        if design is self._design:
            return self
        scope = copy(self)
        scope._lay_out(design)
        return scope

    def _span(self, term: CodedTerm) -> list[int]:
        part, *others = term.parts
        if self.intercept or others or part.first_level is None:
            return list(term.columns)
        # Without an intercept, whichever factor comes first has a column for every level: a constant and contrasts.
        return [0, *term.columns[1 - part.first_level :]]

    def members(self, mask: int) -> list[int]:
        return [bit for bit in range(len(self.free)) if mask >> bit & 1]

    def columns(self, mask: int) -> list[int]:
        return sorted({*self.kept_columns, *(c for bit in self.members(mask) for c in self.free_columns[bit])})

    def movable(self, mask: int, adding: bool, dropping: bool) -> list[int]:
        """The terms that can come or go without leaving an interaction short of the terms under it."""
        return [
            bit
            for bit in range(len(self.free))
            if (
                dropping and not self.needed_by[bit] & mask
                if mask >> bit & 1
                else adding and not self.needs[bit] & ~mask
            )
        ]

    def terms(self, mask: int) -> tuple[Term, ...]:
        chosen = [*self.kept, *(self.free[bit] for bit in self.members(mask))]
        return tuple(term.term for term in sorted(chosen, key=lambda term: term.columns.start))

    def formula(self, mask: int) -> str:
        return self.fit.formula.with_terms(self.terms(mask))

    def fitted(self, mask: int) -> Fit:
        """One of the models, on the search's own rows, marked as found by a search."""
        frame = self.fit.frame
        formula = replace(self.fit.formula, text=self.formula(mask), terms=self.terms(mask), hints=())
        values = {variable: frame.values[variable] for variable in formula.variables}
        narrowed = replace(frame, design=code_terms(formula, values, frame.design.learnt), values=values)
        # The gaps of the rejected candidates chose the rows, so a refit has to know of them.
        gappy = frame.account.missing_in.keys()
        rejected = (v for v in self.fit.formula.variables if v not in values and not gappy.isdisjoint(column_names(v)))
        complete = tuple(dict.fromkeys((*self.origin.model.complete, *map(str, rejected))))
        return fit_frame(replace(self.origin.model, formula=formula.text, searched=True, complete=complete), narrowed)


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


def _read_terms(fit: Fit, texts: Iterable[str], argument: str) -> list[Term]:
    texts = [texts] if isinstance(texts, str) or not isinstance(texts, Iterable) else list(texts)
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise SlopewiseError(f'{argument} is a list of terms, such as ["x", "log(z)", "x:group"].')
    # A column's own name needs no backticks here.
    written = (quote_name(text) if text in fit.table.names else text for text in texts)
    formulas = [read_formula(f"{fit.formula.response} ~ {text}", fit.table.usable) for text in written]
    for part in (part for formula in formulas for part in formula.beside):
        raise SlopewiseError(f"A search does not choose {part}. Set mixed models side by side in Compare.")
    return [term for formula in formulas for term in formula.terms]


def _prerequisites(terms: Sequence[CodedTerm]) -> list[set[int]]:
    """For each term, the terms under it, and any earlier term that its contrasts lean on in their place."""
    variables = [frozenset(map(str, term.term)) for term in terms]
    needs: list[set[int]] = []
    for term, own in zip(terms, variables, strict=True):
        earlier = range(len(needs)) if len(own) > 1 else range(0)
        direct = {place for place in earlier if variables[place] < own}
        for part in term.parts:
            rest = own - {str(part.variable)}
            if part.first_level and rest and rest not in variables:
                direct.add(next(place for place in earlier if rest <= variables[place]))
        needs.append(direct.union(*(needs[place] for place in direct)))
    return needs
