"""What each bundled lesson says about a plot, against the numbers that the plot is drawn from."""

import html
import json
import re

import numpy as np
import pytest

from slopewise.state import State
from slopewise.views.kit.blocks import Listing, flatten
from slopewise.views.kit.staging import charts
from slopewise.views.shell.lesson import SHOWN, LessonPosition
from slopewise.views.shell.screen import screen_of
from slopewise.workspace import Workspace

WORKSPACE = Workspace()
DRAWS = pytest.mark.parametrize("draw", range(1, 6))


class Slide:
    """The one step of a lesson that has these words: before its reveal or, with `answered`, after it."""

    def __init__(self, lesson, words, answered=False, draw=1):
        steps = WORKSPACE.lessons[lesson].steps
        (number,) = (n for n, step in enumerate(steps, 1) if words in f"{step.text} {step.question} {step.answer}")
        place = LessonPosition(WORKSPACE.lessons[lesson], number, draw)
        self.cards = screen_of(WORKSPACE, place.state(State(), SHOWN * answered)).cards

    def traces(self, key, stage, mode):
        (figure,) = (chart.figure for card in self.cards for chart in charts(card) if chart.key == key)
        found = [t for t in figure["data"] if (t["meta"], t["mode"], t.get("fill")) == (stage, *mode)]
        drawn = ((t["layer"].xs, t["layer"].ys) if "layer" in t else (t["x"], t["y"]) for t in found)
        return [np.array(coordinates, dtype=float) for coordinates in drawn]

    def points(self, key="model"):
        return self.traces(key, "points", ("markers", None))

    def lines(self, key="model"):
        return self.traces(key, "line", ("lines", None))

    def bands(self):
        return self.traces("model", "line", ("lines", "toself"))

    def residuals(self):
        return np.hstack(self.points("residuals"))

    def rows(self):
        return next(b.rows for card in self.cards for b in flatten(card.blocks) if isinstance(b, Listing))

    def sandbox(self):
        return json.loads(html.unescape(re.search('data-sandbox="(.*?)"', self.cards[-1].blocks[-1].text)[1]))


def slope(xy):
    return np.polyfit(*xy, 1)[0]


def bend(xy):
    """The share of what a line leaves that a parabola takes."""
    line, parabola = (np.sum((np.polyval(np.polyfit(*xy, d), xy[0]) - xy[1]) ** 2) for d in (1, 2))
    return 1 - parabola / line


def fan(xy):
    """The spread in the last third over that in the first."""
    first, _, last = np.array_split(xy[1][np.argsort(xy[0])], 3)
    return last.std() / first.std()


def is_straight(xy):
    return np.polyval(np.polyfit(*xy, 1), xy[0]) == pytest.approx(xy[1], rel=1e-3)


def test_least_squares():
    sums = Slide("least-squares", "The share that it removes").sandbox()["sums"]
    assert (sums["n"], round(sums["yy"]), round(sums["xy"] ** 2 / sums["xx"] / sums["yy"], 3)) == (234, 8262, 0.587)
    slide = Slide("least-squares", "The least-squares line is")
    assert np.polyfit(*slide.lines()[0], 1) == pytest.approx(np.polyfit(*slide.points()[0], 1), rel=1e-4)
    assert slope(slide.lines()[0]) < 0 < slide.points()[0][0].min()


def test_the_prediction_band_is_two_sigmas_each_way():
    before, after = (Slide("reading-output", "Within about two sigmas", answered) for answered in (False, True))
    x, y = after.points()[0]
    sigma = np.std(y - np.polyval(np.polyfit(x, y, 1), x), ddof=2)
    narrow, wide = (np.abs(b[1] - np.polyval(np.polyfit(x, y, 1), b[0])) for b in (*before.bands(), *after.bands()))
    assert wide == pytest.approx(2 * sigma, rel=0.03)
    assert narrow.max() < sigma / 2


