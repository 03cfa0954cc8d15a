"""The panel that leads through a lesson, above the live dashboard."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from slopewise.counting import counted
from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.lessons.figures import filled, other_formulas
from slopewise.lessons.files import Lesson, Step
from slopewise.state import Setting, State
from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.blocks import Block, Button, Buttons, Group, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, element, join, link, quiet, strong

SHOWN = "shown"
"""The address's `answer` after Reveal, when the reader chose none."""


@dataclass(frozen=True)
class LessonPosition:
    """A step of a lesson. `draw` seeds any data that it simulates."""

    lesson: Lesson
    number: int
    draw: int

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.number - 1]

    def state(self, current: State, answer: str = "") -> State:
        """The step as its author set it, with the theme and presenter mode of `current`."""
        settings: dict[str, Setting] = {
            key: value.replace("{draw}", str(self.draw)) if isinstance(value, str) else value
            for key, value in (self.step.state | (self.step.then if answer else {})).items()
        }
        simulates = any(step.simulates for step in self.lesson.steps)
        settings |= {"lesson": self.lesson.key, "at": self.number, "draw": self.draw if simulates else None}
        settings |= {"answer": answer, "present": current.all("present"), "theme": current.all("theme")}
        return State.of(settings)

    def answered(self, current: State, answer: str) -> State:
        """With the answer given or taken back, on the current slide."""
        state = self.state(current, answer)
        return state.changed({key: current.all(key) for key in ("slide", "part") if state.view == current.view})

    def moved(self, by: int) -> LessonPosition | None:
        return (
            LessonPosition(self.lesson, self.number + by, self.draw)
            if 0 < self.number + by <= len(self.lesson.steps)
            else None
        )


class StepText:
    """Fills the numbers into a step's texts, from the model as authored, whatever the reader has changed since."""

    def __init__(self, authored: Context, texts: Sequence[str]) -> None:
        fits = {"": authored.fit} | {formula: authored.refit(formula=formula) for formula in other_formulas(texts)}

        def on_shared_rows() -> dict[str, Fit]:
            shared = reduce(np.intersect1d, (fit.frame.positions for fit in fits.values()))
            return {name: fit if fit.nobs == len(shared) else fit.refit(shared) for name, fit in fits.items()}

        self._fits = authored.remember(("lesson figures", tuple(fits)), on_shared_rows)
        rows = self._fits[""].nobs
        fewer = f" These figures are of the {counted(rows, 'row')} that all their models can use."
        self.caveat = fewer if rows < authored.fit.nobs else ""

    @classmethod
    def of_question(cls, context: Context, position: LessonPosition) -> StepText:
        step = position.step
        return cls(Context(context.workspace, position.state(context.state)), [step.text, step.question, *step.choices])

    def plain(self, text: str) -> str:
        return filled(text, self._fits.__getitem__)

    def html(self, text: str) -> str:
        parts = re.split(r"`([^`]*)`", self.plain(text))
        return join(*(code(part) if index % 2 else part for index, part in enumerate(parts)))


def lesson_position(lessons: dict[str, Lesson], state: State) -> LessonPosition | None:
    key = state.get("lesson")
    if not key:
        return None
    if key not in lessons:
        raise SlopewiseError(f"There is no lesson called {key[:40]}.{did_you_mean(key, lessons)}")
    number, draw = (int(text) if re.fullmatch("[0-9]{1,9}", text) else 1 for text in map(state.get, ("at", "draw")))
    return LessonPosition(lessons[key], min(max(number, 1), len(lessons[key].steps)), draw)


def back_and_forward(context: Context, position: LessonPosition) -> tuple[str, str]:
    """The addresses before and after this one. An open question is answered before moving on."""
    state, before, after = context.state, position.moved(-1), position.moved(1)
    answered = bool(state.get("answer"))
    back = position.answered(state, "") if answered else before.state(state) if before else None
    if position.step.question and not answered:
        forward = position.answered(state, SHOWN)
    else:
        forward = after.state(state) if after else state.changed({"lesson": None, "view": "lessons"})
    return back.address if back else "", forward.address


def lesson_blocks(context: Context, position: LessonPosition) -> list[Block]:
    step, state = position.step, context.state
    answer = state.get("answer") if step.question else ""
    question_text = StepText.of_question(context, position)
    if answer:
        answer_text = StepText(Context(context.workspace, position.state(state, answer)), [step.answer])
        is_right = answer in step.choices and question_text.plain(answer) == question_text.plain(step.correct)
        verdict = "" if answer == SHOWN else "Right. " if is_right else "Not quite. "
        says = join(strong(verdict), answer_text.html(step.answer), answer_text.caveat)
    else:
        says = join(question_text.html(step.text), question_text.caveat, " ", strong(question_text.html(step.question)))
    # A slide has no heading to hold this link.
    body = Text(join(says, *(_resimulate_link(state, position) if state.present else []), between=" "), "says")
    offered = step.choices if step.question and not answer else []
    choices = [Button(question_text.html(choice), position.answered(state, choice).address) for choice in offered]
    return [
        Group(
            "lesson",
            [_heading(context, position), body, Group("moves", [Buttons(choices), _navigation(context, position)])],
        )
    ]


def _resimulate_link(state: State, position: LessonPosition) -> list[str]:
    again = LessonPosition(position.lesson, position.number, position.draw + 1).answered(state, "")
    return [link("Simulate afresh", again.address)] if position.step.simulates else []


def _heading(context: Context, position: LessonPosition) -> Block:
    state = context.state
    authored = Context(context.workspace, position.state(state, state.get("answer"))).state
    extras: list[str] = (
        [link("Reset the step", authored.address)] if authored != state.changed({"at": position.number}) else []
    )
    if not state.present:
        extras += _resimulate_link(state, position)
    if not state.get("whole") and position.step.cards:
        extras.append(link("Show the whole view", context.href(whole=1)))
    extras.append(link("Leave", context.href(lesson=None)))
    title = join(strong(position.lesson.title), " ", quiet(f"step {position.number} of {len(position.lesson.steps)}"))
    return Group("lesson-head", [Text(title), Text(join(*extras), "extras")])


def _navigation(context: Context, position: LessonPosition) -> Block:
    back, forward = back_and_forward(context, position)
    asking = position.step.question and not context.state.get("answer")
    label = "Reveal" if asking else "Next" if position.moved(1) else "Finish"
    links = [element("a", "Back", href=back, rel="prev", class_="button")] if back else []
    return Text(join(*links, element("a", label, href=forward, rel="next", class_="button primary")), "buttons")
