"""Addresses and control values from anywhere: the worst that may come of one is a sentence."""

import logging

import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from slopewise.state import State
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Notice, flatten
from slopewise.views.shell.edits import EDITS, edited
from slopewise.views.shell.grouped import GROUPING_EDITS
from slopewise.views.shell.screen import open_screen
from slopewise.workspace import Workspace
from tests.outcomes import Outcomes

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
# A bad value under any other key gives way to the default, with a note at most.
MAY_REFUSE = {
    *("data", "step", "formula", "where", "weights", "se", "exclude", "mark", "lesson", "new"),
    *("read.kind.cyl", "read.kind.wt", "read.sheet", "train", "upto"),
}


def addresses(keys):
    return st.dictionaries(st.sampled_from(keys), values, max_size=4)


def refusals_on(screen):
    cards = [screen.context.built(card) for card in screen.cards] if screen.context else screen.cards
    blocks = flatten([*screen.notices, *(block for card in cards for block in card.blocks)])
    assert cards
    return [block.text for block in blocks if isinstance(block, Notice) and block.refuses]


@pytest.mark.parametrize("view", [view.key for view in VIEWS])
def test_any_address_gives_a_screen(caplog, view):
    opened = []

    @seed(view)
    @settings(max_examples=20)
    @given(addresses(KEYS.split()) | addresses(sorted(set(KEYS.split()) - MAY_REFUSE)))
    @example({"to.wt": "1e308", "from.wt": "-1e308"})
    def visit(keys):
        with caplog.at_level(logging.ERROR):
            state = State.of({"data": "mtcars", "formula": "mpg ~ wt + cyl", "view": view} | keys)
            screen = open_screen(WORKSPACE, state, None)
            refusals = refusals_on(screen)
        assert not caplog.text
        assert screen.context or screen.refused
        assert MAY_REFUSE & set(keys) or not (refusals or screen.refused), refusals
        opened.append(not (refusals or screen.refused))

    visit()
    assert sum(opened) > len(opened) / 4


START = {"data": "mtcars", "formula": "mpg ~ poly(wt, 2) + cyl", "new-by": "cyl", "new-of": "mpg", "new-column": "cyl"}
# For each edit: a column and a value that it has to take, and the key and value that they give.
TAKEN = {
    "response": ("", "hp", "formula", "hp ~ poly(wt, 2) + cyl"),
    "response-form": ("", "log", "formula", "log(mpg) ~ poly(wt, 2) + cyl"),
    "predictors": ("", ["wt", "hp"], "formula", "mpg ~ poly(wt, 2) + hp"),
    "form": ("cyl", "log", "formula", "mpg ~ poly(wt, 2) + log(cyl)"),
    "more": ("cyl", "factor", "formula", "mpg ~ poly(wt, 2) + factor(cyl)"),
    "setting": ("wt", 3, "formula", "mpg ~ poly(wt, 3) + cyl"),
    "baseline": ("cyl", "6", "formula", 'mpg ~ poly(wt, 2) + relevel(factor(cyl), ref = "6")'),
    "effects": ("", "interaction", "formula", "mpg ~ poly(wt, 2) * cyl"),
    "pairs": ("", ["0"], "formula", "mpg ~ poly(wt, 2) * cyl"),
    "mark": ("lasso", [0, 1, 2], "mark", "1-3"),
    "add-filter": ("", "wt > 2", "step", "filter(wt > 2)"),
    "add-column": ("", "z = wt / 2", "step", "compute(z = wt/2)"),
    "add-summary": ("", None, "step", "summarise(sum_mpg = sum(mpg), by = c(cyl))"),
    "add-top": ("", None, "step", "top(cyl, 5)"),
    "pin": ("", None, "pin", "mpg ~ poly(wt, 2) + cyl;se=classical"),
    "grouped-by": ("", "carb", "formula", "mpg ~ wt + (1 | carb) + (1 | gear)"),
    "grouped-as": ("", "errors", "cluster", "cyl"),
    "group-slopes": ("", [], "formula", "mpg ~ wt + (1 | cyl) + (1 | gear)"),
    "and-by": ("", "am", "formula", "mpg ~ wt + (1 | cyl) + (1 | am)"),
    "nesting": ("", "nested", "formula", "mpg ~ wt + (1 | cyl/gear)"),
}
STARTS = dict.fromkeys(GROUPING_EDITS, START | {"formula": "mpg ~ wt + (1 | cyl) + (1 | gear)"})
SYNTAX_REFUSALS = (
    "has no meaning here",
    "is never closed",
    "should begin with",
    "Something is missing",
    "can be read in two ways",
    r"has no \( before it",
    "is missing before",
)
# The edits that may refuse a value, with their reasons. The rest take anything.
REFUSALS = {
    **dict.fromkeys(("response-form", "form", "more"), ("Choose a transform from the list",)),
    "setting": ("cannot be the degree or the number of intervals",),
    "baseline": ("no column",),
    "add-filter": SYNTAX_REFUSALS,
    "add-column": ("Give the new column a name", *SYNTAX_REFUSALS),
}


@pytest.mark.parametrize("kind", EDITS)
def test_a_sensible_value_of_a_control_is_taken(kind):
    column, value, key, expected = TAKEN[kind]
    assert edited(WORKSPACE, State.of(STARTS.get(kind, START)), f"{kind}:{column}", value).get(key) == expected


@pytest.mark.parametrize("kind", EDITS)
def test_any_value_of_a_control_is_taken_or_refused(kind):
    outcomes, (usual_column, usual_value, *_) = Outcomes(*REFUSALS.get(kind, ())), TAKEN[kind]

    @seed(kind)
    @settings(max_examples=25)
    @given(
        st.sampled_from(["", "wt", "cyl", "nothing"]),
        st.none() | values | st.floats() | st.integers() | st.lists(values | st.integers(), max_size=3),
    )
    @example("wt", 10**400)
    @example(usual_column, usual_value)
    def edit(column, value):
        with outcomes.attempt():
            assert edited(WORKSPACE, State.of(STARTS.get(kind, START)), f"{kind}:{column}", value).data == "mtcars"

    edit()
    assert outcomes.taken
