"""What a user types or sets stays, and what goes wrong is said where they can see it."""

CARS = {"data": "mtcars", "formula": "mpg ~ wt"}


def in_sight(app, selector):
    """Whether the middle of an element is in the window, with nothing over it."""
    return app.page.locator(selector).first.evaluate(
        """element => {
          const {x, y, width, height} = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }"""
    )


def test_typed_text_goes_with_the_next_click(app):
    page = app.open(**CARS).page
    page.fill("#formula", "mpg ~ hp")
    # Held as long as a hand holds it, in which time the server could answer.
    page.get_by_role("link", name="Check", exact=True).click(delay=400)
    assert app.settle().address == {"data": "mtcars", "formula": "mpg ~ hp", "view": "check"}
    app.field("Rows").locator("input").fill("2 < wt & wt < 4")
    assert app.follow("Fit").text("#rows-used") == "24 of 32"
    page.fill("#formula", "mpg ~ qsec")
    assert app.press("Pin to compare").address["pin"] == "mpg ~ qsec;se=classical"
    page.fill("#formula", "mpg ~ drat")
    assert "drat" in app.press("Share").page.input_value("#share-link")
    assert app.press("Close").page.locator("dialog").count() == 0
    assert app.back().formula == "mpg ~ qsec"


def test_a_refused_filter_is_seen_from_anywhere_and_waits(app):
    app.open(data="penguins", formula="body_mass_g ~ flipper_length_mm + species")
    app.page.mouse.move(800, 500)
    app.page.evaluate("scrollTo(0, 2000)")
    app.enter("Rows", 'species == "Gentoo"')
    assert app.page.evaluate("scrollY") > 100
    assert in_sight(app, "#notices .error p")
    assert app.follow("Check").field("Rows").locator("input").input_value() == 'species == "Gentoo"'
    assert app.pick("Predictors", "species").text("#rows-used") == "123 of 344"
    app.enter("Rows", "nothing > 1").follow("Discard")
    assert app.field("Rows").locator("input").input_value() == 'species == "Gentoo"'
    assert app.page.locator("#notices .error").count() == 0


def test_a_sliders_box_takes_enter_and_its_value_stays_with_its_predictor(app):
    app.open(data="mtcars", formula="mpg ~ wt + hp", view="overfitting", split="range")
    assert app.enter("Train on wt up to", 3.33).enter("Degree", 4).address["upto"] == "3.33"
    assert app.field("Train on wt up to").locator("input:visible").input_value() == "3.33"
    assert {"upto", "degree"}.isdisjoint(app.pick("Polynomial in", "hp").address)
    app.field("Degree").get_by_role("slider").press("ArrowRight")
    assert app.settle().field("Degree").locator("input:visible").input_value() == app.address["degree"] == "2"


def test_a_cross_restores_its_row_and_every_row_can_be_restored(app):
    app.open(**CARS, exclude="17")
    box = app.page.locator('[data-chart="model"] .trace').filter(has=app.page.locator(".point:only-of-type"))
    spot = box.locator(".point").first.bounding_box()
    app.page.mouse.move(spot["x"] + 4, spot["y"] + 4)
    app.page.wait_for_selector(".hovertext")
    app.page.mouse.click(spot["x"] + 4, spot["y"] + 4)
    assert "Chrysler Imperial" in app.text(".marked-bar")
    assert app.follow("Restore this row").text("#rows-used") == "32 of 32"
    app.go(**CARS, mark="1-32").follow("Without these rows")
    assert ("No rows are left" in app.text("#notices"), "exclude" in app.address) == (True, False)
    assert "exclude" not in app.go(**CARS, exclude="1-32").follow("Restore all rows").address
    assert app.page.locator("#notices .error").count() == 0


def test_show_me_goes_to_its_plot(app):
    app.open(data="gapminder", formula="lifeExp ~ gdpPercap").follow("Show me")
    app.page.wait_for_function("scrollY > 0")
    assert in_sight(app, '[data-chart="by-predictor"]')


def test_the_marked_rows_bar_covers_no_control(app):
    app.open(**CARS, view="predict", mark="3").page.evaluate("scrollTo(0, 9999)")
    assert in_sight(app, "#new-rows .upload") and in_sight(app, ".marked-bar .primary")
    app.go(**CARS, present=1, mark="3")
    assert in_sight(app, "#header [rel=next]") and in_sight(app, ".marked-bar .primary")


def test_share_and_export_name_the_cause_when_they_fail(app, tmp_path):
    page = app.open().page
    for answer, says in (
        (lambda route: route.abort(), "The server did not answer."),
        (lambda route: route.fulfill(status=403, json={"error": "It needs its key."}), "It needs its key."),
        (lambda route: route.fulfill(status=500, body="<h1>Oops</h1>"), "The server answered with error 500."),
    ):
        page.route(lambda url: "/share" in url or "/download/" in url, answer)
        for button in ("Share", "Export"):
            page.get_by_role("button", name=button).click()
            page.wait_for_selector("[aria-busy]", state="detached")
            assert (app.text("#offline"), page.locator("dialog").count()) == (says, 0)
    app.errors.clear()


def test_on_a_phone_a_table_shows_that_it_scrolls_and_the_logo_keeps_the_theme(visitor):
    app = visitor(width=390, height=800).open(data="mtcars", formula="mpg ~ wt * hp", theme="dark", view="compare")
    table = app.page.locator(".listing:has(#scores)")
    table.scroll_into_view_if_needed()
    box = table.bounding_box()

    def edge():
        return app.page.screenshot(clip={"x": box["x"] + box["width"] - 2, "y": box["y"] + 40, "width": 2, "height": 2})

    shaded = edge()
    table.evaluate("table => table.scrollTo(9999, 0)")
    assert edge() != shaded
    assert app.follow("Slopewise").address == {"theme": "dark"}
