"""Mixed models on the page: the rail's controls, and what each view shows."""

import logging

import numpy as np
import plotly.graph_objects as go
import pytest

from slopewise.export.downloads import DOWNLOADS
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.figures.theme import Look, styled
from slopewise.state import State
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Chart, Control, Notice, Stats, Text, flatten
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import visible_parts
from slopewise.views.predict.file import file_card, predictions
from slopewise.workspace import Workspace
from tests.views.grouped_tables import crossed, split_plot
from tests.views.visitor import Visitor

WORKSPACE = Workspace({"plots": split_plot(), "crossed": crossed(), "many": crossed(2100, 4)})
SLEEP = {"data": "sleepstudy", "formula": "Reaction ~ Days + (Days | Subject)"}
PLOTS = {"data": "plots", "formula": "y ~ dose + variety + (1 | block/variety)"}
MODELS = [
    SLEEP,
    PLOTS,
    {"data": "sleepstudy", "formula": "log(Reaction) ~ poly(Days, 2) + (Days || Subject)", "exclude": "3"},
    {"data": "sleepstudy", "formula": "Reaction ~ 1 + (1 | Subject)"},
    {"data": "plots", "formula": "y ~ factor(dose) * variety + (1 | block)"},
    {"data": "crossed", "formula": "y ~ x + age + half + (1 | person) + (1 | item)", "weights": "w"},
    {"data": "crossed", "formula": "y ~ age + half + (x + half | person)"},
]
SCREENS = [{"view": view.key} for view in VIEWS if view.key in ("fit", "predict", "facets", "hands-on", "data")]
SCREENS += [{"picture": "every", "band": "prediction", "segments": 1}, {"picture": "observed", "present": 1}]


def visit(model, **more):
    return Visitor(WORKSPACE, **model | more)


def text_of(user):
    return " ".join("".join(visible_parts(block.text)) for block in user.blocks if isinstance(block, Text | Notice))


def chart(user, key):
    return next(block.figure for block in user.blocks if isinstance(block, Chart) and block.key == key)


def thin_lines(user):
    traces = [trace for trace in chart(user, "model")["data"] if trace.get("line", {}).get("width") == 1]
    points = np.concatenate([np.column_stack([trace["x"], trace["y"]]) for trace in traces])
    return [part[:-1] for part in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))[:-1] + 1)]


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model["formula"])
def test_every_view_and_download_works(model, caplog):
    for screen in SCREENS:
        user = visit(model, **screen)
        assert user.screen.context.fit.formula.random
        refusals = [block.text for block in user.blocks if isinstance(block, Notice) and block.refuses]
        assert refusals in ([], ["This needs a numeric predictor, and the model has none."]), screen
        for block in user.blocks:
            if isinstance(block, Chart) and model is SLEEP:
                go.Figure(styled(block.figure, Look()))
    for download in DOWNLOADS:
        if download.name not in ("predictions.csv", "slide.json") and not download.name.endswith(".xlsx"):
            assert download.build(user.screen.context)
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_the_rail_goes_from_clustered_errors_to_slopes_and_back():
    user = visit({"data": "sleepstudy"})
    assert "grouped-as" not in [block.key for block in user.blocks if isinstance(block, Control)]
    for change, formula, cluster in [
        (("cluster", "Subject"), "Reaction ~ Days", "Subject"),
        (("grouped-as", "intercepts"), "Reaction ~ Days + (1 | Subject)", ""),
        (("grouped-as", "slopes"), "Reaction ~ Days + (Days | Subject)", ""),
        (("form:Days", "sqrt"), "Reaction ~ sqrt(Days) + (sqrt(Days) | Subject)", ""),
        (("grouped-as", "errors"), "Reaction ~ sqrt(Days)", "Subject"),
        (("grouped-as", "slopes"), "Reaction ~ sqrt(Days) + (sqrt(Days) | Subject)", ""),
        (("grouped-by", "(none)"), "Reaction ~ sqrt(Days)", ""),
    ]:
        user.do(change)
        assert (user.state.formula, user.screen.context.model.cluster) == (formula, cluster)
        assert change[0] != "grouped-as" or user.control("grouped-as").value == change[1]


def test_the_rail_adds_a_second_grouping():
    user = visit({"data": "plots", "formula": "y ~ dose + variety + (1 | block)"}).do(("and-by", "variety"))
    assert (user.state.formula, user.control("nesting").value) == (PLOTS["formula"], "nested")
    user = visit({"data": "crossed", "formula": "y ~ x + (1 | person)"}).do(("and-by", "half"))
    assert user.state.formula == "y ~ x + (1 | person) + (1 | half)"
    assert "one grouping only" in user.control("grouped-as").barred["slopes"]
    assert "one grouping only" in user.do(("grouped-as", "slopes")).said
    assert user.do(("nesting", "nested")).state.formula == "y ~ x + (1 | person/half)"
    assert user.do(("and-by", "(none)")).state.formula == "y ~ x + (1 | person)"


def test_slopes_are_offered_only_for_what_varies_within_a_group():
    user = visit({"data": "crossed", "formula": "y ~ age + (1 | person)"}).do(("grouped-as", "slopes"))
    assert "No predictor varies within a person" in user.said
    assert "No predictor varies within a person" in user.control("grouped-as").barred["slopes"]
    assert not user.do(("predictors", ["age", "half", "x"])).control("grouped-as").barred
    user.do(("grouped-as", "slopes"))
    assert list(user.control("group-slopes").options) == ["x", "half"]
    assert user.do(("group-slopes", ["x", "half"])).state.formula == "y ~ age + half + x + (x + half | person)"


def test_a_mixed_model_takes_no_other_standard_errors():
    assert "mixed model" in visit(SLEEP).control("se").unavailable


