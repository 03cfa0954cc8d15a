"""Rows that come in groups are held out by the group, wherever a model is tested on rows that it has not seen."""

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.checks.core.context import SAMPLE_ROWS, CheckContext
from slopewise.checks.core.fixes import held_out_error
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.compare.overfitting import run_trial, usual_cut
from slopewise.stats.compare.repeated_holdout import RepeatedHoldout

SLEEP = sw.load("sleepstudy")
PLACEBOS = [f"p{number}" for number in range(6)]


def schools(sizes, seed=0):
    """Only `x` matters. Each placebo is one value a school, and the schools differ."""
    rng = np.random.default_rng(seed)
    school = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x, noise = rng.normal(size=(2, len(school)))
    effect, *placebos = rng.normal(size=(7, len(sizes)))[:, school]
    return pd.DataFrame(
        {"school": school, "x": x, "y": x + 2 * effect + noise} | dict(zip(PLACEBOS, placebos, strict=True))
    )


def apart(groups, training, test):
    return not set(groups.iloc[training]) & set(groups.iloc[test])


def test_with_ten_groups_the_error_is_that_of_leaving_each_out():
    data = schools(range(5, 15))
    misses = [
        held["y"] - sw.fit("y ~ x + p0", data.drop(held.index)).predict(held)["fit"]
        for _, held in data.groupby("school")
    ]
    expected = pytest.approx(np.sqrt(np.mean(pd.concat(misses) ** 2)))
    grouped, plain = sw.fit("y ~ x + p0", data, cluster="school"), sw.fit("y ~ x + p0", data)
    assert held_out_error(grouped) == held_out_error(plain, grouped) == expected
    assert held_out_error(plain) != expected
    for fits in ((plain, grouped), (grouped, plain)):
        table = sw.compare(*fits)
        assert list(table["cv_rmse"]) == [expected] * 2
        assert list(table["preferred"]) == [fit is grouped for fit in fits]
        assert "which allows for the groups" in table.attrs["verdict"]
        assert any("each school are held out together" in note for note in table.attrs["notes"])


def test_one_rival_with_the_group_as_a_term_puts_all_on_folds_within_groups():
    fits = sw.fit("Reaction ~ Days", SLEEP, cluster="Subject"), sw.fit("Reaction ~ Days + Subject", SLEEP)
    table, both = sw.compare(*fits), sw.fit("Reaction ~ Days + Subject", SLEEP, cluster="Subject")
    assert all(SLEEP["Subject"].iloc[rows].is_unique and len(rows) == 18 for rows in both.folds.rows)
    assert table["cv_rmse"][1] == pytest.approx(both.folds.held_out.rmse)
    assert table["cv_rmse"][0] == pytest.approx(both.folds.of_submodels([lambda design: [0, 1]])[0].rmse)
    assert any("within each Subject" in note for note in table.attrs["notes"])


