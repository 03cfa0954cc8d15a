"""The Predict view, as a user works it."""

import pandas as pd
import pytest
from playwright.sync_api import expect

CARS = {"data": "mtcars", "formula": "mpg ~ wt + hp", "view": "predict"}


def test_a_prediction_with_both_intervals_and_a_hidden_extrapolation(app):
    app.open(**CARS).enter("wt", 3).enter("hp", 150)
    assert app.text("#predicted") == "20.83 mpg"
    assert [row[-1] for row in app.table("#intervals")] == ["15.43 to 26.22 mpg", "19.84 to 21.82 mpg"]
    assert "Extrapolation" not in app.text("#prediction")
    app.enter("wt", 5.2).enter("hp", 70)
    assert "Each value is in range" in app.text("#prediction")
    assert "leverage 0.507, against at most 0.394" in app.text("#prediction")


def test_any_value_can_be_typed_and_outlasts_other_changes(app):
    app.open(**CARS).enter("wt", 8)
    assert app.address["at.wt"] == "8"
    app.enter("wt", 12.3456).enter("hp", 100)
    assert (app.address["at.wt"], app.address["at.hp"]) == ("12.3456", "100")
    assert "wt runs only from" in app.text("#prediction")
    app.go(data="gapminder", formula="lifeExp ~ gdpPercap + pop", view="predict")
    for name, typed in (("gdpPercap", "350"), ("pop", "1318683096")):
        box = app.enter(name, typed).field(name).locator("input:visible").last
        assert app.address[f"at.{name}"] == box.input_value() == typed
        assert box.evaluate("box => box.scrollWidth <= box.clientWidth")


def test_a_logged_response_gives_the_median_and_the_mean(app):
    app.open(formula="log(hwy) ~ displ + drv", view="predict").pick("drv", "rear")
    assert app.address["at.drv"] == "r"
    assert "typical value (the median). The mean is" in app.text("#prediction")


def test_a_forecast_for_every_group_is_shaded_beyond_the_data(app):
    app.open(data="penguins", formula="body_mass_g ~ year * species", view="predict").enter("To", 2040)
    assert [row[0] for row in app.table("#forecasts")] == ["Adelie", "Chinstrap", "Gentoo"]
    plot = app.figure("forecast")
    assert plot["layout"]["shapes"][0]["x0"] == 2009
    assert [trace["x"][-1] for trace in plot["data"] if trace.get("line", {}).get("dash") == "dash"] == [2040] * 3


def test_new_rows_go_up_and_their_predictions_come_down(app, tmp_path):
    (tmp_path / "new.csv").write_text("name,displ,drv\n=1+1,2,f\nb,3,hover\nc,,r\nd,9,4\n")
    app.open(view="predict").page.set_input_files("#new-rows input[type=file]", tmp_path / "new.csv")
    app.page.wait_for_selector("#predictions")
    assert "Predicted 2 of 4 rows; 1 is an extrapolation." in app.settle().text("#new-rows")
    notes = ["", 'drv has the level "hover", which the model has not seen', "displ is missing"]
    assert [row[4] for row in app.table("#predictions")] == [*notes, "displ is beyond the data"]
    with app.page.expect_download() as download:
        app.page.get_by_role("link", name="Download predictions").click()
    found = pd.read_csv(download.value.path())
    assert found["problem"].fillna("").tolist() == [*notes, ""]
    assert found["fit"][0] == pytest.approx(30.83 - 2 * 2.914 + 4.79, abs=0.02)
    assert not found["name"][0].startswith("=")


def test_it_does_not_open_on_an_extrapolation(app):
    assert "within the reach of the data" in app.open(data="iris", view="predict").text("#prediction")


def test_a_table_dropped_or_pasted_anywhere_holds_new_rows(app):
    analysis = CARS | {"exclude": "3"}
    app.open(**analysis).page.evaluate("""() => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File(["wt,hp\\n3,150\\n2"], "dropped.csv"));
      document.querySelector("#prediction").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
    }""")
    expect(app.page.locator("#predictions")).to_be_in_viewport(timeout=30_000)
    assert "Predicted 1 of 2 rows" in app.settle().text("#new-rows")
    app.follow("Fill the columns from the left")
    assert app.table("#predictions")[1][3] == "hp is missing"
    app.page.evaluate("""() => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", "hp\\twt\\n100\\t2\\n110\\t3\\n120\\t3\\n");
      document.body.dispatchEvent(new ClipboardEvent("paste", {clipboardData, bubbles: true}));
    }""")
    app.page.get_by_text("Predicted 3 of 3 rows").wait_for()
    address = app.settle().address
    assert address.pop("new").startswith("upload-")
    assert address == analysis


def test_a_weighted_interval_names_its_weight(app):
    app.open(data="mtcars", formula="mpg ~ wt", weights="hp", view="predict").enter("wt", 3)
    assert "the median weight, hp = 123" in app.text("#prediction")
    ends = app.table("#intervals")[0][-1].removesuffix(" mpg").split(" to ")
    assert list(map(float, ends)) == pytest.approx([13.7, 26.9], abs=0.05)
