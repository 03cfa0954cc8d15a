"""What every fit must do, under every kind of standard error, and that those who present one see no more of it."""

import ast
from pathlib import Path
from typing import get_protocol_members

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.stats.model.covariance import COVARIANCES
from slopewise.stats.predict.prediction import band, means_at, new_rows, rows_of

# A new kind of fit needs a model of mtcars here.
MODELS = {
    "plain": {"formula": "mpg ~ wt * factor(am)"},
    "weighted and filtered": {"formula": "mpg ~ wt + hp", "weights": "qsec", "where": "hp < 250"},
    "transformed": {"formula": "log(mpg) ~ wt + poly(hp, 2)"},
    "no intercept": {"formula": "mpg ~ 0 + wt + hp"},
    "aliased": {"formula": "mpg ~ wt + I(2 * wt) + hp"},
}
# These have standard errors of their own.
MIXED = {
    "random intercept": {"formula": "mpg ~ wt + I(2 * wt) + hp + (1 | cyl)", "weights": "qsec"},
    "random slope": {"formula": "log(mpg) ~ wt + poly(hp, 2) + (wt | gear)"},
    "two random intercepts": {"formula": "mpg ~ 0 + wt + qsec + (1 | cyl) + (1 | carb)", "where": "hp < 300"},
}
CASES = [*((model, se) for model in MODELS for se in COVARIANCES), *((model, "classical") for model in MIXED)]
PRESENTERS = ("views", "figures", "explain", "export", "lessons")
# These have attributes that are spelt like the solver's.
NOT_FITS = ("self", "np.linalg", "selection")
MEMBERS = get_protocol_members(sw.Fit)


@pytest.fixture(scope="module", params=CASES, ids=", ".join)
def fit(request, bundled):
    model, se = request.param
    cluster = "carb" if COVARIANCES[se].allows_grouping else ""
    return sw.fit(data=bundled("mtcars"), se=se, cluster=cluster, **(MODELS | MIXED)[model])


def own_rows(fit):
    return new_rows(fit, lambda name, _: fit.frame.column(name), fit.nobs)


def test_it_is_a_fit_and_so_is_its_refit(fit):
    assert isinstance(fit, sw.Fit) and not isinstance(fit.tidy(), sw.Fit)
    other = fit.refit(formula="mpg ~ drat")
    assert isinstance(other, sw.Fit)
    assert other.refit(formula=fit.model.formula).tidy().equals(fit.tidy())


def test_its_coefficients_and_statistics_agree_with_its_tables(fit):
    table, glance = fit.tidy().set_index("term"), fit.glance()
    assert sorted([*fit.estimated, *fit.aliased]) == list(fit.design.columns)
    assert list(table.estimate.dropna().index) == [fit.design.names[column] for column in fit.estimated]
    assert np.array_equal(table.estimate.dropna(), fit.coefficients) and len(fit.coefficients) == fit.rank
    assert list(fit.aliased_with()) == [fit.design.names[column] for column in fit.aliased]
    assert np.isfinite([glance[key] for key in fit.statistic_labels]).all()
    assert (glance["deviance"], glance["df_residual"], glance["nobs"]) == (fit.deviance, fit.df_residual, fit.nobs)
    assert fit.criteria()["aic"] == pytest.approx(glance["aic"] - 2 * fit.log_jacobian)
    assert list(fit.anova().term) == [*fit.term_tests(), *["Residuals"] * (not fit.formula.random)]
    assert fit.deviance == pytest.approx(fit.weighted_residuals @ fit.weighted_residuals)
    assert fit.variances().empty == fit.group_effects().empty == np.isnan(fit.share_between) == (not fit.formula.random)


