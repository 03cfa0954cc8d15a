"""Parse tokens into a tree, with R's operator precedence. Python's ways to write a condition become R's."""

from functools import lru_cache

from slopewise.errors import SlopewiseError, Span
from slopewise.formula.functions import ALIASES, takes_switch
from slopewise.formula.rewrites import as_typed, spliced
from slopewise.formula.tokens import Token, tokenize
from slopewise.formula.tree import CONSTANTS, Call, Dot, Literal, Name, Node, Operation, walk

_INFIX = {"~": 1, "|": 2, "&": 3, "+": 6, "-": 6, "*": 7, "/": 7, "%in%": 8, ":": 9, "^": 11}
_COMPARING = 5
_INFIX |= dict.fromkeys(("<", "<=", ">", ">=", "==", "!=", "in", "not in"), _COMPARING)
_PREFIX = {"!": 4, "-": 10, "+": 10}
# These are operators only between two operands, so a column may still be called `or`.
_WORDS = {"and": "&", "or": "|", "in": "in", "not in": "not in", "is": "==", "is not": "!="}
_CHAINS = ({"<", "<="}, {">", ">="}, {"=="})
_TRUTHS = {"True": True, "False": False}
_SHORT_TRUTHS = _TRUTHS | {"T": True, "F": False}
_CLOSING = {"(": ")", "[": "]"}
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


def respelt(node: Node, new: object) -> str:
    """The text that the node was parsed from, with `new` wherever the node stands."""
    assert node.span is not None
    text = node.span.text
    for start, end in sorted({(n.span.start, n.span.end) for n in walk(parse(text)) if n.span and n == node})[::-1]:
        text = spliced(Span(text, start, end), new)
    return text


def _grouped(node: Node) -> Node:
    is_loose = isinstance(node, Operation) and node.operator != "("
    return Operation("(", (node,), span=node.span) if is_loose else node


def _truth(node: Node, words: dict[str, bool]) -> Node:
    """Where only a value makes sense, a word such as True is one, unless it is between backticks."""
    word = as_typed(node.span)
    return Literal(words[word], span=node.span) if word in words else node


