"""Arithmetic that was written outside `I()`, where its operators would build terms instead."""

from collections.abc import Callable

from slopewise.errors import SlopewiseError, Span
from slopewise.formula.functions import makes_levels
from slopewise.formula.parser import parse, summands
from slopewise.formula.rewrites import SpellingError, as_typed, spliced
from slopewise.formula.tree import Call, Dot, Literal, Name, Node, Operation, column_names, walk

type IsText = Callable[[str], bool]

_PRODUCTS = ("*", "/", ":", "^")
_MEANINGS = {
    "*": "* crosses terms and does not multiply",
    "/": "/ nests one term in another and does not divide",
    ":": ": joins terms and takes no number",
    "^": "^ takes the order of interactions among several terms, and makes no power",
}


def require_terms(right: Node, is_text: IsText) -> None:
    """Refuse a right-hand side in which an operator would quietly do something other than its arithmetic."""
    parts = summands(right)
    for place, (sign, part) in enumerate(parts):
        slip = next((node for node in _operations(part) if _is_arithmetic(node)), None)
        if slip:
            readings = [_narrowest(slip, part), part.span] if slip.operator != ":" else []
            raise _refusal(f"In a formula, {_MEANINGS[slip.operator]}.", slip.span, readings, is_text)
        before = parts[place - 1][1] if place else None
        joined = [_from(before, part)] if isinstance(before, Name | Call) and parts[place - 1][0] == "+" else []
        if _is_number(part) and abs(_size(part)) not in (0, 1):
            raise _refusal(f"The number {part} is not a term.", part.span, joined, is_text)
        negated = part.operands[0] if isinstance(part, Operation) and part.operator == "-" else None
        removed = part if sign == "-" else negated
        if isinstance(removed, Name | Call) and not _is_met_elsewhere(removed, right):
            cause = f"In a formula, - removes a term, and this model has no {removed} to remove."
            raise _refusal(cause, removed.span, joined if sign == "-" else [part.span], is_text)


def _operations(node: Node) -> list[Operation]:
    """Those that build terms, outermost first. Inside a call, arithmetic is arithmetic."""
    found = [node] if isinstance(node, Operation) else []
    for operation in found:
        found += [operand for operand in operation.operands if isinstance(operand, Operation)]
    return found


def _leaves(node: Node) -> list[Node]:
    operands = [operand for operation in _operations(node) for operand in operation.operands] or [node]
    return [operand for operand in operands if not isinstance(operand, Operation)]


def _is_number(node: Node) -> bool:
    return all(isinstance(leaf, Literal) and not isinstance(leaf.value, str) for leaf in _leaves(node))


def _size(number: Node) -> float:
    return max(float(leaf.value) for leaf in _leaves(number) if isinstance(leaf, Literal))


def _is_arithmetic(node: Operation) -> bool:
    if node.operator not in _PRODUCTS:
        return False
    if node.operator != "^":
        return any(map(_is_number, node.operands))
    base, exponent = node.operands
    order = exponent.value if isinstance(exponent, Literal) else None
    if not (isinstance(order, float) and order.is_integer() and order >= 1):
        return True
    variables = [leaf for leaf in _leaves(base) if not isinstance(leaf, Literal)]
    return not variables or (order > 1 and len(variables) == 1 and variables != [Dot()])


def _is_met_elsewhere(variable: Node, right: Node) -> bool:
    leaves = _leaves(right)
    return Dot() in leaves or leaves.count(variable) > 1


def _from(first: Node, last: Node) -> Span | None:
    return Span(first.span.text, first.span.start, last.span.end) if first.span and last.span else None


def _narrowest(slip: Operation, part: Node) -> Span | None:
    """The least that can go inside `I()`. In `g * 1/x` that is `1/x`, though the tree holds `(g * 1)/x`."""
    if len(column_names(part)) < 2 and isinstance(part, Operation) and part.operator != "(":
        return part.span
    for node in _operations(part):
        if node.operator == "/" and node.operands[0] is slip and _is_number(slip.operands[1]):
            return _from(slip.operands[1], node)
    return slip.span


def _refusal(cause: str, span: Span | None, readings: list[Span | None], is_text: IsText) -> SlopewiseError:
    usable = [reading for reading in readings if reading and _can_be_wrapped(reading, is_text)]
    rewrites = {f"I({as_typed(reading)})": reading for reading in usable}
    advice = f"For the arithmetic, write {' or '.join(rewrites)}." if rewrites else "Arithmetic goes inside I()."
    buttons = {f"Use {text}": spliced(reading, text) for text, reading in rewrites.items()}
    return SpellingError(f"{cause} {advice}", span, buttons)


def _can_be_wrapped(reading: Span, is_text: IsText) -> bool:
    tree = parse(as_typed(reading))
    has_no_value = any(isinstance(node, Dot) for node in walk(tree)) or ":" in (o.operator for o in _operations(tree))
    has_text = any(is_text(leaf.name) if isinstance(leaf, Name) else makes_levels(leaf) for leaf in _leaves(tree))
    return bool(column_names(tree)) and not has_no_value and not has_text
