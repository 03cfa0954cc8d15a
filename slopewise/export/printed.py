"""The screen's cards as they go on paper: all worked out and unfolded, with nothing left to click."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace

from slopewise.views.check import view as check
from slopewise.views.check.plots import predictor_card
from slopewise.views.compare import view as compare
from slopewise.views.fit import view as fit
from slopewise.views.kit.blocks import (
    Block,
    Buttons,
    Card,
    Chart,
    Control,
    Disclosure,
    Group,
    Later,
    Listing,
    Notice,
    Text,
    Upload,
)
from slopewise.views.kit.context import Context
from slopewise.views.kit.findings import FINDINGS
from slopewise.views.kit.inline import has_link, strong, without_links
from slopewise.views.kit.pins import pins_of

_MOST_PREDICTORS = 8


def built(context: Context, cards: Sequence[Card | Later]) -> Iterator[Card]:
    for card in cards:
        yield context.built(card) if isinstance(card, Later) else card


def sections(context: Context) -> dict[str, list[Card]]:
    """The cards of the report, by heading. The Check view has every finding, so the Fit view's panel is left out."""
    found = {"The model": list(built(context, [card for card in fit.VIEW.cards(context) if card is not FINDINGS]))}
    found["Checks"] = []
    for card in check.VIEW.cards(context):
        by_predictor = isinstance(card, Later) and card.build is predictor_card
        found["Checks"] += _each_predictor(context) if by_predictor else built(context, [card])
    if set(context.state.pins) - set(pins_of(context.model, context.state.pins, context.model)):
        found["Pinned models"] = list(built(context, compare.VIEW.cards(context)))
    return found


def _each_predictor(context: Context) -> Iterator[Card]:
    """Paper has no picker, so each predictor gets the card that the picker would show."""
    names = context.fit.formula.predictors
    for name in names[:_MOST_PREDICTORS]:
        chosen = copy(context)
        chosen.state = context.state.changed({"predictor": name})
        card = chosen.built(Later(predictor_card, ""))
        yield replace(card, title=f"By {name}", blocks=[_keyed(block, name) for block in card.blocks], id="")
    if len(names) > _MOST_PREDICTORS:
        yield Card("", [Text(f"These are the first {_MOST_PREDICTORS} of {len(names)} predictors.", "quiet")])


def _keyed(block: Block, name: str) -> Block:
    if isinstance(block, Group):
        return replace(block, blocks=[_keyed(inner, name) for inner in block.blocks])
    return replace(block, key=f"{block.key}:{name}") if isinstance(block, Chart) else block


def on_paper(blocks: Sequence[Block], in_fix: bool = False) -> Iterator[Block]:
    for block in blocks:
        match block:
            case Buttons(buttons):
                yield from (Text(strong(button.label)) for button in buttons if in_fix)
            case Control() | Upload():
                pass
            case Text(text):
                yield replace(block, text=without_links(text, keep_words=False))
            case Notice():
                yield replace(block, buttons=())
            case Listing():
                yield _listing(block)
            case Group(look, inner):
                if kept := list(on_paper(inner, look == "fix")):
                    yield Group(look, kept)
            case Disclosure(summary, inner):
                yield Disclosure(summary, list(on_paper(inner)), open=True)
            case _:
                yield block


def _listing(listing: Listing) -> Listing:
    """A link in the first column is a name, which stays. Any other column with links is one of actions."""
    actions = {place for row in listing.rows for place, cell in enumerate(row) if place and has_link(cell)}

    def cells(row: Sequence[str]) -> list[str]:
        return [without_links(cell, keep_words=True) for place, cell in enumerate(row) if place not in actions]

    return replace(listing, header=cells(listing.header), rows=list(map(cells, listing.rows)))
