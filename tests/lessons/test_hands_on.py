"""What the hands-on activities compute, and on which rows."""

import html
import json
import re

import numpy as np
import pytest

import slopewise as sw
from slopewise.state import State
from slopewise.stats.diagnostics.simulation import _one_draw, add_noise
from slopewise.views.kit.blocks import Text, flatten
from slopewise.views.shell.screen import screen_of
from slopewise.workspace import Workspace

WORKSPACE = Workspace()


@pytest.mark.parametrize("activity", ["line", "squares", "point"])
@pytest.mark.parametrize(
    ("model", "rows", "says"),
    [
        (
            {"data": "penguins", "formula": "body_mass_g ~ flipper_length_mm + sex"},
            333,
            ["This fits one predictor: body_mass_g ~ flipper_length_mm."],
        ),
        ({"formula": "mpg ~ wt", "weights": "am"}, 13, ["This fits one predictor, without weights: mpg ~ wt."]),
        ({"formula": "mpg ~ 0 + wt", "exclude": "3"}, 31, ["This fits one predictor, with an intercept: mpg ~ wt."]),
        ({"formula": "mpg ~ wt", "where": "cyl > 4"}, 21, []),
    ],
)
def test_the_line_uses_the_rows_that_the_bar_counts_and_says_what_it_fits(activity, model, rows, says):
    screen = screen_of(WORKSPACE, State.of({"data": "mtcars", "view": "hands-on", "activity": activity} | model))
    texts = [block for card in screen.cards for block in flatten(card.blocks) if isinstance(block, Text)]
    setup = json.loads(html.unescape(re.search('data-sandbox="(.*?)"', texts[-1].text)[1]))
    assert setup["sums"]["n"] == screen.context.fit.nobs == rows
    assert setup["rows"] == (screen.context.fit.frame.positions + 1).tolist()
    assert [text.text.striptags() for text in texts if text.tone == "quiet"] == says


@pytest.mark.parametrize("weights", [None, "hp"])
@pytest.mark.parametrize("intercept", [1, 0])
def test_a_draw_of_noise_is_the_model_itself_with_more_columns(bundled, intercept, weights):
    cars, rng = bundled("mtcars"), np.random.default_rng(1)
    rows, noise = rng.permutation(32), rng.normal(size=(4, 21))
    fit = sw.fit(f"mpg ~ {intercept} + wt", cars, **{"weights": weights} if weights else {})
    rss, total, df, test_error = _one_draw(fit, rows, noise)
    root = np.sqrt(cars["hp"] / cars["hp"].mean()).to_numpy()[rows] if weights else np.ones(32)
    x = np.column_stack([*[np.ones(32)] * intercept, cars["wt"]])[rows] * root[:, None]
    y = cars["mpg"].to_numpy()[rows] * root
    for count in range(5):
        columns = np.column_stack([x[:21], noise[:count].T * root[:21, None]])
        estimates, squares, rank, _ = np.linalg.lstsq(columns, y[:21])
        own, of_noise = np.split(estimates, [1 + intercept])
        expected = np.mean((x[21:] @ own - y[21:]) ** 2 + root[21:] ** 2 * (of_noise @ of_noise))
        assert (rss[count], df[count], test_error[count] ** 2) == pytest.approx((squares[0], 21 - rank, expected))
    if not intercept:
        assert total[0] == pytest.approx(y[:21] @ y[:21])


@pytest.mark.parametrize("seed", range(1, 6))
@pytest.mark.parametrize(("data", "formula"), [("mtcars", "mpg ~ wt"), ("mpg", "hwy ~ displ + drv")])
def test_on_average_each_column_of_noise_raises_the_test_error(bundled, data, formula, seed):
    trial = add_noise(sw.fit(formula, bundled(data)), seed)
    assert (np.diff(trial.test_error) > 0).all()
    assert (np.diff(trial.training_error) < 0).all()