def _treatment(call: Call) -> Call:
    """patsy's `C(g, Treatment("b"))`, as R writes it."""
    match call:
        case Call(_, (x, Name("Treatment") | Call("Treatment", ())), (None, None), alias="C"):
            return Call("factor", (x,), (None,), alias="C", span=call.span)
        case Call(_, (x, Call("Treatment", (Literal(value) as ref,), (None | "reference",))), (None, None), alias="C"):
            factor = Call("factor", (x,), (None,), span=call.span)
            level = Literal(value if isinstance(value, str) else str(ref), span=ref.span)
            return Call("relevel", (factor, level), (None, "ref"), span=call.span)
    return call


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

    def peek(self, ahead: int) -> Token:
        return self.tokens[min(self.position + ahead, len(self.tokens) - 1)]

    def at(self, symbol: str, ahead: int = 0) -> bool:
        return self.peek(ahead).kind == "symbol" and self.peek(ahead).value == symbol

    def infix(self) -> tuple[str, int]:
        """The operator that comes next, if one does, and how many tokens spell it."""
        for count in (2, 1):
            tokens = [self.peek(ahead) for ahead in range(count)]
            if all(t.kind == "name" for t in tokens) and (words := " ".join(t.value for t in tokens)) in _WORDS:
                return _WORDS[words], count
        return self.next.value if self.next.kind == "symbol" else "", 1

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
        while (power := _INFIX.get(operator := self.infix()[0], 0)) > floor:
            if power == _COMPARING:
                left = self.comparisons(left, first)
                # It has to print as text that parses to the same tree.
                is_chain = isinstance(left, Operation) and left.operator == "&"
                left = _grouped(left) if is_chain and floor >= _INFIX["&"] else left
                continue
            self.position += self.infix()[1]
            right = self.expression(power - 1 if operator == "^" else power)
            left = Operation(operator, (left, right), span=self.span_since(first))
        self.nesting -= 1
        return left

    def comparisons(self, left: Node, first: Token) -> Node:
        """One comparison, or a chain such as `2 < x < 4`, which asks for each of its links."""
        links: list[Operation] = []
        start = first
        while _INFIX.get(operator := self.infix()[0]) == _COMPARING:
            self.position += self.infix()[1]
            following, right = self.next, self.expression(_COMPARING)
            right = _truth(right, _TRUTHS) if operator in ("==", "!=") else right
            links.append(Operation(operator, (left, right), span=self.span_since(start)))
            left, start = right, following
        whole, span = links[0], self.span_since(first)
        if len(links) == 1 and whole.operator in ("in", "not in"):
            members = whole.operands[1]
            is_run = isinstance(members, Operation) and members.operator == ":"
            among = Operation(
                "%in%", (_grouped(whole.operands[0]), members if is_run else _grouped(members)), span=span
            )
            return among if whole.operator == "in" else Operation("!", (_grouped(among),), span=span)
        inner = (node for link in links[1:] for node in walk(link.operands[0]) if isinstance(node, Operation))
        is_nested = any(_INFIX.get(node.operator) == _COMPARING for node in inner)
        if len(links) > 1 and (is_nested or not any({link.operator for link in links} <= chain for chain in _CHAINS)):
            raise SlopewiseError(
                "These comparisons can be read in two ways. Write each one whole, and join them with & or |.", span=span
            )
        for link in links[1:]:
            whole = Operation("&", (whole, link), span=span)
        return whole

    def operand(self) -> Node:
        token = self.next
        is_not = token.kind == "name" and token.value == "not" and self.peek(1).kind not in ("symbol", "end")
        if is_not or self.at("~") or (as_typed(token.span) == "not" and self.at("(", ahead=1)):
            token = Token("symbol", "!", token.span)
        if token.kind == "end" or (token.kind == "symbol" and token.value not in (*_CLOSING, *_PREFIX)):
            raise self.missing_operand()
        if token.kind == "symbol" and token.value in _CLOSING:
            return self.brackets()
        self.take()
        if token.kind == "symbol":
            return Operation(token.value, (self.expression(_PREFIX[token.value]),), span=self.span_since(token))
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

    def brackets(self) -> Node:
        """Parentheses, or a list of Python's: `[4, 6]`, or `(4, 6)` after `in`."""
        is_list = self.at("[") or (self.position > 0 and self.peek(-1).value == "in")
        opening = self.take()
        members = [self.expression()]
        while is_list and self.at(","):
            self.take()
            if not self.at(_CLOSING[opening.value]):
                members.append(self.expression())
        self.close(opening)
        if opening.value == "(" and len(members) == 1:
            return Operation("(", (members[0],), span=self.span_since(opening))
        values = tuple(_truth(member, _TRUTHS) for member in members)
        return Call("c", values, (None,) * len(values), span=self.span_since(opening))

    def call(self, function: Token) -> Call:
        name = ALIASES.get(function.value, function.value)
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
            arguments.append(_truth(self.expression(), _SHORT_TRUTHS if takes_switch(name, keywords) else {}))
        self.close(opening)
        alias = function.value if name != function.value else ""
        return _treatment(Call(name, tuple(arguments), tuple(keywords), alias=alias, span=self.span_since(function)))

    def close(self, opening: Token) -> None:
        closing = _CLOSING[opening.value]
        if self.next.kind == "end":
            raise SlopewiseError(f"This {opening.value} is never closed. Add a {closing} after it.", span=opening.span)
        if not self.at(closing):
            raise self.unexpected()
        self.take()

    def missing_operand(self) -> SlopewiseError:
        if self.position == 0:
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
        elif self.at("[") or self.at("]"):
            message = f"A {token.value} has no meaning here. Write a column's name alone, between backticks if need be."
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
