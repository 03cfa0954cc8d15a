"""The numbers in a lesson's text. `{estimate wt}` is looked up in the fit, and nothing is evaluated."""

import re
from collections.abc import Callable

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.explain.contrasts import difference, slope
from slopewise.explain.numbers import fixed, number, p_value, percent, plain
from slopewise.explain.phrases import amounts
from slopewise.stats.fit import Fit
from slopewise.stats.inference import coefficient_columns
from slopewise.stats.profile import NumberPredictor

Figure = Callable[[Fit, str], str]


def _coefficient(column: str, write: Callable[[float], str] = number) -> Figure:
    def figure(fit: Fit, name: str) -> str:
        table = coefficient_columns(fit)
        values = dict(zip(table["term"], table[column], strict=True))
        if name not in values:
            raise SlopewiseError(
                f"The lesson names the coefficient {name}, which the model lacks.{did_you_mean(name, values)}"
            )
        return write(values[name])

    return figure


def _statistic(key: str, write: Callable[[float], str] = number) -> Figure:
    return lambda fit, _: write(fit.glance()[key])


def _number(fit: Fit, name: str) -> NumberPredictor:
    predictor = fit.profile.predictors.get(name)
    if not isinstance(predictor, NumberPredictor):
        raise SlopewiseError(f"The lesson needs {name} to be a numeric predictor of the model.")
    return predictor


def _slope(fit: Fit, words: str) -> str:
    """`wt at lowest hp`, or `wt at highest hp`."""
    name, _, end, other = [*words.split(), "", "", "", ""][:4]
    x = _number(fit, name)
    return number(slope(fit, x, x.typical, 1, {other: _number(fit, other).range[end == "highest"]}).size)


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
    "aic": _statistic("aic", lambda value: fixed(value, 1)),
    "bic": _statistic("bic", lambda value: fixed(value, 1)),
    "rss": _statistic("deviance"),
    "rows": _statistic("nobs", lambda value: f"{value:,}"),
    "tss": lambda fit, _: number(fit.total_ss),
    "lowest": lambda fit, name: plain(_number(fit, name).range[0]),
    "highest": lambda fit, name: plain(_number(fit, name).range[1]),
    "slope": _slope,
    "change": _change,
    "fault": lambda fit, _: str(fit.table.about.get("fault", "")),
}


def filled(text: str, model: Callable[[str], Fit]) -> str:
    """`{sigma}` is of the step's own model, and `{sigma | y ~ x}` of another. `model("")` gives the step's own."""

    def fill(match: re.Match[str]) -> str:
        figure, _, formula = match[1].partition("|")
        name, _, argument = figure.strip().partition(" ")
        if name not in FIGURES:
            raise SlopewiseError(f"The lesson asks for {{{name}}}, which is not a figure.{did_you_mean(name, FIGURES)}")
        return FIGURES[name](model(formula.strip()), argument.strip())

    return re.sub(r"\{([^{}]+)\}", fill, text)
