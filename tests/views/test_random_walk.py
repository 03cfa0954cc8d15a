"""Whatever a user does, on any bundled table, the address, the controls and the numbers agree."""

import html
import random
import re

import pytest

from slopewise.formula.picks import read_picks
from slopewise.tables.bundled import catalogue
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Choice, Dropdown, Several, Switch, flatten
from slopewise.views.shell.visit import arrive
from slopewise.workspace import Workspace
from tests.fresh import fresh_fit
from tests.views.visitor import Visitor

LINK = re.compile(r"""href=['"](\?.*?)['"][ ,>)]""")


def any_change(rng, blocks):
    controls = [b for b in blocks if isinstance(b, Choice | Dropdown | Several | Switch) and not b.unavailable]
    controls = [control for control in controls if isinstance(control, Switch) or control.options]
    if not controls:
        return []
    control = rng.choice(controls)
    option = "1" if isinstance(control, Switch) else rng.choice(list(control.options))
    match control:
        case Switch():
            value = [] if control.value else [option]
        case Several() if option in control.value:
            value = [each for each in control.value if each != option]
        case Several():
            value = [*control.value, option]
        case _:
            value = option
    return [(control.key, value, control.default)]


def assert_agrees(user):
    """Refusals included: what is shown is the address's model, and text that differs from it says so."""
    state, blocks = user.workspace.completed(user.state), user.blocks
    assert "went wrong" not in f"{user.said} {[getattr(block, 'text', '') for block in blocks]}"
    if user.visit.unapplied:
        assert f"the page shows {state.formula}" in user.said
    fit, _ = fresh_fit(user.screen.address, state.formula)
    shown = user.screen.context.fit
    assert (shown.nobs, shown.formula.text) == (fit.nobs, fit.formula.text)
    values = {block.key: block.value for block in blocks if isinstance(block, Choice)}
    assert (values["effects"] == "interaction") == any(len(term) > 1 for term in fit.formula.terms)
    for pick in getattr(read_picks(fit.formula), "predictors", ()):
        assert values.get(f"form:{pick.column}") in (None, "", pick.form)
    if state.view == "fit":
        tidy, rows = fit.tidy(), user.listing("coefficients").rows
        assert shown.tidy()["term"].tolist() == tidy["term"].tolist()
        for row, t in zip(rows, tidy["statistic"], strict=True):
            assert not abs(t) < 1e4 or float(row[-2].replace("−", "-").replace(",", "")) == pytest.approx(t, abs=0.051)


@pytest.mark.parametrize("data", catalogue())
def test_random_walk(data, caplog, few_repeats):
    rng, user = random.Random(data), Visitor(Workspace(), data=data)
    history = [user.screen.address]

    def rail():
        return list(flatten(user.screen.rail))

    def any_tab():
        return user.link(view=rng.choice([view.key for view in VIEWS if view.tab]))

    def follow_any_link():
        words = " ".join(str(block) for block in user.blocks if hasattr(block, "buttons") or hasattr(block, "rows"))
        user.do(rng.choice([("link", html.unescape(href)) for href in LINK.findall(words)] or [any_tab()]))

    def go_back():
        if len(history) > 1:
            history.pop()
            user.visit = arrive(user.workspace, history[-1], user.state)

    edits = [
        lambda: user.do(*any_change(rng, user.blocks)),
        lambda: user.do(*any_change(rng, rail())),
        lambda: user.do(*any_change(rng, user.blocks[len(rail()) :])),
    ]
    journeys = [
        lambda: user.do(*any_change(rng, user.blocks), *any_change(rng, user.blocks), any_tab()),
        lambda: user.do(any_tab()),
        follow_any_link,
        go_back,
    ]
    mostly_mistakes = [
        lambda: user.do(("formula", user.state.formula + rng.choice([" +", " + nothing", " + 0"]))),
        lambda: user.do(("where", rng.choice(["nothing > 1", "", f"!is.na({user.state.formula.partition(' ~')[0]})"]))),
    ]
    moves, taken = 2 * [*edits, *journeys, *mostly_mistakes], []
    rng.shuffle(moves)
    for move in moves:
        before = user.screen.address
        move()
        assert_agrees(user)
        if user.screen.address != before:
            taken.append(move)
        if user.screen.address != history[-1]:
            history.append(user.screen.address)
    assert not caplog.text
    # A move may also come to nothing, as when it picks what is picked already.
    assert sum(move not in mostly_mistakes for move in taken) >= len(edits + journeys)
    assert any(move in edits for move in taken)
