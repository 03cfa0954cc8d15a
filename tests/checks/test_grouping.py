"""Finding grouped rows with no help from the user, and what the finding says before and after its fix."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from benchmarks.advice import PLACEBO, advised, significant
from slopewise.cli import main
from slopewise.export.report import report_html
from slopewise.views.kit.blocks import Chart, Text
from tests.views.visitor import Visitor

TABLES = Path(__file__).parent / "grouped"


def real(name):
    return pd.read_csv(TABLES / f"{name}.csv")


def named(fit, check="grouping"):
    return next(finding for finding in sw.check(fit) if finding.check == check)


def pupils(schools=30, size=12, shared=1.0, seed=0):
    rng = np.random.default_rng(seed)
    school = np.repeat(np.arange(schools), size)
    x, noise = rng.normal(size=(2, len(school)))
    w, effect = rng.normal(size=(2, schools))[:, school]
    return pd.DataFrame({"y": x + w + shared * effect + noise, "x": x, "w": w, "school": school})


@pytest.mark.parametrize(
    ("table", "formula", "group", "term", "p_value"),
    [
        ("castle", "l_homicide ~ post + factor(sid) + factor(year)", "sid", "post", 0.224),
        ("body_weight", "weight ~ Time + relevel(factor(Diet), ref = '2')", "Rat", "3", 0.31),
        ("fatalities", "I(10000 * fatal / pop) ~ beertax + state + factor(year)", "state", "beertax", 0.129),
    ],
)
def test_the_first_fix_makes_the_interval_honest(table, formula, group, term, p_value):
    fit = sw.fit(formula, real(table))
    first = sw.check(fit)[0]
    assert (first.check, first.status, first.column) == ("grouping", "concern", group)
    assert first.fixes[0].changes == {"cluster": group, "se": ""}
    fixed = fit.refit(**first.fixes[0].changes)
    before, after = (each.tidy().query("term.str.endswith(@term)", local_dict={"term": term}) for each in (fit, fixed))
    assert before.p_value.iloc[0] < 0.05
    assert after.p_value.iloc[0] == pytest.approx(p_value, abs=0.003)
    assert (named(fixed).status, named(fixed).fixes) == ("handled", ())


def test_the_words_quote_the_intervals_of_the_fix():
    fit = sw.fit("l_homicide ~ post + factor(sid) + factor(year)", real("castle"))
    before, after = (each.tidy().iloc[1] for each in (fit, fit.refit(cluster="sid")))
    ratio = (after.conf_high - after.conf_low) / (before.conf_high - before.conf_low)
    assert f"for post should be about {ratio:.1f} times as wide" in named(fit).message
    assert named(fit).fixes[0].effect == "Standard error of post 0.0334 → 0.0561."
    assert named(fit, "interaction").folded_under == named(fit, "dependence").folded_under == "grouping"
    assert named(fit.refit(cluster="sid"), "dependence").status == "handled"


def test_sixteen_rats_are_little_evidence_for_a_fan():
    fan = named(sw.fit("weight ~ Time + factor(Diet)", real("body_weight")), "unequal_variance")
    assert (fan.folded_under, fan.fixes) == ("grouping", ())


def test_six_blocks_get_a_hint():
    fit = sw.fit("Y ~ N + V", real("oats"))
    hint = named(fit)
    assert (hint.is_hint, hint.column) == (True, "B")
    assert "6 are too few" in hint.message
    assert "Hint: Rows with the same B may be a group." in str(sw.check(fit))
    assert named(fit.refit(**hint.fixes[0].changes)).status == "clear"
    mixed = fit.refit(formula="Y ~ N + V + (1 | B/V)")
    tests = mixed.anova().set_index("term")
    assert [tests.statistic["V"], tests.p_value["V"], tests.statistic["N"]] == pytest.approx(
        [1.49, 0.27, 41.05], abs=0.006
    )
    assert named(mixed).status == "handled"


def test_a_treatment_of_a_few_whole_groups_is_a_concern():
    finding = named(sw.fit("y ~ x + w", pupils(schools=7, size=30)))
    assert (finding.status, finding.column) == ("concern", "school")
    assert "So few groups" in finding.message


@pytest.mark.parametrize(
    "spelt",
    [
        lambda school: school,
        lambda school: school * 1.0,
        lambda school: school.map("school {}".format),
        lambda school: school.astype("category"),
        lambda school: school.astype("Int64").mask(school.index == 3),
        lambda school: pd.to_datetime(school, unit="D"),
    ],
)
def test_groups_are_found_however_they_are_spelt_and_sorted(spelt):
    data = pupils().assign(school=lambda data: spelt(data.school)).sample(frac=1, random_state=0)
    fit = sw.fit("y ~ w", data)
    first, second = named(fit).fixes
    assert ("Leaves out 1 row with no school" in first.effect) == data.school.hasnans
    assert [named(fit.refit(**fix.changes)).status for fix in (first, second)] == ["handled"] * 2


@pytest.mark.parametrize("se", ["classical", "HC3"])
def test_errors_that_ignore_the_named_groups_leave_it_open(se):
    finding = named(sw.fit("y ~ x + w", pupils(), cluster="school", se=se))
    assert (finding.status, finding.fixes[0].changes) == ("concern", {"cluster": "school", "se": ""})


def test_neither_idle_groups_nor_a_missing_quantity_are_a_concern():
    for seed in range(10):
        data = pupils(shared=0, seed=seed)
        age = np.random.default_rng(seed).integers(20, 50, len(data))
        data = data.assign(age=age, y=data.y + age / 10)
        assert named(sw.fit("y ~ x + w", data)).status == "clear"
        assert named(sw.fit("y ~ x + factor(school)", data)).status == "clear"


def test_of_crossed_groups_the_one_that_harms_the_predictor_is_named():
    rng = np.random.default_rng(1)
    state, wave = np.divmod(np.arange(900), 30)
    effects, by_state, by_wave = rng.normal(size=(3, 30))
    y = effects[state] + rng.permutation(effects)[wave] + rng.normal(size=900)
    data = pd.DataFrame({"y": y, "state_id": state, "wave_id": wave})
    assert named(sw.fit("y ~ x", data.assign(x=by_state[state] + rng.normal(size=900)))).column == "state_id"
    fit = sw.fit("y ~ x", data.assign(x=by_wave[wave] + rng.normal(size=900)))
    assert named(fit).column == "wave_id"
    assert "Rows with the same state_id are alike too" in named(fit.refit(cluster="wave_id")).message
    assert "alike too" not in named(fit.refit(formula="y ~ x + (1 | wave_id) + (1 | state_id)")).message


def test_a_coarser_grouping_counts_only_if_it_adds_to_the_finer():
    data = pupils(schools=120, size=5, seed=2).assign(town=lambda data: (data.school // 6).map("town {}".format))
    assert named(sw.fit("y ~ x + w", data)).column == "school"
    assert named(sw.fit("y ~ x + w", data, cluster="school")).status == "handled"
    data["y"] += np.random.default_rng(0).normal(size=20)[data.school // 6] * 1.5
    fit = sw.fit("y ~ x + w", data)
    for model in (fit, fit.refit(cluster="school"), fit.refit(formula="y ~ x + w + (1 | school)")):
        finding = named(model)
        assert (finding.status, finding.column) == ("concern", "town")
        assert named(model.refit(**finding.fixes[0].changes)).status == "handled"


@pytest.mark.parametrize(("schools", "size"), [(20, 3000), (15_000, 4)])
def test_a_long_table_is_judged_on_stretches_of_it(schools, size):
    data = pupils(schools, size)
    for table in (data, data.sample(frac=1, random_state=0)):
        fit = sw.fit("y ~ x + w", table)
        quoted = float(named(fit).fixes[0].effect.split(" → ")[1].removesuffix(", roughly."))
        assert quoted == pytest.approx(fit.refit(cluster="school").tidy().std_error[2], rel=0.3)


def test_following_the_advice_tames_a_placebo(bundled):
    data, rng = bundled("sleepstudy"), np.random.default_rng(0)
    subjects, before, after = pd.factorize(data.Subject)[0], 0, 0
    for _ in range(12):
        placebo = {PLACEBO: (rng.permutation(18) < 9)[subjects] * 1.0}
        fits = list(advised(sw.fit(f"Reaction ~ Days + {PLACEBO}", data.assign(**placebo))))
        before, after = before + significant(fits[0]), after + significant(fits[-1])
    assert before >= 4
    assert after <= 1
    assert significant(fits[-1].refit(formula="Reaction ~ Days"))


def test_the_finding_leads_to_the_residuals_by_group(bundled):
    said = " ".join(block.text for block in Visitor(data="sleepstudy").blocks if isinstance(block, Text))
    assert "view=check#checks" in said
    blocks = Visitor(data="sleepstudy", view="check").blocks
    figure = next(block.figure for block in blocks if isinstance(block, Chart) and block.key == "by-group")
    data = bundled("sleepstudy")
    means = pd.Series(sw.fit("Reaction ~ Days", data).residuals).groupby(data.Subject.to_numpy()).mean().sort_values()
    assert list(figure["layout"]["xaxis"]["ticktext"]) == list(map(str, means.index))
    assert figure["data"][-1]["y"][::3] == pytest.approx(means.to_numpy(), rel=1e-4)


def test_handled_is_said_everywhere(bundled, capsys):
    findings = sw.check(sw.fit("Reaction ~ Days", bundled("sleepstudy"), cluster="Subject"))
    assert "Handled: Rows are grouped by Subject." in str(findings)
    assert ">handled</span>" in findings._repr_html_()
    visitor = Visitor(data="sleepstudy", cluster="Subject")
    assert any(isinstance(block, Text) and "allows for: grouping" in block.text for block in visitor.blocks)
    assert b'class="status handled">Handled' in report_html(visitor.screen.context)
    assert not main(["fit", "sleepstudy", "Reaction ~ Days", "--cluster", "Subject", "--json"])
    statuses = {each["check"]: each["status"] for each in json.loads(capsys.readouterr().out)["findings"]}
    assert statuses["grouping"] == "handled"


def test_slopes_that_differ_by_group_are_a_symptom_of_the_grouping(bundled):
    fit = sw.fit("Reaction ~ Days + factor(Subject)", bundled("sleepstudy"))
    assert named(fit, "interaction").folded_under == "grouping"


def test_a_column_of_mixed_objects_is_read_as_text():
    data = pupils().assign(school=lambda data: data.school.astype(object).mask(data.school == 0, "first"))
    assert named(sw.fit("y ~ x + w", data.assign(notes=[[]] * len(data)))).column == "school"


def test_no_interaction_is_offered_that_would_rest_on_one_group():
    rats = real("body_weight")
    fit = sw.fit("weight ~ Time + factor(Diet) + heavy", rats.assign(heavy=rats.Rat.isin([1, 2, 3, 12, 13, 15]) * 1.0))
    assert sw.check(fit)[0].check == "grouping"
    assert named(fit.refit(cluster="Rat"), "interaction").status != "concern"
