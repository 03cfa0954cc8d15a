"""The controls and legend that go with a picture of the model."""

from collections.abc import Collection

from slopewise.counting import listed
from slopewise.figures.cloud import Groups, Plotted
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.stats.model.profile import CategoryPredictor, NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.holding import Held
from slopewise.views.kit.blocks import Choice, Control, Key, Legend
from slopewise.views.kit.context import Context

SCALES = {"own": "Original units", "model": "Model's scale"}
_POINTS = {"1": "Adjusted", "0": "Raw"}
_POINT_MEANINGS = {
    "1": "Each point is moved to where the model would put it at the held values, and keeps its own residual",
    "0": "Each point is as observed, at its own values of the held predictors",
}


def scale_choice(context: Context) -> Choice:
    return context.choice("scale", "Scale", SCALES, hide_label=True)


def chosen_points(
    context: Context, scene: Scene, at: Held | None = None, among: Collection[str] | None = None
) -> tuple[Scene, list[Control]]:
    """The scene with its points adjusted, unless the address asks for raw ones, and that control if any would move."""
    adjusted = scene.adjusted(at, among)
    if not adjusted.moved_to:
        return scene, []
    points = context.choice("adjust", "Points", _POINTS, meanings=_POINT_MEANINGS)
    return adjusted if points.value == "1" else scene, [points]


def chosen_scene(context: Context, fit: Fit | None = None) -> tuple[Scene, list[Control]]:
    """The scene that the address asks for, and those of its controls that apply."""
    fit, state = fit or context.fit, context.state
    scale = scale_choice(context)
    scene = Scene.of(fit, state.get("x"), state.get("colour"), scale.value == "model")
    controls: list[Control] = []
    if scene.x and len(fit.profile.predictors) > 1:
        usual_x, usual_colour = Scene.of(fit).x, Scene.of(fit, scene.x.name).colour
        others = {name: name for name in fit.profile.predictors if name != scene.x.name}
        controls += [
            context.dropdown("x", "x", list(fit.profile.predictors), usual_x.name if usual_x else None),
            context.dropdown(
                "colour", "Colour", others | {NO_COLOUR: "None"}, usual_colour.name if usual_colour else NO_COLOUR
            ),
        ]
    return scene, [*controls, scale] if scene.has_two_scales else controls


def legend(scene: Scene, *more: Key) -> Legend:
    groups: Groups | None = scene.groups
    keys = list(map(Key, groups.labels, groups.styles, strict=False)) if groups else []
    return Legend([*keys, *more], scene.fit.table.label(scene.colour.name) if scene.colour else "")


def scene_notes(scene: Scene, rows: Plotted | None, held: bool = True) -> list[str]:
    """Which predictors the plot holds fixed, and which levels or rows it does not draw."""
    notes = [f"Held at {scene.held_text()}.", _points_note(scene)] if held and scene.held else []
    return [*notes, *level_notes(scene), *(jitter_notes(scene) if rows else [])]


def level_notes(scene: Scene) -> list[str]:
    return [
        f"Drawn for the {len(shown)} commonest of {len(predictor.levels)} levels of {predictor.name}."
        for predictor, shown in ((scene.x, scene.strips), (scene.colour, scene.colour_values))
        if isinstance(predictor, CategoryPredictor) and len(shown) < len(predictor.levels)
    ]


def jitter_notes(scene: Scene) -> list[str]:
    if isinstance(scene.x, NumberPredictor):
        return []
    return [f"Points are jittered sideways{', within their level' if scene.x else ''}."]


def _points_note(scene: Scene) -> str:
    if not scene.moved_to:
        return "Points are raw, so they need not follow the model."
    if len(scene.moved_to) < len(scene.held):
        return f"Points are adjusted only for {listed(list(scene.moved_to))}."
    return "Points are adjusted to match."
