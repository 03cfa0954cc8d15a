"""What surrounds a slide in presenter mode: the bar, the main toggles and the folded rail."""

from collections.abc import Sequence
from dataclasses import replace

from markupsafe import Markup

from slopewise.explain.numbers import fixed
from slopewise.formula.picks import read_picks
from slopewise.views import VIEWS
from slopewise.views.kit.blocks import Block, Button, Control, Group, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element, join
from slopewise.views.kit.markup import button_html
from slopewise.views.kit.meanings import r_squared_key
from slopewise.views.kit.staging import prune
from slopewise.views.shell.header import theme_link
from slopewise.views.shell.rail import effects, predictor_form, response_form
from slopewise.views.shell.visible_cards import VisibleCards


def main_toggles(context: Context) -> list[Control]:
    """The response's transform, and either Additive / Interaction or a single numeric predictor's transform."""
    picks, numbers = read_picks(context.fit.formula), context.fit.profile.numbers
    if picks and len(picks.predictors) == 1 and numbers:
        return [response_form(context), predictor_form(picks.predictors[0])]
    toggle = effects(context, picks)[0]
    assert isinstance(toggle, Control)
    return [response_form(context), replace(toggle, hide_label=True)]


def folded_rail(rail: Sequence[Block], folded: Sequence[Block], elsewhere: Sequence[Control]) -> list[Block]:
    """The rail as a drawer: the controls `folded` away from the slide, and its own but for those shown `elsewhere`."""
    keys = {control.key for control in elsewhere}
    labelled = [replace(block, hide_label=False) if isinstance(block, Control) else block for block in folded]
    rest = prune(rail, lambda block: None if isinstance(block, Control) and block.key in keys else block)
    return [Group("section", labelled), *rest]


def bar_html(context: Context, current: View, visible: VisibleCards) -> Markup:
    def move(sign: str, label: str, href: str, rel: str) -> Markup:
        return element("a" if href else "span", sign, href=href, rel=rel, title=label, class_=f"button move {rel}")

    views = (element("a", view.title, href=context.href(view=view.key, lesson=None)) for view in VIEWS)
    menu = element("details", element("summary", current.title, class_="button"), element("div", *views), class_="menu")
    key = r_squared_key(context.fit, adjusted=True)
    label = "adj. R²" if key == "adj_r_squared" else context.fit.statistic_labels[key]
    figures = f"n {context.fit.nobs:,} · {label} {fixed(context.fit.glance()[key], 2)}"
    return join(
        button_html(Button("Controls", action="drawer")),
        menu,
        element("span", figures, class_="quiet figures"),
        move("‹", "Back", visible.back, "prev"),
        element("span", visible.counter, class_="place"),
        move("›", "Forward", visible.forward, "next"),
        button_html(Button("QR", action="share", value=context.address_to_share)),
        theme_link(context),
        element("a", "Exit", href=context.href(present=None), class_="button", data_key="p"),
    )
