"""The checks of a mixed model, and the Check view's cards for one."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import slopewise as sw
from slopewise.checks.core import context as check_context
from slopewise.figures.theme import Look, styled
from slopewise.state import State
from slopewise.stats.diagnostics.collinearity import inflations
from slopewise.stats.diagnostics.unusual_groups import standardised_effects
from slopewise.views.check import view
from slopewise.views.kit.blocks import Chart, Later, Listing, Text, flatten
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace
from tests.checks.test_allowing_for_groups import findings, panel, rats

MODEL = "y ~ x + w + t + (1 | g)"


def first(formula, data):
    fit = sw.fit(formula, data)
    finding = sw.check(fit)[0]
    assert finding.status == "concern"
    return fit, finding


def test_only_a_mixed_model_has_these_checks():
    own = {"random_terms", "group_effects"}
    assert own.isdisjoint(findings("y ~ x + w + t", panel(), cluster="g"))
    assert {findings(MODEL, panel())[name].status for name in own} == {"clear"}


def test_a_variance_of_zero_is_said_and_its_term_removed():
    data = panel("none").assign(y=lambda d: d.y - d.groupby("g").y.transform("mean"))
    found = findings("y ~ t + (1 | g)", data)["random_terms"]
    assert found.title.startswith("The fit is singular")
    assert "The variance of the intercept from one g to another is estimated as zero." in found.message
    assert found.fixes[0].changes == {"formula": "y ~ t"}


def test_a_singular_fit_keeps_a_slope_that_really_varies():
    data = panel("none")
    data["y"] += 3 * np.sin(data.g) * (data.t + 2) - sw.fit("y ~ x + t * factor(g)", data).fitted + data.x
    fit = sw.fit("y ~ x + I(t + 2) + (I(t + 2) | g)", data)
    assert fit.singular
    (fix,) = next(finding for finding in sw.check(fit) if finding.check == "random_terms").fixes
    simpler = fit.refit(**fix.changes)
    assert not simpler.singular
    assert simpler.tidy()["std_error"][2] == pytest.approx(fit.tidy()["std_error"][2], rel=0.05)


def test_a_slope_that_differs_between_subjects_is_offered():
    fit, finding = first("Reaction ~ Days + (1 | Subject)", sw.load("sleepstudy"))
    assert finding.fixes[0].effect == "Standard error of Days 0.804 → 1.55."
    better = fit.refit(**finding.fixes[0].changes)
    assert better.formula.text == "Reaction ~ Days + (Days | Subject)"
    assert next(each for each in sw.check(better) if each.check == "random_terms").status == "clear"


@pytest.mark.parametrize(
    ("formula", "along", "said"), [(MODEL, 0, "Its intercept"), ("y ~ x + w + t + (t | g)", 1, "Its slope of t")]
)
def test_an_unusual_group_is_named_and_kept(formula, along, said):
    data = panel()
    data["y"] += along * 0.5 * np.sin(data.g) * data.t + 7 * (data.g == 4) * data.t**along
    _, finding = first(formula, data)
    assert finding.title == "One group, g 4, is unlike the others."
    assert finding.message.startswith(said)
    assert finding.positions == tuple(np.flatnonzero(data.g == 4))
    assert not finding.fixes


def test_in_a_balanced_design_effects_are_studentised_as_the_groups_means_are():
    means = rats().groupby(["rat", "diet"], as_index=False).y.mean()
    (effects,) = standardised_effects(sw.fit("y ~ age + diet + (1 | rat)", rats()))
    assert effects.studentised == pytest.approx(sw.fit("y ~ diet", means).student_residuals)


def test_a_bend_between_groups_is_not_hidden_by_their_effects():
    data = panel("strong", 40).assign(y=lambda d: d.y + 2 * d.w**2)
    _, finding = first(MODEL, data)
    assert finding.title == "The relationship with w bends."
    assert finding.fixes[0].changes["formula"].endswith("(1 | g)")


def test_a_group_of_one_row_does_not_set_a_coefficient():
    data = rats().query("rat > 0 or age == 0")
    assert sw.fit("y ~ age + diet + (1 | rat)", data).leverage[0] > 0.97
    assert findings("y ~ age + diet + (1 | rat)", data)["influence"].status == "clear"


def test_a_sampled_table_shows_the_same_outlier(monkeypatch):
    monkeypatch.setattr(check_context, "SAMPLE_ROWS", 300)
    data = panel("none", 200).assign(y=lambda d: d.y + 50 * np.sin(d.g) + 15 * (d.index == 77))
    assert findings(MODEL, data)["outliers"].positions == (77,)


def test_overlap_is_that_of_the_mixed_models_own_estimates():
    fit = sw.fit("y ~ x + twin + (1 | g)", panel("strong").assign(twin=lambda d: d.x + d.w))
    one, other, both = (fit.contrast(np.array([row])).std_error[0] ** 2 for row in ([0, 1, 0], [0, 0, 1], [0, 1, 1]))
    assert inflations(fit)[0].gvif == pytest.approx(1 / (1 - (both - one - other) ** 2 / (4 * one * other)))


@pytest.mark.parametrize(("random", "panels"), [("(1 | g)", 1), ("(t | g)", 2), ("(1 | g/half)", 2)])
def test_the_check_view_suits_a_mixed_model(random, panels):
    data = panel("streaks").assign(half=lambda d: np.where(d.t > 0, "late", "early"))
    context = Context(Workspace({"panel": data}), State.of({"formula": f"y ~ x + t + {random}"}))
    cards = [card.build(context) if isinstance(card, Later) else card for card in view.cards(context)]
    blocks = list(flatten([block for card in cards for block in card.blocks]))
    charts = {block.key: block.figure for block in blocks if isinstance(block, Chart)}
    assert sum(key.startswith("effects-") for key in charts) == panels
    go.Figure(styled(charts["effects-0"], Look()))
    assert not [trace for trace in charts["leverage"]["data"] if trace.get("line", {}).get("dash") == "dot"]
    listings = {block.id: block for block in blocks if isinstance(block, Listing)}
    assert len(listings["anova"].rows) == 2
    assert "Denominator df" in listings["anova"].header[2]
    assert "formal" not in listings
    assert any("do not apply to a mixed model" in block.text for block in blocks if isinstance(block, Text))


def test_a_singular_fit_is_offered_a_simpler_model_whose_aic_is_too_close_to_call():
    rng = np.random.default_rng(1)
    g, x = np.repeat(np.arange(20), 8), rng.normal(size=160)
    y = x + rng.normal(size=20)[g] * (1 + 0.2 * x) + rng.normal(size=160)
    fit = sw.fit("y ~ x + (x | g)", pd.DataFrame({"g": g, "x": x, "y": y}))
    (fix,) = next(finding for finding in sw.check(fit) if finding.check == "random_terms").fixes
    simpler = fit.refit(**fix.changes)
    assert fit.singular and not simpler.singular
    assert 0 < simpler.glance()["aic"] - fit.glance()["aic"] < 2
