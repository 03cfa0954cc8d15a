"""Whatever a user clicks, and however fast, the address, the controls and the view agree.

This walks a small table, one with categories and gaps, and a large one. tests/views walks them all, without a browser.
"""

import random

import pytest

from slopewise.formula.picks import read_picks
from slopewise.state import State
from slopewise.workspace import Workspace
from tests.fresh import fresh_fit

WORKSPACE = Workspace()
TOGGLES = "#page .segments input:enabled, #page .ticks input:enabled"
LINKS = '#header nav a, main a[href^="?"]:not(.kinds a)'


def click_any(app, rng, selector, count=1):
    """No answer gets through until the last click, or what there is to click would depend on the server's speed."""
    app.page.evaluate(
        """async ([selector, draws]) => {
          const plainFetch = window.fetch, clicked = Promise.withResolvers();
          window.fetch = (...request) => plainFetch(...request).finally(() => clicked.promise);
          const found = [...document.querySelectorAll(selector)];
          for (const draw of draws) {
            found[Math.floor(draw * found.length)]?.click();
            await new Promise(done => setTimeout(done, 15));
          }
          window.fetch = plainFetch;
          clicked.resolve();
        }""",
        [selector, [rng.random() for _ in range(count)]],
    )


def pick_any(app, rng, within):
    dropdowns = app.page.locator(f"{within} button.dash-dropdown:enabled:visible")
    if dropdowns.count():
        dropdowns.nth(rng.randrange(dropdowns.count())).click()
        app.page.wait_for_selector(".dash-dropdown-content")
        click_any(app.settle(), rng, ".dash-dropdown-content input:is([type=radio], [type=checkbox])")
        app.settle().page.keyboard.press("Escape")


def assert_agrees(app):
    """Refusals included: what is drawn is the address's model, and a box that differs from it says so."""
    page = app.page
    assert "went wrong" not in app.text("#page")
    address, looks = page.evaluate("location.search"), page.get_attribute("#page", "class")
    state = WORKSPACE.completed(State.from_address(address))
    if "unapplied" in looks:
        assert f"the page shows {state.formula}" in app.text("#notices [role=alert]")
    assert app.formula == state.formula or "unapplied-formula" in looks
    assert app.field("Rows").locator("input").input_value() == state.get("where") or "unapplied-where" in looks
    fit, loaded = fresh_fit(address, state.formula)
    assert app.text("#rows-used") == f"{fit.nobs:,} of {loaded:,}"
    assert page.locator("#effects input").last.is_checked() == any(len(term) > 1 for term in fit.formula.terms)
    assert app.text("#header [aria-current]").lower() == state.view
    for pick in getattr(read_picks(fit.formula), "predictors", ()):
        checked = app.field(f"Transform {pick.column}").locator("input:checked")
        assert checked.count() == 0 or checked.get_attribute("value") == pick.form.replace("factor_baseline", "factor")
    if state.view == "fit":
        tidy, shown = fit.tidy(), app.table()
        assert [row[0] for row in shown] == tidy["term"].tolist()
        for row, t in zip(shown, tidy["statistic"], strict=True):
            assert not abs(t) < 1e4 or float(row[-2].replace("−", "-").replace(",", "")) == pytest.approx(t, abs=0.051)


@pytest.mark.parametrize("data", ["mtcars", "penguins", "diamonds"])
def test_random_walk(app, data):
    rng = random.Random(data)
    app.open(data=data)
    start = app.page.url
    edits = [
        lambda: click_any(app, rng, TOGGLES),
        lambda: pick_any(app, rng, "#rail"),
        lambda: pick_any(app, rng, "#view"),
    ]
    journeys = [
        lambda: click_any(app, rng, f"{TOGGLES}, #header nav a", count=4),
        lambda: click_any(app, rng, "#header nav a"),
        lambda: click_any(app, rng, LINKS),
        lambda: app.page.url != start and app.page.go_back(),
    ]
    mostly_mistakes = [
        lambda: app.type_formula(app.formula + rng.choice([" +", " + nothing", " + 0"])),
        lambda: app.enter("Rows", rng.choice(["nothing > 1", "", f"!is.na({app.formula.partition(' ~')[0]})"])),
    ]
    moves, taken = 2 * [*edits, *journeys, *mostly_mistakes], []
    rng.shuffle(moves)
    for move in moves:
        before = app.page.url
        move()
        assert_agrees(app.settle())
        if app.page.url != before:
            taken.append(move)
    # A move may also come to nothing, as when it picks what is picked already.
    assert sum(move not in mostly_mistakes for move in taken) >= len(edits + journeys)
    assert any(move in edits for move in taken)
