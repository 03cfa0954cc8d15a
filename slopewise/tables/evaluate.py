"""Work out an expression's value on a table's rows, by walking its tree."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import cast

import numpy as np

from slopewise.errors import SlopewiseError, Span, did_you_mean
from slopewise.formula.functions import TRANSFORMS, bind
from slopewise.formula.tree import Call, Literal, Name, Node, Operation, column_names
from slopewise.tables.bases import Basis, Intervals, OrthogonalPolynomial, Standardising, has_distinct
from slopewise.tables.comparing import COMPARISONS, compare, is_among
from slopewise.tables.memory import require_memory
from slopewise.tables.values import Category, Numbers, Value, as_category, level_text

MAX_DEGREE = 25
MAX_INTERVALS = 1000
_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}

Columns = Callable[[str, Span | None], Value]


@dataclass(frozen=True, eq=False)
class Undefined:
    """Rows that have values, but on which `node` has none, such as the log of 0."""

    node: Node
    rows: np.ndarray
    reason: str
    domain: str


@dataclass
class Evaluator:
    """Bases are learnt from these rows unless `learnt` already holds them. Undefined rows become gaps, on record."""

    columns: Columns
    learnt: dict[Node, Basis] = field(default_factory=dict)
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
        value = self.value(node)
        return Numbers(self.numbers(node)) if isinstance(value, Numbers) and value.values.ndim > 1 else value

    def constants(self, node: Node) -> list[Value]:
        """The members of `c(...)`, of a range `1:5`, or a lone constant."""
        if column_names(node):
            raise SlopewiseError(f"This needs fixed values, not the column {column_names(node)[0]}.", span=node.span)
        if isinstance(node, Operation) and node.operator == ":":
            low, high = sorted(self.whole(end, -(10**6), 10**6) for end in node.operands)
            return [Numbers(np.arange(low, high + 1.0))]
        if isinstance(node, Call) and node.function == "c":
            return [member for argument in node.arguments for member in self.constants(argument)]
        return [self.single(node)]

    def whole(self, node: Node, low: int, high: int) -> int:
        number = np.nan if column_names(node) else float(self.numbers(node)[0])
        if not (number.is_integer() and low <= number <= high):
            raise SlopewiseError(f"This has to be a whole number from {low:,} to {high:,}.", span=node.span)
        return int(number)

    def finite(self, node: Node, result: Numbers, reason: str, *inputs: np.ndarray, domain: str = "") -> Numbers:
        """Turn the values that are undefined, rather than missing, into recorded gaps."""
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
            return as_category(self.single(x))
        if name == "relevel":
            return self.relevel(x, arguments["ref"]) if self.releveling else as_category(self.single(x))
        if name in ("is.na", "is.finite"):
            missing = self.value(x).missing
            return Numbers((missing if name == "is.na" else ~missing).astype(float), "logical")
        values = self.numbers(x)
        if name in TRANSFORMS:
            transform = TRANSFORMS[name]
            reason, domain = f"{x} is {transform.outside}", transform.domain.format(x)
            return self.finite(node, Numbers(transform.apply(values)), reason, values, domain=domain)
        if name == "abs":
            return Numbers(np.abs(values))
        if name == "poly":
            return self.polynomial(node, values, arguments)
        if name == "cut":
            return self.cut(node, values, arguments["breaks"])
        basis = self.learn(node, values, 2, lambda v: Standardising(v.mean(), v.std(ddof=1) if name == "scale" else 1))
        return Numbers(basis.apply(values))

    def learn[B: Basis](self, node: Call, values: np.ndarray, distinct: int, how: Callable[[np.ndarray], B]) -> B:
        if node not in self.learnt:
            present = values[~np.isnan(values)]
            if not has_distinct(present, distinct):
                raise SlopewiseError(
                    f"{node} needs {distinct} different values, and these rows have {len(np.unique(present))}. "
                    "Use a simpler term, or more rows.",
                    span=node.span,
                )
            self.learnt[node] = how(present)
        return cast(B, self.learnt[node])

    def polynomial(self, node: Call, values: np.ndarray, arguments: dict[str, Node]) -> Numbers:
        degree = self.whole(arguments["degree"], 1, MAX_DEGREE) if "degree" in arguments else 1
        require_memory(values.nbytes * (degree + 4), str(node))
        if self.whole(arguments.get("raw", Literal(False)), 0, 1):
            top = self.finite(node, Numbers(values**degree), "the power is too large", values)
            return Numbers(np.array([np.where(top.missing, np.nan, values**k) for k in range(1, degree + 1)]))
        basis = self.learn(node, values, degree + 1, lambda v: OrthogonalPolynomial.learn(v, degree))
        return Numbers(basis.apply(values))

    def cut(self, node: Call, values: np.ndarray, breaks: Node) -> Category:
        ends = [end for member in self.constants(breaks) if isinstance(member, Numbers) for end in member.values]
        if len(ends) == 1:
            count = self.whole(breaks, 2, MAX_INTERVALS)
            intervals = self.learn(node, values, 2, lambda v: Intervals.learn(v, count))
        elif 2 < len(set(ends)) == len(ends) <= MAX_INTERVALS and not np.isnan(ends).any():
            intervals = Intervals(tuple(sorted(map(float, ends))))
        else:
            raise SlopewiseError("Give a number of intervals, or their ends, as in c(0, 10, 20).", span=breaks.span)
        result = intervals.apply(values)
        outside = result.missing & ~np.isnan(values)
        if outside.any():
            x, low, high = bind(node)["x"], Literal(intervals.breaks[0]), Literal(intervals.breaks[-1])
            self.undefined.append(
                Undefined(node, outside, f"{x} is outside the intervals", f"{x} > {low} & {x} <= {high}")
            )
        return result

    def relevel(self, x: Node, ref: Node) -> Category:
        category = as_category(self.single(x))
        if not isinstance(ref, Literal):
            raise SlopewiseError(f'Put the baseline level in quotes, as in ref = "{ref}".', span=ref.span)
        first = level_text(ref.value)
        # As in R, a number is a level's position.
        if isinstance(ref.value, float) and ref.value.is_integer() and 1 <= ref.value <= len(category.levels):
            first = category.levels[int(ref.value) - 1]
        if first not in category.levels:
            hint = did_you_mean(first, category.levels[:1000])
            raise SlopewiseError(f'{x} has no level "{first}" in these rows.{hint}', span=ref.span)
        return category.recode([first, *(level for level in category.levels if level != first)])


def _power(base: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    # A scalar exponent lets numpy square by multiplying. NaN ^ 0 would be 1, and a gap has to stay a gap.
    raised = base ** (float(exponent[0]) if len(exponent) == 1 else exponent)
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, raised)
