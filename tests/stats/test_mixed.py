"""Mixed models: their predictions against dense algebra, awkward data, and what they refuse."""

import numpy as np
import pandas as pd
import pytest
from scipy import linalg, stats

import slopewise as sw
from slopewise.stats.model.facets import fit_facet
from slopewise.stats.predict.forecast import forecast_at
from slopewise.stats.predict.holding import held_means


def generated(seed=0, rows=150):
    rng = np.random.default_rng(seed)
    g, h, (x, z, noise) = rng.integers(15, size=rows), rng.integers(6, size=rows), rng.normal(size=(3, rows))
    effects = rng.normal(size=(5, 15))
    y = 20 + x + effects[0, g] + 0.7 * effects[1, g] * x + effects[2, h] + 2 * effects[3, g // 3] + noise
    columns = {"y": y, "x": x, "z": z, "g": [f"g{code}" for code in g], "h": h, "outer": g // 3, "own": effects[4, g]}
    return pd.DataFrame(columns).assign(w=rng.uniform(0.5, 2, rows), row=range(rows), pair=np.arange(rows) // 2, one=1)


DATA = generated().assign(copy=lambda d: d.g + "!", half=lambda d: np.where(d.z > 0, "high", "low"))
RANDOM = ["(1 | g)", "(x | g)", "(x || g)", "(1 | g) + (1 | h)", "(1 | g) + (1 | outer)"]


def dense(fit, data):
    """X, Z and the covariance of the effects, written out."""
    blocks, covariances = [], []
    for name, rows in fit.variances().iloc[:-1].groupby("group", sort=False):
        correlation = np.nan_to_num(rows.correlation.iloc[-1])
        own = np.outer(rows.std_dev, rows.std_dev) * np.where(np.eye(len(rows)), 1, correlation)
        for level in DATA[name].unique():
            blocks.append(np.array([np.ones(len(data)), data.x])[: len(rows)] * (data[name] == level).to_numpy())
            covariances.append(own)
    return np.column_stack([np.ones(len(data)), data.x]), np.vstack(blocks).T, linalg.block_diag(*covariances)


@pytest.mark.parametrize("random", RANDOM)
def test_a_known_groups_prediction_is_that_of_hendersons_equations(random):
    fit, new = sw.fit(f"y ~ x + {random}", DATA, weights="w"), generated(1, 12)
    x, z, covariance = dense(fit, DATA)
    both, precision = np.hstack([x, z]), DATA.w.to_numpy() / fit.sigma**2
    inverse = np.linalg.inv(both.T * precision @ both + linalg.block_diag(np.zeros((2, 2)), np.linalg.inv(covariance)))
    rows = np.hstack(dense(fit, new)[:2])
    variance = np.einsum("ij,jk,ik->i", rows, inverse, rows)
    mean, single = fit.predict(new, "confidence"), fit.predict(new)
    np.testing.assert_allclose(mean.fit, rows @ inverse @ (both.T * precision @ DATA.y))
    df = fit.contrast(fit.model_rows(fit.profile.rows({"x": new.x.to_numpy()}))).df
    np.testing.assert_allclose(mean.upper - mean.fit, stats.t.ppf(0.975, df) * np.sqrt(variance))
    np.testing.assert_allclose(
        single.upper - mean.fit, stats.t.ppf(0.975, df) * np.sqrt(variance + fit.sigma**2 / new.w)
    )


@pytest.mark.parametrize("random", RANDOM)
def test_a_new_or_unnamed_group_gets_the_populations_mean_and_the_groups_variance(random):
    fit, new = sw.fit(f"y ~ x + {random}", DATA), DATA.head(4)
    _, z, covariance = dense(fit, new)
    line = fit.contrast(fit.model_rows(fit.profile.rows({"x": new.x.to_numpy()})))
    spread = np.sqrt(line.std_error**2 + np.diag(z @ covariance @ z.T) + fit.sigma**2)
    for rows in (new[["x"]], new.assign(g="other", h=99, outer=99), new.assign(g=None, h=np.nan, outer=np.nan)):
        found = fit.predict(rows)
        np.testing.assert_allclose(found.fit, line.estimate)
        np.testing.assert_allclose(found.upper - found.fit, stats.t.ppf(0.975, line.df) * spread)
        np.testing.assert_allclose(fit.predict(rows, "confidence").upper, line.interval()[1])


def test_a_forecast_in_a_named_group_is_the_tables():
    fit = sw.fit("y ~ x + (x | g)", DATA)
    found = forecast_at(fit, {"x": 1.0}, {"g": ["g3", "other"]}).prediction
    expected = fit.predict(pd.DataFrame({"x": 1.0, "g": ["g3", "other"]}))
    np.testing.assert_allclose(np.transpose([found.fit, found.lower, found.upper]), expected)


def test_new_rows_need_a_variable_that_only_a_slope_uses():
    fit = sw.fit("y ~ 1 + (x | g)", DATA)
    np.testing.assert_allclose(fit.predict(DATA).fit, fit.fitted)
    with pytest.raises(sw.SlopewiseError, match="lack x"):
        fit.predict(DATA[["g"]])


def test_adjusted_points_keep_their_groups_effects():
    fit = sw.fit("y ~ x + z + (1 | g)", DATA)
    np.testing.assert_allclose(fit.adjusted_response(held_means(fit, {})), DATA.y)
    np.testing.assert_allclose(fit.adjusted_response(held_means(fit, {"z": 0})), DATA.y - fit.coefficients[2] * DATA.z)


def test_cooks_distance_is_the_move_of_the_coefficients_at_the_same_variances():
    fit = sw.fit("y ~ x + (x | g)", DATA, weights="w")
    x, z, covariance = dense(fit, DATA)
    whole = z @ covariance @ z.T + np.diag(fit.sigma**2 / DATA.w)
    others = np.linalg.solve(whole[1:, 1:], x[1:]).T
    move = np.linalg.solve(others @ x[1:], others @ DATA.y[1:]) - fit.coefficients
    assert fit.cooks_distances[0] == pytest.approx(move @ x.T @ np.linalg.solve(whole, x) @ move / 2)


@pytest.mark.parametrize("random", ["(x | g)", "(1 | g) + (1 | h)"])
def test_each_folds_error_is_that_of_refitting(random):
    fit = sw.fit(f"log(y) ~ x + z + {random}", DATA, weights="w")
    expected = []
    for rows in fit.folds.rows:
        test, trained = DATA.iloc[rows], fit.refit(within=np.delete(np.arange(len(DATA)), rows))
        expected.append(((test.y - trained.predict(test).fit) ** 2 * test.w).sum())
    np.testing.assert_allclose(fit.folds.held_out.squared_errors, expected, rtol=1e-5)


@pytest.mark.parametrize(("x_unit", "x_origin", "y_unit", "w_unit"), [(1, 2000, 1, 1), (1e-30, 0, 1e60, 1e-12)])
def test_units_and_origins_change_no_test(x_unit, x_origin, y_unit, w_unit):
    moved = DATA.assign(x=DATA.x * x_unit + x_origin, y=DATA.y * y_unit, w=DATA.w * w_unit)
    first, second = (sw.fit("y ~ x + (x | g)", data, weights="w") for data in (DATA, moved))
    assert second.tidy().p_value[1] == pytest.approx(first.tidy().p_value[1], rel=1e-4)
    for key in ("share_between", "marginal_r_squared", "conditional_r_squared"):
        assert second.glance()[key] == pytest.approx(first.glance()[key], rel=1e-5)


@pytest.mark.parametrize("ratio", [1, 1e2, 1e4])
def test_a_balanced_design_gives_the_analysis_of_variances_estimates(ratio):
    rng = np.random.default_rng(3)
    y = 2 * ratio * rng.normal(size=(12, 1)) + rng.normal(size=(12, 5))
    fit = sw.fit("y ~ (1 | g)", pd.DataFrame({"y": y.ravel(), "g": np.arange(60) // 5}))
    within = y.var(axis=1, ddof=1).mean()
    np.testing.assert_allclose(fit.variances().variance, [y.mean(axis=1).var(ddof=1) - within / 5, within], rtol=1e-5)


def test_a_step_too_far_does_not_look_like_the_best_fit():
    best = sw.fit("y ~ x + (x | g)", DATA).optimum
    assert best.deviance < best.likelihood.at(np.array([4e5, 4e5, 0])).deviance < np.inf


def test_groups_that_do_not_differ_give_a_singular_fit_which_is_least_squares():
    flat = DATA.assign(y=DATA.y - DATA.groupby("g").y.transform("mean"))
    fit, plain = sw.fit("y ~ z + (1 | g)", flat), sw.fit("y ~ z", flat)
    assert fit.singular and fit.share_between == 0 and "singular" in str(fit)
    pd.testing.assert_frame_equal(fit.tidy(), plain.tidy().assign(df=148.0))
    assert not plain.singular and plain.variances().empty and plain.group_effects().empty
    assert list(plain.group_effects()) == list(fit.group_effects())


def test_gaps_in_the_groups_and_slopes_are_counted():
    fit = sw.fit("y ~ z + (x | g)", DATA.assign(g=DATA.g.mask(DATA.row < 3), x=DATA.x.mask(DATA.row == 9)))
    assert (fit.nobs, fit.frame.account.missing, fit.frame.account.missing_in) == (146, 4, {"g": 3, "x": 1})


def test_the_grouping_is_the_coarsest_factor():
    fit = sw.fit("y ~ x + (1 | outer/g)", DATA)
    assert (fit.frame.grouping.name, fit.frame.grouping.count) == ("outer", 5)
    assert fit.frame.take(np.flatnonzero(DATA.outer < 2)).grouping.count == 2


def test_a_facet_of_one_group_loses_the_random_term():
    fit = sw.fit("y ~ x + (1 | outer/g)", DATA)
    facet = fit_facet(fit, fit.frame.grouping.category, "1").fit
    np.testing.assert_allclose(facet.coefficients, sw.fit("y ~ x + (1 | g)", DATA, where="outer == 1").coefficients)


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("y ~ x + (1 | one)", {}, "only one group"),
        ("y ~ x + (1 | row)", {}, "has its own row"),
        ("y ~ x + (x | pair)", {}, "leave nothing to estimate the noise"),
        ("y ~ x + (1 | g) + (1 | h) + (1 | outer)", {}, "the limit is two"),
        ("y ~ x + (x | g) + (1 | h)", {}, "slopes can be fitted for one set"),
        ("y ~ x + (1 | g) + (1 | copy)", {}, "the same groups"),
        ("y ~ x + (1 | g)", {"cluster": "h"}, "takes only one"),
        ("y ~ x + (1 | g)", {"se": "HC3"}, "cannot take HC3"),
        ("y ~ x + g + (1 | g)", {}, "already give each g an effect"),
        ("y ~ x + factor(h) + (1 | h)", {}, "already give each h an effect"),
        ("y ~ x + g + (1 | outer)", {}, "already give each outer an effect"),
        ("y ~ x + (own | g)", {}, "No g has two values of own"),
        ("y ~ x + (one | g)", {}, "one adds nothing"),
        ("y ~ x + (1 | g) + (x | g)", {}, "adds nothing"),
        ("own ~ x + (1 | g)", {}, "fits own exactly"),
        ("I(2 * x) ~ x + (1 | g)", {}, "fit every row exactly"),
    ],
)
def test_what_cannot_be_fitted_gets_its_cause_and_remedies_that_fit(formula, options, cause):
    with pytest.raises(sw.SlopewiseError, match=cause) as refusal:
        sw.fit(formula, DATA, **options)
    assert refusal.value.remedies
    for remedy in refusal.value.remedies:
        assert sw.fit(data=DATA, **{"formula": formula, **options, **remedy.changes}).nobs == len(DATA)
