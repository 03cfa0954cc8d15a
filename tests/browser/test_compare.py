"""The Compare view, as a user works it."""


def column(app, place):
    return [row[place].strip() for row in app.table("#scores")]


def formulas(app):
    return app.page.locator("#scores code").all_inner_texts()


def test_with_nothing_pinned_it_compares_neighbours(app):
    app.open(view="compare")
    assert formulas(app)[:2] == ["hwy ~ displ + drv", "hwy ~ displ + drv + displ:drv"]
    assert formulas(app)[-1] == "hwy ~ 1"
    assert "Model E predicts best" in app.text("#comparison")
    assert "Adding drv moves the slope of displ from −3.53 to −2.91." in app.text("#shifts")
    assert [trace["name"] for trace in app.figure("fits-0")["data"][1:]] == list("FEDCBA")
    assert app.follow("Use", "#scores").formula == "hwy ~ displ + drv + displ:drv"


def test_pinned_models_stand_side_by_side(app):
    app.open(data="hsb2", formula="math ~ ses", view="compare")
    for formula in ("math ~ prog", "math ~ ses + prog", "math ~ ses * prog"):
        app.press("Pin to compare").type_formula(formula)
    assert column(app, 2) == ["0.065", "0.221", "0.244", "0.230"]
    app.page.get_by_text("F tests for nested models").click()
    assert [row[0] for row in app.table("#f-tests")] == [f"{a} inside {b}" for a, b in ("AC", "AD", "BC", "BD", "CD")]
    assert formulas(app.follow("Unpin", "#scores")) == ["math ~ prog", "math ~ ses + prog", "math ~ ses * prog"]


def test_aic_is_corrected_and_the_rest_is_greyed_with_its_reason(app):
    app.open(data="mtcars", formula="log(mpg) ~ wt", pin=["mpg ~ wt", "hp ~ wt"], view="compare")
    assert column(app, 4) == ["166.0", "156.4", "NA"]
    assert "are for log(mpg), not mpg" in app.text("#comparison")
    assert "It predicts hp, not mpg." in app.text("#comparison")


def test_common_rows_and_a_flipped_slope(app):
    simple = "bill_depth_mm ~ bill_length_mm"
    app.open(data="penguins", formula=f"{simple} + species + sex", pin=simple, view="compare")
    assert "compared on the 333 common rows" in app.text("#comparison")
    assert "flips the slope of bill_length_mm" in app.text("#shifts")
    lines = [trace for trace in app.figure("shift")["data"] if trace.get("meta") == "line"]
    rises = [trace["y"][-1] > trace["y"][0] for trace in lines]
    assert rises == [True, True, True, False]


def test_a_large_table_gets_its_cards_later_and_their_controls_work(app):
    app.open(data="diamonds", formula="price ~ carat + depth + cut", view="compare")
    assert len(formulas(app)) == 6
    assert app.pick("x", "depth").address["x"] == "depth"
    assert "epth" in app.figure("fits-0")["layout"]["xaxis"]["title"]["text"]
