"""Presenter mode: one slide of the view at a time, with the formula and the main toggles in reach."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from markupsafe import Markup

from slopewise.explain.numbers import fixed
from slopewise.formula.picks import read_picks
from slopewise.views import VIEWS
from slopewise.views.blocks import Block, Button, Card, Control, Group, Later, View
from slopewise.views.context import Context
from slopewise.views.header import theme_link
from slopewise.views.inline import element, join
from slopewise.views.markup import button_html
from slopewise.views.rail import effects, predictor_form, response_form
from slopewise.views.staging import Drawer, in_pairs, is_bar, parts_of, prune


@dataclass(frozen=True)
class Showing:
    """The cards in sight, and the way to those before and after."""

    cards: Sequence[Card | Later]
    place: str = ""
    back: str = ""
    forward: str = ""


def current_slide(context: Context, view: View, cards: Sequence[Card | Later], drawer: Drawer) -> Showing:
    bars = [card for card in cards if is_bar(card)]
    others = [card for card in cards if not is_bar(card)]
    slides = (view.slides or in_pairs)(others) if others else [[]]
    number = int(context.number("slide", 1, 1, len(slides)))
    built = [context.built(card) for card in slides[number - 1]]
    parts = parts_of(built[0]) if len(built) == 1 else built[:1] or [Card("", [])]
    part = int(context.number("part", 1, 1, len(parts)))

    def address(to_slide: int, to_part: int = 1) -> str:
        changes = {"slide": to_slide if to_slide > 1 else None, "part": to_part if to_part > 1 else None}
        return context.href(changes) if 0 < to_slide <= len(slides) else ""

    shown = map(drawer.tidy, [*map(context.built, bars), parts[part - 1], *built[1:]])
    return Showing(
        [card for card in shown if card.blocks or card.title],
        f"{number} / {len(slides)}",
        address(number, part - 1) if part > 1 else address(number - 1),
        address(number, part + 1) if part < len(parts) else address(number + 1),
    )


def main_toggles(context: Context) -> list[Control]:
    """The response's transform, and either Additive / Interaction or a lone number's transform."""
    picks, numbers = read_picks(context.fit.formula), context.fit.profile.numbers
    if picks and len(picks.predictors) == 1 and numbers:
        return [response_form(context), predictor_form(picks.predictors[0])]
    toggle = effects(context, picks)[0]
    assert isinstance(toggle, Control)
    return [response_form(context), replace(toggle, hide_label=True)]


def folded_rail(rail: Sequence[Block], drawer: Drawer, elsewhere: Sequence[Control]) -> list[Block]:
    keys = {control.key for control in elsewhere}
    labelled = [replace(block, hide_label=False) if isinstance(block, Control) else block for block in drawer.taken]
    rest = prune(rail, lambda block: None if isinstance(block, Control) and block.key in keys else block)
    return [Group("section", labelled), *rest]


def bar_html(context: Context, current: View, showing: Showing) -> Markup:
    def move(sign: str, label: str, href: str, rel: str) -> Markup:
        return element("a" if href else "span", sign, href=href, rel=rel, title=label, class_=f"button move {rel}")

    views = (element("a", view.title, href=context.href(view=view.key, lesson=None)) for view in VIEWS)
    menu = element("details", element("summary", current.title, class_="button"), element("div", *views), class_="menu")
    adjusted = fixed(context.fit.glance()["adj_r_squared"], 2)
    return join(
        button_html(Button("Controls", action="drawer")),
        menu,
        element("span", f"n {context.fit.nobs:,} · adj. R² {adjusted}", class_="quiet figures"),
        move("‹", "Back", showing.back, "prev"),
        element("span", showing.place, class_="place"),
        move("›", "Forward", showing.forward, "next"),
        button_html(Button("QR", action="share", value=context.address_to_share)),
        theme_link(context),
        element("a", "Exit", href=context.href(present=None), class_="button", data_key="p"),
    )
