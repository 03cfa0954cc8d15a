"""A file of new rows is read by the model's own kinds, levels and steps, and comes back whole."""

import csv
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import slopewise as sw
from slopewise.export.downloads import DOWNLOADS
from slopewise.state import State
from slopewise.views.kit.blocks import Notice, Text
from slopewise.views.kit.context import Context
from slopewise.views.predict.file import file_card, predictions
from slopewise.workspace import Workspace
from tests.reference import assert_close

CARS = {"data": "mtcars", "formula": "mpg ~ wt"}


@pytest.fixture
def page(tmp_path):
    """The context for new rows and, if given, a table of one's own. Each is text or a path."""

    def make(rows, own=None, **keys):
        files = {}
        for name, content in {"new": rows, "own": own}.items():
            if isinstance(content, str):
                (tmp_path / f"{name}.csv").write_text(content, encoding="utf-8")
                files[name] = tmp_path / f"{name}.csv"
            elif content:
                files[name] = content
        return Context(Workspace(files), State.of({"data": "own", "new": "new"} | keys))

    return make


def downloaded(context):
    build = next(download.build for download in DOWNLOADS if download.name == "predictions.csv")
    return list(csv.reader(io.StringIO(build(context).decode("utf-8-sig"))))


def pressing(context, label):
    notices = [block for block in file_card(context).blocks if isinstance(block, Notice)]
    href = next(button.href for notice in notices for button in notice.buttons if button.label == label)
    return Context(context.workspace, State.from_address(href))


def test_every_row_and_cell_comes_back_in_order(page):
    rows = [
        ["id", "code", "wt", "fit", "code"],
        ["89014103211118510720", "1.10", "3", "-2.50", "007"],
        ["", "", "", "", ""],
        [" padded ", "1.1", "heavy", "x", "NA"],
        ["id", "code", "wt", "fit", "code"],
        ["=1+1", "-1+A1", "2.0", "3", "01/02/2024"],
        ["Total", "", "5", "0.5", ""],
    ]
    found = downloaded(page("".join(f"{','.join(row) if any(row) else ''}\n" for row in rows), **CARS))
    rows[5][:2] = "'=1+1", "'-1+A1"
    assert [row[:5] for row in found] == rows
    assert found[0][5] == "predicted_fit"
    assert_close(
        [float(row[5] or "nan") for row in found[1:]],
        37.285126 - 5.344472 * np.array([3, np.nan, np.nan, np.nan, 2, 5]),
        atol=1e-5,
    )
    assert [row[-1] for row in found[1:4]] == ["", "the row is empty", 'wt is "heavy", which is not a number']


def test_an_uneven_row_keeps_its_cells_and_no_remedy_touches_the_model(page):
    context = page("name,wt\na,3\nb,c,2\nd,4\ne,2\n", **CARS, exclude="2")
    found = predictions(context)
    assert found.iloc[1, :3].tolist() == ["b", "c", "2"]
    assert found["problem"].tolist() == ["", "the row has another number of cells than the header", "", ""]
    after = pressing(context, "Fill the columns from the left")
    assert after.state.changed({"new": "new"}) == context.state
    assert predictions(after)["problem"][1] == 'wt is "c", which is not a number'


def test_levels_are_matched_to_the_models(page):
    own = "y,g\n1,new\n1,new\n5,used\n5,used\n9,1.10\n9,1.10\n"
    new = "g\nNew\nNew\nnew\n1.10\n1.1\nNA\n"
    assert_close(predictions(page(new, own, formula="y ~ g"))["fit"], [1, 1, 1, 9, np.nan, np.nan])
    exact = predictions(page(new, own, formula="y ~ g", **{"read.levels": "exact"}))
    assert exact["problem"][0] == 'g has the level "New", which the model has not seen'
    labelled = predictions(page("drv\nfront\nf\n", data="mpg", formula="hwy ~ drv"))
    assert labelled["fit"][0] == labelled["fit"][1]


