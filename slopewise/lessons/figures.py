"""The numbers in a lesson's text. `{estimate wt}` is looked up in the fit, and nothing is evaluated."""

import re
from collections.abc import Callable, Iterable

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.explain.contrasts import difference, slope
from slopewise.explain.numbers import fixed, number, percent, plain
from slopewise.explain.phrases import amounts
from slopewise.numerals import p_value
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.model.protocol import Fit

Figure = Callable[[Fit, str], str]
_BRACES = re.compile(r"\{([^{}]+)\}")
_ENDS = {"lowest": 0, "min": 0, "highest": 1, "max": 1}


def _bare(name: str) -> str:
    """A name with a space is the same with or without a formula's backticks."""
    return name.replace("`", "")


def _coefficient(column: str, write: Callable[[float], str] = number) -> Figure:
    def figure(fit: Fit, name: str) -> str:
        table = fit.coefficient_columns()
        values = {_bare(term): value for term, value in zip(table["term"], table[column], strict=True)}
        if _bare(name) not in values:
            raise SlopewiseError(
                f"The lesson names the coefficient {name}, which the model lacks.{did_you_mean(name, values)}"
            )
        return write(values[_bare(name)])

    return figure


def _of_model(write: Callable[[Fit], str]) -> Figure:
    def figure(fit: Fit, words: str) -> str:
        if words:
            raise SlopewiseError(
                f"This figure is of the whole model, so {words} cannot follow it. "
                "Another formula goes after a bar, as in {aic | y ~ x}."
            )
        return write(fit)

    return figure


def _statistic(key: str, write: Callable[[float], str] = number) -> Figure:
    return _of_model(lambda fit: write(fit.glance()[key]))


def _fault(fit: Fit) -> str:
    if "fault" not in fit.table.about:
        raise SlopewiseError("Only simulated data have a {fault}.")
    return str(fit.table.about["fault"])


def _number(fit: Fit, name: str) -> NumberPredictor:
    numbers = {predictor.name: predictor for predictor in fit.profile.numbers}
    if _bare(name) not in numbers:
        raise SlopewiseError(
            f"The lesson needs {name} to be a numeric predictor of the model.{did_you_mean(name, numbers)}"
        )
    return numbers[_bare(name)]


def _slope(fit: Fit, words: str) -> str:
    """`wt at lowest hp`, or `wt at highest hp`."""
    match = re.fullmatch(rf"(.+?) +at +({'|'.join(_ENDS)}) +(.+)", words)
    if not match:
        raise SlopewiseError("In a lesson, a slope is written as {slope wt at lowest hp} or {slope wt at highest hp}.")
    x, other = _number(fit, match[1]), _number(fit, match[3])
    end = other.range[_ENDS[match[2]]]
    return number(slope(fit, x, end if other is x else x.typical, 1, {other.name: end}).size)


def _change(fit: Fit, words: str) -> str:
    """The size of the change in the response for `wt times 1.1` or `wt plus 1`."""
    match = re.fullmatch(r"(.+) (times|plus) ([0-9]+\.?[0-9]*)", words)
    if not match:
        raise SlopewiseError("In a lesson, a change is written as {change wt times 2} or {change wt plus 1}.")
    x, by = _number(fit, match[1]), float(match[3])
    change = difference(fit, {x.name: x.typical}, {x.name: x.typical * by if match[2] == "times" else x.typical + by})
    return amounts(change)[0] + "%" * change.relative


FIGURES: dict[str, Figure] = {
    "estimate": _coefficient("estimate"),
    "size": _coefficient("estimate", lambda value: number(abs(value))),
    "std_error": _coefficient("std_error"),
    "low": _coefficient("conf_low"),
    "high": _coefficient("conf_high"),
    "t": _coefficient("statistic", lambda value: fixed(value, 1)),
    "p": _coefficient("p_value", p_value),
    "r_squared": _statistic("r_squared", lambda value: fixed(value, 3)),
    "explained": _statistic("r_squared", percent),
    "adj_r_squared": _statistic("adj_r_squared", lambda value: fixed(value, 3)),
    "sigma": _statistic("sigma"),
    "f": _statistic("statistic"),
    "aic": _of_model(lambda fit: fixed(fit.criteria()["aic"], 1)),
    "bic": _of_model(lambda fit: fixed(fit.criteria()["bic"], 1)),
    "rss": _statistic("deviance"),
    "rows": _statistic("nobs", lambda value: f"{value:,}"),
    "tss": _of_model(lambda fit: number(fit.total_ss)),
    "lowest": lambda fit, name: plain(_number(fit, name).range[0]),
    "highest": lambda fit, name: plain(_number(fit, name).range[1]),
    "slope": _slope,
    "change": _change,
    "fault": _of_model(_fault),
}


def other_formulas(texts: Iterable[str]) -> list[str]:
    """The formulas that figures name after a bar."""
    named = (figure.partition("|")[2].strip() for text in texts for figure in _BRACES.findall(text))
    return list(dict.fromkeys(filter(None, named)))


def filled(text: str, model: Callable[[str], Fit]) -> str:
    """`{sigma}` is of the step's own model, and `{sigma | y ~ x}` of another. `model("")` gives the step's own."""

    def fill(match: re.Match[str]) -> str:
        figure, _, formula = match[1].partition("|")
        name, _, argument = figure.strip().partition(" ")
        if name not in FIGURES:
            raise SlopewiseError(f"The lesson asks for {{{name}}}, which is not a figure.{did_you_mean(name, FIGURES)}")
        return FIGURES[name](model(formula.strip()), argument.strip())

    return _BRACES.sub(fill, text)
