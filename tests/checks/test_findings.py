"""What holds for every model, and each kind of fault on data made to have it."""

import json

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from benchmarks.calibration import KINDS, first_findings
from slopewise.checks.core.series import ROW_ORDER
from tests.checks.awkward import awkward_model, awkward_table

NAMES = {"curvature", "interaction", "unequal_variance", "non_normal", "outliers", "influence", "collinearity"}
NAMES |= {"dependence", "grouping", "too_few_rows", "aliased", "response_kind"}


def sound(n=200):
    x, z, noise = np.random.default_rng(1).normal(size=(3, n))
    return pd.DataFrame({"x": x, "z": z, "noise": noise, "y": 20 + x + z + noise})


def findings(formula, data, order=None, **options):
    return {finding.check: finding for finding in sw.check(sw.fit(formula, data, **options), order)}


def first(formula, data, **options):
    finding = next(iter(findings(formula, data, **options).values()))
    assert finding.status == "concern"
    return finding


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("batch", range(4))
def test_any_fit_gets_ordered_findings_and_fixes_that_work(batch):
    checked = 0
    for seed in [*range(batch * 80, batch * 80 + 80), (470, 761, 1030, 1709)[batch]]:
        rng = np.random.default_rng(seed)
        data, (formula, options) = awkward_table(rng), awkward_model(rng)
        try:
            fit = sw.fit(formula, data, **options)
        except sw.SlopewiseError:
            continue
        found, checked = sw.check(fit), checked + 1
        assert sorted(finding.check for finding in found) == sorted(NAMES)
        places = [(["concern", "unknown", "clear"].index(f.status), bool(f.folded_under)) for f in found]
        assert places == sorted(places)
        roots = {f.check for f in found if f.status == "concern" and not f.folded_under}
        for finding in found:
            assert finding.folded_under in {None, *roots}
            assert finding.rows == tuple(data.index[list(finding.positions)])
            assert not {"NA", "NA.", "nan"} & set(json.dumps(finding.as_dict(), allow_nan=False).split())
            assert all(fit.refit(**fix.changes).nobs for fix in finding.fixes)
    assert checked > 40


@pytest.mark.parametrize("kind", KINDS)
def test_a_small_calibration(kind):
    firsts = first_findings(kind, 200, runs=3, seed=1)
    assert firsts[KINDS[kind][1]] >= 0.9 * firsts.total()


def test_findings_are_remembered():
    fit = sw.fit("y ~ x", sound())
    assert sw.check(fit)[0].message is sw.check(fit)[0].message


def test_an_exact_fit_leaves_the_residuals_unknown():
    found = findings("y ~ x + z", sound().assign(y=lambda data: data.x - data.z))
    assert {name for name, finding in found.items() if finding.status == "unknown"} == NAMES - {
        "collinearity", "too_few_rows", "aliased", "response_kind"
    }  # fmt: skip


def test_a_saturated_model_has_too_few_rows():
    assert first("y ~ x * z", sound(4)).check == "too_few_rows"


def test_an_aliased_term_is_explained_and_dropped():
    finding = first("y ~ x + z + total", sound().assign(total=lambda data: data.x + data.z))
    assert "total has no estimate: it equals x + z." in finding.message
    assert finding.fixes[0].changes == {"formula": "y ~ x + z"}


def test_a_lone_level_is_influence_and_no_outlier():
    data = sound().assign(g=["solo", *"ab" * 99, "a"])
    data.loc[0, "y"] = 500
    found = findings("y ~ x + z + g", data)
    assert (found["influence"].rows, found["outliers"].status) == ((0,), "clear")
    assert "gsolo" in found["influence"].title


def test_a_swapped_entry_is_an_outlier_and_not_a_curve():
    data = sound()
    data.loc[7, ["x", "y"]] = -15, 40
    finding = first("y ~ x + z", data)
    assert (finding.check, finding.rows) == ("outliers", (7,))


@pytest.mark.parametrize("size", [10, 1e4, 1e12])
def test_one_wild_row_among_many_is_found_alone(size):
    data = sound(30_000)
    data.loc[12_345, "y"] += size
    assert first("y ~ x + z", data).rows == (12_345,)


def test_a_crowd_of_masked_rows_is_left_out_by_a_filter():
    data = sound(30_000)
    data.loc[:999, "x"] = 12 + data.x[:1000] / 5
    fit = sw.fit("y ~ x + z", data)
    finding = sw.check(fit)[0]
    assert sorted(finding.rows) == list(range(1000))
    assert fit.refit(**finding.fixes[0].changes).frame.positions.tolist() == list(range(1000, 30_000))


def test_a_new_exclusion_keeps_the_old_ones():
    data = sound()
    data.loc[5, "y"] += 20
    fit = sw.fit("y ~ x + z", data).refit(exclude=(2,))
    assert sw.check(fit)[0].fixes[0].changes == {"exclude": (2, 5)}


def test_a_transform_is_not_offered_if_any_row_forbids_it():
    data = sound(30_000).assign(x=lambda data: np.exp(data.x), y=lambda data: np.log(data.x) + data.noise / 4)
    assert first("y ~ x", data).fixes[0].label == "Log x"
    data.loc[1, ["x", "y"]] = 0, -2
    assert all("log" not in fix.changes["formula"] for fix in findings("y ~ x", data)["curvature"].fixes)


