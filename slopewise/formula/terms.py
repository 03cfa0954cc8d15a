"""Expand a formula's tree into terms, in R's order."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from slopewise.errors import SlopewiseError
from slopewise.formula.parser import parse, summands
from slopewise.formula.tree import Call, Dot, Literal, Name, Node, Operation, column_names

MAX_COEFFICIENTS = 1000

Term = tuple[Node, ...]
"""The variables that a term multiplies."""


@dataclass(frozen=True)
class Formula:
    text: str
    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    hints: tuple[str, ...] = ()

    @property
    def variables(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns behind the terms."""
        return column_names(*self.variables)


def term_label(term: Term) -> str:
    return ":".join(map(str, term))


def write_formula(response: Node | str, terms: Iterable[Term | str], intercept: bool = True) -> str:
    labels = [term if isinstance(term, str) else term_label(term) for term in terms]
    return f"{response} ~ " + (" + ".join(labels if intercept else ["0", *labels]) or "1")


def read_formula(text: str, dot: Callable[[], Sequence[str]] = tuple) -> Formula:
    """Parse and expand `text`. `dot` lists the columns that `.` may stand for."""
    if not text.strip():
        raise SlopewiseError("The formula is empty. Write one such as y ~ x + z.")
    tree = parse(text)
    if not (isinstance(tree, Operation) and tree.operator == "~"):
        raise SlopewiseError("A formula needs a ~ between the response and the predictors, as in y ~ x + z.")
    response, right = tree.operands
    if isinstance(response, Operation) and response.operator == "~":
        raise SlopewiseError("A formula has only one ~. Remove the other.", span=tree.span)
    in_response = column_names(response)
    if not in_response:
        raise SlopewiseError("The response, before the ~, has to name a column.", span=response.span)
    expansion = _Expansion(lambda: [name for name in dot() if name not in in_response])
    masks = sorted(expansion.expand(right), key=int.bit_count)
    variables = list(expansion.bits)
    terms = tuple(tuple(node for bit, node in enumerate(variables) if mask >> bit & 1) for mask in masks)
    if any(response in term for term in terms):
        raise SlopewiseError(
            f"{response} is the response, so it cannot also be a predictor. Remove it from the right of the ~.",
            span=variables[variables.index(response)].span,
        )
    if not terms and not expansion.intercept:
        raise SlopewiseError("This leaves nothing to fit. Add a predictor, or keep the intercept.", span=right.span)
    return Formula(text.strip(), response, terms, expansion.intercept, tuple(dict.fromkeys(expansion.hints)))


class _Expansion:
    """A term is a bit mask over the variables, which are numbered as they are met."""

    def __init__(self, dot: Callable[[], Sequence[str]]) -> None:
        self.dot = dot
        self.bits: dict[Node, int] = {}
        self.intercept = True
        self.hints: list[str] = []

    def expand(self, node: Node, adding: bool = True) -> list[int]:
        match node:
            case Name() | Call():
                return [self.mask(node)]
            case Dot():
                return _distinct(self.mask(Name(name)) for name in self.dot())
            case Literal(value) if value in (0, 1):
                self.intercept = bool(value) == adding
                return []
            case Operation("(" | "+", (inner,)):
                return self.expand(inner, adding)
            case Operation("-", (inner,)):
                self.expand(inner, not adding)
                return []
            case Operation("+" | "-"):
                return self.sum(node, adding)
            case Operation("^", (base, exponent)):
                return self.power(self.expand(base, adding), base, exponent)
            case Operation(":" | "*" | "/" as operator, (first, second)):
                return _product(operator, self.expand(first, adding), self.expand(second, adding))
            case Literal(str(text)):
                message = f"Quotes make text, not a column. Write the name as {Name(text)}."
            case Literal():
                message = f"The number {node} is not a term. Arithmetic goes inside I(), as in I(x * {node})."
            case Operation("~"):
                message = "A formula has only one ~. Remove the other."
            case _:
                message = "A comparison in a formula goes inside I(), as in I(x > 3)."
        raise SlopewiseError(message, span=node.span)

    def mask(self, variable: Node) -> int:
        return 1 << self.bits.setdefault(variable, len(self.bits))

    def sum(self, node: Node, adding: bool) -> list[int]:
        terms: list[int] = []
        for sign, part in summands(node):
            if sign == "+":
                terms = _distinct(terms + self.expand(part, adding))
            else:
                removed = set(self.expand(part, not adding))
                terms = [term for term in terms if term not in removed]
        return terms

    def power(self, terms: list[int], base: Node, exponent: Node) -> list[int]:
        order = exponent.value if isinstance(exponent, Literal) else None
        if not (isinstance(order, float) and order.is_integer() and order >= 1):
            raise SlopewiseError(
                "Outside I(), ^ takes a whole number: the order of interactions. For a power, write I(x^0.5).",
                span=exponent.span,
            )
        if isinstance(base, Name | Call) and order > 1:
            self.hints.append(
                f"In a formula {base}^{exponent} is just {base}. For the power, write I({base}^{exponent})."
            )
        crossed = terms
        for _ in range(min(int(order), len(terms)) - 1):
            crossed, before = _product(":", terms, crossed), crossed
            if crossed == before:
                break
        return crossed


def _product(operator: str, left: list[int], right: list[int]) -> list[int]:
    if operator == "/":
        outer = 0
        for term in left:
            outer |= term
        return _distinct(left + [outer | term for term in right])
    crossed = _distinct(a | b for a in left for b in right)
    return crossed if operator == ":" else _distinct(left + right + crossed)


def _distinct(terms: Iterable[int]) -> list[int]:
    seen: dict[int, None] = {}
    for term in terms:
        seen[term] = None
        if len(seen) > MAX_COEFFICIENTS:
            raise SlopewiseError(
                f"This formula expands to more than {MAX_COEFFICIENTS:,} coefficients, which is the limit. "
                "Use fewer predictors or interactions."
            )
    return list(seen)
