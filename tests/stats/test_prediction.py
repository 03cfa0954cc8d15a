import numpy as np
import pandas as pd
import pytest
from scipy import special

import slopewise as sw
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.predict.forecast import forecast_at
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


def test_a_row_without_a_weight_has_the_median(bundled):
    fit = sw.fit("mpg ~ wt", bundled("mtcars"), weights="hp")
    new = pd.DataFrame({"wt": [3, 3, 3], "hp": [None, 123, 1]})
    one, both, bare = fit.predict(new), sw.predict(fit, new), fit.predict(new[["wt"]])
    assert_close(one[["lower", "upper"]], [[13.7, 26.9], [13.7, 26.9], [-52.0, 92.6]], atol=0.05)
    assert_close(both[["fit", "pred_low", "pred_high"]], one.to_numpy())
    assert_close(bare.iloc[2], one.iloc[1].to_numpy())
    assert both["weight"].tolist() == [123, 123, 1]
    assert both["weight_from"].tolist() == ["median", "given", "given"]
    assert bare.attrs["notes"] == both.attrs["notes"]
    assert "median weight, 123" in bare.attrs["notes"][0]


def test_a_weight_that_is_also_a_predictor_is_the_same_on_the_page(bundled):
    fit, at = sw.fit("mpg ~ wt + hp", bundled("mtcars"), weights="hp"), {"wt": 3.0, "hp": 300.0}
    assert_close(forecast_at(fit, at).prediction.upper, fit.predict(pd.DataFrame([at]))["upper"].to_numpy())


def test_both_calls_read_cells_alike(bundled):
    fit = sw.fit("mpg ~ wt + factor(am)", bundled("mtcars"))
    plain = fit.predict(pd.DataFrame({"wt": [3, 2.5], "am": [1, 0]})).to_numpy()
    texts = pd.DataFrame({"wt": ["3", " 2.50"], "am": ["1.0", "0"]})
    assert_close(fit.predict(texts), plain)
    assert_close(sw.predict(fit, texts)[["fit", "pred_low", "pred_high"]], plain)
    with pytest.raises(sw.SlopewiseError, match='row 2: wt is "big", which is not a number'):
        fit.predict(texts.assign(wt=["3", "big"]))


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999])
def test_many_rows_with_their_own_degrees_of_freedom_get_the_margins_of_a_few(level):
    df = np.append(np.exp(np.random.default_rng(0).uniform(-1, 12, 30_000)), [np.nan, np.inf, 1])
    margins = Contrast(np.zeros(len(df)), np.ones(len(df)), df).margin(level)
    np.testing.assert_allclose(margins, special.stdtrit(df, (1 + level) / 2), rtol=1e-7)
