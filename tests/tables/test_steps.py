import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.state import State
from slopewise.tables.steps import read_step
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace


def test_summaries_match_pandas(bundled):
    penguins = bundled("penguins")
    summaries = "total = sum(body_mass_g), mean(bill_depth_mm), mid = median(year), n = count()"
    step = f"summarise({summaries}, by = c(species, sex))"
    expected = penguins.groupby(["species", "sex"], dropna=False).agg(
        total=("body_mass_g", "sum"),
        mean_bill_depth_mm=("bill_depth_mm", "mean"),
        mid=("year", "median"),
        n=("year", "size"),
    )
    result = sw.prepare(penguins, step)
    assert list(result.columns) == ["species", "sex", *expected.columns]
    np.testing.assert_allclose(result[expected.columns], expected)


def test_a_group_of_gaps_sums_to_a_gap():
    table = pd.DataFrame({"g": ["a", "a", "b"], "x": [1, np.nan, np.nan]})
    assert sw.prepare(table, "summarise(x = sum(x), by = g)")["x"].isna().tolist() == [False, True]


def test_filter_compute_and_top_leave_the_input_alone(bundled):
    cars = bundled("mpg")
    before = cars.copy()
    result = sw.prepare(cars, "filter(year == 2008)", "compute(`per litre` = hwy / displ)", "top(class, 2, by = hwy)")
    expected = cars[cars["year"] == 2008]
    expected = expected[expected["class"].isin(expected.groupby("class")["hwy"].sum().nlargest(2).index)]
    pd.testing.assert_series_equal(result["per litre"], expected["hwy"] / expected["displ"], check_names=False)
    pd.testing.assert_frame_equal(cars, before)


@pytest.mark.parametrize(
    ("step", "says"),
    [
        ("compute(hwy = cty)", "already a column"),
        ("compute(z = log(cyl - 4))", "undefined in 81 of the rows"),
        ("summarise(x = max(hwy), by = drv)", "A summary is"),
        ("summarise(x = sum(drv), by = cyl)", "drv is text"),
        ("top(drv, 0)", "is not a step"),
    ],
)
def test_refusals(bundled, step, says):
    with pytest.raises(sw.SlopewiseError, match=says):
        sw.prepare(bundled("mpg"), step)


@pytest.mark.parametrize(
    "text", ["filter(a > 1 & b)", "compute(`a b` = x/2)", "summarise(n = count(), by = c(a))", "top(g, 3)"]
)
def test_a_step_writes_itself_back(text):
    assert str(read_step(text)) == text


def test_an_exclusion_names_the_same_row_after_a_filtering_step():
    state = State.of({"data": "mariokart", "exclude": "20,65", "step": "filter(wheels > 0 & total_pr > 45)"})
    context = Context(Workspace(), state)
    assert context.table.frame.iloc[list(context.model.exclude)]["total_pr"].tolist() == [326.51]
    assert "exclude=20,65" in context.href_to_model({"exclude": context.model.exclude})
