"""The Compare view: which of my models is better?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.explain.comparing import shift_sentence
from slopewise.explain.naming import unquoted
from slopewise.figures.cloud import Plotted
from slopewise.figures.comparing import STYLES, Rival, coefficient_panel, overlaid_fits, shifted_slope
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.figures.theme import INK, Style
from slopewise.formula.tree import column_names
from slopewise.state import MAX_PINS
from slopewise.stats.compare.comparison import Comparison
from slopewise.stats.compare.neighbours import neighbours
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import pin_changes
from slopewise.views.compare.table import MODEL_LETTERS, scores_blocks
from slopewise.views.kit.blocks import (
    Block,
    Button,
    Card,
    Chart,
    Group,
    Key,
    Later,
    Legend,
    Notice,
    Text,
    View,
    card_with_id,
)
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import strong
from slopewise.views.kit.pins import pins_of
from slopewise.views.kit.scene import chosen_points, jitter_notes, legend, scene_notes
from slopewise.workspace import fit_bytes

_MOST_PANELS = 4
_USUAL_COEFFICIENTS, _MOST_COEFFICIENTS = 6, 24
# Rows × columns of the model matrix. Above this, the cards are fetched after the page is drawn.
_QUICK_DESIGN_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Compared:
    comparison: Comparison
    refused: dict[str, str]
    """Pins that cannot be fitted here, with the reason."""

    @property
    def rivals(self) -> list[Rival]:
        """The models that could be fitted on the common rows, each with its letter and line style."""
        entries = self.comparison.entries
        return [
            Rival(MODEL_LETTERS[place], STYLES[place], place, entries[place].fit) for place in self.comparison.rivals
        ]


def compared_models(context: Context) -> Compared:
    """The current model and the pinned ones. With no other pinned, its neighbours are compared instead."""
    pins = list(dict.fromkeys(context.state.pins))[:MAX_PINS]
    if not pins_of(context.model, pins, context.model):
        pins.append(context.model.pin)

    def compute() -> Compared:
        fits: list[Fit] = []
        refused = {}
        for pin in pins:
            try:
                fits.append(context.workspace.fit(context.dataset, context.model.as_pinned(pin)))
            except SlopewiseError as refusal:
                refused[pin] = refusal.message
        if len(fits) < 2:
            fits = [context.fit, *neighbours(context.fit, MAX_PINS - 1)]
        # The first model sets the response, which has to be the one that the user is looking at.
        fits.sort(key=lambda fit: fit.response_transform.own != context.fit.response_transform.own)
        return Compared(Comparison(fits), refused)

    return context.remember(("compare", *pins), compute, MAX_PINS * fit_bytes(context.fit))


def cards(context: Context) -> Sequence[Card | Later]:
    if context.fit.nobs * context.fit.design.width <= _QUICK_DESIGN_CELLS:
        return [build(context) for build in VIEW.later]
    titles = ("Which model is better?", "The fits", "Slopes that move", "Coefficients")
    return list(map(Later, VIEW.later, titles, strict=False))


@card_with_id("scores")
def scores_card(context: Context) -> Card:
    compared, pins = compared_models(context), context.state.pins
    blocks = scores_blocks(context, compared.comparison)
    for refused, reason in compared.refused.items():
        formula = pin_changes(refused)["formula"]
        unpin = Button("Unpin it", context.href(pin=[pin for pin in pins if pin != refused]))
        blocks.append(Notice(f"{formula[:120]} is pinned, but cannot be fitted here. {reason}", "concern", [unpin]))
    pinned_count = sum(bool(pins_of(entry.fit.model, pins, context.model)) for entry in compared.comparison.entries)
    all_pinned = pinned_count and len(compared.comparison.entries) - pinned_count <= 1
    hint = (
        "The models that you pinned" if all_pinned else "Your model and its neighbours. Pin models to choose your own"
    )
    return Card("Which model is better?", blocks, hint, id="comparison")


def _plotted(context: Context, fit: Fit) -> Plotted:
    return context.rows if fit is context.fit else Plotted.of(fit, context.marked)


@card_with_id("fits")
def fits_card(context: Context) -> Card:
    rivals = compared_models(context).rivals
    if not rivals:
        return Card("The fits", [Text("No model can be fitted on the common rows.", "quiet")])
    current = [rival.fit for rival in rivals if rival.fit.model.pin == context.model.pin and rival.fit.formula.terms]
    fit = current[0] if current else max((rival.fit for rival in rivals), key=lambda fit: len(fit.formula.predictors))
    default_scene = Scene.of(fit)
    x_picker = context.dropdown(
        "x", "x", list(fit.profile.predictors), default_scene.x.name if default_scene.x else None
    )
    scene = Scene.of(fit, x_picker.value)
    if len(scene.colour_values) > _MOST_PANELS:
        scene = Scene.of(fit, x_picker.value, NO_COLOUR)
    # Adjusting for a predictor that only some models have would move the points towards those models' lines.
    shared = set.intersection(*(set(rival.fit.formula.predictors) for rival in rivals))
    scene, points = chosen_points(context, scene, among=shared)
    panels: list[Block] = []
    for place, (label, panel) in enumerate(overlaid_fits(scene, rivals, _plotted(context, fit), _MOST_PANELS)):
        title = [Text(f"{fit.table.label(scene.colour.name)}: {label}", "subhead")] if scene.colour else []
        alt = f"Every model's fit of {scene.y_title} against {scene.x_axis.title}. {label}"
        panels.append(Group("stack", [*title, Chart(f"fits-{place}", panel, alt, "tall")]))
    shown = {predictor.name for predictor in (scene.x, scene.colour) if predictor}
    held = any(set(rival.fit.formula.predictors) - shown for rival in rivals)
    hint = "Look for the fit that follows the points" + (
        ". Other predictors are held at typical values" if held else ""
    )
    if scene.moved_to:
        hint += ", and points are adjusted for those that every model has"
    keys = Legend([Key(rival.name, rival.style) for rival in rivals])
    tools = [Group("toolbar", [keys, *([x_picker] if len(x_picker.options) > 1 else []), *points])]
    notes = [Text(note, "quiet") for note in jitter_notes(scene)]
    return Card("The fits", [Group("fit-panels", panels), *notes], hint, tools=tools)


@card_with_id("shift")
def shift_card(context: Context) -> Card:
    """A slope that changes when a term is added: confounding, or Simpson's paradox if it changes sign."""
    compared = compared_models(context)
    if not compared.comparison.shifts:
        steady = "No slope moves much as terms are added. One under a curve or an interaction is not followed."
        return Card("Slopes that move", [], steady, id="shifts")
    shift, *others = compared.comparison.shifts
    smaller, larger = (next(r for r in compared.rivals if r.order == place) for place in (shift.smaller, shift.larger))
    added = [name for name in larger.fit.formula.predictors if name not in smaller.fit.formula.predictors]
    colour = next((name for name in added if name in column_names(*shift.term)), NO_COLOUR)
    scene = Scene.of(larger.fit, column_names(shift.variable)[0], colour)
    scene, _ = chosen_points(context, scene, among=smaller.fit.formula.predictors)
    sentence = shift_sentence(shift)
    cause, variable = unquoted(str(shift.cause)), unquoted(str(shift.variable))
    related = f"{cause} and {variable} go together in these data, so each slope answers its own question"
    words = [
        Text(strong(sentence), "verdict"),
        Text(f"{related}. Model {smaller.name} mixes the two, and model {larger.name} holds {cause} fixed."),
        *(Text(shift_sentence(other), "quiet") for other in others[:3]),
        *(Text(note, "quiet") for note in scene_notes(scene, context.rows)),
    ]
    chart = Chart("shift", shifted_slope(scene, smaller, _plotted(context, larger.fit)), sentence, "tall")
    keys = legend(scene, Key(f"model {smaller.name}, without {cause}", Style(INK), "dash"))
    hint = f"From model {smaller.name} to {larger.name}"
    return Card(
        "Slopes that move", [Group("beside-plot", [Group("stack", words), chart])], hint, tools=[keys], id="shifts"
    )


