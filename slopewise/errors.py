"""The exceptions that Slopewise raises on purpose."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches


@dataclass(frozen=True)
class Remedy:
    """A way out of a refusal, which the page offers as a button. `changes` holds new values by address key."""

    label: str
    changes: Mapping[str, str]


@dataclass(frozen=True)
class Span:
    """The stretch of a formula or filter that a refusal is about."""

    text: str
    start: int
    end: int


class SlopewiseError(Exception):
    """A refusal. Its message names the cause and the remedy, and is fit to show to a user."""

    def __init__(self, message: str, *, span: Span | None = None, remedies: Iterable[Remedy] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.span = span
        self.remedies = tuple(remedies)

    def __str__(self) -> str:
        if self.span is None:
            return self.message
        marks = " " * self.span.start + "^" * max(1, self.span.end - self.span.start)
        return f"{self.message}\n  {self.span.text}\n  {marks}"

    def within(self, place: str, remedies: Iterable[Remedy] = ()) -> SlopewiseError:
        """The same refusal, said of a file or a sheet. `remedies` serve if it has none of its own."""
        return SlopewiseError(f"{place}: {self.message}", remedies=self.remedies or remedies)


class Question(SlopewiseError):
    """A doubt that only the user can settle, whose remedies are the answers.

    `problem` states it in plain words, for the page. The message goes on to name the option, for a program.
    """

    def __init__(self, problem: str, advice: str = "", *, remedies: Iterable[Remedy] = ()) -> None:
        super().__init__(f"{problem} {advice}".rstrip(), remedies=remedies)
        self.problem = problem
        self.advice = advice

    def within(self, place: str, remedies: Iterable[Remedy] = ()) -> Question:
        return Question(f"{place}: {self.problem}", self.advice, remedies=self.remedies or remedies)


class ReadingWarning(UserWarning):
    """In reading a file, data were dropped or changed, or a column was left in doubt."""


def nearest(name: str, names: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The name that a slip most likely meant."""
    folded = {other.casefold(): other for other in names}
    close = get_close_matches(name.casefold(), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A sentence to append to a refusal, or nothing."""
    meant = nearest(name, names)
    return f" Did you mean {meant}?" if meant else ""
