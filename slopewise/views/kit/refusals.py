"""Where exceptions become sentences on the screen."""

import logging
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from slopewise.errors import Question, SlopewiseError
from slopewise.state import State
from slopewise.views.kit.blocks import Button, Notice

_log = logging.getLogger("slopewise")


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


def refusal(error: SlopewiseError, state: State) -> Notice:
    """A refusal of `state` as a notice, with its remedies as buttons."""
    buttons = [Button(remedy.label, state.changed(remedy.changes).address) for remedy in error.remedies]
    if isinstance(error, Question):
        return Notice(error.problem, "question", buttons)
    return Notice(error.message, "error", buttons, error.span)
