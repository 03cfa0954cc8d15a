"""Read lessons from TOML."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.state import Setting

_LESSON_KEYS = ("title", "summary", "step")
_STEP_KEYS: dict[str, Any] = {
    "state": dict, "cards": list, "controls": list, "text": str, "question": str, "choices": list, "correct": str,
    "answer": str, "then": dict,
}  # fmt: skip


@dataclass(frozen=True)
class Step:
    """`state` holds keys of the address, and `then` those that change at the reveal."""

    state: dict[str, Setting]
    text: str
    cards: list[str] = field(default_factory=list)
    controls: list[str] = field(default_factory=list)
    question: str = ""
    choices: list[str] = field(default_factory=list)
    correct: str = ""
    answer: str = ""
    then: dict[str, Setting] = field(default_factory=dict)

    @property
    def simulates(self) -> bool:
        return "{draw}" in str([self.state, self.then])


@dataclass(frozen=True)
class Lesson:
    key: str
    title: str
    summary: str
    steps: tuple[Step, ...]
    file_name: str


@cache
def _bundled() -> list[Lesson]:
    found = [file for file in files(__package__).iterdir() if file.name.endswith(".toml")]
    found.sort(key=lambda file: int(file.name.partition("-")[0]))
    return [read_lesson(file, file.name.removesuffix(".toml").partition("-")[2]) for file in found]


def all_lessons(own: Iterable[Traversable] = ()) -> dict[str, Lesson]:
    """A lecturer's own come first."""
    lessons = {lesson.key: lesson for lesson in (read_lesson(file, file.name.removesuffix(".toml")) for file in own)}
    return lessons | {lesson.key: lesson for lesson in _bundled() if lesson.key not in lessons}


def read_lesson(file: Traversable, key: str) -> Lesson:
    try:
        content = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SlopewiseError(f"The lesson {file.name} cannot be read: {error}") from None
    steps = content.get("step")
    if not (isinstance(content.get("title"), str) and isinstance(steps, list) and steps):
        raise SlopewiseError(f"The lesson {file.name} needs a title and at least one [[step]].")
    for name in content.keys() - _LESSON_KEYS:
        if hint := did_you_mean(name, _LESSON_KEYS):
            raise SlopewiseError(f"The lesson {file.name} has the unknown key {name}.{hint}")
    read = tuple(_step(step, f"Step {number} of {file.name}") for number, step in enumerate(steps, 1))
    return Lesson(key, content["title"], str(content.get("summary", "")), read, file.name)


def _step(step: Any, place: str) -> Step:
    if not (isinstance(step, dict) and {"state", "text"} <= step.keys()):
        raise SlopewiseError(f"{place} needs a state and a text.")
    for key, value in step.items():
        if key not in _STEP_KEYS:
            raise SlopewiseError(f"{place} has the unknown key {key}.{did_you_mean(key, _STEP_KEYS)}")
        listed = value if isinstance(value, list) else []
        if not isinstance(value, _STEP_KEYS[key]) or not all(isinstance(member, str) for member in listed):
            shape = {dict: "a table of address keys", list: "a list of texts", str: "text"}[_STEP_KEYS[key]]
            raise SlopewiseError(f"{place}: {key} has to be {shape}.")
    for key, value in (step["state"] | step.get("then", {})).items():
        if not isinstance(value, str | int | float | list) or isinstance(value, bool):
            raise SlopewiseError(f'{place}: {key} has to be text or a number. A key with a dot goes in quotes: "a.b".')
    if step.get("question") and not step.get("answer"):
        raise SlopewiseError(f"{place} has a question, so it needs an answer.")
    if step.get("choices") and step.get("correct") not in (*step["choices"], "{fault}"):
        raise SlopewiseError(f"{place}: correct has to be one of the choices.")
    return Step(**step)