def test_check_says_why_it_draws_no_cooks_contours():
    assert "No contours of Cook's distance" in text_of(visit(SLEEP, view="check"))
    assert "No contours" not in text_of(visit({"data": "sleepstudy"}, view="check"))


def test_a_summary_that_removes_the_groups_removes_their_term():
    user = visit(SLEEP).summarise("Days", "Reaction", "Reaction")
    assert user.state.formula == "Reaction ~ Days"


def test_each_thin_line_is_its_groups_own():
    user = visit(SLEEP)
    ends = np.array([line[[0, -1]] for line in thin_lines(user)])
    assert (ends[:, :, 0] == [0, 9]).all()
    np.testing.assert_allclose(ends[:, :, 1], user.screen.context.fit.fitted.reshape(18, 10)[:, [0, 9]], atol=0.01)
    # coef() in lme4, for subject 308.
    np.testing.assert_allclose(ends[0, :, 1], [253.6637, 253.6637 + 9 * 19.66626], atol=0.02)


def test_residuals_are_drawn_to_the_groups_own_line():
    user = visit(SLEEP, where="Days < 4", segments=1)
    strokes = next(trace for trace in chart(user, "model")["data"] if trace.get("meta") == "residuals")
    np.testing.assert_allclose(np.sort(strokes["y"][1::3]), np.sort(user.screen.context.fit.fitted), atol=0.01)


def test_adjusted_points_move_along_their_groups_own_slope():
    fit = visit({"data": "crossed", "formula": "y ~ x + age + (x | person)"}).screen.context.fit
    scene = Scene.of(fit, "age", NO_COLOUR).adjusted({"x": 2.0})
    np.testing.assert_allclose(scene.ys, fit.predict(crossed().assign(x=2.0))["fit"] + fit.residuals)


def test_the_variances_and_the_words_are_lme4s():
    user = visit(SLEEP)
    rows = [["".join(visible_parts(cell)) for cell in row] for row in user.listing("variances").rows]
    assert [row[2] for row in rows] == ["24.7", "5.92", "25.6"]
    assert rows[1][4] == "0.07"
    said = text_of(user)
    assert "Differences by Subject (18 groups) make up 72% of the variation that the predictors leave" in said
    assert "the model puts 95% of them between −1.1 and 22.1" in said
    assert "The predictors account for 28% of the variation in reaction time, and with the groups, 80%" in said
    bar = next(block for block in user.screen.headline if isinstance(block, Stats))
    assert {stat.label: str(stat.value) for stat in bar.stats}["marginal R²"] == "0.279"


@pytest.mark.parametrize(
    ("right", "opening"),
    [
        ("x * age + (x | person)", "The slope on x varies from one person to another, with a standard deviation"),
        ("half + (0 + half | person)", "The effect of halfodd varies from one person to another, with a standard"),
        ("half + (half | person)", "The difference for halfodd varies from one person to another: the model puts"),
    ],
)
def test_a_range_is_given_only_where_one_coefficient_is_the_average_effect(right, opening):
    assert opening in text_of(visit({"data": "crossed", "formula": f"y ~ {right}"}))


def test_thousands_of_groups_are_drawn_with_their_extremes():
    user = visit({"data": "many", "formula": "y ~ x + (1 | person)"})
    effects = user.screen.context.fit.group_effects().estimate
    drawn = next(trace for trace in chart(user, "group-effects-0")["data"] if "hovertemplate" in trace)
    assert drawn["y"][[0, -1]] == pytest.approx([effects.min(), effects.max()], abs=1e-4)
    assert len(thin_lines(user)) == 60
    assert "60 of the 2,100 groups" in text_of(user)


def test_a_prediction_is_for_a_new_group_until_a_known_one_is_chosen():
    user = visit(SLEEP, view="predict", **{"at.Days": 9})
    assert "346 ms" in text_of(user)
    assert "For a new Subject" in text_of(user)
    assert "431 ms" in text_of(user.do(("at.Subject", "308")))
    assert "This is for Subject 308" in text_of(user)


def test_a_nested_group_is_known_by_its_predictor_too():
    user = visit(PLOTS, view="predict", **{"at.dose": 0, "at.variety": "Early", "at.block": "I"})
    assert f"{user.screen.context.fit.fitted[0]:.1f}" in text_of(user)
    assert "This is for block I and variety:block Early:I" in text_of(user)


def test_a_file_says_which_rows_are_of_new_groups(tmp_path):
    (tmp_path / "new.csv").write_text("Days,Subject\n9,308\n9,999\n9,\n")
    context = Context(Workspace({"new": tmp_path / "new.csv"}), State.of(SLEEP | {"new": "new"}))
    found = predictions(context)
    np.testing.assert_allclose(found["fit"], [430.660, 345.611, 345.611], atol=0.01)
    listing = next(block for block in flatten(file_card(context).blocks) if getattr(block, "id", "") == "predictions")
    assert [row[3] for row in listing.rows] == ["", "a new Subject", "a new Subject"]


@pytest.mark.parametrize(("by", "formula"), [("block", "y ~ dose + variety"), ("variety", "y ~ dose + (1 | block)")])
def test_a_panel_keeps_the_random_terms_that_it_can(by, formula):
    user = visit(PLOTS, view="facets", by=by)
    assert formula + "</code>" in user.screen.cards[0].title
    assert "no fit" not in text_of(user)


@pytest.mark.parametrize("activity", ["noise", "line-up"])
def test_an_activity_that_needs_independent_rows_says_so(activity):
    notice = next(b for b in visit(SLEEP, view="hands-on", activity=activity).blocks if isinstance(b, Notice))
    assert "mixed model" in notice.text
    assert [button.label for button in notice.buttons] == ["Remove the random terms"]
