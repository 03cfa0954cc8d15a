"""The controls and legend that go with a picture of the model."""

from slopewise.figures.cloud import Groups, Plotted
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.stats.model.profile import CategoryPredictor, NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.blocks import Block, Key, Legend
from slopewise.views.kit.context import Context

SCALES = {"own": "Original units", "model": "Model's scale"}


def chosen_scene(context: Context, fit: Fit | None = None) -> tuple[Scene, list[Block]]:
    """The scene that the address asks for, and those of its controls that apply."""
    fit, state = fit or context.fit, context.state
    scale = context.choice("scale", "Scale", SCALES, hide_label=True)
    scene = Scene.of(fit, state.get("x"), state.get("colour"), scale.value == "model")
    controls: list[Block] = []
    if scene.x and len(fit.profile.predictors) > 1:
        usual_x, usual_colour = Scene.of(fit).x, Scene.of(fit, scene.x.name).colour
        others = {name: name for name in fit.profile.predictors if name != scene.x.name}
        controls += [
            context.dropdown("x", "x", list(fit.profile.predictors), usual_x.name if usual_x else None),
            context.dropdown(
                "colour", "Colour", others | {NO_COLOUR: "None"}, usual_colour.name if usual_colour else None
            ),
        ]
    return scene, [*controls, scale] if scene.has_two_scales else controls


def legend(scene: Scene, *more: Key) -> Legend:
    groups: Groups | None = scene.groups
    keys = list(map(Key, groups.labels, groups.styles, strict=False)) if groups else []
    return Legend([*keys, *more], scene.fit.table.label(scene.colour.name) if scene.colour else "")


def scene_notes(scene: Scene, rows: Plotted | None, held: bool = True) -> list[str]:
    """Which predictors the plot holds fixed, and which levels or rows it does not draw."""
    notes = [f"Held at {scene.held_text()}."] if held and scene.held else []
    for predictor, shown in ((scene.x, scene.strips), (scene.colour, scene.colour_values)):
        if isinstance(predictor, CategoryPredictor) and len(shown) < len(predictor.levels):
            notes.append(f"Drawn for the {len(shown)} commonest of {len(predictor.levels)} levels of {predictor.name}.")
    if rows and not isinstance(scene.x, NumberPredictor):
        notes.append(f"Points are jittered sideways{', within their level' if scene.x else ''}.")
    return notes
