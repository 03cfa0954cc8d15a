"""The table of functions that formulas and filters may call."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeGuard

import numpy as np

from slopewise.errors import SlopewiseError, nearest
from slopewise.formula.bases import BASES, basis_shape
from slopewise.formula.rewrites import as_typed, misspelt
from slopewise.formula.tree import Call, Literal, Name, Node, Operation

Elementwise = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Transform:
    """An increasing function of one number, whose derivative is `slope`. In the spellings, `{}` is the argument."""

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

_SIGNATURES = dict.fromkeys((*TRANSFORMS, "I", "abs", "is.na", "is.finite"), ("x",)) | {
    "log": ("x", "base?"),
    "factor": ("x", "levels?", "labels?"),
    "relevel": ("x", "ref"),
}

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


def signatures() -> dict[str, tuple[str, ...]]:
    """Each function's parameters, in R's order. Those with a ? may be left out."""
    return _SIGNATURES | {name: basis.signature for name, basis in BASES.items()}


def takes_switch(function: str, keywords: Sequence[str | None]) -> bool:
    """Whether T and F mean TRUE and FALSE in the last of these arguments, of which a positional one is None."""
    if not (basis := BASES.get(function)):
        return False
    free = [name for parameter in basis.signature if (name := parameter.rstrip("?")) not in keywords]
    return (keywords[-1] or dict(enumerate(free, 1)).get(keywords.count(None))) in basis.switches


def bind(call: Call) -> dict[str, Node]:
    """A call's arguments by parameter name."""
    name, signature = call.alias or call.function, signatures().get(call.function)
    if not signature:
        raise _unknown_function(call)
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
    if not is_real and (close := nearest(name, [*signatures(), *ALIASES], cutoff=0.8)):
        return misspelt(f"{problem} Did you mean {close}?", call.span, close + as_typed(call.span)[len(name) :])
    return SlopewiseError(f"{problem} The functions are {', '.join(signatures())}.", span=call.span)


def makes_levels(node: Node) -> TypeGuard[Call]:
    """Whether the node is a call that groups the values of its argument `x`."""
    return isinstance(node, Call) and (node.function in ("factor", "relevel") or basis_shape(node) == "steps")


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
    """The increasing function that the node applies to its argument `x`, if it is one."""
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
