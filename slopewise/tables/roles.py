"""What a column's name and values suggest that it is for. These only choose defaults."""

import re

import numpy as np

from slopewise.tables.table import Table
from slopewise.tables.values import Numbers

_IDS = {"id", "pid", "uid", "uuid", "key", "code", "zip", "zipcode", "postcode", "rownames"}
_CALENDAR = {"year", "yr", "quarter", "month", "mo", "week", "day", "hour", "minute", "second"}
_PLACES = {"rank", "lat", "latitude", "lon", "lng", "longitude"}
_RESPONSES = {"y", "response", "outcome", "target"}
_OUTCOMES = {"price", "sales", "revenue", "profit", "cost", "salary", "wage", "income", "score", "rating", "yield"}


def _words(name: str) -> list[str]:
    """salePrice, sale_price and Sale Price all give sale and price."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)] or [""]


def named_as_id(name: str) -> bool:
    return _words(name)[-1] in _IDS


def identifies_rows(table: Table, name: str) -> bool:
    """A number that is named as an id, or that just counts the rows."""
    column = table.shown(name)
    if not isinstance(column, Numbers) or column.kind != "number":
        return False
    values = column.values
    counts = values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1 and (np.diff(values) == 1).all()
    return named_as_id(name) or bool(counts)


def is_rank(name: str) -> bool:
    return "rank" in _words(name)


def response_name_score(name: str) -> int:
    """From 2, for a column that is called the response, to -1 for one that says when or where."""
    words = _words(name)
    if name.lower() in _RESPONSES:
        return 2
    if words[0] in _CALENDAR or words[-1] in _CALENDAR | _PLACES:
        return -1
    return int(not _OUTCOMES.isdisjoint(words))
