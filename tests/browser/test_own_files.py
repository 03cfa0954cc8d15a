"""From a file on an analyst's disk to a link in a colleague's browser."""

import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.server.addresses import public_hosts
from slopewise.server.settings import Settings
from tests.browser.harness import running


@pytest.fixture
def games(tmp_path):
    """Made-up sales, shaped like a table of video games, with N/A for a missing year."""
    rng, count = np.random.default_rng(3), 900
    table = pd.DataFrame({"Rank": range(1, count + 1), "Name": [f"Game {i}" for i in range(count)]})
    table["Year"] = pd.array(np.where(rng.random(count) < 0.02, None, rng.integers(1985, 2010, count)), dtype="Int64")
    table["Genre"] = rng.choice(["Action", "Puzzle", "Racing", "Sports", "Misc"], count, p=[0.3, 0.25, 0.25, 0.1, 0.1])
    table["Global_Sales"] = rng.lognormal(size=count).round(2)
    table.to_csv(tmp_path / "games.csv", index=False, na_rep="N/A")
    return tmp_path / "games.csv", table


def upload(app, path):
    app.page.locator("#rail input[type=file]").set_input_files(path)
    app.page.wait_for_selector(".transfer", state="detached")
    return app.settle()


def press(app, name):
    app.page.get_by_role("button", name=name, exact=True).click()
    return app.settle()


def shared_link(app):
    press(app, "Share")
    assert app.page.locator("dialog img").evaluate("code => code.decode().then(() => code.naturalWidth)") > 100
    return app.page.input_value("#share-link")


@contextmanager
def several_workers(folder, port):
    command = ["gunicorn", "-w", "2", "-b"] if sys.platform != "win32" else ["waitress", "--listen"]
    settings = {**os.environ, "SLOPEWISE_DATA_FOLDER": str(folder / "store"), "SLOPEWISE_LOCAL_ACCESS": "off"}
    with subprocess.Popen([sys.executable, "-m", *command, f"127.0.0.1:{port}", "app:server"], env=settings) as server:
        try:
            for _ in range(600):
                with suppress(OSError):
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=30).close()
                    break
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def test_upload_prepare_model_and_share_across_a_restart(visitor, games, tmp_path):
    path, table = games
    with running(tmp_path) as address:
        app = upload(visitor(address).open(), path).follow("Data", "nav")
        assert "games.csv: 900 rows and 5 columns" in app.text("#reading")
        assert "N/A" in app.text("#reading")
        app.enter("Keep the rows where", "Year <= 2000").choose("Kind of step", "Summarise")
        press(app.pick("For each", "Genre", "Year").pick("Of", "Global_Sales").enter("Called", "Total"), "Add step")
        app.choose("Kind of step", "Keep top levels").pick("Ranked by", "Total Total").enter("How many", 3)
        press(app, "Add step").type_formula("Total ~ Year * Genre").follow("Fit")
        coefficients, link = app.table(), shared_link(app)

    totals = table.query("Year <= 2000").groupby(["Genre", "Year"], as_index=False).agg(Total=("Global_Sales", "sum"))
    totals = totals[totals["Genre"].isin(totals.groupby("Genre")["Total"].sum().nlargest(3).index)]
    expected = sw.fit("Total ~ Year * Genre", totals).tidy()
    assert [row[0] for row in coefficients] == expected["term"].tolist()
    assert float(coefficients[1][1].replace("−", "-")) == pytest.approx(expected["estimate"][1], abs=0.01)

    with several_workers(tmp_path, urlsplit(address).port):
        colleague = visitor(str(address))
        assert colleague.page.request.get(link.split("&key=")[0]).status == 403
        colleague.page.goto(link)
        assert colleague.settle().table() == coefficients
        assert "key=" not in colleague.page.url
        assert colleague.choose("Effects", "Additive").formula == "Total ~ Year + Genre"
        assert "Delete" not in colleague.follow("Data", "nav").text()
        colleague.go().field("Data").locator("button").click()
        assert "games.csv" not in colleague.text(".dash-dropdown-content")

        app.page.goto(link)
        assert app.settle().formula == "Total ~ Year * Genre"
        press(app.follow("Data", "nav"), "Delete").page.wait_for_url(lambda url: "upload" not in url)
        colleague.page.goto(link)
        assert "was deleted" in colleague.settle().text("#unopened")


