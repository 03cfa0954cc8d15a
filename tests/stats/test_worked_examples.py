"""Textbook results, with the numbers that R 4.2 prints."""

import pandas as pd
import pytest

import slopewise as sw

EXAMPLES = [
    ("mtcars", "mpg ~ wt", "", [37.2851, -5.34447], 0.7445939, 3.04588, 166.029),
    ("mtcars", "mpg ~ wt + I(wt^2)", "", [49.9308, -13.3803, 1.17109], 0.8065828, 2.65060, 158.048),
    ("mtcars", "mpg ~ wt + hp", "", [37.2273, -3.87783, -0.0317729], 0.8148396, 2.59341, 156.652),
    ("mtcars", "mpg ~ wt * hp", "", [49.8084, -8.21662, -0.120102, 0.0278481], 0.8724170, 2.15275, 145.611),
    ("mtcars", "mpg ~ wt:hp", "", [27.7456, -0.0148716], 0.7023119, 3.28835, 170.932),
    ("mtcars", "log(mpg) ~ wt", "", [3.83191, -0.271785], 0.7908101, 0.136193, -32.849),
    ("mtcars", "log(mpg) ~ log(wt)", "", [3.90181, -0.841816], 0.7991703, 0.133444, -34.154),
    ("mpg", "hwy ~ displ", "", [35.6977, -3.53059], 0.5850056, 3.83598, 1297.246),
    (
        "iris",
        "Petal.Length ~ Petal.Width + Species",
        "",
        [1.2114, 1.01871, 1.69779, 2.27669],
        0.9542099,
        0.37775,
        139.570,
    ),
    (
        "mariokart",
        "total_pr ~ wheels + cond",
        "total_pr < 80",
        [42.3698, 7.23284, -5.58483],
        0.7124098,
        4.88742,
        852.548,
    ),
    ("mariokart", "total_pr ~ wheels + cond", "", [37.6673, 10.2161, 0.84574], 0.0963787, 24.4193, 1324.661),
    ("films", "audience ~ critics", "", [32.3155, 0.518678], 0.6079441, 12.5382, 1156.719),
    ("gapminder", "lifeExp ~ log(gdpPercap)", "", [4.94961, 7.20280], 0.6519808, 7.12226, 964.520),
]


@pytest.mark.parametrize(("data", "formula", "where", "coefficients", "adjusted", "sigma", "aic"), EXAMPLES)
def test_table(bundled, data, formula, where, coefficients, adjusted, sigma, aic):
    fit = sw.fit(formula, bundled(data), where=where)
    assert fit.tidy()["estimate"].tolist() == pytest.approx(coefficients, rel=1e-5)
    assert fit.glance()["adj_r_squared"] == pytest.approx(adjusted, abs=1e-7)
    assert fit.glance()["sigma"] == pytest.approx(sigma, rel=1e-5)
    assert fit.glance()["aic"] == pytest.approx(aic, abs=1e-3)


@pytest.mark.parametrize("level", "1234")
def test_anscombe_sets_share_their_numbers(bundled, level):
    fit = sw.fit("y ~ x", bundled("anscombe"), where=f"set == {level}")
    assert fit.tidy()["estimate"].round(2).tolist() == [3.0, 0.5]
    assert round(fit.glance()["r_squared"], 2) == 0.67


@pytest.mark.parametrize(
    ("terms", "adjusted"),
    [("ses", 0.0654447), ("prog", 0.2213135), ("ses + prog", 0.2444774), ("ses * prog", 0.2295548)],
)
def test_hsb2(bundled, terms, adjusted):
    assert sw.fit(f"math ~ {terms}", bundled("hsb2")).glance()["adj_r_squared"] == pytest.approx(adjusted, abs=1e-7)


def test_prediction(bundled):
    fit, car = sw.fit("mpg ~ wt + hp", bundled("mtcars")), pd.DataFrame({"wt": [3], "hp": [150]})
    assert fit.predict(car, "confidence").iloc[0].tolist() == pytest.approx([20.82784, 19.83556, 21.82012], abs=1e-5)
    assert fit.predict(car).iloc[0].tolist() == pytest.approx([20.82784, 15.43169, 26.22398], abs=1e-5)


def test_aic_on_the_responses_own_scale(bundled):
    fit = sw.fit("log(mpg) ~ wt", bundled("mtcars"))
    assert fit.glance()["aic"] - 2 * fit.response_transform.log_jacobian() == pytest.approx(156.432, abs=1e-3)
