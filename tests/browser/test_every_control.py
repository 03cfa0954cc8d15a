"""Find every control of every view and dialog, press it, and see that it does something."""

from pathlib import Path

import pytest
from playwright.sync_api import TimeoutError as NothingHappened

from slopewise.views import VIEWS
from slopewise.views.hands_on.view import ACTIVITIES
from tests.browser.harness import PUT_AWAY

FIND = Path(__file__).with_name("controls.js").read_text()
# A model with findings, a category, gaps, a pin, a step and picked rows, so that every kind of control appears.
ANALYSIS = {
    "data": "penguins",
    "step": "filter(year > 2008)",
    "formula": "body_mass_g ~ bill_depth_mm + bill_length_mm + sex",
    "pin": "body_mass_g ~ bill_depth_mm",
    "exclude": "101",
    "mark": "102",
    "point": "row105,20,3000",
    "squares": "0.5",
}
TYPED = {"Rows": "bill_depth_mm < 20", "Keep the rows where": "bill_depth_mm < 20", "": "body_mass_g ~ island"}
# All that a user can see change. A control's own value and focus are no effect, so they are left out.
SIGHT = """() => JSON.stringify([
  ...['main', '#rail', '#header', 'dialog'].map(part => document.querySelector(part)?.innerText),
  document.getElementById('page').className, document.querySelectorAll('details[open], [data-drawer]').length,
  [...document.querySelectorAll('.js-plotly-plot')].map(plot => plot.data),
  document.querySelector('.sandbox')?.innerHTML,
])"""
# Choices that go into the address, but may rightly give the same result.
QUIET = ("dropdown|Order|", "click|By|", "click|Search|")
# While these stay the same, the page shows the same screen.
PLACE = ("data", "step", "view", "activity", "lesson", "present", "slide", "part")


def press(app, name, control, patience=15_000):
    page, (kind, place, _) = app.page, name.split("|", 2)
    if kind == "download":
        with page.expect_download() as download:
            control.click()
        return Path(download.value.path()).stat().st_size > 100
    if kind == "upload":
        with page.expect_file_chooser() as chooser:
            control.click()
        return chooser.value is not None
    sight, address = page.evaluate(SIGHT), page.url
    if kind == "dropdown":
        control.click()
        page.locator(".dash-dropdown-content label:not(:has(:checked))").first.click()
        app.settle().page.keyboard.press("Escape")
    elif kind == "slider":
        at_top = control.evaluate("s => +(s.ariaValueNow ?? s.value) >= +(s.ariaValueMax ?? s.max)")
        control.press("Home" if at_top else "End")
    elif kind == "box":
        control.fill(TYPED.get(place) or str(int(float(control.input_value())) + 1))
        control.press("Enter")
    else:
        control.click()
    if app.settle().page.url != address and name.startswith(QUIET):
        return True
    page.wait_for_function(f"before => ({SIGHT})() !== before", arg=sight, timeout=patience)
    if kind != "click":
        page.wait_for_function("before => location.href !== before", arg=address, timeout=patience)
    return True


def press_all(app, keys, within, done, prepare=lambda: None):
    """Press each control of the screen that `keys` and `prepare` give.

    A redraw is dear, so a control is first tried where the last press left the screen. If it has gone, does nothing
    or is refused there, the screen is reset.
    """

    def controls(reset):
        app.page.evaluate(PUT_AWAY)
        if reset and app.page.locator("#notices [role=alert]").count():
            # A refusal leaves the address as it was, so going there again would not clear it.
            app.go(data="none")
        if reset and app.address != {key: str(value) for key, value in keys.items() if value != ""}:
            app.go(**keys)
        prepare()
        return app.page.evaluate(FIND, within)

    def place():
        return [app.address.get(key) for key in PLACE], app.page.locator("#page [role=alert]").count()

    def located(name, names):
        return app.page.locator(f'[data-press="{names.index(name)}"]')

    def works_without_reset(name):
        if place() != start or name not in (names := controls(reset=False)):
            return False
        try:
            return press(app, name, located(name, names), patience=1000) and place()[1] <= start[1]
        except NothingHappened:
            return False
        finally:
            assert "went wrong" not in app.text("#page"), name

    names, start = controls(reset=True), place()
    for name in [name for name in names if name not in done]:
        done.add(name)
        try:
            assert works_without_reset(name) or press(app, name, located(name, controls(reset=True)))
        except Exception as error:
            raise AssertionError(f"{name} did nothing at {keys}") from error
        assert "went wrong" not in app.text("#page"), name


def unfolded(app, within):
    def prepare():
        app.page.evaluate(f"document.querySelectorAll('{within} details').forEach(each => (each.open = true))")

    return prepare


SCREENS = [{"view": view.key} for view in VIEWS] + [{"view": "hands-on", "activity": a.key} for a in ACTIVITIES[1:]]


@pytest.mark.parametrize("screen", SCREENS, ids=lambda screen: "-".join(screen.values()))
def test_every_control_of_a_view_in_the_window_and_on_its_slides(app, screen):
    keys, done = ANALYSIS | screen, set()
    press_all(app.open(**keys), keys, "#view", done, unfolded(app, "#view"))
    assert done

    done, keys = set(), keys | {"present": 1, "mark": ""}
    while True:
        press_all(app, keys, "#view", done)
        address = app.go(**keys).page.locator("#header .next").get_attribute("href")
        if not address:
            break
        app.page.evaluate("address => slopewise.go(address)", address)
        keys = app.settle().address


@pytest.mark.parametrize("present", [0, 1], ids=["window", "presenter"])
def test_every_control_around_the_view(app, present):
    keys, done = ANALYSIS | {"view": "facets", "present": present, "slide": 2 * present or ""}, set()
    press_all(app.open(**keys), keys, "#header, .model-bar, #notices", done)

    def open_the_rail():
        if present:
            app.press("Controls")
        unfolded(app, "#rail")()

    press_all(app, keys, "#rail", done, open_the_rail)
    for dialog in ("QR",) if present else ("Share", "Export"):
        in_dialog = set()
        press_all(app, keys, "dialog", in_dialog, lambda d=dialog: app.press(d).page.wait_for_selector("dialog"))
        assert "click||Close" in in_dialog
    assert len(done) > 25
