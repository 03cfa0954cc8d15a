"""From what a user does to the next screen: nothing that they typed or set goes without a word."""

import random
from collections import Counter

import pandas as pd
import pytest

import slopewise as sw
from slopewise.export.downloads import DOWNLOADS
from slopewise.views.compare.view import compared_models
from slopewise.views.kit.blocks import Control, Stats, flatten
from slopewise.workspace import Workspace
from tests.fresh import fresh_fit, lost
from tests.views.visitor import Visitor


def cars(**keys):
    return Visitor(**{"data": "mtcars", "formula": "mpg ~ wt"} | keys)


def test_text_typed_just_before_a_link_or_a_pin_goes_with_it():
    user = cars()
    user.do(("formula", "mpg ~ hp"), ("where", "wt < 4"), user.link(view="check"))
    assert (user.state.formula, user.state.get("where"), user.state.view) == ("mpg ~ hp", "wt < 4", "check")
    assert user.do(("formula", "mpg ~ qsec"), ("pin", "")).state.pins == ("mpg ~ qsec;se=classical",)


def test_refused_text_outlives_other_changes_and_is_not_pinned():
    user = cars()
    user.do(("formula", "mpg ~ wtt"), user.link(view="check"))
    assert (user.state.view, user.visit.unapplied) == ("check", {"formula": "mpg ~ wtt"})
    assert "Did you mean wt? Not applied: the page shows mpg ~ wt." in user.said
    assert user.do(("where", "hp < 200")).state.get("where") == "hp < 200"
    assert user.visit.unapplied == {"formula": "mpg ~ wtt"}
    assert not user.do(("pin", "")).state.pins
    assert "Nothing was pinned" in user.said
    assert user.do(("form:wt", "log")).state.formula == "mpg ~ log(wt)"
    assert (user.said.startswith("What you had typed, mpg ~ wtt, was not used."), user.visit.unapplied) == (True, {})


def test_a_refused_filter_applies_once_its_obstacle_is_gone():
    user = Visitor(data="penguins", formula="body_mass_g ~ flipper_length_mm + species")
    user.do(("where", 'species == "Gentoo"'))
    assert "only one level" in user.said
    user.do(("predictors", ["flipper_length_mm"]))
    assert (user.screen.context.fit.nobs, user.screen.refused, user.visit.unapplied) == (123, False, {})


def test_a_refused_toggle_does_not_take_typed_text_with_it():
    user = Visitor(data="mariokart", formula="total_pr ~ wheels").do(
        ("where", "total_pr < 100"), ("form:wheels", "log")
    )
    assert (user.state.formula, user.state.get("where")) == ("total_pr ~ wheels", "total_pr < 100")
    assert "log(wheels) is undefined" in user.said


def test_a_summary_is_of_the_rows_that_were_kept():
    user = cars(where="hp < 200", exclude="1,3", pin="mpg ~ hp").summarise("carb", "mpg", "total")
    table = sw.load("mtcars").drop(index=["Mazda RX4", "Datsun 710"]).query("hp < 200")
    assert user.screen.context.table.series("total").tolist() == pytest.approx(table.groupby("carb").mpg.sum().tolist())
    assert user.state.steps[:2] == ("filter(hp < 200)", "exclude(1, 3)")
    assert "the filter and the exclusions moved into the steps" in user.said
    assert "cannot hold mpg ~ wt" in user.said
    assert user.state.pins == ("mpg ~ hp",)


def test_removing_a_step_takes_only_what_used_it():
    keys = {"step": "compute(power = hp / wt)", "exclude": "5", "pin": "mpg ~ hp"}
    user = cars(formula="mpg ~ power + cyl", where="wt < 5", weights="qsec", **keys)
    before = user.state
    user.do(user.link(step=None))
    assert (user.state.formula, lost(before, user.state, ["step"])) == ("mpg ~ cyl", [])
    user = cars(where="power < 60", **keys)
    user.do(user.link(step=None))
    assert "no longer a column power, so the filter power < 60 was removed" in user.said
    assert (user.state.formula, user.state.get("exclude")) == ("mpg ~ wt", "5")


def test_exclusions_follow_their_rows_through_steps_and_reading_options(tmp_path):
    (tmp_path / "a.csv").write_text("y,x\n" + "".join(f"{i * i % 7},{i}\n" for i in range(1, 12)))
    user = Visitor(Workspace({"a": tmp_path / "a.csv"}), formula="y ~ x", exclude="2", where="x < 11")
    assert user.do(user.link(**{"read.missing": "4"})).state.get("exclude") == "2"
    user.do(user.link(**{"read.header": "2", "formula": None, "where": None}))
    assert not user.state.get("exclude")
    assert "the 1 row that you excluded could not be kept" in user.said

    summary = "summarise(mpg = mean(mpg), by = c(hp))"
    for condition, kept in (("hp < 300", "2"), ("hp > 60", "")):
        user = cars(step=[f"filter({condition})", summary], formula="mpg ~ hp", exclude="2")
        assert user.do(user.link(step=[summary])).state.get("exclude") == kept


