"""Comparisons between numbers, dates and text, for filters and `I()`."""

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import Operation
from slopewise.tables.values import Category, Numbers, Value, as_category

COMPARISONS: dict[str, np.ufunc] = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}


def compare(left: Value, right: Value, node: Operation) -> Numbers:
    a, b = _comparable(left, right, node)
    return Numbers(np.where(np.isnan(a) | np.isnan(b), np.nan, COMPARISONS[node.operator](a, b)), "logical")


def is_among(value: Value, members: list[Value], node: Operation) -> Numbers:
    found = np.zeros(len(value.missing), dtype=bool)
    for member in members:
        found |= np.isin(*_comparable(value, member, node))
    return Numbers(found.astype(float), "logical")


def _comparable(left: Value, right: Value, node: Operation) -> tuple[np.ndarray, np.ndarray]:
    """Both sides as floats, (n,) or (1,), with NaN for a gap. Text becomes codes into one list of levels."""
    if isinstance(left, Numbers) and isinstance(right, Numbers):
        return left.values, right.values
    if isinstance(left, Numbers) and isinstance(right, Category) and len(right.codes) == 1:
        return left.values, _read_as(right, left, node)
    if isinstance(right, Numbers) and isinstance(left, Category) and len(left.codes) == 1:
        return _read_as(left, right, node), right.values
    if node.operator not in ("==", "!=", "%in%"):
        raise SlopewiseError(
            f"Text has no size, so {node.operator} cannot compare it. Use ==, != or %in% c(...).", span=node.span
        )
    a, b = as_category(left), as_category(right)
    levels = list(dict.fromkeys(a.levels + b.levels))
    return _codes(a.recode(levels)), _codes(b.recode(levels))


def _codes(category: Category) -> np.ndarray:
    return np.where(category.missing, np.nan, category.codes)


def _read_as(text: Category, other: Numbers, node: Operation) -> np.ndarray:
    """Quoted text as the date or number that it is being compared with."""
    if text.codes[0] < 0:
        return np.array([np.nan])
    written = text.levels[text.codes[0]]
    try:
        if other.kind == "date":
            return np.array([np.datetime64(written, "s").astype(np.int64) / 86400])
        return np.array([{"TRUE": 1.0, "FALSE": 0.0}[written] if other.kind == "logical" else float(written)])
    except ValueError, KeyError, OverflowError:
        example = {"date": 'a date such as "2024-01-31"', "logical": "TRUE or FALSE", "number": "a number"}[other.kind]
        raise SlopewiseError(f'"{written}" cannot be compared here. Use {example}.', span=node.span) from None
