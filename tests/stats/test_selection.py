from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slopewise as sw
from tests.reference import assert_close, results

R = results("selection")
KART = "total_pr ~ cond + duration + n_bids + start_pr + wheels"


def term_set(labels):
    return {frozenset(label.split(":")) for label in labels}


def terms_of(fit):
    return term_set(term.label for term in fit.design.terms)


def sample(seed, n=70):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("xzu"))
    data = data.assign(
        g=rng.permutation(np.resize(list("abc"), n)), h=np.resize(list("pq"), n), w=rng.integers(1, 4, n)
    )
    return data.assign(total=data["x"] + data["z"], y=3 + data["x"] * (data["g"] == "a") + rng.normal(size=n))


def noise(n, columns, seed=0):
    values = np.random.default_rng(seed).normal(size=(n, columns + 1))
    return pd.DataFrame(values, columns=["y", *(f"x{i}" for i in range(columns))])


def test_the_mario_kart_table(bundled):
    path = sw.select(sw.fit(KART, bundled("mariokart"), where="total_pr < 80")).path[1:]
    assert path["change"].tolist() == ["+ wheels", "+ cond", "+ start_pr", "+ n_bids", "+ duration"]
    assert_close(path["r_squared"], [0.6415557, 0.7165182, 0.7576731, 0.7655999, 0.7699904], atol=1e-7)
    assert_close(path["adj_r_squared"], [0.6389770, 0.7124098, 0.7523667, 0.7587058, 0.7614715], atol=1e-7)
    assert_close(path["aic"], [883.6298, 852.5476, 832.4303, 829.7409, 829.0748], atol=1e-4)
    assert_close(path["bic"], [892.4760, 864.3426, 847.1741, 847.4334, 849.7161], atol=1e-4)


@pytest.mark.parametrize("direction", ["forward", "backward", "both", "all"])
@pytest.mark.parametrize(("criterion", "count"), [("adj_r_squared", 5), ("aic", 5), ("bic", 3)])
def test_what_each_criterion_keeps(bundled, direction, criterion, count):
    best = sw.select(sw.fit(KART, bundled("mariokart"), where="total_pr < 80"), direction, criterion).best
    assert len(best.formula.terms) == count
    assert "optimistic" in str(best)


@pytest.mark.parametrize("r", [r for r in R if r["kind"] == "step"], ids=lambda r: f"{r['data']} {r['direction']}")
def test_as_step(bundled, r):
    fit = sw.fit(r["start"], bundled(r["data"]), weights=r["weights"])
    found = sw.select(fit, r["direction"], r["criterion"], candidates=r["formula"].split("~")[1], keep=r["keep"])
    assert terms_of(found.best) == term_set(r["terms"])
    assert [term_set([c[2:]]) for c in found.path["change"][1:]] == [term_set([c[2:]]) for c in r["changes"]]
    # R scores the log. Its Jacobian takes the likelihood back to the response's own scale.
    taken_back = 2 * found.best.frame.y.sum() if r["formula"].startswith("log(") else 0
    assert_close(found.path[["aic", "bic"]].iloc[-1] - taken_back, [r["aic"], r["bic"]])
    assert_close(found.best.rss, r["rss"][-1])


@pytest.mark.parametrize("r", [r for r in R if r["kind"] == "leaps"], ids=lambda r: r["data"])
def test_as_leaps(bundled, r):
    path = sw.select(sw.fit(r["formula"], bundled(r["data"])), "all").path[1:]
    assert [formula.split(" ~ ")[1] for formula in path["formula"]] == r["terms"]
    assert_close(path["adj_r_squared"], r["adj_r_squared"])


@settings(max_examples=30)
@given(
    st.integers(0, 10**6),
    st.sampled_from(
        ["x * g + h + u", "0 + x + g + h + x:g", "0 + x + z + u", "x + z + total + g", "x:g + x:h + u", "g / x + z"]
    ),
    st.sampled_from(["forward", "backward", "both", "all"]),
    st.sampled_from(["", "w"]),
)
def test_every_candidate_scores_as_if_fitted_alone(seed, terms, direction, weights):
    data = sample(seed)
    steps = sw.select(sw.fit(f"y ~ {terms}", data, weights=weights), direction, "cv").steps
    for row in steps[steps["coefficients"] > 0].drop_duplicates("formula").itertuples():
        alone = sw.fit(row.formula, data, weights=weights)
        assert row.coefficients == alone.solution.rank
        assert_close([row.aic, row.adj_r_squared], [alone.glance()["aic"], alone.glance()["adj_r_squared"]])
        assert_close(row.cv_rmse, alone.folds.held_out.rmse)


