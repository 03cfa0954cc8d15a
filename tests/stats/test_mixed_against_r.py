"""Mixed fits against lmerTest's."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from tests.reference import FOLDER, assert_close, results

OATS = FOLDER.parent / "checks" / "grouped" / "oats.csv"

CASES = results("mixed")


@pytest.fixture(scope="module", params=CASES, ids=[case["formula"] for case in CASES])
def case(request):
    return request.param


@pytest.fixture(scope="module")
def fit(case, bundled):
    data = pd.read_csv(OATS) if case["data"] == "oats" else bundled(case["data"])
    return sw.fit(case["formula"], data, weights=case["weights"])


def test_estimates_errors_and_degrees_of_freedom(fit, case):
    table, working = fit.tidy(), fit.working
    assert list(table.term) == case["term"]
    for column in ("estimate", "std_error"):
        assert_close(table[column], case[column], rtol=1e-4)
    assert_close(working.cov_kind.df(working, working.solution.coefficient_coordinates), case["df"], rtol=5e-4)
    assert_close(table.p_value, case["p_value"], rtol=2e-3, atol=1e-9)


def test_the_likelihood_is_no_worse(fit, case):
    assert case["reml"] - 1e-4 < fit.glance()["reml_criterion"] < case["reml"] + 1e-6
    assert [fit.glance()[key] for key in ("aic", "bic")] == pytest.approx([case["aic"], case["bic"]], abs=1e-4)
    assert fit.singular == case["singular"]


def test_f_tests(fit, case):
    # Our Type I hypotheses heed the weights, as those of `lm` do, and lmerTest's do not.
    for kind in [2] if case["weights"] else [1, 2]:
        assert_same_tests(fit, case, kind)


def assert_same_tests(fit, case, kind):
    found, expected = fit.anova(kind), case["tests"][kind - 1]
    assert_close(found.statistic, expected["statistic"], rtol=5e-4)
    # For the last term, lmerTest's two types test one hypothesis on slightly different df. We give it one answer.
    last = case["tests"][1]["df_denominator"][-1:]
    assert_close(found.df_denominator, expected["df_denominator"][:-1] + last, rtol=5e-4)


def test_variances_and_group_effects(fit, case):
    variances = fit.variances()
    assert_close(variances.std_dev, case["std_dev"], rtol=2e-4, atol=1e-6)
    assert_close(variances.correlation.dropna(), case["correlation"], atol=2e-4)
    assert variances.share.sum() == pytest.approx(1)
    effects = fit.group_effects().set_index(["group", "term", "level"])
    for row in case["effects"]:
        found = effects.loc[row["grpvar"], row["term"], row["grp"]]
        assert_close([found.estimate, found.std_error], [row["condval"], row["condsd"]], rtol=1e-3, atol=1e-6)
        assert found.conf_high - found.estimate == pytest.approx(1.959964 * found.std_error)


def test_fitted_values_and_leverage(fit, case):
    assert_close(fit.fitted[case["rows"]], case["fitted"], rtol=1e-5)
    assert_close(fit.leverage[np.array(case["rows"])[: len(case["hat"])]], case["hat"], rtol=1e-3)