def test_the_right_weights_remove_a_fan():
    data = sound(500).assign(w=lambda data: np.exp(-1.5 * data.x), y=lambda data: data.x + data.noise / data.w**0.5)
    found = findings("y ~ x", data)
    assert next(iter(found)) == found["non_normal"].folded_under == "unequal_variance"
    assert [fix.changes for fix in found["unequal_variance"].fixes] == [{"se": "HC3"}]
    assert findings("y ~ x", data, se="HC3")["unequal_variance"].fixes == ()
    assert all(finding.status != "concern" for finding in findings("y ~ x", data, weights="w").values())


def test_two_bands_point_to_a_missing_group():
    data = sound().assign(y=lambda data: data.y + 8 * (np.arange(200) % 2))
    assert "grouping" in first("y ~ x + z", data).message


def test_binary_and_count_responses_are_told_so():
    data = sound().assign(count=lambda data: np.random.default_rng(0).poisson(np.exp(data.x)))
    assert first("I(y > 20) ~ x", data).title == "The response is binary."
    assert first("count ~ x", data).title == "The response looks like a count."
    assert findings("seed ~ x", data.assign(seed=np.arange(200) % 16 + 1))["response_kind"].status == "clear"
    assert findings("y ~ x", data.round())["response_kind"].status == "clear"


def test_dependence_is_judged_only_along_an_order():
    data = sound().assign(y=lambda data: data.x + data.noise.rolling(5, min_periods=1).sum(), turn=np.arange(200))
    shuffled = data.sample(frac=1, random_state=0)
    assert findings("y ~ x", data)["dependence"].status == "unknown"
    assert findings("y ~ x", shuffled, ROW_ORDER)["dependence"].status == "clear"
    residuals = sw.fit("y ~ x", data).residuals
    quoted = f"correlation of {residuals[1:] @ residuals[:-1] / (residuals @ residuals):.2f} with the next"
    dated = shuffled.assign(when=pd.to_datetime(shuffled.turn, unit="D"))
    for found in (findings("y ~ x", data, ROW_ORDER), findings("y ~ x", shuffled, "turn"), findings("y ~ x", dated)):
        assert quoted in found["dependence"].message


def test_a_long_series_is_judged_on_stretches_of_it():
    data = sound(250_000).assign(y=lambda data: data.x + data.noise.rolling(2, min_periods=1).sum())
    message = first("y ~ x", data.assign(date=np.arange(250_000)).sample(frac=1, random_state=0)).message
    assert "correlation of 0.50" in message


def test_the_order_of_tied_rows_is_no_evidence():
    data = sound().assign(year=2000 + np.arange(200) % 10).sort_values(["year", "noise"])
    assert findings("y ~ x + z", data)["dependence"].status == "clear"


@pytest.mark.parametrize(("order", "message"), [("nosie", "Did you mean noise"), ("g", "g is text")])
def test_a_bad_order_is_refused(order, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        findings("y ~ x", sound().assign(g="a"), order)


def test_wide_models():
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(700, 120))).add_prefix("x")
    fix = first("y ~ .", wide.assign(y=wide.x7**2 + rng.normal(size=700))).fixes[0]
    assert fix.changes == {"formula": "y ~ . + I(x7^2)"}
    levels = sound(1800).assign(g=[f"g{row % 300}" for row in range(1800)])
    assert all(finding.status != "concern" for finding in findings("y ~ x + z + g", levels).values())


def panel(lasting):
    rng, count = np.random.default_rng(2), 60 * 6
    data = sound(count).assign(year=np.tile(range(2000, 2006), 60), firm_id=np.repeat(range(60), 6))
    return data.assign(y=data.y + lasting * np.repeat(rng.normal(size=60), 6), size=rng.choice(["s", "m"], count))


def test_a_panel_is_followed_within_each_of_its_series():
    data = panel(2)
    residuals = sw.fit("y ~ x + z", data).residuals.reshape(60, 6)
    a, b = residuals[:, :-1].ravel(), residuals[:, 1:].ravel()
    named = data.assign(firm=data.firm_id.map("firm {}".format)).drop(columns="firm_id")
    for table, column in ((data, "firm_id"), (named, "firm")):
        found = findings("y ~ x + z", table.sample(frac=1, random_state=0))["dependence"]
        assert (found.title, found.folded_under) == (f"Residuals run in streaks within each {column}.", "grouping")
        assert f"correlation of {a @ b / np.sqrt(a @ a * (b @ b)):.2f} with the next along year" in found.message
    assert findings("y ~ x + z", panel(0))["dependence"].status != "concern"
    assert findings("y ~ x + z + firm", named)["dependence"].status != "concern"


def test_a_slight_likeness_among_many_rows_of_one_time_is_a_concern():
    data = sound(10_000).assign(date=np.repeat(range(100), 100))
    assert findings("y ~ x + z + date", data)["dependence"].status == "clear"
    data["y"] += np.repeat(np.random.default_rng(5).normal(size=100) / 3, 100)
    found = first("y ~ x + z + date", data)
    assert (found.check, found.fixes[0].changes) == ("grouping", {"cluster": "date", "se": ""})
    assert findings("y ~ x + z + date", data)["dependence"].status == "clear"


def test_an_amount_that_is_mostly_zero_is_no_count():
    data = sound(1000)
    data["claim paid"] = np.where(np.arange(1000) % 10, 0, np.exp(6 + data.noise).round())
    found = findings("`claim paid` ~ x", data)
    assert found["response_kind"].message.startswith("claim paid is 0 in 90% of the rows")
    assert found["response_kind"].fixes[0].changes == {"where": "`claim paid` > 0"}
    assert "Without them, the model would pass through every row." in found["outliers"].message
    assert not any("`" in finding.title + finding.message for finding in found.values())
