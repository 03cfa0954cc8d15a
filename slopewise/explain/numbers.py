"""How numbers are written for people."""

import math
from collections.abc import Iterable

from slopewise.numerals import Number, p_value

NA = Number(math.nan, "")
_CURRENCIES = ("$", "€", "£", "¥")
_SMALL_COUNTS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def _decimals(value: float, digits: int) -> int | None:
    """The decimals that give so many significant figures, or None where the value needs a power of ten."""
    if value == 0 or not math.isfinite(value):
        return 0
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}") or value))) if abs(value) < 1e300 else 300
    return max(0, digits - 1 - magnitude) if -5 <= magnitude < 12 else None


def number(value: float, digits: int = 3) -> Number:
    """To `digits` significant figures, without rounding away whole units: 0.0318, 3.08, 12,346."""
    decimals = _decimals(value, digits)
    return Number(value, f".{digits - 1}e") if decimals is None else fixed(value, decimals)


def fixed(value: float, decimals: int) -> Number:
    return Number(value, f"z,.{decimals}f")


def integer(count: int) -> Number:
    return Number(count, ",")


def plain(value: float, digits: int = 4, grouped_from: float = 10_000) -> Number:
    """A value of the data, without trailing zeros, and without a separator in four figures, which may be a year."""
    value, decimals = float(value), _decimals(value, digits)
    if decimals is None:
        return number(value, digits)
    while decimals and round(value, decimals - 1) == round(value, decimals):
        decimals -= 1
    return Number(value, f"z{',' * (abs(value) >= grouped_from)}.{decimals}f")


def alike(values: Iterable[float], error: float) -> list[Number]:
    """Values to the precision that their standard error supports: two of its figures, and three of their own."""
    values = list(values)
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if not (math.isfinite(error) and 1e-12 * largest < error and 1e-6 <= max(largest, error) < 1e12):
        return [number(value, 4) for value in values]
    decimals = max(1 - math.floor(math.log10(error)), 2 - math.floor(math.log10(max(largest, error))), 0)
    return [fixed(value, min(decimals, 9)) for value in values]


def p_clause(p: float) -> str:
    """As it stands in a sentence: p = 0.032, or p < 0.001."""
    written = p_value(p)
    return f"p {written}" if p < written.floor else f"p = {written}"


def in_words(count: int) -> str:
    """Up to ten."""
    return _SMALL_COUNTS[count] if count < len(_SMALL_COUNTS) else integer(count)


def percent(share: float, digits: int = 2) -> str:
    return f"{plain(100 * share, digits)}%"


def with_unit(text: str, unit: str, exact: bool = False) -> str:
    """A written number and its unit: 3.08 mpg, $4.89, 12%, 2.5 × 1,000 lb. Only an `exact` $2.5 becomes $2.50."""
    if unit in _CURRENCIES:
        text += "0" * (exact and text[-2:-1] == ".")
        return f"−{unit}{text[1:]}" if text.startswith("−") else unit + text
    if unit[:1].isdigit():
        return f"{text} × {unit}"
    return text + unit if unit in ("", "%") else f"{text} {unit}"


def degrees_of_freedom(df: float) -> Number:
    """Whole where they are counted, and to one decimal where they are estimated."""
    if math.isnan(df):
        return NA
    return integer(round(df)) if df >= 100 or abs(df - round(df, 0)) < 0.05 else fixed(df, 1)
