"""Mixed models side by side, against lme4's `anova`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import slopewise as sw

SLEEP = sw.load("sleepstudy")
LME4 = pd.read_csv(Path(__file__).parents[1] / "r" / "mixed_comparison.csv")
PLAIN, INTERCEPTS, SLOPES = (f"Reaction ~ Days{random}" for random in ("", " + (1 | Subject)", " + (Days | Subject)"))


def compared(*formulas):
    return sw.compare(*(sw.fit(formula, SLEEP) for formula in formulas))


@pytest.mark.parametrize("pair", list(LME4.itertuples()), ids=lambda pair: f"{pair.smaller} in {pair.larger}")
def test_criteria_and_tests_are_those_of_maximum_likelihood(pair):
    smaller, larger = compared(pair.smaller, pair.larger).itertuples()
    assert (smaller.aic, larger.aic, larger.bic) == pytest.approx((pair.smaller_aic, pair.aic, pair.bic), abs=1e-3)
    assert (larger.tested_against, larger.df) == (pair.smaller, pair.df)
    assert (larger.statistic, larger.p_value) == pytest.approx((pair.statistic, pair.p_value), rel=1e-3, abs=0)
    assert not smaller.tested_against


@pytest.mark.parametrize(
    "formulas",
    [
        ("Reaction ~ poly(Days, 2) + (1 | Subject)", SLOPES),
        (INTERCEPTS, "Reaction ~ Days + Subject"),
        (INTERCEPTS, "log(Reaction) ~ Days + (Days | Subject)"),
        (INTERCEPTS, "Reaction ~ poly(Days, 2) + (0 + Days | Subject)"),
    ],
)
def test_models_that_are_not_nested_get_no_test(formulas):
    assert compared(*formulas)["p_value"].isna().all()


def test_the_error_is_that_of_the_populations_line_on_new_groups():
    uneven = SLEEP.sample(130, random_state=0).sort_index()
    fit, misses = sw.fit(SLOPES, uneven), []
    for rows in fit.folds.rows:
        held = uneven.iloc[rows]
        training = uneven[~uneven["Subject"].isin(held["Subject"])]
        intercept, slope = sw.fit(SLOPES, training).coefficients
        misses += list(held["Reaction"] - intercept - slope * held["Days"])
    assert sw.compare(sw.fit(PLAIN, uneven), fit)["cv_rmse"][1] == pytest.approx(np.sqrt(np.mean(np.square(misses))))


def test_aic_chooses_between_random_terms_that_predict_alike():
    table = compared(PLAIN, INTERCEPTS, SLOPES)
    assert np.ptp(table["cv_rmse"]) < 1e-6
    assert list(table["preferred"]) == [False, False, True]
    assert "describes the groups better. Its AIC is 38 below" in table.attrs["verdict"]
    assert list(table["r_squared"].isna()) == [False, True, True]


def test_a_correlation_that_earns_nothing_is_not_preferred():
    assert list(compared(SLOPES, "Reaction ~ Days + (Days || Subject)")["preferred"]) == [False, True]


def test_a_search_is_refused():
    with pytest.raises(sw.SlopewiseError, match="takes a model without random terms"):
        sw.select(sw.fit(SLOPES, SLEEP))
