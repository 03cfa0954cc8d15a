def panels(app):
    return {(trace["xaxis"], trace["yaxis"]) for trace in app.figure("facets")["data"]}


def test_anscombe_has_four_panels_with_the_same_numbers(app):
    app.open(data="anscombe").follow("Facets")
    assert len(panels(app)) == 4
    assert [row[1:] for row in app.table("#facets")[:4]] == [
        ["11", "9.00", "7.50", "3.00", "0.500", "0.67", "1.24"]
    ] * 4
    assert "Residual" in str(app.choose("Show", "Residuals").figure("facets")["layout"]["annotations"])


def test_datasaurus_has_thirteen(app):
    assert len(panels(app.open(data="datasaurus", view="facets"))) == 13


def test_any_column_can_group_and_the_model_loses_its_own_terms_for_it(app):
    app.open(view="facets")
    assert "hwy ~ displ in each drv" in app.text()
    assert len(panels(app.pick("Group by", "class"))) == 7


def test_with_nothing_to_group_by_it_offers_the_quartet(app):
    assert len(panels(app.open(data="films", view="facets").follow("Open Anscombe's quartet"))) == 4


def test_overfitting_and_extrapolation(app):
    app.open(data="mtcars").follow("Overfitting").choose("Split", "By range").enter("Train on wt up to", 3.3)
    assert all(error in app.text("#verdict") for error in ("3.03 mpg", "3.77 mpg", "3.44 mpg"))
    axis = app.figure("trial")["layout"]["yaxis"]["range"]
    app.enter("Degree", 7)
    assert all(text in app.text("#verdict") for text in ("2.48 mpg", "84,950 mpg", "12.9 mpg", "extrapolation"))
    assert app.figure("trial")["layout"]["yaxis"]["range"] == axis
    assert "Extrapolation" in app.page.locator('[data-chart="trial"]').text_content()
    assert app.follow("Use this model").formula == "mpg ~ poly(wt, 7)"


def test_a_random_split_has_a_share_and_a_visible_seed(app):
    app.open(view="overfitting").enter("Training share (%)", 50)
    assert "Training (117)" in app.text()
    first = app.text("#verdict")
    assert app.follow("Re-split (seed 1)").address["seed"] == "2"
    assert app.text("#verdict") != first


def test_a_model_of_categories_climbs_by_terms(app):
    app.open(data="hsb2", view="overfitting")
    assert app.figure("errors")["layout"]["xaxis"]["ticktext"] == ["+ ses", "+ prog", "+ ses:prog"]