def test_rivals_with_different_groupings_are_held_out_by_the_coarser():
    data = schools([6] * 24).assign(town=lambda rows: rows["school"] // 3)
    by_school, by_town = (sw.fit("y ~ x", data, cluster=name) for name in ("school", "town"))
    assert list(sw.compare(by_school, by_town)["cv_rmse"]) == pytest.approx([by_town.folds.held_out.rmse] * 2)


def test_luck_is_judged_with_groups_intact():
    def beats_every_shuffle(seed, **grouping):
        found = sw.select(sw.fit(f"y ~ {' + '.join(PLACEBOS)}", schools([20] * 16, seed), **grouping), "all", "aic")
        return found.best.glance()["r_squared"] > found.luck.shuffled["r_squared"].max()

    assert sum(beats_every_shuffle(seed) for seed in range(20)) >= 19
    assert sum(beats_every_shuffle(seed, cluster="school") for seed in range(20)) <= 3


def test_a_real_effect_still_beats_the_shuffles():
    found = sw.select(sw.fit("Reaction ~ Days", SLEEP, cluster="Subject"))
    assert found.best.glance()["r_squared"] > 2 * found.luck.shuffled["r_squared"].max()


def test_a_shuffle_within_groups_keeps_their_means():
    folds = folds_of(sw.fit("Reaction ~ Days + Subject", SLEEP, cluster="Subject"))
    shuffled = SLEEP.assign(
        Reaction=folds.shuffled(SLEEP["Reaction"].to_numpy(), np.ones(180), np.random.default_rng(0))
    )
    before, after = (table.sort_values(["Subject", "Reaction"])["Reaction"] for table in (SLEEP, shuffled))
    np.testing.assert_allclose(before, after)
    assert abs(shuffled["Reaction"].corr(shuffled["Days"])) < 0.2


def test_no_subsample_or_split_parts_a_group():
    data = schools([1] * 30 + list(range(2, 40)))
    fit, groups = sw.fit("y ~ x + p0", data, cluster="school"), data["school"]
    parts, _ = folds_of(fit).subsamples(60, 2 / 3)
    assert sum(groups.iloc[rows].nunique() for rows in parts) == groups.nunique()
    trial = run_trial(fit, "x", folds_of(fit).holdout(0.7, 1))
    assert apart(groups, trial.training, ~trial.training)
    for within, among in ((False, groups), (True, groups[trial.training])):
        splits = RepeatedHoldout.of(trial, 0.7, within)
        assert sum(among.iloc[rows].nunique() for rows in splits.parts) == among.nunique()


def test_only_a_number_that_is_the_same_throughout_a_group_can_be_split_by_range():
    data = schools([8] * 20)
    fit = sw.fit("y ~ x + p0", data, cluster="school")
    numbers = {number.name: number for number in fit.profile.numbers}
    assert usual_cut(fit, numbers["x"]) is None
    assert (data["p0"] <= usual_cut(fit, numbers["p0"])).mean() == pytest.approx(0.7, abs=0.1)
    with pytest.raises(sw.SlopewiseError, match="one school would fall on both sides"):
        run_trial(fit, "x", numbers["x"].values <= 0)


@pytest.mark.parametrize(
    ("sizes", "said"),
    [
        ([20, 20], "2 groups are too few"),
        ([20, 20, 1], "3 groups are too few"),
        ([10] * 4, "held out together"),
        ([300, 2, 2, 1, 1, 1], "one group has most of the rows"),
        ([2] + [1] * 40, "held out together"),
    ],
)
@pytest.mark.parametrize("share", [0.2, 0.9])
def test_awkward_groups_work_everywhere(sizes, said, share):
    fit = sw.fit("y ~ x", schools(sizes), cluster="school")
    assert said in fit.folds.wording.note
    luck = sw.select(fit, "forward", "cv").luck
    trial = run_trial(fit, "x", folds_of(fit).holdout(share, 1))
    curve = RepeatedHoldout.of(trial, share).learning_curve(1)
    errors = [luck.honest_rmse, *luck.survival["share"], *luck.shuffled["r_squared"], *trial.validation_error]
    assert np.isfinite([*errors, *curve.test.median, sw.compare(fit)["cv_rmse"][0]]).all()
    assert len(curve.sizes)


def test_the_checks_sample_takes_small_groups_whole():
    data = schools([5] * 6000)
    sample = data["school"].iloc[CheckContext(sw.fit("y ~ x", data, cluster="school")).sample_rows]
    assert len(sample) == pytest.approx(SAMPLE_ROWS, abs=5)
    assert set(sample.value_counts()) == {5}


@pytest.mark.parametrize("sizes", [[3000] * 10, [12_000] + [4] * 4500, [30_000, 1], [2] + [1] * 30_000])
def test_the_checks_sample_stands_for_a_table_of_uneven_or_large_groups(sizes):
    data = schools(sizes)
    context = CheckContext(sw.fit("y ~ x", data, cluster="school"))
    sample = data["school"].iloc[context.sample_rows]
    assert len(sample) == pytest.approx(SAMPLE_ROWS, rel=0.05)
    assert (sample == 0).mean() == pytest.approx(sizes[0] / len(data), abs=0.02)
    assert context.trial(formula="y ~ x + I(x^2)").fit.nobs == len(sample)
