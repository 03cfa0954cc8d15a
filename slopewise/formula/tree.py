"""The tree of an expression. A node prints as R would print it, which is where coefficients get their names."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from slopewise.errors import Span
from slopewise.formula.tokens import ESCAPES, NAME

CONSTANTS: dict[str, bool | float] = {"TRUE": True, "FALSE": False, "Inf": math.inf}
_RESERVED = {*CONSTANTS, ".", "...", "NA", "NaN", "NULL", "if", "else", "for", "in", "while", "repeat", "function"}
_RESERVED |= {"next", "break", "True", "False"}
_UNSPACED = {"^", ":", "/"}


@dataclass(frozen=True)
class Node:
    span: Span | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def children(self) -> tuple[Node, ...]:
        return ()


@dataclass(frozen=True)
class Name(Node):
    name: str

    def __str__(self) -> str:
        return quote_name(self.name)


@dataclass(frozen=True)
class Dot(Node):
    def __str__(self) -> str:
        return "."


@dataclass(frozen=True)
class Literal(Node):
    value: bool | float | str
    # Python holds True and 1 equal, but scale(x, center = TRUE) is not scale(x, center = 1).
    _logical: bool = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_logical", isinstance(self.value, bool))

    def __str__(self) -> str:
        if isinstance(self.value, bool):
            return str(self.value).upper()
        return _quote(self.value, '"') if isinstance(self.value, str) else number_text(self.value)


@dataclass(frozen=True)
class Operation(Node):
    """An operator on one or two operands. Parentheses are the operator `(`, so that they print as typed."""

    operator: str
    operands: tuple[Node, ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return self.operands

    def __str__(self) -> str:
        if self.operator == "(":
            return f"({self.operands[0]})"
        if len(self.operands) == 1:
            return f"{self.operator}{self.operands[0]}"
        left, right = self.operands
        gap = "" if self.operator in _UNSPACED else " "
        return left.__str__() + gap + self.operator + gap + right.__str__()


@dataclass(frozen=True)
class Call(Node):
    """`function` is our name for it. `alias` is the name that was typed, where that is another, such as `np.log`."""

    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[str | None, ...]
    alias: str = field(default="", kw_only=True)

    @property
    def children(self) -> tuple[Node, ...]:
        return self.arguments

    def __str__(self) -> str:
        parts = (
            f"{quote_name(keyword)} = {argument}" if keyword else str(argument)
            for keyword, argument in zip(self.keywords, self.arguments, strict=True)
        )
        return f"{self.alias or self.function}({', '.join(parts)})"


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, left to right."""
    pending = [node]
    while pending:
        current = pending.pop()
        yield current
        pending.extend(reversed(current.children))


def column_names(*nodes: Node) -> tuple[str, ...]:
    """The columns that the expressions read, in order of appearance."""
    return tuple(dict.fromkeys(part.name for node in nodes for part in walk(node) if isinstance(part, Name)))


def rewrite(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """A copy of the tree in which `change` has replaced each outermost node that it answers for."""
    changed = change(node)
    if changed is not None:
        return changed
    children = tuple([rewrite(child, change) for child in node.children])
    if isinstance(node, Operation):
        return replace(node, operands=children)
    return replace(node, arguments=children) if isinstance(node, Call) else node


def unwrap(node: Node) -> Node:
    """The expression inside any parentheses and `I()`."""
    while (isinstance(node, Operation) and node.operator == "(") or (
        isinstance(node, Call) and node.function == "I" and len(node.arguments) == 1
    ):
        node = node.children[0]
    return node


def quote_name(name: str) -> str:
    return name if re.fullmatch(NAME, name) and name not in _RESERVED else _quote(name, "`")


def _quote(text: str, mark: str) -> str:
    text = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    for letter, character in ESCAPES.items():
        text = text.replace(character, "\\" + letter)
    return mark + text + mark


def number_text(value: float) -> str:
    """A number as R writes it: up to 15 digits, in scientific form where that is shorter."""
    if not math.isfinite(value):
        return "Inf" if value > 0 else "-Inf"
    mantissa, exponent = f"{value + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    fixed, scientific = f"{value + 0.0:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) else scientific
