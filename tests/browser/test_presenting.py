"""Activities and lessons, as a lecturer works them at a projector."""

import pytest
from playwright.sync_api import expect

from slopewise.lessons.files import all_lessons
from slopewise.state import State
from slopewise.views.shell.lesson import LessonPosition
from tests.browser.harness import running
from tests.browser.test_classroom import drag, live

OWN = """title = "Own"
[[step]]
state = { data = "mtcars" }
text = "The whole view."
question = "Falling?"
choices = ["Yes", "No"]
correct = "Yes"
answer = "It falls."
[[step]]
state = { data = "mpg", formula = "hwy ~ displ + class + manufacturer" }
cards = ["estimates", "residuals"]
text = "A long table on the left."
"""


@pytest.fixture
def projector(visitor):
    return visitor(width=1280, height=720)


def at_step(app, lesson, number):
    state = LessonPosition(all_lessons()[lesson], number, 1).state(State.of({"present": 1}))
    return app.go(**dict(state.items))


def until_live(app, name, value):
    expect(app.page.locator(f"#live-{name}")).to_have_text(value, timeout=30_000)


def test_each_activity_is_alive_in_presenter_mode(projector):
    app = projector.open(data="mtcars")

    def activity(key):
        app.go(data="mtcars", formula="mpg ~ wt + hp", view="hands-on", activity=key, present=1)
        assert app.text("#header .place") == "1 / 1"
        return app

    until_live(activity("line"), "slope", "0.00")
    assert "This fits one predictor: mpg ~ wt." in app.text()
    drag(app, 1, -60)
    app.page.mouse.up()
    assert live(app, "slope") < 0
    until_live(app.settle().press("Least squares"), "slope", "−5.34")
    app.page.wait_for_url("**line=37.28**")

    until_live(activity("squares"), "share", "0.00")
    until_live(app.press("Shrink"), "share", "0.753")
    app.page.wait_for_url("**squares=1**")

    until_live(activity("point"), "slope", "−5.34")
    drag(app, 0, 150)
    app.page.mouse.up()
    assert live(app, "slope") > -5
    app.page.wait_for_url("**point=row16,**")

    activity("noise").enter("Columns of noise", 3)
    assert [len(app.figure(key)["data"][0]["y"]) for key in ("noise-fit", "noise-error")] == [4, 4]

    assert "real" in activity("line-up").follow("3").page.locator('[data-chart="line-up"]').text_content()


def test_a_moved_point_belongs_to_its_row_and_its_model(app):
    cars = {"data": "mtcars", "view": "hands-on"}
    until_live(app.open(**cars, activity="point", point="row4,6,30", exclude="1-2"), "across", "6.00")
    moved = app.page.locator(".sandbox .gone").bounding_box()
    app.press("Put it back").page.wait_for_url("**point=row4,3.215,21.4**")
    assert app.page.locator(".sandbox .knob").bounding_box() == pytest.approx(moved, abs=2)
    until_live(app.go(**cars, activity="point", point="row4,6,30", exclude="4"), "across", "5.42")

    until_live(app.go(**cars, activity="point", point="row4,6,30"), "across", "6.00")
    until_live(app.type_formula("mpg ~ hp"), "across", "335")
    assert live(app, "slope") == live(app, "first-slope")
    # Swapping the axes leaves the sum of products as it was.
    until_live(app.go(**cars, line="30,-2"), "slope", "−2.00")
    until_live(app.type_formula("wt ~ mpg"), "slope", "0.00")
    assert live(app, "intercept") == 3.22


def test_a_step_without_cards_goes_through_the_slides_and_a_left_card_turns_its_pages(visitor, tmp_path):
    (tmp_path / "own.toml").write_text(OWN)
    with running(tmp_path, tmp_path / "own.toml") as address:
        app = visitor(address, 1280, 720).open(lesson="own", present=1)

        def press(key):
            app.page.keyboard.press(key)
            return app.settle()

        def stages():
            return {trace["meta"] for trace in app.figure("model")["data"]}

        assert stages() == {"points"}
        assert "Right." in press("PageDown").follow("Yes").text("#lesson")
        assert "line" in stages()
        press("PageDown")
        assert app.page.locator("#findings").is_visible()
        for _ in range(20):
            if press("PageDown").address["at"] == "2":
                break

        def first_row():
            return app.page.locator("#coefficients tbody tr:visible td").first.inner_text()

        left = app.page.locator(".card.has-more").bounding_box()
        assert left["x"] < 100
        seen = [first_row()]
        app.page.mouse.click(left["x"] + left["width"] - 50, left["y"] + left["height"])
        seen.append(first_row())
        press("PageDown")
        assert first_row() not in seen or app.page.locator("#coefficients th.off-page").count()
        press("PageUp"), press("PageUp")
        assert (first_row(), app.address["at"]) == (seen[0], "2")


def test_the_bundled_slides_show_what_they_ask_for(projector):
    app = at_step(projector.open(), "residuals", 1)
    before = app.figure("model")["data"]
    assert app.follow("Simulate afresh").figure("model")["data"] != before

    assert at_step(app, "choosing", 5).formula.endswith("duration")
    app.page.wait_for_selector("#page[data-cramped]")
    assert app.page.eval_on_selector("#formula", "box => box.scrollWidth <= box.clientWidth")
    panels = at_step(app, "same-numbers", 5).page.locator('[data-chart="facets"] .nsewdrag')
    assert min(panel.bounding_box()["height"] for panel in panels.all()) > 250
