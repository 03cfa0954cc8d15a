"""Expressions in an exported script, and what a function's R or Python spelling may ask of the script."""

from dataclasses import dataclass
from typing import Protocol

from slopewise.formula.tree import Node

TIGHTEST = 20


@dataclass(frozen=True)
class Code:
    text: str
    precedence: int = TIGHTEST
    """Of its outermost operator."""

    def __str__(self) -> str:
        return self.text

    def within(self, precedence: int = TIGHTEST) -> str:
        """As the operand of an operator with this precedence: in parentheses, if it needs them."""
        return self.text if self.precedence >= precedence else f"({self.text})"


class Script(Protocol):
    """A translation into one language. Users' text may enter a spelling only through these, which quote it."""

    def code(self, node: Node) -> Code: ...

    def numeric(self, node: Node) -> Code:
        """With a condition converted to 0 or 1."""

    def text(self, text: str) -> str: ...

    def setting(self, setting: bool | float) -> str: ...

    def members(self, node: Node, other: Node) -> list[str]:
        """The constants in `node`, each as the kind of value that `other` has."""

    def infix(self, operator: str, left: Code, right: Code) -> Code: ...

    def helper(self, name: str, *arguments: object) -> Code:
        """A call of a function that the script then defines."""

    def has_gaps(self, node: Node) -> bool: ...
