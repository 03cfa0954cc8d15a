"""Write the formula that a fix leads to."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product

from slopewise.errors import SlopewiseError
from slopewise.formula.parser import parse
from slopewise.formula.picks import read_picks
from slopewise.formula.terms import Formula, read_formula, term_label, write_formula
from slopewise.formula.tree import Dot, column_names, walk

Labels = tuple[str, ...]
"""A term, as the text of its variables."""


def terms_of(formula: Formula) -> list[Labels]:
    return [tuple(map(str, term)) for term in formula.terms]


def forms_of(formula: Formula, name: str) -> Labels:
    """The variables that are made from this column alone."""
    return tuple(str(variable) for variable in formula.variables if column_names(variable) == (name,))


def reshaped(formula: Formula, forms: Mapping[str, Sequence[str]], response: str | None = None) -> str:
    """The formula with some columns in other forms, wherever they appear."""
    swaps = {old: new for name, new in forms.items() for old in forms_of(formula, name)}
    terms = (new for term in terms_of(formula) for new in product(*(swaps.get(part, [part]) for part in term)))
    return written(formula, terms, response)


def written(formula: Formula, terms: Iterable[Labels], response: str | None = None) -> str:
    """The formula with these terms, kept short: as typed if only the response changes, and with its dot intact."""
    response = response or str(formula.response)
    wanted = {frozenset(term): tuple(dict.fromkeys(term)) for term in terms}
    before = {frozenset(map(str, term)): term_label(term) for term in formula.terms}
    right = parse(formula.text).children[1]
    if wanted.keys() == before.keys() or any(isinstance(node, Dot) for node in walk(right)):
        added = [f" + {':'.join(term)}" for key, term in wanted.items() if key not in before]
        typed = right.span.text[right.span.start : right.span.end] if right.span else str(right)
        return "".join(
            [f"{response} ~ {typed}", *(f" - {t}" for key, t in before.items() if key not in wanted), *added]
        )
    text = write_formula(response, map(":".join, wanted.values()), formula.intercept)
    try:
        return str(read_picks(read_formula(text)) or text)
    except SlopewiseError:
        return text
