"""An expression's tree as code. Names and values only ever enter it through `column` and `text`, which quote them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar, Self

import numpy as np

from slopewise.formula.code import Code
from slopewise.formula.functions import bind
from slopewise.formula.tree import Call, Name, Node, Operation, column_names
from slopewise.tables.comparing import COMPARISONS
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.table import Table
from slopewise.tables.values import Category, Numbers, Value, as_category, date_text

_SIGN = 10


class Translation(ABC):
    """The rules that both languages share. The evaluator tells what kind of value each part has on these rows."""

    OPERATORS: ClassVar[Mapping[str, tuple[str, int]]]
    """Each operator's spelling, with its spaces, and its precedence."""
    CONSTANTS: ClassVar[Mapping[str, str]]

    def __init__(self, evaluator: Evaluator, helpers: set[str]) -> None:
        """`helpers` gathers the names of the functions that the script has to define."""
        self.evaluator, self.helpers = evaluator, helpers
        self._values: dict[Node, Value] = {}

    @abstractmethod
    def column(self, name: str) -> str: ...

    @abstractmethod
    def text(self, text: str) -> str: ...

    @abstractmethod
    def call(self, node: Call, arguments: dict[str, Node]) -> Code: ...

    @abstractmethod
    def among(self, subject: Code, members: list[str]) -> Code: ...

    @abstractmethod
    def whole_range(self, low: int, high: int) -> str: ...

    @abstractmethod
    def as_text(self, node: Node) -> Code: ...

    @abstractmethod
    def numeric(self, node: Node) -> Code: ...

    def value(self, node: Node) -> Value:
        if node not in self._values:
            self._values[node] = self.evaluator.value(node)
        return self._values[node]

    def kind(self, node: Node) -> str:
        value = self.value(node)
        return "category" if isinstance(value, Category) else value.kind

    def has_gaps(self, node: Node) -> bool:
        return bool(self.value(node).missing.any())

    def on(self, table: Table) -> Self:
        """The same language on another table. Both gather their helpers in one set."""
        return type(self)(Evaluator(table.column), self.helpers)

    def helper(self, name: str, *arguments: object) -> Code:
        self.helpers.add(name)
        return Code(f"{name}({', '.join(map(str, arguments))})")

    def code(self, node: Node) -> Code:
        value = self.value(node)
        if not column_names(node) and not (isinstance(node, Operation) and _is_ordinary(value)):
            return self.constant(value)
        if isinstance(node, Name):
            code = Code(self.column(node.name))
        elif isinstance(node, Call):
            code = self.call(node, bind(node))
        else:
            assert isinstance(node, Operation)
            code = self.operation(node)
        # For us the log of 0 is a gap, where both languages would carry on with an infinity.
        undefined = any(found.node == node for found in self.evaluator.undefined)
        return self.helper("finite", code) if undefined and isinstance(value, Numbers) else code

    def number(self, node: Node) -> Code:
        """For a place where a condition counts as 0 or 1."""
        return self.code(node)

    def constant(self, value: Value) -> Code:
        if isinstance(value, Category):
            return Code(self.text(value.levels[value.codes[0]]))
        number = float(value.values.flat[0])
        if value.kind == "logical" and not math.isnan(number):
            return Code(self.CONSTANTS[str(bool(number))])
        written = self.CONSTANTS.get(repr(abs(number)), repr(abs(number)).removesuffix(".0"))
        return Code(f"-{written}", _SIGN) if number < 0 else Code(written)

    def infix(self, operator: str, left: Code, right: Code) -> Code:
        spelling, precedence = self.OPERATORS[operator]
        strict = operator in ("^", *COMPARISONS)
        return Code(f"{left.within(precedence + strict)}{spelling}{right.within(precedence + 1)}", precedence)

    def operation(self, node: Operation) -> Code:
        operator, first, last = node.operator, node.operands[0], node.operands[-1]
        if operator == "(":
            return Code(f"({self.code(first)})")
        if operator == "!":
            spelling, precedence = self.OPERATORS["!"]
            return Code(spelling + self.code(first).within(precedence), precedence)
        if operator in ("&", "|"):
            return self.infix(operator, self.code(first), self.code(last))
        if operator == "%in%":
            subject = self.code(first) if self.kind(first) == "category" else self.number(first)
            return self.among(subject, self.members(last, first))
        if operator in COMPARISONS:
            return self.comparison(node)
        if len(node.operands) == 1:
            return Code(operator + self.number(first).within(_SIGN), _SIGN)
        a, b = self.number(first), self.number(last)
        code, exponent = self.infix(operator, a, b), self.value(last)
        if operator == "^" and self.has_gaps(node) and (column_names(last) or not _first(exponent)):
            # Both languages make 1 of a gap to the power 0, and of 1 to the power of a gap.
            return self.infix("+", code, self.infix("*", Code("0"), self.infix("+", a, b)))
        return code

    def comparison(self, node: Operation) -> Code:
        first, last = node.operands
        if not column_names(last):
            sides = self.compared(first), self.coerced(self.value(last), first)
        elif not column_names(first):
            sides = self.coerced(self.value(first), last), self.compared(last)
        elif "category" in (self.kind(first), self.kind(last)):
            sides = self.as_text(first), self.as_text(last)
        else:
            sides = self.number(first), self.number(last)
        return self.infix(node.operator, *sides)

    def compared(self, node: Node) -> Code:
        return self.code(node) if self.kind(node) == "category" else self.number(node)

    def coerced(self, constant: Value, other: Node) -> Code:
        """A constant as the kind of value that it is compared with."""
        kind = self.kind(other)
        if kind == "category" or isinstance(constant, Numbers):
            return self.constant(as_category(constant) if kind == "category" else constant)
        written = constant.levels[constant.codes[0]]
        if kind == "date":
            return self.helper("days", self.text(date_text(np.datetime64(written, "s").astype(np.int64) / 86400)))
        return self.constant(Numbers(np.array([written == "TRUE" if kind == "logical" else written], dtype=float)))

    def members(self, node: Node, other: Node) -> list[str]:
        written = []
        for member in self.evaluator.constants(node):
            count = len(member.missing)
            if isinstance(member, Numbers) and count > 1 and self.kind(other) != "category":
                written.append(self.whole_range(int(member.values.min()), int(member.values.max())))
            else:
                written += [self.coerced(member.take(np.array([place])), other).text for place in range(count)]
        return written

    def levels(self, node: Node) -> tuple[str, ...]:
        return as_category(self.value(node)).levels

    def baseline(self, node: Call) -> str:
        """The first level that a `relevel` leaves on these rows. The script's table may know no other."""
        category = as_category(self.value(node))
        return category.levels[int(np.argmax(category.counts > 0))]

    def labelling(self, node: Call) -> tuple[list[str], list[str]]:
        """A `factor`'s levels and their labels. A level that is neither typed nor in these rows is not named."""
        arguments, levels = bind(node), self.evaluator.listed_levels(node)
        labels = dict(zip(levels, self.evaluator.labels(node, levels), strict=True))
        if "levels" not in arguments:
            present = set(as_category(self.value(arguments["x"])).without_unused().levels)
            # Where levels share a label, the first of them set its place.
            places = {label: place for place, label in enumerate(self.levels(node))}
            levels = sorted((level for level in levels if level in present), key=lambda level: places[labels[level]])
        return list(levels), [labels[level] for level in levels]

    def setting(self, setting: bool | float) -> str:
        return self.constant(
            Numbers(np.array([float(setting)]), "logical" if isinstance(setting, bool) else "number")
        ).text


def _first(value: Value) -> float:
    return float(value.values.flat[0]) if isinstance(value, Numbers) else math.nan


def _is_ordinary(value: Value) -> bool:
    """Whether arithmetic such as 1/3 can be left for the script to do."""
    return isinstance(value, Numbers) and value.kind == "number" and abs(_first(value)) < 1e15
