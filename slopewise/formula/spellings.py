"""One form for all the ways to write a variable, for code that asks what it means rather than what it is called."""

from slopewise.errors import SlopewiseError
from slopewise.formula.functions import NAMED_LOGS, SIGNATURES, bind, log_base
from slopewise.formula.tree import Call, Literal, Node, rewrite

_DEFAULTS = {
    "center": Literal(True),
    "scale": Literal(True),
    "right": Literal(True),
    "raw": Literal(False),
    "include.lowest": Literal(False),
    "dig.lab": Literal(3.0),
}
_UNNAMED = ("x", "degree", "breaks")


def canonical(node: Node) -> Node:
    """The same values, in the spelling that the pickers write.

    `np.log(x)` is `log(x)`, `log(x, base = 10)` is `log10(x)`, `scale(x, scale = FALSE)` is `center(x)` and
    `C(g)` is `factor(g)`. Arguments come in the signature's order, less those at their default. A log to a base
    with no function of its own stays `log(x, base = 3)`. A fit's values are kept by the node as typed, not by this one.
    """
    return rewrite(node, _canonical_call)


def _canonical_call(node: Node) -> Node | None:
    if not isinstance(node, Call):
        return None
    try:
        bound, base = bind(node), log_base(node)
    except SlopewiseError:
        return None
    function = node.function
    parameters = (parameter.rstrip("?") for parameter in SIGNATURES[function])
    given = {name: bound[name] for name in parameters if name in bound and bound[name] != _DEFAULTS.get(name)}
    if base in NAMED_LOGS.values():
        function, given = next(name for name in NAMED_LOGS if NAMED_LOGS[name] == base), {"x": given["x"]}
    elif function == "scale" and given == {"x": given["x"], "scale": Literal(False)}:
        function, given = "center", {"x": given["x"]}
    keywords = tuple(None if name in _UNNAMED else name for name in given)
    return Call(function, tuple(map(canonical, given.values())), keywords, span=node.span)
