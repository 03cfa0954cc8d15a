from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.stats.compare.comparison import Comparison
from slopewise.stats.compare.neighbours import neighbours
from slopewise.stats.compare.validation import HeldOut
from tests.reference import assert_close, results


def compared(data, *formulas, **options):
    return sw.compare(*(sw.fit(formula, data, **options) for formula in formulas))


@pytest.mark.parametrize("r", [r for r in results("selection") if r["kind"] == "anova"], ids=lambda r: r["larger"])
def test_as_anova(bundled, r):
    table = compared(bundled(r["data"]), r["smaller"], r["larger"], weights=r["weights"], se=r["se"])
    assert table["tested_against"].tolist() == ["", r["smaller"]]
    keys = ["nobs", "df", "statistic", "p_value"]
    assert_close(table[keys].iloc[1], [r[key] for key in keys], rtol=1e-7)
    assert_close(table[["aic", "bic"]].T, [r["aic"], r["bic"]])


def test_hsb2(bundled):
    table = compared(bundled("hsb2"), "math ~ ses", "math ~ prog", "math ~ ses + prog", "math ~ ses * prog")
    assert_close(table["adj_r_squared"], [0.0654447, 0.2213135, 0.2444774, 0.2295548], atol=1e-7)
    assert table["r_squared"].is_monotonic_increasing
    assert table["statistic"].isna().tolist() == [True, True, False, False]
    assert not table["preferred"][3]


def test_a_transformed_response_is_judged_in_its_own_units(bundled):
    cars = bundled("mtcars")
    table = compared(cars, "mpg ~ wt", "log(mpg) ~ wt + hp", "log(mpg) ~ wt")
    assert_close(table["aic"][[0, 2]], [166.029, 156.432], atol=1e-3)
    assert "R² and sigma are for log(mpg)" in table["note"][2]
    assert table["tested_against"].tolist() == ["", "log(mpg) ~ wt", ""]
    errors = [
        cars["mpg"].iloc[rows] - sw.fit("log(mpg) ~ wt", cars.drop(cars.index[rows])).predict(cars.iloc[rows])["fit"]
        for rows in sw.fit("mpg ~ wt", cars).folds.rows
    ]
    assert_close(table["cv_rmse"][2], np.sqrt((pd.concat(errors) ** 2).mean()))


def test_models_that_lose_different_rows_meet_on_the_common_ones():
    data = pd.read_csv(Path(__file__).parents[1] / "cases" / "compare_missing.csv")
    table = compared(data, "y ~ x", "y ~ x + z")
    assert table["nobs"].tolist() == [10, 10]
    assert_close(table["aic"][0], sw.fit("y ~ x", data.dropna()).glance()["aic"])
    assert "z has missing values), so all are compared on the 10 common rows" in table.attrs["notes"][0]


def test_rows_are_matched_by_their_index(bundled):
    cars = bundled("mtcars")
    table = sw.compare(sw.fit("mpg ~ wt", cars), sw.fit("mpg ~ wt + hp", cars[3:].sample(frac=1, random_state=0)))
    keys = ["nobs", "aic", "cv_rmse", "statistic"]
    assert_close(table[keys], compared(cars[3:], "mpg ~ wt", "mpg ~ wt + hp")[keys])


def test_what_cannot_be_compared_says_why(bundled):
    cars = bundled("mtcars")
    table = sw.compare(sw.fit("mpg ~ wt", cars), sw.fit("hp ~ wt", cars), sw.fit("mpg ~ wt", cars, weights="carb"))
    assert table["note"][1] == "It predicts hp, not mpg."
    assert table["aic"].isna().tolist() == [False, True, False]
    assert table["cv_rmse"].isna().tolist() == [False, True, True]
    assert "AIC" in table.attrs["verdict"]


def test_refusals(bundled):
    cars = bundled("mtcars")
    with pytest.raises(sw.SlopewiseError, match="different values of mpg"):
        sw.compare(sw.fit("mpg ~ wt", cars), sw.fit("mpg ~ wt", cars.assign(mpg=cars["mpg"] + 1)))
    with pytest.raises(sw.SlopewiseError, match="no row in common"):
        sw.compare(sw.fit("mpg ~ wt", cars, where="am == 0"), sw.fit("mpg ~ wt", cars, where="am == 1"))
    with pytest.raises(sw.SlopewiseError, match="takes fitted models"):
        sw.compare("mpg ~ wt")


