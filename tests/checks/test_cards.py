"""The Check view and the findings panel, built without a browser."""

import numpy as np
import plotly.graph_objects as go
import pytest

import slopewise as sw
from slopewise.figures.theme import Look, styled
from slopewise.state import State
from slopewise.views.check import view as check
from slopewise.views.kit.blocks import Chart, Later, flatten
from slopewise.views.kit.context import Context
from slopewise.views.kit.findings import findings_card
from slopewise.workspace import Workspace
from tests.checks.awkward import awkward_model, awkward_table


def charts(context):
    cards = [card.build(context) if isinstance(card, Later) else card for card in check.cards(context)]
    blocks = flatten([block for card in (*cards, findings_card(context)) for block in card.blocks])
    return {block.key: block.figure for block in blocks if isinstance(block, Chart)}


def bundled_charts(**settings):
    return charts(Context(Workspace(), State.of(settings)))


def awkward_context(seed):
    rng = np.random.default_rng(seed)
    data, (formula, options) = awkward_table(rng), awkward_model(rng)
    settings = {"formula": formula, "mark": "1", "unused": str(rng.choice(data.columns)), **options}
    return Context(Workspace({"awkward": data}), State.of(settings))


@pytest.mark.filterwarnings("error")
def test_any_fit_can_be_drawn():
    drawn = 0
    for seed in range(90):
        try:
            context = awkward_context(seed)
        except sw.SlopewiseError:
            continue
        for figure in charts(context).values():
            drawn += 1
            assert np.isfinite([*figure["layout"]["xaxis"]["range"], *figure["layout"]["yaxis"]["range"]]).all()
    assert drawn > 200


@pytest.mark.parametrize("data", ["mpg", "penguins", "diamonds"])
def test_figures_are_valid_and_their_points_carry_row_ids(data):
    found = bundled_charts(data=data)
    assert len(found) == 8 + (data != "penguins")
    for figure in found.values():
        drawn = go.Figure(styled(figure, Look()))
        assert any(image.name == "rows" for image in drawn.layout.images) or any(
            trace.type == "scatter" and trace.customdata is not None and len(trace.customdata) for trace in drawn.data
        )


def test_a_few_fitted_values_make_strips_without_a_smoother():
    found = bundled_charts(data="hsb2", formula="math ~ prog")
    assert [trace for trace in found["scale-location"]["data"] if trace["mode"] == "lines"] == []


def test_cooks_contours_are_where_cooks_distance_says():
    figure = bundled_charts(data="mtcars", formula="mpg ~ wt + hp")["leverage"]
    contours = [trace for trace in figure["data"] if trace.get("line", {}).get("dash") == "dot"]
    distances = [(trace["y"] ** 2 * trace["x"] / (1 - trace["x"]) / 3)[-1] for trace in contours]
    assert distances == pytest.approx([0.5, 0.5, 1, 1], rel=1e-4)


def test_partial_residuals_are_the_term_plus_the_residuals():
    fit = sw.fit("mpg ~ wt + hp", sw.load("mtcars"))
    figure = bundled_charts(data="mtcars", formula="mpg ~ wt + hp", predictor="hp")["partial"]
    points = next(trace for trace in figure["data"] if "customdata" in trace)
    assert np.ptp(points["y"] - fit.solution.coefficients[2] * points["x"] - fit.residuals) < 1e-3
