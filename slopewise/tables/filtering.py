"""Row filters."""

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.parser import parse
from slopewise.formula.tree import Node, Operation
from slopewise.tables.comparison_mistakes import require_known_levels, require_sound_comparisons
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.table import Table


def passing_rows(table: Table, condition: Node) -> np.ndarray:
    """A mask of the rows on which the condition holds. As in R's `subset`, an unknown does not pass."""
    require_sound_comparisons(table, condition)
    require_known_levels(table, condition)
    passing = np.broadcast_to(Evaluator(table.column).condition(condition) == 1, len(table))
    if not passing.any():
        raise SlopewiseError(f"No rows are left: none of the {len(table):,} has {condition}. Loosen the filter.")
    return passing


def conjunction(first: str, second: str) -> str:
    """A filter that asks for two conditions, either of which may be empty."""

    def parenthesised(text: str) -> str:
        tree = parse(text)
        return f"({text})" if isinstance(tree, Operation) and tree.operator == "|" else text

    return " & ".join(map(parenthesised, (first, second))) if first.strip() and second.strip() else first or second
