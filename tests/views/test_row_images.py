"""Known rows are found in an image's pixels, and pointing at them gives them back."""

import base64
import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from slopewise.errors import SlopewiseError
from slopewise.figures.layers import Box
from slopewise.figures.theme import COLOURS, Look, styled
from slopewise.server.chart_rows import ANSWERS, Question
from slopewise.views.kit.blocks import Chart, Text
from slopewise.workspace import Workspace
from tests.views.visitor import Visitor

OUTLIER = 654_321


class Plot:
    """One chart of a screen, as a browser would have it."""

    def __init__(self, visitor, key="model", look=None, box="900x400x1"):
        self.context, self.key, self.look, self.box = visitor.screen.context, key, look or Look(), box
        (chart,) = (block for block in visitor.blocks if isinstance(block, Chart) and block.key == key)
        self.layout = styled(chart.figure, self.look, Box.read(box))["layout"]
        self.image, self.ranges = self.layout["images"][-1], {}

    def ask(self, question, *corners):
        sent = {"chart": self.key, "look": vars(self.look), "box": self.box, "ranges": self.ranges}
        sent |= {
            "panel": self.image["xref"] + self.image["yref"],
            "path": [self.share(*c) for c in corners or [(0, 0)]],
        }
        return ANSWERS[question](self.context, Question.read(sent))

    def zoom(self, x, y):
        self.ranges = {"xaxis": x, "yaxis": y}
        self.image = self.ask("images")["images"][-1]

    def share(self, x, y):
        return [(x - self.image["x"]) / self.image["sizex"], (self.image["y"] - y) / self.image["sizey"]]

    @property
    def pixels(self):
        png = base64.b64decode(self.image["source"].partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGBA"))

    def at(self, xs, ys):
        pixels, (across, down) = self.pixels, self.share(np.asarray(xs), np.asarray(ys))
        return pixels[(down * pixels.shape[0]).astype(int), (across * pixels.shape[1]).astype(int)]


def visit(frame, **keys):
    return Visitor(Workspace({"own": frame}), data="own", **keys)


@pytest.fixture(scope="module")
def million():
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(1_000_000, 2)), columns=["x", "y"])
    frame.loc[OUTLIER] = -3, 12
    return frame, visit(frame, formula="y ~ x")


@pytest.mark.parametrize(("look", "ratio"), [(Look(), 1), (Look(dark=True), 2), (Look(present=True), 1.5)])
def test_every_one_of_a_million_rows_is_in_the_pixels_and_a_lone_one_is_plain(million, look, ratio):
    frame, visitor = million
    plot = Plot(visitor, look=look, box=f"900x400x{ratio}")
    assert plot.at(frame.x, frame.y)[:, 3].min() > 150
    alpha = plot.pixels[..., 3]
    above_the_rest = alpha[: int(plot.share(0, 8)[1] * len(alpha))]
    assert 9 <= np.count_nonzero(above_the_rest > 100) / ratio**2 <= 36
    assert plot.ask("nearest", (-3.02, 12))["lines"] == [f"row {OUTLIER + 1}", "x: −3", "y: 12"]
    assert plot.ask("nearest", (3, 12)) == {}


def test_a_zoom_parts_the_rows_of_the_thickest_crowd(million):
    frame, visitor = million
    plot = Plot(visitor)
    plot.zoom([0, 0.02], [0, 0.02])
    inside = frame.query("0 < x < 0.02 and 0 < y < 0.02")
    assert len(inside) > 30
    assert plot.at(inside.x, inside.y)[:, 3].min() > 150
    assert np.mean(plot.pixels[..., 3] > 0) < 0.03
    assert [plot.ask("nearest", (x, y))["position"] for x, y in inside.to_numpy()] == list(inside.index)
    triangle = set(plot.ask("lasso", (0, 0), (0.02, 0), (0, 0.02))["positions"])
    assert set(inside.query("x + y < 0.0198").index) <= triangle <= set(inside.query("x + y < 0.0202").index)


def test_a_lasso_round_too_many_rows_is_told_how_many(million):
    with pytest.raises(SlopewiseError, match="holds 1,000,000 rows, and at most 20,000"):
        Plot(million[1]).ask("lasso", (-9, -20), (9, -20), (9, 20), (-9, 20))


