"""Cards and blocks as Dash components."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from slopewise.components.controls import control
from slopewise.components.markup import markup
from slopewise.components.nodes import Node, own, tag
from slopewise.figures.theme import Figure, Look, styled
from slopewise.views.kit.blocks import Block, Card, Chart, Control, Disclosure, Entry, Group, Later
from slopewise.views.kit.inline import element
from slopewise.views.kit.markup import blocks_html, heading_html, is_static
from slopewise.views.kit.staging import is_bar

# Without showSendToCloud, every chart has a button that sends its data to Plotly's servers.
CHART_CONFIG = {"displayModeBar": False, "showSendToCloud": False, "showTips": False, "doubleClick": False}


@dataclass(frozen=True)
class Renderer:
    look: Look
    figure_of: Callable[[Chart], Figure] = lambda chart: chart.figure
    refused_text: Mapping[str, str] = field(default_factory=dict)
    """By the control's key. It stays in its box to be corrected."""

    def blocks(self, blocks: Sequence[Block]) -> list[Node]:
        """Each run of static blocks becomes one component."""
        rendered: list[Node] = []
        for static, members in groupby(blocks, is_static):
            run = list(members)
            rendered += [markup(blocks_html(run, self.look))] if static else map(self.interactive, run)
        return rendered

    def interactive(self, block: Block) -> Node:
        match block:
            case Chart():
                figure = styled(self.figure_of(block), self.look, self.look.box(block.key))
                named = {"aria-label": block.alt, "data-chart": block.key, "className": f"chart {block.size}"}
                return own("Plot", id={"chart": block.key}, figure=figure, config=CHART_CONFIG, attributes=named)
            case Entry() if block.key in self.refused_text:
                return control(replace(block, value=self.refused_text[block.key]))
            case Control():
                return control(block)
            case Group():
                return tag("Div", self.blocks(block.blocks), className=block.look)
            case Disclosure():
                return tag("Details", [tag("Summary", block.summary), *self.blocks(block.blocks)], open=block.open)
        raise TypeError(f"{type(block).__name__} is static.")

    def card(self, card: Card | Later) -> Node:
        if isinstance(card, Later):
            waiting = tag("Section", [markup(element("h2", card.title))], className="card waiting")
            return tag("Div", [waiting], id={"later": card.build.id}, className=f"cell later width-{card.width}")
        return tag("Div", [self.card_body(card)], className=f"cell width-{card.width}{' bar' * is_bar(card)}")

    def card_body(self, card: Card) -> Node:
        head = tag("Div", [markup(heading_html(card), "title"), *self.blocks(card.tools)], className="card-head")
        children = [head] if card.title or card.hint or card.tools else []
        named = {"id": card.id} if card.id else {}
        return tag("Section", [*children, *self.blocks(card.blocks)], className="card", **named)
