"""Units change no conclusion within the stated sizes, and beyond them a sentence names the column."""

import logging
import re

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.views.kit.blocks import Chart, Listing, Notice, Text
from slopewise.workspace import Workspace
from tests.views.test_every_screen import SCREENS
from tests.views.visitor import Visitor

pytestmark = [pytest.mark.filterwarnings("error::RuntimeWarning"), pytest.mark.usefixtures("few_repeats")]

rng = np.random.default_rng(14)
TABLE = pd.DataFrame({name: rng.uniform(1, 3, 90) for name in "xzwu"}).assign(g=list("abc") * 30)
TABLE["y"] = TABLE.x**2 + TABLE.z + (TABLE.g == "b") + TABLE.x**2 * rng.normal(0, 0.15, 90)
TABLE.loc[0, ["x", "y"]] = 5.0, 3.0
LIMITS = {"x": 99, "z": 99, "y": 98, "w": 49, "u": 99}
CORNERS = [{"x": x, "y": y, "w": w, "z": -x, "u": x} for x in (-99, 99) for y in (-98, 98) for w in (-49, 49)]
RANDOM = [{name: int(rng.integers(-most, most + 1)) for name, most in LIMITS.items()} for _ in range(12)]
# Here the squares and products of predictors, which the views propose, are within the limits too.
HALFWAY = [{"x": x, "z": x, "u": x, "y": y, "w": w} for x in (-49, 49) for y, w in ((-98, -49), (98, 49))]
SETTINGS = [{}, {"se": "HC3"}, {"weights": "w"}, {"weights": "w", "se": "HC3"}]
UNKNOWNS = re.compile(r"\bNA\b|∞|\bnan\b|\binf\b")
HUGE = 1.7e308 * rng.choice([-1, 1], 90)


def scaled(**powers):
    return TABLE.assign(**{name: TABLE[name] * float(f"1e{power}") for name, power in powers.items()})


def conclusions(table, formula, **settings):
    fit = sw.fit(formula, table, **settings)
    numbers = [fit.tidy().statistic, fit.anova().statistic[:-1], fit.augment().cooks_d, [fit.glance()["r_squared"]]]
    findings = sw.check(fit)
    assert not UNKNOWNS.findall(str([(finding.message, finding.fixes) for finding in findings]))
    verdicts = {finding.check: finding.status for finding in findings}, sw.select(fit, criterion="cv").best.formula.text
    return (
        np.concatenate(numbers),
        verdicts,
        [(finding.check, [f.label for f in finding.fixes]) for finding in findings],
    )


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
@pytest.mark.parametrize("formula", ["y ~ x * g + z", "y ~ 0 + x + z", "y ~ poly(x, 2) + scale(z)"])
def test_units_change_no_conclusion(formula, settings):
    numbers, verdicts, fixes = conclusions(TABLE, formula, **settings)
    # Each formula meets all the random units, a quarter of them under each setting.
    for powers in CORNERS + HALFWAY + RANDOM[SETTINGS.index(settings) :: len(SETTINGS)]:
        found, said, offered = conclusions(scaled(**powers), formula, **settings)
        np.testing.assert_allclose(found, numbers, rtol=1e-8, err_msg=str(powers))
        assert said == verdicts, powers
        assert offered == fixes or powers not in HALFWAY, powers


@pytest.mark.parametrize("se", ["classical", "HC3"])
@pytest.mark.parametrize("name", ["x", "y"])
def test_beyond_the_limits_the_button_gives_the_same_t(name, se):
    expected = sw.fit("y ~ x * g + z", TABLE, se=se).tidy().statistic
    for power in (-310, -200, -161, -156, -102, 101, 154, 200, 306):
        table, size = scaled(**{name: power}), "large" if power > 0 else "small"
        with pytest.raises(sw.SlopewiseError, match=f"values of {name} are too {size}.*1e-100 to 1e100") as refusal:
            sw.fit("y ~ x * g + z", table, se=se)
        (remedy,) = refusal.value.remedies
        np.testing.assert_allclose(sw.fit(remedy.changes["formula"], table, se=se).tidy().statistic, expected, 1e-8)


