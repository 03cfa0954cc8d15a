"""The figures in a lesson's texts and choices."""

import re

import pytest

import slopewise as sw
from slopewise.lessons.figures import filled
from slopewise.state import State
from slopewise.views.kit.blocks import Buttons, Text, flatten
from slopewise.views.shell.screen import screen_of


def lesson_at(workspace, address="?lesson=own"):
    blocks = list(flatten(screen_of(workspace, State.from_address(address)).lesson))
    says = next(block.text for block in blocks if isinstance(block, Text) and block.tone == "says")
    return says.striptags(), next(block.buttons for block in blocks if isinstance(block, Buttons))


@pytest.mark.parametrize("order", [1, -1])
def test_two_formulas_are_scored_on_the_same_rows(own, bundled, order):
    step, other = ["body_mass_g ~ flipper_length_mm + sex", "body_mass_g ~ flipper_length_mm"][::order]
    workspace = own(f'state = {{ data = "penguins", formula = "{step}" }}\ntext = "{{aic}} {{aic | {other}}}"')
    says, _ = lesson_at(workspace)
    complete = bundled("penguins").dropna(subset="sex")
    expected = [sw.fit(formula, complete).glance()["aic"] for formula in (step, other)]
    assert [float(n.replace(",", "")) for n in re.findall(r"[\d,]+\.\d", says)] == pytest.approx(expected, abs=0.05)
    assert ("333 rows" in says) == (order == -1)


def test_a_figure_in_a_choice_is_filled_in_and_marked_by_the_model_that_was_asked_about(own):
    workspace = own(
        'state = { data = "mtcars", formula = "mpg ~ wt" }\ntext = "a"\nquestion = "b"\nanswer = "c"\n'
        'choices = ["{size wt} mpg", "{sigma} mpg"]\ncorrect = "{size wt} mpg"\nthen = { formula = "mpg ~ hp" }'
    )
    _, choices = lesson_at(workspace)
    assert [choice.label for choice in choices] == ["5.34 mpg", "3.05 mpg"]
    assert [lesson_at(workspace, choice.href)[0] for choice in choices] == ["Right. c", "Not quite. c"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{slope car weight at max horse power}", "1.11"),
        ("{slope `car weight` at highest `horse power`}", "1.11"),
        ("{slope car weight at min horse power}", "−6.77"),
        ("{estimate car weight} {estimate `car weight`} {highest `horse power`}", "−8.22 −8.22 335"),
    ],
)
def test_names_with_spaces_and_the_ends_of_a_range(bundled, text, expected):
    cars = bundled("mtcars").rename(columns={"wt": "car weight", "hp": "horse power"})
    assert filled(text, lambda _: sw.fit("mpg ~ `car weight` * `horse power`", cars)) == expected


def test_a_slope_at_the_end_of_its_own_curve(bundled):
    fit = sw.fit("mpg ~ wt + I(wt^2)", bundled("mtcars"))
    _, linear, square = fit.tidy()["estimate"]
    written = filled("{slope wt at lowest wt}", lambda _: fit).replace("−", "-")
    assert float(written) == pytest.approx(linear + 2 * square * 1.513, abs=0.01)
