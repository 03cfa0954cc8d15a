"""What to call columns, their values and the response."""

import re

from slopewise.explain.numbers import plain, with_unit
from slopewise.formula.tree import Name, Node, unwrap
from slopewise.stats.model.protocol import Fit
from slopewise.tables.table import Table
from slopewise.tables.values import date_text


def unit_of(table: Table, node: Node) -> str:
    """Only a bare column has a unit."""
    node = unwrap(node)
    return table.unit(node.name) if isinstance(node, Name) else ""


def titled(label: str, unit: str) -> str:
    return f"{label} ({unit})" if unit else label


def axis_title(table: Table, node: Node) -> str:
    node = unwrap(node)
    return titled(table.label(node.name), table.unit(node.name)) if isinstance(node, Name) else unquoted(str(node))


def residual_unit(fit: Fit) -> str:
    """The unit of residuals and sigma. Weights rescale them."""
    return "" if fit.model.weights else unit_of(fit.table, fit.formula.response)


def value_text(table: Table, name: str, value: float | str) -> str:
    """One value of a column: a level's label, a date, or a number with its unit."""
    if isinstance(value, str):
        return table.level_label(name, value)
    if table.kind(name) == "date":
        return date_text(value)
    unit = table.unit(name)
    if multiple := re.fullmatch(r"([0-9][0-9,]*) (.+)", unit):
        return f"{value * int(multiple[1].replace(',', '')):,.8g} {multiple[2]}"
    return with_unit(plain(value, 6), singular(unit) if value == 1 else unit, exact=True)


def unquoted(text: str) -> str:
    """Prose without the backticks that a formula puts around names."""
    return re.sub(r"`([^`]+)`", r"\1", text)


def singular(unit: str) -> str:
    return re.sub(r"(?<=ch)es$|(?<=[a-z]{3})s$", "", unit)
