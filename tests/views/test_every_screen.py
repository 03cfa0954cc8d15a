"""Every view of many models, built without a browser: none may fail or refuse unexpectedly."""

import logging

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from slopewise.figures.theme import Look, styled
from slopewise.state import State
from slopewise.tables.bundled import catalogue
from slopewise.views import VIEWS
from slopewise.views.hands_on.view import ACTIVITIES
from slopewise.views.kit.blocks import Chart, Control, Notice, flatten
from slopewise.views.shell.screen import open_screen
from slopewise.workspace import Workspace

rng = np.random.default_rng(0)
ODD = pd.DataFrame(
    {
        "y": rng.lognormal(size=40),
        "day": pd.date_range("2024-01-01", periods=40),
        "stamp": 1.7e9 + np.arange(40),
        "flag": rng.random(40) < 0.5,
        "gaps": np.where(rng.random(40) < 0.3, np.nan, rng.normal(size=40)),
        "same": 1.0,
        "empty": np.nan,
        "rare": ["solo", *"ab" * 19, None],
        "tiny": rng.normal(size=40) * 1e-12,
    }
).assign(exact=lambda table: 3 + 2 * table["stamp"] % 7, twice=lambda table: 2 * table["y"])
WORKSPACE = Workspace({"odd": ODD})
SCREENS = [{"view": view.key} for view in VIEWS] + [{"view": "hands-on", "activity": a.key} for a in ACTIVITIES[1:]]
SCREENS += [{"view": "facets", "show": "residuals"}, {"view": "overfitting", "split": "range"}]
SCREENS += [{"scale": "model", "adjust": 1, "segments": 1, "band": "prediction", "exclude": "2", "mark": "1-5"}]
MODELS = [
    {"data": "mpg", "formula": "log(hwy) ~ poly(displ, 3) * drv + class", "weights": "cyl"},
    {"data": "mpg", "formula": "I(1/hwy) ~ model + I(1/displ)"},
    {"data": "mpg", "formula": "hwy ~ 0 + cut(displ, 3):factor(year)", "se": "HC3"},
    {"data": "mtcars", "formula": "mpg ~ 1"},
    {"data": "mtcars", "formula": "am ~ ."},
    {"data": "mtcars", "formula": "I(mpg / wt) ~ I(hp * disp) + I(qsec > 18)"},
    {"data": "mtcars", "formula": "mpg ~ wt + hp", "where": "hp > 240"},
    {"data": "anscombe", "where": "set == 4"},
    {"data": "anscombe", "where": "set == 4 & x == 8"},
    {"data": "penguins", "formula": "sqrt(body_mass_g) ~ sex * island * species"},
    {"data": "penguins", "formula": "body_mass_g ~ factor(bill_depth_mm)"},
    {"data": "odd", "formula": "y ~ day * flag"},
    {"data": "odd", "formula": "y ~ stamp + gaps + same + rare"},
    {"data": "odd", "formula": "tiny ~ is.na(gaps) + y"},
    {"data": "odd", "formula": "twice ~ y"},
    {"data": "odd", "formula": "y ~ gaps", "where": "stamp < 1700000003"},
]

SANDBOXES = ("line", "squares", "point")
NO_NUMBER = dict.fromkeys(SANDBOXES, "needs a numeric predictor")
FEW_ROWS = {"overfitting": "It needs at least 4 and 1", "noise": "too few rows to add noise"}
# By model, the views and activities that refuse it, and their reasons. No other may refuse.
REFUSALS = [
    ({"data": "hsb2"}, NO_NUMBER),
    ({"data": "mtcars", "formula": "mpg ~ 1"}, NO_NUMBER),
    ({"data": "mtcars", "formula": "mpg ~ wt + hp", "where": "hp > 240"}, FEW_ROWS),
    ({"data": "anscombe", "where": "set == 4 & x == 8"}, dict.fromkeys(SANDBOXES, "more than one value of x")),
    ({"data": "penguins", "formula": "sqrt(body_mass_g) ~ sex * island * species"}, NO_NUMBER),
    ({"data": "penguins", "formula": "body_mass_g ~ factor(bill_depth_mm)"}, NO_NUMBER),
    (
        {"data": "odd", "formula": "twice ~ y"},
        {"noise": "noise has nothing left to fit", "line-up": "no residuals to line up"},
    ),
    ({"data": "odd", "formula": "y ~ gaps", "where": "stamp < 1700000003"}, FEW_ROWS),
]


def expected_refusal(model, screen):
    view = screen.get("view", "fit")
    shown = screen.get("activity", ACTIVITIES[0].key) if view == "hands-on" else view
    return next((reasons.get(shown) for refused, reasons in REFUSALS if refused == model), None)


def built(model, options, caplog):
    settings = model | options
    with caplog.at_level(logging.ERROR):
        screen = open_screen(WORKSPACE, State.of(settings), None)
        cards = [screen.context.built(card) for card in screen.cards]
    assert not caplog.text, settings
    assert not screen.refused, screen.notices
    blocks = list(flatten([*screen.rail, *screen.headline, *(b for c in cards for b in (*c.tools, *c.blocks))]))
    keys = [(type(block) is Chart, block.key) for block in blocks if isinstance(block, Chart | Control)]
    assert len(keys) == len(set(keys)), settings
    refusals = [block.text for block in blocks if isinstance(block, Notice) and block.refuses]
    reason = expected_refusal(model, options)
    assert [bool(reason and reason in text) for text in refusals] == [True] * bool(reason), (settings, refusals)
    assert any(card.blocks for card in cards), settings
    return blocks


@pytest.mark.parametrize("model", [{"data": name} for name in (*catalogue(), "odd")] + MODELS, ids=str)
def test_every_view_opens(model, caplog):
    for screen in SCREENS:
        built(model, screen, caplog)


@pytest.mark.parametrize("model", [{"data": "diamonds"}, MODELS[0], MODELS[10], {"data": "hsb2"}], ids=str)
def test_plotly_accepts_every_figure(model, caplog):
    blocks = [block for screen in SCREENS for block in built(model, screen, caplog)]
    figures = [block.figure for block in blocks if isinstance(block, Chart)]
    assert len(figures) > len(SCREENS)
    for figure in figures:
        assert go.Figure(styled(figure, Look(dark=True, present=True))).data


@pytest.mark.parametrize("view", [view.key for view in VIEWS])
def test_every_slide_opens(view, caplog):
    for slide in range(1, 11):
        built({"data": "mpg"}, {"view": view, "present": 1, "slide": slide}, caplog)
