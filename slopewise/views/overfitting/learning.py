"""The learning curve: would more rows help this rung?"""

import numpy as np

from slopewise.figures import overfitting as plots
from slopewise.stats.compare.repeated_holdout import BAND_SHARE, LearningCurve
from slopewise.views.kit.blocks import Block, Card, Chart, Key, Legend, Text, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import join, strong
from slopewise.views.overfitting.experiment import Experiment

TITLE = "Would more data help?"
# More rows close the gap from both sides, so a gap of this share leaves about 5% to gain.
_SLIGHT = 0.1
_UNSTEADY = 1.5


@card_with_id("learning")
def learning_card(context: Context) -> Card:
    experiment = Experiment.asked_by(context)
    rung = experiment.rung
    curve = context.remember(("learning", experiment.key, rung), lambda: experiment.splits.learning_curve(rung), size=0)
    if not len(curve.sizes):
        reason = "These splits have no more training rows than this model has coefficients, so it needs more rows."
        return Card(TITLE, [Text(reason)], id="learning")
    note = f"Medians of {experiment.splits_text}, for {experiment.rung_name(rung)}."
    blocks: list[Block] = [
        Legend([Key("Training", plots.TRAINING), Key("Test", plots.SPLITS)]),
        Chart("learning", plots.learning_plot(experiment.trial, curve), "Error against the number of training rows"),
        Text(_answer(experiment, curve)),
        Text(f"{note} Each band holds the middle {BAND_SHARE:.0%}.", "quiet"),
    ]
    return Card(TITLE, blocks, "Look at the gap that is left on the right", id="learning")


def _answer(experiment: Experiment, curve: LearningCurve) -> str:
    training, test, text = curve.training.median[-1], curve.test.median[-1], experiment.error_text
    if not np.isfinite(training + test):
        return "Some of this model's predictions cannot be taken back to the response's units, so it has no such error."
    errors = join(
        f" With {curve.sizes[-1]:,.0f} training rows, the median RMSE is ", text(test), " on test rows and ",
        text(training), " on training rows.",
    )  # fmt: skip
    beyond = " This says nothing of rows beyond the training range." * experiment.by_range
    units = experiment.wording.units
    negligible, halfway = experiment.trial.top.negligible, (len(curve.sizes) - 1) // 2
    if test - training > max(_SLIGHT * training, negligible):
        return join(strong("Probably."), errors, f" More {units} of the same kind would narrow that gap.", beyond)
    if (earlier := curve.test.median[halfway]) - test > max(_SLIGHT * test, negligible):
        falling = join(" The test error has fallen from ", text(earlier), f" with {curve.sizes[halfway]:,.0f} rows.")
        return join(strong("Perhaps."), errors, falling, beyond)
    if (worst := curve.test.high[-1]) > _UNSTEADY * test + negligible:
        unsteady = join(" But the test band reaches ", text(worst), f", and more {units} would steady it.")
        return join(strong("Perhaps."), errors, unsteady, beyond)
    return join(strong("Little."), errors, " A much lower error needs another model or other predictors.", beyond)
