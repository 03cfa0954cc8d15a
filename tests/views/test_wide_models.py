"""Pictures of models with more predictors than a plot has axes."""

import numpy as np
import pytest

import slopewise as sw
from slopewise.figures.scene import Scene
from slopewise.figures.theme import Look
from slopewise.views.kit.blocks import Chart, Control, Text
from tests.views.visitor import Visitor

WIDE = {"data": "mtcars", "formula": "mpg ~ qsec + drat + wt + hp"}
BY_CYLINDERS = {"data": "mtcars", "formula": "mpg ~ wt + hp", "view": "facets", "by": "cyl"}


def figure(visitor, key):
    return next(block.figure for block in visitor.blocks if isinstance(block, Chart) and block.key == key)


def points(drawn):
    return [trace for trace in drawn["data"] if trace.get("meta") == "points"]


def lines(drawn):
    return [trace for trace in drawn["data"] if trace.get("meta") == "line" and "fill" not in trace]


def words(visitor):
    return " ".join(str(block.text) for block in visitor.blocks if isinstance(block, Text))


def gaps(dots, line):
    """How far each point is above a straight line."""
    return dots["y"] - np.polyval(np.polyfit(line["x"], line["y"], 1), dots["x"])


def test_points_open_adjusted_and_the_raw_ones_are_a_click_away():
    visitor = Visitor(**WIDE)
    drawn, fit = figure(visitor, "model"), visitor.screen.context.fit
    assert gaps(*points(drawn), *lines(drawn)) == pytest.approx(fit.weighted_residuals, abs=1e-3)
    assert drawn["layout"]["yaxis"]["title"]["text"].endswith(", adjusted")
    raw = figure(visitor.do(("adjust", "0")), "model")
    assert points(raw)[0]["y"] == pytest.approx(fit.frame.y)
    assert "adjusted" not in raw["layout"]["yaxis"]["title"]["text"]
    assert "Points are raw" in words(visitor)


def test_the_most_important_number_is_on_x():
    assert Visitor(**WIDE).control("x").value == "wt"


def test_a_model_that_one_plot_shows_whole_has_no_more_controls():
    blocks = Visitor(data="mtcars", formula="mpg ~ wt + hp", picture="every").blocks
    assert not {"picture", "adjust"} & {block.key for block in blocks if isinstance(block, Control)}


def test_every_predictor_has_a_panel_on_one_y_axis_in_order_of_importance():
    visitor = Visitor(**WIDE).do(("picture", "every"))
    drawn, fit = figure(visitor, "predictors"), visitor.screen.context.fit
    order = sorted(fit.importance, key=fit.importance.get, reverse=True)
    for name, dots, line in zip(order, points(drawn), lines(drawn), strict=True):
        assert dots["x"] == pytest.approx(fit.profile.predictors[name].values)
        assert gaps(dots, line) == pytest.approx(fit.weighted_residuals, abs=1e-3)
    assert len({tuple(axis["range"]) for key, axis in drawn["layout"].items() if key.startswith("yaxis")}) == 1


def test_observed_against_predicted_is_in_the_units_of_the_response():
    visitor = Visitor(data="mtcars", formula="log(mpg) ~ wt + hp + qsec", picture="observed")
    drawn, fit = figure(visitor, "observed"), visitor.screen.context.fit
    assert points(drawn)[0]["x"] == pytest.approx(np.exp(fit.fitted), abs=1e-3)
    assert points(drawn)[0]["y"] == pytest.approx(np.exp(fit.frame.y), abs=1e-3)
    assert drawn["layout"]["xaxis"]["range"] == drawn["layout"]["yaxis"]["range"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({}, True),
        ({"picture": "every"}, True),
        ({"picture": "observed"}, False),
        ({"view": "facets", "by": "am"}, True),
        ({"view": "facets", "by": "am", "x": "wt"}, False),
        ({"view": "compare", "pin": "mpg ~ factor(cyl) + hp"}, True),
    ],
)
def test_jitter_is_named_only_where_there_is_some(keys, said):
    visitor = Visitor(**{"data": "mtcars", "formula": "mpg ~ wt + hp + factor(cyl)", "x": "cyl"} | keys)
    assert ("jittered" in words(visitor)) == said


def test_strips_of_partial_residuals_name_their_jitter():
    visitor = Visitor(data="mtcars", formula="mpg ~ wt + factor(cyl)", view="check", predictor="cyl")
    charts = [block for block in visitor.blocks if isinstance(block, Chart) and "partial" in block.key]
    assert [chart.figure["layout"]["xaxis"]["title"]["text"].endswith(", jittered") for chart in charts] == [True]


def test_a_panel_has_only_the_lines_that_its_rows_reach():
    visitor = Visitor(**BY_CYLINDERS)
    drawn = figure(visitor, "facets")
    (legend,) = visitor.screen.cards[0].tools
    labels = {key.style.colour: key.label for key in legend.keys}
    found = {dots["xaxis"]: [] for dots in points(drawn)}
    for line in lines(drawn):
        own = next(dots["x"] for dots in points(drawn) if dots["xaxis"] == line["xaxis"])
        assert min(own) - 1e-4 <= min(line["x"]) <= max(line["x"]) <= max(own) + 1e-4
        found[line["xaxis"]].append(labels[line["line"]["color"]])
    assert list(found.values()) == [["66 hp"], ["120 hp"], ["240 hp"]]


def test_a_level_keeps_its_colour_when_another_is_filtered_out():
    def colours(**keys):
        drawn = figure(Visitor(data="mtcars", formula="mpg ~ wt + factor(cyl)", **keys), "model")
        return [line["line"]["color"] for line in lines(drawn)]

    assert colours(where="cyl != 4") == colours()[1:]


def test_a_category_is_offered_no_log():
    visitor = Visitor(data="mtcars", formula="mpg ~ wt + factor(cyl)")
    assert list(visitor.control("form:cyl").options) == ["plain", "factor"]
    assert "log" in visitor.control("form:wt").options


@pytest.mark.parametrize("dark", [False, True])
def test_no_two_lines_share_a_colour(dark):
    fit = sw.fit("hwy ~ displ + manufacturer", sw.load("mpg"))
    assert len({Look(dark).colour(track.style.colour) for track in Scene.of(fit).tracks()}) == 13
