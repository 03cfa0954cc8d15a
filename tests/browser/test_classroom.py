"""Presenter mode, the hands-on activities and the lessons."""

from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe

import slopewise as sw
from slopewise.lessons.files import all_lessons
from slopewise.views import VIEWS
from tests.browser.harness import running

_FAULTS = Path(__file__).with_name("faults.js").read_text()
_TRANSITIONS_END = """() => Promise.allSettled(
  document.getAnimations().filter(each => each instanceof CSSTransition).map(each => each.finished))"""
_SERIOUS_VIOLATIONS = """async options => (await axe.run({resultTypes: ['violations'], ...options})).violations
  .filter(each => ['serious', 'critical'].includes(each.impact))
  .map(each => [each.id, each.nodes[0].html.slice(0, 160)])"""


def walk(app, least, until):
    """Press a clicker's forward key to the end, and gather the faults of each screen."""
    faults = []
    for _ in range(80):
        faults += [(app.page.url.partition("?")[2], fault) for fault in app.page.evaluate(_FAULTS, least)]
        if until():
            return faults
        app.page.keyboard.press("PageDown") if least else app.page.locator("[rel=next]").click()
        app.settle()
    raise AssertionError("It never ends.")


def at_the_end(app):
    return lambda: not app.page.locator("a[rel=next], .more-pages").count()


@pytest.mark.parametrize("lesson", all_lessons())
@pytest.mark.parametrize(("width", "height", "present"), [(1280, 720, 1), (1280, 720, 0), (390, 844, 0)])
def test_every_step_of_every_lesson(visitor, lesson, width, height, present):
    app = visitor(width=width, height=height).open(lesson=lesson, present=present)
    seen = []

    def finished():
        seen.append(app.address.get("at", "1"))
        return app.address.get("view") == "lessons"

    faults = walk(app, 24 * present, finished)
    assert [fault for fault in faults if "view=lessons" not in fault[0]] == []
    assert len(set(seen)) == len(all_lessons()[lesson].steps)


@pytest.mark.parametrize("view", [view.key for view in VIEWS])
@pytest.mark.parametrize(
    ("width", "height", "model"),
    [
        (1280, 720, {}),
        (1024, 768, {"data": "penguins", "formula": "log(body_mass_g) ~ (bill_depth_mm + species + sex)^2"}),
    ],
)
def test_presenter_mode_fits_the_screen(visitor, view, width, height, model):
    app = visitor(width=width, height=height).open(view=view, present=1, **model)
    assert walk(app, 24, at_the_end(app)) == []


def test_keys_reveal_the_points_the_line_the_residuals_and_the_verdict(visitor):
    app = visitor(width=1280, height=720).open(data="mtcars")
    stages = []
    for key in ("p", "ArrowRight", "PageDown"):
        app.page.keyboard.press(key)
        drawn = app.settle().figure("model")["data"]
        stages.append({trace["meta"] for trace in drawn})
    assert stages == [{"points"}, {"points", "line"}, {"points", "line", "residuals"}]
    assert all(trace["marker"]["size"] >= 9 for trace in drawn if "marker" in trace)
    assert all(trace["line"]["width"] >= 3 for trace in drawn if trace["mode"] == "lines" and "fill" not in trace)
    app.page.keyboard.press("ArrowRight")
    assert "to look at" in app.settle().text("#findings")
    assert app.page.locator("#rail").is_hidden()
    app.page.keyboard.press("q")
    assert "present" not in app.page.input_value("#share-link")
    app.page.keyboard.press("q")
    app.page.keyboard.press("c")
    assert app.pick("Predictors", "hp").choose("Effects", "Interaction").formula == "mpg ~ wt * hp"


def test_the_theme_follows_the_system_unless_chosen(visitor):
    app = visitor(color_scheme="dark").open()
    assert app.figure("model")["layout"]["paper_bgcolor"] == "#171d2b"
    assert app.follow("Use the light theme").figure("model")["layout"]["paper_bgcolor"] == "#ffffff"
    assert app.address == {"theme": "light"}


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_no_serious_accessibility_violation(app, theme):
    states = [{"view": view.key} for view in VIEWS]
    states += [{"lesson": "categories", "at": 2, "formula": "hwy ~ dspl"}, {"present": 1, "mark": 3}]
    found = []
    app.open(theme=theme).page.evaluate(Axe().axe_script)
    for state in states:
        app.go(theme=theme, **state).page.evaluate(_TRANSITIONS_END)
        # Apart from its own button, which every screen has, a theme changes only colours.
        rules = {} if theme == "light" or state == states[0] else {"runOnly": ["color-contrast", "link-in-text-block"]}
        found += [(state, *violation) for violation in app.page.evaluate(_SERIOUS_VIOLATIONS, rules)]
    assert found == []


def live(app, name):
    return float(app.text(f"#live-{name}").replace(",", "").replace("−", "-"))


