"""The table of functions that formulas and filters may call."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.formula.tree import Call, Node

Elementwise = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Transform:
    """A rising function of one number. In the spellings, `{}` stands for the argument."""

    name: str
    apply: Elementwise
    inverse: Elementwise
    slope: Elementwise
    python: str
    r: str
    domain: str = "is.finite({})"
    outside: str = "too large"


TRANSFORMS = {
    transform.name: transform
    for transform in (
        Transform("log", np.log, np.exp, lambda x: 1 / x, "np.log({})", "log({})", "{} > 0", "0 or less"),
        Transform(
            "log2", np.log2, np.exp2, lambda x: 1 / (x * np.log(2)),
            "np.log2({})", "log2({})", "{} > 0", "0 or less",
        ),
        Transform(
            "log10", np.log10, lambda z: 10**z, lambda x: 1 / (x * np.log(10)),
            "np.log10({})", "log10({})", "{} > 0", "0 or less",
        ),
        Transform(
            "log1p", np.log1p, np.expm1, lambda x: 1 / (1 + x),
            "np.log1p({})", "log1p({})", "{} > -1", "-1 or less",
        ),
        Transform("exp", np.exp, lambda z: np.log(np.maximum(z, 0)), np.exp, "np.exp({})", "exp({})"),
        Transform(
            "sqrt", np.sqrt, lambda z: np.maximum(z, 0) ** 2, lambda x: 0.5 / np.sqrt(x),
            "np.sqrt({})", "sqrt({})", "{} >= 0", "negative",
        ),
        Transform(
            "cbrt", np.cbrt, lambda z: z**3, lambda x: 1 / (3 * np.cbrt(x) ** 2),
            "np.cbrt({})", "sign({0}) * abs({0})^(1/3)",
        ),
    )
}  # fmt: skip

# Each function's parameters, in R's order. Those with a ? may be left out.
SIGNATURES = dict.fromkeys((*TRANSFORMS, "I", "abs", "center", "scale", "factor", "is.na", "is.finite"), ("x",)) | {
    "poly": ("x", "degree?", "raw?"),
    "relevel": ("x", "ref"),
    "cut": ("x", "breaks"),
}


def bind(call: Call) -> dict[str, Node]:
    """A call's arguments by parameter name."""
    if call.function not in SIGNATURES:
        hint = did_you_mean(call.function, SIGNATURES) or f" The functions are {', '.join(SIGNATURES)}."
        raise SlopewiseError(f"There is no function called {call.function}.{hint}", span=call.span)
    signature = SIGNATURES[call.function]
    parameters = [parameter.rstrip("?") for parameter in signature]
    pairs = list(zip(call.keywords, call.arguments, strict=True))
    bound = {keyword: argument for keyword, argument in pairs if keyword}
    free = [parameter for parameter in parameters if parameter not in bound]
    bound |= dict(zip(free, (argument for keyword, argument in pairs if not keyword), strict=False))
    required = {parameter for parameter in signature if not parameter.endswith("?")}
    if len(bound) != len(pairs) or not required <= set(bound) <= set(parameters):
        raise SlopewiseError(f"Write this as {call.function}({', '.join(parameters)}).", span=call.span)
    return bound
