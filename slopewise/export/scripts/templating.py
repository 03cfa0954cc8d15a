"""Fill a script's template. Only the files in `templates` are ever compiled, and users' text is a value in them."""

import textwrap
from collections.abc import Callable, Iterable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from slopewise.counting import counted

WIDTH = 100


def environment(**quoting: Callable[[str], str]) -> Environment:
    """`quoting` holds one language's filters. Nothing is escaped unasked, since a script is not HTML."""
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        extensions=["jinja2.ext.do"],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(quoting, comment=comment, counted=counted)
    return jinja


def comment(text: str) -> str:
    """Nothing that could end a line gets through, so the text cannot leave its comment."""
    printable = "".join(sign if sign.isprintable() else " " for sign in text)
    return textwrap.fill(printable, WIDTH, initial_indent="# ", subsequent_indent="#   ")


def bracketed(opening: str, entries: Iterable[object], closing: str, indent: str) -> str:
    """On one line if it fits, and otherwise with as many items on each line as do."""
    items = list(map(str, entries))
    if len(line := f"{opening}{', '.join(items)}{closing}") <= WIDTH:
        return line
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 3 <= WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(indent + item)
    return "\n".join([opening, ",\n".join(lines), closing])
