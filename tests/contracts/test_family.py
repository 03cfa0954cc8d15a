"""What every family must do, and that a link is not mistaken for a transform."""

from dataclasses import replace
from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import slopewise as sw
from slopewise.export.files import script_zip
from slopewise.formula.tree import Name
from slopewise.state import State
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.families import FAMILIES, GAUSSIAN, Link
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.table import Table
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace

# A new family needs its distribution here, given the mean and the dispersion over the weight.
DISTRIBUTIONS = {"gaussian": lambda mean, dispersion: stats.norm(mean, np.sqrt(dispersion))}
ETA = np.array([-1.0, 0.2, 1.5])


@pytest.fixture(params=FAMILIES)
def family(request):
    assert FAMILIES[request.param].name == request.param
    return FAMILIES[request.param]


def test_its_link_is_monotone_and_says_whether_it_is_linear(family):
    steps = np.diff(family.link.inverse(np.linspace(0.5, 3, 11)))
    assert (steps > 0).all() or (steps < 0).all()
    assert np.allclose(steps, steps[0]) == family.link.linear


def test_it_reads_its_own_responses_and_refuses_three_levels_of_text(family):
    drawn = DISTRIBUTIONS[family.name](family.link.inverse(ETA), 1.0).rvs(random_state=0).astype(float)
    table = Table(pd.DataFrame({"y": drawn, "kind": ["a", "b", "c"]}))
    assert np.array_equal(family.read_response(Name("y"), table.column("y")), drawn)
    with pytest.raises(sw.SlopewiseError, match="The response kind is text"):
        family.read_response(Name("kind"), table.column("kind"))


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_its_prediction_interval_is_the_distributions_when_the_mean_is_known(family, level):
    weights = np.array([0.5, 1, 4])
    known = family.prediction_interval(Contrast(ETA, np.zeros(3), np.inf), 2.0, weights, level)
    assert np.allclose(known, DISTRIBUTIONS[family.name](family.link.inverse(ETA), 2 / weights).interval(level))
    lower, upper = family.prediction_interval(Contrast(ETA, np.ones(3), 5), 2.0, weights, level)
    assert (lower <= known[0]).all() and (known[1] <= upper).all() and (upper - lower > known[1] - known[0]).any()


@pytest.mark.parametrize("weights", [None, "qsec"])
def test_its_likelihood_and_dispersion_are_those_of_its_distribution(family, weights, bundled, monkeypatch):
    monkeypatch.setattr(ModelSpec, "family", family)
    cars = bundled("mtcars")
    fit, w = sw.fit("carb ~ wt + hp", cars, weights=weights), cars[weights] if weights else 1
    density = DISTRIBUTIONS[family.name](fit.fitted, fit.deviance / fit.nobs / w).logpdf(cars.carb)
    assert fit.glance()["log_lik"] == pytest.approx(density.sum())
    assert fit.sigma**2 == pytest.approx(family.dispersion((fit.weighted_residuals**2).sum(), fit.df_residual))


@pytest.mark.parametrize("weights", ["", "qsec"])
def test_the_scripts_use_its_spellings(family, weights, monkeypatch):
    marked = replace(family, r=f"base::{family.r}", python=lambda weighted: f"api.{family.python(weighted)}")
    monkeypatch.setattr(ModelSpec, "family", marked)
    context = Context(Workspace(), State.of({"data": "mtcars", "formula": "carb ~ wt", "weights": weights}))
    for name, call in (("analysis.R", marked.r), ("analysis.py", marked.python(bool(weights)))):
        assert f"{call}(" in ZipFile(BytesIO(script_zip(context, name))).read(name).decode()


def test_a_link_gives_ratios_of_means_where_a_transform_gives_ratios_of_medians(bundled, monkeypatch):
    cars, new = bundled("mtcars"), pd.DataFrame({"wt": [2.0, 4.0]})
    transformed = sw.fit("log(mpg) ~ wt", cars)
    # The same linear predictor, but reached through a link.
    monkeypatch.setattr(ModelSpec, "family", replace(GAUSSIAN, link=Link(np.exp, linear=False)))
    linked = sw.fit("y ~ wt", cars.assign(y=np.log(cars.mpg)))
    assert transformed.predicts_median and not linked.predicts_median
    assert not transformed.linear_in_own_units and not linked.linear_in_own_units
    assert np.allclose(linked.predict(new, "confidence"), transformed.predict(new, "confidence"))
    ratio = f"{100 * (1 - np.exp(linked.coefficients[1])):.0f}% lower"
    assert f"{ratio} typical " in sw.explain(transformed)[0]
    assert f"{ratio} y " in sw.explain(linked)[0]


def test_it_chooses_its_own_checks_and_residual_plots(family, bundled, monkeypatch):
    fit = sw.fit("carb ~ wt", bundled("mtcars"))
    monkeypatch.setattr(ModelSpec, "family", family)
    assert set(family.own_checks) <= {finding.check for finding in sw.check(fit.refit())}
    assert set(family.residual_plots) <= set(sw.plots(fit.refit()))
    monkeypatch.setattr(ModelSpec, "family", replace(family, own_checks=(), residual_plots=()))
    made = {finding.check for finding in sw.check(fit.refit())}
    assert "curvature" in made and made.isdisjoint(family.own_checks)
    assert set(family.residual_plots).isdisjoint(sw.plots(fit.refit()))
