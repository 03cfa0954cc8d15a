import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slopewise as sw
from slopewise.formula.parser import parse
from slopewise.formula.terms import read_formula
from slopewise.formula.tree import Literal, Name
from tests.outcomes import Outcomes


@pytest.mark.parametrize(
    ("formula", "says", "marked"),
    [
        ("mpg ~ wtt", "no column called wtt. Did you mean wt?", "wtt"),
        ("MPG ~ wt", "Did you mean mpg?", "MPG"),
        ("mpg ~ wt +", "missing after the +", "+"),
        ("mpg ~ (wt + hp", "never closed", "("),
        ("mpg ~ wt hp", "missing before hp", "hp"),
        ("mpg = wt", "single =", "="),
        ("mpg ~ lg(wt)", "Did you mean log?", "lg(wt)"),
        ("mpg ~ wt * 2", "write I(wt * 2)", "wt * 2"),
        ("mpg ~ wt > 3", "inside I()", "wt > 3"),
        ("mpg ~ 'wt'", "Quotes make text", "'wt'"),
        ("mpg ~ poly(wt, 2.5)", "whole number", "2.5"),
        ("mpg ~ poly(am, 2)", "needs 3 different values", "poly(am, 2)"),
        ("mpg ~ sqrt(wt, 2)", "an argument too many", "sqrt(wt, 2)"),
        ("mpg ~ I(1/am)", "undefined in 19 rows, where am is 0", "1/am"),
        ("mpg ~ cut(wt, c(2, 3, 4))", "outside the intervals", "cut(wt, c(2, 3, 4))"),
        ("mpg ~ mpg + wt", "cannot also be a predictor", "mpg"),
        ("mpg ~ __import__('os')", "no meaning here", "_"),
        ("mpg ~ I(eval('1'))", "no function called eval", "eval('1')"),
    ],
)
def test_a_slip_is_named_and_marked(bundled, formula, says, marked):
    with pytest.raises(sw.SlopewiseError) as refusal:
        sw.fit(formula, bundled("mtcars"))
    span = refusal.value.span
    assert says in refusal.value.message
    assert span.text[span.start : span.end] == marked


@pytest.mark.parametrize(
    ("formula", "says"),
    [
        ("", "empty"),
        ("mpg", "needs a ~"),
        ("mpg ~ " + "wt + " * 400 + "hp", "limit is 2,000"),
        ("mpg ~ .^10", "more than 1,000 coefficients"),
        ("mpg ~ .^2", "56 coefficients but only 32 rows"),
        ("mpg ~ " + "(" * 500 + "wt" + ")" * 500, "nested"),
        ("mpg ~ I(" + "wt+" * 600 + "1)", "chains"),
    ],
)
def test_limits(bundled, formula, says):
    with pytest.raises(sw.SlopewiseError, match=says):
        sw.fit(formula, bundled("mtcars"))


def test_the_longest_sum_is_read():
    assert len(read_formula("y~" + "+".join(chr(0x4E00 + i) for i in range(990))).terms) == 990


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("species == 'Adelie'", 151),
        ("species %in% c('Adelie', \"Gentoo\") & !is.na(sex)", 265),
        ("sex != 'male'", 165),
        ("is.na(sex) | sex == “male”", 177),
        ("year %in% 2007:2008", 223),
        ("body_mass_g / 1000 > 5 && -bill_depth_mm^2 < -16^2", 19),
    ],
)
def test_filters_follow_r(bundled, where, rows):
    assert sw.fit("body_mass_g ~ 1", bundled("penguins"), where=where).nobs == rows


@pytest.mark.parametrize(
    ("where", "says"),
    [
        ("year > 3000", "No rows are left"),
        ("year", "not a condition"),
        ("species == Adelie", "in quotes"),
        ("species != 'adelie'", "Did you mean Adelie"),
        ("species > 'Adelie'", "Text has no size"),
    ],
)
def test_filter_slips(bundled, where, says):
    with pytest.raises(sw.SlopewiseError, match=says):
        sw.fit("body_mass_g ~ 1", bundled("penguins"), where=where)


@given(st.text(min_size=1, max_size=20))
def test_any_name_or_text_survives_quoting(text):
    assert parse(str(Name(text))) == Name(text)
    assert parse(str(Literal(text))) == Literal(text)


def expressions():
    atoms = st.sampled_from(["hwy", "displ", "drv", "cyl", "model", "0", "1", "2", "1e308", "Inf", "'f'", "TRUE", "."])
    operators = st.sampled_from(["+", "-", "*", "/", ":", "^", ">", "==", "&", "|", " %in% ", "~"])
    functions = st.sampled_from(
        [
            "I",
            "log",
            "exp",
            "sqrt",
            "scale",
            "center",
            "poly",
            "factor",
            "relevel",
            "cut",
            "c",
            "is.na",
            "abs",
            "",
            "-",
            "!",
        ]
    )
    return st.recursive(
        atoms,
        lambda inner: (
            st.builds("{}{}{}".format, inner, operators, inner)
            | st.builds(lambda name, parts: f"{name}({','.join(parts)})", functions, st.lists(inner, max_size=2))
        ),
        max_leaves=5,
    )


def assert_fits(mpg, formula, where):
    fit = sw.fit(formula, mpg, where=where)
    assert "Coefficients" in str(fit)
    assert len(fit.augment()) == fit.nobs
    assert len(fit.predict(mpg.loc[fit.augment().index])) == fit.nobs


def test_only_refusals_escape(bundled):
    # Most of this is nonsense, for which any reason will do.
    outcomes = Outcomes(r"\w")

    @settings(max_examples=400)
    @given(st.just("cty") | expressions(), expressions(), st.just("") | expressions())
    def fit(response, terms, where):
        with outcomes.attempt():
            assert_fits(bundled("mpg"), f"{response} ~ {terms}", where)

    fit()
    assert outcomes.share_taken > 0.01
    assert len(set(outcomes.refusals)) > 20


def sensible_model(rng):
    """A formula and a filter that are well formed, though the data may not bear them."""
    forms = "{0}|{0}|log({0})|sqrt({0})|scale({0})|center({0})|poly({0}, 2)|I({0}^2)|I(1/{0})|cut({0}, 3)|log({0} - 4)"
    numbers = [rng.choice(forms.split("|")).format(name) for name in ("hwy", "displ", "cyl")]
    first, *others = rng.sample([*numbers, "drv", "factor(year)", "relevel(fl, ref = 'r')"], rng.randint(1, 3))
    terms = first + "".join(rng.choice([" + ", " + ", " * ", ":", " / "]) + other for other in others)
    response = rng.choice(["cty", "log(cty)", "sqrt(cty)", "I(1/cty)"])
    where = rng.choice(["", "", "hwy > 18", "drv %in% c('f', '4') & !is.na(cyl)", "displ < 3 | cyl == 8"])
    return f"{response} ~ {rng.choice(['{}', '{}', '0 + {}', '({})^2']).format(terms)}", where


def test_a_well_formed_formula_fits_unless_the_data_forbid_it(bundled):
    outcomes, rng = Outcomes("undefined", "order of interactions among several terms"), random.Random(0)
    for _ in range(150):
        with outcomes.attempt():
            assert_fits(bundled("mpg"), *sensible_model(rng))
    assert outcomes.share_taken > 0.8


def test_raw_takes_the_short_spelling_of_true(bundled):
    short, long = (sw.fit(f"mpg ~ poly(wt, 2, raw = {true})", bundled("mtcars")) for true in ("T", "TRUE"))
    assert short.tidy().equals(long.tidy())
    assert sw.explain(short) == sw.explain(long)
