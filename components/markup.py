"""Static HTML as one component. Dash's redraw time grows with the square of the number of components."""

from markupsafe import Markup

from slopewise.components.nodes import Node, own


def markup(content: Markup, look: str = "markup") -> Node:
    """The browser's half is `Markup` in assets/markup.js. Only escaped text gets here: see `views.kit.inline`."""
    if not isinstance(content, Markup):
        raise TypeError("Plain text has to be escaped first.")
    return own("Markup", html=str(content), className=look)
