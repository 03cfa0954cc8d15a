from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slopewise.formula.picks import FORMS, Pick, Picks, read_picks
from slopewise.formula.terms import read_formula
from slopewise.formula.tree import Name


@given(st.dictionaries(st.sampled_from(["x", "k", "a b", "c"]), st.sampled_from(list(FORMS))), st.randoms())
def test_what_the_pickers_write_they_can_read(forms, random):
    chosen = [Pick(c, form, "z" if "baseline" in form else FORMS[form].first_setting) for c, form in forms.items()]
    picks = Picks(Name("y"), tuple(chosen)).interacting()
    picks = replace(picks, pairs=frozenset(p for p in sorted(picks.pairs, key=sorted) if random.random() < 0.6))
    assert read_picks(read_formula(str(picks))) == picks


@pytest.mark.parametrize("terms", ["a:b", "0 + a", "a * b * c", "a + log(a)", "I(a * b)", "a + I(a^2) + b + a:b"])
def test_formulas_beyond_the_pickers(terms):
    assert read_picks(read_formula(f"y ~ {terms}")) is None


def test_a_square_interacts_with_others_but_not_with_itself():
    picks = Picks(Name("y"), (Pick("a", "square"), Pick("b"), Pick("c"))).interacting()
    assert str(picks) == "y ~ (a + I(a^2) + b + c)^2 - a:I(a^2)"
