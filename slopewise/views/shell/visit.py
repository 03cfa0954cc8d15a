"""From what a user did to the next screen. Nothing that they typed or set goes without a word."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from slopewise.errors import SlopewiseError
from slopewise.state import State
from slopewise.views.kit.blocks import Button, Notice
from slopewise.views.kit.refusals import bugs_as_refusals, refusal
from slopewise.views.shell.carry_over import carried_over
from slopewise.views.shell.edits import edited
from slopewise.views.shell.screen import Screen, open_screen, screen_of
from slopewise.workspace import Workspace

_TYPED = ("formula", "where")
"""The boxes whose text stays when it is refused."""
_LINKS = ("link", "remedy")
"""A remedy is a link in a refusal, so its address already holds whatever should be kept of the refused text."""


@dataclass(frozen=True)
class Change:
    """A control's new value, or a link's address."""

    key: str
    value: Any
    default: Any = None


@dataclass(frozen=True)
class Visit:
    screen: Screen
    unapplied: Mapping[str, str] = field(default_factory=dict)
    """Refused text, by key. It stays in its box, and is tried again with each change."""


def arrive(workspace: Workspace, search: str, shown: State | None) -> Visit:
    """The address changed from outside: a first visit, Back or Forward."""
    try:
        asked = workspace.state_at(search)
    except SlopewiseError as error:
        return Visit(open_screen(workspace, shown or State(), refusal(error, State())))
    visit = _nearest(workspace, asked)
    return visit if visit.screen.context else _nearest(workspace, workspace.as_last_read(asked))


def _nearest(workspace: Workspace, asked: State) -> Visit:
    screen = open_screen(workspace, asked)
    refused = [key for key in _TYPED if screen.refused and asked.get(key) not in ("", screen.state.get(key))]
    return _holding(screen, {key: asked.get(key) for key in refused})


def respond(workspace: Workspace, shown: State, unapplied: Mapping[str, str], changes: Sequence[Change]) -> Visit:
    visit = _after(workspace, shown, unapplied, changes)
    state = visit.screen.state
    if visit.screen.context and (state.data, state.reading) != (shown.data, shown.reading):
        before, after = (workspace.sources.own_upload(each.data) for each in (shown, state))
        if before and after and before.id == after.id:
            workspace.sources.keep_answers(state.data, dict(state.reading))
    return visit


def _after(workspace: Workspace, shown: State, unapplied: Mapping[str, str], changes: Sequence[Change]) -> Visit:
    """A link goes first, since it was drawn before the rest were made. Then comes text, and then other controls."""
    link = next((change for change in changes if change.key in _LINKS), None)
    others = [change for change in changes if change.key not in (*_LINKS, *_TYPED)]
    fresh = {change.key: str(change.value or "") for change in changes if change.key in _TYPED}
    typed = fresh if link and link.key == "remedy" else fresh | {k: v for k, v in unapplied.items() if k not in fresh}
    try:
        start = workspace.completed(workspace.state_at(str(link.value))) if link else shown
    except SlopewiseError as error:
        return _holding(open_screen(workspace, shown, refusal(error, shown)), typed)
    if opened := next((change for change in others if change.key in ("data", "read.sheet")), None):
        start, others = workspace.completed(workspace.as_last_read(start.changed({opened.key: str(opened.value)}))), []
    if not start.on_same_table(shown):
        start, notes = carried_over(workspace, shown, start)
        visit = _nearest(workspace, start)
        return replace(visit, screen=_noting(visit.screen, shown, [*notes, *_not_used(typed)]))

    first_refusal, first_asked = None, shown
    for base, texts, edits in _attempts(shown, start, typed, others):
        asked = base
        try:
            with bugs_as_refusals():
                for change in (*map(Change, texts, texts.values(), strict=True), *edits):
                    asked = edited(workspace, asked, change.key, change.value, change.default)
                asked, notes = carried_over(workspace, shown, asked)
                screen = screen_of(workspace, asked)
        except SlopewiseError as error:
            if not first_refusal:
                first_refusal, first_asked = refusal(error, asked), asked
            continue
        left = {key: text for key, text in typed.items() if key not in texts}
        replaced = {key: text for key, text in left.items() if screen.state.get(key) != shown.get(key)}
        if "formula" in left and any(change.key == "pin" for change in others):
            notes.append("Nothing was pinned, because the formula in the box is not applied.")
        screen = _noting(screen, shown, [*notes, *_not_used(replaced)])
        if first_refusal and (len(left) > len(replaced) or (base, edits) != (start, others)):
            screen = screen.with_notice(first_refusal)
        return _holding(screen, {key: text for key, text in left.items() if key not in replaced})
    # What is shown does not open either, as when one question about a file leads to the next.
    if any(change.key == "refusal" for change in others):
        return Visit(open_screen(workspace, shown, first_refusal))
    return _nearest(workspace, first_asked)


def _attempts(
    shown: State, start: State, typed: Mapping[str, str], others: Sequence[Change]
) -> Iterator[tuple[State, Mapping[str, str], Sequence[Change]]]:
    """Everything at once, and then less and less of it, so that one mistake holds up nothing else."""
    singly = [{key: text} for key, text in typed.items()] if len(typed) > 1 else []
    for base, edits in [(start, others), *[(shown, [])] * (start != shown or bool(others))]:
        for texts in (typed, *singly, *[{}] * bool(typed)):
            # The pin was meant for the formula in the box.
            pinless = "formula" in typed and "formula" not in texts
            yield base, texts, [change for change in edits if not (pinless and change.key == "pin")]


def _not_used(texts: Mapping[str, str]) -> list[str]:
    return [f"What you had typed, {text}, was not used." for text in texts.values() if text.strip()]


def _noting(screen: Screen, shown: State, notes: Sequence[str]) -> Screen:
    undo = [Button("Undo", shown.address)] if screen.state != shown else []
    return screen.with_notice(Notice(" ".join(notes), "concern", undo)) if notes else screen


def _holding(screen: Screen, texts: Mapping[str, str]) -> Visit:
    """The refusal says which model the numbers belong to, since the boxes no longer do."""
    texts = {key: text for key, text in texts.items() if text.strip()}
    if not (texts and screen.context):
        return Visit(screen, texts)
    where = screen.state.get("where")
    rows = f", where {where}" if where else ", with no filter" * ("where" in texts)
    shows = f" Not applied: the page shows {screen.state.formula}{rows}."
    notices = [
        replace(each, text=each.text + shows, buttons=[*each.buttons, Button("Discard", screen.address)])
        if isinstance(each, Notice) and each.refuses
        else each
        for each in screen.notices
    ]
    looks = [*screen.looks, *(f"unapplied-{key}" for key in texts)]
    return Visit(replace(screen, notices=notices, looks=looks, shared=False), texts)