def test_other_data_says_what_was_left_behind():
    user = cars(where="hp < 200", pin="mpg ~ hp").do(("data", "iris"))
    assert "the filter and pins of the last one did not come along" in user.said


def test_a_link_to_a_missing_table_shows_no_other():
    screen = Visitor(data="upload-0", formula="sales ~ price").screen
    assert (screen.context, screen.headline, screen.state.data) == (None, (), "upload-0")
    assert "export" not in screen.header
    assert [card.id for card in screen.cards] == ["unopened"]


def test_a_link_loses_only_the_part_that_is_refused():
    user = cars(formula="mpg ~ hp", where="wtt < 4", exclude="3")
    assert (user.state.formula, user.state.get("exclude"), user.visit.unapplied) == (
        "mpg ~ hp",
        "3",
        {"where": "wtt < 4"},
    )


def test_a_typed_number_is_kept_or_its_change_is_said():
    user = cars(view="overfitting")
    assert user.do(("number:train", "72.5")).control("train").value == 72.5
    assert (
        "“Training share (%)” has to be from 20 to 90, so 90 is shown for 99." in user.do(("number:train", "99")).said
    )
    assert "has to be a whole number from 1 to" in user.do(("number:degree", "2.6")).said
    assert "“two” is not a number" in user.do(("number:degree", "two")).said


@pytest.mark.parametrize("change", [("vary", "hp"), ("formula", "mpg ~ qsec"), ("data", "iris")])
def test_a_degree_and_a_cut_belong_to_their_predictor(change):
    user = cars(formula="mpg ~ wt + hp", view="overfitting", split="range", degree=5, upto=3.5).do(change)
    assert (user.state.get("degree"), user.state.get("upto")) == ("", "")


def test_compare_has_the_current_model_beside_six_pins():
    pins = [f"mpg ~ {name}" for name in ("hp", "disp", "drat", "qsec", "cyl", "carb")]
    rows = cars(pin=pins, view="compare").listing("scores").rows
    assert len(rows) == 7
    assert "mpg ~ wt" in rows[6][0] and "current" in rows[6][-1]


def test_a_bare_pin_of_a_searched_model_is_that_model():
    assert len(cars(pin=["mpg ~ wt", "mpg ~ hp"], searched=1, view="compare").listing("scores").rows) == 2


def test_a_pin_keeps_its_weights_and_errors_and_follows_the_rows():
    user = cars(weights="hp", se="HC3", view="compare", pin="mpg ~ qsec").do(("pin", ""))
    user.do(("weights", "disp"), ("se", "classical"), ("where", "wt < 5"))
    fits = [entry.fit for entry in compared_models(user.screen.context).comparison.entries]
    settings = [("mpg ~ qsec", "disp", "classical"), ("mpg ~ wt", "hp", "HC3"), ("mpg ~ wt", "disp", "classical")]
    for fit, (formula, weights, se) in zip(fits, settings, strict=True):
        expected = sw.fit(formula, sw.load("mtcars"), where="wt < 5", weights=weights, se=se)
        pd.testing.assert_frame_equal(fit.tidy(), expected.tidy())
    pinned = user.listing("scores").rows[1]
    assert "weighted by hp, HC3 errors" in pinned[0]
    assert "weights=hp&amp;se=HC3&amp;pin=" in pinned[-1]
    assert user.do(("weights", "hp"), ("se", "HC3"), ("pin", user.state.pins[1])).state.pins == ("mpg ~ qsec",)


def test_check_compares_the_fits_with_and_without_excluded_rows():
    user = cars(view="check", exclude="17")
    assert user.listing("influential").rows[0][0] == "As fitted"
    slope = sw.fit("mpg ~ wt", sw.load("mtcars").drop(index="Chrysler Imperial")).tidy()["estimate"][1]
    assert user.listing("without").rows[1][1:3] == ["−5.34", f"−{-slope:.2f}"]


