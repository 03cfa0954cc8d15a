"""A rung's errors, and what they say of it."""

import numpy as np

from slopewise.counting import counted
from slopewise.figures import overfitting as plots
from slopewise.figures.scene import Scene
from slopewise.stats.compare.close_calls import CLOSE_SHARE
from slopewise.stats.compare.overfitting import Trial
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Stat, Stats, Text
from slopewise.views.kit.inline import code, join, strong
from slopewise.views.overfitting.experiment import Experiment

_MEANINGS = {
    "training RMSE": "The root mean square error on the rows that the model was fitted to. It flatters the model.",
    "test RMSE": "The root mean square error on the rows that were held back. With few of them, it is largely luck.",
    "cross-validated": "The root mean square error when parts of the training rows are predicted from other parts. "
    "In a random split, the best is chosen by this, so that the test rows stay unseen.",
}
# A test error this many times another is a gap that a reader would want explained.
_STRIKING = 1.25


def verdict_card(experiment: Experiment) -> Card:
    trial, rung = experiment.trial, experiment.rung
    errors = (trial.training_error, trial.test_error, trial.validation_error)
    stats = [
        Stat(label, experiment.error_text(rmse[rung]), meaning)
        for (label, meaning), rmse in zip(_MEANINGS.items(), errors, strict=True)
    ]
    sentences = [_judgement(experiment), *_second_opinions(experiment), *_cautions(experiment.scene, trial)]
    blocks: list[Block] = [Stats(stats), Text(join(*sentences, between=" "))]
    formula = trial.rungs[rung].formula
    if rung != trial.own:
        blocks.append(Buttons([Button("Use this model", experiment.context.href(formula=formula))]))
    return Card(code(formula), blocks, "Your model" if rung == trial.own else "", 5, id="verdict")


def _judgement(experiment: Experiment) -> str:
    trial, rung, errors, text = experiment.trial, experiment.rung, experiment.judged, experiment.error_text
    best, measure = trial.best_by(errors), "test RMSE" if experiment.by_range else "cross-validated RMSE"
    if rung == best:
        return join(strong(f"Best by {measure}."), " None of the others has less than its ", text(errors[rung]), ".")
    rival = experiment.rung_name(best)
    against = join(f" Its {measure} is ", text(errors[rung]), ", against ", text(errors[best]), f" for {rival}")
    if trial.as_good_as_best(rung, errors):
        return join(strong("As good as the best."), against, f": within {CLOSE_SHARE:.0%}. Prefer the simpler.")
    if rung > best and not trial.training_error[rung] < trial.training_error[best]:
        return join(strong("A poor fit."), against, ", which fits even the training rows better.")
    if experiment.by_range:
        return join(strong("Extrapolates worse."), against, ".")
    if rung > best:
        return join(strong("Overfitted."), against, ", though it is closer to the training rows.")
    return join(strong("Too stiff."), against, ".")


def _second_opinions(experiment: Experiment) -> list[str]:
    """What the errors that the verdict does not go by have to say, above all where they disagree with it."""
    trial, rung, text = experiment.trial, experiment.rung, experiment.error_text
    if experiment.by_range:
        inside = trial.best_by(trial.validation_error)
        if trial.as_good_as_best(rung, trial.validation_error):
            return ["Inside the training range, cross-validation finds none clearly better."]
        return [f"Inside the training range, cross-validation prefers {experiment.rung_name(inside)}."]
    best, test = trial.best_by(experiment.judged), trial.test_error
    said: list[str] = []
    if trial.as_good_as_best(rung, experiment.judged):
        if test[rung] > _STRIKING * test[lowest := trial.best_by(test)] + trial.top.negligible:
            rival = experiment.rung_name(lowest)
            said.append(join(f"This split's test rows favour {rival}, at ", text(test[lowest]), "."))
    elif test[rung] < test[best]:
        said.append("This split's test rows rank the two the other way.")
    if (splits := experiment.quick_splits) and len(splits.folds) > 1:
        medians = splits.test_error.median
        lowest = trial.best_by(medians)
        rival = join(", and lowest for ", experiment.rung_name(lowest), ", at ", text(medians[lowest]))
        ending = f", within {CLOSE_SHARE:.0%} of the lowest" if trial.as_good_as_best(rung, medians) else rival
        said.append(join(f"Over {experiment.splits_text}, the median test RMSE is ", text(medians[rung]), ending, "."))
    return said


def _cautions(scene: Scene, trial: Trial) -> list[str]:
    cautions, training_range, is_test = [], plots.training_range(scene, trial), ~trial.training
    outside = (
        int(np.count_nonzero(is_test & ((scene.xs < training_range[0]) | (scene.xs > training_range[1]))))
        if training_range
        else 0
    )
    if outside and scene.x:
        which = f"Of the {np.count_nonzero(is_test):,} test rows, {outside:,} {'lies' if outside == 1 else 'lie'}"
        cautions.append(
            f"{which} outside the training range of {scene.x.name}. Error there is extrapolation, "
            "which cross-validation cannot see."
        )
    if unusable := int(np.count_nonzero(~trial.rows.usable)):
        cautions.append(f"Left out of the test: {counted(unusable, 'row')} with a level that no training row has.")
    return cautions
