from slopewise.explain.numbers import number, plain, with_unit


def test_cents_are_not_made_up():
    assert with_unit(number(81.74), "$") == "$81.7"
    assert with_unit(plain(81.7), "$", exact=True) == "$81.70"


def test_values_of_four_figures_are_written_alike():
    assert list(map(plain, (1743, 5642, -2500, 12_198))) == ["1743", "5642", "−2500", "12,198"]
