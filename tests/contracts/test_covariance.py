"""What every kind of standard error must do, and that a new one reaches every interval by being listed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import slopewise as sw
from slopewise.stats.model.covariance import CLASSICAL, COVARIANCES

FORMULA = "mpg ~ wt + hp + factor(cyl)"


@pytest.fixture(params=COVARIANCES)
def se(request):
    return request.param


@pytest.fixture
def errors(se):
    """The arguments that ask for this kind."""
    return {"se": se, "cluster": "carb" if COVARIANCES[se].allows_grouping else ""}


def test_it_is_listed_under_its_own_name_and_spellings(se):
    own, others = COVARIANCES[se], [other for name, other in COVARIANCES.items() if name != se]
    assert own.name == se
    for field in ("label", "r_scores", "adjective"):
        assert getattr(own, field) not in [getattr(other, field) for other in others]


@pytest.mark.parametrize("weights", [None, "qsec"])
def test_it_changes_the_errors_and_never_the_estimates(se, errors, weights, bundled):
    plain = sw.fit(FORMULA, bundled("mtcars"), weights=weights)
    fit = plain.refit(**errors)
    root = fit.model.covariance.root(fit.working)
    assert root.shape == (fit.rank, fit.rank) and np.linalg.matrix_rank(root) == fit.rank
    assert np.array_equal(fit.coefficients, plain.coefficients)
    assert np.allclose(fit.tidy().std_error, plain.classical_errors) == (se == CLASSICAL.name)


@pytest.mark.parametrize("weights", [None, "qsec"])
def test_its_python_spelling_gives_statsmodels_the_same_tests(se, errors, weights, bundled):
    import statsmodels.api as sm

    cars, kind = bundled("mtcars"), COVARIANCES[se]
    model = sm.WLS(cars.mpg, sm.add_constant(cars[["wt", "hp"]]), weights=cars[weights] if weights else 1.0)
    result = eval(f"model.fit({kind.python})", {"model": model})  # noqa: S307 (our own code)
    error, p_value = result.bse, result.pvalues
    if kind.python_errors:
        script = {"np": np, "result": result, "groups": cars.carb, "back": np.eye(3)}
        exec(kind.python_errors, script)  # noqa: S102
        error, p_value = script["error"], 2 * stats.t(script["df"]).sf(abs(result.params / script["error"]))
    ours = sw.fit("mpg ~ wt + hp", cars, weights=weights, **errors).tidy()
    assert np.allclose(ours.std_error, error, rtol=1e-9, atol=0)
    assert np.allclose(ours.p_value, p_value, rtol=1e-7, atol=0)


def test_errors_follow_the_units_and_ignore_the_scale_of_the_weights(errors, bundled):
    cars = bundled("mtcars")
    before = sw.fit("mpg ~ wt + hp", cars, weights="qsec", **errors).tidy().std_error
    changed = cars.assign(mpg=3 * cars.mpg + 100, wt=cars.wt / 10, qsec=7 * cars.qsec)
    after = sw.fit("mpg ~ wt + hp", changed, weights="qsec", **errors).tidy().std_error
    assert np.allclose(after, before * [3, 30, 3])


def test_a_term_of_one_column_is_tested_as_its_coefficient_is(errors, bundled):
    fit = sw.fit(FORMULA, bundled("mtcars"), **errors)
    test, row = fit.term_tests()["hp"], fit.tidy().set_index("term").loc["hp"]
    assert (test.statistic, test.p_value) == pytest.approx((row.statistic**2, row.p_value))


def test_it_gives_finite_errors_or_names_the_row_that_prevents_them(se, errors):
    lone = pd.DataFrame({"y": [1.0, 3, 2, 5, 9], "g": list("aabbc"), "carb": [1, 2, 1, 2, 3]})
    if COVARIANCES[se].why_undefined(sw.fit("y ~ g", lone, cluster=errors["cluster"]).working):
        with pytest.raises(sw.SlopewiseError, match=f"{se} standard errors are undefined, because .*5"):
            sw.fit("y ~ g", lone, **errors)
    else:
        fit = sw.fit("y ~ g", lone, **errors)
        assert np.isfinite(fit.tidy().std_error).tolist() == [True, True, "gc has no standard error" not in str(fit)]


def test_each_contrast_takes_its_own_degrees_of_freedom(bundled, monkeypatch):
    # A difference of predictions has no weight on the first entry of Q′y, which is the mean's.
    toy = replace(CLASSICAL, name="toy", df=lambda fit, weights: np.where(np.abs(weights[:, 0]) < 1e-9, 3.0, 7.0))
    monkeypatch.setitem(COVARIANCES, "toy", toy)
    fit = sw.fit("mpg ~ wt", bundled("mtcars"), se="toy")
    table, t = fit.tidy(), stats.t([7, 3])
    assert np.allclose(table.conf_high - table.estimate, t.ppf(0.975) * table.std_error)
    assert np.allclose(table.p_value, 2 * t.sf(table.statistic.abs()))
    at_zero = fit.predict(pd.DataFrame({"wt": np.zeros(20_000)}), interval="confidence")
    assert np.allclose(at_zero.upper, table.conf_high[0])
    assert f"{-table.conf_high[1]:.1f} to {-table.conf_low[1]:.1f}" in sw.explain(fit)[0]


def test_joint_tests_take_its_own_reference_distribution(bundled, monkeypatch):
    toy = replace(CLASSICAL, name="toy", joint=lambda fit, contrasts: (0.5, 4.0 + len(contrasts)))
    monkeypatch.setitem(COVARIANCES, "toy", toy)
    plain = sw.fit("mpg ~ wt * factor(cyl)", bundled("mtcars"))
    fit = plain.refit(se="toy")
    pairs = [
        (fit.overall_test(), plain.overall_test()),
        (fit.dependence_test("cyl"), plain.dependence_test("cyl")),
        *zip(fit.term_tests().values(), plain.term_tests().values(), strict=True),
    ]
    for own, usual in pairs:
        assert (own.df, own.df_denominator) == (usual.df, 4 + usual.df)
        assert own.p_value == pytest.approx(stats.f(own.df, own.df_denominator).sf(usual.statistic / 2))