@pytest.mark.parametrize(
    ("formula", "powers", "sentence"),
    [
        ("y ~ x", {"w": 51}, "weights w are too large.*1e-50 to 1e50"),
        ("y ~ x", {"w": 307}, "weights w are too large"),
        ("y ~ x", {"w": -320}, "weights w are too small"),
        ("y ~ x * z", {"x": 80, "z": 80}, "x:z are too large"),
        ("y ~ x:z", {"x": 200, "z": 200}, "x:z are too large"),
        ("y ~ x:z", {"x": -200, "z": -200}, "x:z are too small"),
        ("y ~ I(x^2)", {"x": -200}, r"I\(x\^2\) are too small"),
    ],
)
def test_weights_and_products_have_limits_too(formula, powers, sentence):
    with pytest.raises(sw.SlopewiseError, match=sentence):
        sw.fit(formula, scaled(**powers), weights="w")


@pytest.mark.parametrize("formula", ["y ~ scale(x)", "y ~ poly(x, 3)", "scale(x) ~ y"])
def test_a_standardised_column_may_have_any_size(formula):
    expected = sw.fit(formula, TABLE).tidy().statistic
    for power in (-300, -161, 161, 307):
        np.testing.assert_allclose(sw.fit(formula, scaled(x=power)).tidy().statistic, expected, 1e-8)


def outline(table, caplog, **keys):
    """What each view refuses or leaves unknown, and how many charts and small p-values it has."""
    workspace, troubles, contents = Workspace({"table": table}), [], []
    for screen in SCREENS:
        with caplog.at_level(logging.ERROR):
            user = Visitor(workspace, data="table", **keys, **screen)
            blocks = user.blocks
        assert not caplog.text, (screen, caplog.text)
        words = " ".join(str(block) for block in blocks if isinstance(block, Listing | Text | Notice))
        refusals = [block.text for block in blocks if isinstance(block, Notice) and block.refuses]
        troubles.append((screen, user.said, refusals, set(UNKNOWNS.findall(words))))
        contents.append((screen, sum(isinstance(block, Chart) for block in blocks), words.count("< 0.001")))
    return troubles, contents


@pytest.mark.parametrize(
    "model",
    [
        {"formula": "y ~ x + z + g"},
        {"formula": "y ~ x * g + z", "weights": "w", "se": "HC3"},
        # Negated, or Compare would try log(y) with no intercept, which does depend on the units.
        {"formula": "I(-y) ~ 0 + x", "weights": "w"},
    ],
    ids=str,
)
def test_every_view_is_the_same_in_any_units(model, caplog):
    troubles, contents = outline(TABLE, caplog, **model)
    for powers in HALFWAY:
        assert outline(scaled(**powers), caplog, **model) == (troubles, contents), powers
    for powers in CORNERS[::3] + CORNERS[4:5]:
        assert outline(scaled(**powers), caplog, **model)[0] == troubles, powers


@pytest.mark.parametrize("powers", [{"x": -156, "y": -161}, {"x": 300, "y": 200}], ids=str)
def test_every_view_works_once_the_formula_rescales(powers, caplog):
    formula = "I(y / 1e{y}) ~ I(x / 1e{x})".format(**powers)
    assert outline(scaled(**powers), caplog, formula=formula)[0] == outline(TABLE, caplog, formula="y ~ x")[0]
    predicted = sw.fit(formula, scaled(**powers)).predict(scaled(**powers))
    np.testing.assert_allclose(predicted, sw.fit("y ~ x", TABLE).predict(TABLE))


@pytest.mark.parametrize("unused", [HUGE, HUGE * TABLE.u.div(3), TABLE.u * 1e-320])
def test_an_unused_column_of_any_size_breaks_no_view(unused, caplog):
    troubles, contents = outline(TABLE.assign(u=unused), caplog, formula="y ~ x")
    ordinary = outline(TABLE.assign(u=unused / np.abs(unused).max()), caplog, formula="y ~ x")
    assert troubles == ordinary[0]
    assert next(view for view in contents if view[0] == {"view": "check"}) in ordinary[1]
    first = Visitor(Workspace({"table": TABLE[["x", "z"]].assign(u=unused)}), data="table")
    assert first.screen.context.fit.formula.text == "z ~ x"


@pytest.mark.parametrize("power", [-99, -25, 25, 99])
def test_predict_opens_on_the_data(power):
    table = scaled(x=power)
    user = Visitor(Workspace({"table": table}), data="table", formula="y ~ x", view="predict")
    assert user.control("at.x").value == pytest.approx(table.x.median(), rel=0.05, abs=0)
    assert not user.said
