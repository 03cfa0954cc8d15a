"""The Overfitting view's cards."""

import numpy as np

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.figures import overfitting as plots
from slopewise.stats.compare.overfitting import Trial
from slopewise.stats.compare.repeated_holdout import BAND_SHARE
from slopewise.stats.model.profile import NumberPredictor
from slopewise.views.kit.blocks import Block, Card, Chart, Group, Key, Later, Legend, Text, View, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.scene import scene_notes
from slopewise.views.kit.staging import points_first
from slopewise.views.overfitting import learning
from slopewise.views.overfitting.experiment import Experiment, read_controls
from slopewise.views.overfitting.verdict import verdict_card

_ERRORS_TITLE = "Error against flexibility"


def cards(context: Context) -> list[Card | Later]:
    scene, split, controls = read_controls(context)
    try:
        experiment = Experiment.of(context, scene, split)
    except SlopewiseError as error:
        return [Card("", [Group("toolbar", controls), context.refusal(error)])]
    predicted = experiment.trial.predict(experiment.rung, experiment.trial.rows)
    return [
        Card("", [Group("toolbar", [experiment.slider, *controls])]),
        _fit_card(experiment, predicted),
        _error_card(experiment) if experiment.quick_splits else Later(late_error_card, _ERRORS_TITLE, 5),
        _residual_card(experiment, predicted),
        verdict_card(experiment),
        Later(learning.learning_card, learning.TITLE),
    ]


def _split_keys(trial: Trial) -> list[Key]:
    count = int(np.count_nonzero(trial.training))
    return [Key(f"Training ({count:,})", plots.TRAINING), Key(f"Test ({len(trial.training) - count:,})", plots.TEST)]


def _fit_card(experiment: Experiment, predicted: np.ndarray) -> Card:
    scene, trial, rung, rows = experiment.scene, experiment.trial, experiment.rung, experiment.context.rows
    name, splits = f"Degree {rung}" if trial.by_degree else "Model", experiment.quick_splits
    lines = [Key(name, plots.CHOSEN, "solid" if isinstance(scene.x, NumberPredictor) else "point")]
    if splits:
        lines.append(Key(f"In {experiment.splits_text}", plots.SPLITS, "solid"))
    if rung != int(trial.by_degree):
        lines.append(Key("Degree 1" if trial.by_degree else "Mean only", plots.STRAIGHT, "dash"))
    notes = [f"Points are adjusted by this model to {scene.held_text()}."] if scene.held else []
    notes += [*scene_notes(scene, rows, held=False), *filter(None, [experiment.wording.note])]
    figure = plots.trial_plot(scene, trial, rung, predicted, rows, splits)
    chart = Chart("trial", figure, "The fit over training and test rows", "tall")
    blocks: list[Block] = [Legend([*_split_keys(trial), *lines]), chart, Text(" ".join(notes), "quiet")]
    hint = "Look at whether the fits agree" if splits else "Look for test rows that the model misses"
    return Card("Fitted on the training rows", blocks, hint, 7)


@card_with_id("errors")
def late_error_card(context: Context) -> Card:
    return _error_card(Experiment.asked_by(context))


def _error_card(experiment: Experiment) -> Card:
    keys = [Key("Training", plots.TRAINING), Key("Test", plots.TEST), Key("Cross-validated", plots.VALIDATION)]
    keys += [Key("Median test", plots.SPLITS), Key("Mean only, on the test rows", plots.STRAIGHT, "dash")]
    figure = plots.error_plot(experiment.trial, experiment.rung, experiment.judged, experiment.splits.test_error)
    note = f"The median is of {experiment.splits_text}, and the band holds the middle {BAND_SHARE:.0%}."
    blocks: list[Block] = [Legend(keys), Chart("errors", figure, _ERRORS_TITLE, "tall"), Text(note, "quiet")]
    return Card(_ERRORS_TITLE, blocks, "Look for where the errors part ways", 5)


def _residual_card(experiment: Experiment, predicted: np.ndarray) -> Card:
    figure, beyond = plots.trial_residuals(experiment.scene, experiment.trial, predicted, experiment.context.rows)
    blocks: list[Block] = [Chart("trial-residuals", figure, "Training and test residuals")]
    if beyond:
        blocks.append(Text(f"Drawn at the edge: {counted(beyond, 'residual')} far beyond the axis.", "quiet"))
    return Card("Training and test residuals", blocks, "Look for a wider spread in the test rows", 7)


VIEW = View(
    "overfitting",
    "Overfitting",
    "Would it work on rows that it has not seen?",
    cards,
    later=(late_error_card, learning.learning_card),
    slides=points_first,
    repeatable=True,
)
