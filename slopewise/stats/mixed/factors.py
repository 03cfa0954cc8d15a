"""The random terms of a formula on a model's rows: each factor's groups, and the columns that vary between them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.terms import Formula
from slopewise.formula.tree import Literal, Node
from slopewise.once import once
from slopewise.stats.model.design import Design, code_terms
from slopewise.stats.model.grouping import Grouping, as_groups
from slopewise.tables.values import Category, Rows, Value


@dataclass(frozen=True, eq=False)
class RandomFactor:
    """The terms that share one set of groups. Effects are correlated within a term, and not between terms."""

    terms: tuple[RandomTerm, ...]
    designs: tuple[Design, ...]
    grouping: Grouping
    values: Mapping[Node, Value]
    """Of the slopes' variables."""

    @property
    def codes(self) -> np.ndarray:
        return self.grouping.category.codes

    @once
    def names(self) -> tuple[str, ...]:
        """Of each group's q effects."""
        return tuple(design.names[column] for design in self.designs for column in design.columns)

    @once
    def term_of(self) -> np.ndarray:
        """The place in `terms` of each effect, (q,)."""
        return np.repeat(np.arange(len(self.terms)), [len(design.columns) for design in self.designs])

    @once
    def free(self) -> np.ndarray:
        """Which entries of Λ, the effects' triangular covariance root, are parameters: (q, q)."""
        return np.tril(self.term_of[:, None] == self.term_of)

    def columns(self, values: Mapping[Node, Value], rows: Rows, count: int) -> np.ndarray:
        """What multiplies a group's effects in `count` rows, (q, count)."""
        parts = [np.empty((design.width, count)) for design in self.designs]
        for design, part in zip(self.designs, parts, strict=True):
            design.fill(part, values, rows)
        kept = [part[design.columns.start :] for design, part in zip(self.designs, parts, strict=True)]
        return np.concatenate(kept) if len(kept) > 1 else kept[0]

    def own_columns(self, rows: Rows) -> np.ndarray:
        return self.columns(self.values, rows, len(self.codes[rows]))

    def take(self, rows: Rows) -> RandomFactor:
        values = {node: value.take(rows) for node, value in self.values.items()}
        return replace(self, grouping=self.grouping.take(rows), values=values)

    @classmethod
    def of(
        cls, formula: Formula, terms: Sequence[RandomTerm], grouping: Grouping, slopes: Mapping[Node, Value]
    ) -> RandomFactor:
        designs = (code_terms(replace(formula, terms=t.slopes, intercept=t.intercept), slopes, {}) for t in terms)
        return cls(tuple(terms), tuple(designs), grouping, {node: slopes[node] for t in terms for node in t.variables})


def random_factors(formula: Formula, slopes: Mapping[Node, Value], values: Mapping[Node, Value]) -> list[RandomFactor]:
    """The factor with most groups comes first, as in lme4. `values` has the variables that make the groups."""
    by_group: dict[frozenset[Node], list[RandomTerm]] = {}
    for term in formula.random:
        by_group.setdefault(frozenset(term.group), []).append(term)
    factors = []
    for terms in by_group.values():
        grouping = Grouping(terms[0].label, combinations([values[node] for node in terms[0].group]))
        factors.append(RandomFactor.of(formula, terms, grouping, slopes))
    return sorted(factors, key=lambda factor: -factor.grouping.count)


def _unambiguous(part: Category) -> Category:
    """Levels with a colon are quoted, or `1:2` with `3` would be named as `1` with `2:3` is."""
    return Category(part.codes, tuple(str(Literal(s)) if ":" in s or '"' in s else s for s in part.levels))


def combinations(values: Sequence[Value]) -> Category:
    """A level for each combination that occurs, named as by R's `:`. A gap in any value is a gap."""
    parts = list(map(as_groups, values))
    first, *others = map(_unambiguous, parts) if len(parts) > 1 else parts
    for other in others:
        size, known = len(other.levels), ~(first.missing | other.missing)
        codes = np.full(len(known), -1, dtype=np.int32)
        pairs, codes[known] = np.unique((first.codes * np.int64(size) + other.codes)[known], return_inverse=True)
        first = Category(codes, tuple(f"{first.levels[p // size]}:{other.levels[p % size]}" for p in pairs.tolist()))
    return first
