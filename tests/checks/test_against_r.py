"""GVIF, influence and the formal tests agree with car, lmtest and sandwich."""

import numpy as np
import pytest

import slopewise as sw
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.fixes import robust_errors
from slopewise.explain.numbers import number
from slopewise.stats.diagnostics.added_variable import added_variable, unused_columns
from slopewise.stats.diagnostics.collinearity import inflations
from slopewise.stats.diagnostics.formal_tests import formal_tests
from slopewise.stats.diagnostics.influence import Deletion
from tests.reference import assert_close, results


@pytest.fixture(params=results("diagnostics"), ids=lambda r: r["formula"])
def case(request, bundled):
    r = request.param
    return sw.fit(r["formula"], bundled(r["data"]), weights=r["weights"]), r


def test_gvif(case):
    fit, r = case
    found = inflations(fit)
    assert [each.term.label for each in found] == r["terms"]
    assert_close([each.gvif for each in found], r["gvif"])
    assert_close([each.error_factor for each in found], r["error_factor"])


def test_formal_tests(case):
    fit, r = case
    found = {test.name: test for test in formal_tests(fit, np.arange(fit.nobs))}
    for name, expected in r["tests"].items():
        assert_close(found[name].statistic, expected["statistic"], rtol=1e-7)
        assert_close(found[name].p_value, expected.get("p_value", "NA"), rtol=1e-5)


def test_leaving_out_one_row(case):
    fit, r = case
    deletion = Deletion(fit, np.array([2]))
    assert_close(-deletion.changes, r["dfbeta"], rtol=1e-6)
    assert_close(-deletion.changes_in_errors, r["dfbetas"], rtol=1e-6)
    assert_close(deletion.t_values, [r["student"]])


def test_the_hc3_fix_quotes_sandwich(case):
    fit, r = case
    context = CheckContext(fit)
    for fix in robust_errors(context):
        name = fix.effect.removeprefix("Standard error of ").rsplit(" ", 3)[0]
        assert fix.effect.endswith(f"→ {number(r['hc3'][fit.design.names.index(name)])}.")
    assert_close(fit.refit(se="HC3").tidy()["std_error"], r["hc3"])


def test_leaving_out_many_rows_is_a_refit(case):
    fit, _ = case
    rows = np.array([1, 4, 9, 17])
    deletion, refit = Deletion(fit, rows), fit.refit(exclude=tuple(fit.frame.positions[rows].tolist()))
    assert deletion.sigma == pytest.approx(refit.sigma)
    if "poly" not in fit.formula.text:
        assert_close(fit.solution.coefficients + deletion.changes, refit.solution.coefficients)


def test_an_added_variable_plot_has_the_coefficient_and_its_error(case):
    fit, _ = case
    xs, ys = added_variable(fit, 1)
    row = fit.tidy().iloc[1]
    assert xs @ ys / (xs @ xs) == pytest.approx(row["estimate"])
    assert fit.sigma / np.linalg.norm(xs) == pytest.approx(row["std_error"])


@pytest.mark.parametrize(
    ("raw", "centred"),
    [
        ("wt * hp + qsec", "center(wt) * center(hp) + qsec"),
        ("wt + I(wt^2) + hp", "center(wt) + I(center(wt)^2) + hp"),
        ("wt * factor(cyl)", "center(wt) * relevel(factor(cyl), ref = 3)"),
    ],
)
def test_net_inflation_does_not_depend_on_centring(bundled, raw, centred):
    first, second = (inflations(sw.fit(f"mpg ~ {terms}", bundled("mtcars"))) for terms in (raw, centred))
    assert max(each.gvif for each in first) > 10
    assert_close([each.net for each in first], [each.net for each in second])


def test_gvif_leaves_out_an_aliased_term(bundled):
    cars = bundled("mtcars").assign(total=lambda cars: cars.wt + cars.hp)
    found, expected = (inflations(sw.fit(f"mpg ~ wt + hp{more}", cars)) for more in (" + total", ""))
    assert_close([each.gvif for each in found], [each.gvif for each in expected])


def test_tied_times_get_no_test_of_dependence(bundled):
    fit = sw.fit("hwy ~ displ", bundled("mpg"))
    assert "Durbin-Watson" not in [test.name for test in formal_tests(fit, fit.frame.column("year").values)]


def test_an_unused_category_gets_its_adjusted_r_squared(bundled):
    cars = bundled("mpg")
    fit = sw.fit("hwy ~ displ", cars)
    shares = unused_columns(fit)
    assert not {"hwy", "displ"} & set(shares)
    for name, term in (("drv", "drv"), ("year", "factor(year)")):
        expected = sw.fit(f"left ~ {term}", cars.assign(left=fit.residuals)).glance()["adj_r_squared"]
        assert shares[name] == pytest.approx(expected)
