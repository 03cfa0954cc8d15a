"""From an address to all that is on the screen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from slopewise.errors import SlopewiseError, did_you_mean, nearest
from slopewise.state import MODEL_KEYS, State
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Block, Card, Group, Later, Notice, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.refusals import bugs_as_refusals, refusal
from slopewise.views.shell.header import bare_header_html, header_html
from slopewise.views.shell.lesson import LessonPosition, lesson_blocks, lesson_position
from slopewise.views.shell.model_bar import headline, notices
from slopewise.views.shell.presenter import bar_html, folded_rail, main_toggles
from slopewise.views.shell.rail import data_picker, rail
from slopewise.views.shell.unopened import unopened_cards
from slopewise.views.shell.visible_cards import visible_cards
from slopewise.workspace import Workspace

_LONG_FORMULA_CHARACTERS = 52
PLOTTED_BYTES_A_ROW = 24
"""About what a screen's images hold on to, beyond the fit's own arrays."""


@dataclass(frozen=True, eq=False)
class Screen:
    """There is no `context` where the table does not open.

    `is_cached` says that the cache holds this very object, so that its drawing can be cached under it.
    """

    context: Context | None
    state: State
    css_classes: Sequence[str]
    header: Markup
    rail: Sequence[Block]
    headline: Sequence[Block] = ()
    lesson: Sequence[Block] = ()
    notices: Sequence[Block] = ()
    cards: Sequence[Card | Later] = ()
    refused: bool = False
    is_cached: bool = False

    @property
    def address(self) -> str:
        return self.context.address_of(self.state) if self.context else self.state.address

    def with_notice(self, notice: Notice) -> Screen:
        refused = self.refused or notice.refuses
        return replace(self, notices=[notice, *self.notices], refused=refused, is_cached=False)


def screen_of(workspace: Workspace, state: State) -> Screen:
    """It raises whatever the table or the model refuses."""
    position = lesson_position(workspace.lessons, state)
    # A link that names only the lesson opens at its start.
    context = Context(workspace, position.state(state) if position and not state.get("at") else state)
    view = view_of(context)
    if not view.repeatable:
        return _screen(context, view, position)
    # The rail lists a visitor's own uploads.
    key = ("screen", context.state, tuple(context.workspace.sources.titles()))
    size = PLOTTED_BYTES_A_ROW * context.fit.nobs
    return context.remember(key, lambda: replace(_screen(context, view, position), is_cached=True), size)


def open_screen(workspace: Workspace, state: State, error: Notice | None = None) -> Screen:
    """The screen of `state` or, if that is refused, of the first fallback that opens. It is never another table's."""
    try:
        with bugs_as_refusals():
            workspace.loaded(state.data or workspace.opening, state.reading)
    except SlopewiseError as refused:
        return _unopened_screen(workspace, state, refused, error)
    first_refusal = None
    for candidate in _fallback_states(state):
        try:
            with bugs_as_refusals():
                screen = screen_of(workspace, candidate)
        except SlopewiseError as refused:
            first_refusal = first_refusal or refused
            continue
        notice = error or (refusal(first_refusal, state) if first_refusal else None)
        return screen.with_notice(notice) if notice else screen
    assert first_refusal
    return _unopened_screen(workspace, state, first_refusal, error)


def _fallback_states(state: State) -> list[State]:
    """The state, then the state without any one thing that may be at fault, and then without them all."""
    suspects = ["lesson", "mark", *reversed(MODEL_KEYS[2:])]
    omitted = [[], *([key] for key in suspects), ["exclude", "mark"], suspects, [*suspects, "step"]]
    return list(dict.fromkeys(state.changed(dict.fromkeys(keys)) for keys in omitted))


def _unopened_screen(workspace: Workspace, state: State, cause: SlopewiseError, error: Notice | None) -> Screen:
    state = workspace.named(state)
    header, cards = bare_header_html(state), unopened_cards(workspace, state, cause)
    rail = [Group("section", data_picker(workspace, state.data))]
    return Screen(None, state, ["unopened"], header, rail, notices=[error] if error else [], cards=cards, refused=True)


def _screen(context: Context, view: View, position: LessonPosition | None) -> Screen:
    present = context.state.present
    for key, _ in context.state.items:
        if len(key) > 4 and key not in MODEL_KEYS and nearest(key, MODEL_KEYS, cutoff=0.8):
            context.complaints.append(
                f"The address has the key {key}, which is unknown.{did_you_mean(key, MODEL_KEYS)}"
            )
    visible = visible_cards(context, view, position)
    long_formula = ["long-formula"] * (len(context.state.formula) > _LONG_FORMULA_CHARACTERS)
    screen = Screen(
        context,
        context.state,
        [f"view-{view.key}", *["stage"] * visible.staged, *["present"] * present, *long_formula],
        bar_html(context, view, visible) if present else header_html(context, view),
        rail(context),
        headline(context),
        lesson_blocks(context, position) if position else [],
        notices(context),
        visible.cards,
    )
    if not present:
        return screen
    toggles = main_toggles(context)
    return replace(screen, rail=folded_rail(screen.rail, visible.folded, toggles), headline=toggles)


def view_of(context: Context) -> View:
    views = {view.key: view for view in VIEWS}
    if context.state.view not in views:
        hint = did_you_mean(context.state.view, views)
        context.complaints.append(f"There is no view called {context.state.view[:40]}, so this is the Fit view.{hint}")
    return views.get(context.state.view, views["fit"])
