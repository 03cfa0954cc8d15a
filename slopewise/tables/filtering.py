"""Row filters."""

import numpy as np

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.formula.parser import parse
from slopewise.formula.tree import Literal, Name, Node, Operation, walk
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.table import Table
from slopewise.tables.values import Category


def passing_rows(table: Table, condition: Node) -> np.ndarray:
    """A mask of the rows on which the condition holds. As in R's `subset`, an unknown does not pass."""
    _require_known_levels(table, condition)
    passing = np.broadcast_to(Evaluator(table.column).condition(condition) == 1, len(table))
    if not passing.any():
        raise SlopewiseError(f"No rows are left: none of the {len(table):,} has {condition}. Loosen the filter.")
    return passing


def both(first: str, second: str) -> str:
    """A filter that asks for two conditions, either of which may be empty."""

    def guarded(text: str) -> str:
        tree = parse(text)
        return f"({text})" if isinstance(tree, Operation) and tree.operator == "|" else text

    return f"{guarded(first)} & {guarded(second)}" if first.strip() and second.strip() else first or second


def _require_known_levels(table: Table, condition: Node) -> None:
    """A misspelt level would quietly match nothing, or under != everything."""
    for node in walk(condition):
        match node:
            case Operation("==" | "!=" | "%in%", (Name(name) as subject, other)):
                column = table.column(name, subject.span)
                if not isinstance(column, Category):
                    continue
                for part in walk(other):
                    if isinstance(part, Name) and part.name not in table.names and part.name in column.levels:
                        raise SlopewiseError(f'Put the level in quotes: "{part.name}".', span=part.span)
                    if isinstance(part, Literal) and isinstance(part.value, str) and part.value not in column.levels:
                        some = ", ".join(column.levels[:8]) + (", …" if len(column.levels) > 8 else "")
                        hint = did_you_mean(part.value, column.levels[:1000]) or f" Its levels are {some}."
                        raise SlopewiseError(f"{subject} has no level {part}.{hint}", span=part.span)
