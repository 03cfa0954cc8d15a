import re

import pytest

import slopewise as sw
from slopewise.lessons.figures import filled
from slopewise.lessons.files import all_lessons, read_lesson
from slopewise.state import State
from slopewise.tables.simulated import FAULTS, simulate
from slopewise.views.shell.lesson import LessonPosition
from slopewise.views.shell.screen import open_screen
from slopewise.workspace import Workspace

WORKSPACE = Workspace()


@pytest.mark.parametrize("lesson", all_lessons().values(), ids=lambda lesson: lesson.key)
def test_each_step_finds_its_cards_and_types_no_result(lesson):
    for number, step in enumerate(lesson.steps, 1):
        for answer in ("", "shown") if step.question else ("",):
            screen = open_screen(WORKSPACE, LessonPosition(lesson, number, 1).state(State(), answer), None)
            assert not screen.refused
            assert "stage" in screen.css_classes
        assert not re.search(r"\d\.\d", re.sub(r"\{.*?\}", "", step.text + step.answer))


def test_figures_come_from_the_fit(bundled):
    def model(formula):
        return sw.fit(formula or "mpg ~ wt * hp", bundled("mtcars"))

    text = "{slope wt at lowest hp} {slope wt at highest hp} {change wt times 1.1 | log(mpg) ~ log(wt)} {rows}"
    assert filled(text, model) == "−6.77 1.11 7.7% 32"
    with pytest.raises(sw.SlopewiseError, match="Did you mean sigma"):
        filled("{sigmas}", model)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        ("title = ", "cannot be read"),
        ('title = "a"', "at least one"),
        ('title = "a"\n[[step]]\nstate = {}\ntext = "b"\nquesiton = "c"', "Did you mean question"),
        ('title = "a"\n[[step]]\nstate = {}\ntext = "b"\nchoices = ["c"]', "one of the choices"),
        ('title = "a"\n[[step]]\nstate = "data=mpg"\ntext = "b"', "table of address keys"),
    ],
)
def test_a_slip_in_a_lesson_is_named(tmp_path, content, says):
    (tmp_path / "own.toml").write_text(content)
    with pytest.raises(sw.SlopewiseError, match=says):
        read_lesson(tmp_path / "own.toml", "own")


def test_simulated_faults_are_what_they_say():
    for fault, check in {"curve": "curvature", "fan": "unequal_variance", "outlier": "outliers"}.items():
        firsts = [sw.check(sw.fit("y ~ x", simulate(f"simulated-{fault}-{seed}")))[0].check for seed in range(10)]
        assert firsts.count(check) >= 8
    assert {simulate(f"simulated-quiz{number}-7").attrs["fault"] for number in range(5)} == set(FAULTS)
