"""What has to hold for any data."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st

import slopewise as sw
from tests.reference import assert_close

seeds = st.integers(0, 10**6)


def sample(seed, n=60):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"x": rng.uniform(1, 9, n), "z": rng.normal(size=n), "w": rng.integers(1, 4, n)})
    return data.assign(g=np.resize(list("abc"), n), y=np.exp(0.2 * data["x"] + 0.3 * rng.normal(size=n)))


@given(seeds)
def test_row_order_does_not_matter(seed):
    data = sample(seed)
    a, b = (sw.fit("y ~ x * g + poly(z, 2)", d) for d in (data, data.sample(frac=1, random_state=seed)))
    assert_close(a.tidy()["estimate"], b.tidy()["estimate"])
    assert_close(a.augment(), b.augment().loc[data.index], rtol=1e-6)


@given(seeds, st.sampled_from([1e3, 1e6, 1e9]))
def test_an_offset_leaves_the_slopes(seed, offset):
    data = sample(seed).round({"x": 0})
    slopes = [sw.fit("y ~ x + z", d).tidy()["estimate"][1:] for d in (data, data.assign(x=data["x"] + offset))]
    assert_close(*slopes)


@given(seeds)
def test_whole_weights_are_repeated_rows(seed):
    data = sample(seed)
    repeated = sw.fit("y ~ x + g", data.loc[data.index.repeat(data["w"])])
    assert_close(sw.fit("y ~ x + g", data, weights="w").tidy()["estimate"], repeated.tidy()["estimate"])


@pytest.mark.parametrize(
    "response",
    ["log(y)", "log10(y + 1)", "sqrt(y)", "cbrt(y)", "I(1/y)", "I(-y^0.3)", "scale(log(y))", "I(y/1000 - 2)"],
)
def test_the_response_comes_back_to_its_own_units(response):
    data = sample(1)
    fit = sw.fit(f"{response} ~ x", data)
    assert_close(fit.response_transform.to_own(fit.frame.y), data["y"])
    predicted = fit.predict(data, "confidence")
    assert ((predicted["lower"] < predicted["fit"]) & (predicted["fit"] < predicted["upper"])).all()


def test_many_blocks_agree_with_statsmodels():
    data = sample(2, 70_001).sort_values("x")
    fit = sw.fit("y ~ x + z", data, weights="w", se="HC3")
    other = sm.WLS(data["y"], sm.add_constant(data[["x", "z"]]), weights=data["w"]).fit(cov_type="HC3")
    assert_close(fit.tidy()["estimate"], other.params)
    assert_close(fit.tidy()["std_error"], other.bse)
    assert_close(fit.augment()["resid"], other.resid)
    assert fit.leverage.sum() == pytest.approx(3)


def test_an_ill_conditioned_polynomial_keeps_its_digits():
    """Degree 10 over a range like that of NIST's Filip, against exact rational arithmetic."""
    x = np.arange(-70, -24) / 8
    y = np.round(np.sin(x) * 4096) / 4096
    rows = [[Fraction(v) ** k for k in range(11)] + [Fraction(t)] for v, t in zip(x, y, strict=True)]
    system = [[sum(row[i] * row[j] for row in rows) for j in range(12)] for i in range(11)]
    for i in range(11):
        system[i] = [value / system[i][i] for value in system[i]]
        for k in set(range(11)) - {i}:
            system[k] = [a - system[k][i] * b for a, b in zip(system[k], system[i], strict=True)]
    fit = sw.fit("y ~ poly(x, 10, raw = TRUE)", pd.DataFrame({"x": x, "y": y}))
    assert_close(fit.tidy()["estimate"], [float(row[-1]) for row in system], rtol=1e-5, atol=0)


@pytest.mark.parametrize(
    "formula", ["y ~ x * g", "log(y) ~ poly(x, 3) + g", "y ~ center(x):z", "y ~ 0 + scale(x)", "y ~ I(center(x)^2)"]
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_cross_validation_equals_refitting_each_fold(formula, weights):
    data = sample(3)
    fit, total = sw.fit(formula, data, weights=weights), 0
    for rows in fit.folds.rows:
        test = data.iloc[rows]
        errors = test["y"] - sw.fit(formula, data.drop(test.index), weights=weights).predict(test)["fit"]
        total += (errors**2 * (test["w"] if weights else 1)).sum()
    assert fit.folds.held_out.squared_errors.sum() == pytest.approx(total)


def test_every_row_is_accounted_for(bundled):
    fit = sw.fit("body_mass_g ~ sex", bundled("penguins"), where="year > 2007").refit(exclude=(0, 50, 51))
    account = fit.frame.account
    assert (account.filtered, account.excluded, account.missing, account.used) == (110, 2, 4, 228)
    assert account.missing_in == {"body_mass_g": 1, "sex": 4}
    assert account.left_out[1] == "4 missing sex (4) or body_mass_g (1)"


def test_bases_learn_before_other_gaps_are_left_out():
    data = sample(4)
    data.loc[:9, "y"] = np.nan
    by_hand = data.assign(s=(data["x"] - data["x"].mean()) / data["x"].std())
    assert_close(sw.fit("y ~ scale(x)", data).tidy()["estimate"], sw.fit("y ~ s", by_hand).tidy()["estimate"])


@pytest.mark.parametrize("backend", ["numpy_nullable", "pyarrow"])
def test_column_types_give_the_same_model(backend):
    data = sample(5).assign(flag=lambda d: d["z"] > 0, day=pd.date_range("2024-01-01", periods=60))
    data.loc[3, "x"], data.loc[5, "g"] = np.nan, None
    other = data.convert_dtypes(dtype_backend=backend).set_index(["w", "z"])
    before = other.copy()
    pd.testing.assert_frame_equal(*(sw.fit("y ~ x + g + flag + day", d).tidy() for d in (data, other)))
    pd.testing.assert_frame_equal(other, before)


def test_later_edits_do_not_reach_a_fit():
    data = sample(6)
    fit, expected = sw.fit("y ~ x", data), sw.fit("y ~ x", data.copy()).augment()
    data.loc[0, "x"] = 1000
    rows = fit.augment()
    rows.iloc[0] = 0
    pd.testing.assert_frame_equal(fit.augment(), expected)
