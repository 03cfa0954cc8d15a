"""The panel that leads through a lesson, above the live dashboard."""

import re
from dataclasses import dataclass

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.lessons.figures import filled
from slopewise.lessons.files import Lesson, Step
from slopewise.state import Setting, State
from slopewise.stats.fit import Fit
from slopewise.views.blocks import Block, Button, Buttons, Group, Text
from slopewise.views.context import Context
from slopewise.views.inline import code, element, join, link, quiet, strong

_SHOWN = "shown"


@dataclass(frozen=True)
class Place:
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
        simulates = any("{draw}" in str(step.state) for step in self.lesson.steps)
        settings |= {"lesson": self.lesson.key, "at": self.number, "draw": self.draw if simulates else None}
        settings |= {"answer": answer, "present": beside.all("present"), "theme": beside.all("theme")}
        return State.of(settings)

    def moved(self, by: int) -> Place | None:
        return (
            Place(self.lesson, self.number + by, self.draw) if 0 < self.number + by <= len(self.lesson.steps) else None
        )


def place_of(lessons: dict[str, Lesson], state: State) -> Place | None:
    key = state.get("lesson")
    if not key:
        return None
    if key not in lessons:
        raise SlopewiseError(f"There is no lesson called {key[:40]}.{did_you_mean(key, lessons)}")
    number, draw = (int(text) if re.fullmatch("[0-9]{1,9}", text) else 1 for text in map(state.get, ("at", "draw")))
    return Place(lessons[key], min(max(number, 1), len(lessons[key].steps)), draw)


def moves(context: Context, place: Place) -> tuple[str, str]:
    """The addresses before and after this one. An open question is answered before moving on."""
    state, before, after = context.state, place.moved(-1), place.moved(1)
    answered = bool(state.get("answer"))
    back = place.state(state) if answered else before.state(state) if before else None
    if place.step.question and not answered:
        forward = place.state(state, _SHOWN)
    else:
        forward = after.state(state) if after else state.changed({"lesson": None, "view": "lessons"})
    return back.address if back else "", forward.address


def lesson_blocks(context: Context, place: Place) -> list[Block]:
    step, state = place.step, context.state
    answer = state.get("answer") if step.question else ""

    def model(formula: str) -> Fit:
        # The text is about the step's own model, whatever the reader has changed since.
        authored = Context(context.workspace, place.state(state, answer))
        return authored.refit(formula=formula) if formula else authored.fit

    def written(text: str) -> str:
        parts = re.split(r"`([^`]*)`", filled(text, model))
        return join(*(code(part) if place % 2 else part for place, part in enumerate(parts)))

    if answer:
        correct = filled(step.correct, model)
        verdict = "" if answer == _SHOWN else "Right. " if answer == correct else "Not quite. "
        body: list[Block] = [Text(join(strong(verdict), written(step.answer)), "says")]
    else:
        body = [Text(join(written(step.text), " ", strong(written(step.question))), "says")]
    asking = step.question and not answer
    choices = [Button(choice, place.state(state, choice).address) for choice in step.choices] if asking else []
    return [
        Group("lesson", [_heading(context, place), *body, Group("moves", [Buttons(choices), _steps(context, place)])])
    ]


def _heading(context: Context, place: Place) -> Block:
    state = context.state
    authored = Context(context.workspace, place.state(state, state.get("answer"))).state
    extras = [link("Reset the step", authored.address)] if authored != state.changed({"at": place.number}) else []
    if authored.get("draw"):
        extras.append(link("Simulate afresh", Place(place.lesson, place.number, place.draw + 1).state(state).address))
    if not state.get("whole") and place.step.cards:
        extras.append(link("Show the whole view", context.href(whole=1)))
    extras.append(link("Leave", context.href(lesson=None)))
    title = join(strong(place.lesson.title), " ", quiet(f"step {place.number} of {len(place.lesson.steps)}"))
    return Group("lesson-head", [Text(title), Text(join(*extras), "extras")])


def _steps(context: Context, place: Place) -> Block:
    back, forward = moves(context, place)
    asking = place.step.question and not context.state.get("answer")
    label = "Reveal" if asking else "Next" if place.moved(1) else "Finish"
    links = [element("a", "Back", href=back, rel="prev", class_="button")] if back else []
    return Text(join(*links, element("a", label, href=forward, rel="next", class_="button primary")), "buttons")
