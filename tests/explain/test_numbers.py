import math
from copy import deepcopy

import pytest

from slopewise.explain.numbers import fixed, number, plain, with_unit
from slopewise.numerals import CONSOLE, LATEX, p_value


def test_cents_are_not_made_up():
    assert with_unit(number(81.74), "$") == "$81.7"
    assert with_unit(plain(81.7), "$", exact=True) == "$81.70"


def test_values_of_four_figures_are_written_alike():
    assert list(map(plain, (1743, 5642, -2500, 12_198))) == ["1743", "5642", "−2500", "12,198"]


@pytest.mark.parametrize(
    ("written", "screen", "console", "latex"),
    [
        (number(-12345.6), "−12,346", "-12,346", "$-$12,346"),
        (number(-1.5e-7), "−1.50e−7", "-1.50e-07", r"$-$1.50${}\times 10^{-7}$"),
        (plain(2e13, 2), "2.0e13", "2.0e+13", r"2.0${}\times 10^{13}$"),
        (fixed(-0.001, 2), "0.00", "0.00", "0.00"),
        (number(-math.inf), "−∞", "-inf", r"$-$$\infty$"),
        (p_value(0.0004), "< 0.001", "< 0.001", r"\textless{} 0.001"),
        (p_value(0.001), "0.001", "0.001", "0.001"),
        (p_value(1e-20, as_in_r=True), "< 2e−16", "< 2e-16", r"\textless{} 2${}\times 10^{-16}$"),
        (p_value(math.nan), "NA", "NA", "NA"),
    ],
)
def test_each_notation_spells_a_number_from_its_value(written, screen, console, latex):
    copied = deepcopy(written)
    assert (copied, copied.written_in(CONSOLE), copied.written_in(LATEX)) == (screen, console, latex)
