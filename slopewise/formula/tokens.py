"""Split formula text into tokens that keep their offsets."""

import re
from dataclasses import dataclass

from slopewise.errors import SlopewiseError, Span

MAX_CHARACTERS = 2000

NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
_TOKEN = re.compile(
    rf"""(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
      | (?P<name>{NAME})
      | (?P<quoted>`(?:[^`\\]|\\.)+`)
      | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
      | (?P<symbol>%in%|\*\*|&&|\|\||[<>=!]=|[-~+*:/^(),<>=!&|\[\]])""",
    re.VERBOSE | re.DOTALL,
)
_SPELLINGS = {"**": "^", "&&": "&", "||": "|"}
# What a word processor or a phone keyboard makes of typed text.
_TYPOGRAPHY = str.maketrans("−–“”‘’", "--\"\"''")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


@dataclass(frozen=True)
class Token:
    kind: str
    value: str
    span: Span


def tokenize(text: str) -> list[Token]:
    """The tokens of `text`, closed by one of kind `end`."""
    if len(text) > MAX_CHARACTERS:
        raise SlopewiseError(f"That is {len(text):,} characters long, and the limit is {MAX_CHARACTERS:,}. Shorten it.")
    tokens, position = [], 0
    while position < len(text):
        if text[position].isspace():
            position += 1
            continue
        match = _TOKEN.match(text, position) or _TOKEN.match(text.translate(_TYPOGRAPHY), position)
        if match is None:
            raise _stray_character(text, position)
        kind, value = match.lastgroup or "", match.group()
        if kind in ("quoted", "text"):
            value = re.sub(r"\\(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), value[1:-1], flags=re.DOTALL)
        elif kind == "symbol":
            value = _SPELLINGS.get(value, value)
        tokens.append(Token(kind, value, Span(text, position, match.end())))
        position = match.end()
    return [*tokens, Token("end", "", Span(text, len(text), len(text)))]


def _stray_character(text: str, position: int) -> SlopewiseError:
    character = text[position]
    if character in "`'\"":
        return SlopewiseError(
            f"This {character} is never closed. Add its partner.", span=Span(text, position, len(text))
        )
    return SlopewiseError(
        f"The character {character!r} has no meaning here. If it is part of a column's name, "
        "put the name between backticks, as in `net yield`.",
        span=Span(text, position, position + 1),
    )
