"""A spelling means what its writer meant, or is refused with a remedy that does."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.formula.parser import parse
from slopewise.formula.picks import recognise
from slopewise.stats.model.fit import fit_model
from tests.reference import FOLDER, assert_close, results

DATA = pd.read_csv(FOLDER / "matrices.csv")
GENTOO_FIRST = ['relevel(species, ref = "Gentoo")', 'factor(species, levels = c("Gentoo", "Adelie", "Chinstrap"))']


def cases(kind):
    return pytest.mark.parametrize(
        "r", [case for case in results("spellings") if case["kind"] == kind], ids=lambda case: case["formula"]
    )


def refusal(*arguments, **settings):
    with pytest.raises(sw.SlopewiseError) as caught:
        sw.fit(*arguments, **settings)
    return caught.value


def assert_as_in_r(fit, r):
    assert fit.tidy().term.tolist() == r["names"]
    assert_close(fit.tidy().estimate, r["estimates"])


@cases("accepted")
def test_a_spelling_has_r_names_and_numbers_and_predicts_its_own_rows(r):
    fit = sw.fit(r["formula"], DATA)
    assert_as_in_r(fit, r)
    assert_close(fit.predict(DATA[:2]).fit, fit.fitted[:2])
    assert np.isfinite(fit.folds.held_out.rmse)


@cases("rewritten")
def test_every_suggested_rewrite_fits_the_model_that_was_meant(r):
    remedies = refusal(r["formula"], DATA).remedies
    assert remedies
    for remedy in remedies:
        assert_as_in_r(sw.fit(remedy.changes["formula"], DATA), r)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2 < wt < 4", "wt > 2 & wt < 4"),
        ("4 >= wt > 2 or am == 1", "(wt > 2 & wt <= 4) | am == 1"),
        ("not 2 < wt < 4", "wt <= 2 | wt >= 4"),
        ("wt > 2 and not am == 1", "wt > 2 & am == 0"),
        ("cyl not in [4, 6]", "cyl == 8"),
    ],
)
def test_a_filter_keeps_the_rows_that_were_meant(bundled, typed, meant):
    first, second = (sw.fit("mpg ~ wt", bundled("mtcars"), where=where).frame.positions for where in (typed, meant))
    assert first.tolist() == second.tolist()
    assert typed != "2 < wt < 4" or len(first) == 24


@pytest.mark.parametrize("response", ["log(z, base = 10)", "log(z, 3)", "log(base = 2, x = z)", "np.log(z)"])
def test_a_log_to_any_base_predicts_in_the_responses_units(response):
    spelt, plain = (sw.fit(f"{left} ~ x", DATA) for left in (response, "log(z)"))
    assert_close(spelt.predict(DATA[:5]), plain.predict(DATA[:5]).to_numpy())
    assert spelt.folds.held_out.rmse == pytest.approx(plain.folds.held_out.rmse)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [("np.log(x)", "log(x)"), ("as.factor(k)", "factor(k)"), ("scale(x, scale = FALSE)", "center(x)")],
)
def test_the_pickers_know_a_spelling_and_keep_it(typed, plain):
    pick = recognise([parse(typed)])
    assert (pick.form, str(pick)) == (recognise([parse(plain)]).form, typed)


@pytest.mark.parametrize("species", GENTOO_FIRST)
def test_a_baseline_that_the_rows_lack_is_refused_with_another(bundled, species):
    penguins, dream = bundled("penguins"), 'island == "Dream"'
    error = refusal(f"body_mass_g ~ {species}", penguins, where=dream)
    assert 'no level "Gentoo"' in error.message
    assert error.remedies[0].label == "Use Adelie as the baseline"
    fit = sw.fit(error.remedies[0].changes["formula"], penguins, where=dream)
    means = penguins[penguins.island == "Dream"].groupby("species", observed=True).body_mass_g.mean()
    assert_close(fit.tidy().estimate, [means.Adelie, means.Chinstrap - means.Adelie])


@pytest.mark.parametrize("species", GENTOO_FIRST)
def test_a_refit_on_rows_without_the_baseline_names_the_one_it_took(bundled, species):
    penguins = bundled("penguins")
    fit = sw.fit(f"body_mass_g ~ {species}", penguins).refit(np.flatnonzero(penguins.island == "Dream"))
    name = fit.tidy().term[1]
    assert name.split('"')[1] == "Adelie"
    assert name.endswith(")Chinstrap")


def test_a_category_with_one_level_has_a_button_that_removes_only_it(bundled):
    error = refusal("body_mass_g ~ bill_length_mm * species", bundled("penguins"), where='species == "Gentoo"')
    assert error.remedies[0].changes == {"formula": "body_mass_g ~ bill_length_mm"}


def test_arithmetic_on_two_numbers_offers_both_readings():
    offered = [remedy.changes["formula"] for remedy in refusal("y ~ z / x^2", DATA).remedies]
    assert offered == ["y ~ z / I(x^2)", "y ~ I(z / x^2)"]


def test_excluding_every_row_offers_to_restore_them():
    fit = sw.fit("y ~ x", DATA)
    with pytest.raises(sw.SlopewiseError, match="No rows are left") as caught:
        fit_model(fit.table, replace(fit.model, exclude=tuple(range(len(DATA)))))
    assert [(remedy.label, remedy.changes) for remedy in caught.value.remedies] == [
        ("Restore all rows", {"exclude": ""})
    ]


def test_a_pasted_call_is_not_told_that_it_lacks_a_tilde():
    assert "Write the formula alone, with nothing around it: y ~ x." in str(refusal("lm(y ~ x, data = d)", DATA))
