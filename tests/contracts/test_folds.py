"""Every way to divide rows keeps training and test rows apart, and all that validates or samples goes through it."""

from itertools import islice, repeat

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.checks.core.context import SAMPLE_ROWS, CheckContext
from slopewise.checks.core.fixes import held_out_error
from slopewise.errors import SlopewiseError
from slopewise.stats.compare import folds as definition
from slopewise.stats.compare.folds import FOLDS, folds_of
from slopewise.stats.compare.from_qr import FromQR
from slopewise.stats.compare.overfitting import run_trial, usual_cut
from slopewise.stats.compare.repeated_holdout import RepeatedHoldout
from slopewise.stats.compare.splits import Holdout, Pair, Wording
from slopewise.tables.values import ALL_ROWS


class Forward:
    """A toy: the rows are in time order, and each of the later parts is tested on a fit to those before it."""

    wording = Wording()

    def __init__(self, model, frame, rows):
        self.rows = np.arange(len(frame.y[rows]))

    @staticmethod
    def suits(model, frame):
        return True

    def parts(self, count):
        return tuple(np.array_split(self.rows, min(count, len(self.rows))))

    def pairs(self, count):
        return [Pair(tuple(range(test)), test) for test in range(count // 2, count)]

    def subsamples(self, count, share):
        parts = list(self.parts(count))
        return parts, repeat(np.arange(round(share * len(parts))))

    def shuffled(self, response, roots, rng):
        return np.roll(response * roots, rng.integers(1, len(response)))

    def holdout(self, share, seed):
        return self.rows < share * len(self.rows)

    def holdouts(self, count, share, repeats):
        parts = list(self.parts(count))
        size = round(share * len(parts))
        ends = range(size, len(parts))[:repeats]
        return parts, [Holdout(tuple(range(end - 1, end - size - 1, -1)), (end,)) for end in ends]

    def why_leaky(self, training):
        return "It trains on the future." if (np.diff(training.astype(int)) > 0).any() else ""

    def sample(self, size):
        return self.rows[-size:]

    def widened(self, rows):
        return np.arange(rows.min(), len(self.rows))


def drifting(count=120):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, count))
    y = 9 + x * np.linspace(0, 2, count) + rng.normal(size=count) / 2
    return pd.DataFrame({"x": x, "z": z, "y": y, "pair": np.arange(count) // 2})


def fitted(formula, data):
    """Grouped, for the entries that need it. The others take no notice."""
    return sw.fit(formula, data, cluster="pair", se="classical")


@pytest.fixture(params=[*FOLDS, Forward])
def entry(request, monkeypatch):
    monkeypatch.setattr(request.param, "suits", lambda model, frame: True)
    monkeypatch.setattr(definition, "FOLDS", [request.param])
    return request.param


@pytest.fixture
def forward(monkeypatch):
    monkeypatch.setattr(definition, "FOLDS", [Forward, *FOLDS])


def refitted_rmse(formula, data, choose=lambda fit: fit, rows=ALL_ROWS):
    """By a plain fit to each fold's training rows."""
    folds, data = folds_of(fitted(formula, data), rows), data.iloc[rows]
    parts, errors = folds.parts(10), []
    for pair in folds.pairs(len(parts)):
        training = data.iloc[np.sort(np.concatenate([parts[number] for number in pair.training]))]
        test = data.iloc[parts[pair.test]]
        errors += list(test["y"] - choose(sw.fit(formula, training)).predict(test)["fit"])
    return np.sqrt(np.mean(np.square(errors)))


@pytest.mark.parametrize("count", [7, 120])
def test_parts_cover_the_rows_and_no_fold_trains_on_its_test(entry, count):
    folds = folds_of(fitted("y ~ x", drifting(count)))
    parts = folds.parts(10)
    assert sorted(np.concatenate(parts)) == list(range(count))
    assert all(map(len, parts))
    assert all(map(np.array_equal, parts, folds_of(fitted("log(y) ~ z", drifting(count))).parts(10), strict=True))
    pairs = folds.pairs(len(parts))
    assert len({pair.test for pair in pairs}) == len(pairs) > 1
    for pair in pairs:
        assert pair.training
        assert pair.test not in pair.training
        assert folds.pairs(len(pair.training)), "nested validation has to divide it again"


def test_holdouts_and_samples_have_about_the_size_asked_for(entry):
    fit = fitted("y ~ x", drifting().assign(pair=np.arange(120) // 4))
    folds = entry(fit.model, fit.frame, ALL_ROWS)
    training, sample = folds.holdout(0.7, 1), folds.sample(40)
    assert training.mean() == pytest.approx(0.7, abs=0.1)
    assert not folds.why_leaky(training)
    assert len(sample) == pytest.approx(40, abs=10)
    assert (np.diff(sample) > 0).all()
    assert np.array_equal(folds.widened(sample), sample)
    assert {3, 50} <= set(folds.widened(np.array([50, 3])))
    parts, draws = folds.subsamples(30, 2 / 3)
    for drawn in islice(draws, 3):
        rows = np.concatenate([parts[number] for number in drawn])
        assert len(set(rows)) == len(rows) == pytest.approx(80, abs=10)


@pytest.mark.parametrize("formula", ["y ~ x + z", "log(y) ~ x + z", "y ~ 0 + z + I(center(x)^2)"])
def test_compare_select_and_the_fixes_report_the_error_of_refitting_each_fold(entry, formula):
    data = drifting()
    fit, expected = fitted(formula, data), pytest.approx(refitted_rmse(formula, data))
    assert sw.compare(fit)["cv_rmse"][0] == expected
    assert held_out_error(fit) == expected
    assert sw.select(fit, "backward", "cv").steps["cv_rmse"][0] == expected
    assert sw.select(fit, "all", "cv").path["cv_rmse"].iloc[-1] == expected


def test_the_honest_error_repeats_the_search_on_each_folds_training_rows(entry):
    data = drifting()
    luck = sw.select(fitted("y ~ x + z", data), "all", "aic").luck
    assert luck.honest_rmse == pytest.approx(
        refitted_rmse("y ~ x + z", data, lambda f: sw.select(f, "all", "aic").best)
    )


def test_the_ladder_is_validated_within_its_training_rows(entry):
    data = drifting()
    fit = fitted("y ~ x", data)
    training = folds_of(fit).holdout(0.7, 1)
    trial = run_trial(fit, "x", training)
    expected = refitted_rmse(trial.rungs[2].formula, data, rows=np.flatnonzero(training))
    assert trial.validation_error[2] == pytest.approx(expected)


def test_many_holdouts_differ_and_each_is_a_fair_test(entry):
    fit = fitted("y ~ x", drifting())
    parts, splits = folds_of(fit).holdouts(20, 0.7, 5)
    assert 1 < len({split.test for split in splits}) == len(splits) <= 5
    for split in splits:
        assert sum(len(parts[number]) for number in split.training) == pytest.approx(84, abs=10)
        for sides in (split, split.shortened(0.3)):
            training, test = (np.concatenate([parts[number] for number in side]) for side in sides)
            assert not set(training) & set(test)
            rows = np.union1d(training, test)
            assert not folds_of(fit, rows).why_leaky(np.isin(rows, training))


@pytest.mark.parametrize("formula", ["y ~ x + z", "log(y) ~ x", "y ~ 0 + z + I(center(x)^2)"])
def test_many_splits_and_the_learning_curve_report_the_error_of_refitting_each(entry, formula):
    data = drifting()
    fit = fitted(formula, data)
    trial = run_trial(fit, "x", folds_of(fit).holdout(0.7, 1))
    splits = RepeatedHoldout.of(trial, 0.7)

    def refitted(split):
        sides = [data.iloc[np.concatenate([splits.parts[number] for number in side])] for side in split]
        alone = sw.fit(formula, sides[0])
        return [
            np.sqrt(np.mean(np.square(side["y"].to_numpy() - alone.predict(side)["fit"].to_numpy()))) for side in sides
        ]

    curve = splits.learning_curve(trial.own)
    for step, share in ((3, 0.5), (7, 1)):
        expected = np.median([refitted(split.shortened(share)) for split in splits.holdouts], axis=0)
        assert [curve.training.median[step], curve.test.median[step]] == pytest.approx(expected)
    assert splits.test_error.median[trial.own] == pytest.approx(expected[1])


def test_no_stability_measure_trains_on_the_future(forward, monkeypatch):
    leads, score = [], FromQR._errors

    def watched(training, vectors, rank, test):
        if test:
            leads.append(np.concatenate(test.parts).min() - np.concatenate(training.parts).max())
        return score(training, vectors, rank, test)

    monkeypatch.setattr(FromQR, "_errors", watched)
    luck = sw.select(sw.fit("y ~ x + z", drifting()), "forward", "cv").luck
    for measure in ("survival", "shuffled", "honest_rmse", "naive_rmse"):
        leads.clear()
        getattr(luck, measure)
        assert set(leads) == {1}, measure


def test_a_split_by_range_may_not_train_on_the_future(forward):
    fit = sw.fit("y ~ x + t", drifting().assign(t=np.arange(120.0)))
    x, t = fit.profile.numbers
    assert usual_cut(fit, x) is None
    assert usual_cut(fit, t) == 83
    with pytest.raises(SlopewiseError, match="It trains on the future"):
        run_trial(fit, "x", x.values <= 0)


def test_the_checks_sample_of_a_long_table_stays_unbroken(forward):
    context = CheckContext(sw.fit("y ~ x", drifting(SAMPLE_ROWS + 500)))
    assert np.array_equal(context.sample.frame.positions, np.arange(500, SAMPLE_ROWS + 500))
    assert np.array_equal(context.including(np.array([300])).fit.frame.positions, np.arange(300, SAMPLE_ROWS + 500))
