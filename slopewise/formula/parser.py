"""Parse tokens into a tree, with R's operator precedence."""

from functools import lru_cache

from slopewise.errors import SlopewiseError, Span
from slopewise.formula.tokens import Token, tokenize
from slopewise.formula.tree import CONSTANTS, Call, Dot, Literal, Name, Node, Operation

_INFIX = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, ":": 9, "^": 11}
_INFIX |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!="), 5)
_PREFIX = {"!": 4, "-": 10, "+": 10}
# These keep every walk of a tree inside Python's recursion limit.
_MAX_NESTING = 40
_MAX_HEIGHT = 100


@lru_cache(maxsize=1024)
def parse(text: str) -> Node:
    """The tree of one expression or formula."""
    parser = _Parser(tokenize(text))
    tree = parser.expression()
    if parser.next.kind != "end":
        raise parser.unexpected()
    _require_shallow(tree)
    return tree


def summands(node: Node) -> list[tuple[str, Node]]:
    """The signed parts of a sum, found without recursion, since a formula may add hundreds of terms."""
    parts = []
    while isinstance(node, Operation) and node.operator in ("+", "-") and len(node.operands) == 2:
        parts.append((node.operator, node.operands[1]))
        node = node.operands[0]
    return [("+", node), *reversed(parts)]


def _require_shallow(tree: Node) -> None:
    pending = [(tree, 0, False)]
    while pending:
        node, height, in_terms = pending.pop()
        if height > _MAX_HEIGHT:
            raise SlopewiseError(f"This chains more than {_MAX_HEIGHT} operations. Simplify it.", span=node.span)
        in_terms = isinstance(node, Operation) and (in_terms or node.operator == "~")
        parts = summands(node) if in_terms else []
        children = [part for _, part in parts] if len(parts) > 1 else node.children
        pending += [(child, height + 1, in_terms) for child in children]


class _Parser:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens, self.position, self.nesting = tokens, 0, 0

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def at(self, symbol: str, ahead: int = 0) -> bool:
        token = self.tokens[min(self.position + ahead, len(self.tokens) - 1)]
        return token.kind == "symbol" and token.value == symbol

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def span_since(self, first: Token) -> Span:
        return Span(first.span.text, first.span.start, self.tokens[self.position - 1].span.end)

    def expression(self, floor: int = 0) -> Node:
        self.nesting += 1
        if self.nesting > _MAX_NESTING:
            raise SlopewiseError(f"This is nested more than {_MAX_NESTING} deep. Simplify it.", span=self.next.span)
        first = self.next
        left = self.operand()
        while self.next.kind == "symbol" and (power := _INFIX.get(self.next.value, 0)) > floor:
            operator = self.take().value
            right = self.expression(power - 1 if operator == "^" else power)
            left = Operation(operator, (left, right), span=self.span_since(first))
        self.nesting -= 1
        return left

    def operand(self) -> Node:
        token = self.next
        if token.kind == "end" or (token.kind == "symbol" and token.value not in ("(", *_PREFIX)):
            raise self.missing_operand()
        self.take()
        if token.kind == "symbol":
            inner = self.expression(_PREFIX.get(token.value, 0))
            if token.value == "(":
                self.close(token)
            return Operation(token.value, (inner,), span=self.span_since(token))
        if token.kind in ("number", "text"):
            return Literal(float(token.value) if token.kind == "number" else token.value, span=token.span)
        if token.kind == "name":
            if self.at("("):
                return self.call(token)
            if token.value == ".":
                return Dot(span=token.span)
            if token.value in CONSTANTS:
                return Literal(CONSTANTS[token.value], span=token.span)
        return Name(token.value, span=token.span)

    def call(self, function: Token) -> Call:
        opening = self.take()
        arguments: list[Node] = []
        keywords: list[str | None] = []
        while not self.at(")") and self.next.kind != "end":
            if arguments:
                if not self.at(","):
                    raise self.unexpected()
                self.take()
            named = self.next.kind in ("name", "quoted") and self.at("=", ahead=1)
            keywords.append(self.next.value if named else None)
            self.position += 2 * named
            arguments.append(self.expression())
            if keywords[-1] == "raw" and arguments[-1] in (Name("T"), Name("F")):
                arguments[-1] = Literal(arguments[-1] == Name("T"), span=arguments[-1].span)
        self.close(opening)
        return Call(function.value, tuple(arguments), tuple(keywords), span=self.span_since(function))

    def close(self, opening: Token) -> None:
        if self.next.kind == "end":
            raise SlopewiseError("This ( is never closed. Add a ) after it.", span=opening.span)
        if not self.at(")"):
            raise self.unexpected()
        self.take()

    def missing_operand(self) -> SlopewiseError:
        if self.position == 0:
            if self.at("~"):
                return SlopewiseError("Name the response before the ~, as in y ~ x.", span=self.next.span)
            return SlopewiseError("This should begin with a column's name.", span=self.next.span)
        before = self.tokens[self.position - 1]
        return SlopewiseError(
            f"Something is missing after the {before.value}. Add a column's name there, or remove the {before.value}.",
            span=before.span,
        )

    def unexpected(self) -> SlopewiseError:
        token = self.next
        if self.at(")"):
            message = "This ) has no ( before it. Remove it."
        elif self.at("="):
            message = "A single = has no meaning here. Write == to compare, or ~ between the response and predictors."
        elif self.at(","):
            message = "A comma has no meaning here. Join predictors with +, and conditions with & or |."
        else:
            message = (
                f"An operator such as + or & is missing before {token.value}. "
                "A name with spaces goes between backticks, as in `net yield`."
            )
        return SlopewiseError(message, span=token.span)
