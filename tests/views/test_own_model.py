"""Overfitting and Facets show the user's model, and no look-alike."""

import numpy as np
import plotly.graph_objects as go
import pytest

import slopewise as sw
from slopewise.figures.theme import Look, styled
from slopewise.state import State
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.compare.overfitting import run_trial
from slopewise.stats.model.facets import fit_facet
from slopewise.tables.values import as_category
from slopewise.views.kit.blocks import Buttons, Chart, Later, Legend, flatten
from slopewise.views.kit.context import Context
from slopewise.views.overfitting import view as overfitting
from slopewise.workspace import Workspace
from tests.reference import assert_close
from tests.views.visitor import Visitor

CARS = sw.load("mtcars")
WORKSPACE = Workspace({"cars": CARS, "flowers": sw.load("iris")})
TERMS = [
    "wt", "0 + wt", "cut(wt, 3)", "log(wt)", "log(wt + 1)", "I(wt^2)", "scale(wt)", "0 + center(wt)", "I(wt > 3)",
    "wt + I(wt > 3)", "wt * I(wt > 3)", "wt + I(wt^2)", "wt + I(wt^3)", "wt + log(wt)", "wt * hp + I(wt^2)",
    "poly(wt, 3)", "0 + poly(wt, 2)", "0 + poly(wt, 2, raw = TRUE)", "wt:hp", "I(wt * hp)", "wt:factor(am)",
    "factor(am) / wt", "wt * factor(am)", "(wt + I(wt^2)) * factor(am)", "0 + factor(am) + wt", "factor(cyl)",
    "0 + factor(am) + factor(vs)", "factor(am):factor(vs)", "cyl + wt", "am + wt", "cut(hp, 3) + wt", "1",
]  # fmt: skip


def built(**keys):
    context = Context(WORKSPACE, State.of({"data": "cars"} | keys))
    return [card.build(context) if isinstance(card, Later) else card for card in overfitting.cards(context)]


def verdict(**keys):
    cards = built(**keys)
    for chart in (block for card in cards for block in flatten(card.blocks) if isinstance(block, Chart)):
        go.Figure(styled(chart.figure, Look()))
    return next(card for card in cards if card.id == "verdict")


@pytest.mark.parametrize("terms", TERMS)
def test_each_rung_is_the_model_that_it_names_and_one_is_the_users(terms):
    fit = sw.fit(f"mpg ~ {terms}", CARS)
    training = folds_of(fit).holdout(0.8, 1)
    trial = run_trial(fit, "wt" if "wt" in terms else "", training)
    assert trial.rungs[trial.own].formula == f"mpg ~ {terms}"
    for place, rung in list(enumerate(trial.rungs))[1:6]:
        alone = sw.fit(rung.formula, CARS[training])
        assert alone.formula.intercept == fit.formula.intercept
        assert_close(trial.training_error[place], np.sqrt(alone.rss / alone.nobs), rtol=1e-6)
        assert_close(trial.validation_error[place], alone.folds.held_out.rmse, rtol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("split", ["random", "range"])
@pytest.mark.parametrize(
    "keys",
    [
        *({"formula": f"mpg ~ {terms}"} for terms in [*TERMS, "am", "gear + carb", "carb", "poly(cyl, 2) + wt"]),
        {"data": "flowers", "formula": "Sepal.Length ~ Petal.Width * Species"},
    ],
    ids=str,
)
def test_it_opens_on_the_users_model_with_three_errors(keys, split):
    card = verdict(**keys, split=split)
    assert card.title == f"<code>{keys['formula'].replace('>', '&gt;')}</code>"
    assert all(stat.value[0].isdigit() for stat in card.blocks[0].stats)
    assert not any(isinstance(block, Buttons) for block in card.blocks)


def test_a_line_through_zero_that_loses_to_the_mean_is_not_called_overfitted():
    assert "A poor fit." in verdict(formula="mpg ~ 0 + I(wt^2):hp").blocks[1].text


def test_test_rows_beyond_the_breaks_of_a_cut_take_the_nearest_interval():
    light = CARS["wt"].to_numpy() <= 3.5
    trial = run_trial(sw.fit("mpg ~ cut(wt, 3)", CARS), "wt", light)
    heaviest = sw.fit("mpg ~ cut(wt, 3)", CARS[light]).fitted[CARS["wt"][light].argmax()]
    assert_close(trial.test_error[trial.own], np.sqrt(((CARS["mpg"][~light] - heaviest) ** 2).mean()))


@pytest.mark.parametrize(
    "formula",
    ["mpg ~ scale(wt)", "mpg ~ center(wt) * center(hp)", "mpg ~ poly(wt, 2)", "mpg ~ cut(qsec, 2)", "scale(mpg) ~ wt"],
)
@pytest.mark.parametrize("weights", ["", "carb"])
def test_a_panels_coefficients_are_on_the_pooled_models_columns(formula, weights):
    pooled = sw.fit(formula, CARS, weights=weights)
    matrix = pooled.centred(slice(None)).T + pooled.shift
    matrix *= np.sqrt(CARS[[weights]].to_numpy()) if weights else 1
    for level in "01":
        facet = fit_facet(pooled, as_category(pooled.frame.column("am")), level)
        own = matrix[CARS["am"] == int(level)]
        assert facet.fit.design.names == pooled.design.names
        assert_close(facet.fit.tidy()["estimate"], np.linalg.lstsq(own[:, :-1], own[:, -1])[0])
        assert_close(
            facet.fit.predict(CARS.iloc[facet.rows])["fit"], facet.fit.response_transform.to_own(facet.fit.fitted)
        )


def test_a_model_worse_than_the_mean_is_on_the_error_plot_and_has_one_key():
    cards = built(formula="mpg ~ 0 + wt")
    blocks = [block for card in cards for block in flatten(card.blocks)]
    errors = next(block.figure for block in blocks if isinstance(block, Chart) and block.key == "errors")
    training = next(trace for trace in errors["data"] if "Training" in trace.get("hovertemplate", ""))
    assert float(training["text"][0]) < errors["layout"]["yaxis"]["range"][1]
    legend = next(block for block in blocks if isinstance(block, Legend))
    assert [key.label for key in legend.keys] == ["Training (22)", "Test (10)", "Degree 1", "In 40 splits"]


def test_overfitting_draws_a_model_whose_predictions_cannot_all_be_taken_back():
    user = Visitor(data="diamonds", formula="I(1/price) ~ carat", view="overfitting")
    errors = next(block for block in user.blocks if getattr(block, "key", "") == "errors")
    assert 0 < errors.figure["layout"]["yaxis"]["range"][1] < 1e6