def test_all_subsets_finds_the_best_that_keeps_the_terms_under_an_interaction():
    data, terms = sample(3), ["x", "z", "g", "x:g", "z:g"]
    subsets = (chosen for size in range(6) for chosen in combinations(terms, size))
    allowed = [chosen for chosen in subsets if all(set(term.split(":")) <= set(chosen) for term in chosen)]
    best = min(
        (sw.fit("y ~ " + " + ".join(["1", *chosen]), data) for chosen in allowed), key=lambda f: f.glance()["aic"]
    )
    assert terms_of(sw.select(sw.fit("y ~ (x + z) * g", data), "all", "aic").best) == terms_of(best)


def test_one_winner_a_step_and_keeping_an_interaction_keeps_what_is_under_it():
    found = sw.select(sw.fit("y ~ z * h + x + u", sample(0)), "backward", "bic", keep=["z:h"])
    assert (found.steps.groupby("step")["chosen"].sum() == 1).all()
    assert term_set(["z", "h", "z:h"]) <= terms_of(found.best)


def test_rows_are_fixed_first(bundled):
    found = sw.select(
        sw.fit("year ~ bill_depth_mm", bundled("penguins")), "backward", "bic", candidates=["sex", "island"]
    )
    assert (found.best.formula.text, found.best.nobs) == ("year ~ 1", 333)


@pytest.mark.parametrize("direction", ["forward", "backward", "all"])
@pytest.mark.parametrize("criterion", ["adj_r_squared", "aic", "cv"])
def test_an_exact_fit_gains_no_more_terms(direction, criterion):
    data = sample(1).assign(y=lambda d: 2 * d["x"] - d["u"])
    assert sw.select(sw.fit("y ~ x + z + u + g", data), direction, criterion).best.formula.text == "y ~ x + u"


def test_a_search_leaves_a_model_through_every_row():
    assert sw.select(sw.fit("y ~ .", noise(6, 5)), "backward", "aic").best.df_residual > 0


def test_luck_exposes_a_search_through_noise():
    found = sw.select(sw.fit("y ~ .", noise(60, 25)), "forward", "aic")
    luck, shown = found.luck, found.best.glance()["r_squared"]
    assert luck.shuffled["r_squared"].min() < shown < luck.shuffled["r_squared"].max()
    assert luck.naive_rmse < found.best.frame.y.std() < luck.honest_rmse


@pytest.mark.parametrize("criterion", ["bic", "cv"])
def test_luck_leaves_a_real_term_standing(criterion):
    data = noise(200, 4).assign(y=lambda d: d["y"] + 2 * d["x2"])
    luck = sw.select(sw.fit("y ~ .", data), "all", criterion).luck
    assert luck.survival.iloc[0].tolist() == ["x2", 1, True]
    assert luck.survival["share"][1:].mean() < 0.6
    assert luck.shuffled["r_squared"].max() < 0.1


def test_the_honest_error_is_that_of_searching_each_folds_own_rows():
    data = sample(5).assign(y=lambda d: np.exp(d["y"] / 3))
    fit = sw.fit("log(y) ~ x * g + z + u", data)
    errors = []
    for rows in fit.folds.rows:
        best = sw.select(sw.fit(fit.formula.text, data.drop(rows)), "backward", "aic").best
        errors += (data["y"][rows] - best.predict(data.loc[rows])["fit"]).tolist()
    assert_close(sw.select(fit, "backward", "aic").luck.honest_rmse, np.sqrt(np.mean(np.square(errors))))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"direction": "all"}, "30 terms have 1,073,741,824 subsets"),
        ({"direction": "sideways"}, "forward, backward, both, all"),
        ({"criterion": "p"}, "adj_r_squared, aic, bic, cv"),
        ({"candidates": ["x99"]}, "no column called x99"),
        ({"keep": [3]}, "keep is a list of terms"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(sw.SlopewiseError, match=message):
        sw.select(sw.fit("y ~ .", noise(50, 30)), **options)


def test_every_step_of_a_search_on_a_long_logged_response_has_the_error_of_a_fit_of_its_own():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(90_000, 3)), columns=list("abc")).assign(w=rng.uniform(1, 2, 90_000))
    table["y"] = np.exp(0.2 * table.a + 0.1 * table.b + 0.1 * rng.normal(size=len(table)))
    search = sw.select(sw.fit("log(y) ~ a + b + c", table, weights="w"), "forward", "cv")
    assert len(search.path) > 2
    for formula, error in zip(search.path["formula"], search.path["cv_rmse"], strict=True):
        assert error == pytest.approx(sw.fit(formula, table, weights="w").folds.held_out.rmse, rel=1e-9)
