"""A model has one AIC, one BIC and one cross-validated error, wherever it is shown."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import slopewise as sw
from slopewise.state import State
from slopewise.views.compare import view as compare
from slopewise.views.fit.coefficients import statistics_card
from slopewise.views.kit.blocks import Later, Listing, flatten
from slopewise.views.kit.context import Context
from slopewise.views.select import view as select
from slopewise.workspace import Workspace
from tests.reference import assert_close

SCORES = ["aic", "bic", "cv_rmse"]


def sample(n=60):
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"x": rng.uniform(1, 5, n), "z": rng.normal(size=n), "w": rng.integers(1, 4, n)})
    data["g"] = ["a", *np.resize(list("bc"), n - 1)]
    data["h"] = ["q", *rng.choice(list("prs"), n - 1)]
    # The middle one of three intervals is empty, until a fold takes the largest value.
    data["gappy"] = [*rng.uniform(0, 1, n - 1), 9]
    data["y"] = np.exp(1 + 0.3 * data.x + 0.2 * data.z + rng.normal(scale=0.3, size=n))
    return data.assign(count=np.floor(data.y / 4))


def context(**keys):
    return Context(Workspace({"rows": sample(), "cars": sw.load("mtcars")}), State.of(keys))


@pytest.mark.parametrize("direction", ["forward", "backward", "all"])
@pytest.mark.parametrize(
    ("formula", "weights"),
    [
        ("log(y) ~ x * g + z", "w"),
        ("sqrt(y) ~ 0 + x + h + z", ""),
        ("I(1/y) ~ poly(x, 2) + z", ""),
        ("I(y / 10) ~ x + z + h", "w"),
        ("scale(y) ~ x + g + h", ""),
        ("y ~ cut(x, 3) + cut(gappy, 3) + z", ""),
        ("log(y) ~ cut(x, 3) + center(z):w + g", ""),
        ("sqrt(count) ~ x + z", ""),
    ],
)
def test_select_scores_each_candidate_as_compare_does(formula, weights, direction):
    data = sample()
    found = sw.select(sw.fit(formula, data, weights=weights), direction, "cv")
    steps = found.steps[found.steps["coefficients"] > 0]
    assert all(step["cv_rmse"].is_monotonic_increasing for _, step in steps.round(8).groupby("step"))
    steps = steps.drop_duplicates("formula")
    compared = sw.compare(*(sw.fit(text, data, weights=weights) for text in steps["formula"]))
    np.testing.assert_allclose(steps[SCORES], compared[SCORES], rtol=1e-8)
    assert_close(found.luck.naive_rmse, sw.compare(found.best)["cv_rmse"][0])


def test_the_scores_are_those_of_a_lognormal_and_of_predicting_each_fold(bundled):
    cars = bundled("mtcars")
    fit = sw.fit("log(mpg) ~ wt + hp", cars)
    log_lik = stats.lognorm.logpdf(cars["mpg"], np.sqrt(fit.rss / 32), scale=np.exp(fit.fitted)).sum()
    tests = (cars.iloc[rows] for rows in fit.folds.rows)
    misses = [test["mpg"] - sw.fit(fit.formula.text, cars.drop(test.index)).predict(test)["fit"] for test in tests]
    expected = [8 - 2 * log_lik, 4 * np.log(32) - 2 * log_lik, np.sqrt((pd.concat(misses) ** 2).mean())]
    assert_close(sw.select(fit, "backward", "cv").path[SCORES].iloc[0], expected)


def test_a_search_by_cv_goes_by_the_error_in_own_units():
    """x matters to the small values, which the log magnifies, and misleads for the large ones."""
    rng = np.random.default_rng(0)
    large, x = np.arange(200) % 10 == 0, rng.normal(size=200)
    data = pd.DataFrame({"large": large, "x": x, "y": np.exp(np.where(large, 8, x) + rng.normal(scale=0.1, size=200))})
    for direction in ("forward", "backward", "all"):
        assert sw.select(sw.fit("log(y) ~ large + x", data), direction, "cv").best.formula.predictors == ("large",)
    logged = data.assign(y=np.log(data["y"]))
    assert sw.select(sw.fit("y ~ large + x", logged), "all", "cv").best.formula.predictors == ("large", "x")


def test_the_honest_error_learns_breaks_inside_each_fold():
    fit = sw.fit("log(y) ~ cut(x, 3) + z", sample())
    luck = sw.select(fit, "all", "cv", keep=["cut(x, 3)", "z"]).luck
    assert_close(luck.honest_rmse, fit.folds.held_out.rmse)


def test_luck_by_cv_finds_nothing_in_a_shuffled_log_response():
    luck = sw.select(sw.fit("log(y) ~ x + z + gappy", sample(200)), "forward", "cv").luck
    assert luck.survival.set_index("term")["share"][["x", "z"]].tolist() == [1, 1]
    assert luck.shuffled["terms"].mean() < 1


def test_fit_compare_and_select_show_the_same_numbers():
    shown = context(data="cars", formula="log(mpg) ~ wt + hp", criterion="cv", direction="both", candidate=["wt", "hp"])
    card = {s.label: s.value for b in flatten(statistics_card(shown).blocks) for s in getattr(b, "stats", ())}
    assert (card["AIC"], card["BIC"]) == ("144.5", "150.4")
    assert select.result_card(shown).blocks[1].rows[0][3:6] == ["144.5", "150.4", "2.351"]
    cards = [shown.built(card) if isinstance(card, Later) else card for card in compare.VIEW.cards(shown)]
    scores = next(b for c in cards for b in flatten(c.blocks) if isinstance(b, Listing) and b.id == "scores")
    assert all(text in "".join(scores.rows[0]) for text in ("144.5", "150.4", "2.35"))


def test_glance_and_the_summary_keep_the_aic_of_r_and_say_so(bundled):
    fit = sw.fit("log(mpg) ~ wt + hp", bundled("mtcars"))
    assert round(fit.glance()["aic"], 1) == -44.8
    assert (
        f"AIC: {fit.glance()['aic']:.2f},  BIC: {fit.glance()['bic']:.2f}  (on the scale of log(mpg), as in R)"
        in str(fit)
    )
    assert f"AIC: {sw.compare(fit)['aic'][0]:.2f}," in str(fit).splitlines()[-1]


def test_a_root_with_zeros_is_searched_by_the_aic_of_r_under_another_name():
    shown = context(data="rows", formula="sqrt(count) ~ x + z", criterion="aic")
    found = sw.select(shown.fit, "backward", "aic")
    assert found.path["aic"].isna().all()
    assert_close(found.path[found.score].iloc[0], shown.fit.glance()["aic"])
    assert "AIC of sqrt(count)" in "".join(select.result_card(shown).blocks[1].header)


@pytest.mark.parametrize("direction", ["forward", "backward", "all"])
def test_an_exact_fit_has_no_aic_in_select_either(direction):
    path = sw.select(sw.fit("y ~ x + z + w", sample().eval("y = x + z")), direction, "aic").path
    assert path["aic"][path["best"]].isna().all()


def test_too_many_predictions_to_take_back_are_refused():
    data = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (60_000, 19))).add_prefix("x")
    with pytest.raises(sw.SlopewiseError, match=r"60,000 predictions to take back to x0.*by AIC or BIC"):
        sw.select(sw.fit("log(x0) ~ .", data), "all", "cv")
