"""Small awkward tables. cases.json holds R's answer to each, and where Slopewise means to differ."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from tests.reference import assert_close

FOLDER = Path(__file__).parents[1] / "cases"
CASES = {case["file"].removesuffix(".csv"): case for case in json.loads((FOLDER / "cases.json").read_text("utf-8"))}
REFUSED = {
    "bare_power": r"write I\(x\^2\)",
    "constant_y": "does not vary",
    "log_zero": r"log\(y\) is undefined in 1 row, where y is 0 or less",
    "one_level": "g has only one level",
    "text_response": "response g is text",
}
UNLIKE_R = {"perfect_fit", "saturated", "epoch_s_narrow", "year_cubic", "poly_missing", "id_column"}


def fitted(name, formula=None, **options):
    return sw.fit(formula or CASES[name]["formula"], sw.load(FOLDER / f"{name}.csv"), **options)


@pytest.mark.parametrize("name", sorted(CASES.keys() - REFUSED.keys() - UNLIKE_R))
def test_as_r(name):
    fit, r = fitted(name), CASES[name]["R"]
    tidy, glance, rows = fit.tidy(), fit.glance(), fit.augment()
    assert tidy["term"].tolist() == list(r["coef"])
    assert_close(tidy["estimate"], list(r["coef"].values()))
    assert_close(tidy["std_error"], list(r["se"].values()))
    assert_close(tidy["p_value"].dropna(), list(r["p"].values()), rtol=1e-6)
    ours = ("nobs", "df_residual", "sigma", "r_squared", "adj_r_squared", "aic", "bic", "statistic", "df")
    theirs = [r[key] for key in ("n", "df_resid", "sigma", "r2", "adj_r2", "aic", "bic")] + r["f"][:2]
    assert_close([glance[key] for key in ours], theirs)
    for column, key in {
        "hat": "hat",
        "std_resid": "rstandard",
        "student_resid": "rstudent",
        "cooks_d": "cooks",
    }.items():
        assert_close(rows[column], r[key], rtol=1e-7)
    assert fit.anova(type=1)["term"].tolist() == [row["term"] for row in r["anova"]]
    assert_close(fit.anova(type=1)["statistic"], [row["F value"] for row in r["anova"]])
    if "type2" in r:
        assert_close(fit.anova()["statistic"], [row["F value"] for row in r["type2"]])


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_cause(name):
    with pytest.raises(sw.SlopewiseError, match=REFUSED[name]):
        fitted(name)


def test_the_remedies_for_log_of_zero_work():
    with pytest.raises(sw.SlopewiseError) as refusal:
        fitted("log_zero")
    leave_out, swap = refusal.value.remedies
    assert fitted("log_zero", **leave_out.changes).nobs == 11
    assert fitted("log_zero", **swap.changes).formula.text == "cbrt(y) ~ x"


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("aliased_sum", "total has no estimate: it equals x + z."),
        ("empty_cell", "ar:bv has no estimate: it is 0 in every row."),
        ("perfect_fit", "The fit is exact"),
        ("saturated", "as many coefficients as rows"),
        ("no_intercept", "R-squared (uncentred)"),
    ],
)
def test_the_summary_says_what_is_odd(name, note):
    assert note in str(fitted(name))


@pytest.mark.parametrize("name", ["perfect_fit", "saturated"])
def test_an_exact_fit_has_coefficients_and_no_tests(name):
    fit = fitted(name)
    assert_close(fit.tidy()["estimate"], list(CASES[name]["R"]["coef"].values()))
    assert fit.tidy()["p_value"].isna().all()
    assert fit.augment()["std_resid"].isna().all()


def test_a_timestamp_keeps_its_slope():
    assert_close(fitted("epoch_s_narrow").tidy()["estimate"][1], CASES["epoch_s_narrow"]["R"]["slope_after_centring"])


def test_a_raw_cubic_in_year_equals_the_orthogonal_one():
    assert_close(fitted("year_cubic").fitted, fitted("year_cubic", "y ~ poly(year, 3)").fitted, rtol=1e-6)


def test_poly_leaves_out_a_missing_row():
    fit = fitted("poly_missing")
    assert (fit.nobs, fit.frame.account.missing) == (11, 1)


def test_an_id_column_is_no_predictor():
    assert fitted("id_column").tidy()["term"].tolist() == ["(Intercept)", "x"]
    with pytest.raises(sw.SlopewiseError, match="names the rows"):
        fitted("id_column", "y ~ id")


def test_an_unseen_level_is_named():
    with pytest.raises(sw.SlopewiseError, match='row 2: g has the level "d"'):
        fitted("unseen_level").predict(pd.DataFrame(CASES["unseen_level"]["newdata"]))


def test_an_empty_cell_has_no_prediction():
    predicted = fitted("empty_cell").predict(pd.DataFrame({"a": ["r", "r"], "b": ["u", "v"]}))
    assert np.isnan(predicted["fit"]).tolist() == [False, True]


def test_hc3_is_refused_at_leverage_one():
    with pytest.raises(sw.SlopewiseError, match="leverage 1"):
        fitted("leverage_one", se="HC3")


def test_type_three_is_not_offered():
    with pytest.raises(sw.SlopewiseError, match="Type III"):
        fitted("type3").anova(type=3)
