"""Static HTML as one component. Dash's redraw time grows with the square of the number of components."""

from typing import Any

from markupsafe import Markup


def markup(content: Markup, look: str = "markup") -> Any:
    """The browser's half is `Markup` in assets/markup.js. Only escaped text gets here: see `views.kit.inline`."""
    if not isinstance(content, Markup):
        raise TypeError("Plain text has to be escaped first.")
    return {"namespace": "slopewise", "type": "Markup", "props": {"html": str(content), "className": look}}
