"""Comparisons that would not mean what their writer meant, where it takes the table to tell."""

import re

from slopewise.counting import elided
from slopewise.errors import SlopewiseError, Span, nearest
from slopewise.formula.rewrites import as_typed, misspelt
from slopewise.formula.tree import Call, Literal, Name, Node, Operation, column_names, walk
from slopewise.tables.comparing import COMPARISONS
from slopewise.tables.table import Table
from slopewise.tables.values import Category, level_text

_MISSING_SPELLINGS = ("NA", "NaN", "nan", "None", "NULL", "null", "np.nan", "pd.NA")
_LOGICAL_SPELLINGS = {"T": "TRUE", "F": "FALSE", "True": "TRUE", "False": "FALSE", "true": "TRUE", "false": "FALSE"}
_EQUALITIES = ("==", "!=", "%in%")
_MIRRORED = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


def require_sound_comparisons(table: Table, tree: Node) -> None:
    """Refuse mistakes such as x == NA, x == c(1, 2) and an unquoted level or date, and offer the correction."""
    for node in walk(tree):
        if isinstance(node, Literal) and isinstance(node.value, bool) and as_typed(node.span) in table.names:
            word = as_typed(node.span)
            if word != str(node):
                raise misspelt(f"{word} is a column too. Write `{word}` or {node}.", node.span, f"`{word}`", node)
        if isinstance(node, Operation) and node.operator in (*COMPARISONS, "%in%"):
            left, right = node.operands
            _require_comparable(table, node, left, node.operator, right)
            _require_comparable(table, node, right, _MIRRORED.get(node.operator, node.operator), left)


def _require_comparable(table: Table, node: Operation, subject: Node, operator: str, other: Node) -> None:
    column = table.column(subject.name) if isinstance(subject, Name) and subject.name in table.names else None
    levels = column.levels if isinstance(column, Category) else ()
    if operator in _EQUALITIES:
        for part in walk(other):
            if isinstance(part, Name) and part.name not in table.names and part.name in levels:
                raise misspelt(f"Put the level in quotes: {Literal(part.name)}.", part.span, Literal(part.name))
    if operator in ("==", "!="):
        negation = "!" * (operator == "!=")
        match other:
            case Name(word) if word in _MISSING_SPELLINGS and word not in table.names:
                meant = f"{negation}is.na({subject})"
                raise misspelt(f"Nothing equals {word}, not even a gap. Write {meant}.", node.span, meant)
            case Name(word) if word in _LOGICAL_SPELLINGS and word not in table.names:
                meant = _LOGICAL_SPELLINGS[word]
                raise misspelt(f"There is no column called {word}. For the value, write {meant}.", other.span, meant)
            case Call("c") | Operation(":"):
                operand = f"({subject})" if isinstance(subject, Operation) else subject
                meant = f"!({operand} %in% {other})" if negation else f"{operand} %in% {other}"
                raise misspelt(f"{operator} compares with one value. For several, write {meant}.", node.span, meant)
    if column is not None and not isinstance(column, Category) and column.kind == "date" and not column_names(other):
        _require_date(subject, operator, other)


def _require_date(subject: Node, operator: str, other: Node) -> None:
    """Unquoted, 2024-01-31 is a subtraction and 2024 a day in 1975."""
    written = other.value if isinstance(other, Literal) and isinstance(other.value, str) else None
    typed = written or as_typed(other.span)
    if written is None and re.fullmatch(r"\d{4}-\d\d-\d\d", typed):
        raise misspelt(f'Put the date in quotes: "{typed}".', other.span, Literal(typed))
    # A year or a month stands for its first day, which is right only for "before" and "from".
    is_period = re.fullmatch(r"(1[89]|2[01])\d\d(-\d\d)?", typed)
    if is_period and written and operator in ("<", ">="):
        return
    if is_period or re.fullmatch(r"\d+[-/]\d+[-/]\d+" if written is None else r"\d+", typed):
        raise SlopewiseError(
            f'{subject} holds dates. Compare it with a whole date in quotes, year first: "YYYY-MM-DD".', span=other.span
        )


def require_known_levels(table: Table, condition: Node) -> None:
    """A misspelt level would quietly match nothing, or under != everything."""
    for node in walk(condition):
        if isinstance(node, Operation) and node.operator in _EQUALITIES:
            for subject, other in (node.operands, node.operands[::-1]):
                if isinstance(subject, Name) and isinstance(
                    column := table.column(subject.name, subject.span), Category
                ):
                    for member in walk(other):
                        if isinstance(member, Literal) and (isinstance(member.value, str) or member is other):
                            _require_level(subject, column, level_text(member.value), member.span)


def _require_level(subject: Name, column: Category, level: str, span: Span | None) -> None:
    if level in column.levels:
        return
    lacks = f"{subject} has no level {Literal(level)}."
    if meant := nearest(level, column.levels[:1000]):
        raise misspelt(f"{lacks} Did you mean {meant}?", span, Literal(meant))
    raise SlopewiseError(f"{lacks} Its levels are {elided(column.levels, 8)}.", span=span)