def test_verdicts(bundled):
    close = compared(bundled("mtcars"), "mpg ~ wt + hp + drat", "mpg ~ wt + hp + drat + I(wt + hp)", "mpg ~ wt + hp")
    assert close["preferred"].tolist() == [False, False, True]
    assert close.attrs["verdict"].startswith("Too close to call: prefer the simpler, mpg ~ wt + hp.")
    clear = compared(bundled("mpg"), "hwy ~ displ", "hwy ~ displ + drv")
    assert clear.attrs["verdict"].startswith("hwy ~ displ + drv predicts best.")


def test_the_term_that_flips_a_slope_is_named(bundled):
    base = "bill_depth_mm ~ bill_length_mm"
    (note,) = compared(bundled("penguins"), base, f"{base} + year + species").attrs["notes"]
    assert note.startswith("Adding 2 terms flips the slope of bill_length_mm from −0.0850 to 0.2")
    assert note.endswith("species does the most.")


def test_neighbours(bundled):
    found = [fit.formula.text for fit in neighbours(sw.fit("log(hwy) ~ sqrt(displ) + drv", bundled("mpg")), 5)]
    assert found == [
        "log(hwy) ~ sqrt(displ) + drv + sqrt(displ):drv",
        "hwy ~ sqrt(displ) + drv",
        "log(hwy) ~ displ + drv",
        "log(hwy) ~ sqrt(displ)",
        "log(hwy) ~ 1",
    ]


def test_one_wild_prediction_is_not_a_close_call():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": np.append(rng.uniform(1, 3, 199), 6), "z": rng.normal(size=200)})
    data["y"] = np.exp(data["x"].clip(upper=3) + rng.normal(scale=0.1, size=200))
    table = compared(data, "log(y) ~ x", "y ~ poly(z, 2)")
    assert table["cv_rmse"][1] < table["cv_difference"][0] < table["cv_difference_se"][0]
    assert table["preferred"].tolist() == [False, True]


@pytest.mark.parametrize("count", [60, 3000, 200_000])
def test_a_level_that_one_fold_lacks_gets_no_effect(count):
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"x": rng.normal(size=count), "g": rng.choice(["a", "b"], count)})
    data.loc[[7, 20], "g"] = ["lone", "other lone"]
    data["y"] = data.x + (data.g == "b") + rng.normal(size=count)
    fit = sw.fit("y ~ x + g", data)
    matrix = np.column_stack([np.ones(count), data.x, pd.get_dummies(data.g, drop_first=True)]).astype(float)
    squares = 0
    for rows in fit.folds.rows:
        slopes = np.linalg.lstsq(np.delete(matrix, rows, 0), np.delete(data.y.to_numpy(), rows))[0]
        squares += ((data.y.to_numpy()[rows] - matrix[rows] @ slopes) ** 2).sum()
    assert_close(fit.folds.held_out.rmse, np.sqrt(squares / count))
    search = sw.select(fit, criterion="cv")
    assert set(search.best.formula.predictors) == {"x", "g"}


def test_a_model_that_another_clearly_beats_is_not_preferred_for_being_close_to_an_erratic_one(bundled):
    fits = [sw.fit(formula, bundled("mtcars")) for formula in ("mpg ~ wt + hp + qsec", "mpg ~ wt + hp", "mpg ~ wt")]
    comparison, ones = Comparison(fits), np.ones(10)
    errors = (100 + np.resize([-60, 60], 10), 102 * ones, 106 * ones)
    comparison.entries = [
        replace(entry, held_out=(held := HeldOut(squares, ones)), scores=entry.scores | {"cv_rmse": held.rmse})
        for entry, squares in zip(comparison.entries, errors, strict=True)
    ]
    assert (comparison.close, comparison.preferred) == ([0, 1, 2], 1)
