"""The only makers of markup inside text. Each escapes what it is given, unless that is markup already.

What they make is HTML that also keeps its parts, so another format is rendered from those and never from the HTML.
"""

from collections.abc import Iterator, Mapping, Sequence

from markupsafe import Markup, escape

from slopewise.numerals import Number


class Inline(Markup):
    """An element or, with no `tag`, a run of parts. A part is plain text, a `Number` or another of these."""

    tag = ""
    parts: Sequence[str] = ()
    attributes: Mapping[str, str | bool | None] = {}


def _inline(html: str, tag: str, parts: Sequence[str], attributes: Mapping[str, str | bool | None]) -> Inline:
    made = Inline(html)
    made.tag, made.parts, made.attributes = tag, parts, attributes
    return made


def element(tag: str, *children: str, **attributes: str | bool | None) -> Markup:
    """`class_` and `aria_label` become `class` and `aria-label`. An empty attribute is left out."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{"" if value is True else escape(value)}"'
        for name, value in attributes.items()
        if value
    )
    closing = "" if tag in ("img", "input") else f"</{tag}>"
    return _inline(f"<{tag}{written}>{''.join(map(escape, children))}{closing}", tag, children, attributes)


def join(*parts: str, between: str = "") -> Markup:
    spaced = [each for part in parts for each in (between, part)][1:] if between else parts
    return _inline("".join(map(escape, spaced)), "", spaced, {})


def strong(*parts: str) -> Markup:
    return element("strong", *parts)


def code(text: object) -> Markup:
    return element("code", str(text))


def quiet(*parts: str) -> Markup:
    return element("span", *parts, class_="quiet")


def link(text: str, href: str) -> Markup:
    return element("a", text, href=href)


def explained(term: str, meaning: str) -> Markup:
    """A term that gives its meaning on click or focus."""
    return element("span", term, element("span", meaning, role="tooltip"), class_="explained", tabindex="0")


def interval(low: Number, high: Number) -> Markup:
    return join(low, " to ", high)


def shortened(text: str, longest: int) -> str:
    """For plain text, which stays plain."""
    return text if len(text) <= longest else f"{text[:longest]}…"


def visible_parts(text: str) -> Iterator[str]:
    """The plain texts and numbers that a reader sees, without the meanings that show on a click."""
    if not isinstance(text, Inline):
        yield text
    elif text.attributes.get("role") != "tooltip":
        for part in text.parts:
            yield from visible_parts(part)


def plain_text(text: str) -> str:
    return "".join(visible_parts(text))


def has_number(text: str) -> bool:
    return any(isinstance(part, Number) for part in visible_parts(text))


def has_link(text: str) -> bool:
    return isinstance(text, Inline) and (text.tag == "a" or any(map(has_link, text.parts)))


def without_links(text: str, keep_words: bool) -> str:
    if not (isinstance(text, Inline) and has_link(text)):
        return text
    if text.tag == "a":
        return join(*text.parts) if keep_words else ""
    parts = [without_links(part, keep_words) for part in text.parts]
    return element(text.tag, *parts, **text.attributes) if text.tag else join(*parts)
