"""Which of a view's cards are visible: all of them, a presenter's slide, or those of a lesson's step."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from slopewise.views.kit.blocks import Block, Card, Later, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.staging import Drawer, in_pairs, is_bar, names_of, parts_of, without_repeats
from slopewise.views.shell.lesson import LessonPosition, back_and_forward

MOST_CARDS = 2


@dataclass(frozen=True)
class VisibleCards:
    """`back` and `forward` are addresses, and `counter` reads "2 / 5".

    `staged` cards fill the window, and `folded` holds the controls that were moved from them to the rail.
    """

    cards: Sequence[Card | Later]
    counter: str = ""
    back: str = ""
    forward: str = ""
    staged: bool = False
    folded: Sequence[Block] = ()


def current_slide(context: Context, view: View, cards: Sequence[Card | Later], drawer: Drawer) -> VisibleCards:
    bars = [card for card in cards if is_bar(card)]
    others = [card for card in cards if not is_bar(card)]
    slides = without_repeats((view.slides or in_pairs)(others)) if others else [[]]
    number = int(context.number("slide", 1, 1, len(slides)))
    built = [context.built(card) for card in slides[number - 1]]
    parts = parts_of(built[0]) if len(built) == 1 else built[:1] or [Card("", [])]
    part = int(context.number("part", 1, 1, len(parts)))

    def address(to_slide: int, to_part: int = 1) -> str:
        changes = {"slide": to_slide if to_slide > 1 else None, "part": to_part if to_part > 1 else None}
        return context.href(changes) if 0 < to_slide <= len(slides) else ""

    shown = map(drawer.tidy, [*map(context.built, bars), parts[part - 1], *built[1:]])
    return VisibleCards(
        [card for card in shown if card.blocks or card.title],
        f"{number} / {len(slides)}",
        address(number, part - 1) if part > 1 else address(number - 1),
        address(number, part + 1) if part < len(parts) else address(number + 1),
    )


def visible_cards(context: Context, view: View, position: LessonPosition | None) -> VisibleCards:
    present = context.state.present
    visible, drawer = VisibleCards(context.cards_of(view)), Drawer(None, [])
    focused = _step_cards(context, position, visible.cards) if position else []
    if position and focused:
        drawer.wanted = position.step.controls
        visible = VisibleCards(
            [card for card in map(drawer.tidy, focused) if card.blocks or card.title] if present else focused
        )
    elif present:
        drawer.wanted = (position.step.controls or None) if position else None
        visible = current_slide(context, view, visible.cards, drawer)
    if position:
        # A step goes through its view's slides, if it has any, before the lesson moves on.
        back, forward = back_and_forward(context, position)
        back = back if context.state.get("answer") else visible.back or back
        visible = VisibleCards(
            visible.cards, f"{position.number} / {len(position.lesson.steps)}", back, visible.forward or forward
        )
    return replace(visible, staged=bool(present or focused), folded=drawer.taken)


def named_cards(
    context: Context, position: LessonPosition, cards: Sequence[Card | Later]
) -> dict[str, list[Card | Later]]:
    """The cards that each of a step's names stands for."""

    def among(candidates: Sequence[Card | Later]) -> dict[str, list[Card | Later]]:
        return {name: [c for c in candidates if name in names_of(c) and not is_bar(c)] for name in position.step.cards}

    named, state = among(cards), context.state
    if all(named.values()) or state.view != position.state(state, state.get("answer")).view:
        return named
    # A card that comes late on a large table has its id and its charts only once it is built.
    built = among([context.built(card) for card in cards])
    return {name: found or built[name] for name, found in named.items()}


def _step_cards(context: Context, position: LessonPosition, cards: Sequence[Card | Later]) -> list[Card]:
    """The cards that a lesson's step names, unless the reader has asked for the whole view or gone to another."""
    if context.state.get("whole"):
        return []
    named = {id(card): card for found in named_cards(context, position, cards).values() for card in found}
    bars = (card for card in cards if named and is_bar(card) and "activities" not in names_of(card))
    return [parts_of(context.built(card))[0] for card in (*bars, *list(named.values())[:MOST_CARDS])]
