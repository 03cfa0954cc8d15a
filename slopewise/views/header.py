"""The header: the views, and what can be done with the whole analysis."""

from markupsafe import Markup

from slopewise.views import VIEWS
from slopewise.views.blocks import Button, View
from slopewise.views.context import Context
from slopewise.views.inline import element, join
from slopewise.views.markup import button_html


def header_html(context: Context, current: View) -> Markup:
    tabs = (
        element(
            "a",
            view.title,
            href=context.href(view=view.key),
            title=view.question,
            aria_current="page" if view is current else None,
        )
        for view in VIEWS
        if view.tab
    )
    share = Button("Share", primary=True, action="share", value=context.state.address)
    return join(
        element("h1", element("a", "Slopewise", href="?")),
        element("nav", *tabs, aria_label="Views"),
        element("div", button_html(share), class_="buttons"),
    )
