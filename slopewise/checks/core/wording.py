"""Phrases that several checks use."""

from collections.abc import Iterable

import numpy as np

from slopewise.counting import listed
from slopewise.explain.naming import residual_unit, unit_of
from slopewise.explain.numbers import number, plain, with_unit
from slopewise.formula.tree import Name, unwrap
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import date_text

_NAMED_ROWS = 3


def _joined(texts: Iterable[str], joiner: str, unit: str) -> str:
    """Numbers that share a unit: 2 to 3 mpg, but $2 to $3."""
    *others, last = texts
    leads = not with_unit(last, unit).startswith(last)
    return joiner.join([*(with_unit(text, unit) if leads else text for text in others), with_unit(last, unit)])


def amount(fit: Fit, *values: float) -> str:
    """A distance on the model's scale, or a range of them: 3.08 mpg, or 0.136 in log(mpg)."""
    response = fit.formula.response
    text = _joined(dict.fromkeys(map(number, values)), " to ", unit_of(fit.table, response))
    return text if isinstance(unwrap(response), Name) else f"{text} in {response}"


def spread(fit: Fit, value: float) -> str:
    """A size of residuals, which weights rescale."""
    return with_unit(number(value), residual_unit(fit))


def pair(before: float, after: float) -> tuple[str, str]:
    """Two numbers, with enough figures to tell them apart."""
    digits = next((digits for digits in (3, 4, 5) if number(before, digits) != number(after, digits)), 3)
    return number(before, digits), number(after, digits)


def change(before: float, after: float, unit: str = "") -> str:
    return _joined(pair(before, after), " → ", unit)


def stretch(fit: Fit, name: str | None, low: float, high: float) -> str:
    """A range of a column or, without a name, of the fitted values: displ is 5.4 to 7 litres."""
    if name and fit.table.kind(name) == "date":
        ends, unit = [date_text(np.floor(low)), date_text(np.floor(high))], ""
    else:
        digits = next((digits for digits in range(3, 13) if plain(low, digits) != plain(high, digits)), 3)
        ends, unit = [plain(low, digits), plain(high, digits)], fit.table.unit(name) if name else ""
    return f"{name or 'the fitted value'} is {_joined(dict.fromkeys(ends), ' to ', unit)}"


def distinct_names(fit: Fit, rows: np.ndarray, pattern: str = "{}") -> list[str]:
    """Used rows by name, set in `pattern`. Rows that share a name get their numbers too."""
    positions = fit.frame.positions[rows]
    given, names = fit.table.row_names(positions), []
    for name, row_id in zip(given, fit.table.row_ids(positions).tolist(), strict=True):
        place = f"row {row_id}"
        names.append(name if name == place else pattern.format(name.strip()) + f" ({place})" * (given.count(name) > 1))
    return names


def named_rows(fit: Fit, rows: np.ndarray) -> str:
    """The first few of some used rows, for a sentence."""
    names = distinct_names(fit, rows[: _NAMED_ROWS + (len(rows) == _NAMED_ROWS + 1)], "“{}”")
    rest = len(rows) - len(names)
    return listed([*names, f"{rest:,} more"] if rest else names)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:]
