import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slopewise as sw
from slopewise.formula.parser import parse
from slopewise.formula.terms import read_formula
from slopewise.formula.tree import Literal, Name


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


@settings(max_examples=500)
@given(st.just("cty") | expressions(), expressions(), st.just("") | expressions())
def test_only_refusals_escape(bundled, response, terms, where):
    with contextlib.suppress(sw.SlopewiseError):
        fit = sw.fit(f"{response} ~ {terms}", bundled("mpg"), where=where)
        assert "Coefficients" in str(fit)
        assert len(fit.augment()) == fit.nobs
        assert len(fit.predict(bundled("mpg").loc[fit.augment().index])) == fit.nobs


def test_raw_takes_the_short_spelling_of_true(bundled):
    short, long = (sw.fit(f"mpg ~ poly(wt, 2, raw = {true})", bundled("mtcars")) for true in ("T", "TRUE"))
    assert short.tidy().equals(long.tidy())
    assert sw.explain(short) == sw.explain(long)
