"""What the views choose and say for grouped rows, where it could mislead."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.explain.groups import share_text
from slopewise.figures.theme import Look, styled
from slopewise.views.kit.blocks import Chart
from slopewise.views.kit.inline import plain_text
from tests.views.grouped_tables import crossed
from tests.views.test_mixed_views import PLOTS, SLEEP, chart, text_of, visit

RATED = {"data": "crossed", "formula": "y ~ x + (1 | person) + (1 | item)"}


@pytest.mark.parametrize(("model", "by"), [(SLEEP, "Subject"), (PLOTS | {"formula": "y ~ factor(dose)"}, "dose")])
def test_facets_open_on_a_category_and_keep_the_only_slope(model, by):
    assert visit(model, view="facets").control("by").value == by


@pytest.mark.parametrize(("model", "by", "formula"), [(SLEEP, "Days", "Reaction ~ 1"), (RATED, "item", "y ~ x")])
def test_a_panel_with_one_row_of_each_group_is_fitted_without_them(model, by, formula):
    user = visit(model, view="facets", by=by)
    assert formula + "</code>" in user.screen.cards[0].title
    assert "no fit" not in text_of(user)


def test_panels_that_are_refused_for_one_reason_share_a_sentence():
    user = visit(
        PLOTS, formula="y ~ poly(dose, 3) * variety", where="dose < 0.1 | block == 'I'", view="facets", by="block"
    )
    assert text_of(user).count("no fit") == 1
    assert "II, III, IV, V and VI have no fit" in text_of(user)


def test_a_winner_that_ignores_the_groups_is_said_to():
    rng, group = np.random.default_rng(0), np.repeat(np.arange(60), 10)
    level = rng.normal(size=60)[group]
    x = level + 0.5 * rng.normal(size=600)
    data = pd.DataFrame({"y": 3 * level + rng.normal(size=600), "x": x, "school": group})
    verdict = sw.compare(sw.fit("y ~ x", data), sw.fit("y ~ x + (1 | school)", data)).attrs["verdict"]
    assert verdict.startswith("y ~ x predicts best")
    assert "takes no notice of school, so its intervals may be too narrow" in verdict


def test_a_share_reads_the_same_in_the_table_as_above_it():
    assert share_text(0.0951) == "10%"
    user = visit(RATED, formula="y ~ x + (1 | person)", weights="w")
    assert plain_text(user.listing("variances").rows[0][-1]) == share_text(user.screen.context.fit.share_between)
    assert "for a row of weight 1. The shares allow for the weights" in text_of(user)


def test_check_names_nested_groups_as_fit_does():
    assert "by variety within block" in text_of(visit(PLOTS, view="check"))


def test_the_clustering_id_is_not_offered_as_a_predictor():
    model = {"data": "crossed", "formula": "y ~ x + age + w", "view": "check"}
    assert "person tracks" in text_of(visit(model))
    assert "person tracks" not in text_of(visit(model, cluster="person"))


def test_predict_without_predictors_asks_only_for_the_groups():
    said = text_of(visit(RATED, formula="y ~ 1 + (1 | person)", view="predict"))
    assert "its prediction depends only on the group" in said
    assert "a table of new rows. Add person" in said


def test_a_forecast_names_its_levels_and_is_not_called_adjusted():
    user = visit(RATED, formula="y ~ x + age + half", view="predict")
    assert user.listing("forecasts").header[0] == "half"
    assert user.screen.cards[3].hint == "y"


def test_a_prediction_with_no_confidence_interval_has_no_more_digits_for_it():
    user = visit(PLOTS, formula="y ~ dose + block", cluster="block", view="predict")
    assert "rests on one group" in user.listing("intervals").rows[1][1]
    assert "." not in plain_text(user.listing("intervals").rows[0][1])


def test_long_names_of_groups_leave_room_for_their_effects():
    sizes = {block.key: block.size for block in visit(PLOTS).blocks if isinstance(block, Chart)}
    assert (sizes["group-effects-0"], sizes["group-effects-1"]) == ("tall", "short")


def test_the_populations_line_stands_out_on_a_projector():
    drawn = styled(chart(visit(SLEEP), "model"), Look(present=True))["data"]
    *_, thin, bold = sorted(trace["line"]["width"] for trace in drawn if trace.get("meta") == "line")
    assert bold > 1.7 * thin


def test_equations_for_a_category_are_not_said_to_be_the_clusters():
    cards = visit(PLOTS, formula="y ~ dose + variety", cluster="block").screen.cards
    assert next(card.hint for card in cards if card.title == "Fitted equation") == "One for each category"


def test_the_clusters_own_means_are_told_after_the_other_predictors():
    data = crossed().assign(y=lambda table: table.y + table.person)
    assert "rise of 1 in x" in sw.explain(sw.fit("y ~ x + factor(person)", data, cluster="person"))[0]
