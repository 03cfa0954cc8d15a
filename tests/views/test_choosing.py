"""Compare, Select and Predict draw something true for every kind of fit that exists."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import slopewise as sw
from slopewise.figures.theme import Look, styled
from slopewise.state import State
from slopewise.tables.bundled import catalogue
from slopewise.views.compare import view as compare
from slopewise.views.kit.blocks import Chart, Control, Later, Notice, flatten
from slopewise.views.kit.context import Context
from slopewise.views.predict import view as predict
from slopewise.views.select import view as select
from slopewise.workspace import Workspace
from tests.views.visitor import Visitor

RNG, N = np.random.default_rng(0), 48
ODD = pd.DataFrame(
    {
        "x": RNG.uniform(1, 9, N),
        "my z": RNG.normal(size=N),
        "g": np.resize(list("abc"), N),
        "rare": ["r"] + ["s"] * (N - 1),
        "flag": RNG.random(N) > 0.5,
        "k": np.resize([0, 1, 2, 5], N),
        "day": pd.date_range("2020-01-01", periods=N),
        "gap": np.where(np.arange(N) % 16, RNG.normal(size=N), np.nan),
        "one": 1.0,
        "y": RNG.lognormal(size=N),
    }
).assign(twice=lambda d: 2 * d["x"], row=np.arange(N))
AWKWARD = [
    {"formula": "twice ~ x"},
    {"formula": "y ~ x + `my z`", "where": "row < 3"},
    {"formula": "y ~ 1", "where": "row < 2"},
    {"formula": "y ~ 1"},
    {"formula": "y ~ 0 + x"},
    {"formula": "y ~ 0 + g + flag + x:g"},
    {"formula": "log(y) ~ x * g", "weights": "k"},
    {"formula": "y ~ x + g", "se": "HC3"},
    {"formula": "y ~ x + twice + one"},
    {"formula": "y ~ g * rare + flag"},
    {"formula": "I(1/y) ~ day + gap"},
    {"formula": "day ~ x"},
    {"formula": "sqrt(k) ~ cut(x, 3) + poly(`my z`, 2)"},
    {"formula": "flag ~ log(x) + factor(k)"},
    {"formula": "scale(y) ~ I(x > 4) + is.na(gap) + I(x * `my z`)"},
    {"formula": "y ~ k", "pin": ["y ~ factor(k) + x", "x ~ k", "y ~ gone", "log(y) ~ gap"]},
]
WORKSPACE = Workspace({"odd": ODD})


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("view", [compare.VIEW, select.VIEW, predict.VIEW], ids=lambda view: view.key)
@pytest.mark.parametrize("keys", [*({"data": name} for name in catalogue()), *AWKWARD], ids=str)
def test_no_view_is_empty_or_broken(view, keys):
    context = Context(WORKSPACE, State.of(keys))
    cards = view.cards(context)
    if context.fit.nobs > 3:
        cards = [card.build(context) if isinstance(card, Later) else card for card in cards]
    blocks = [b for card in cards if not isinstance(card, Later) for b in flatten([*card.tools, *card.blocks])]
    assert [block.text for block in blocks if isinstance(block, Notice) and block.tone == "error"] == []
    named = [(isinstance(block, Chart), block.key) for block in blocks if isinstance(block, Chart | Control)]
    assert len(named) == len(set(named))
    charts = [block for block in blocks if isinstance(block, Chart)]
    assert charts or not context.fit.formula.terms
    for chart in charts[:3]:
        go.Figure(styled(chart.figure, Look()))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("keys", AWKWARD, ids=str)
def test_the_library_answers_too(keys):
    fit = Context(WORKSPACE, State.of(keys)).fit
    assert len(sw.predict(fit, ODD)) == N
    assert len(sw.predict(fit, ODD[:0])) == 0
    assert sw.compare(fit, fit)["nobs"].tolist() == [fit.nobs] * 2
    for direction in ("forward", "backward", "both", "all"):
        for criterion in ("adj_r_squared", "cv"):
            found = sw.select(fit, direction, criterion)
            assert found.best.nobs == fit.nobs
            assert found.path["formula"][found.path["best"]].tolist() == [found.best.formula.text]


def test_the_page_counts_the_folds_of_a_short_table():
    short = {"data": "mtcars", "formula": "mpg ~ wt", "where": "cyl == 6"}
    assert "over seven folds" in str(Visitor(**short, view="compare").listing("scores").header)
    assert "each of seven folds" in str(Visitor(**short, view="select", candidate=["wt", "hp"]).blocks)
