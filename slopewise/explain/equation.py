"""The fitted equation, one for each group."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from slopewise.explain.naming import unquoted
from slopewise.explain.numbers import number
from slopewise.formula.tree import Name, Node, column_names, unwrap
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Category

_MOST_TERMS = 12


@dataclass(frozen=True)
class Equation:
    group: str
    text: str


def equations(fit: Fit, most: int = 12, digits: int = 4) -> tuple[list[Equation], bool]:
    """One for each of the first `most` combinations of levels in the data, and whether there are more."""
    categories = {node: value for node, value in fit.frame.values.items() if isinstance(value, Category)}
    combinations = _combinations(list(categories.values()), fit.nobs, most + 1)
    coefficients = np.zeros(fit.design.width)
    coefficients[fit.estimated] = fit.plain_coefficients
    found = []
    for codes in combinations[:most]:
        levels = dict(zip(categories, codes, strict=True))
        group = ", ".join(_level_label(fit, node, categories[node].levels[code]) for node, code in levels.items())
        found.append(Equation(group, _text(fit, _collect(fit, coefficients, levels), digits)))
    return found, len(combinations) > most


def _combinations(categories: list[Category], count: int, most: int) -> list[tuple[int, ...]]:
    """Split the rows by one category after another, in order, until enough groups are found."""

    def split(rows: np.ndarray | slice, rest: list[Category]) -> list[tuple[int, ...]]:
        if not rest:
            return [()]
        codes = rest[0].codes[rows]
        present = np.flatnonzero(np.bincount(codes)).tolist()
        if len(rest) == 1:
            return [(code,) for code in present[:most]]
        found: list[tuple[int, ...]] = []
        for code in present:
            inside = np.flatnonzero(codes == code) if isinstance(rows, slice) else rows[codes == code]
            found += [(code, *others) for others in split(inside, rest[1:])]
            if len(found) >= most:
                break
        return found[:most]

    return split(slice(count), categories)


def _collect(fit: Fit, coefficients: np.ndarray, levels: dict[Node, int]) -> dict[str, float]:
    """Add up the coefficients that multiply the same numbers, once the categories are fixed."""
    sums = {"": float(coefficients[0])} if fit.formula.intercept else {}
    for term in fit.design.terms:
        column, stride, numeric = term.columns.start, 1, []
        for part in term.parts:
            if part.first_level is None:
                name = _factor_name(part.variable)
                numeric.append([(name + suffix, index * stride) for index, suffix in enumerate(part.suffixes)])
            elif levels[part.variable] < part.first_level:
                break
            else:
                column += (levels[part.variable] - part.first_level) * stride
            stride *= len(part.suffixes)
        else:
            for factors in product(*numeric):
                place = column + sum(offset for _, offset in factors)
                if place not in fit.aliased:
                    name = " × ".join(name for name, _ in factors)
                    sums[name] = sums.get(name, 0) + float(coefficients[place])
    return sums


def _factor_name(variable: Node) -> str:
    text = str(unwrap(variable))
    if text.endswith(("^2", "^3")) and text[:-2] == str(Name(column_names(variable)[0])):
        return text[:-2] + "²³"[int(text[-1]) - 2]
    return text if unwrap(variable) is variable else f"({text})"


def _text(fit: Fit, sums: dict[str, float], least_digits: int) -> str:
    digits = least_digits + _digits_lost(fit)
    pieces = [
        f"{'−' if value < 0 else '+'} {number(abs(value), digits)}{' × ' if name else ''}{name}"
        for name, value in sorted(sums.items(), key=lambda item: bool(item[0]))
    ]
    right = " ".join(pieces[:_MOST_TERMS]) + (" + …" if len(pieces) > _MOST_TERMS else "")
    right = right[2:] if right.startswith("+") else right.replace("− ", "−", 1)
    return unquoted(f"{unwrap(fit.formula.response)} = {right or 0}")


def _digits_lost(fit: Fit) -> int:
    """Where large terms cancel, as they do in a polynomial in year, a few figures would give nonsense."""
    return int(np.clip(np.log10(max(fit.cancellation, 1)), 0, 9))


def _level_label(fit: Fit, node: Node, level: str) -> str:
    names = column_names(node)
    if level in ("TRUE", "FALSE") and not isinstance(node, Name):
        return f"{unwrap(node)}" if level == "TRUE" else f"not {unwrap(node)}"
    label = fit.table.level_label(names[0], level)
    words = (fit.table.level_label(names[0], other) for other in fit.design.levels[node][:20])
    return (
        label
        if all(word[:2].isalpha() and not word.isupper() and len(word) > 2 for word in words)
        else f"{names[0]} {label}"
    )
