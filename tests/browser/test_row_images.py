"""Rows that are drawn as an image: sharp, and named, marked and zoomed into as points are."""

import base64
import io

import pytest
from PIL import Image

PLOT = '[data-chart="model"] .js-plotly-plot'
# The heaviest diamond.
HEAVIEST, ITS_ID = (5.01, 18018), "27416"
IS_SHARP = """() => [...document.querySelectorAll('.chart .js-plotly-plot')].every(({layout, _fullLayout: full}) =>
  !layout.images || layout.meta.box === `${Math.round(full.width)}x${Math.round(full.height)}x${devicePixelRatio}`)"""
STARTS_AT = "([plot, x]) => document.querySelector(plot).layout.images[0].x === x"


def drag(app, first, *others):
    app.page.mouse.move(*first)
    app.page.mouse.down()
    for corner in others:
        app.page.mouse.move(*corner, steps=3)
    app.page.mouse.up()


def lasso(app, left, top, right, bottom):
    drag(app, (left, top), (right, top), (right, bottom), (left, bottom), (left, top))


def image(app):
    app.page.wait_for_function(IS_SHARP)
    return decoded(app.figure("model")["layout"]["images"][0]["source"])


def decoded(source):
    return Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))


def panel_size(app):
    return app.page.eval_on_selector(PLOT, "({_fullLayout: {xaxis, yaxis}}) => [xaxis._length, yaxis._length]")


def ringed(app, key):
    return next(trace["customdata"] for trace in app.figure(key)["data"] if trace.get("name") == "marked")


def x_range(app):
    return app.figure("model")["layout"]["xaxis"]["range"]


def test_the_image_has_the_screens_pixels_and_a_click_needs_no_second_request(visitor):
    app = visitor(device_scale_factor=2).open(data="diamonds")
    assert list(image(app).size) == [2 * side for side in panel_size(app)]
    app.requests.clear()
    app.type_formula("log(price) ~ carat")
    assert list(image(app).size) == [2 * side for side in panel_size(app)]
    assert not [request for request in app.requests if "/rows/" in request]
    wide = image(app).width
    app.page.set_viewport_size({"width": 1280, "height": 720})
    app.page.wait_for_function(f"() => document.querySelector('{PLOT}')._fullLayout.xaxis._length < {wide / 2}")
    assert list(image(app).size) == [2 * side for side in panel_size(app)]


def test_any_row_is_named_clicked_and_lassoed(app):
    app.open(data="diamonds")
    x, y = app.spot("model", *HEAVIEST)
    app.page.mouse.move(x + 2, y)
    assert app.text(".row-tip").split("\n") == [f"row {ITS_ID}", "Weight (carats): 5.01", "Price ($): 18,018"]
    lasso(app, x - 12, y - 12, x + 12, y + 12)
    app.page.wait_for_selector(".marked-bar")
    assert app.settle().address["mark"] == ITS_ID
    assert ringed(app, "residuals") == ringed(app, "qq") == [27415]

    app.page.mouse.move(*app.spot("model", 1.01, 5000))
    ordinary = app.page.inner_text(".row-tip span").removeprefix("row ")
    app.page.mouse.click(*app.spot("model", 1.01, 5000))
    app.page.wait_for_url(f"**mark={ordinary}*")
    assert app.settle().address["mark"] == f"{ordinary},{ITS_ID}"

    lasso(app, *app.spot("model", 0.1, 12000), *app.spot("model", 2, 0))
    assert "at most 20,000 can be marked" in app.text(".notice.error")
    assert "422" in app.errors.pop()
    assert app.address["mark"] == f"{ordinary},{ITS_ID}"


@pytest.mark.parametrize(
    ("data", "corners"), [("diamonds", [(0.9, 9000), (1.1, 3000)]), ("mtcars", [(3, 25), (4, 15)])]
)
def test_a_box_zooms_and_one_click_comes_back(app, data, corners):
    app.open(data=data, formula={"diamonds": "price ~ carat", "mtcars": "mpg ~ wt"}[data])
    home, chart = x_range(app), app.page.locator('[data-chart="model"]')
    before = image(app) if data == "diamonds" else None
    chart.hover()
    chart.get_by_role("button", name="Zoom", exact=True).click()
    drag(app, *(app.spot("model", *corner) for corner in corners))
    out = chart.get_by_role("button", name="Zoom out")
    out.wait_for()
    zoomed = x_range(app)
    assert zoomed == pytest.approx([x for x, _ in corners], abs=0.02)
    if before:
        drawn = app.figure("model")["layout"]["images"][0]
        assert (drawn["x"], image(app).size) == (zoomed[0], before.size)
        app.page.mouse.click(*app.spot("model", 1.01, 5000))
        assert "1 row marked" in app.text(".marked-bar")
        app.settle().page.wait_for_function(STARTS_AT, arg=[PLOT, zoomed[0]])
    out.click()
    out.wait_for(state="hidden")
    assert x_range(app) == pytest.approx(home)


def test_a_report_and_a_saved_picture_have_two_pixels_to_each_of_theirs(app, tmp_path):
    query = "data=diamonds&formula=price~carat%2Bcut&chart=model"
    (tmp_path / "report.html").write_bytes(app.page.request.get(f"{app.url}download/report.html?{query}").body())
    slide = app.page.request.get(f"{app.url}download/slide.json?{query}").json()
    page = app.page.context.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_selector(".chart image")
    page.evaluate("figure => Plotly.newPlot(document.body.appendChild(document.createElement('div')), figure)", slide)
    drawn = page.eval_on_selector_all(
        ".js-plotly-plot image", "all => all.map(i => [i.href.baseVal, i.width.baseVal.value, i.height.baseVal.value])"
    )
    page.close()
    assert len(drawn) > 10
    for source, width, height in drawn:
        assert decoded(source).size == pytest.approx((2 * width, 2 * height), rel=0.1)


def test_strokes_and_dots_are_both_drawn_and_nothing_of_a_plot_outlasts_it(app):
    app.open(data="diamonds", segments=1)
    assert app.page.locator(f"{PLOT} image").count() == 2
    app.page.mouse.move(*app.spot("model", *HEAVIEST))
    app.page.wait_for_selector(".row-tip")
    app.go(data="diamonds", view="facets", by="cut")
    app.page.wait_for_selector(".row-tip", state="detached")
    assert app.page.locator(":not(.chart) > .zoom").count() == 0
