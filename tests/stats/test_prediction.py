import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from tests.reference import assert_close, results


@pytest.mark.parametrize("r", [r for r in results("selection") if r["kind"] == "predict"], ids=lambda r: r["data"])
def test_as_r(bundled, r):
    found = sw.predict(sw.fit(r["formula"], bundled(r["data"])), pd.DataFrame(r["new"]))
    assert_close(found[["fit", "conf_low", "conf_high"]], r["confidence"])
    assert_close(found[["fit", "pred_low", "pred_high"]], r["prediction"])
    assert_close(found[["leverage", "mean"]].T, [r["leverage"], r["mean"]])


def test_extrapolation_by_range_and_by_combination(bundled):
    fit = sw.fit("mpg ~ wt + hp", bundled("mtcars"))
    found = sw.predict(fit, pd.DataFrame({"wt": [3, 5.2, 1.5], "hp": [150, 70, 70]}))
    assert found["extrapolation"].tolist() == [
        "",
        "this combination of values is beyond the data",
        "wt is beyond the data",
    ]
    assert_close([found["leverage"][1], fit.leverage.max()], [0.507, 0.394], atol=5e-4)


@pytest.mark.parametrize("weights", ["", "cyl"])
def test_no_row_of_the_data_is_an_extrapolation(bundled, weights):
    found = sw.predict(sw.fit("hwy ~ poly(displ, 3) * drv", bundled("mpg"), weights=weights), bundled("mpg"))
    assert set(found["extrapolation"]) == set(found["problem"]) == {""}


def test_each_problem_is_named_on_its_row(bundled):
    fit = sw.fit("hwy ~ log(displ) + drv", bundled("mpg"))
    new = pd.DataFrame({"displ": ["2", "3", None, "0", "big", "2"], "drv": ["f", "{x}", "f", "f", "r", None]})
    found = sw.predict(fit, new)
    assert found["problem"].tolist() == [
        "",
        'drv has the level "{x}", which the model has not seen',
        "displ is missing",
        "log(displ) is undefined, as displ is 0 or less",
        'displ is "big", which is not a number',
        "drv is missing",
    ]
    assert found["fit"].notna().tolist() == [True] + [False] * 5
    assert_close(found["fit"][0], fit.predict(pd.DataFrame({"displ": [2], "drv": ["f"]}))["fit"][0])


def test_any_number_of_unseen_levels_are_named(bundled):
    found = sw.predict(sw.fit("hwy ~ drv", bundled("mpg")), pd.DataFrame({"drv": [f"d{i}" for i in range(300)]}))
    assert all(f'"d{i}"' in problem for i, problem in enumerate(found["problem"]))


def test_a_cell_that_the_data_lack_has_no_prediction(bundled):
    new = pd.DataFrame({"drv": ["r", "r"], "cyl": [8, 4]})
    found = sw.predict(sw.fit("hwy ~ drv * factor(cyl)", bundled("mpg")), new)
    assert found["problem"].tolist() == ["", "the data say nothing about this combination of values"]


def test_dates_may_come_as_text():
    data = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=5), "y": np.arange(5.0)})
    found = sw.predict(sw.fit("y ~ day", data), pd.DataFrame({"day": ["2020-01-11", "soon"]}))
    assert_close(found["fit"], [10, np.nan])
    assert found["problem"][1] == 'day is "soon", which is not a date'


def test_a_missing_column_is_refused(bundled):
    with pytest.raises(sw.SlopewiseError, match="lack hp"):
        sw.predict(sw.fit("mpg ~ wt + hp", bundled("mtcars")), pd.DataFrame({"wt": [3]}))


def test_a_reciprocal_that_passes_zero_is_named(bundled):
    found = sw.predict(sw.fit("I(1/mpg) ~ wt", bundled("mtcars")), pd.DataFrame({"wt": [3, -5]}))
    assert found["problem"].tolist() == ["", "the result cannot be taken back to mpg"]
