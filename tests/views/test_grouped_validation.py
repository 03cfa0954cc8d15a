"""What Compare, Select and Overfitting say and offer for grouped rows."""

import pytest

from slopewise.views.kit.blocks import Notice, Text
from tests.views.visitor import Visitor

MIXED = {"data": "sleepstudy", "formula": "Reaction ~ Days + (Days | Subject)"}


def texts(user):
    return " ".join(str(block.text) for block in user.blocks if isinstance(block, Text | Notice))


def models(user):
    return [row[0].striptags()[1:] for row in user.listing("scores").rows]


@pytest.mark.parametrize("view", ["compare", "select", "overfitting"])
@pytest.mark.parametrize(
    ("formula", "said"),
    [
        ("Reaction ~ Days", "each Subject are held out together"),
        ("Reaction ~ Days + Subject", "held out within each Subject, because a model with Subject as a term"),
    ],
)
def test_each_view_says_what_it_holds_out(view, formula, said):
    assert said in texts(Visitor(data="sleepstudy", formula=formula, cluster="Subject", view=view))


def test_a_search_goes_by_cross_validation_and_leaves_the_grouping_out():
    user = Visitor(data="sleepstudy", cluster="Subject", view="select")
    assert user.control("criterion").value == "cv"
    assert "Keeps 1 of 1" in texts(user)
    assert "take no notice of clustering" in texts(user.do(("criterion", "aic")))


def test_a_split_by_range_says_why_it_is_disabled():
    user = Visitor(data="sleepstudy", cluster="Subject", view="overfitting")
    assert "one Subject would fall on both sides" in user.control("split").unavailable


def test_compare_tells_models_apart_by_their_grouping():
    user = Visitor(data="sleepstudy", cluster="Subject", view="compare", pin="Reaction ~ Days;se=classical")
    assert ["grouped by Subject" in name for name in models(user)] == [False, True]


def test_a_mixed_models_neighbours_have_other_random_terms():
    user = Visitor(**MIXED, view="compare")
    assert models(user)[1:3] == ["Reaction ~ Days + (1 | Subject)", "Reaction ~ Days"]
    assert ["B inside A", "2", "42.1"] in [list(map(str, row[:3])) for row in user.listing("likelihood-ratios").rows]


@pytest.mark.parametrize("view", ["select", "overfitting"])
def test_a_mixed_model_is_offered_clustered_errors(view):
    user = Visitor(**MIXED, view=view)
    (refusal,) = (block for block in user.blocks if isinstance(block, Notice) and "without random terms" in block.text)
    user.do(("link", refusal.buttons[0].href))
    assert user.screen.context.model.cluster == "Subject"
    assert "each Subject are held out together" in texts(user)


def test_plain_and_mixed_pairs_each_get_their_own_test():
    user = Visitor(**MIXED, view="compare", pin=["Reaction ~ 1", "Reaction ~ Days"])
    assert [row[0] for row in user.listing("f-tests").rows] == ["A inside B"]
    assert [row[0] for row in user.listing("likelihood-ratios").rows] == ["A inside C", "B inside C"]
