"""Places where a mixed model could quietly be treated as a plain one."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.stats.compare.likelihood_ratio import parameter_count
from slopewise.stats.compare.neighbours import neighbours
from slopewise.stats.compare.submodels import submodels_of
from slopewise.stats.diagnostics.unusual_groups import standardised_effects
from slopewise.stats.model.facets import fit_facet
from slopewise.stats.predict.prediction import means_at, new_rows, with_groups
from tests.stats.test_mixed import DATA, RANDOM, generated


def test_the_mean_under_a_log_is_that_of_the_rows_of_new_groups():
    rng = np.random.default_rng(0)
    g = np.arange(8000) // 2
    data = pd.DataFrame({"g": g, "y": np.exp(rng.normal(size=4000)[g] + rng.normal(0, 0.7, 8000))})
    fit = sw.fit("log(y) ~ 1 + (1 | g)", data)
    between, within = fit.variances().variance
    found = sw.predict(fit, pd.DataFrame({"g": [-1, 0]}))
    np.testing.assert_allclose(found["mean"] / found["fit"], np.exp([(between + within) / 2, within / 2]), rtol=0.01)
    assert found["mean"][0] == pytest.approx(data.y.mean(), rel=0.05)


def test_a_facets_random_slope_has_the_pooled_centre_and_scale():
    data = generated(rows=400).assign(x=lambda d: d.x + 3 * (d.z > 0), half=lambda d: np.where(d.z > 0, "high", "low"))
    pooled = sw.fit("y ~ scale(x) + (scale(x) | g)", data)
    facet = fit_facet(pooled, pooled.frame.column("half"), "high").fit
    columns = {name: facet.frame.column(name) for name in ("x", "g")}
    rows = with_groups(facet, new_rows(facet, lambda name, _: columns[name], facet.nobs), columns)
    np.testing.assert_allclose(means_at(facet, rows), facet.fitted)


def test_a_groups_standardised_effect_does_not_depend_on_the_intercept():
    usual, without = (sw.fit(f"y ~ {start} + factor(outer) + x + (1 | g)", DATA) for start in "10")
    (expected,), (found,) = standardised_effects(usual), standardised_effects(without)
    assert found.df == expected.df == 10
    np.testing.assert_allclose(found.standardised, expected.standardised, atol=1e-4)


def test_groups_may_be_called_residual():
    fit = sw.fit("y ~ x + (1 | Residual)", DATA.assign(Residual=DATA.g))
    assert [effects.term for effects in standardised_effects(fit)] == ["(Intercept)"]


def test_too_many_random_slopes_are_refused_before_any_work():
    data = generated(rows=3000).assign(day=lambda d: d.row % 150)
    with pytest.raises(sw.SlopewiseError, match="150 effects, and the limit is 20") as refusal:
        sw.fit("y ~ x + (factor(day) | g)", data)
    assert refusal.value.remedies[0].changes == {"formula": "y ~ x + (1 | g)"}


def test_a_neighbours_random_slope_is_on_a_single_column():
    found = [other.formula.text for other in neighbours(sw.fit("y ~ factor(h) + x + (1 | g)", DATA), 3)]
    assert found[0] == "y ~ factor(h) + x + (x | g)"


@pytest.mark.parametrize(("random", "count"), [("(1 | g)", 3), ("(x | g)", 5), ("(x || g)", 4), ("(1 | outer/g)", 4)])
def test_the_parameters_are_those_that_aic_charges_for(random, count):
    fit = sw.fit(f"y ~ x + {random}", DATA)
    assert parameter_count(fit) == count
    assert fit.glance()["aic"] == pytest.approx(2 * (count + 1) - 2 * fit.glance()["log_lik"])


@pytest.mark.parametrize("random", RANDOM)
@pytest.mark.parametrize("start", ["y ~", "I(3 * y) ~ 0 + half +"])
def test_a_folds_error_from_its_sums_is_that_of_a_refits_predictions(start, random):
    fit, (training, test) = sw.fit(f"{start} x + {random}", DATA, weights="w"), np.split(np.arange(len(DATA)), [110])
    trained, tested = submodels_of(fit).divided([training, test])
    misses = fit.refit(training).predict(DATA.iloc[test]).fit - DATA.y.iloc[test]
    found = trained.score([fit.design.columns], tested).held_out
    assert found == pytest.approx([misses**2 @ DATA.w.iloc[test]], rel=1e-4)


def test_combined_groups_whose_names_would_collide_are_predicted_apart():
    cells = [("1:2", "3"), ("1", "2:3"), ("4", "5"), ("6", "7"), ("8", "9")]
    table = pd.DataFrame([cell for cell in cells for _ in range(6)], columns=["a", "b"])
    table["y"] = np.repeat([10.0, -10, 3, 0, -4], 6) + np.random.default_rng(0).normal(size=30)
    fit = sw.fit("y ~ 1 + (1 | a:b)", table)
    assert fit.group_effects()["level"].is_unique
    assert np.allclose(fit.predict(table)["fit"], fit.fitted)
