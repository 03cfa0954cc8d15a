"""How numbers are written for people."""

import math
from collections.abc import Iterable

UNKNOWN = "NA"
_CURRENCIES = ("$", "€", "£", "¥")


def number(value: float, digits: int = 3) -> str:
    """To `digits` significant figures, without rounding away whole units: 0.0318, 3.08, 12,346."""
    if not math.isfinite(value):
        return UNKNOWN if math.isnan(value) else "∞" if value > 0 else "−∞"
    if value == 0:
        return "0"
    magnitude = math.floor(math.log10(abs(float(f"{value:.{digits - 1}e}") or value))) if abs(value) < 1e300 else 300
    if not -5 <= magnitude < 12:
        mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
        return f"{mantissa}e{int(exponent)}".replace("-", "−")
    return fixed(value, max(0, digits - 1 - magnitude))


def fixed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−") if math.isfinite(value) else number(value)


def plain(value: float, digits: int = 4) -> str:
    """A value of the data, without trailing zeros, and without a separator in four figures, which may be a year."""
    text = number(value, digits)
    if "." in text and "e" not in text:
        text = text.rstrip("0").rstrip(".")
    return text.replace(",", "") if abs(value) < 10_000 else text


def alike(values: Iterable[float], error: float) -> list[str]:
    """Values to the precision that their standard error supports: two of its figures, and three of their own."""
    values = list(values)
    largest = max((abs(value) for value in values if math.isfinite(value)), default=0)
    if not (math.isfinite(error) and 1e-12 * largest < error and 1e-6 <= max(largest, error) < 1e12):
        return [number(value, 4) for value in values]
    decimals = max(1 - math.floor(math.log10(error)), 2 - math.floor(math.log10(max(largest, error))), 0)
    return [fixed(value, min(decimals, 9)) for value in values]


def p_value(p: float) -> str:
    return UNKNOWN if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_clause(p: float) -> str:
    """As it stands in a sentence: p = 0.032, or p < 0.001."""
    text = p_value(p)
    return f"p {text}" if text.startswith("<") else f"p = {text}"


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
