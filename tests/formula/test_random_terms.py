import pytest

from slopewise.errors import SlopewiseError
from slopewise.formula.editing import repicked, reshaped, written
from slopewise.formula.picks import Pick, read_picks
from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.terms import read_formula, term_label
from slopewise.formula.tree import Name


@pytest.mark.parametrize(
    ("right", "fixed", "random", "written"),
    [
        ("x + (1|g)", ["x"], ["(1 | g)"], "x + (1 | g)"),
        ("x + (x || g)", ["x"], ["(1 | g)", "(0 + x | g)"], "x + (1 | g) + (0 + x | g)"),
        ("(1|g)", [], ["(1 | g)"], "1 + (1 | g)"),
        ("(1 + x|g) + x * z", ["x", "z", "x:z"], ["(x | g)"], "x + z + x:z + (x | g)"),
        ("(x - 1|g) - 1 + x", ["x"], ["(0 + x | g)"], "0 + x + (0 + x | g)"),
        ("x + (1|B/V)", ["x"], ["(1 | V:B)", "(1 | B)"], "x + (1 | B/V)"),
        ("x + (1|a/b/c)", ["x"], ["(1 | c:b:a)", "(1 | b:a)", "(1 | a)"], "x + (1 | a/b/c)"),
        ("x + (1|a) + (1|a:b) + (1|a)", ["x"], ["(1 | a)", "(1 | a:b)"], "x + (1 | a) + (1 | a:b)"),
        ("I(a | b) + (log(x)|factor(g))", ["I(a | b)"], ["(log(x) | factor(g))"], "I(a | b) + (log(x) | factor(g))"),
    ],
)
def test_random_terms_are_read_as_lme4_reads_them(right, fixed, random, written):
    formula = read_formula(f"y ~ {right}")
    assert list(map(term_label, formula.terms)) == fixed
    assert list(map(str, formula.random)) == random
    assert formula.with_terms(formula.terms) == f"y ~ {written}"
    assert read_formula(f"y ~ {written}").random == formula.random


@pytest.mark.parametrize(
    ("right", "says", "remedy"),
    [
        ("x + (factor(x) || g)", "only numbers", "y ~ x + (factor(x) | g)"),
        ("x + 1 | g", "between brackets", None),
        (". + (1 | g)", "Name the predictors", None),
        ("x + (. | g)", "Name the predictors", None),
        ("x * (1 | g)", "can only be added", None),
        ("x - (1 | g)", "can only be added", None),
        ("x + (1 | g | h)", "can only be added", None),
        ("x + (1 | a + b)", "two that cross", None),
        ("x + (1 | 1)", "names the groups", None),
        ("x + (0 | g)", "Nothing in", None),
        ("x + (g | g)", "makes the groups", None),
        ("x + (x^2 | g)", "makes no power", "y ~ x + (I(x^2) | g)"),
        ("x + (a > 1 | b < 2)", "inside I()", "y ~ x + (I(a > 1 | b < 2))"),
        ("x + (1 | y)", "is the response", "y ~ x"),
    ],
)
def test_a_bar_that_would_mean_something_else_is_refused(right, says, remedy):
    with pytest.raises(SlopewiseError) as refusal:
        read_formula(f"y ~ {right}")
    assert says in str(refusal.value)
    assert [r.changes["formula"] for r in refusal.value.remedies] == ([remedy] if remedy else [])


def test_a_variable_that_is_removed_leaves_the_random_terms_too():
    formula = read_formula("y ~ x + z + (x | a/b)")
    assert formula.without([Name("x")]) == "y ~ z + (1 | a/b)"
    assert formula.without([Name("b")]) == "y ~ x + z + (x | a)"


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda picks: picks.interacting(), "y ~ x * z + (x | g)"),
        (lambda picks: picks.with_predictors(["x"]), "y ~ x + (x | g)"),
        (lambda picks: picks.with_predictors(["z"]), "y ~ z + (1 | g)"),
        (lambda picks: picks.with_pick(Pick("x", "log")), "y ~ log(x) + z + (log(x) | g)"),
        (lambda picks: picks.with_pick(Pick("x", "square")), "y ~ x + I(x^2) + z + (x | g)"),
        (lambda picks: picks.with_pick(Pick("x", "poly", 3.0)), "y ~ poly(x, 3) + z + (x | g)"),
    ],
)
def test_the_pickers_keep_random_terms_and_a_slope_follows_its_predictor(change, expected):
    formula = read_formula("y ~ x + (x | g) + z")
    assert repicked(formula, change(read_picks(formula))) == expected


def test_fixes_keep_random_terms():
    formula = read_formula("y ~ x + z + (x | a/b)")
    assert written(formula, [("x",)]) == "y ~ x + (x | a/b)"
    assert reshaped(formula, {}, "log(y)") == "log(y) ~ x + z + (x | a/b)"
    assert reshaped(formula, {"x": ["center(x)"]}) == "y ~ center(x) + z + (center(x) | a/b)"


def test_other_random_terms_leave_the_rest_as_typed():
    by_h = [RandomTerm((Name("h"),))]
    assert read_formula("y ~ (1 | g) + x*z - 1").with_random(by_h) == "y ~ x*z - 1 + (1 | h)"
    assert read_formula("y ~ (1 | g)").with_random([]) == "y ~ 1"
    assert read_formula("y ~ . - h", lambda: ["x", "h"]).with_random(by_h) == "y ~ x + (1 | h)"