def test_numbers_and_dates_are_read_as_the_models_were(page, tmp_path):
    own = "y;x;day\n1,5;1,5;13.01.2024\n2;2;14.02.2024\n4;4;01.03.2024\n7;7;20.01.2024\n0;-99;20.01.2024\n"
    new = "x;day\n1.190;01.02.2024\n-99;01.02.2024\n3 kg;01.02.2024\n"
    found = predictions(page(new, own, formula="y ~ x", **{"read.missing.x": "-99"}))
    assert_close(found["fit"], [1190, np.nan, np.nan])
    assert found["problem"].tolist() == ["", "x is missing", 'x is "3 kg", which is not a number']
    fit = sw.fit("y ~ day", sw.load(tmp_path / "own.csv"))
    expected = fit.predict(pd.DataFrame({"day": pd.to_datetime(["2024-02-01"])}))["fit"][0]
    assert_close(predictions(page(new, own, formula="y ~ day"))["fit"], [expected] * 3)
    assert_close(fit.predict(pd.DataFrame({"day": ["01.02.2024"]}))["fit"], [expected])


def test_what_the_model_leaves_open_is_asked(page):
    own = "y,day\n1,2024-01-01\n2,2024-01-02\n3,2024-01-03\n"
    dates = page("day\n01/02/2024\n", own, formula="y ~ day")
    assert predictions(dates)["problem"][0] == 'day is "01/02/2024", which can be read in two ways'
    assert_close(predictions(pressing(dates, "Day first"))["fit"], [32])
    numbers = page("wt;hp\n2,620;1\n3,44;2\n", **CARS)
    assert predictions(numbers)["fit"].notna().tolist() == [False, True]
    assert_close(predictions(pressing(numbers, "1,190 is about one"))["fit"][0], 23.28261, atol=1e-5)


def test_codes_are_read_by_value_labels(page, tmp_path):
    own, new = tmp_path / "own.sav", tmp_path / "new.sav"
    data = pd.DataFrame({"y": [1.0, 1, 5, 5], "g": [1.0, 1, 2, 2]})
    pyreadstat.write_sav(data, own, variable_value_labels={"g": {1: "low", 2: "high"}})
    pyreadstat.write_sav(data[1:3], new, variable_value_labels={"g": {2: "low", 1: "high"}})
    assert_close(predictions(page("g\n2\nlow\n3\n", own, formula="y ~ g"))["fit"], [5, 1, np.nan])
    assert_close(predictions(page(new, own, formula="y ~ g"))["fit"], [5, 1])
    assert_close(predictions(page(new, own, formula="y ~ g", **{"read.kind.g": "number"}))["fit"], [1, 5])


def test_true_numbers_in_a_workbook_or_parquet_are_never_in_doubt(page, tmp_path):
    new = pd.DataFrame({"id": ["1.10", "b", "c"], "x": [1.234, None, -2]})
    new.to_excel(tmp_path / "new.xlsx", index=False)
    new.to_parquet(tmp_path / "new.parquet")
    for name in ("new.xlsx", "new.parquet"):
        found = predictions(page(tmp_path / name, "y;x\n1,5;1,5\n2;2\n4;4\n", formula="y ~ x"))
        assert found[["id", "x"]].to_numpy().tolist() == [["1.10", "1.234"], ["b", ""], ["c", "-2"]]
        assert_close(found["fit"], [1.234, np.nan, -2])


def test_columns_are_computed_afresh_and_no_step_drops_a_row(page):
    steps = ["filter(hp > 100)", "compute(z = scale(log(wt)))", "top(cyl, 2)", "exclude(1)", "compute(twice = 2 * z)"]
    keys = {"data": "mtcars", "formula": "mpg ~ twice", "step": steps}
    context = page("wt,twice\n3,99\n2,99\n0,99\n,99\n", **keys)
    direct = sw.fit("mpg ~ log(wt)", context.table.frame).predict(pd.DataFrame({"wt": [3, 2]}))
    found = predictions(context)
    assert_close(found[["fit", "pred_low", "pred_high"]][:2], direct.to_numpy())
    assert found["problem"][2:].tolist() == ["log(wt) is undefined, as wt is 0 or less", "wt is missing"]
    assert_close(predictions(page("twice\n0\n", **keys))["fit"], context.fit.tidy()["estimate"][:1].to_numpy())
    with pytest.raises(sw.SlopewiseError, match="lack wt"):
        predictions(page("hp\n3\n", **keys))


def test_new_rows_are_not_summarised(page):
    step = "summarise(m = mean(mpg), w = mean(wt), by = c(carb))"
    context = page("carb,w\n1,2\n1,3\n", data="mtcars", formula="m ~ w", step=step)
    assert_close(predictions(context)["fit"], context.fit.predict(pd.DataFrame({"w": [2, 3]}))["fit"].to_numpy())
    assert any("stands for one whole carb" in b.text for b in file_card(context).blocks if isinstance(b, Text))
