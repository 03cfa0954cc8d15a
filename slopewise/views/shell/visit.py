"""From what a user did to the next screen. Whatever they typed or set is applied, or else a notice says so."""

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

_TEXT_BOXES = ("formula", "where")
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
    """The outcome of one request."""

    screen: Screen
    unapplied: Mapping[str, str] = field(default_factory=dict)
    """Refused text, by key. It stays in its box, and is tried again with each change."""


def arrive(workspace: Workspace, search: str, shown: State | None) -> Visit:
    """The address changed from outside: a first visit, Back or Forward."""
    try:
        asked = workspace.state_at(search)
    except SlopewiseError as error:
        return Visit(open_screen(workspace, shown or State(), refusal(error, State())))
    visit = _open_with_fallback(workspace, asked)
    return visit if visit.screen.context else _open_with_fallback(workspace, workspace.as_last_read(asked))


def _open_with_fallback(workspace: Workspace, asked: State) -> Visit:
    screen = open_screen(workspace, asked)
    refused = [key for key in _TEXT_BOXES if screen.refused and asked.get(key) not in ("", screen.state.get(key))]
    return _with_unapplied_text(screen, {key: asked.get(key) for key in refused})


def respond(workspace: Workspace, shown: State, unapplied: Mapping[str, str], changes: Sequence[Change]) -> Visit:
    """Controls changed, or a link was followed, on the screen of `shown`. Answers about an own upload are saved."""
    visit = _apply_changes(workspace, shown, unapplied, changes)
    state = visit.screen.state
    if visit.screen.context and (state.data, state.reading) != (shown.data, shown.reading):
        before, after = (workspace.sources.own_upload(each.data) for each in (shown, state))
        if before and after and before.id == after.id:
            workspace.sources.keep_answers(state.data, dict(state.reading))
    return visit


def _apply_changes(
    workspace: Workspace, shown: State, unapplied: Mapping[str, str], changes: Sequence[Change]
) -> Visit:
    """Apply a link first, since its address predates the other changes, then typed text, then the other controls."""
    link = next((change for change in changes if change.key in _LINKS), None)
    others = [change for change in changes if change.key not in (*_LINKS, *_TEXT_BOXES)]
    just_typed = {change.key: str(change.value or "") for change in changes if change.key in _TEXT_BOXES}
    typed = (
        just_typed
        if link and link.key == "remedy"
        else just_typed | {k: v for k, v in unapplied.items() if k not in just_typed}
    )
    try:
        start = workspace.completed(workspace.state_at(str(link.value))) if link else shown
    except SlopewiseError as error:
        return _with_unapplied_text(open_screen(workspace, shown, refusal(error, shown)), typed)
    if opened := next((change for change in others if change.key in ("data", "read.sheet")), None):
        start, others = workspace.completed(workspace.as_last_read(start.changed({opened.key: str(opened.value)}))), []
    if not start.on_same_table(shown):
        start, notes = carried_over(workspace, shown, start)
        visit = _open_with_fallback(workspace, start)
        return replace(visit, screen=_with_notes(visit.screen, shown, [*notes, *_discarded_text_notes(typed)]))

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
        refused_texts = {key: text for key, text in typed.items() if key not in texts}
        overwritten = {key: text for key, text in refused_texts.items() if screen.state.get(key) != shown.get(key)}
        if "formula" in refused_texts and any(change.key == "pin" for change in others):
            notes.append("Nothing was pinned, because the formula in the box is not applied.")
        screen = _with_notes(screen, shown, [*notes, *_discarded_text_notes(overwritten)])
        if first_refusal and (len(refused_texts) > len(overwritten) or (base, edits) != (start, others)):
            screen = screen.with_notice(first_refusal)
        return _with_unapplied_text(
            screen, {key: text for key, text in refused_texts.items() if key not in overwritten}
        )
    # What is shown does not open either, as when one question about a file leads to the next.
    if any(change.key == "refusal" for change in others):
        return Visit(open_screen(workspace, shown, first_refusal))
    return _open_with_fallback(workspace, first_asked)


def _attempts(
    shown: State, start: State, typed: Mapping[str, str], others: Sequence[Change]
) -> Iterator[tuple[State, Mapping[str, str], Sequence[Change]]]:
    """A state, texts and edits to try: all the changes, then ever fewer, so that one mistake blocks nothing else."""
    singly = [{key: text} for key, text in typed.items()] if len(typed) > 1 else []
    for base, edits in [(start, others), *[(shown, [])] * (start != shown or bool(others))]:
        for texts in (typed, *singly, *[{}] * bool(typed)):
            # The pin was meant for the formula in the box.
            drops_pin = "formula" in typed and "formula" not in texts
            yield base, texts, [change for change in edits if not (drops_pin and change.key == "pin")]


def _discarded_text_notes(texts: Mapping[str, str]) -> list[str]:
    return [f"What you had typed, {text}, was not used." for text in texts.values() if text.strip()]


def _with_notes(screen: Screen, shown: State, notes: Sequence[str]) -> Screen:
    undo = [Button("Undo", shown.address)] if screen.state != shown else []
    return screen.with_notice(Notice(" ".join(notes), "concern", undo)) if notes else screen


def _with_unapplied_text(screen: Screen, texts: Mapping[str, str]) -> Visit:
    """Keep refused text in its boxes. The refusal then names the model on screen, since the boxes no longer do."""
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
    css_classes = [*screen.css_classes, *(f"unapplied-{key}" for key in texts)]
    return Visit(replace(screen, notices=notices, css_classes=css_classes, is_cached=False), texts)
