"""The Fit view's pictures, and rows linked across them."""

import numpy as np
import pytest


def traces(app, key, meta):
    return [trace for trace in app.figure(key)["data"] if trace.get("meta") == meta]


def lines(app):
    return [t for t in traces(app, "model", "line") if t["mode"] == "lines" and "fill" not in t]


def slopes(app):
    return [np.polyfit(line["x"], line["y"], 1)[0] for line in lines(app)]


def marked(app, key):
    return sorted(row for t in app.figure(key)["data"] if t.get("name") == "marked" for row in t["customdata"])


def test_additive_lines_are_parallel_and_axes_hold_still(app):
    app.open()
    assert slopes(app) == pytest.approx([-2.914] * 3, abs=1e-3)
    before = app.figure("model")["layout"]["xaxis"]["range"], app.figure("residuals")["layout"]["yaxis"]["range"]
    app.choose("Effects", "Interaction")
    assert slopes(app) == pytest.approx([-2.878, -3.603, -0.923], abs=1e-3)
    assert app.figure("model")["layout"]["xaxis"]["range"] == before[0]
    held = app.figure("residuals")["layout"]["yaxis"]["range"]
    assert app.choose("Effects", "Additive").figure("residuals")["layout"]["yaxis"]["range"] == held


def test_another_table_gets_axes_of_its_own(app):
    own = app.open(data="mtcars").figure("qq")["layout"]["yaxis"]["range"]
    wider = app.go(data="sleepstudy").figure("qq")["layout"]["yaxis"]["range"]
    assert wider[0] < own[0]
    assert app.go(data="mtcars").figure("qq")["layout"]["yaxis"]["range"] == own


def test_numbers_and_equations(app):
    app.open()
    assert app.table()[1] == ["displ", "−2.91", "0.22", "−3.34 to −2.48", "−13.4", "< 0.001"]
    assert app.table("#equations")[1] == ["front", "hwy = 35.62 − 2.914 × displ"]
    assert all(figure in app.text("#statistics") for figure in ("0.736", "1,196.7", "1,214.0", "213", "13.92"))
    assert "2.9 mpg lower" in app.text("#words")
    app.page.locator("#statistics .explained", has_text="AIC").first.focus()
    assert "Lower is better" in app.text("[role=tooltip]:visible")


def test_bands_and_segments(app):
    def width():
        return np.ptp(next(t for t in traces(app, "model", "line") if "fill" in t)["y"])

    app.open(data="mtcars")
    narrow = width()
    app.choose("Band", "Prediction")
    assert width() > narrow + 5
    app.choose("Band", "No band").choose("Residuals", "Residuals")
    assert not any("fill" in trace for trace in traces(app, "model", "line"))
    assert len(traces(app, "model", "residuals")[0]["x"]) == 3 * 32


def test_the_scatter_suits_each_kind_of_model(app):
    app.open(data="mtcars", formula="mpg ~ wt * hp")
    assert app.text(".legend").split("\n")[1:] == ["66 hp", "120 hp", "240 hp"]
    app.type_formula("mpg ~ wt + hp + qsec").pick("x", "hp").pick("Colour", "None")
    assert "Held at wt = 3,200 lb, qsec = 17.6 s" in app.text()
    assert slopes(app) == pytest.approx([-0.01782], abs=1e-5)
    app.go(data="hsb2", formula="math ~ ses")
    (means,) = (trace for trace in traces(app, "model", "line") if "error_y" in trace)
    assert means["y"] == pytest.approx([49.170, 52.211, 56.172], abs=1e-3)
    app.go(data="mtcars", formula="log(mpg) ~ log(wt)")
    assert app.figure("model")["layout"]["yaxis"]["title"]["text"] == "Mileage (mpg)"
    assert slopes(app.choose("Scale", "Model's scale")) == pytest.approx([-0.841816], abs=1e-4)


def test_hovering_names_the_row_and_no_chart_offers_to_send_its_data(app):
    app.open(data="mtcars")
    app.page.mouse.move(*app.spot("model", 5.345, 14.7))
    assert "Chrysler Imperial" in app.page.locator(".hovertext").text_content()
    assert app.page.locator(".modebar-btn").count() == 0
    sending = app.page.eval_on_selector_all(".js-plotly-plot", "plots => plots.map(p => p._context.showSendToCloud)")
    assert sending == [False] * 4


def test_clicked_rows_are_marked_everywhere_and_can_be_left_out(app, bundled):
    app.open(data="mariokart")
    for position in (19, 64):
        auction = bundled("mariokart").iloc[position]
        app.page.mouse.click(*app.spot("model", float(auction.wheels), float(auction.total_pr)), delay=60)
        app.page.wait_for_url(f"**{position + 1}")
        app.settle().page.wait_for_timeout(350)
    assert [marked(app, key) for key in ("model", "residuals", "qq")] == [[19, 64]] * 3
    assert "Guitar Hero 5" in app.text(".marked-bar")
    app.follow("Without these rows")
    assert (app.address["exclude"], app.text("#rows-used")) == ("20,65", "141 of 143")
    assert app.table("#without")[2] == ["condused changes sign", "0.85", "−5.58", "−6.43"]
    assert sorted(line["line"]["dash"] for line in lines(app)) == ["dash", "dash", "solid", "solid"]
    assert app.follow("Restore").text("#rows-used") == "143 of 143"
