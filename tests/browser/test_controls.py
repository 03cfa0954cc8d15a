"""Each picker and toggle edits the one formula, and the address follows."""

import pytest

import slopewise as sw


def estimates(app):
    return {row[0]: float(row[1].replace("−", "-").replace(",", "")) for row in app.table()}


def assert_shows(app, formula, data="mpg", **options):
    assert app.formula == formula
    assert app.address.get("formula", formula) == formula
    tidy = sw.fit(formula, sw.load(data), **options).tidy()
    assert list(estimates(app)) == tidy["term"].tolist()
    assert list(estimates(app).values()) == pytest.approx(tidy["estimate"].tolist(), rel=0.01, abs=0.06)


def test_it_opens_on_a_worked_example(app):
    app.open()
    assert_shows(app, "hwy ~ displ + drv")
    assert app.address == {}
    assert app.page.get_by_text("Change the model").is_hidden()
    assert app.text("#rows-used") == "234 of 234"
    assert app.page.locator("#view .js-plotly-plot").count() == 4


def test_effects_toggle_and_back_is_undo(app):
    app.open()
    assert app.page.locator("#effects input[type=radio]").count() == 2
    assert_shows(app.choose("Effects", "Interaction"), "hwy ~ displ * drv")
    assert_shows(app.choose("Transform the response", "log"), "log(hwy) ~ displ * drv")
    assert_shows(app.back(), "hwy ~ displ * drv")
    assert_shows(app.back(), "hwy ~ displ + drv")
    assert app.page.locator("#effects input").first.is_checked()
    app.page.go_forward()
    app.page.reload()
    assert_shows(app.settle(), "hwy ~ displ * drv")
    assert app.choose("Effects", "Additive").address == {}


def test_pickers(app):
    app.open().pick("Data", "Motor Trend cars (mtcars)")
    assert_shows(app, "mpg ~ wt", "mtcars")
    assert app.page.locator("#effects input").last.is_disabled()
    assert "needs two predictors" in app.text("#rail")
    assert_shows(app.pick("Response", "wt"), "wt ~ mpg", "mtcars")
    assert_shows(app.pick("Predictors", "hp", "qsec"), "wt ~ mpg + hp + qsec", "mtcars")
    assert_shows(app.choose("Effects", "Interaction"), "wt ~ (mpg + hp + qsec)^2", "mtcars")
    assert_shows(app.choose("Pairs that interact", "mpg × qsec"), "wt ~ (mpg + hp + qsec)^2 - mpg:qsec", "mtcars")
    assert_shows(app.pick("Predictors", "mpg", "hp", "qsec"), "wt ~ 1", "mtcars")


def test_every_transform_of_the_response(app):
    app.open()
    for label, response in {"√": "sqrt(hwy)", "∛": "cbrt(hwy)", "1/y": "I(1/hwy)", "y": "hwy"}.items():
        assert_shows(app.choose("Transform the response", label), f"{response} ~ displ + drv")


def test_every_form_of_a_predictor(app):
    app.open(formula="hwy ~ cyl + drv")
    for label, term in {"log": "log(cyl)", "√": "sqrt(cyl)", "x²": "cyl + I(cyl^2)", "x": "cyl"}.items():
        assert_shows(app.choose("Transform cyl", label), f"hwy ~ {term} + drv")
    more = {"Cube root": "cbrt(cyl)", "Reciprocal": "I(1/cyl)", "Centre": "center(cyl)", "Standardise": "scale(cyl)"}
    for label, term in (more | {"Polynomial": "poly(cyl, 3)"}).items():
        assert_shows(app.pick("More forms of cyl", label), f"hwy ~ {term} + drv")
    assert_shows(app.enter("Degree", 2), "hwy ~ poly(cyl, 2) + drv")
    assert_shows(app.pick("More forms of cyl", "Into intervals").enter("Intervals", 2), "hwy ~ cut(cyl, 2) + drv")
    assert_shows(app.pick("Baseline", "rear"), 'hwy ~ cut(cyl, 2) + relevel(drv, ref = "r")')
    app.pick("Predictors", "drv").pick("More forms of cyl", "As category")
    assert_shows(app.pick("Baseline", "6"), 'hwy ~ relevel(factor(cyl), ref = "6")')


def test_filter_weights_and_standard_errors(app):
    app.open().enter("Rows", 'class != "suv"')
    assert app.text("#rows-used") == "172 of 234"
    assert "62 filtered out" in app.text("#notices")
    app.page.get_by_text("Weights and standard errors").click()
    app.pick("Weights", "cyl").choose("Standard errors", "Robust (HC3)")
    options = {"where": 'class != "suv"', "weights": "cyl", "se": "HC3"}
    assert app.address == {"data": "mpg", **options}
    assert_shows(app, "hwy ~ displ + drv", **options)


def test_grouping_the_rows(app):
    app.open(data="sleepstudy", formula="Reaction ~ Days").pick("Grouped by", "Subject")
    assert (app.address["cluster"], app.text("#groups")) == ("Subject", "18")
    assert app.table()[-1][2:5:2] == ["1.5", "17"]
    assert "cluster" not in app.pick("Grouped by", "None").address


def test_a_typed_formula_moves_the_pickers_or_stays_intact(app):
    app.open().type_formula("log(cty) ~ sqrt(displ)*drv")
    assert app.field("Transform displ").locator(".selected").inner_text() == "√"
    assert app.page.locator("#effects input").last.is_checked()
    app.type_formula("cty ~ 0 + displ:drv")
    assert "beyond the pickers" in app.text("#rail")
    assert_shows(app.choose("Transform the response", "log"), "log(cty) ~ 0 + displ:drv")
    assert_shows(app.follow("Simplify it"), "log(cty) ~ displ + drv")


def test_quick_clicks_are_all_taken(app):
    app.open()
    app.page.evaluate("""async () => {
      const clicks = [['Effects', 'interaction'], ['Transform the response', 'log'], ['Transform displ', 'sqrt']];
      for (const [name, value] of clicks) {
        document.querySelector(`[aria-label="${name}"] input[value=${value}]`).click();
        await new Promise(done => setTimeout(done, 8));
      }
    }""")
    assert_shows(app.settle(), "log(hwy) ~ sqrt(displ) * drv")
