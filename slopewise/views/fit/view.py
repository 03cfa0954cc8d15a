"""The Fit view: what is the model, and does it look right?"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import dropwhile

from slopewise.stats.linalg.row_blocks import together
from slopewise.views.fit.coefficients import coefficients_card, equation_card, statistics_card
from slopewise.views.fit.groups import group_cards
from slopewise.views.fit.pictures import model_card
from slopewise.views.fit.residuals import residual_cards
from slopewise.views.fit.words import WORDS, words_card
from slopewise.views.kit.blocks import Card, Group, Later, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.findings import FINDINGS, findings_card
from slopewise.views.kit.marked import exclusion_card, with_all_rows
from slopewise.views.kit.scene import chosen_scene
from slopewise.views.kit.staging import Slide, in_pairs, revealed


def cards(context: Context) -> list[Card | Later]:
    scene, controls = chosen_scene(context)
    all_rows_fit = with_all_rows(context)
    # Both jobs need the residuals. Found first, they have every core, and neither job holds one while it waits.
    rows = context.rows
    model, residuals = together(
        context.fit.nobs,
        [
            lambda: [model_card(context, scene, controls, all_rows_fit)],
            lambda: residual_cards(context.fit, rows, scene),
        ],
    )
    groups = group_cards(context)
    return [
        *model,
        FINDINGS,
        *([exclusion_card(context, all_rows_fit)] if all_rows_fit else []),
        *residuals,
        coefficients_card(context, 7),
        WORDS,
        *groups,
        equation_card(context, 12 if groups else 7),
        statistics_card(context, 12),
    ]


def slides(cards: Sequence[Card | Later]) -> list[Slide]:
    """The points, then the line, the residuals and the verdict, and then the rest."""
    if len(cards) < 2:
        return [cards]
    model, verdict, *rest = cards
    assert isinstance(model, Card)
    with_line = revealed(model, "points", "line")
    # Beside the verdict, the card is too narrow for the choice of picture above its chart.
    bare = replace(with_line, hint="", blocks=list(dropwhile(lambda block: isinstance(block, Group), with_line.blocks)))
    return [[revealed(model, "points")], [with_line], [model], [bare, verdict], *in_pairs(rest)]


VIEW = View(
    "fit",
    "Fit",
    "What is the model, and does it look right?",
    cards,
    (findings_card, words_card),
    slides=slides,
    repeatable=True,
)
