import struct
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from xml.etree import ElementTree

import pandas as pd
import pytest
from jupyter_client.manager import start_new_kernel

import slopewise as sw
from tests.browser.harness import Dashboard


def downloaded(app, folder, click):
    with app.page.expect_download() as waiting:
        click()
    path = folder / waiting.value.suggested_filename
    waiting.value.save_as(path)
    return path


def offer(app, title, label):
    return app.page.locator(".offer", has=app.page.get_by_text(title, exact=True)).get_by_text(label, exact=True)


@pytest.fixture
def offline(browser):
    """Opens a file with no network, and fails on any error or request."""
    reader = Dashboard(browser.new_context(offline=True).new_page(), "")

    def open_file(path):
        reader.page.goto(path.as_uri())
        reader.page.wait_for_function(
            "() => [...document.querySelectorAll('.chart')].every(c => c.querySelector('svg'))"
        )
        return reader

    yield open_file
    reader.page.context.close()
    assert reader.errors == []
    assert [request for request in reader.requests if not request.startswith(("file:", "data:", "blob:"))] == []


def test_the_report_opens_offline_with_the_pages_numbers_and_prints(app, offline, tmp_path):
    app.open(data="mpg", formula="hwy ~ displ * drv", exclude="213", pin="hwy ~ displ")
    app.page.get_by_role("button", name="Export").click()
    report = offline(downloaded(app, tmp_path, offer(app, "Report", "HTML").click))
    assert report.table() == app.table()
    assert report.text("#words") == app.text("#words")
    assert report.figure("model")["data"] == app.figure("model")["data"]
    assert "jetta (row 213)" in report.text("article")
    assert len(report.table("#scores")) == 2
    assert report.page.locator("article a, article button, .modebar-btn").count() == 0
    assert report.page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded"]
    assert 3 <= report.page.pdf(format="A4").count(b"/Type /Page\n") <= 9


def test_names_stay_text_in_the_report(offline, bundled, tmp_path):
    name = "</script><img src=x onerror=alert(1)>"
    cars = bundled("mtcars").rename(columns={"wt": name}, index={"Fiat 128": "<!--<script>"})
    report = offline(*sw.report(sw.fit(f"mpg ~ `{name}`", cars).refit(exclude=(17,)), tmp_path / "cars.html"))
    assert report.table()[1][0] == f"`{name}`"
    assert report.page.locator("article img").count() == 0
    assert "<!--<script> (row 18)" in report.text("article")


def test_scripts_and_tables(visitor, tmp_path):
    app = visitor(permissions=["clipboard-read"]).open(data="mtcars", formula="mpg ~ wt")
    app.page.get_by_role("button", name="Export").click()
    for label, script in (("Python", "analysis.py"), ("R", "analysis.R")):
        archive = zipfile.ZipFile(downloaded(app, tmp_path, offer(app, "Script", label).click))
        assert archive.namelist() == [script, "analysis-data.csv"]
    for label, read in (("CSV", pd.read_csv), ("Excel", partial(pd.read_excel, engine="openpyxl"))):
        coefficients = read(downloaded(app, tmp_path, offer(app, "Coefficients", label).click))
        assert coefficients.estimate[1] == pytest.approx(-5.34447)
        assert read(downloaded(app, tmp_path, offer(app, "Rows", label).click)).hat.sum() == pytest.approx(2)
    offer(app, "Coefficient table", "Copy Markdown").click()
    assert "| wt | −5.34 |" in app.page.evaluate("navigator.clipboard.readText()")


def test_the_full_script_is_a_choice_where_rows_were_left_out(app, tmp_path):
    def rows_in(title, label):
        archive = zipfile.ZipFile(downloaded(app, tmp_path, offer(app, title, label).click))
        return len(pd.read_csv(archive.open("analysis-data.csv")))

    app.open(data="mtcars", formula="mpg ~ wt", where="cyl > 4", exclude="17")
    app.page.get_by_role("button", name="Export").click()
    assert [rows_in("Script", "Python"), rows_in("Script", "R")] == [20, 20]
    assert offer(app, "Full script", "R").is_hidden()
    app.page.get_by_text("Repeat the filter and the exclusions too").click()
    assert [rows_in("Full script", "Python"), rows_in("Full script", "R")] == [32, 32]


def test_a_chart_is_saved_for_a_slide_by_keyboard_or_pointer(app, tmp_path):
    app.open(theme="dark")
    app.page.focus("#formula")
    for _ in range(10):
        app.page.keyboard.press("Tab")
        if app.page.evaluate("document.activeElement.ariaLabel") == "Save this plot":
            break
    app.page.keyboard.press("Enter")
    app.page.keyboard.press("Tab")
    svg = downloaded(app, tmp_path, lambda: app.page.keyboard.press("Enter"))
    texts = set(ElementTree.parse(svg).getroot().itertext())
    assert svg.name == "model.svg"
    assert {"four-wheel", "front", "rear", "hwy ~ displ + drv"} <= texts

    app.type_formula("hwy ~ cty").follow("Check")
    chart = app.page.locator('[data-chart="partial"]')
    chart.hover()
    chart.get_by_text("Save", exact=True).click()
    png = downloaded(app, tmp_path, chart.get_by_role("button", name="PNG").click)
    assert struct.unpack(">II", png.read_bytes()[16:24]) == (2560, 1440)


def test_explore_shows_the_dashboard_inline_from_a_real_kernel(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("SLOPEWISE_DATA_FOLDER", str(tmp_path / "store"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    cells = [
        "import slopewise as sw\ncars = sw.load('mtcars')[['mpg', 'wt', 'hp']]\nsw.explore(cars, 'mpg ~ wt * hp')",
        "cars.loc[:, 'mpg'] *= 2\nfit = sw.fit('mpg ~ wt', cars)\nfit",
        "sw.check(fit)",
    ]
    messages = []
    manager, kernel = start_new_kernel()
    notebook = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=notebook.serve_forever, daemon=True).start()
    page = browser.new_page(viewport={"width": 1280, "height": 1500})
    try:
        for cell in cells:
            reply = kernel.execute_interactive(cell, output_hook=messages.append, timeout=60)
            assert reply["content"]["status"] == "ok", reply["content"].get("evalue")
        assert [message["content"] for message in messages if message["msg_type"] == "stream"] == []
        shown = [message["content"].get("data", {}).get("text/html", "") for message in messages]
        (tmp_path / "index.html").write_text("<meta charset=utf-8>" + "".join(shown), encoding="utf-8")
        page.goto(f"http://localhost:{notebook.server_port}/")
        page.frame_locator("iframe").locator('[data-chart="model"] .point').first.wait_for()
        # The dashboard has the data as they were, and the fit has them doubled.
        assert "49.8" in page.frame_locator("iframe").locator("#coefficients").inner_text()
        assert "-10.6889" in page.locator("table").first.inner_text()
        assert "Curvature" in page.locator("table").last.inner_text()
        policy = page.request.get(page.get_attribute("iframe", "src")).headers["content-security-policy"]
        assert "frame-ancestors http://localhost:* http://127.0.0.1:* " in policy
    finally:
        page.close()
        notebook.shutdown()
        notebook.server_close()
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)
