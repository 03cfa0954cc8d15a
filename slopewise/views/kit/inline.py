"""The only makers of markup inside text. Each escapes what it is given, unless that is markup already."""

from markupsafe import Markup, escape


def element(tag: str, *children: str, **attributes: str | bool | None) -> Markup:
    """`class_` and `aria_label` become `class` and `aria-label`. An empty attribute is left out."""
    written = "".join(
        f' {name.rstrip("_").replace("_", "-")}="{"" if value is True else escape(value)}"'
        for name, value in attributes.items()
        if value
    )
    closing = "" if tag in ("img", "input") else f"</{tag}>"
    return Markup(f"<{tag}{written}>{''.join(map(escape, children))}{closing}")


def join(*parts: str, between: str = "") -> Markup:
    return escape(between).join(parts)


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
