"""The functions that learn from data. A new one is a subclass of `Basis`, listed in `BASES`."""

from slopewise.formula.bases.cut import Cut
from slopewise.formula.bases.definition import Basis, Shape
from slopewise.formula.bases.poly import Poly
from slopewise.formula.bases.scale import Center, Scale
from slopewise.formula.tree import Call, Node

BASES: dict[str, type[Basis]] = {basis.name: basis for basis in (Center, Scale, Cut, Poly)}


def basis_of(node: Node) -> type[Basis] | None:
    return BASES.get(node.function) if isinstance(node, Call) else None


def basis_shape(node: Node) -> Shape | None:
    """None for whatever is not a call of a basis."""
    return basis.shape if (basis := basis_of(node)) else None