def test_every_way_to_predict_its_own_rows_gives_its_fitted_values(fit):
    rows = own_rows(fit)
    eta = fit.linear_predictor(fit.model_rows(rows))
    assert np.allclose(eta, rows.matrix(fit.design)[:, fit.estimated] @ fit.coefficients)
    for means in (fit.family.link.inverse(eta), means_at(fit, rows), band(fit, rows, "confidence").fit):
        assert np.allclose(means, fit.population_means)
    in_groups = rows_of(fit, fit.frame)
    for means in (means_at(fit, in_groups), band(fit, in_groups, "prediction").fit):
        assert np.allclose(means, fit.fitted)
    eta += fit.group_shifts(in_groups)
    assert np.allclose(fit.predict(fit.table.frame.iloc[fit.frame.positions]).fit, fit.to_own(eta))
    assert fit.estimable(fit.model_rows(rows)).all()
    assert fit.predict(fit.table.frame.iloc[:0]).empty


def test_the_contrast_of_a_unit_step_is_the_coefficient(fit):
    rows = fit.model_rows(own_rows(fit))[:1]
    table = fit.tidy().set_index("term").dropna()
    steps = (rows + np.eye(fit.design.width)[fit.estimated[1:]]) - rows
    contrast = fit.contrast(steps)
    found = [contrast.estimate, contrast.std_error, contrast.statistic, contrast.p_value, *contrast.interval()]
    assert np.allclose(np.transpose(found), table.loc[:, :"conf_high"].iloc[1:])
    assert fit.estimable(steps).all() or fit.aliased


def test_its_residuals_lead_back_to_the_response(fit):
    assert np.allclose(fit.adjusted_response(fit.population_means), fit.frame.y)
    assert np.allclose(fit.response_transform.to_own(fit.frame.y), fit.response_transform.values)
    for kind in (fit.weighted_residuals, fit.std_residuals, fit.student_residuals):
        assert np.array_equal(np.sign(kind), np.sign(fit.residuals))
    assert np.array_equal(fit.sorted_residuals, np.sort(fit.weighted_residuals))


def test_a_rows_influence_is_what_a_refit_without_it_shows(fit):
    row = int(fit.cooks_distances.argmax())
    without = fit.refit(exclude=(int(fit.frame.positions[row]),))
    # Column 1 is wt. The polynomial is learnt afresh, which changes the others.
    place = list(fit.estimated).index(1)
    change = without.coefficients[place] - fit.coefficients[place]
    assert fit.influence_of(np.array([row])).changes[place] == pytest.approx(change)
    assert fit.working.leverage.sum() == pytest.approx(fit.rank)
    assert 0 <= fit.leverage.min() <= fit.leverage.max() <= 1


def test_no_caller_can_change_its_arrays(fit):
    arrays = {name: value for name in MEMBERS if isinstance(value := getattr(fit, name), np.ndarray)}
    assert {"fitted", "coefficients", "leverage"} < arrays.keys()
    shared = [name for name, array in arrays.items() if np.shares_memory(array, getattr(fit, name))]
    assert not [name for name in shared if arrays[name].flags.writeable]


@pytest.mark.parametrize("size", [1e-40, 1, 1e40])
@pytest.mark.parametrize(("noise", "exact"), [(0, True), (1e-7, False)])
def test_a_fit_is_exact_when_only_rounding_is_left_in_any_units(size, noise, exact):
    x = np.linspace(1, 2, 30)
    fit = sw.fit("y ~ x", pd.DataFrame({"x": x, "y": size * (0.1 + 0.7 * x + noise * np.cos(90 * x))}))
    assert fit.exact == exact
    assert (np.abs(fit.residuals).max() < fit.negligible) == exact


@pytest.mark.parametrize("package", PRESENTERS)
def test_presenters_read_only_the_protocol(package, bundled):
    fits = [sw.fit(data=bundled("mtcars"), **model) for model in (MODELS | MIXED).values()]
    hidden = {name for fit in fits for name in dir(fit) if not name.startswith("__")} - MEMBERS | {"working"}
    assert {"solution", "qr", "rss", "shift", "effects_cov_root"} < hidden
    paths = list((Path(sw.__file__).parent / package).rglob("*.py"))
    reads = [
        f"{path.name}:{node.lineno}: {ast.unparse(node)}"
        for path in paths
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Attribute) and node.attr in hidden and ast.unparse(node.value) not in NOT_FITS
    ]
    assert paths and not reads
