"""A first model for a table, so that the page never opens empty."""

import numpy as np

from slopewise.errors import Remedy, SlopewiseError
from slopewise.formula.tree import Name
from slopewise.tables.doubts import question_of
from slopewise.tables.magnitudes import is_safe_to_square
from slopewise.tables.roles import identifies_rows, is_rank, response_name_score
from slopewise.tables.table import Table
from slopewise.tables.values import Category, Numbers

_SAMPLE_ROWS = 2000
_MOST_LEVELS = 30


def first_formula(table: Table) -> str:
    """The catalogue's model. Otherwise the likeliest response, against the column that is most correlated with it."""
    if "formula" in table.about:
        return str(table.about["formula"])
    sample = slice(None, None, len(table) // _SAMPLE_ROWS + 1)
    varying = {
        name: column.values[sample]
        for name in table.of_kind("number", "date")
        if isinstance(column := table.column(name), Numbers) and _varies(column.values)
    }
    responses = [name for name in varying if table.kind(name) == "number"]
    if not responses and (in_doubt := [name for name in table.numeric() if name in table.doubts]):
        raise question_of(table.doubts[in_doubt[-1]])
    if not responses:
        raise SlopewiseError(
            f"{table.title} has no column of numbers that vary, so there is nothing to model. "
            "If a column should hold numbers, have it read so.",
            remedies=[
                Remedy(f"Read {name} as numbers", {f"read.kind.{name}": "number"})
                for name in table.of_kind("category", "label")[:6]
            ],
        )
    grouping = set(table.groupings())
    identifiers = {name for name in varying if identifies_rows(table, name) or is_rank(name)}

    def suitability(name: str) -> tuple[int, ...]:
        """A sort key for the response, with the weightiest criterion first."""
        name_score, values = response_name_score(name), varying[name]
        measured = name_score >= 0 and name not in identifiers
        likely = (
            name_score == 2,
            measured,
            name not in grouping,
            _has_no_dominant_value(values),
            name_score,
            not _is_row_counter(values),
        )
        return is_safe_to_square(values), *likely

    # Among equals, the response is usually the last column.
    response = max(reversed(responses), key=suitability)
    y = varying.pop(response)
    association = {name: _association(x, y) * (0.01 if name in identifiers else 1) for name, x in varying.items()}
    categories = [
        name
        for name in table.of_kind("category")
        if name in grouping and not (isinstance(c := table.column(name), Category) and len(c.levels) > _MOST_LEVELS)
    ]
    best = max(association, key=association.__getitem__, default=None)
    predictor = best if best and (association[best] > 0 or not categories) else next(iter(categories), None)
    return f"{Name(response)} ~ {Name(predictor) if predictor and association.get(predictor, 0) >= 0 else 1}"


def _varies(values: np.ndarray) -> bool:
    return bool(np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf))


def _has_no_dominant_value(values: np.ndarray) -> bool:
    """Neither gaps nor one value, such as zero, fill half of the rows."""
    counts = np.unique(values[np.isfinite(values)], return_counts=True)[1]
    return bool(counts.sum() - counts.max(initial=0) >= len(values) / 2)


def _is_row_counter(values: np.ndarray) -> bool:
    """An id or a rank: whole numbers that only rise."""
    with np.errstate(all="ignore"):
        return bool((np.diff(values) > 0).all() and (values % 1 == 0).all())


def _association(x: np.ndarray, y: np.ndarray) -> float:
    """|r| times the share of complete rows, or −1 if no line can be fitted. A copy of y or a row counter scores low."""
    both = np.isfinite(x) & np.isfinite(y)
    a, b = x[both], y[both]
    if len(a) < 3 or not (_varies(a) and _varies(b)) or np.isinf(x).any() or not is_safe_to_square(a):
        return -1
    with np.errstate(all="ignore"):
        a, b = a - a.mean(), b - b.mean()
        correlation = float(np.fmax(abs(a @ b) / np.sqrt(a @ a) / np.sqrt(b @ b), 0))
    return len(a) / len(x) * correlation * (0.01 if correlation > 0.9999 or _is_row_counter(x) else 1)
