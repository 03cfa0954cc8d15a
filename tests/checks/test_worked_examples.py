"""The findings on the bundled data, and the numbers that their words quote."""

import re

import pytest

import slopewise as sw
from slopewise.explain.numbers import number
from slopewise.formula.picks import read_picks


def concerns(fit):
    return [finding for finding in sw.check(fit) if finding.status == "concern"]


def named(fit, check):
    return next(finding for finding in sw.check(fit) if finding.check == check)


def numbers_in(text):
    return [float(found.replace(",", "").replace("−", "-")) for found in re.findall(r"−?\d[\d,]*(?:\.\d+)?", text)]


@pytest.mark.parametrize(("which", "first"), [(1, None), (2, "curvature"), (3, "outliers"), (4, "influence")])
def test_anscombe(bundled, which, first):
    found = concerns(sw.fit("y ~ x", bundled("anscombe"), where=f"set == '{which}'"))
    assert [finding.check for finding in found if not finding.folded_under] == ([first] if first else [])


def test_both_mario_kart_bundles_are_named(bundled):
    auctions = bundled("mariokart")
    fit = sw.fit("total_pr ~ wheels + cond", auctions)
    first, *symptoms = concerns(fit)
    assert auctions.loc[list(first.rows), "total_pr"].tolist() == [326.51, 118.5]
    assert all(title.strip() in first.message for title in auctions.loc[list(first.rows), "title"])
    assert {(s.check, s.folded_under, s.fixes) for s in symptoms} == {
        ("non_normal", "outliers", ()),
        ("influence", "outliers", ()),
    }
    without = fit.refit(**first.fixes[0].changes)
    misses = auctions.loc[list(first.rows), "total_pr"] - without.predict(auctions.loc[list(first.rows)])["fit"]
    assert numbers_in(first.message.split(" lie ")[1])[:2] == pytest.approx(sorted(misses), rel=0.005)
    assert numbers_in(first.fixes[0].effect) == pytest.approx([0.84574, -5.58483, 24.4193, 4.88742], rel=0.005)


def test_logging_is_the_first_fix_for_gapminder(bundled):
    fit = sw.fit("lifeExp ~ gdpPercap", bundled("gapminder"))
    fix = concerns(fit)[0].fixes[0]
    assert fix.changes == {"formula": "lifeExp ~ log(gdpPercap)"}
    logged = fit.refit(**fix.changes)
    assert f"{number(fit.folds.held_out.rmse)} → {number(logged.folds.held_out.rmse)} years" in fix.effect
    assert named(logged, "curvature").status == "clear"


def test_a_bend_is_measured_where_it_says(bundled):
    cars = bundled("mpg")
    fit = sw.fit("hwy ~ displ + drv", cars)
    finding = concerns(fit)[0]
    low, high, miss = numbers_in(finding.message)
    assert "too low" in finding.message
    assert fit.residuals[cars.displ.between(low, high)].mean() == pytest.approx(miss, abs=0.005)
    assert finding.fixes[0].changes == {"formula": "hwy ~ displ + I(displ^2) + drv"}


def test_a_square_crosses_with_the_other_predictor(bundled):
    fit = sw.fit("hwy ~ displ * factor(year)", bundled("mpg"))
    formulas = [fix.changes["formula"] for fix in named(fit, "curvature").fixes]
    assert "hwy ~ (displ + I(displ^2)) * factor(year)" in formulas
    assert all(read_picks(fit.refit(formula=formula).formula) for formula in formulas)


def test_an_interaction_quotes_the_slopes_of_the_model_that_has_it(bundled):
    fit = sw.fit("mpg ~ wt + hp", bundled("mtcars"))
    finding = concerns(fit)[0]
    assert finding.fixes[0].changes == {"formula": "mpg ~ wt * hp"}
    first, here, second, there = numbers_in(finding.message)
    assert [first, second] == pytest.approx([-8.21662 + 0.0278481 * hp for hp in (here, there)], abs=0.005)


def test_a_difference_between_groups_is_that_of_the_cell_means(bundled):
    birds = bundled("penguins")
    message = named(sw.fit("body_mass_g ~ species + sex", birds), "interaction").message
    start, end = re.match(r"A change in species from (\w+) to (\w+)", message).groups()
    means = birds.groupby(["species", "sex"])["body_mass_g"].mean()
    assert numbers_in(message) == pytest.approx((means[end] - means[start]).abs().tolist(), abs=0.5)


def test_a_fan_quotes_the_spread_of_each_group(bundled):
    flowers = bundled("iris")
    fit = sw.fit("Petal.Length ~ Petal.Width + Species", flowers)
    spreads = [(fit.residuals[flowers.Species == name] ** 2).mean() ** 0.5 for name in ("setosa", "virginica")]
    assert numbers_in(named(fit, "unequal_variance").message) == pytest.approx(spreads, abs=0.0005)


def test_diamonds_need_logs_and_their_long_tail_is_a_symptom(bundled):
    fit = sw.fit("price ~ carat", bundled("diamonds"))
    first = concerns(fit)[0]
    assert first.fixes[0].changes == {"formula": "log(price) ~ log(carat)"}
    assert "10,000 sampled rows" in first.fixes[0].effect
    assert named(fit, "outliers").folded_under == named(fit, "non_normal").folded_under == first.check


def test_a_product_is_not_collinearity_but_can_be_centred(bundled):
    fit = sw.fit("mpg ~ wt * hp", bundled("mtcars"))
    finding = named(fit, "collinearity")
    assert finding.status == "clear"
    assert fit.refit(**finding.fixes[0].changes).fitted == pytest.approx(fit.fitted)


def test_dropping_a_term_keeps_the_dot(bundled):
    finding = named(sw.fit("mpg ~ .", bundled("mtcars")), "collinearity")
    assert "VIF 21.6" in finding.message
    assert finding.fixes[0].changes == {"formula": "mpg ~ . - disp"}