def test_the_qq_plot_gives_back_the_row_of_each_rank():
    visitor = Visitor(data="diamonds")
    values, plot = visitor.screen.context.fit.std_residuals, Plot(visitor, "qq")
    high = set(plot.ask("lasso", (-5, 6), (5, 6), (5, 20), (-5, 20))["positions"])
    assert set(np.flatnonzero(values > 6.1)) <= high <= set(np.flatnonzero(values > 5.9))
    assert plot.ask("nearest", (-4.28, values.min()))["position"] == values.argmin()


def test_groups_keep_their_colours_and_none_is_always_on_top():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"x": rng.random(60_000), "y": rng.random(60_000), "g": np.repeat(["a", "b"], 30_000)})
    frame.loc[[0, 59_999], ["x", "y"]] = [[1.5, 0.2], [1.5, 0.8]]
    plot = Plot(visit(frame, formula="y ~ x + g", x="x", colour="g"))
    assert [f"#{bytes(pixel[:3]).hex()}" for pixel in plot.at([1.5, 1.5], [0.2, 0.8])] == list(COLOURS[:2])
    red, _, blue, _ = plot.at(frame.x, frame.y).T
    assert np.mean(red > blue) == pytest.approx(0.5, abs=0.02)
    assert plot.ask("nearest", (1.5, 0.8))["lines"][0] == "row 60000 · b"


def test_dates_are_drawn_and_named():
    days = pd.date_range("2020-01-01", periods=500)
    ys = np.where(np.arange(500) == 60, 9, np.sin(np.arange(500)))
    plot, moment = Plot(visit(pd.DataFrame({"day": days, "y": ys}), formula="y ~ day")), days[60].timestamp() * 1000
    assert plot.at(moment, 9)[3] > 150
    assert plot.ask("nearest", (moment, 9))["lines"] == ["row 61", "day: 2020-03-01", "y: 9"]


def test_a_panel_answers_for_its_own_rows(bundled):
    visitor = Visitor(data="diamonds", formula="price ~ carat", view="facets", by="cut")
    plot = Plot(visitor, next(block.key for block in visitor.blocks if isinstance(block, Chart)))
    cuts = []
    for image in plot.layout["images"]:
        plot.image = image
        rows = plot.ask("lasso", (2, 0), (6, 0), (6, 20_000), (2, 20_000))["positions"]
        cuts += set(bundled("diamonds").cut.iloc[rows])
    assert sorted(cuts) == sorted(set(bundled("diamonds").cut))


def test_residuals_are_strokes_from_every_row_to_the_line(million):
    plot = Plot(visit(million[0].iloc[OUTLIER - 999 : OUTLIER + 1], formula="y ~ x", segments="1"))
    plot.image = plot.layout["images"][0]
    assert (plot.at([-3] * 4, [1, 6, 11.5, 12.4])[:, 3] > 0).tolist() == [True, True, True, False]


def test_jitter_is_said_and_keeps_each_row_in_its_level(bundled):
    visitor = Visitor(data="diamonds", formula="price ~ cut")
    assert any("jittered" in block.text for block in visitor.blocks if isinstance(block, Text))
    assert Plot(visitor, "residuals").layout["xaxis"]["title"]["text"].endswith("jittered")
    plot = Plot(visitor)
    for at, level in enumerate(plot.layout["xaxis"]["ticktext"]):
        corners = (at - 0.5, 15_000), (at + 0.5, 15_000), (at + 0.5, 20_000), (at - 0.5, 20_000)
        assert set(bundled("diamonds").cut.iloc[plot.ask("lasso", *corners)["positions"]]) == {level}


@pytest.mark.parametrize(
    "change", [{"box": "0x0x1"}, {"box": 3}, {"ranges": {"xaxis": [1, 1]}}, {"ranges": 1}, {"path": []}, {"look": None}]
)
def test_a_question_about_no_possible_plot_is_refused(change):
    sent = {"chart": "model", "look": vars(Look()), "box": "900x400x1", "ranges": {}}
    assert Question.read(sent).box == Box(900, 400, 1)
    with pytest.raises(SlopewiseError, match="does not describe a plot"):
        Question.read(sent | change)
