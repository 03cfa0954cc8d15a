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


@dataclass(frozen=True)
class LessonPosition:
    """A step of a lesson. `draw` seeds any data that it simulates."""

    lesson: Lesson
    number: int
    draw: int

    @property
    def step(self) -> Step:
        return self.lesson.steps[self.number - 1]

    def state(self, beside: State, answer: str = "") -> State:
        """The step as its author set it, on the screen that `beside` is on."""
        settings: dict[str, Setting] = {
            key: value.replace("{draw}", str(self.draw)) if isinstance(value, str) else value
            for key, value in (self.step.state | (self.step.then if answer else {})).items()
        }
        simulates = any(step.simulates for step in self.lesson.steps)
        settings |= {"lesson": self.lesson.key, "at": self.number, "draw": self.draw if simulates else None}
        settings |= {"answer": answer, "present": beside.all("present"), "theme": beside.all("theme")}
        return State.of(settings)

    def answered(self, beside: State, answer: str) -> State:
        """With the answer given or taken back, on the slide that is in sight."""
        state = self.state(beside, answer)
        return state.changed({key: beside.all(key) for key in ("slide", "part") if state.view == beside.view})

    def moved(self, by: int) -> LessonPosition | None:
        return (
            LessonPosition(self.lesson, self.number + by, self.draw)
            if 0 < self.number + by <= len(self.lesson.steps)
            else None
        )


class Wording:
    """Fills in some of a step's texts, from its own model, whatever the reader has changed since."""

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
    def of_question(cls, context: Context, place: LessonPosition) -> Wording:
        step = place.step
        return cls(Context(context.workspace, place.state(context.state)), [step.text, step.question, *step.choices])

    def plain(self, text: str) -> str:
        return filled(text, self._fits.__getitem__)

    def written(self, text: str) -> str:
        parts = re.split(r"`([^`]*)`", self.plain(text))
        return join(*(code(part) if place % 2 else part for place, part in enumerate(parts)))


def lesson_position(lessons: dict[str, Lesson], state: State) -> LessonPosition | None:
    key = state.get("lesson")
    if not key:
        return None
    if key not in lessons:
        raise SlopewiseError(f"There is no lesson called {key[:40]}.{did_you_mean(key, lessons)}")
    number, draw = (int(text) if re.fullmatch("[0-9]{1,9}", text) else 1 for text in map(state.get, ("at", "draw")))
    return LessonPosition(lessons[key], min(max(number, 1), len(lessons[key].steps)), draw)


def moves(context: Context, place: LessonPosition) -> tuple[str, str]:
    """The addresses before and after this one. An open question is answered before moving on."""
    state, before, after = context.state, place.moved(-1), place.moved(1)
    answered = bool(state.get("answer"))
    back = place.answered(state, "") if answered else before.state(state) if before else None
    if place.step.question and not answered:
        forward = place.answered(state, SHOWN)
    else:
        forward = after.state(state) if after else state.changed({"lesson": None, "view": "lessons"})
    return back.address if back else "", forward.address


def lesson_blocks(context: Context, place: LessonPosition) -> list[Block]:
    step, state = place.step, context.state
    answer = state.get("answer") if step.question else ""
    asked = Wording.of_question(context, place)
    if answer:
        told = Wording(Context(context.workspace, place.state(state, answer)), [step.answer])
        right = answer in step.choices and asked.plain(answer) == asked.plain(step.correct)
        verdict = "" if answer == SHOWN else "Right. " if right else "Not quite. "
        says = join(strong(verdict), told.written(step.answer), told.caveat)
    else:
        says = join(asked.written(step.text), asked.caveat, " ", strong(asked.written(step.question)))
    # A slide has no heading to hold this link.
    body = Text(join(says, *(_afresh(state, place) if state.present else []), between=" "), "says")
    offered = step.choices if step.question and not answer else []
    choices = [Button(asked.written(choice), place.answered(state, choice).address) for choice in offered]
    return [
        Group("lesson", [_heading(context, place), body, Group("moves", [Buttons(choices), _steps(context, place)])])
    ]


def _afresh(state: State, place: LessonPosition) -> list[str]:
    again = LessonPosition(place.lesson, place.number, place.draw + 1).answered(state, "")
    return [link("Simulate afresh", again.address)] if place.step.simulates else []


def _heading(context: Context, place: LessonPosition) -> Block:
    state = context.state
    authored = Context(context.workspace, place.state(state, state.get("answer"))).state
    extras: list[str] = (
        [link("Reset the step", authored.address)] if authored != state.changed({"at": place.number}) else []
    )
    if not state.present:
        extras += _afresh(state, place)
    if not state.get("whole") and place.step.cards:
        extras.append(link("Show the whole view", context.href(whole=1)))
    extras.append(link("Leave", context.href(lesson=None)))
    title = join(strong(place.lesson.title), " ", quiet(f"step {place.number} of {len(place.lesson.steps)}"))
    return Group("lesson-head", [Text(title), Text(join(*extras), "extras")])


def _steps(context: Context, place: LessonPosition) -> Block:
    back, forward = moves(context, place)
    asking = place.step.question and not context.state.get("answer")
    label = "Reveal" if asking else "Next" if place.moved(1) else "Finish"
    links = [element("a", "Back", href=back, rel="prev", class_="button")] if back else []
    return Text(join(*links, element("a", label, href=forward, rel="next", class_="button primary")), "buttons")
