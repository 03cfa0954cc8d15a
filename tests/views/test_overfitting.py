"""What the Overfitting view says, against the numbers and the plots beside it."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.stats.compare import repeated_holdout
from slopewise.stats.compare.folds import folds_of
from slopewise.views.kit.blocks import Chart, Later, Stats, Text
from slopewise.views.overfitting import experiment
from slopewise.workspace import Workspace
from tests.views.visitor import Visitor

CARS = sw.load("mtcars")


def visit(**keys):
    return Visitor(**{"data": "mtcars", "view": "overfitting"} | keys)


def words(user):
    return " ".join(block.text for block in user.blocks if isinstance(block, Text))


def plot(user, key):
    return next(block.figure for block in user.blocks if isinstance(block, Chart) and block.key == key)


def test_by_range_the_verdict_goes_by_the_test_error():
    said = words(visit(split="range", degree=4))
    assert "Extrapolates worse.</strong> Its test RMSE is 487" in said
    assert "As good as the best" not in said


@pytest.mark.parametrize(("split", "measure", "place"), [("random", "cross-validated", 2), ("range", "test", 1)])
@pytest.mark.parametrize("degree", range(1, 11))
def test_the_verdict_names_its_error_and_quotes_the_number_above_it(split, measure, place, degree):
    blocks = visit(split=split, degree=degree).blocks
    at = max(number for number, block in enumerate(blocks) if isinstance(block, Stats))
    assert f"{measure} RMSE" in blocks[at + 1].text
    assert blocks[at].stats[place].value in blocks[at + 1].text


@pytest.mark.parametrize("seed", range(1, 6))
def test_overfitting_is_seen_whatever_the_seed(seed):
    median = next(t["y"] for t in plot(visit(seed=seed), "errors")["data"] if t.get("name") == "Median of the splits")
    assert median[9] > 2 * median[0]


def test_best_stands_above_the_plot_and_over_its_ring():
    errors = plot(visit(), "errors")
    (label,) = errors["layout"]["annotations"]
    assert (label["yref"], label["y"], label["yanchor"]) == ("paper", 1, "bottom")
    assert label["x"] == errors["data"][-1]["x"][0] == 1


def test_it_opens_on_a_number_that_can_bend():
    user = visit(formula="mpg ~ cyl + wt", split="range")
    assert (user.control("vary").value, user.control("degree").high) == ("wt", 10)
    assert visit(formula="mpg ~ cyl + wt", vary="cyl").control("vary").value == "cyl"


def test_each_point_is_as_far_from_the_curve_as_from_its_own_prediction():
    *_, points, _, curve = plot(visit(formula="mpg ~ wt * hp", degree=2), "trial")["data"]
    training = folds_of(sw.fit("mpg ~ wt", CARS)).holdout(0.7, 1)
    residuals = CARS["mpg"].to_numpy() - sw.fit("mpg ~ poly(wt, 2) * hp", CARS[training]).predict(CARS)["fit"]
    gaps = points["y"] - np.interp(points["x"], curve["x"], curve["y"])
    assert gaps == pytest.approx(residuals.to_numpy(), abs=0.01)


@pytest.mark.parametrize(("count", "degree", "answer"), [(2000, 1, "Little."), (30, 8, "Probably.")])
def test_more_rows_help_only_a_model_that_is_short_of_them(count, degree, answer):
    x, noise = np.random.default_rng(0).normal(size=(2, count))
    workspace = Workspace({"line": pd.DataFrame({"x": x, "y": x + noise})})
    assert answer in words(visit(workspace=workspace, data="line", formula="y ~ x", degree=degree))


def test_slow_splits_come_after_the_other_cards(monkeypatch):
    monkeypatch.setattr(repeated_holdout, "_QUICK_WORK", 0)
    user = visit(workspace=Workspace())
    assert [card.build.id for card in user.screen.cards if isinstance(card, Later)] == ["errors", "learning"]
    assert any(trace.get("name") == "Median of the splits" for trace in plot(user, "errors")["data"])


def test_a_long_table_has_a_few_splits_of_its_training_rows(monkeypatch):
    for module in (repeated_holdout, experiment):
        monkeypatch.setattr(module, "LONG_TABLE", 30)
    assert "The median is of 10 splits of the training rows" in words(visit(workspace=Workspace()))
