"""Means at held values against plain predictions, and importance against refits."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.stats.predict.holding import held_means

HELD = {"x": 2.5, "z": 1.5, "g": "c", "h": "v"}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    x, z = rng.uniform(1, 4, (2, 200))
    g, h = rng.choice(list("abc"), 200), rng.choice(list("uvwt"), 200)
    return pd.DataFrame({"x": x, "z": x / 3 + z, "g": g, "h": h, "w": rng.uniform(1, 3, 200)}).assign(
        y=np.exp(rng.normal(0.3 * x * (g == "b") + 0.2 * z, 0.2))
    )


def subsets(names):
    return [chosen for count in range(len(names) + 1) for chosen in combinations(names, count)]


@pytest.mark.parametrize(
    "terms",
    [
        "x + z + g + h",
        "log(x) * sqrt(z) + g",
        "(x + z + g + h)^2",
        "poly(x, 3) * g * h + z",
        "g * poly(z, 2) * scale(x)",
        "cut(x, 3) + center(z) * h",
        "I(x * z) + log(x + z):g",
        "0 + g + x:h + z",
        "0 + x + z",
        "g / x + I(z > 3)",
        'relevel(g, ref = "b") * x + z',
    ],
)
def test_held_means_are_the_predictions_of_rows_with_those_values(data, terms):
    fit = sw.fit(f"y ~ {terms}", data, weights="w")
    for names in subsets(fit.formula.predictors):
        held = {name: HELD[name] for name in names}
        assert held_means(fit, held) == pytest.approx(fit.predict(data.assign(**held)).iloc[:, 0].to_numpy(), abs=1e-9)


def test_held_means_are_on_the_scale_of_the_model(data):
    plain = sw.fit("logged ~ x * g + z", data.assign(logged=np.log(data.y)))
    expected = plain.predict(data.assign(g="c")).iloc[:, 0].to_numpy()
    assert held_means(sw.fit("log(y) ~ x * g + z", data), {"g": "c"}) == pytest.approx(expected)


def test_an_aliased_column_counts_for_nothing(data):
    fit = sw.fit("y ~ x + twice + z * g", data.assign(twice=2 * data.x))
    assert fit.aliased
    expected = sw.fit("y ~ x + z * g", data).predict(data.assign(z=1.5)).iloc[:, 0].to_numpy()
    assert held_means(fit, {"twice": 1.0, "z": 1.5}) == pytest.approx(expected)


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("shape", ["{}", "({})^2"])
def test_importance_is_what_a_predictor_takes_off_the_other_main_effects(data, shape, weights):
    terms = {"x": "poly(x, 2)", "z": "log(z)", "g": "g", "h": "h"}

    def deviance(without):
        formula = "y ~ " + " + ".join(term for name, term in terms.items() if name != without)
        return np.square(sw.fit(formula, data, weights=weights).weighted_residuals).sum()

    fit = sw.fit("y ~ " + shape.format(" + ".join(terms.values())), data, weights=weights, se="HC3")
    assert fit.importance == pytest.approx({name: deviance(name) - deviance(None) for name in terms})


def test_a_predictor_with_no_main_effect_has_no_importance(data):
    assert sw.fit("y ~ x:z", data).importance == {"x": 0, "z": 0}
    assert sw.fit("y ~ g + x:z", data).importance["x"] == 0
