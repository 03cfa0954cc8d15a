"""Write the formula that a fix or a control leads to."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product

from slopewise.errors import SlopewiseError
from slopewise.formula.bases import basis_shape
from slopewise.formula.functions import makes_levels
from slopewise.formula.parser import parse
from slopewise.formula.picks import Picks, read_picks
from slopewise.formula.terms import Formula, read_formula, term_label
from slopewise.formula.tree import Dot, Name, Node, column_names, walk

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
    new_forms = {name: list(map(parse, new)) for name, new in forms.items()}
    return written(_with_slopes_in(formula, new_forms), terms, response)


def repicked(formula: Formula, picks: Picks) -> str:
    """The formula as the pickers now have it."""
    forms = dict.fromkeys(formula.predictors, ()) | {pick.column: pick.variables for pick in picks.predictors}
    return str(replace(picks, beside=_with_slopes_in(formula, forms).beside))


def slope_form(variables: Sequence[Node]) -> Node:
    """What takes a random slope, of a column with these variables. Under a curve it is the column itself."""
    first, *others = variables
    is_one_slope = not (others or makes_levels(first) or basis_shape(first) in ("curve", "steps"))
    return first if is_one_slope else Name(column_names(first)[0])


def _with_slopes_in(formula: Formula, forms: Mapping[str, Sequence[Node]]) -> Formula:
    """A random slope is a departure from the fixed one, so it follows that to its new form, or goes with it."""
    changed = {
        variable: forms[name]
        for name in forms
        for variable in formula.variables
        if column_names(variable) == (name,) and variable not in forms[name]
    }
    swaps = {variable: slope_form(new) for variable, new in changed.items() if new}
    gone = changed.keys() - swaps.keys()
    terms = (term.swapped(swaps).without(gone - set(term.group)) for term in formula.random)
    random = tuple(filter(None, terms))
    return formula if random == formula.random else replace(formula, text=formula.with_random(random), random=random)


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
    text = formula.with_terms(map(":".join, wanted.values()), response)
    try:
        return str(read_picks(read_formula(text)) or text)
    except SlopewiseError:
        return text
