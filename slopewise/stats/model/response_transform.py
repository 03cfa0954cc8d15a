"""The way back from a transformed response to its own units."""

from dataclasses import dataclass

import numpy as np

from slopewise.formula.functions import Elementwise, bind, transform_of
from slopewise.formula.tree import Call, Node, Operation, column_names, unwrap
from slopewise.stats.model.frame import ModelFrame
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.magnitudes import is_safe_to_square


@dataclass(frozen=True)
class _Layer:
    """One monotone function around the response. `slope` takes the values inside it."""

    inner: Node
    inverse: Elementwise
    slope: Elementwise
    linear: bool = False


class ResponseTransform:
    """Peels monotone functions off the response, down to `own`: `log(price + 1)` is a scale for `price`."""

    def __init__(self, frame: ModelFrame) -> None:
        self._evaluator = Evaluator(lambda name, _: frame.column(name), dict(frame.design.learnt))
        self._layers: list[_Layer] = []
        self.own = unwrap(frame.design.formula.response)
        # Errors are squared in the response's own units, so those stop short of any that a fit would refuse.
        while (layer := self._outer_layer(self.own)) and is_safe_to_square(self._evaluator.numbers(layer.inner)):
            self._layers.append(layer)
            self.own = unwrap(layer.inner)
        self.values = self._evaluator.numbers(self.own) if self._layers else frame.y
        """The response in its own units, on the used rows."""

    @property
    def transformed(self) -> bool:
        return bool(self._layers)

    @property
    def curved(self) -> bool:
        """Whether any of the functions is not linear."""
        return not all(layer.linear for layer in self._layers)

    def to_own(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            for layer in self._layers:
                values = layer.inverse(values)
        return values

    def log_jacobian(self) -> float:
        """What to add to the log-likelihood to put it on the response's own scale. Infinite where that fails."""
        with np.errstate(all="ignore"):
            slopes = (layer.slope(self._evaluator.numbers(layer.inner)) for layer in self._layers)
            return float(sum(np.log(np.abs(slope)).sum() for slope in slopes))

    def _outer_layer(self, node: Node) -> _Layer | None:
        match node:
            case Call() if transform := transform_of(node):
                return _Layer(bind(node)["x"], transform.inverse, transform.slope)
            case Call() if (basis := self._evaluator.learnt.get(node)) and basis.centre_and_spread:
                centre, spread = basis.centre_and_spread
                return _linear(bind(node)["x"], 1 / spread, -centre / spread)
            case Operation("-", (inner,)):
                return _linear(inner, -1, 0)
            case Operation("+" | "-" | "*" | "/" | "^" as operator, (left, right)):
                if not column_names(right):
                    return self._constant_on_right(left, operator, float(self._evaluator.numbers(right)[0]))
                if not column_names(left):
                    return self._constant_on_left(float(self._evaluator.numbers(left)[0]), operator, right)
        return None

    def _constant_on_right(self, inner: Node, operator: str, k: float) -> _Layer | None:
        if operator == "^":
            return self._power(inner, 1, k)
        return _linear(inner, *{"+": (1, k), "-": (1, -k), "*": (k, 0), "/": (1 / (k or 1), 0)}[operator])

    def _constant_on_left(self, k: float, operator: str, inner: Node) -> _Layer | None:
        if operator == "/":
            return self._power(inner, k, -1)
        return None if operator == "^" else _linear(inner, *{"+": (1, k), "-": (-1, k), "*": (k, 0)}[operator])

    def _power(self, inner: Node, times: float, power: float) -> _Layer | None:
        # A power is one-to-one only on values of one sign.
        if self._evaluator.numbers(inner).min() < 0:
            return None
        return _Layer(
            inner, lambda z: np.maximum(z / times, 0) ** (1 / power), lambda x: times * power * x ** (power - 1)
        )


def _linear(inner: Node, times: float, plus: float) -> _Layer:
    return _Layer(inner, lambda z: (z - plus) / times, lambda x: np.full(len(x), times), linear=True)
