"""Expand a formula's tree into terms, in the order of R's `terms` (Wilkinson and Rogers, 1973)."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from slopewise.errors import Remedy, SlopewiseError
from slopewise.formula.arithmetic import IsText, require_terms
from slopewise.formula.parser import parse, summands
from slopewise.formula.random_terms import RandomTerm, is_random, split_random, write_random
from slopewise.formula.rewrites import as_typed, misspelt, rewriting
from slopewise.formula.tokens import tokenize
from slopewise.formula.tree import Call, Dot, Literal, Name, Node, Operation, column_names, walk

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
    """Remarks on what is valid but may not have been meant, such as `x * x`."""
    random: tuple[RandomTerm, ...] = ()
    """All else here but `columns` is about the fixed part alone."""

    @property
    def variables(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(variable for term in self.terms for variable in term))

    @property
    def predictors(self) -> tuple[str, ...]:
        """The columns behind the terms."""
        return column_names(*self.variables)

    @property
    def beside(self) -> tuple[str, ...]:
        """The parts of the right-hand side that have no coefficient. Every rewrite of the terms keeps them."""
        return tuple(write_random(self.random))

    @property
    def variables_beside(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys(variable for term in self.random for variable in (*term.variables, *term.group)))

    @property
    def columns(self) -> tuple[str, ...]:
        """All that the right-hand side reads."""
        return column_names(*self.variables, *self.variables_beside)

    def with_terms(self, terms: Iterable[Term | str], response: Node | str = "", intercept: bool | None = None) -> str:
        """The text of this formula with other terms, and perhaps another response or intercept."""
        intercept = self.intercept if intercept is None else intercept
        return " + ".join([write_formula(response or self.response, terms, intercept), *self.beside])

    def with_random(self, random: Iterable[RandomTerm]) -> str:
        """The text of this formula with other random terms, and the rest as it was typed."""
        right = parse(self.text).children[1]
        if Dot() in walk(right):
            return replace(self, random=tuple(random)).with_terms(self.terms)
        kept = " ".join(f"{sign} {as_typed(part.span)}" for sign, part in summands(right) if not is_random(part))
        return " + ".join([f"{self.response} ~ {kept.removeprefix('+ ') or 1}", *write_random(random)])

    def without(self, constant: Collection[Node]) -> str:
        """The formula on rows where these variables do not vary: `x * g` becomes `x`."""
        terms = dict.fromkeys(tuple(v for v in term if v not in constant) for term in self.terms)
        rest = replace(self, random=tuple(filter(None, (term.without(constant) for term in self.random))))
        return rest.with_terms(filter(None, terms), intercept=self.intercept or () in terms)

    def removal(self, *variables: Node) -> Remedy:
        return Remedy(f"Remove {' and '.join(map(str, variables))}", {"formula": self.without(variables)})


def term_label(term: Term) -> str:
    return ":".join(map(str, term))


def write_formula(response: Node | str, terms: Iterable[Term | str], intercept: bool = True) -> str:
    """A formula from nothing. To change one, use its `with_terms`, which keeps what stands beside the terms."""
    labels = [term if isinstance(term, str) else term_label(term) for term in terms]
    return f"{response} ~ " + (" + ".join(labels if intercept else ["0", *labels]) or "1")


@rewriting("formula")
def read_formula(text: str, dot: Callable[[], Sequence[str]] = tuple, is_text: IsText = lambda _: False) -> Formula:
    """Parse and expand `text`. `dot` lists the columns that `.` may stand for.

    `is_text` keeps a refusal from suggesting arithmetic on a column of text.
    """
    if not text.strip():
        raise SlopewiseError("The formula is empty. Write one such as y ~ x + z.")
    if text.lstrip().startswith("~"):
        raise SlopewiseError("Name the response before the ~, as in y ~ x.", span=tokenize(text)[0].span)
    tree = parse(text)
    if not (isinstance(tree, Operation) and tree.operator == "~"):
        for inner in tree.children:
            if isinstance(inner, Operation) and inner.operator == "~" and len(inner.operands) == 2:
                # No button: a call such as lm() or glm() may hold a subset, weights or a family too.
                raise SlopewiseError(f"Write the formula alone, with nothing around it: {inner}.", span=inner.span)
        raise SlopewiseError("A formula needs a ~ between the response and the predictors, as in y ~ x + z.")
    response, right = tree.operands
    if isinstance(response, Operation) and response.operator == "~":
        raise SlopewiseError("A formula has only one ~. Remove the other.", span=tree.span)
    in_response = column_names(response)
    if not in_response:
        raise SlopewiseError("The response, before the ~, has to name a column.", span=response.span)
    expansions: list[_Expansion] = []

    def expand(side: Node, dot: Callable[[], Sequence[str]] = tuple) -> tuple[tuple[Term, ...], bool]:
        require_terms(side, is_text)
        expansions.append(expansion := _Expansion(dot))
        return expansion.terms(side), expansion.intercept

    fixed, random = split_random(right, expand, is_text)
    terms, intercept = expand(fixed, lambda: [name for name in dot() if name not in in_response])
    hints = tuple(dict.fromkeys(hint for expansion in expansions for hint in expansion.hints))
    formula = Formula(text.strip(), response, terms, intercept, hints, random)
    for variable in (*formula.variables, *formula.variables_beside):
        if variable == response:
            raise SlopewiseError(
                f"{response} is the response, so it cannot also be a predictor. Remove it from the right of the ~.",
                span=variable.span,
                remedies=[formula.removal(response)],
            )
    if not terms and not intercept:
        raise SlopewiseError("This leaves nothing to fit. Add a predictor, or keep the intercept.", span=right.span)
    return formula


class _Expansion:
    """A term is a bit mask over the variables, which are numbered as they are met."""

    def __init__(self, dot: Callable[[], Sequence[str]]) -> None:
        self.dot = dot
        self.bits: dict[Node, int] = {}
        self.intercept = True
        self.hints: list[str] = []

    def terms(self, side: Node) -> tuple[Term, ...]:
        masks = sorted(self.expand(side), key=int.bit_count)
        return tuple(tuple(node for bit, node in enumerate(self.bits) if mask >> bit & 1) for mask in masks)

    def expand(self, node: Node, adding: bool = True) -> list[int]:
        """`adding` is False under a minus, where 1 removes the intercept and 0 restores it."""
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
            case Operation("^", (base, Literal(float(order)))):
                return _power(self.expand(base, adding), int(order))
            case Operation(":" | "*" | "/" as operator, (first, second)):
                if isinstance(first, Name) and first == second and operator != "/":
                    self.hints.append(f"In a formula {node} is just {first}. For the square, write I({first}^2).")
                return _product(operator, self.expand(first, adding), self.expand(second, adding))
        raise _not_a_term(node)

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


def _not_a_term(node: Node) -> SlopewiseError:
    match node:
        case Literal(str(text)):
            return misspelt(f"Quotes make text, not a column. Write the name as {Name(text)}.", node.span, Name(text))
        case Literal():
            message = f"The number {node} is not a term. Arithmetic goes inside I()."
        case Operation("~"):
            message = "A formula has only one ~. Remove the other."
        case Operation("%in%", (_, Name())):
            message = "To nest b in a, write a / b."
        case _:
            message = "A condition in a formula goes inside I()."
            # In x + z > 3, nothing says where the condition starts.
            if not any(len(summands(part)) > 1 for side in node.children for part in (side, *side.children)):
                meant = f"I({as_typed(node.span)})"
                return misspelt(f"{message} Write {meant}.", node.span, meant)
    return SlopewiseError(message, span=node.span)


def _power(terms: list[int], order: int) -> list[int]:
    """`(a + b + c)^2`: the terms, and their interactions up to this order."""
    crossed = terms
    for _ in range(min(order, len(terms)) - 1):
        crossed, before = _product(":", terms, crossed), crossed
        if crossed == before:
            break
    return crossed


def _product(operator: str, left: list[int], right: list[int]) -> list[int]:
    """Interaction (`:`), crossing (`*`) or nesting (`/`). Two terms interact as the union of their masks."""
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
