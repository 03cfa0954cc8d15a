"""Addresses and control values from anywhere: the worst that may come of one is a sentence."""

import contextlib
import logging

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from slopewise import SlopewiseError
from slopewise.state import State
from slopewise.views import VIEWS
from slopewise.views.shell.edits import EDITS, edited
from slopewise.views.shell.screen import open_screen
from slopewise.workspace import Workspace

WORKSPACE = Workspace()
KEYS = """data step formula where weights se exclude mark pin searched present slide part lesson at draw answer whole x
colour scale band by from show vary degree split train upto seed activity noise guess order predictor coefficient unused
term direction criterion candidate keep at.wt at.cyl from.wt to.wt over new add new-by new-of new-count new-column sort
page columns read.kind.cyl read.kind.wt read.sheet"""
VALUES = [
    *["0", "1", "2", "-1", "7.5", "1e308", "-1e308", "nan", "inf", "9" * 30, "1-32", "2-31", "²", "\x00", "<b>", "`"],
    *[
        "wt",
        "hp",
        "cyl",
        "mpg",
        "wt:hp",
        ".",
        "wt > 5",
        "cyl == 4",
        "mpg ~ 1",
        "hp ~ wt",
        "log(mpg) ~ factor(cyl) * wt",
    ],
    *["HC3", "range", "all", "cv", "noise", "line-up", "category", "date", "text", "residuals", "summarise", "top"],
    *["top(cyl, 1)", "filter(wt > 5.3)", "compute(z = 1)", "summarise(mpg = mean(mpg), by = cyl)", "upload-0", "mpg"],
]
values = st.sampled_from(VALUES) | st.text(max_size=4)
quiet = settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])


@quiet
@given(
    st.sampled_from([view.key for view in VIEWS]), st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=4)
)
@example("predict", {"to.wt": "1e308", "from.wt": "-1e308"})
def test_any_address_gives_a_screen(caplog, view, keys):
    caplog.clear()
    with caplog.at_level(logging.ERROR):
        screen = open_screen(
            WORKSPACE, State.of({"data": "mtcars", "formula": "mpg ~ wt + cyl", "view": view} | keys), None
        )
        assert [screen.context.built(card) for card in screen.cards] if screen.context else screen.refused
    assert not caplog.text


@quiet
@given(
    st.sampled_from(sorted(EDITS)),
    st.sampled_from(["", "wt", "cyl", "nothing"]),
    st.none() | values | st.floats() | st.integers() | st.lists(values | st.integers(), max_size=3),
)
@example("setting", "wt", 10**400)
def test_any_value_of_a_control_is_taken_or_refused(kind, column, value):
    state = State.of({"data": "mtcars", "formula": "mpg ~ poly(wt, 2) + cyl"})
    with contextlib.suppress(SlopewiseError):
        assert edited(WORKSPACE, state, f"{kind}:{column}", value).data == "mtcars"