def test_it_works_under_a_path_prefix(visitor, games, tmp_path):
    with running(tmp_path, SLOPEWISE_PREFIX="/stats/") as address:
        app = upload(visitor(address).open(), games[0]).follow("Facets")
        assert shared_link(app).startswith(f"{address}?data=upload-")


def test_a_served_file_opens_first_and_links_name_this_machine(visitor, games, tmp_path):
    with running(tmp_path, games[0], "--host", "0.0.0.0") as address:
        app = visitor(address).open()
        assert app.formula.startswith("Global_Sales ~")
        link = urlsplit(shared_link(app))
        assert link.hostname == next(iter(public_hosts("0.0.0.0", Settings())), "127.0.0.1")
        assert link.query.startswith("data=games")


@pytest.mark.parametrize(("content", "says"), [(b"", "is empty"), (bytes(range(256)) * 9, "bad.csv")])
def test_a_bad_file_leaves_the_analysis(app, tmp_path, content, says):
    (tmp_path / "bad.csv").write_bytes(content)
    upload(app.open(data="mtcars"), tmp_path / "bad.csv")
    assert says in app.text("#notices")
    assert app.formula == "mpg ~ wt"
    assert "422" in app.errors.pop()


def test_any_upload_can_be_deleted_and_the_confirmation_names_it(app, tmp_path):
    (tmp_path / "words.csv").write_text("a,b\n" + "x,y\nz,w\n" * 4)
    (tmp_path / "a.csv").write_text("x,y\n1,2\n2,5\n3,5\n4,9\n")
    upload(upload(app.open(), tmp_path / "words.csv"), tmp_path / "a.csv").pick("Data", "words.csv")
    assert "no column of numbers" in app.text("#unopened")
    assert [(row[0], row[2]) for row in app.table("#uploads")] == [
        ("a.csv", "20 bytes"),
        ("words.csv chosen", "36 bytes"),
    ]
    app.press("Delete", "#uploads tr:has-text('words.csv')").page.wait_for_url(lambda url: "upload" not in url)
    assert app.confirmed[0].startswith("Delete words.csv (36 bytes")
    assert [row[0] for row in app.settle().table("#uploads")] == ["a.csv"]
    assert app.press("a.csv").text("#rows-used") == "4 of 4"


def test_a_question_stands_calmly_beside_its_file_and_is_asked_once(app, tmp_path):
    rows = "".join(f"{city},{x},{x * x % 7}\n" for x, city in enumerate(["東京", "大阪"] * 5))
    (tmp_path / "jp.csv").write_bytes(f"都市,気温,売上\n{rows}".encode("cp932"))
    upload(app.open(view="data"), tmp_path / "jp.csv")
    assert app.page.locator(".notice.error").count() == 0
    assert "encoding=" not in app.text()
    app.pick("Encoding", "Japanese (Shift JIS)")
    assert (app.formula, app.table("#rows")[0][1]) == ("売上 ~ 気温", "東京")
    assert app.pick("Data", "Motor Trend cars (mtcars)").pick("Data", "jp.csv").formula == "売上 ~ 気温"
    assert app.pick("Header", "Row 2").text("#rows-used") == "9 of 9"


def test_an_ambiguous_file_gets_a_question(app, tmp_path):
    (tmp_path / "days.csv").write_text("day,y\n" + "".join(f"0{d}/02/2024,{d * d}.5\n" for d in range(1, 9)))
    upload(app.open(), tmp_path / "days.csv").follow("Data", "nav").follow("Day first")
    assert app.table("#rows")[1][1] == "2024-02-02"
    assert "dmy" in app.text("#reading")


