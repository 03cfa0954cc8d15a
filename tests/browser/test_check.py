"""The findings panel and the Check view."""

import re


def test_a_fix_is_a_button_and_back_undoes_it(app):
    app.open()
    assert "The relationship with displ bends." in app.text("#findings")
    assert "Cross-validated error 3.11" in app.text("#findings")
    app.follow("Add displ²", "#findings")
    assert app.formula == "hwy ~ displ + I(displ^2) + drv"
    assert "The relationship with displ bends." not in app.text("#findings")
    app.back()
    assert "The relationship with displ bends." in app.text("#findings")


def test_the_panel_shows_three_findings_at_most(app):
    app.open(data="diamonds", formula="price ~ carat + x + y + color")
    shown = app.page.locator("#findings .finding").count()
    app.page.locator("#findings .card-head a").click()
    assert shown == 3 < app.settle().page.locator("#checks .finding").count()


def test_the_plots_do_not_wait_for_the_findings(app):
    held = []
    app.page.route(
        re.compile("_dash-update-component"),
        lambda route: held.append(route) if '"later":"findings"' in route.request.post_data else route.continue_(),
    )
    app.page.goto(app.url)
    plot = app.page.wait_for_selector('[data-chart="model"] .main-svg')
    before = plot.bounding_box()
    assert app.page.locator("#findings").count() == 0
    while not held:
        app.page.wait_for_timeout(20)
    for route in held:
        route.continue_()
    assert "3 things to look at" in app.settle().text("#findings")
    assert app.page.locator('[data-chart="model"] .main-svg').first.bounding_box() == before


def test_outliers_can_be_marked_and_left_out(app):
    app.open(data="mariokart", formula="total_pr ~ wheels + cond")
    assert "Guitar Hero" in app.text("#findings")
    assert app.follow("Mark them", "#findings").address["mark"] == "20,65"
    assert app.follow("Compare without them", "#findings").address["exclude"] == "20,65"
    assert app.text("#rows-used") == "141 of 143"


def test_grouped_rows_are_shown_and_then_handled(app):
    app.open(data="sleepstudy")
    assert "Measurements with the same Subject are alike" in app.text("#findings")
    app.follow("Show me", "#findings")
    assert app.page.locator('#checks [data-chart="by-group"] .main-svg').first.is_visible()
    assert app.follow("Group by Subject", "#checks").address["cluster"] == "Subject"
    assert "Rows are grouped by Subject" in app.text("#checks")


def test_a_quiet_model_is_not_called_sound(app):
    app.open(data="anscombe", where="set == '1'")
    assert "No concern found" in app.text("#findings")
    assert "does not prove the model right" in app.text("#findings")


def test_the_check_view_lists_every_check_with_its_tables(app):
    app.open(data="mtcars", formula="mpg ~ wt + hp", view="check")
    assert app.page.locator("#checks .status").count() == 12
    assert app.page.locator("#view .js-plotly-plot").count() == 8
    assert app.table("#anova")[0] == ["wt", "1", "252.6", "37.6", "< 0.001"]
    assert app.table("#gvif")[0] == ["wt", "1", "1.77", "1.33", "1.33"]
    assert app.table("#influential")[1][:4] == ["Chrysler Imperial", "2.35", "0.19", "0.42"]
    assert not app.page.is_visible("#formal")
    app.page.get_by_text("Formal tests", exact=True).click()
    assert ["Shapiro-Wilk", "non-normal residuals", "0.9279", "", "0.034"] in app.table("#formal")
    assert app.follow("Leave out", "#influential").address["exclude"] == "17"


def test_the_pickers_choose_the_plots_and_the_order(app):
    app.open(view="check")
    app.pick("Predictor", "drv")
    assert app.figure("by-predictor")["layout"]["xaxis"]["ticktext"] == ["four-wheel", "front", "rear"]
    app.pick("Coefficient", "drvr")
    assert app.figure("added")["layout"]["xaxis"]["title"]["text"] == "drvr, given the rest"
    app.pick("Order", "The rows' own order")
    assert "Residuals run in streaks" in app.text("#checks")
    app.pick("Show", "cyl")
    app.follow("Add cyl", "#unused")
    assert app.formula == "hwy ~ displ + drv + cyl"
    assert app.address["predictor"] == "drv"


def test_a_row_of_leverage_one_is_drawn_and_listed(app):
    app.open(data="anscombe", where="set == '4'", view="check")
    assert "alone sets the coefficient of x" in app.text("#checks")
    assert app.figure("leverage")["data"][-1]["text"] == ["\xa0\xa0row 41\xa0\xa0"]
    assert app.table("#influential")[1][-1] == "Sets a coefficient alone"
