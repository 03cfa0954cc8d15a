"""The header: the views, and what can be done with the whole analysis."""

from markupsafe import Markup

from slopewise.state import State
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Button, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element, join
from slopewise.views.kit.markup import button_html

_HALF_DISC = "M8,1A7,7 0 1,0 8,15A7,7 0 0,0 8,1ZM8,2.5V13.5A5.5,5.5 0 0,1 8,2.5Z"


def theme_link(context: Context) -> Markup:
    """A link for each theme. The stylesheet shows the one that is not in use."""
    icon = element("svg", element("path", d=_HALF_DISC, fill_rule="evenodd"), viewBox="0 0 16 16", aria_hidden="true")
    return join(
        *(
            element(
                "a",
                icon,
                href=context.href(theme=theme),
                class_=f"button theme to-{theme}",
                title=f"Use the {theme} theme",
            )
            for theme in ("dark", "light")
        )
    )


def _logo(state: State) -> Markup:
    return element("h1", element("a", "Slopewise", href=State.of({"theme": state.get("theme")}).address))


def bare_header_html(state: State) -> Markup:
    """With no table, there is nothing to view, export or share."""
    return join(
        _logo(state), element("button", "Choose data", class_="button primary sheet-toggle", data_action="drawer")
    )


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
    share = Button("Share", primary=True, action="share", value=context.address_to_share)
    export = Button("Export", action="export", value=context.address)
    lessons = Button("Lessons", context.href(view="lessons", lesson=None))
    present = element("a", "Present", href=context.href(present=1), class_="button", data_key="p", title="Key: P")
    return join(
        _logo(context.state),
        element("button", "Change the model", class_="button primary sheet-toggle", data_action="drawer"),
        element("nav", *tabs, aria_label="Views"),
        element(
            "div",
            theme_link(context),
            button_html(lessons),
            present,
            *map(button_html, (export, share)),
            class_="buttons",
        ),
    )
