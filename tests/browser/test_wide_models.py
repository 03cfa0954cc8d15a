"""The rail and the panels of a model with many predictors, on a small screen."""

from itertools import combinations

import pandas as pd
import pytest

from tests.browser.test_own_files import upload

TEN = "cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb"


@pytest.fixture
def laptop(app):
    app.page.set_viewport_size({"width": 1280, "height": 720})
    return app


def assert_ticks_are_apart(app, chart, panels):
    boxes = app.page.eval_on_selector_all(
        f'[data-chart="{chart}"] .xaxislayer-above text',
        "labels => labels.map(label => label.getBoundingClientRect().toJSON()).filter(box => box.width)",
    )
    assert len(boxes) >= panels
    for a, b in combinations(boxes, 2):
        assert a["right"] <= b["left"] or b["right"] <= a["left"] or a["bottom"] <= b["top"] or b["bottom"] <= a["top"]


def test_ten_predictors_leave_effects_and_rows_in_sight(laptop):
    laptop.open(data="mtcars", formula=f"mpg ~ {TEN}")
    for effects in ("Interaction", "Additive"):
        laptop.choose("Effects", effects)
        assert laptop.page.eval_on_selector("#rail", "rail => rail.scrollHeight <= rail.clientHeight")
        for label in ("Effects", "Rows"):
            box = laptop.field(label).bounding_box()
            assert 0 < box["y"] < box["y"] + box["height"] <= 720
    assert laptop.pick("Transform carb", "Log").formula.endswith("log(carb)")
    assert_ticks_are_apart(laptop.choose("Picture", "Every predictor"), "predictors", 10)


def test_dates_do_not_collide_between_facets(laptop, tmp_path):
    days = pd.date_range("2023-01-01", periods=360)
    table = pd.DataFrame({"day": days, "shop": list("abcdefghijkl") * 30, "sales": days.day})
    table.to_csv(tmp_path / "sales.csv", index=False)
    upload(laptop.open(), tmp_path / "sales.csv").type_formula("sales ~ day").follow("Facets")
    assert laptop.figure("facets")["layout"]["xaxis"]["type"] == "date"
    assert_ticks_are_apart(laptop, "facets", 4)
