"""One form for all the ways to write a variable, for code that asks what it means rather than what it is called."""

from slopewise.errors import SlopewiseError
from slopewise.formula.bases import basis_of
from slopewise.formula.bases.definition import Arguments
from slopewise.formula.functions import NAMED_LOGS, bind, log_base, signatures
from slopewise.formula.tree import Call, Literal, Node, rewrite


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
    function, basis = node.function, basis_of(node)
    defaults = {name: Literal(value) for name, value in basis.defaults.items()} if basis else {}
    parameters = (parameter.rstrip("?") for parameter in signatures()[function])
    given: Arguments = {name: bound[name] for name in parameters if name in bound and bound[name] != defaults.get(name)}
    if base in NAMED_LOGS.values():
        function, given = next(name for name in NAMED_LOGS if NAMED_LOGS[name] == base), {"x": given["x"]}
    elif basis:
        function, given = basis.simplest(given)
    keywords = tuple(None if name == "x" or (basis and name == basis.size_parameter) else name for name in given)
    return Call(function, tuple(map(canonical, given.values())), keywords, span=node.span)
