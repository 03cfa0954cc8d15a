"""The Fit view: what is the model, and does it look right?"""

from collections.abc import Sequence
from dataclasses import replace

from slopewise.explain.numbers import plain
from slopewise.figures.model_plot import model_plot
from slopewise.figures.scene import Scene
from slopewise.stats.linalg.row_blocks import together
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import typical_weight
from slopewise.views.fit.coefficients import coefficients_card, equation_card, statistics_card
from slopewise.views.fit.residuals import residual_cards
from slopewise.views.fit.words import WORDS, words_card
from slopewise.views.kit.blocks import Block, Card, Chart, Group, Later, Text, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.findings import FINDINGS, findings_card
from slopewise.views.kit.marked import exclusion_card, with_all_rows
from slopewise.views.kit.scene import chosen_scene, legend, scene_notes
from slopewise.views.kit.staging import Slide, in_pairs, revealed

_BANDS = {"confidence": "Confidence", "prediction": "Prediction", "none": "No band"}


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
    return [
        *model,
        FINDINGS,
        *([exclusion_card(context, all_rows_fit)] if all_rows_fit else []),
        *residuals,
        coefficients_card(context, 7),
        WORDS,
        equation_card(context, 7),
        statistics_card(context, 12),
    ]


def model_card(context: Context, scene: Scene, controls: list[Block], all_rows_fit: Fit | None) -> Card:
    interval = context.choice("band", "Band", _BANDS, hide_label=True)
    residuals = context.switch("segments", "Residuals")
    adjusted = context.switch("adjust", "Move points to held values")
    # A presenter reveals the residuals as a stage of their own.
    segments = residuals.value or (context.state.present and not context.state.get("lesson"))
    as_partial_residuals = adjusted.value and bool(scene.held)
    figure = model_plot(
        scene,
        context.rows,
        interval=interval.value,
        residuals=segments,
        adjusted=as_partial_residuals,
        whole=all_rows_fit,
        marked=context.marked,
    )
    notes = scene_notes(scene, context.rows)
    if all_rows_fit:
        notes.append("Crosses are the excluded rows: click one to restore it. The faint dashes are the fit with them.")
    blocks: list[Block] = [
        Chart("model", figure, f"{scene.y_title} against {scene.x_axis.title}, with the fitted model", "tall"),
        *([Text(" ".join(notes), "quiet")] if notes else []),
        Group("toolbar", [*controls, interval, residuals, *([adjusted] if scene.held else [])]),
    ]
    return Card("Data and fitted model", blocks, _band_wording(scene, interval.value), 8, [legend(scene)])


def _band_wording(scene: Scene, interval: str) -> str:
    fit = scene.fit
    if interval == "none" or fit.exact:
        return "Look for places where the points leave the model"
    marks = "Bars" if scene.x_axis.ticks else "Bands"
    if interval == "prediction":
        weight = f" of the median weight, {plain(typical_weight(fit))}," if fit.model.weights else ""
        return f"{marks}: where 95% of new {fit.table.noun()}{weight} should fall"
    centre = "typical value (median)" if fit.predicts_median and not scene.model_scale else "mean"
    return f"{marks}: 95% confidence interval of the {centre}"


def slides(cards: Sequence[Card | Later]) -> list[Slide]:
    """The points, then the line, the residuals and the verdict, and then the rest."""
    if len(cards) < 2:
        return [cards]
    model, verdict, *rest = cards
    assert isinstance(model, Card)
    with_line = revealed(model, "points", "line")
    return [[revealed(model, "points")], [with_line], [model], [replace(with_line, hint=""), verdict], *in_pairs(rest)]


VIEW = View(
    "fit",
    "Fit",
    "What is the model, and does it look right?",
    cards,
    (findings_card, words_card),
    slides=slides,
    repeatable=True,
)
