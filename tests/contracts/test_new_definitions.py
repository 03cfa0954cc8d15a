"""A basis and a covariance that the program has never heard of work everywhere, once they are listed."""

import io
import logging
import zipfile
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np
import pytest
import statsmodels.api as sm

import slopewise as sw
from slopewise.export.files import script_zip
from slopewise.formula.bases import BASES
from slopewise.formula.bases.definition import Basis
from slopewise.state import State
from slopewise.stats.model.covariance import COVARIANCES, Covariance
from slopewise.stats.model.relearning import learnt_without
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Choice, Dropdown, flatten
from slopewise.views.kit.context import Context
from slopewise.views.shell.screen import open_screen
from slopewise.workspace import Workspace
from tests.export.test_scripts import assert_same, in_own_folder, needs_r, run_python, run_r  # noqa: F401


@dataclass(frozen=True)
class Hinge(Basis):
    """A line that bends at the median."""

    name = "hinge"
    signature = ("x",)
    width = 2
    distinct_needed = 3
    python_helpers = MappingProxyType(
        {"hinge": "def hinge(x):\n    return pd.DataFrame({1: x, 2: (x - x.median()).clip(lower=0)})"}
    )
    r_helpers = MappingProxyType({"hinge": "hinge <- function(x) cbind(x, pmax(x - median(x, na.rm = TRUE), 0))"})

    knot: float = np.nan

    @classmethod
    def read(cls, arguments, constants):
        return cls()

    def learn(self, x):
        return replace(self, knot=float(np.median(x)))

    def apply(self, x):
        return np.array([x, np.maximum(x - self.knot, 0)])

    def python(self, arguments, script):
        return script.helper("hinge", script.numeric(arguments["x"]))

    r = python


def white_root(fit):
    q = fit.solution.to_q.T @ fit.centred(slice(None))[:-1]
    weights = 1 if fit.frame.weights is None else fit.frame.weights
    return np.linalg.qr((q * fit.residuals * weights).T, mode="r").T


WHITE = Covariance(
    "HC0",
    "White (HC0)",
    white_root,
    python='cov_type="HC0", use_t=True',
    r_scores="basis * weighted.residuals(fit)",
    adjective="White's (HC0)",
    allows_unequal_variance=True,
)
ADDRESS = {"data": "mtcars", "formula": "mpg ~ hinge(wt) + hp + factor(am)", "se": "HC0"}


@needs_r
def test_a_new_basis_and_a_new_covariance_need_only_be_listed(monkeypatch, caplog):
    with pytest.raises(sw.SlopewiseError, match="no function called hinge"):
        sw.fit(ADDRESS["formula"], sw.load("mtcars"))
    monkeypatch.setitem(BASES, Hinge.name, Hinge)
    monkeypatch.setitem(COVARIANCES, WHITE.name, WHITE)
    workspace, cars = Workspace({}), sw.load("mtcars")

    # The address, with statsmodels on hand-made columns as the referee.
    screen = open_screen(workspace, State.of(ADDRESS))
    fit, bend = screen.context.fit, np.maximum(cars.wt - cars.wt.median(), 0)
    matrix = np.column_stack([np.ones(32), cars.wt, bend, cars.hp, cars.am]).astype(float)
    expected = sm.OLS(cars.mpg.to_numpy(float), matrix).fit(cov_type="HC0", use_t=True)
    assert_same(np.column_stack([expected.params, expected.bse, expected.pvalues]), fit)
    np.testing.assert_allclose(fit.predict(cars[:3])["fit"], expected.fittedvalues[:3])

    # Cross-validation learns the knot without the held-out rows.
    (refound,) = learnt_without(fit.frame, np.arange(10)).design.learnt.values()
    assert refound.knot == cars.wt[10:].median() != cars.wt.median()

    # Every view.
    monkeypatch.setattr(Context, "refusal", lambda _, error: pytest.fail(f"A card was refused: {error}"))
    offered = []
    for view in VIEWS:
        with caplog.at_level(logging.ERROR):
            screen = open_screen(workspace, State.of(ADDRESS | {"view": view.key}))
            cards = [screen.context.built(card) for card in screen.cards]
        assert not caplog.text, view.key
        assert not screen.refused, (view.key, screen.notices)
        blocks = list(flatten([*screen.rail, *(block for card in cards for block in (*card.tools, *card.blocks))]))
        assert cards, view.key
        offered += [block for block in blocks if isinstance(block, Choice | Dropdown) and block.key == "se"]
    assert offered and all(control.meanings["HC0"] == WHITE.label and control.value == "HC0" for control in offered)

    # The words.
    weight = sw.explain(fit)[0]
    below, above = expected.t_test([0, -1, 0, 0, 0]), expected.t_test([0, -1, -1, 0, 0])
    for slope, place in ((below, "1,900 lb (95% interval "), (above, "4,100 lb (")):
        low, high = slope.conf_int()[0]
        assert f"{slope.effect[0]:.1f} mpg lower" in weight
        assert f"at {place}{low:.1f} to {high:.1f})" in weight
    assert "HC0 standard errors" in str(fit)

    # Both scripts.
    for name in ("analysis.py", "analysis.R"):
        zipfile.ZipFile(io.BytesIO(script_zip(screen.context, name))).extractall()
    assert_same(run_python()["coefficients"][["estimate", "std_error", "p_value"]].to_numpy(), fit)
    assert_same(run_r(LC_ALL="C.UTF-8"), fit)
