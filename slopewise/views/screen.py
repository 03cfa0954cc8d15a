"""From an address to all that is on the screen. This is the one place where a refusal becomes a notice."""

import logging
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from slopewise.errors import SlopewiseError, did_you_mean, nearest
from slopewise.state import MODEL_KEYS, State
from slopewise.views import VIEWS
from slopewise.views.blocks import Block, Card, Later, Notice, View
from slopewise.views.context import Context, refusal
from slopewise.views.model_bar import headline, notices
from slopewise.views.rail import rail
from slopewise.workspace import Workspace

_log = logging.getLogger("slopewise")


@dataclass(frozen=True, eq=False)
class Screen:
    context: Context
    view: View
    rail: Sequence[Block]
    headline: Sequence[Block]
    notices: Sequence[Block]
    cards: Sequence[Card | Later]
    refused: bool


@contextmanager
def bugs_as_refusals() -> Iterator[None]:
    """Any other exception is a bug. Its place is logged, but not its message, which may quote a user's cells."""
    try:
        yield
    except SlopewiseError:
        raise
    except MemoryError as error:
        raise SlopewiseError("There is not enough memory for that. Use fewer rows or a smaller model.") from error
    except Exception as error:
        _log.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        raise SlopewiseError("Something went wrong inside Slopewise. The server's log has the details.") from error


def open_screen(workspace: Workspace, state: State, last_good: State | None, error: Notice | None = None) -> Screen:
    """Where `state` is refused, the last good one stays or, on a first visit, the nearest that opens."""
    on_same_data = State.of({key: values for key, values in state.items if key == "data" or key.startswith("read.")})
    nearer = [] if last_good is None else [last_good]
    nearer += [state.changed(dict.fromkeys(MODEL_KEYS[2:], None) | {"mark": None}), on_same_data, State()]
    for candidate in (state, *nearer, State.of({"data": "mpg"})):
        try:
            with bugs_as_refusals():
                return _screen(Context(workspace, candidate), error)
        except SlopewiseError as refused:
            error = error or refusal(refused, state)
    raise RuntimeError("Not even the bundled example opens.")


def _screen(context: Context, error: Notice | None) -> Screen:
    view = view_of(context)
    for key, _ in context.state.items:
        if len(key) > 4 and key not in MODEL_KEYS and nearest(key, MODEL_KEYS, cutoff=0.8):
            context.complaints.append(
                f"The address has the key {key}, which is unknown.{did_you_mean(key, MODEL_KEYS)}"
            )
    cards = _or_refusal(context, lambda: view.cards(context), view.title)
    above = [*([error] if error else []), *notices(context)]
    return Screen(context, view, rail(context), headline(context), above, cards, error is not None)


def view_of(context: Context) -> View:
    views = {view.key: view for view in VIEWS}
    if context.state.view not in views:
        hint = did_you_mean(context.state.view, views)
        context.complaints.append(f"There is no view called {context.state.view[:40]}, so this is the Fit view.{hint}")
    return views.get(context.state.view, views["fit"])


def later_card(context: Context, build: Callable[[Context], Card]) -> Card:
    (card,) = _or_refusal(context, lambda: [build(context)], "")
    assert isinstance(card, Card)
    return card


def _or_refusal(context: Context, build: Callable[[], Sequence[Card | Later]], title: str) -> Sequence[Card | Later]:
    try:
        with bugs_as_refusals():
            return build()
    except SlopewiseError as error:
        return [Card(title, [context.refusal(error)])]
