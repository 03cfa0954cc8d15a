"""No fix for grouped rows leads away from an honest interval."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.checks import interaction
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.verdict import Concern
from tests.checks.test_allowing_for_groups import rats
from tests.checks.test_grouping import named, pupils, real


def labels(fit):
    return [fix.label for finding in sw.check(fit) for fix in finding.fixes]


@pytest.mark.parametrize("cluster", ["", "rat"])
def test_a_far_group_is_not_left_out_but_a_slip_beside_it_is(cluster):
    data = rats()
    data.loc[data.rat == 5, "y"] += 30
    far = named(sw.fit("y ~ age + diet", data, cluster=cluster), "outliers")
    assert set(range(55, 66)) <= set(far.positions)
    assert not far.fixes
    data.loc[0, "y"] += 40
    (fix,) = named(sw.fit("y ~ age + diet", data, cluster=cluster), "outliers").fixes
    assert (fix.label, fix.changes) == ("Compare without row 1", {"exclude": (0,)})


def test_a_predictor_given_to_coarser_groups_is_judged_among_those(bundled):
    cars = bundled("mpg")
    assert named(sw.fit("hwy ~ displ", cars)).column == "model"
    makers, rng = pd.factorize(cars.manufacturer)[0], np.random.default_rng(0)
    for _ in range(8):
        data = cars.assign(z=(rng.permutation(15) < 7)[makers] * 1.0)
        assert named(sw.fit("hwy ~ displ + I(displ^2) + z", data)).column == "manufacturer"


def test_the_mixed_model_has_the_slope_that_varies(bundled):
    fit = sw.fit("Reaction ~ Days", bundled("sleepstudy"))
    _, mixed = named(fit).fixes
    assert mixed.changes["formula"] == "Reaction ~ Days + (Days | Subject)"
    assert mixed.effect.endswith("Standard error of Days 1.24 → 1.55.")
    assert fit.refit(**mixed.changes).tidy().std_error[1] == pytest.approx(1.546, abs=0.001)


def test_no_mixed_model_is_offered_whose_interval_is_plainly_narrower():
    fit = sw.fit("I(10000 * fatal / pop) ~ beertax + factor(year)", real("fatalities"))
    assert [fix.label for fix in named(fit).fixes] == ["Group by state"]
    assert [fix.label for fix in named(sw.fit("y ~ w", pupils())).fixes][1] == "Add a random intercept"


@pytest.mark.parametrize(
    ("table", "formula"),
    [
        ("castle", "l_homicide ~ post + factor(sid) + factor(year)"),
        ("fatalities", "I(10000 * fatal / pop) ~ beertax + state + factor(year)"),
    ],
)
def test_no_fix_takes_rows_as_independent_once_groups_are_found(table, formula):
    assert not {"Use HC3 errors", "Drop beertax", "Drop state"} & set(labels(sw.fit(formula, real(table))))


def test_overlap_that_clustering_leaves_is_no_symptom():
    data = pupils().assign(twin=lambda data: data.x + 0.05 * np.sin(data.index))
    overlap = named(sw.fit("y ~ x + twin + w", data), "collinearity")
    assert (overlap.status, overlap.folded_under) == ("concern", None)


def test_groups_that_are_set_need_only_the_errors_changed(bundled):
    finding = named(sw.fit("body_mass_g ~ bill_length_mm", bundled("penguins"), cluster="island", se="HC3"))
    assert finding.fixes[0].label == "Use clustered errors"
    assert "its HC3 errors ignore them" in finding.message


def test_groups_that_are_extreme_in_a_predictor_are_little_evidence_for_its_products():
    rng, group = np.random.default_rng(0), np.arange(180) // 10
    size = np.exp(np.linspace(-1, 1, 18) ** 3 * 2)
    y = (size**2 * np.resize([1, -1, -1], 18))[group] + rng.normal(size=180)
    data = pd.DataFrame({"y": y, "x": size[group] + rng.normal(0, 0.05, 180), "g": group})
    placebos = ((rng.permutation(18) < 9)[group] * 1.0 for _ in range(60))
    fits = (sw.fit("y ~ x + placebo", data.assign(placebo=each), cluster="g") for each in placebos)
    assert sum(isinstance(interaction.CHECK(CheckContext(fit)), Concern) for fit in fits) <= 1


def test_the_opening_example_reads_plainly(bundled):
    bend, groups, far, *_ = sw.check(sw.fit("hwy ~ displ + drv", bundled("mpg")))
    assert (bend.check, groups.title) == ("curvature", "Cars with the same model are alike.")
    assert "as few groups bear on it" in groups.message
    assert "widen the residual error" in far.message
    assert far.fixes[0].label == "Compare without them"


def crossed():
    """`law` is the same throughout a state, and `boom` throughout a wave."""
    rng = np.random.default_rng(0)
    state, wave = np.divmod(np.arange(900), 30)
    (law, of_state), (boom, of_wave) = rng.normal(size=(2, 30))[:, state], rng.normal(size=(2, 30))[:, wave]
    y = of_state + of_wave + rng.normal(size=900)
    return pd.DataFrame({"y": y, "state_id": state, "wave_id": wave, "law": law, "boom": boom})


@pytest.mark.parametrize("model", [{"cluster": "state_id"}, {"formula": "y ~ law + boom + (1 | state_id)"}])
def test_a_crossed_grouping_that_does_harm_gets_an_intercept_too(model):
    fit = sw.fit("y ~ law + boom", crossed()).refit(**model)
    finding = named(fit)
    assert (finding.status, finding.column) == ("concern", "wave_id")
    cured = fit.refit(**finding.fixes[0].changes)
    assert cured.formula.text == "y ~ law + boom + (1 | state_id) + (1 | wave_id)"
    assert named(cured).status == "handled"
    quoted = float(finding.message.split("boom should be about ")[1].split()[0])
    assert quoted == pytest.approx(cured.tidy().std_error[2] / fit.tidy().std_error[2], rel=0.25)


def test_a_crossed_grouping_that_harms_no_predictor_is_only_named():
    finding = named(sw.fit("y ~ law", crossed(), cluster="state_id"))
    assert finding.status == "handled"
    assert "Rows with the same wave_id are alike too" in finding.message
