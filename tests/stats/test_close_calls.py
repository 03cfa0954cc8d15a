"""Rounding decides no verdict, and only rounding counts as an exact fit."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.compare.overfitting import run_trial

X = np.linspace(0, 3, 60)


def test_every_rung_that_fits_exactly_is_as_good_as_the_best():
    fit = sw.fit("y ~ x", pd.DataFrame({"x": X, "y": 1 + X / 3 + X**2 / 7}))
    trial = run_trial(fit, "x", folds_of(fit).holdout(0.7, 1))
    assert [trial.as_good_as_best(rung, trial.validation_error) for rung in range(7)] == [False, False, *[True] * 5]


@pytest.mark.parametrize("noise", [0, 1])
def test_a_huge_outlier_does_not_make_the_rest_fit_exactly(noise):
    y = 2 * X + noise * np.random.default_rng(0).normal(size=60)
    y[20] = 999_999_999
    found = next(f for f in sw.check(sw.fit("y ~ x", pd.DataFrame({"x": X, "y": y}))) if f.check == "outliers")
    assert ("would pass through every row" in found.message) == (not noise)
    assert (found.fixes[0].effect == "The rest fit exactly.") == (not noise)
