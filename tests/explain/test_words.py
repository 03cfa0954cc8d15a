"""Each number in a sentence, against the model's own predictions."""

import re

import numpy as np
import pandas as pd
import pytest

import slopewise as sw


def numbers(sentence):
    return [
        text.replace(",", "")
        for text in re.findall(r"(?<![\w.])\d[\d,]*(?:\.\d+)?(?<!,)", sentence.replace("95% interval", ""))
    ]


def assert_states(sentence, *values):
    """The sentence holds exactly these numbers, in order, each rounded to the places that it is written with."""
    written = numbers(sentence)
    assert len(written) == len(values), sentence
    for text, value in zip(written, values, strict=True):
        assert abs(float(text) - abs(value)) <= 0.501 * 10 ** -len(text.partition(".")[2]), (sentence, text, value)


def predicted(fit, **values):
    return fit.predict(pd.DataFrame({name: [value] for name, value in values.items()}))["fit"].iloc[0]


def interval(fit, term):
    return fit.tidy().set_index("term").loc[term, ["conf_low", "conf_high"]].to_numpy(dtype=float)


def outward(ends):
    return sorted(ends, key=abs) if ends[0] * ends[1] > 0 else list(ends)


def test_a_slope_a_category_and_the_rest(bundled):
    fit = sw.fit("hwy ~ displ + drv", bundled("mpg"))
    slope, drive, intercept, accuracy = sw.explain(fit)
    base = predicted(fit, displ=3, drv="4")
    assert slope.startswith("Among cars with the same drive, each extra litre of engine size goes with 2.9 mpg lower")
    assert_states(slope, predicted(fit, displ=4, drv="4") - base, *outward(interval(fit, "displ")))
    front, rear = (predicted(fit, displ=3, drv=level) - base for level in "fr")
    assert_states(drive, front, *interval(fit, "drvf"), rear, *interval(fit, "drvr"))
    assert "outside the data" in intercept
    assert_states(accuracy, 100 * fit.glance()["r_squared"], np.median(np.abs(fit.residuals)))


def test_the_three_log_cases(bundled):
    fit = sw.fit("log(mpg) ~ log(wt)", bundled("mtcars"))
    share = predicted(fit, wt=3.3) / predicted(fit, wt=3) - 1
    assert "7.7% lower" in sw.explain(fit)[0]
    assert_states(sw.explain(fit)[0], 10, 100 * share, *outward(100 * (1.1 ** interval(fit, "log(wt)") - 1)))
    assert "weight = 1,000 lb" in sw.explain(fit)[1]
    misses = np.abs(bundled("mtcars")["mpg"] - np.exp(fit.fitted))
    assert_states(sw.explain(fit)[2], 100 * fit.glance()["r_squared"], np.median(misses))

    fit = sw.fit("log10(mpg) ~ wt", bundled("mtcars"))
    share = predicted(fit, wt=4) / predicted(fit, wt=3) - 1
    assert_states(sw.explain(fit)[0], 1000, 100 * share, *outward(100 * (10 ** interval(fit, "wt") - 1)))

    fit = sw.fit("lifeExp ~ log(gdpPercap)", bundled("gapminder"))
    years = predicted(fit, gdpPercap=8000) - predicted(fit, gdpPercap=4000)
    assert_states(sw.explain(fit)[0], years, *(np.log(2) * interval(fit, "log(gdpPercap)")))


def test_an_interaction_gives_slopes_and_never_the_lone_coefficient(bundled):
    cars = bundled("mtcars")
    fit = sw.fit("mpg ~ wt * hp", cars)
    expected = [1000]
    for hp in (66, 120, 240):
        ends = interval(sw.fit(f"mpg ~ wt * I(hp - {hp})", cars), "wt")
        expected += [predicted(fit, wt=4, hp=hp) - predicted(fit, wt=3, hp=hp), hp, *outward(ends)]
    assert_states(sw.explain(fit)[0], *expected, 0.001)
    assert "8.2" not in " ".join(sw.explain(fit))


def test_each_groups_slope_and_one_joint_test(bundled):
    fit, expected = sw.fit("hwy ~ displ * drv", bundled("mpg")), []
    apart = sw.fit("hwy ~ drv / displ", bundled("mpg"))
    for level in "4fr":
        expected += [predicted(fit, displ=4, drv=level) - predicted(fit, displ=3, drv=level)]
        expected += outward(interval(apart, f"drv{level}:displ"))
    assert_states(sw.explain(fit)[0], *expected, fit.anova()["p_value"][2])
    assert " ".join(sw.explain(fit)).count("F test") == 1


@pytest.mark.parametrize("terms", ["displ + I(displ^2)", "poly(displ, 2)"])
def test_a_polynomial_gives_three_slopes_and_its_turn(bundled, terms):
    fit, expected = sw.fit(f"hwy ~ {terms}", bundled("mpg")), []
    for at in (2, 3.3, 5.4):
        ends = interval(sw.fit(f"hwy ~ I(displ - {at}) + I((displ - {at})^2)", bundled("mpg")), f"I(displ - {at})")
        expected += [predicted(fit, displ=at + 0.5) - predicted(fit, displ=at - 0.5), at, *outward(ends)]
    _, linear, square = sw.fit("hwy ~ displ + I(displ^2)", bundled("mpg")).tidy()["estimate"]
    assert_states(sw.explain(fit)[0], *expected, -linear / (2 * square))