def test_the_mark_of_a_search_goes_wherever_the_model_goes():
    user = cars(formula="mpg ~ wt * hp", searched=1).do(("pin", ""))
    context = user.screen.context
    assert "searched=1" in context.href_to_model({"formula": "log(mpg) ~ wt * hp"})
    assert "optimistic after a search" in str(user.blocks)
    csv = next(each for each in DOWNLOADS if each.name == "coefficients.csv").build(context)
    assert csv.count(b"optimistic") == 4
    assert not user.do(("formula", "mpg ~ qsec"), user.link(view="compare")).state.searched
    assert "searched=1" in user.listing("scores").rows[0][-1]
    assert sw.select(sw.fit("mpg ~ wt + hp + drat", sw.load("mtcars"))).best.refit(se="HC3").searched


WALKS = {
    "mtcars": (["mpg", "wt", "hp", "qsec"], "cyl", ["wt < 4", "2 < wt < 4", "cyl == 4", "hp > 999", "wt <"]),
    "penguins": (
        ["body_mass_g", "bill_length_mm", "bill_depth_mm", "species", "sex"],
        "island",
        ['species == "Gentoo"', 'island == "Dream"', "year > 2007", "specie == 1"],
    ),
}


def any_move(rng, user, columns, group, filters):
    """Changes, and the keys that they are meant to alter."""
    state, column, number = user.state, rng.choice(columns), rng.choice(columns[:3])
    formula = f"{columns[0]} ~ {' + '.join(rng.sample(columns[1:], 2))}" + rng.choice(["", "", "", " +", " + nothing"])
    tab = user.link(view=rng.choice(["fit", "data"]))
    return rng.choice(
        [
            ([("formula", formula)], []),
            ([("formula", formula), tab], []),
            ([("formula", formula), ("pin", "")], []),
            ([("where", rng.choice([*filters, ""]))], ["where"]),
            ([("where", rng.choice(filters)), tab], ["where"]),
            ([("predictors", rng.sample(columns[1:], rng.randint(1, 2)))], []),
            ([(f"form:{column}", rng.choice(["log", "plain", "square"]))], []),
            ([("response-form", rng.choice(["log", "plain"]))], []),
            ([("effects", rng.choice(["additive", "interaction"]))], []),
            ([("weights", rng.choice([number, "", group]))], ["weights"]),
            ([("se", rng.choice(["HC3", "classical"]))], ["se"]),
            ([user.link(exclude=rng.choice(["2", "1,4-5", "1-400"]))], ["exclude"]),
            ([("add-filter", rng.choice(filters))], []),
            ([("add-column", f"z{len(state.steps)} = {number} / 2")], []),
            ([("new-by", [group, columns[3]]), ("new-of", [number]), ("new-name", number), ("add-summary", "")], []),
            *[([user.link(step=state.steps[1:])], ["step"])] * 3,
        ]
    )


@pytest.mark.parametrize(("data", "seed"), [(data, seed) for data in WALKS for seed in (1, 2)])
def test_a_walk_of_edits_and_mistakes(data, seed):
    rng, user, outcomes = random.Random(seed), Visitor(data=data), Counter()
    for _ in range(60):
        before, waiting = user.state, dict(user.visit.unapplied)
        changes, meant = any_move(rng, user, *WALKS[data])
        user.do(*changes)
        outcomes["refused" if user.state == before and user.screen.refused else "taken"] += 1
        assert "went wrong" not in user.said, changes

        fit, loaded = fresh_fit(user.screen.address, user.state.formula)
        pd.testing.assert_frame_equal(user.screen.context.fit.tidy(), fit.tidy())
        assert next(b for b in user.screen.headline if isinstance(b, Stats)).stats[0].value == f"{fit.nobs} of {loaded}"
        rail = {block.key: block.value for block in flatten(user.screen.rail) if isinstance(block, Control)}
        assert (tuple(rail["predictors"]), rail["where"]) == (fit.formula.predictors, fit.model.where)
        assert (rail["weights"], rail["se"]) == (fit.model.weights or "(none)", fit.model.covariance.name)

        undoable = any(button.label == "Undo" for n in user.screen.notices for button in getattr(n, "buttons", ()))
        assert undoable or not lost(before, user.state, [*meant, *waiting]), changes
        for key, text in (waiting | {key: text for key, text in changes if key in ("formula", "where")}).items():
            edited_since = key == "formula" and user.state.formula != before.formula
            kept = text in (user.state.get(key), user.visit.unapplied.get(key))
            assert kept or edited_since or undoable or text in user.said, changes
        assert user.screen.refused or not user.visit.unapplied
    assert outcomes["taken"] >= 24 and outcomes["refused"] >= 3, outcomes


def test_a_refused_filter_says_that_the_page_has_none():
    assert cars().do(("where", "wt > 99")).said.endswith("Not applied: the page shows mpg ~ wt, with no filter.")


def test_one_redundant_coefficient_is_named_and_not_counted():
    assert Visitor(data="mpg", formula="hwy ~ class * drv").said.count("has no estimate") == 9