def test_anscombes_quartet():
    slide = Slide("same-numbers", "The same line, four times")
    assert [slope(line) for line in slide.lines("facets")] == pytest.approx([0.5] * 4, abs=0.01)
    fair, curve, outlier, lone = slide.points("facets")
    assert bend(fair) < 0.1
    assert bend(curve) > 0.99
    assert np.corrcoef(np.delete(outlier, outlier[1].argmax(), axis=1))[0, 1] > 0.999
    assert sorted(np.unique(lone[0], return_counts=True)[1]) == [1, 10]

    _, arch, tilt, pulled = Slide("same-numbers", "an arch in set 2").points("facets")
    assert np.polyfit(*arch, 2)[0] < 0
    assert np.corrcoef(np.delete(tilt, tilt[1].argmax(), axis=1))[0, 1] < -0.99
    assert pulled[1][pulled[0].argmax()] == pytest.approx(0, abs=1e-6)

    setup = Slide("same-numbers", "Its leverage is 1").sandbox()
    sums = setup["sums"]
    assert 1 / sums["n"] + (max(setup["xs"]) - sums["x"]) ** 2 / sums["xx"] == pytest.approx(1)


def test_the_datasaurus():
    first, *others = Slide("same-numbers", "Three of the Datasaurus").points("facets")
    assert len(others) == 2
    for panel in others:
        assert [*panel.mean(1), *panel.std(1)] == pytest.approx([*first.mean(1), *first.std(1)], abs=0.02)
        assert slope(panel) == pytest.approx(slope(first), abs=0.02)
        assert np.corrcoef(panel)[0, 1] ** 2 < 0.005


@DRAWS
def test_reading_residuals(draw):
    def residuals(words, answered=False):
        return Slide("residuals", words, answered, draw).residuals()

    sound = residuals("a flat, even band")
    assert bend(sound) < 0.08
    assert 0.6 < fan(sound) < 1.6
    assert np.corrcoef(residuals("residuals never correlate"))[0, 1] == pytest.approx(0, abs=1e-4)
    assert bend(residuals("A curve:")) > 0.6
    assert bend(residuals("A curve:", answered=True)) < 0.08
    assert fan(residuals("A fan:")) > 2
    bands = residuals("Two bands")[1]
    assert np.mean(np.abs(bands) < bands.std() / 3) < 0.05
    assert len(Slide("residuals", "Two bands", True, draw).lines()) == 2
    for plot in ("residuals", "qq"):
        *_, second, first = np.sort(np.abs(np.hstack(Slide("residuals", "An outlier:", draw=draw).points(plot))[1]))
        assert first > 2 * second


def test_transformations():
    income, life = wealth = np.hstack(Slide("transformations", "rises steeply").points())
    assert slope(wealth[:, income < 10_000]) > 5 * slope(wealth[:, income > 20_000]) > 0
    logged = Slide("transformations", "that curve is a straight line")
    assert is_straight(logged.lines()[0])
    assert bend(logged.points()[0]) < 0.02 < 0.2 < bend([income, life])
    weight, mileage = Slide("transformations", "Mileage is multiplied").lines()[0]
    assert is_straight([weight, np.log(mileage)])
    assert is_straight(np.log(Slide("transformations", "With both logged").lines()[0]))


def test_logs_mend_most_of_the_diamonds_bend_and_fan():
    # So many rows are drawn as a density, so this takes the rows behind it.
    lesson = WORKSPACE.lessons["transformations"]
    place = LessonPosition(lesson, len(lesson.steps), 1)
    assert "bend, and fan out" in place.step.text
    fits = (screen_of(WORKSPACE, place.state(State(), answer)).context.fit for answer in ("", SHOWN))
    before, after = (np.array([fit.fitted, fit.residuals]) for fit in fits)
    assert fan(before) > 5
    assert fan(after) < 1.3
    assert bend(before) > 5 * bend(after)


def test_categories():
    (means,) = Slide("categories", "used copies average").traces("model", "line", ("markers", None))
    assert means[1][0] > means[1][1]
    new, used = Slide("categories", "one slope, and a line for each").lines()
    assert slope(new) == pytest.approx(slope(used), rel=1e-4)
    (pooled,), within = (Slide("categories", "The lines are parallel", answered).lines() for answered in (False, True))
    assert list(map(slope, within)) == pytest.approx([slope(within[0])] * 3, rel=1e-4)
    assert slope(within[0]) < slope(pooled) / 2


