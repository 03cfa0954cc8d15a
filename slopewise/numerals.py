"""A written number that keeps its value and its format, so that each output can spell it in its own notation."""

import math
from collections.abc import Callable
from typing import NamedTuple, Self

UNKNOWN = "NA"


class Notation(NamedTuple):
    minus: str
    less_than: str
    infinity: str
    power_of_ten: Callable[[int], str]
    """What follows the mantissa, given the exponent."""


SCREEN = Notation("−", "<", "∞", lambda exponent: f"e{'−' * (exponent < 0)}{abs(exponent)}")
CONSOLE = Notation("-", "<", "inf", lambda exponent: f"e{exponent:+03d}")
LATEX = Notation("$-$", r"\textless{}", r"$\infty$", lambda exponent: rf"${{}}\times 10^{{{exponent}}}$")


class Number(str):
    """As text, it is in the screen's notation. `spec` is a format of Python's, such as `,.2f`.

    A value below `floor` is written as that bound, as in < 0.001.
    """

    value: float
    spec: str
    floor: float

    def __new__(cls, value: float, spec: str, floor: float = -math.inf) -> Self:
        number = super().__new__(cls, _written(value, spec, floor, SCREEN))
        number.value, number.spec, number.floor = value, spec, floor
        return number

    def __reduce__(self) -> tuple[type[Self], tuple[float, str, float]]:
        return type(self), (self.value, self.spec, self.floor)

    def written_in(self, notation: Notation) -> str:
        return _written(self.value, self.spec, self.floor, notation)


def _written(value: float, spec: str, floor: float, notation: Notation) -> str:
    if math.isnan(value):
        return UNKNOWN
    if math.isinf(value):
        return notation.minus * int(value < 0) + notation.infinity
    if value < floor:
        return f"{notation.less_than} {_written(floor, 'g', -math.inf, notation)}"
    mantissa, _, exponent = format(value, spec).partition("e")
    return mantissa.replace("-", notation.minus) + (notation.power_of_ten(int(exponent)) if exponent else "")


def p_value(p: float, as_in_r: bool = False) -> Number:
    """To three decimals, down to 0.001. R's `summary()` gives three significant figures, down to 2e-16."""
    return Number(p, ".3g", floor=2e-16) if as_in_r else Number(p, ".3f", floor=0.001)