@pytest.mark.parametrize("formula", ["sqrt(hwy) ~ displ", "hwy ~ I(1/displ)", "I(1/hwy) ~ sqrt(displ)"])
def test_other_transforms_give_local_slopes_in_own_units(bundled, formula):
    fit = sw.fit(formula, bundled("mpg"))
    written = np.reshape(numbers(sw.explain(fit)[0]), (3, 4)).astype(float)
    for slope, at, low, high in written:
        rate = (predicted(fit, displ=at + 1e-4) - predicted(fit, displ=at - 1e-4)) / 2e-4
        assert slope == pytest.approx(abs(rate), abs=0.051)
        assert low < slope < high


def test_an_intercept_inside_the_data_is_a_prediction(bundled):
    fit = sw.fit("mpg ~ center(wt) + am", bundled("mtcars"))
    mean = bundled("mtcars")["wt"].mean()
    assert "compared with transmission = automatic, manual" in sw.explain(fit)[1]
    assert_states(sw.explain(fit)[2], 1000 * mean, predicted(fit, wt=mean, am=0), *interval(fit, "(Intercept)"))


def test_many_terms_lead_with_those_that_matter_and_claim_no_cause(bundled):
    sentences = sw.explain(sw.fit("mpg ~ .", bundled("mtcars")))
    assert "weight" in sentences[0]
    assert "do not settle the direction" in sentences[0]
    assert "6 more predictors" in sentences[4]
    assert not re.search("cause|no effect", " ".join(sentences))


def test_equal_slopes_in_nested_groups_show_no_dependence(bundled):
    slopes = sw.explain(sw.fit("y ~ set / x", bundled("anscombe")))[0]
    assert slopes.endswith("do not settle whether it depends on set (F test of the interaction, p = 1.000).")


def test_groups_are_compared_only_where_they_have_data(bundled):
    assert "pickup goes with 9.1 mpg lower" in sw.explain(sw.fit("hwy ~ class * drv", bundled("mpg")))[0]
    species = sw.explain(sw.fit("Petal.Length ~ Petal.Width * Species", bundled("iris")))[0]
    assert species.startswith("At petal width = 1.5 cm, compared with Species = versicolor, virginica")
    assert species.endswith("There are no data there for setosa.")


@pytest.mark.parametrize(
    ("spelt", "plain"),
    [
        ("log(mpg, base = 3) ~ log(wt, base = 2)", "log(mpg) ~ log(wt)"),
        ("np.log(mpg) ~ np.log(wt) + C(cyl)", "log(mpg) ~ log(wt) + factor(cyl)"),
        ("mpg ~ scale(wt, scale = FALSE) * as.factor(cyl)", "mpg ~ center(wt) * factor(cyl)"),
        ("mpg ~ factor(cyl, levels = c(8, 4, 6))", "mpg ~ relevel(factor(cyl), ref = 8)"),
    ],
)
def test_another_spelling_of_a_model_has_the_same_words(bundled, spelt, plain):
    said, expected = (sw.explain(sw.fit(formula, bundled("mtcars"))) for formula in (spelt, plain))
    assert said[:-1] == expected[:-1]
    assert numbers(said[-1])[-1] == numbers(expected[-1])[-1]


def test_a_question_is_quoted_and_a_miss_names_its_scale():
    table = pd.DataFrame({"Q1": [1, 2, 3, 4, 5], "Q2": [2, 5, 5, 9, 12]})
    table.attrs["labels"] = {"Q1": "How old are you?", "Q2": "Rate the canteen from 0 to 100"}
    said = " ".join(sw.explain(sw.fit("log(Q2) ~ Q1", table)))
    assert "rise of 1 in “How old are you?” goes with" in said
    assert "higher typical “Rate the canteen from 0 to 100” (" in said
    assert said.endswith("(the median miss in Q2 itself).")


def test_no_amount_is_a_zero_with_a_direction(bundled):
    quartet = bundled("anscombe")
    sets = sw.explain(sw.fit("y ~ x + factor(set)", quartet))[1]
    assert "2 goes with no change in y (95% interval 1.02 lower to 1.02 higher), 3 with 0.0009 lower (" in sets
    # An end of the interval that is all but zero.
    low = interval(sw.fit("y ~ x", quartet), "x")[0]
    for gap, wording in ((3e-4, "interval 0.0003 to 0.22)"), (-3e-4, "interval 0.0003 lower to 0.22 higher)")):
        assert wording in sw.explain(sw.fit("y ~ x", quartet.assign(y=quartet.y - (low - gap) * quartet.x)))[0]


@pytest.mark.parametrize("rows", [10_000, 10_001])
def test_one_row_of_a_long_table_decides_an_overlap_and_the_median_miss_is_exact(rows):
    rng = np.random.default_rng(0)
    in_b = np.arange(rows) >= rows // 2
    apart = pd.DataFrame({"x": rng.uniform(size=rows) + 2 * in_b, "g": np.where(in_b, "b", "a")})
    apart["y"] = 1e6 * rng.normal(size=rows)
    fit = sw.fit("y ~ x + g", apart)
    assert "a does not overlap b" in " ".join(sw.explain(fit))
    assert f" by {np.median(np.abs(fit.residuals)):,.0f} " in sw.explain(fit)[-1]
    apart.loc[1, "x"] = 2.5
    assert "overlap" not in " ".join(sw.explain(sw.fit("y ~ x + g", apart)))
