"""The rail's view of a formula's random terms: a column of groups with any slopes, or two with an intercept each."""

from dataclasses import dataclass

from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.terms import Formula, Term
from slopewise.formula.tree import Name


@dataclass(frozen=True)
class GroupPicks:
    column: str
    slopes: tuple[Term, ...] = ()
    second: str = ""
    nested: bool = False
    """Whether a level of `second` is another group in each level of `column`."""

    @property
    def terms(self) -> tuple[RandomTerm, ...]:
        first, second = RandomTerm((Name(self.column),), True, self.slopes), Name(self.second)
        if not self.second:
            return (first,)
        return (RandomTerm((second, *first.group)), first) if self.nested else (first, RandomTerm((second,)))


def read_group_picks(formula: Formula) -> GroupPicks | None:
    """None where there are no random terms, or they are beyond the rail."""
    match sorted(formula.random, key=lambda term: len(term.group)):
        case [RandomTerm((Name(column),), True, slopes)]:
            return GroupPicks(column, slopes)
        case [RandomTerm((Name(column),), True, ()), RandomTerm((Name(second),), True, ())]:
            return GroupPicks(column, second=second)
        case [RandomTerm((Name(column),), True, ()), RandomTerm((Name(a), Name(b)), True, ())] if column in (a, b):
            return GroupPicks(column, second=b if a == column else a, nested=True)
    return None
