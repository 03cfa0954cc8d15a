"""The pickers' view of a formula: a response and predictors, each in one form, and the pairs that interact."""

from dataclasses import dataclass, field, replace
from itertools import combinations

from slopewise.errors import SlopewiseError
from slopewise.formula.bases import BASES
from slopewise.formula.bases.definition import Shape
from slopewise.formula.form import Form
from slopewise.formula.parser import parse
from slopewise.formula.spellings import canonical
from slopewise.formula.terms import Formula, read_formula
from slopewise.formula.tree import Call, Literal, Name, Node, column_names, rewrite, walk


def _basis_forms(shape: Shape) -> list[Form]:
    return [basis.form for basis in BASES.values() if basis.form and basis.shape == shape]


FORMS = {
    form.key: form
    for form in (
        Form("plain", "as it is", ("x",)),
        Form("log", "log", ("log(x)",)),
        Form("sqrt", "square root", ("sqrt(x)",)),
        Form("square", "with its square", ("x", "I(x^2)")),
        Form("cbrt", "cube root", ("cbrt(x)",), label="Cube root"),
        Form("reciprocal", "reciprocal", ("I(1/x)",), label="Reciprocal"),
        *_basis_forms("curve"),
        *_basis_forms("line"),
        Form("factor", "as a category", ("factor(x)",), label="As category"),
        *_basis_forms("steps"),
        Form("baseline", "category", ("relevel(x, ref = k)",)),
        Form("factor_baseline", "as a category", ("relevel(factor(x), ref = k)",)),
    )
}
MONOTONE_FORMS = ("log", "sqrt", "cbrt", "reciprocal")


@dataclass(frozen=True)
class Pick:
    column: str
    form: str = "plain"
    setting: float | str | None = None
    typed: tuple[Node, ...] = field(default=(), compare=False)
    """Another spelling of the form, such as `np.log(x)`. It is kept for as long as it means the same."""

    @property
    def variables(self) -> tuple[Node, ...]:
        fill: dict[Node, Node] = {Name("x"): Name(self.column), Name("k"): Literal(self.setting or "")}
        variables = tuple(rewrite(parse(text), fill.get) for text in FORMS[self.form].variables)
        spellings = {canonical(variable): variable for variable in self.typed}
        return tuple(spellings.get(variable, variable) for variable in variables)

    def __str__(self) -> str:
        return " + ".join(map(str, self.variables))

    def in_form(self, form: str) -> Pick:
        return Pick(self.column, form, FORMS[form].first_setting)


Pair = frozenset[str]


@dataclass(frozen=True)
class Picks:
    response: Node
    predictors: tuple[Pick, ...]
    pairs: frozenset[Pair] = frozenset()
    beside: tuple[str, ...] = ()
    """The formula's own, which the pickers only carry."""

    @property
    def possible_pairs(self) -> list[tuple[Pick, Pick]]:
        return list(combinations(self.predictors, 2))

    def interacting(self) -> Picks:
        return replace(self, pairs=frozenset(_pair(a, b) for a, b in self.possible_pairs))

    def with_predictors(self, columns: list[str]) -> Picks:
        """Those that stay keep their form. In an interaction model, a new one interacts with all the others."""
        before = {pick.column: pick for pick in self.predictors}
        picks = replace(self, predictors=tuple(before.get(column, Pick(column)) for column in columns))
        if not self.pairs:
            return picks
        pairs = (pair for pair in picks.interacting().pairs if pair in self.pairs or not pair <= before.keys())
        return replace(picks, pairs=frozenset(pairs))

    def with_pick(self, pick: Pick) -> Picks:
        return replace(self, predictors=tuple(pick if old.column == pick.column else old for old in self.predictors))

    def __str__(self) -> str:
        return " + ".join([self._picked, *self.beside])

    @property
    def _picked(self) -> str:
        added = " + ".join(map(str, self.predictors)) or "1"
        if not self.pairs:
            return f"{self.response} ~ {added}"
        if len(self.predictors) == 2:
            return f"{self.response} ~ {' * '.join(map(_grouped, self.predictors))}"
        ticked = [_product(a, b) for a, b in self.possible_pairs if _pair(a, b) in self.pairs]
        unticked = [_product(a, b) for a, b in self.possible_pairs if _pair(a, b) not in self.pairs]
        # Squaring the sum would also multiply a predictor by its own square.
        unticked += [":".join(map(str, pick.variables)) for pick in self.predictors if len(pick.variables) > 1]
        by_removing, by_adding = " - ".join([f"({added})^2", *unticked]), " + ".join([added, *ticked])
        return f"{self.response} ~ {by_removing if len(unticked) < len(ticked) else by_adding}"


def _pair(a: Pick, b: Pick) -> Pair:
    return frozenset((a.column, b.column))


def _grouped(pick: Pick) -> str:
    return f"({pick})" if len(pick.variables) > 1 else str(pick)


def _product(a: Pick, b: Pick) -> str:
    return f"{_grouped(a)}:{_grouped(b)}"


def recognise(variables: list[Node]) -> Pick | None:
    """The form that gives exactly these variables of one column, however they are spelt."""
    columns = column_names(*variables)
    if len(columns) != 1:
        return None
    calls = [node for node in walk(canonical(variables[0])) if isinstance(node, Call)]
    last = calls[0].arguments[-1] if calls and calls[0].arguments else None
    setting = last.value if isinstance(last, Literal) else None
    for form in FORMS.values():
        takes = (float if form.first_setting else str) if form.variables[0].endswith(" k)") else type(None)
        pick = Pick(columns[0], form.key, setting if isinstance(setting, takes) else None, tuple(variables))
        if set(pick.variables) == set(variables):
            return pick
    return None


def read_picks(formula: Formula) -> Picks | None:
    """None where the formula is beyond the pickers."""
    by_column: dict[tuple[str, ...], list[Node]] = {}
    for variable in formula.variables:
        by_column.setdefault(column_names(variable), []).append(variable)
    predictors = [recognise(variables) for variables in by_column.values()]
    if not formula.intercept or None in predictors:
        return None
    pairs = frozenset(frozenset(column_names(*term)) for term in formula.terms if len(term) > 1)
    picks = Picks(formula.response, tuple(pick for pick in predictors if pick), pairs, formula.beside)
    try:
        rebuilt = read_formula(str(picks))
    except SlopewiseError:
        return None
    return picks if set(map(frozenset, rebuilt.terms)) == set(map(frozenset, formula.terms)) else None
