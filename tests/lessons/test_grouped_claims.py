"""What the lesson on grouped rows says, against the numbers that its slides are drawn from."""

import numpy as np
import pytest
from markupsafe import escape

import slopewise as sw
from slopewise.views.kit.blocks import Text, flatten
from tests.lessons.test_claims import WORKSPACE, Slide

SLEEP = sw.load("sleepstudy")


def slope_row(formula, **options):
    return sw.fit(formula, SLEEP, **options).tidy().iloc[1]


def texts(slide):
    return [str(block.text) for card in slide.cards for block in flatten(card.blocks) if isinstance(block, Text)]


def test_it_is_the_last_lesson():
    assert list(WORKSPACE.lessons)[-2:] == ["choosing", "groups"]


def test_people_keep_to_one_side_of_the_line():
    by_person = sw.fit("Reaction ~ Days", SLEEP).augment()["resid"].groupby(SLEEP["Subject"])
    assert list(by_person.size()) == [10] * 18
    assert (by_person.min() > 0).sum() == 1
    assert (by_person.max() < 0).sum() > 1
    assert np.corrcoef(by_person.head(-1), by_person.tail(-1))[0, 1] > 0.7
    assert "Subject" in texts(Slide("groups", "Sort the residuals by person"))[0]


def test_the_first_finding_is_the_grouping():
    assert "same Subject" in " ".join(texts(Slide("groups", "It comes first"))[:2])


def test_clustering_widens_the_interval_and_intercepts_alone_shrink_it():
    plain, clustered = slope_row("Reaction ~ Days"), slope_row("Reaction ~ Days", cluster="Subject")
    intercepts, slopes = (slope_row(f"Reaction ~ Days + ({varying} | Subject)") for varying in ("1", "Days"))
    assert clustered.estimate == pytest.approx(plain.estimate)
    assert clustered.conf_low < plain.conf_low < intercepts.conf_low
    assert (slopes.conf_low, slopes.conf_high) == pytest.approx((clustered.conf_low, clustered.conf_high), abs=1e-3)
    assert "17" in map(str, Slide("groups", "What will clustering change", answered=True).rows()[1])


def test_some_slow_nearly_twice_as_fast_and_one_not_at_all():
    fit = sw.fit("Reaction ~ Days + (Days | Subject)", SLEEP)
    ratios = 1 + np.sort(fit.group_effects().query("term == 'Days'")["estimate"]) / fit.coefficients[1]
    assert 1.8 < ratios[-2] < ratios[-1] < 2
    assert -0.05 < ratios[0] <= 0 < ratios[1]


def test_all_three_predict_a_new_person_equally_well():
    slide = Slide("groups", "all three predict equally well")
    assert [escape(row[4]).striptags() for row in slide.rows()] == ["49.4"] * 3
    assert "Model C describes the groups better" in texts(slide)[0]
