"""The model card, and the pictures that it can show."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from slopewise.explain.groups import group_called
from slopewise.explain.numbers import plain
from slopewise.figures.group_lines import MOST_LINES
from slopewise.figures.model_plot import model_plot
from slopewise.figures.overview import observed_vs_predicted, predictor_panels
from slopewise.figures.scene import Scene, by_importance
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import typical_weight
from slopewise.views.kit.blocks import Block, Card, Chart, Choice, Control, Group, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.scene import chosen_points, legend, level_notes, scale_choice, scene_notes
from slopewise.views.kit.unjudged import missing_band_notes

_BANDS = {"confidence": "Confidence", "prediction": "Prediction", "none": "No band"}
_PANELS_A_PAGE = 12
_PANELS_IN_A_ROW = 3


@dataclass(frozen=True)
class Picture:
    chart: Chart
    hint: str
    notes: Sequence[str]
    controls: Sequence[Block]
    tools: Sequence[Block] = ()


def model_card(context: Context, scene: Scene, controls: list[Control], all_rows_fit: Fit | None) -> Card:
    """Only a model with more predictors than x and colour can show has a choice of picture."""
    draw: Draw = _one_predictor
    above: list[Block] = []
    if scene.is_wide:
        labels = {key: label for key, (label, _) in _PICTURES.items()}
        choice = context.choice("picture", "Picture", labels, hide_label=True)
        draw, above = _PICTURES[choice.value][1], [Group("toolbar", [choice])]
    picture = draw(context, scene, controls, all_rows_fit)
    blocks = [
        *above,
        picture.chart,
        *([Text(" ".join(picture.notes), "quiet")] if picture.notes else []),
        Group("toolbar", picture.controls),
    ]
    return Card("Data and fitted model", blocks, picture.hint, 8, picture.tools)


def _one_predictor(context: Context, scene: Scene, controls: list[Control], all_rows_fit: Fit | None) -> Picture:
    interval, residuals = _band(context), context.switch("segments", "Residuals")
    scene, points = chosen_points(context, scene)
    # A presenter reveals the residuals as a stage of their own.
    segments = residuals.value or (context.state.present and not context.state.get("lesson"))
    figure = model_plot(
        scene, context.rows, interval=interval.value, residuals=segments, whole=all_rows_fit, marked=context.marked
    )
    notes = [*_group_notes(scene.fit), *scene_notes(scene, context.rows)]
    notes += missing_band_notes(scene.fit) if interval.value == "confidence" else []
    if all_rows_fit:
        notes.append("Crosses are the excluded rows: click one to restore it. The faint dashes are the fit with them.")
    chart = Chart("model", figure, f"{scene.y_title} against {scene.x_axis.title}, with the fitted model", "tall")
    hint = _band_wording(scene, interval.value)
    return Picture(chart, hint, notes, [*controls, *points, interval, residuals], [legend(scene)])


def _every_predictor(context: Context, scene: Scene, controls: list[Control], _: Fit | None) -> Picture:
    interval = _band(context)
    shown, paging = context.page("panels", "Predictors", by_importance(scene.fit), _PANELS_A_PAGE)
    chosen = [chosen_points(context, Scene(scene.fit, x, None, scene.model_scale)) for x in shown]
    scenes, points = [own for own, _ in chosen], chosen[0][1]
    moved = "points are adjusted to match" if scenes[0].moved_to else "points are raw, so they need not follow it"
    notes = [f"Most important first. Each line holds the others at their median or commonest value, and {moved}."]
    notes += dict.fromkeys(note for own in scenes for note in scene_notes(own, context.rows, held=False))
    notes += missing_band_notes(scene.fit) if interval.value == "confidence" else []
    figure = predictor_panels(scenes, context.rows, interval.value)
    size: Literal["tall", "full"] = "tall" if len(scenes) <= _PANELS_IN_A_ROW else "full"
    chart = Chart("predictors", figure, f"{scenes[0].y_title} against each predictor, with the fitted model", size)
    if any(own.has_two_scales for own in scenes):
        points = [scale_choice(context), *points]
    banded = next((own for own in scenes if not own.x_axis.ticks), scenes[0])
    return Picture(chart, _band_wording(banded, interval.value), notes, [*paging, *points, interval])


def _observed(context: Context, scene: Scene, controls: list[Control], _: Fit | None) -> Picture:
    figure = observed_vs_predicted(scene, context.rows)
    chart = Chart("observed", figure, f"Observed against predicted {scene.response_title}", "tall")
    notes = ["On the line, a row is predicted exactly. These are the rows that the model was fitted to."]
    notes += ["The predictions include each group's own effects."] * bool(scene.fit.formula.random)
    notes += level_notes(replace(scene, x=None))
    applying = ("colour", "scale") if scene.fit.response_transform.transformed else ("colour",)
    kept = [control for control in controls if control.key in applying]
    return Picture(chart, "Look for places where the points leave the line", notes, kept, [legend(scene)])


type Draw = Callable[[Context, Scene, list[Control], Fit | None], Picture]
_PICTURES: dict[str, tuple[str, Draw]] = {
    "one": ("One predictor", _one_predictor),
    "every": ("Every predictor", _every_predictor),
    "observed": ("Observed vs predicted", _observed),
}


def _group_notes(fit: Fit) -> list[str]:
    if not (fit.formula.random and (grouping := fit.frame.grouping)):
        return []
    name, count = group_called(fit, grouping.name), grouping.count
    which = (
        f"each {name}" if count <= MOST_LINES else f"{MOST_LINES} of the {count:,} groups of {name}, lowest to highest"
    )
    return [f"Bold: the population. Thin: the model for {which}."]


def _band(context: Context) -> Choice:
    return context.choice("band", "Band", _BANDS, hide_label=True)


def _band_wording(scene: Scene, interval: str) -> str:
    fit = scene.fit
    if interval == "none" or fit.exact:
        return "Look for places where the points leave the model"
    marks = "Bars" if scene.x_axis.ticks else "Bands"
    if interval == "prediction":
        weight = f" of the median weight, {plain(typical_weight(fit))}," if fit.model.weights else ""
        groups = ", in new groups" * bool(fit.formula.random)
        return f"{marks}: where 95% of new {fit.table.noun()}{weight} should fall{groups}"
    centre = "typical value (median)" if fit.predicts_median and not scene.model_scale else "mean"
    return f"{marks}: 95% confidence interval of the {'population’s ' * bool(fit.formula.random)}{centre}"
