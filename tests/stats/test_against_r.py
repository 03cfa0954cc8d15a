import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from tests.reference import FOLDER, assert_close, results

MODELS = results("models")


def test_generated_formulas_give_r_names_and_matrix():
    data = pd.read_csv(FOLDER / "matrices.csv")
    cases = results("matrices")
    assert len(cases) == 400
    for case in cases:
        fit = sw.fit(case["formula"], data)
        assert fit.tidy()["term"].tolist() == case["names"], case["formula"]
        matrix = (fit.centred(slice(None)) + fit.shift[:, None])[fit.design.columns]
        fingerprints = matrix @ np.sin(np.arange(1, len(data) + 1))
        np.testing.assert_allclose(fingerprints, case["fingerprints"], rtol=1e-9, atol=1e-9, err_msg=case["formula"])


@pytest.fixture(scope="module", params=MODELS, ids=lambda m: f"{m['formula']} {m['weights']} {m['se']}")
def pair(request, bundled):
    r = request.param
    return r, sw.fit(r["formula"], bundled(r["data"]), where=r["where"], weights=r["weights"], se=r["se"])


def test_tidy(pair):
    r, fit = pair
    assert fit.tidy()["term"].tolist() == r["tidy"]["term"]
    for column in ("estimate", "std_error", "p_value", "conf_low"):
        assert_close(fit.tidy()[column], r["tidy"][column], rtol=1e-7)


def test_glance(pair):
    r, fit = pair
    assert_close([fit.glance()[name] for name in r["glance"]], list(r["glance"].values()))


def test_augment(pair):
    r, fit = pair
    for column, expected in r["augment"].items():
        assert_close(fit.augment()[column][:6], expected, rtol=1e-7)


def test_anova(pair):
    r, fit = pair
    assert fit.anova(type=1)["term"].tolist() == r["type1"]["term"]
    assert_close(fit.anova(type=1)["sum_sq"], r["type1"]["sum_sq"])
    if r["se"] == "classical":
        assert_close(fit.anova(type=1)["statistic"], r["type1"]["statistic"])
    for column in ("df", "statistic", "p_value"):
        assert_close(fit.anova()[column], r["type2"][column], rtol=1e-6)


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_predict(pair, interval, bundled):
    r, fit = pair
    predicted = fit.predict(bundled(r["data"]).loc[fit.augment().index[:6]], interval=interval)
    # R's predict() knows only classical errors.
    columns = 3 if r["se"] == "classical" else 1
    assert_close(predicted.to_numpy()[:, :columns], np.array(r[interval])[:, :columns])
