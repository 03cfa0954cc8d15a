"""Once a model knows its groups, the checks count those and not the rows."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from benchmarks.grouped_calibration import FAULTS, MODELS, first_findings, study
from slopewise.checks import curvature, interaction, non_normal, unequal_variance
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.verdict import Concern
from slopewise.state import State
from slopewise.stats.diagnostics.design_effect import design_effect
from slopewise.views.check.tables import formal_tests_card
from slopewise.views.kit.blocks import Text, flatten
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace


def findings(formula, data, **options):
    return {finding.check: finding for finding in sw.check(sw.fit(formula, data, **options))}


def panel(likeness="some", count=30, size=10, seed=0):
    return study(np.random.default_rng(seed), count, size, likeness, "sound")


def rats():
    """Four rats a diet, which hardly change. By chance, those on the last diet differ most."""
    effects = np.array([-1, -0.3, 0.4, 1, -1.2, -0.2, 0.5, 0.8, -0.9, 0.1, 0.3, 1.1, -3, -1, 1.5, 2.5])
    rat, time = np.divmod(np.arange(176), 11)
    noise = np.random.default_rng(0).normal(0, 0.1, 176)
    diet = np.array(list("abcd"))[rat // 4]
    return pd.DataFrame({"rat": rat, "age": time, "diet": diet, "y": 20 + rat // 4 * 5 + time + effects[rat] + noise})


def test_copies_of_a_row_are_worth_that_row():
    x, y = np.random.default_rng(0).normal(size=(2, 12))

    def p_value(copies):
        basis = np.linalg.qr(np.column_stack([np.ones(12), x]).repeat(copies, axis=0))[0]
        scores = y.repeat(copies) @ basis
        effect = design_effect(np.arange(12).repeat(copies), basis, 1, y.repeat(copies) - basis @ scores)
        return effect.p_value(scores[1] ** 2)

    assert p_value(9) == pytest.approx(p_value(1))


def test_two_equal_arms_give_the_t_test_of_the_groups_means():
    y, arm = np.random.default_rng(0).normal(size=50), np.arange(50) // 25
    basis = np.linalg.qr(np.column_stack([np.ones(50), arm]))[0]
    effect = design_effect(np.arange(50) // 5, basis, 1, y - basis @ (y @ basis))
    means = sw.fit("y ~ arm", pd.DataFrame({"y": y.reshape(10, 5).mean(axis=1), "arm": arm[::5]}))
    assert effect.denominator_df == pytest.approx(8)
    assert effect.p_value((y @ basis[:, 1]) ** 2) == pytest.approx(means.tidy()["p_value"][1])


@pytest.mark.parametrize("model", MODELS)
def test_sound_grouped_models_are_seldom_faulted(model):
    firsts = first_findings(model, "sound", (16, 11), 10)
    assert firsts[None] >= 0.95 * firsts.total()


@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault != "sound"])
def test_planted_faults_are_still_named_first(fault):
    assert first_findings("clustered", fault, (50, 6), 1)[FAULTS[fault][1]] >= 3


def test_sixteen_rats_are_not_176_pieces_of_evidence_for_a_fan():
    assert findings("y ~ age + diet", rats())["unequal_variance"].status == "concern"
    found = findings("y ~ age + diet", rats(), cluster="rat")
    assert found["unequal_variance"].status == "clear"
    assert found["unequal_variance"].message.endswith("but among 16 groups of rat that could be chance.")
    assert not [finding.check for finding in found.values() if finding.fixes]


def test_chance_among_a_few_groups_is_no_fault_of_their_many_rows():
    tables = [panel("strong", 10, 40, seed).assign(v=lambda d: np.sin(d.g)) for seed in range(20)]
    fits = [sw.fit("y ~ x + t + w + v", data, cluster="g") for data in tables]
    for check in (curvature.CHECK, interaction.CHECK, unequal_variance.CHECK, non_normal.CHECK):
        assert sum(isinstance(check(CheckContext(fit.refit(cluster=""))), Concern) for fit in fits) >= 3
        assert sum(isinstance(check(CheckContext(fit)), Concern) for fit in fits) <= 1


def test_a_far_group_is_named_as_a_group():
    data = rats()
    data.loc[data.rat == 5, "y"] += 30
    first = sw.check(sw.fit("y ~ age + diet", data, cluster="rat"))[0]
    assert first.message.startswith("All 11 rows of rat 5 lie")


def test_no_slope_for_each_group_is_offered():
    data = panel()
    data["y"] += 2 * np.sin(data.g) * data.t
    assert findings("y ~ x + t + factor(g)", data)["interaction"].status == "concern"
    assert findings("y ~ x + t + factor(g)", data, cluster="g")["interaction"].status == "clear"


@pytest.mark.parametrize("se", ["CR2", "classical"])
def test_hc3_is_not_offered_for_grouped_rows(se):
    data = study(np.random.default_rng(0), 30, 10, "some", "fan")
    assert "Use HC3 errors" in [fix.label for fix in findings("y ~ x + t", data)["unequal_variance"].fixes]
    fan = findings("y ~ x + t", data, cluster="g", se=se)["unequal_variance"]
    assert fan.status in ("concern", "handled")
    assert not [fix for fix in fan.fixes if "se" in fix.changes]


def test_overlap_is_judged_within_groups_that_have_their_own_means():
    data = panel().assign(tax=lambda d: d.w + 0.1 * d.x, twin=lambda d: d.t + 0.05 * d.x)
    assert findings("y ~ tax + t + factor(g)", data)["collinearity"].status == "concern"
    assert findings("y ~ tax + t + factor(g)", data, cluster="g")["collinearity"].status == "clear"
    assert "factor(g)" not in (found := findings("y ~ twin + t + factor(g)", data, cluster="g")["collinearity"]).title
    assert found.status == "concern"


def test_too_few_counts_groups_against_the_coefficients_that_rest_on_them():
    data = panel(count=8, size=40).assign(v=lambda d: np.sin(d.g))
    assert findings("y ~ x + t + w", data, cluster="g")["too_few_rows"].status == "clear"
    found = findings("y ~ x + t + w + v", data, cluster="g")["too_few_rows"]
    assert found.title == "There are too few groups for this model."
    assert "in 8 groups of g, and 3 of the coefficients rest on the groups alone" in found.message


def test_a_paired_design_is_not_short_of_rows():
    data = panel().groupby("g").head(2)
    assert findings("y ~ x + factor(g)", data, cluster="g")["too_few_rows"].status == "clear"


def test_one_treated_group_is_named():
    data = panel().assign(post=lambda d: ((d.g == 7) & (d.t > 0)).astype(int))
    found = findings("y ~ x + t + post + factor(g)", data, cluster="g")["influence"]
    assert found.message.startswith("Only g 7 has rows where post is 1.")


@pytest.mark.parametrize("cluster", ["", "rat"])
def test_formal_tests_say_that_they_take_rows_as_independent(cluster):
    context = Context(Workspace({"rats": rats()}), State.of({"formula": "y ~ age + diet", "cluster": cluster}))
    (caution,) = (block for block in flatten(formal_tests_card(context).blocks) if isinstance(block, Text))
    assert ("take the rows as independent, so with 16 groups of rat" in caution.text) == bool(cluster)
