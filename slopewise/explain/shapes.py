"""The shape that a formula gives one number: straight, logged or curved, and where it breaks."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from slopewise.explain.contrasts import Settings, rows_at
from slopewise.formula.bases import basis_shape
from slopewise.formula.functions import bind
from slopewise.formula.tree import Call, Literal, Name, Node, Operation, column_names, unwrap, walk
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.tables.comparing import COMPARISONS
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.values import Category

_HALVINGS = 60
_GRID = 2001


class Shape(Enum):
    STEPS = auto()
    STRAIGHT = auto()
    LOGGED = auto()
    CURVED = auto()


def shape_of(fit: Fit, name: str) -> Shape:
    """Between its jumps, if it has any. A slope that differs from one piece to the next is CURVED."""
    return _sum(_product([_shape(variable, name) for variable in term]) for term in fit.formula.terms) or Shape.STEPS


def _shape(node: Node, name: str) -> Shape | None:
    """None where the expression does not use the number."""
    node = unwrap(node)
    if name not in column_names(node):
        return None
    if _is_switch(node):
        return Shape.STEPS
    match node:
        case Name():
            return Shape.STRAIGHT
        case Operation("+" | "-" | "&" | "|" | "!", operands):
            return _sum(_shape(operand, name) for operand in operands)
        case Operation("*", operands):
            return _product([_shape(operand, name) for operand in operands])
        case Operation("/", (top, bottom)) if name not in column_names(bottom):
            return _shape(top, name)
        case Call(function) if function in ("factor", "relevel") or basis_shape(node) == "line":
            return _shape(bind(node)["x"], name)
        case Call("log" | "log2" | "log10") if unwrap(bind(node)["x"]) == Name(name):
            return Shape.LOGGED
    return Shape.CURVED


def _sum(shapes: Iterable[Shape | None]) -> Shape | None:
    found = set(shapes) - {None}
    smooth = found - {Shape.STEPS} or found
    return Shape.CURVED if len(smooth) > 1 else next(iter(smooth), None)


def _product(shapes: list[Shape | None]) -> Shape | None:
    found = [shape for shape in shapes if shape]
    return _sum(found) if len(found) < 2 or set(found) == {Shape.STEPS} else Shape.CURVED


def _is_switch(node: Node) -> bool:
    compares = isinstance(node, Operation) and node.operator in (*COMPARISONS, "%in%")
    return compares or basis_shape(node) == "steps"


def constants(variables: Iterable[Node]) -> list[float]:
    """The numbers that are written in these variables."""
    nodes = (node for variable in variables for node in walk(variable))
    return [node.value for node in nodes if isinstance(node, Literal) and isinstance(node.value, float)]


@dataclass(frozen=True)
class Break:
    """A condition or an interval changes between two values that are all but equal."""

    below: float
    above: float
    jumps: bool
    """False at a bend, such as that of `I((x - 3) * (x > 3))`."""


def switches_on(fit: Fit, name: str) -> list[Node]:
    """The conditions and intervals that a number appears in. Without any, the model has no break in it."""
    nodes = dict.fromkeys(node for variable in fit.formula.variables for node in walk(variable))
    return [node for node in nodes if _is_switch(node) and name in column_names(node)]


def breaks(fit: Fit, x: NumberPredictor, others: Settings) -> list[Break]:
    """Those inside the range of `x`, in order."""
    switches = switches_on(fit, x.name)
    if not switches:
        return []

    def states(at: np.ndarray) -> np.ndarray:
        columns = fit.profile.columns({**others, x.name: at})
        values = map(Evaluator(lambda name, _: columns[name], dict(fit.design.learnt)).value, switches)
        return np.array([v.codes if isinstance(v, Category) else np.nan_to_num(v.values, nan=-1) for v in values])

    # The written numbers and the data's own values find x == 3, which an even grid would step over.
    grid = np.concatenate([np.linspace(*x.range, _GRID), constants(switches), x.values[:: len(x.values) // _GRID + 1]])
    grid = np.unique(grid.clip(*x.range))
    changes = np.flatnonzero(np.diff(states(grid)).any(axis=0))
    if not len(changes):
        return []
    below, above = grid[changes], grid[changes + 1]
    before = states(below)
    for _ in range(_HALVINGS):
        middle = (below + above) / 2
        same = (states(middle) == before).all(axis=0)
        below, above = np.where(same, middle, below), np.where(same, above, middle)
    steps = rows_at(fit, {**others, x.name: above}) - rows_at(fit, {**others, x.name: below})
    jumps = (np.abs(steps) > 1e-7 * fit.column_spreads).any(axis=1)
    return list(map(Break, below.tolist(), above.tolist(), jumps.tolist(), strict=True))


def pieces(x: NumberPredictor, found: list[Break]) -> list[tuple[float, float]]:
    """The stretches of the range between breaks, without any that is a single point."""
    starts, ends = [x.range[0], *(at.above for at in found)], [*(at.below for at in found), x.range[1]]
    return [(low, high) for low, high in zip(starts, ends, strict=True) if high - low > 1e-9 * np.ptp(x.range)]
