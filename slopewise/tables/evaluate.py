"""Work out an expression's value on a table's rows, by walking its tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from slopewise.counting import elided
from slopewise.errors import SlopewiseError, Span
from slopewise.formula.bases import BASES
from slopewise.formula.bases.definition import Basis, Learnt, Levels
from slopewise.formula.functions import bind, transform_of
from slopewise.formula.rewrites import SpellingError, misspelt
from slopewise.formula.tree import Call, Literal, Name, Node, Operation, column_names
from slopewise.tables.baselines import baseline_rewrites, missing_baseline
from slopewise.tables.comparing import COMPARISONS, compare, is_among
from slopewise.tables.memory import require_memory
from slopewise.tables.values import Category, Numbers, Value, as_category, has_distinct, level_text

_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}

Columns = Callable[[str, Span | None], Value]


@dataclass(frozen=True, eq=False)
class Undefined:
    """Rows that have values, but on which `node` has none, such as the log of 0."""

    node: Node
    rows: np.ndarray
    """A mask, (n,)."""
    reason: str
    domain: str
    """A filter that keeps the other rows."""


@dataclass
class Evaluator:
    """Bases are learnt from these rows unless `learnt` already holds them.

    A row on which an expression is undefined becomes a gap, and is listed in `undefined`.
    """

    columns: Columns
    learnt: dict[Node, Learnt] = field(default_factory=dict)
    undefined: list[Undefined] = field(default_factory=list)
    releveling: bool = True
    """Off for new rows, which are matched to the fit's levels by name and may lack the baseline."""

    def value(self, node: Node) -> Value:
        with np.errstate(all="ignore"):
            match node:
                case Name(name):
                    column = self.columns(name, node.span)
                    return self.finite(node, column, f"{node} is infinite") if isinstance(column, Numbers) else column
                case Literal(str(text)):
                    return Category(np.zeros(1, np.int32), (text,))
                case Literal(value):
                    return Numbers(np.array([value], dtype=float), "logical" if isinstance(value, bool) else "number")
                case Operation():
                    return self.operation(node)
                case Call():
                    return self.call(node)
        raise SlopewiseError("A dot stands for the other columns only as a term of its own.", span=node.span)

    def numbers(self, node: Node) -> np.ndarray:
        value = self.value(node)
        if isinstance(value, Category):
            raise SlopewiseError(f"{node} is text, and this needs numbers. Use a numeric column.", span=node.span)
        if value.values.ndim > 1:
            raise SlopewiseError(f"{node} makes several columns, so it cannot be used here.", span=node.span)
        return value.values

    def condition(self, node: Node) -> np.ndarray:
        """1 where it holds, 0 where it does not, and NaN where that is unknown."""
        value = self.value(node)
        if not (isinstance(value, Numbers) and value.kind == "logical"):
            raise SlopewiseError(
                f'{node} is not a condition. Write a comparison, such as x > 0 or group == "a".', span=node.span
            )
        return value.values

    def single(self, node: Node) -> Value:
        """A value of one column. `numbers` refuses one of several, such as poly(x, 2)."""
        value = self.value(node)
        return Numbers(self.numbers(node)) if isinstance(value, Numbers) and value.values.ndim > 1 else value

    def constants(self, node: Node) -> list[Value]:
        """The members of `c(...)`, of a range `1:5`, or a lone constant."""
        if column_names(node):
            raise SlopewiseError(f"This needs fixed values, not the column {column_names(node)[0]}.", span=node.span)
        if isinstance(node, Operation) and node.operator == ":":
            first, last = (self.whole(end, -(10**6), 10**6) for end in node.operands)
            return [Numbers(np.linspace(first, last, abs(last - first) + 1).round())]
        if isinstance(node, Call) and node.function == "c":
            return [member for argument in node.arguments for member in self.constants(argument)]
        return [self.single(node)]

    def fixed_numbers(self, node: Node) -> list[float]:
        return [float(each) for member in self.constants(node) if isinstance(member, Numbers) for each in member.values]

    def texts(self, node: Node) -> list[str]:
        """Fixed values, each as the name of a level."""
        members = map(as_category, self.constants(node))
        return [member.levels[code] for member in members for code in member.codes if code >= 0]

    def setting(self, node: Node) -> bool | float:
        """TRUE, FALSE or a fixed number."""
        number = np.nan if column_names(node) else float(self.numbers(node)[0])
        if not np.isfinite(number):
            raise SlopewiseError("This has to be TRUE, FALSE or a fixed number.", span=node.span)
        value = self.value(node)
        return bool(number) if isinstance(value, Numbers) and value.kind == "logical" else number

    def switch(self, node: Node | None, default: bool) -> bool:
        if node and self.setting(node) not in (0, 1):
            raise SlopewiseError("This has to be TRUE or FALSE.", span=node.span)
        return bool(self.setting(node)) if node else default

    def whole(self, node: Node, low: int, high: int) -> int:
        number = np.nan if column_names(node) else float(self.numbers(node)[0])
        if not (number.is_integer() and low <= number <= high):
            raise SlopewiseError(f"This has to be a whole number from {low:,} to {high:,}.", span=node.span)
        return int(number)

    def finite(self, node: Node, result: Numbers, reason: str, *inputs: np.ndarray, domain: str = "") -> Numbers:
        """Set non-finite results to NaN and list them in `undefined`, except where one of the `inputs` was missing."""
        if result.complete or not column_names(node):
            return result
        bad = np.isinf(result.values) if isinstance(node, Name) else ~np.isfinite(result.values)
        for values in inputs:
            bad &= ~np.isnan(values)
        if not bad.any():
            return result
        self.undefined.append(Undefined(node, bad, reason, domain or f"is.finite({node})"))
        return Numbers(np.where(bad, np.nan, result.values), result.kind)

    def operation(self, node: Operation) -> Value:
        operator, first, last = node.operator, node.operands[0], node.operands[-1]
        if operator == "(":
            return self.value(first)
        if operator == "!":
            return Numbers(1 - self.condition(first), "logical")
        if operator in ("&", "|"):
            a, b = self.condition(first), self.condition(last)
            # Three-valued logic, as in R: TRUE decides | and FALSE decides &, even beside NA.
            decisive = float(operator == "|")
            return Numbers(np.where((a == decisive) | (b == decisive), decisive, (a + b) / 2), "logical")
        if operator == "%in%":
            return is_among(self.single(first), self.constants(last), node)
        if operator in COMPARISONS:
            return compare(self.single(first), self.single(last), node)
        if len(node.operands) == 1:
            return Numbers(-self.numbers(first) if operator == "-" else self.numbers(first))
        if operator not in (*_ARITHMETIC, "^"):
            raise SlopewiseError(f"{operator} cannot be used inside an expression.", span=node.span)
        a, b = self.numbers(first), self.numbers(last)
        if operator == "/":
            return self.finite(node, Numbers(a / b), f"{last} is 0", a, b, domain=f"{last} != 0")
        result = _power(a, b) if operator == "^" else _ARITHMETIC[operator](a, b)
        return self.finite(node, Numbers(result), "the result is not a finite number", a, b)

    def call(self, node: Call) -> Value:
        arguments = bind(node)
        name, x = node.function, arguments["x"]
        if name == "I":
            return self.value(x)
        if name == "factor":
            return self.factor(node, x) if len(arguments) > 1 else as_category(self.single(x))
        if name == "relevel":
            return self.relevel(node, x, arguments["ref"]) if self.releveling else as_category(self.single(x))
        if name in ("is.na", "is.finite"):
            missing = self.value(x).missing
            return Numbers((missing if name == "is.na" else ~missing).astype(float), "logical")
        values = self.numbers(x)
        if transform := transform_of(node):
            reason, domain = f"{x} is {transform.outside}", transform.domain.format(x)
            return self.finite(node, Numbers(transform.apply(values)), reason, values, domain=domain)
        if name == "abs":
            return Numbers(np.abs(values))
        return self.expand(node, x, values)

    def basis(self, node: Call) -> Basis:
        """The call's settings, with whatever it has learnt so far."""
        return cast(Basis, self.learnt.get(node) or BASES[node.function].read(bind(node), self))

    def expand(self, node: Call, x: Node, values: np.ndarray) -> Value:
        """Apply a basis to `values`, (n,), first learning it from them if it has not been learnt."""
        basis = self.basis(node)
        if basis.width > 1:
            require_memory(values.nbytes * (basis.width + 4), str(node))
        if node not in self.learnt and basis.distinct_needed:
            present = values[~np.isnan(values)]
            if not has_distinct(present, basis.distinct_needed):
                raise SlopewiseError(
                    f"{node} needs {basis.distinct_needed} different values, "
                    f"and these rows have {len(np.unique(present))}. Use a simpler term, or more rows.",
                    span=node.span,
                )
            basis = self.learnt[node] = basis.learn(present)
        applied, levels = basis.apply(values), basis.levels
        result = Category(applied, levels).relabel(self.labels(node, levels)) if levels else Numbers(applied)
        if not result.complete and (undefined := result.missing & ~np.isnan(values)).any():
            reason, domain = basis.why_undefined(x)
            self.undefined.append(Undefined(node, undefined, reason, domain or f"is.finite({node})"))
        return result

    def labels(self, node: Call, levels: Sequence[str]) -> list[str]:
        given = bind(node).get("labels")
        labels = self.texts(given) if given else list(levels)
        if len(labels) != len(levels):
            some = elided(levels, 8)
            raise SlopewiseError(f"Give one label for each of the {len(levels):,} levels: {some}.", span=node.span)
        return labels

    def listed_levels(self, node: Call) -> Sequence[str]:
        """The levels that a `factor` with arguments keeps, in its order and before any labels."""
        arguments = bind(node)
        if "levels" in arguments:
            levels = self.texts(arguments["levels"])
            if not levels or len(set(levels)) < len(levels):
                raise SlopewiseError("List each level once.", span=arguments["levels"].span)
            return levels
        if node not in self.learnt:
            self.learnt[node] = Levels(as_category(self.single(arguments["x"])).without_unused().levels)
        return cast(Levels, self.learnt[node]).names

    def factor(self, node: Call, x: Node) -> Category:
        category, levels = as_category(self.single(x)), self.listed_levels(node)
        result, labels = category.recode(levels), self.labels(node, levels)
        unlisted = result.missing & ~category.missing
        if unlisted.any():
            first = Literal(category.levels[category.codes[unlisted.argmax()]])
            kept = ", ".join(str(Literal(level)) for level in levels if level in category.levels)
            domain = f"{f'({x})' if isinstance(x, Operation) else x} %in% c({kept})"
            self.undefined.append(
                Undefined(node, unlisted, f"{x} has a level that is not listed, such as {first}", domain)
            )
        return result.relabel(labels)

    def relevel(self, node: Call, x: Node, ref: Node) -> Category:
        category = as_category(self.single(x))
        if isinstance(ref, Name):
            meant = Literal(ref.name)
            raise misspelt(f"Put the baseline level in quotes, as in ref = {meant}.", ref.span, meant)
        if not isinstance(ref, Literal):
            raise SlopewiseError("The baseline has to be one level, in quotes.", span=ref.span)
        first = level_text(ref.value)
        # As in R, a number is a level's position.
        if isinstance(ref.value, float) and ref.value.is_integer() and 1 <= ref.value <= len(category.levels):
            named, first = first, category.levels[int(ref.value) - 1]
            if named != first and named in category.levels:
                raise SpellingError(
                    f'{ref} may be the level "{named}", or the level in that position, "{first}". Put it in quotes.',
                    ref.span,
                    baseline_rewrites(node, [named, first], category.levels),
                )
        if first not in category.levels:
            raise missing_baseline(node, first, category)
        return category.recode([first, *(level for level in category.levels if level != first)])


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    # A scalar exponent lets numpy square by multiplying. NaN ^ 0 would be 1, and a gap has to stay a gap.
    raised = base ** (float(exponent[0]) if len(exponent) == 1 else exponent)
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, raised)