def test_interactions():
    same, own = ([*map(slope, Slide("interaction", "the same slope", a).lines())] for a in (False, True))
    assert same == pytest.approx([same[0]] * 3, rel=1e-4)
    assert max(own) > 1.5 * min(own)
    weak, middling, strong = map(slope, Slide("interaction", "Two numbers can interact").lines())
    assert weak < middling < strong
    at_zero = [np.polyfit(*line, 1)[1] for line in Slide("interaction", "forced through one point", True).lines()]
    assert at_zero == pytest.approx([at_zero[0]] * 3, rel=1e-4)
    additive, crossed = (Slide("interaction", "the means have hardly moved", a) for a in (False, True))
    moved = np.abs(np.array(additive.lines()) - np.array(crossed.lines()))[:, 1]
    assert moved.max() < np.hstack(additive.points())[1].std() / 3


def named_lines(slide):
    (chart,) = (chart for card in slide.cards for chart in charts(card))
    return {trace["name"]: np.array(trace["y"]) for trace in chart.figure["data"] if "name" in trace}


def test_the_fits_spread_apart_most_where_cars_are_few():
    spreads = []
    for answered in (False, True):
        fan = Slide("overfitting", "Each faint line", answered).lines("trial")[0]
        xs, ys = fan.reshape(2, 40, -1)[:, :, :-1]
        spreads.append(np.subtract(*np.quantile(ys, [0.9, 0.1], axis=0)))
    assert np.median(spreads[1]) > 2 * np.median(spreads[0])
    assert xs[0, spreads[1].argmax()] > 4.1, "only three cars are heavier"


def test_many_splits_show_the_overfitting_that_one_hides():
    errors = named_lines(Slide("overfitting", "falls with every degree"))
    assert (np.diff(errors["Training"]) < 0).all()
    assert errors["Median of the splits"].argmin() == errors["Cross-validated"].argmin() == 1
    assert (np.diff(errors["Median of the splits"][1:]) > 0).all()
    one = named_lines(Slide("overfitting", "This one split hides it"))["Test"]
    assert one[9] <= one[0]


def test_more_cars_bring_the_test_error_towards_the_training_error():
    errors = named_lines(Slide("overfitting", "More data is one cure"))
    assert (np.diff(errors["Test"]) < 0).all()
    assert (errors["Test"] > errors["Training"]).all()
    assert (np.diff(errors["Test"] - errors["Training"]) < 0).all()


def test_the_curve_for_light_cars_fails_on_heavy_ones():
    slide = Slide("overfitting", "The curve leaves the plot")
    assert abs(slide.lines("trial")[-1][1, -1]) > 100
    stats = Slide("overfitting", "several times the training error").cards[-1].blocks[0].stats
    training, test, validated = (float(stat.value.split()[0].replace(",", "")) for stat in stats)
    assert 3 * training < validated < test / 100


def test_noise_does_not_fool_the_test_rows():
    slide = Slide("overfitting", "The test rows are not fooled")
    r_squared, adjusted, _, test = (np.array(t["y"]) for c in slide.cards for k in charts(c) for t in k.figure["data"])
    assert (np.diff(r_squared) > 0).all()
    assert np.ptp(adjusted) < 0.02 < 0.08 < np.ptp(r_squared)
    assert (np.diff(test) > 0).all()


def test_the_searches():
    assert "Keeps 5 of 5" in Slide("choosing", "Here it takes all five").cards[-1].blocks[0].text
    assert "Keeps 3 of 5" in Slide("choosing", "It stops at three", answered=True).cards[-1].blocks[0].text
    shares = [int(share.striptags().removesuffix("%")) for _, share in Slide("choosing", "come and go").rows()]
    assert any(10 < share < 90 for share in shares)
    gaps = []
    for answered in (False, True):
        new, used = Slide("choosing", "It changes sign", answered).lines()
        gaps.append(np.polyfit(*used, 1)[1] - np.polyfit(*new, 1)[1])
    assert gaps[1] < 0 < gaps[0]


def test_no_answer_is_printed_on_its_plot():
    for lesson in WORKSPACE.lessons.values():
        for number, step in enumerate(lesson.steps, 1):
            cards = screen_of(WORKSPACE, LessonPosition(lesson, number, 1).state(State())).cards if step.choices else []
            notes = [n["text"] for c in cards for k in charts(c) for n in k.figure["layout"].get("annotations", [])]
            assert step.correct.lower() not in map(str.lower, notes)
