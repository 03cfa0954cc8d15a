"""A mistake gets a sentence, and a model stays on the screen."""

import pytest


def test_a_refused_formula_stays_in_the_box_and_the_last_model_stays(app):
    app.open(data="mtcars", formula="mpg ~ hp")
    for formula, says in {
        "mpg ~ wtt": "There is no column called wtt. Did you mean wt?",
        "mpg ~ wt +": "Something is missing after the +",
        "mpg ~ .^2": "56 coefficients but only 32 rows",
        "": "The formula is empty",
    }.items():
        app.type_formula(formula)
        assert says in app.text("#notices [role=alert]")
        assert app.formula == (formula or "mpg ~ hp")
        assert app.address["formula"] == "mpg ~ hp"
        assert app.table()[1][0] == "hp"
    app.type_formula("mpg ~ wtt")
    assert app.text("#notices mark") == "wtt"
    app.choose("Transform hp", "log")
    assert app.formula == "mpg ~ log(hp)"
    assert app.text("#notices p") == "What you had typed, mpg ~ wtt, was not used."


def test_log_of_zero_offers_its_remedies(app):
    app.open(data="mariokart").choose("Transform wheels", "log")
    assert "log(wheels) is undefined in 37 rows" in app.text("#notices")
    assert app.field("Transform wheels").locator(".selected").inner_text() == "x"
    app.follow("Leave out those 37 rows")
    assert (app.formula, app.text("#rows-used")) == ("total_pr ~ log(wheels) + cond", "106 of 143")


def test_a_filter_that_leaves_no_rows(app):
    app.open().enter("Rows", "displ > 100")
    assert "No rows are left" in app.text("#notices")
    assert app.text("#rows-used") == "234 of 234"


@pytest.mark.parametrize(
    ("address", "says"),
    [
        ("formula=drv~displ", "The response drv is text"),
        ("view=fitt", "There is no view called fitt"),
        ("formla=hwy~cty", "Did you mean formula?"),
        ("se=HC9&band=wide", "classical, HC3 or CR2"),
        ("band=wide", "band=wide"),
        ("exclude=3,x", "not a list like"),
        ("exclude=999", "the table has 234 rows"),
        ("formula=%E0%A4%A&&=&%", "has no meaning here"),
        ("step=drop(x)", "is not a step"),
    ],
)
def test_a_mangled_address(app, address, says):
    app.open(address)
    assert says in app.text("#notices")
    assert app.table()[0][0] == "(Intercept)"


@pytest.mark.parametrize(
    ("data", "says"),
    [("mtcar", "Did you mean mtcars?"), ("../../etc/passwd", "There is no data set called"), ("upload-0", "upload")],
)
def test_a_link_to_no_table_shows_no_numbers(app, data, says):
    app.open(data=data, formula="sales ~ price")
    assert says in app.text("#unopened")
    assert app.page.locator("#coefficients, #rows-used, [data-action=export]").count() == 0
    assert app.pick("Data", "Motor Trend cars (mtcars)").text("#rows-used") == "32 of 32"


def test_slow_work_shows_progress_and_a_lost_server_is_reported(app):
    held = []
    app.open().page.route("**/_dash-update-component*", lambda route: held.append(route))
    app.field("Effects").get_by_text("Interaction").click(force=True)
    app.page.wait_for_timeout(900)
    assert app.page.evaluate("getComputedStyle(document.getElementById('view'), '::before').visibility") == "visible"
    assert app.page.locator("#view .js-plotly-plot").count() == 4
    held[0].abort()
    assert "The server did not answer" in app.text("#offline")
    app.errors.clear()