def test_pasted_cells_and_a_choice_of_sheet(app, tmp_path):
    app.open().page.evaluate(
        """text => {
          const clipboardData = new DataTransfer();
          clipboardData.setData('text/plain', text);
          document.body.dispatchEvent(new ClipboardEvent('paste', {clipboardData, bubbles: true}));
        }""",
        "dose\ty\n1\t2,5\n2\t4,1\n3\t6,4\n4\t7,9\n",
    )
    app.page.wait_for_url("**upload-**")
    assert (app.settle().formula, app.text("#rows-used")) == ("y ~ dose", "4 of 4")
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name in ("mtcars", "iris"):
            sw.load(name).to_excel(book, sheet_name=name, index=False)
    assert (
        upload(app, tmp_path / "book.xlsx").follow("Data", "nav").pick("Sheet", "iris").text("#rows-used")
        == "150 of 150"
    )


def test_the_data_view_sorts_pages_retypes_and_computes(app):
    app.open(data="mtcars", view="data").follow("mpg", "#rows").follow("mpg ↑", "#rows")
    assert app.table("#rows")[0][:2] == ["Toyota Corolla", "33.9"]
    assert app.follow("Last").table("#rows")[-1][1] == "10.4"
    assert app.table("#columns")[5][-1] == "−0.87"
    app.follow("Read cyl as a category").choose("Kind of step", "Add a column").enter("New column", "power = hp / wtt")
    assert "Did you mean wt?" in app.text("#notices")
    assert app.field("New column").locator("input").input_value() == "power = hp / wtt"
    app.enter("New column", "power = hp / wt").type_formula("mpg ~ power + cyl").follow("Fit")
    assert [row[0] for row in app.table()] == ["(Intercept)", "power", "cyl6", "cyl8"]
    assert app.follow("Data", "nav").follow("Remove").formula == "mpg ~ cyl"


def test_markup_and_code_in_a_file_appear_as_typed(app, tmp_path):
    names = ["<b>y</b>", "%{y}", "=1+1", "a`b`", "__import__('os').getcwd()"]
    levels = ["<img src=x onerror=alert(1)>", "%{x}", "=2+2"]
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(30, 5)), columns=names).assign(**{names[2]: np.resize(levels, 30)})
    table.to_csv(tmp_path / "odd.csv", index=False)
    upload(app.open(), tmp_path / "odd.csv").type_formula("`<b>y</b>` ~ .")
    app.pick("x", names[1])
    drawn = app.page.locator('[data-chart="model"]').text_content()
    assert names[0] in drawn
    assert names[1] in drawn
    assert all(level in app.text(".legend") for level in levels)
    for view in ("Check", "Facets", "Overfitting", "Compare", "Select", "Predict", "Data"):
        app.follow(view, "nav")
        assert app.page.locator("#page :is(b, img)").count() == 0
        assert app.page.locator(".notice.error").count() == 0
    assert app.text("#rows thead").strip().split("\t")[1:] == names


def test_a_colleague_on_a_phone_changes_the_model_and_goes_back(app, visitor):
    link = shared_link(app.open(data="penguins", theme="dark"))
    phone = visitor(width=390, height=844, has_touch=True, is_mobile=True)
    phone.page.goto(link)
    assert phone.settle().figure("model")["layout"]["dragmode"] is False
    assert press(phone, "Change the model").choose("Effects", "Interaction").formula.endswith("* species")
    assert phone.back().formula.endswith("+ species")
    phone.go(data="datasaurus", view="facets")
    assert {trace["xaxis"] for trace in phone.figure("facets")["data"]} == {"x", "x2"}
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_doubtful_column_asks_only_when_it_is_picked(app, games):
    path, table = games
    table.assign(Players=["many", *np.resize([1, 2, 4], len(table) - 1)]).to_csv(path, index=False)
    upload(app.open(), path)
    for view in ("Check", "Select", "Facets", "Predict", "Data"):
        assert "Players" not in app.follow(view, "nav").text("#notices")
    assert "Treat such values as missing" in app.text("#reading")
    assert "many" in app.text("#rows")
    app.follow("Fit", "nav").pick("Predictors", "Players")
    assert "“many”" in app.text("#notices")
    assert "kind." not in app.text("#notices")
    assert app.follow("Treat such values as missing", "#notices").table()[-1][0] == "Players"
