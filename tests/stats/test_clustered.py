"""CR2 against clubSandwich, and against its definition where clubSandwich would be too slow."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import slopewise as sw
from slopewise.stats.model import clustered
from tests.reference import assert_close, results


def panel(groups=30, size=6, seed=0, columns=2):
    rng = np.random.default_rng(seed)
    g = rng.permutation(np.repeat(np.arange(groups), rng.integers(1, 2 * size, groups)))
    x = {f"x{j}": rng.normal(size=len(g)) + rng.normal(size=groups)[g] for j in range(columns)}
    return pd.DataFrame({"g": g, "y": x["x0"] + rng.normal(size=len(g)) + 2 * rng.normal(size=groups)[g], **x})


@pytest.mark.parametrize("case", results("clustered"), ids=lambda case: f"{case['formula']} by {case['cluster']}")
def test_it_matches_clubsandwich(case, bundled):
    fit = sw.fit(case["formula"], bundled(case["data"]), cluster=case["cluster"], weights=case["weights"])
    table = fit.tidy().dropna()
    assert len(table) == len(case["term"])
    for column in ("std_error", "df", "p_value"):
        assert_close(table[column], case[column], rtol=1e-7, atol=0)
    tests = {label.replace(" ", ""): test for label, test in fit.term_tests().items()}
    for term in case["terms"]:
        own = tests[term["term"].replace(" ", "")]
        if term["df"] in (None, "NA") or term["df"] <= 0:
            assert "too few" in own.why_untested and np.isnan(own.p_value)
        else:
            expected = [term["statistic"], term["df"], term["p_value"]]
            assert_close([own.statistic, own.df_denominator, own.p_value], expected, rtol=1e-7, atol=0)


def by_definition(data, columns, contrasts):
    """Errors and degrees of freedom from the n × n matrices."""
    x = np.column_stack([np.ones(len(data)), data[columns]])
    maker, on_y = np.eye(len(x)) - x @ np.linalg.pinv(x), contrasts @ np.linalg.pinv(x)
    weights = []
    for rows in data.groupby("g").indices.values():
        values, vectors = np.linalg.eigh(maker[np.ix_(rows, rows)])
        weights.append(on_y[:, rows] @ (vectors / np.sqrt(values)) @ vectors.T @ maker[rows])
    weights = np.stack(weights, axis=1)
    products = weights @ weights.mT
    df = np.linalg.trace(products) ** 2 / np.square(products).sum(axis=(1, 2))
    return np.linalg.norm(weights @ data.y.to_numpy(), axis=1), df


@pytest.mark.parametrize("few_coefficients", [0, 12])
@pytest.mark.parametrize(("count", "along_a_line"), [(2, False), (400, False), (400, True)])
def test_each_new_row_has_its_own_degrees_of_freedom(count, along_a_line, few_coefficients, monkeypatch):
    monkeypatch.setattr(clustered, "_FEW_COEFFICIENTS", few_coefficients)
    data, names = panel(columns=3), ["x0", "x1", "x2"]
    new = pd.DataFrame(np.random.default_rng(1).normal(size=(count, 3)), columns=names)
    new = new.assign(x1=1.0, x2=-2.0) if along_a_line else new
    found = sw.fit("y ~ x0 + x1 + x2", data, cluster="g").predict(new, interval="confidence")
    error, df = by_definition(data, names, np.column_stack([np.ones(count), new]))
    assert np.allclose(found.upper - found.fit, stats.t(df).ppf(0.975) * error, rtol=1e-9)


def test_a_group_longer_than_a_block_counts_as_one():
    data = panel(groups=5, size=9000)
    row = sw.fit("y ~ 1", data, cluster="g").tidy().iloc[0]
    shares, sums = data.groupby("g").size() / len(data), (data.y - data.y.mean()).groupby(data.g).sum()
    assert data.groupby("g").size().max() > 8192
    assert row.std_error == pytest.approx(np.sqrt((sums**2 / (1 - shares)).sum()) / len(data))


@pytest.mark.parametrize(("y", "x"), [(1e98, 1), (1, 1e98), (1e98, 1e-90), (1e-90, 1e98)])
def test_extreme_units_change_no_test(y, x):
    data = panel()
    usual, scaled = (sw.fit("y ~ x0 + x1", t, cluster="g") for t in (data, data.assign(y=data.y * y, x0=data.x0 * x)))
    assert np.allclose(scaled.tidy()[["df", "p_value"]], usual.tidy()[["df", "p_value"]], rtol=1e-8, atol=0)
    assert scaled.glance()["p_value"] == pytest.approx(usual.glance()["p_value"])


def test_a_wide_test_from_a_sample_of_groups_is_close_to_that_from_all(monkeypatch):
    data = panel(groups=300, columns=12)
    whole = sw.fit("y ~ . - g", data, cluster="g").overall_test()
    monkeypatch.setattr(clustered, "_MOST_CELLS", 1000)
    assert sw.fit("y ~ . - g", data, cluster="g").overall_test().df_denominator == pytest.approx(whole.df_denominator)
    monkeypatch.setattr(clustered, "_MOST_PRODUCTS", 1e6)
    sampled = sw.fit("y ~ . - g", data, cluster="g").overall_test()
    assert 1e-9 < abs(sampled.df_denominator / whole.df_denominator - 1) < 2e-3


def test_a_groups_own_dummies_have_no_error_and_no_test():
    fit = sw.fit("y ~ x0 + factor(g)", panel(), cluster="g")
    table = fit.tidy().set_index("term")
    assert table.estimate.notna().all() and table.dropna().index.tolist() == ["x0"]
    assert fit.term_tests()["factor(g)"].why_untested == "part of what it tests rests on a single g group"
    assert "and 27 more have no standard error" in str(fit) and "No F-statistic" in fit._repr_html_()


def test_few_groups_are_said_to_be_few():
    fit = sw.fit("y ~ . - g", panel(groups=4, size=20, columns=5), cluster="g")
    assert fit.overall_test().why_untested == "the 4 g groups are too few to test 5 coefficients together"
    assert "have under 4 degrees of freedom" in str(fit) and "Groups: 4, by g" in str(fit)
    assert "under 4" not in str(sw.fit("y ~ x0", panel(), cluster="g"))


def test_prediction_intervals_cover_new_groups():
    covered = []
    for seed in range(150):
        fit, new = sw.fit("y ~ x0", panel(groups=8, seed=seed), cluster="g"), panel(groups=60, size=1, seed=999 + seed)
        found = fit.predict(new)
        covered.append(new.y.between(found.lower, found.upper).mean())
    assert 0.92 < np.mean(covered) < 0.97


def test_a_known_group_has_a_prediction_interval_though_its_mean_has_none():
    data = panel()
    fit = sw.fit("y ~ x0 + factor(g)", data, cluster="g")
    own, plain = fit.predict(data), fit.refit(cluster="").predict(data)
    assert np.allclose(own.upper - own.lower, plain.upper - plain.lower, rtol=0.05)
    assert fit.predict(data, interval="confidence").lower.isna().all()


@pytest.mark.parametrize(
    ("groups", "said"), [(lambda n: np.ones(n), "only one group"), (np.arange, "no rows are grouped")]
)
def test_a_column_that_makes_no_groups_is_refused_with_a_remedy(groups, said):
    data = panel()
    with pytest.raises(sw.SlopewiseError, match=said) as refusal:
        sw.fit("y ~ x0", data.assign(g=groups(len(data))), cluster="g")
    assert [remedy.label for remedy in refusal.value.remedies] == ["Remove the grouping"]


def test_rows_without_a_group_are_counted():
    data = panel()
    fit = sw.fit("y ~ x0", data.assign(g=data.g.mask(data.index < 7)), cluster="g")
    assert fit.nobs == len(data) - 7 and "7 missing g" in str(fit)


def test_numeric_ids_may_be_as_many_as_there_are_rows():
    data = pd.DataFrame({"y": np.random.default_rng(0).normal(size=220_000), "id": np.arange(220_000)})
    assert sw.fit("y ~ 1", data.assign(id=data.id // 2), cluster="id").tidy().df[0] == pytest.approx(109_999)
    with pytest.raises(sw.SlopewiseError, match="no rows are grouped"):
        sw.fit("y ~ 1", data, cluster="id")
