"""Every way to score submodels gives what fitting each one afresh gives."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.stats.compare.submodels import SUBMODELS
from slopewise.stats.selection.scope import Scope, forks

RNG = np.random.default_rng(0)
DATA = pd.DataFrame({"x": RNG.normal(size=60), "z": RNG.normal(size=60), "g": list("abc") * 20})
DATA = DATA.assign(y=9 + DATA["x"] + RNG.normal(size=60), w=RNG.uniform(0.5, 2, 60), twice=2 * DATA["x"])
GROUPED = DATA.assign(h=np.arange(60) % 7, k=np.arange(60) // 8, four=np.arange(60) // 4).eval("y = y + h / 2 + k % 3")
PARTS = np.split(np.arange(60), 3)
MODELS = [
    ("y ~ x * g + z", None),
    ("log(y) ~ x + g + z", "w"),
    ("I(y / 10) ~ x + g", "w"),
    ("y ~ 0 + g + x + z", None),
    ("y ~ x + twice + z", None),
]
RANDOM = ["(1 | h)", "(x | h)", "(1 | h) + (1 | k)", "(1 | k) + (1 | four)"]


@pytest.fixture(params=SUBMODELS)
def entry(request):
    return request.param


def refitted(scope, mask, weights):
    """RSS and rank on the first two parts, and squared errors on the third."""
    test = DATA[40:]
    if not scope.columns(mask):
        return DATA["y"][:40] @ DATA["y"][:40], 0, test["y"] @ test["y"]
    fit = sw.fit(scope.formula(mask), DATA[:40], weights=weights)
    return fit.deviance, fit.rank, ((test["y"] - fit.predict(test)["fit"]) ** 2 * test.get(weights, 1)).sum()


def suited(fits):
    return [(entry, fit) for entry in SUBMODELS for fit in fits if entry.suits(fit.model, fit.frame)]


@pytest.mark.parametrize(
    ("entry", "fit"),
    suited([sw.fit(f"log(y) ~ x + z + {random}", GROUPED, weights="w") for random in RANDOM]),
)
def test_a_mixed_models_scores_are_those_of_refitting(entry, fit):
    first, second, test = entry.of(fit).divided(PARTS)
    found = first.joined([second]).score([[0, 1, 2], [0, 2]], test)
    for scores, formula in zip(np.transpose(found), [fit.formula.text, fit.formula.with_terms("z")], strict=True):
        trained, rows = fit.refit(np.arange(40), formula=formula), GROUPED[40:]
        errors = ((rows.y - trained.predict(rows).fit) ** 2 * rows.w).sum()
        np.testing.assert_allclose(scores, [trained.deviance, trained.rank, errors], rtol=1e-4)


@pytest.mark.parametrize(("entry", "fit"), suited([sw.fit(formula, DATA, weights=w) for formula, w in MODELS]))
def test_every_score_is_that_of_refitting(entry, fit):
    scope, weights = Scope(fit), fit.model.weights
    first, second, test = entry.of(scope.fit).divided(PARTS)
    training, tree = first.joined([second]), list(forks(scope))
    assert (training.nobs, test.nobs) == (40, 20)
    expected = {mask: refitted(scope, mask, weights) for mask in tree[-1].masks.tolist()}

    def agree(errors, masks):
        np.testing.assert_allclose(np.transpose(errors), [expected[mask] for mask in masks], rtol=1e-8)

    agree(training.score_subsets(scope, tree, test), expected)
    agree(training.score([scope.columns(mask) for mask in expected if mask], test), filter(None, expected))
    for mask in expected:
        masks = [mask, *(mask ^ 1 << bit for bit in scope.movable(mask, True, True))]
        agree(training.score_moves(scope, masks, test), masks)


def test_slopes_give_the_fitted_values_of_refitting(entry):
    scope = Scope(sw.fit("y ~ x + g + z", DATA, weights="w"))
    working, masks = scope.fit.working, range(scope.everything + 1)
    fitted = entry.of(scope.fit).slopes(map(scope.columns, masks)) @ working.centred(slice(None))[:-1]
    expected = [scope.fit.refit(formula=scope.formula(mask)).fitted for mask in masks]
    np.testing.assert_allclose(fitted + working.shift[-1], expected)


def test_a_shuffle_keeps_the_responses_spread_and_loses_its_signal(entry):
    fit = sw.fit("I(y + 5 * x) ~ x", DATA)
    whole = entry.of(fit)
    shuffles = [first.joined(others) for first, *others in whole.shuffled(PARTS, 3, np.random.default_rng(0))]
    assert [each.total_ss for each in (whole, *shuffles)] == pytest.approx([60 * fit.frame.y.var()] * 4)
    unexplained = {each.score([fit.design.columns], None).rss[0] / whole.total_ss for each in shuffles}
    assert len(unexplained) == 3
    assert min(unexplained) > 0.8


def test_the_cost_grows_with_the_terms_and_the_folds(entry):
    def work(formula, every_subset, folds):
        scope = Scope(sw.fit(formula, DATA))
        return entry.of(scope.fit).search_work(scope, list(forks(scope)) if every_subset else None, folds)

    for every in (False, True):
        assert 0 < work("y ~ x", every, 0) < work("y ~ x + g + z", every, 0) < work("y ~ x + g + z", every, 10)