def sandbox(app, **keys):
    app.open(view="hands-on", **keys).page.wait_for_selector(".sandbox .own", state="attached")
    return app


def drag(app, knob, up):
    box = app.page.locator(".sandbox .knob").nth(knob).bounding_box()
    app.page.mouse.move(box["x"] + 9, box["y"] + 9)
    app.page.mouse.down()
    app.page.mouse.move(box["x"] + 9, box["y"] + 9 - up, steps=5)


def test_fit_it_yourself(app):
    sandbox(app, formula="hwy ~ displ", line="50,-5")
    assert (live(app, "rss"), live(app, "least")) == (24063, 3414)
    asked = len(app.requests)
    drag(app, 1, 60)
    assert live(app, "slope") > -5
    assert len(app.requests) == asked
    app.page.mouse.up()
    app.page.wait_for_url(lambda url: "line=50,-5" not in url)
    app.settle().page.get_by_role("button", name="Ten random lines").click()
    app.page.locator(".sandbox .tried").nth(9).wait_for(state="attached")
    app.page.get_by_role("button", name="Least squares").click()
    app.page.wait_for_url("**line=35.69**")
    assert (live(app, "intercept"), live(app, "slope"), live(app, "rss")) == (35.7, -3.53, 3414)


def test_r_squared_as_a_picture(app):
    sandbox(app, formula="hwy ~ displ", activity="squares")
    assert (live(app, "total"), live(app, "share")) == (8262, 0)
    app.page.locator("[name=turn]").press("End")
    assert live(app, "share") == live(app, "r-squared") == 0.587


def test_a_moved_point_gives_what_a_refit_would(app, bundled):
    sandbox(app, data="mtcars", activity="point", point="3,6,30")
    cars = bundled("mtcars").copy()
    cars.loc[cars.index[3], ["wt", "mpg"]] = 6, 30
    fit = sw.fit("mpg ~ wt", cars)
    expected = fit.tidy()["estimate"][1], *fit.augment().iloc[3][["hat", "cooks_d"]]
    assert [live(app, name) for name in ("slope", "leverage", "cook")] == pytest.approx(expected, rel=5e-3)
    drag(app, 0, -80)
    assert live(app, "slope") < expected[0]


def test_noise_and_the_line_up(app):
    app.open(data="mtcars", view="hands-on").choose("Activity", "Add noise").enter("Columns of noise", 15)
    r_squared, adjusted = (trace["y"] for trace in app.figure("noise-fit")["data"])
    assert r_squared == sorted(r_squared)
    assert adjusted[-1] < r_squared[-1]
    assert app.figure("noise-error")["data"][1]["y"][-1] > 2 * app.figure("noise-error")["data"][0]["y"][-1]
    app.choose("Activity", "Line-up")
    assert "real" not in app.page.locator('[data-chart="line-up"]').text_content()
    assert "real" in app.follow("3").page.locator('[data-chart="line-up"]').text_content()


def test_a_lecturers_own_lesson_with_live_controls(visitor, tmp_path):
    (tmp_path / "week1.toml").write_text(
        'title = "Week 1"\n[[step]]\nstate = { data = "mtcars" }\ntext = "<b>Slope</b> {estimate wt}."\n'
        'question = "Falling?"\nchoices = ["Yes", "No"]\ncorrect = "Yes"\nanswer = "Sigma is {sigma}."\n'
    )
    with running(tmp_path, tmp_path / "week1.toml") as address:
        app = visitor(address).open().follow("Lessons")
        app.page.get_by_text("1. Week 1").click()
        assert "<b>Slope</b> −5.34." in app.settle().choose("Transform the response", "log").text("#lesson")
        assert app.formula == "log(mpg) ~ wt"
        assert "Not quite. Sigma is 3.05." in app.follow("No").text("#lesson")


def test_a_lesson_is_taught_by_keyboard_alone(visitor):
    app = visitor(width=1280, height=720).open(view="lessons")

    def tab_to(text):
        for _ in range(60):
            app.page.keyboard.press("Tab")
            if app.page.evaluate("document.activeElement.innerText").startswith(text):
                app.page.keyboard.press("Enter")
                return app.settle()
        raise AssertionError(f"Tab never reaches {text}.")

    app.page.keyboard.press("p")
    app.settle()
    tab_to("2. Reading the output")
    assert "Right." in tab_to("The slope, over").text("#lesson")
    app.page.keyboard.press("ArrowRight")
    assert app.settle().address["at"] == "2"


def test_arrow_keys_still_move_on_after_a_toggle_is_clicked(visitor):
    app = visitor(width=1280, height=720).open(present=1).choose("Effects", "Interaction")
    app.page.keyboard.press("ArrowRight")
    assert (app.settle().address["slide"], app.formula) == ("2", "hwy ~ displ * drv")
