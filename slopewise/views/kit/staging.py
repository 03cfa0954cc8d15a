"""Cut a view down to what fits on a projector, or to what a lesson's step is about."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from slopewise.views.kit.blocks import Block, Card, Chart, Control, Disclosure, Group, Later, flatten

Slide = Sequence[Card | Later]
_CHARTS_A_SLIDE = 2
_CONTROLS_IN_SIGHT = 2


def charts(card: Card | Later) -> list[Chart]:
    return [] if isinstance(card, Later) else [block for block in flatten(card.blocks) if isinstance(block, Chart)]


def names_of(card: Card | Later) -> set[str]:
    """What a lesson may call a card: its id, or the key of a chart in it."""
    if isinstance(card, Later):
        return {card.build.id}
    return {card.id, *(chart.key for chart in charts(card))}


def is_bar(card: Card | Later) -> bool:
    """A card of controls only, which stays above every slide."""
    return isinstance(card, Card) and not card.title and [type(block) for block in card.blocks] == [Group]


def prune(blocks: Sequence[Block], change: Callable[[Block], Block | None]) -> list[Block]:
    """The blocks after `change`, at any depth. Those that it turns to None go, and so do groups left empty."""
    kept: list[Block] = []
    for block in filter(None, map(change, blocks)):
        if not isinstance(block, Group | Disclosure):
            kept.append(block)
        elif inner := prune(block.blocks, change):
            kept.append(replace(block, blocks=inner))
    return kept


def revealed(card: Card, *stages: str) -> Card:
    """The card with only the traces of these stages."""

    def staged(block: Block) -> Block:
        if not isinstance(block, Chart):
            return block
        hidden = {"points", "line", "residuals"} - set(stages)
        traces = [trace for trace in block.figure["data"] if trace.get("meta") not in hidden]
        return replace(block, figure=block.figure | {"data": traces})

    return replace(card, blocks=prune(card.blocks, staged), hint=card.hint if "line" in stages else "")


def in_pairs(cards: Sequence[Card | Later]) -> list[Slide]:
    """A card a slide, except that two narrow plots share one."""
    slides: list[list[Card | Later]] = []
    for card in cards:
        before = slides[-1] if slides else []
        narrow = all(len(charts(each)) == 1 and each.width <= 6 for each in (*before, card))
        if len(before) == 1 and narrow:
            before.append(card)
        else:
            slides.append([card])
    return list(slides)


def points_first(cards: Sequence[Card | Later]) -> list[Slide]:
    """The first plot's points on a slide of their own, before anything is drawn through them."""
    first = cards[0]
    return [*([[revealed(first, "points")]] if isinstance(first, Card) and charts(first) else []), *in_pairs(cards)]


def without_repeats(slides: Sequence[Slide]) -> list[Slide]:
    """A stage that has no trace to add to the plot before it would be a press that does nothing."""

    def drawn(slide: Slide) -> list[list[tuple[str, int]]]:
        return [[(chart.key, len(chart.figure["data"])) for chart in charts(card)] for card in slide]

    later = (slide for before, slide in pairwise(slides) if not any(drawn(slide)) or drawn(slide) != drawn(before))
    return [*slides[:1], *later]


def parts_of(card: Card) -> list[Card]:
    """The card again for each pair of its charts. A chart's own stack of blocks comes and goes with it."""
    every = charts(card)

    def showing(keys: set[str]) -> Card:
        def change(block: Block) -> Block | None:
            inside = {inner.key for inner in flatten([block]) if isinstance(inner, Chart)}
            return None if inside and not inside & keys else block

        return replace(card, blocks=prune(card.blocks, change))

    starts = range(0, len(every), _CHARTS_A_SLIDE)
    return [showing({chart.key for chart in every[start : start + _CHARTS_A_SLIDE]}) for start in starts] or [card]


@dataclass
class Drawer:
    """Takes the controls that would crowd a slide. They open with the rail."""

    wanted: Collection[str] | None
    taken: list[Block]

    def tidy(self, card: Card) -> Card:
        after_chart = False

        def change(block: Block) -> Block | None:
            nonlocal after_chart
            after_chart |= isinstance(block, Chart)
            if not (isinstance(block, Group) and block.look.startswith("toolbar")):
                return block
            room = 0 if after_chart or "spare" in block.look else _CONTROLS_IN_SIGHT
            staying = [
                inner
                for place, inner in enumerate(block.blocks)
                if (place < room if self.wanted is None else isinstance(inner, Control) and inner.key in self.wanted)
            ]
            self.taken += [inner for inner in block.blocks if not any(inner is kept for kept in staying)]
            return replace(block, blocks=staying)

        return replace(card, blocks=prune(card.blocks, change))
