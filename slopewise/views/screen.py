"""From an address to all that is on the screen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from slopewise.errors import SlopewiseError, did_you_mean, nearest
from slopewise.state import MODEL_KEYS, State
from slopewise.views import VIEWS
from slopewise.views.blocks import Block, Card, Later, Notice, View
from slopewise.views.context import Context
from slopewise.views.header import header_html
from slopewise.views.lesson import Place, lesson_blocks, place_of
from slopewise.views.model_bar import headline, notices
from slopewise.views.presenter import bar_html, folded_rail, main_toggles
from slopewise.views.rail import rail
from slopewise.views.refusals import bugs_as_refusals, refusal
from slopewise.views.showing import in_sight
from slopewise.workspace import FIRST_EXAMPLE, Workspace

_FORMULA_ROOM = 52


@dataclass(frozen=True, eq=False)
class Screen:
    """`looks` are the page's CSS classes."""

    context: Context
    looks: Sequence[str]
    header: Markup
    rail: Sequence[Block]
    headline: Sequence[Block]
    lesson: Sequence[Block]
    notices: Sequence[Block]
    cards: Sequence[Card | Later]
    refused: bool
    shared: bool = False


def open_screen(workspace: Workspace, state: State, last_good: State | None, error: Notice | None = None) -> Screen:
    """Where `state` is refused, the last good one stays or, on a first visit, the nearest that opens."""
    on_same_data = State.of({key: values for key, values in state.items if key == "data" or key.startswith("read.")})
    nearer = [] if last_good is None else [last_good]
    nearer += [state.changed(dict.fromkeys((*MODEL_KEYS[2:], "mark", "lesson"))), on_same_data, State()]
    for candidate in (state, *nearer, State.of({"data": FIRST_EXAMPLE})):
        try:
            with bugs_as_refusals():
                place = place_of(workspace.lessons, candidate)
                # A link that names only the lesson opens at its start.
                opened = place.state(candidate) if place and not candidate.get("at") else candidate
                return _shared_screen(Context(workspace, opened), place, error)
        except SlopewiseError as refused:
            error = error or refusal(refused, state)
    raise RuntimeError("Not even the bundled example opens.")


def _shared_screen(context: Context, place: Place | None, error: Notice | None) -> Screen:
    view = view_of(context)
    if error or not view.repeatable:
        return _screen(context, view, place, error)
    # The rail lists a visitor's own uploads.
    key = ("screen", context.state, tuple(context.workspace.titles()))
    return context.remember(key, lambda: replace(_screen(context, view, place, None), shared=True), size=0)


def _screen(context: Context, view: View, place: Place | None, error: Notice | None) -> Screen:
    present = context.state.present
    for key, _ in context.state.items:
        if len(key) > 4 and key not in MODEL_KEYS and nearest(key, MODEL_KEYS, cutoff=0.8):
            context.complaints.append(
                f"The address has the key {key}, which is unknown.{did_you_mean(key, MODEL_KEYS)}"
            )
    showing = in_sight(context, view, place)
    long_formula = ["long-formula"] * (len(context.state.formula) > _FORMULA_ROOM)
    screen = Screen(
        context,
        [f"view-{view.key}", *["stage"] * showing.staged, *["present"] * present, *long_formula],
        bar_html(context, view, showing) if present else header_html(context, view),
        rail(context),
        headline(context),
        lesson_blocks(context, place) if place else [],
        [*([error] if error else []), *notices(context)],
        showing.cards,
        error is not None,
    )
    if not present:
        return screen
    toggles = main_toggles(context)
    return replace(screen, rail=folded_rail(screen.rail, showing.folded, toggles), headline=toggles)


def view_of(context: Context) -> View:
    views = {view.key: view for view in VIEWS}
    if context.state.view not in views:
        hint = did_you_mean(context.state.view, views)
        context.complaints.append(f"There is no view called {context.state.view[:40]}, so this is the Fit view.{hint}")
    return views.get(context.state.view, views["fit"])
