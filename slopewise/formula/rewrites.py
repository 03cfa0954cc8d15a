"""Refusals that know what was meant, and how their rewrites become buttons."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from slopewise.errors import Remedy, SlopewiseError, Span


class SpellingError(SlopewiseError):
    """`rewrites` holds, by the label of its button, the whole formula or filter as it may have been meant."""

    def __init__(self, message: str, span: Span | None, rewrites: Mapping[str, str]) -> None:
        super().__init__(message, span=span)
        self.rewrites = rewrites


def misspelt(message: str, span: Span | None, *meant: object) -> SpellingError:
    """A refusal with a button for each way to write the stretch `span`."""
    return SpellingError(message, span, {f"Use {text}": spliced(span, text) for text in meant} if span else {})


def spliced(span: Span, text: object) -> str:
    return f"{span.text[: span.start]}{text}{span.text[span.end :]}"


def as_typed(span: Span | None) -> str:
    return span.text[span.start : span.end] if span else ""


@contextmanager
def rewriting(key: str) -> Iterator[None]:
    """Offer the rewrites of a refusal as changes to this key of the address."""
    try:
        yield
    except SpellingError as error:
        error.remedies = error.remedies or tuple(Remedy(label, {key: text}) for label, text in error.rewrites.items())
        raise