@card_with_id("coefficients")
def coefficients_card(context: Context) -> Card:
    all_rivals = compared_models(context).rivals
    responses = [rival.fit.formula.response for rival in all_rivals]
    response = (
        context.fit.formula.response if context.fit.formula.response in responses else next(iter(responses), None)
    )
    rivals = [rival for rival in all_rivals if rival.fit.formula.response == response]
    by_term: dict[str, dict[str, Sequence[float]]] = {}
    for rival in rivals:
        table = rival.fit.coefficient_columns()
        columns = (table[key] for key in ("term", "estimate", "conf_low", "conf_high"))
        for term, estimate, low, high in zip(*columns, strict=True):
            if not np.isnan(estimate):
                by_term.setdefault(term, {})[rival.name] = [estimate, low, high]
    indicator_names = {rival.fit.design.names[column] for rival in rivals for column in rival.fit.design.of_levels}
    # Where not all fit, a category's many coefficients make way for the slopes.
    crowded = len(by_term) > 2 * _USUAL_COEFFICIENTS
    terms = sorted(by_term, key=lambda term: (crowded and term in indicator_names, -len(by_term[term])))
    terms = [term for term in terms if term != "(Intercept)"] or terms
    chooser = context.several("term", "Show", terms, placeholder=f"{_USUAL_COEFFICIENTS} of {len(terms):,}")
    shown = chooser.value[:_MOST_COEFFICIENTS] or terms[:_USUAL_COEFFICIENTS]
    drawn = [rival for rival in rivals if any(rival.name in by_term[term] for term in shown)]
    panels: list[Block] = []
    for place, term in enumerate(shown):
        chart = Chart(f"coefficient-{place}", coefficient_panel(term, drawn, by_term[term]), f"{term} in each model")
        # The zero-width space lets a long name break after its colon.
        panels.append(Group("stack", [Text(term.replace(":", ":\u200b"), "subhead"), chart]))
    notes = []
    if len(rivals) < len(all_rivals):
        notes.append(f"Only the models of {response} are drawn: the others' coefficients are on another scale.")
    if any(len(term) > 1 for rival in rivals for term in rival.fit.formula.terms):
        notes.append(
            "Under an interaction, a coefficient holds only where the other predictor is 0 or at its baseline."
        )
    blocks: list[Block] = [Group("small-panels", panels), *([Text(" ".join(notes), "quiet")] if notes else [])]
    tools = [Group("toolbar", [chooser])] if len(terms) > _USUAL_COEFFICIENTS or chooser.value else []
    return Card(
        "Coefficients", blocks, "With 95% intervals. Look for those that change from model to model", tools=tools
    )


VIEW = View(
    "compare",
    "Compare",
    "Which of my models is better?",
    cards,
    (scores_card, fits_card, shift_card, coefficients_card),
)
