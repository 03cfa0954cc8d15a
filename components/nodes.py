"""Components as the plain data that Dash sends. Its classes would check their arguments a hundred times a click."""

from typing import Any

type Node = dict[str, Any]


def tag(name: str, children: list[Node] | str, /, **props: Any) -> Node:
    """What `dash.html` has under that name."""
    return {"namespace": "dash_html_components", "type": name, "props": {"children": children, **props}}


def own(name: str, /, **props: Any) -> Node:
    """A component of ours, from the script in assets with that name."""
    return {"namespace": "slopewise", "type": name, "props": props}
