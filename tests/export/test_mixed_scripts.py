"""The scripts of mixed models are run, and have to give the page's numbers."""

import io
import zipfile

import numpy as np
import pytest

from slopewise.export.files import script_zip
from slopewise.state import State
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace
from tests.export.test_scripts import in_own_folder, needs_r, run_python, run_r  # noqa: F401
from tests.views.grouped_tables import crossed, split_plot

AWKWARD = crossed(15, 6).rename(columns={"person": "who | 'id'", "x": "x (€)"})
AWKWARD.loc[::11, "who | 'id'"] = np.nan
AWKWARD.loc[::13, "w"] = 0
WORKSPACE = Workspace({"plots": split_plot(), "crossed": crossed(), "awkward": AWKWARD})
MODELS = {
    "slopes": {"data": "sleepstudy", "formula": "Reaction ~ Days + (Days | Subject)"},
    "uncorrelated": {"data": "sleepstudy", "formula": "log(Reaction) ~ Days + (Days || Subject)", "where": "Days > 1"},
    "nested": {"data": "plots", "formula": "y ~ dose + variety + (1 | block/variety)"},
    "crossed": {"data": "crossed", "formula": "y ~ poly(x, 2) + age + I(2 * age) + (1 | factor(person)) + (1 | item)"},
    "singular": {"data": "plots", "formula": "y ~ dose + (dose | block)"},
    "awkward": {"data": "awkward", "formula": "y ~ `x (€)` + (half | `who | 'id'`)", "weights": "w"},
}


def unpack(name, script):
    context = Context(WORKSPACE, State.of(MODELS[name]))
    zipfile.ZipFile(io.BytesIO(script_zip(context, script))).extractall()
    return context.fit


def assert_same(found, fit):
    expected = fit.tidy().dropna(subset="estimate")[["estimate", "std_error", "p_value"]].to_numpy()
    np.testing.assert_allclose((found[:, 0] - expected[:, 0]) / expected[:, 1], 0, atol=1e-4)
    np.testing.assert_allclose(found[:, 1], expected[:, 1], rtol=1e-4)
    # A p-value this small is mostly a test of the degrees of freedom.
    np.testing.assert_allclose(np.log(found[:, 2]), np.log(expected[:, 2]), rtol=2e-3)


@pytest.mark.parametrize("name", MODELS)
def test_the_python_script_gives_the_pages_numbers(name):
    fit = unpack(name, "analysis.py")
    script = run_python()
    assert_same(script["coefficients"][["estimate", "std_error", "p_value"]].to_numpy(), fit)
    np.testing.assert_allclose(script["std_devs"], fit.variances().std_dev, atol=1e-3 * fit.sigma)
    np.testing.assert_allclose(script["residuals"], fit.weighted_residuals, atol=1e-3 * fit.sigma)


@needs_r
@pytest.mark.parametrize("name", ["nested", "crossed", "awkward"])
def test_the_r_script_gives_the_pages_numbers(name):
    fit = unpack(name, "analysis.R")
    assert_same(run_r(LC_ALL="C.UTF-8"), fit)
