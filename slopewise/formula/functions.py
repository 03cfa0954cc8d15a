"""The table of functions that formulas and filters may call."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from slopewise.errors import SlopewiseError, nearest
from slopewise.formula.rewrites import as_typed, misspelt
from slopewise.formula.tree import Call, Literal, Name, Node, Operation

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

NAMED_LOGS = {"log": math.e, "log2": 2.0, "log10": 10.0}

# Each function's parameters, in R's order. Those with a ? may be left out.
SIGNATURES = dict.fromkeys((*TRANSFORMS, "I", "abs", "center", "is.na", "is.finite"), ("x",)) | {
    "log": ("x", "base?"),
    "scale": ("x", "center?", "scale?"),
    "factor": ("x", "levels?", "labels?"),
    "poly": ("x", "degree?", "raw?"),
    "relevel": ("x", "ref"),
    "cut": ("x", "breaks", "labels?", "include.lowest?", "right?", "dig.lab?"),
}
SWITCHES = ("raw", "center", "scale", "right", "include.lowest", "labels")
"""The parameters that take TRUE or FALSE."""

ALIASES = {
    **{f"{module}.{name}": name for module in ("np", "numpy", "math") for name in (*TRANSFORMS, "abs")},
    **dict.fromkeys(("as.factor", "C"), "factor"),
    **dict.fromkeys(("np.isnan", "pd.isna", "pd.isnull"), "is.na"),
    "np.isfinite": "is.finite",
    "ln": "log",
}
# Functions of R and patsy that are a few letters from one of ours, and are no slip for it.
_OTHERS = {"logit", "logb", "plogis", "qlogis", "polym", "is.nan", "is.null", "is.infinite", "is.factor", "pexp"}
_OTHERS |= {"qcut", "rescale", "levels", "bs"}


def bind(call: Call) -> dict[str, Node]:
    """A call's arguments by parameter name."""
    if call.function not in SIGNATURES:
        raise _unknown_function(call)
    name, signature = call.alias or call.function, SIGNATURES[call.function]
    parameters = [parameter.rstrip("?") for parameter in signature]
    pairs = list(zip(call.keywords, call.arguments, strict=True))
    if call.alias == "C" and None in call.keywords[1:]:
        raise SlopewiseError(
            "Each level is compared with a baseline, and no other contrasts can be asked for.", span=call.span
        )
    bound = {keyword: argument for keyword, argument in pairs if keyword}
    free = [parameter for parameter in parameters if parameter not in bound]
    bound |= dict(zip(free, (argument for keyword, argument in pairs if not keyword), strict=False))
    lacking = [parameter for parameter in signature if not parameter.endswith("?") and parameter not in bound]
    if unknown := [keyword for keyword in bound if keyword not in parameters]:
        problem = f"has no argument called {unknown[0]} here"
    elif len(bound) != len(pairs):
        problem = "has an argument too many"
    elif lacking:
        problem = f"needs its argument {lacking[0]}"
    else:
        return bound
    raise SlopewiseError(f"{name} {problem}. It takes {', '.join(parameters)}.", span=call.span)


def _unknown_function(call: Call) -> SlopewiseError:
    name = call.function
    problem = f"There is no function called {name}."
    match name, call.arguments:
        case "Q", (Literal(str(column)),):
            return misspelt(f"{problem} Write the name as {Name(column)}.", call.span, Name(column))
        case ("np.square", (x,)) | ("np.power" | "pow", (x, _)):
            power = call.arguments[1] if len(call.arguments) > 1 else Literal(2.0)
            meant = f"I({'^'.join(f'({n})' if isinstance(n, Operation) else str(n) for n in (x, power))})"
            return misspelt(f"{problem} Write {meant}.", call.span, meant)
    is_real = name in _OTHERS or name.removeprefix("np.") in dir(np)
    if not is_real and (close := nearest(name, [*SIGNATURES, *ALIASES], cutoff=0.8)):
        return misspelt(f"{problem} Did you mean {close}?", call.span, close + as_typed(call.span)[len(name) :])
    return SlopewiseError(f"{problem} The functions are {', '.join(SIGNATURES)}.", span=call.span)


def log_base(node: Node) -> float | None:
    """The base, where the node is a logarithm in any spelling."""
    if not (isinstance(node, Call) and node.function in NAMED_LOGS):
        return None
    match bind(node).get("base"):
        case None:
            return NAMED_LOGS[node.function]
        case Call("exp", (Literal(1.0),)):
            return math.e
        case Literal(float(base)) if 1 < base < math.inf:
            return base
    raise SlopewiseError("The base of a log has to be a number above 1.", span=node.span)


def transform_of(node: Node) -> Transform | None:
    """The rising function that the node applies to its argument `x`, if it is one."""
    if not (isinstance(node, Call) and node.function in TRANSFORMS):
        return None
    if "base" not in bind(node) or (base := log_base(node)) is None:
        return TRANSFORMS[node.function]
    unit, written = math.log(base), repr(base).removesuffix(".0")
    return replace(
        TRANSFORMS["log"],
        # As in R, so that log(1000, 10) is exactly 3.
        apply={2.0: np.log2, 10.0: np.log10}.get(base, lambda x: np.log(x) / unit),
        inverse=lambda z: np.exp(z * unit),
        slope=lambda x: 1 / (x * unit),
        python=f"(np.log({{}}) / np.log({written}))",
        r=f"log({{}}, base = {written})",
    )
