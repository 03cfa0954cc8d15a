"""Grouped rows on the page: the rail, the tables, and every view where groups say too little."""

import re

import pytest

from slopewise.export.tables import markdown_table
from slopewise.views.kit.blocks import Stats, Text
from tests.views.visitor import Visitor

SLEEP = {"data": "sleepstudy", "formula": "Reaction ~ Days"}
DUMMIES = {"data": "sleepstudy", "formula": "Reaction ~ Days + factor(Subject)", "cluster": "Subject"}
FEW = {"data": "penguins", "formula": "body_mass_g ~ flipper_length_mm * sex + bill_depth_mm", "cluster": "island"}


def texts(visitor):
    return " ".join(str(block.text) for block in visitor.blocks if isinstance(block, Text))


def test_grouping_from_the_rail_clears_the_chosen_errors_and_offers_cr2():
    visitor = Visitor(**SLEEP, se="HC3")
    assert list(visitor.control("se").options) == ["classical", "HC3"]
    visitor.do(("cluster", "Subject"))
    assert (visitor.control("se").value, visitor.state.get("se")) == ("CR2", "")
    bar = {stat.label: stat.value for block in visitor.blocks if isinstance(block, Stats) for stat in block.stats}
    assert bar["Subject groups"] == "18"
    assert visitor.listing("coefficients").rows[1][4] == "17"
    assert "| Std. error (CR2) | 95% interval | df | t | p |" in markdown_table(visitor.screen.context)
    assert visitor.do(("se", "classical")).state.get("se") == "classical"


def test_only_columns_with_repeats_are_offered():
    offered = Visitor(data="gapminder").control("cluster").options
    assert "continent" in offered and "country" not in offered


def test_a_summary_by_the_groups_ends_the_grouping_with_a_word():
    visitor = Visitor(**SLEEP, cluster="Subject")
    visitor.do(visitor.link(step="summarise(Reaction = mean(Reaction), by = Subject)"))
    assert visitor.state.steps and not visitor.state.get("cluster")
    assert "so the grouping was removed" in visitor.said


def test_rows_without_a_group_can_be_had_back():
    visitor = Visitor(data="penguins", formula="body_mass_g ~ bill_depth_mm", cluster="sex")
    (button,) = next(notice for notice in visitor.screen.notices if "missing sex" in notice.text).buttons
    assert visitor.do(("link", button.href)).screen.context.fit.nobs == 342


def test_what_rests_on_one_group_is_explained_wherever_it_is_missing():
    said = texts(Visitor(**DUMMIES))
    assert "and 15 more have no standard error" in said
    assert "No confidence interval is drawn where the mean rests on a single Subject group" in said
    assert "There is no F test, because" in said
    assert "There is no test of factor(Subject), because" in texts(Visitor(**DUMMIES, view="check"))
    assert "interval is drawn" not in texts(Visitor(**DUMMIES, band="prediction"))


def test_a_comparison_that_the_groups_cannot_test_says_so():
    visitor = Visitor(**FEW, view="compare", pin="body_mass_g ~ 1")
    assert ", because the 3 island groups are too few to test 4 coefficients together" in texts(visitor)


@pytest.mark.parametrize("view", ["fit", "check", "facets", "compare", "predict"])
@pytest.mark.parametrize("keys", [DUMMIES, FEW | {"by": "island"}], ids=["dummies", "one group a panel"])
def test_no_view_breaks_or_speaks_of_a_missing_number(keys, view):
    visitor = Visitor(**keys, view=view)
    assert visitor.screen.context and not re.search(r"\b(nan|NA)\b", texts(visitor))
