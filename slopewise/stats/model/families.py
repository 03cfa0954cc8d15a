"""How a response varies about its mean, after R's `family` objects. A new family is one entry of `FAMILIES`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from slopewise.formula.rewrites import misspelt
from slopewise.formula.tree import Literal, Node
from slopewise.stats.model.contrast import Contrast
from slopewise.tables.values import Category, Value


@dataclass(frozen=True)
class Link:
    """Unlike a transform of the response, a link leaves the prediction a mean."""

    inverse: Callable[[np.ndarray], np.ndarray]
    """From the linear predictor to the mean."""
    linear: bool


@dataclass(frozen=True)
class Family:
    name: str
    link: Link
    read_response: Callable[[Node, Value], np.ndarray]
    """The response as numbers. It refuses one that this family cannot model."""
    dispersion: Callable[[float, int], float]
    """From the Pearson residuals' sum of squares and its degrees of freedom."""
    log_lik: Callable[[np.ndarray, int, float], np.ndarray]
    """The greatest log-likelihood of each model, from its deviance, n and the sum of the weights' logs."""
    prediction_interval: Callable[[Contrast, float, np.ndarray | float, float], tuple[np.ndarray, np.ndarray]]
    """The ends for new responses, from their linear predictor, the dispersion, their weights and the level."""
    own_checks: tuple[str, ...]
    """The checks that test its own assumptions. One that no family lists applies to all."""
    residual_plots: tuple[str, ...]
    """The Fit view's panels, by their charts' keys."""
    r: str
    """The function that fits it."""
    python: Callable[[bool], str]
    """The class of statsmodels, given whether there are weights."""


def _any_numbers(node: Node, value: Value) -> np.ndarray:
    if not isinstance(value, Category):
        return value.values
    levels = value.without_unused().levels
    events = [f"I({node} == {Literal(level)})" for level in levels] if len(levels) == 2 else []
    example = f" To model one level, write {events[0]}." if events else ""
    raise misspelt(
        f"The response {node} is text, and a linear model predicts a number. Choose a numeric response.{example}",
        node.span,
        *events,
    )


def _normal_log_lik(rss: np.ndarray, n: int, log_weights: float) -> np.ndarray:
    return 0.5 * (log_weights - n * (np.log(2 * np.pi * rss / n) + 1))


def _normal_prediction_interval(
    mean: Contrast, variance: float, weights: np.ndarray | float, level: float
) -> tuple[np.ndarray, np.ndarray]:
    """A new response adds its own variance, σ²/w, to that of the estimated mean."""
    with np.errstate(divide="ignore", invalid="ignore"):
        std_error = np.sqrt(mean.std_error**2 + variance / np.asarray(weights))
    return replace(mean, std_error=std_error).interval(level)


IDENTITY = Link(lambda linear_predictor: linear_predictor, linear=True)
GAUSSIAN = Family(
    "gaussian",
    IDENTITY,
    read_response=_any_numbers,
    dispersion=lambda sum_sq, df: sum_sq / df if df else np.nan,
    log_lik=_normal_log_lik,
    prediction_interval=_normal_prediction_interval,
    own_checks=("unequal_variance", "non_normal"),
    residual_plots=("residuals", "histogram", "qq"),
    r="lm",
    python=lambda weighted: "WLS" if weighted else "OLS",
)
FAMILIES = {family.name: family for family in (GAUSSIAN,)}
