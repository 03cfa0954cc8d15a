"""The Overfitting view: would the model work on rows that it has not seen?

A `Trial` fits a nested sequence of models, its rungs, to the training rows. Rung 0 is the mean alone, and each next one
adds a degree or a term. `trial.own` is the rung of the user's model.
"""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.explain.naming import unit_of, value_text
from slopewise.explain.numbers import number, with_unit
from slopewise.figures import overfitting as plots
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.stats.compare.close_calls import CLOSE_SHARE
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.compare.overfitting import Trial, cut_digits, run_trial, usual_cut
from slopewise.stats.model.profile import NumberPredictor
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Chart, Group, Key, Legend, Stat, Stats, Text, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, join, strong
from slopewise.views.kit.scene import scene_notes
from slopewise.views.kit.staging import points_first

_SPLITS = {"random": "At random", "range": "By range"}
_RMSE_MEANINGS = (
    "The root mean square error on the rows that the model was fitted to. It flatters the model.",
    "The root mean square error on the rows that were held back. With few of them, it is largely luck.",
    "The root mean square error when each part of the training rows is predicted from the other parts. "
    "The best is chosen by this, so that the test rows stay unseen.",
)


def cards(context: Context) -> list[Card]:
    numbers = context.fit.profile.numbers
    usual = next((x.name for x in numbers if _usual_cut(context, x) is not None), None)
    vary = context.dropdown("vary", "Polynomial in", [x.name for x in numbers], usual)
    scene = context.remember(("overfitting scene", vary.value), lambda: Scene.of(context.fit, vary.value, NO_COLOUR))
    key, training, controls = _split(context, scene)
    controls = [*([vary] if len(numbers) > 1 else []), *controls]
    try:
        trial = context.remember(("trial", vary.value, key), lambda: run_trial(context.fit, vary.value, training))
    except SlopewiseError as error:
        return [Card("", [Group("toolbar", controls), context.refusal(error)])]
    last = len(trial.rungs) - 1
    first = min(1, last)
    reason = "" if last > 1 else "There is nothing more flexible to try: add predictors, or use more rows."
    label = "Degree" if trial.by_degree else "Terms"
    slider = context.slider("degree", label, first, max(last, 2), 1, trial.own, unavailable=reason)
    rung = min(int(slider.value), last)
    slider = replace(slider, value=rung)
    best = trial.best
    return [
        Card("", [Group("toolbar", [slider, *controls])]),
        _fit_card(context, scene, trial, rung),
        _error_card(trial, rung, best),
        _residual_card(context, scene, trial, rung),
        _verdict_card(context, scene, trial, rung, best),
    ]


def _usual_cut(context: Context, x: NumberPredictor) -> float | None:
    return context.remember(("usual cut", x.name), lambda: usual_cut(context.fit, x), size=0)


def _split(context: Context, scene: Scene) -> tuple[Hashable, np.ndarray, list[Block]]:
    """The split's cache key, a mask (n,) of the training rows, and its controls."""
    x = scene.x if isinstance(scene.x, NumberPredictor) and scene.x.range[0] < scene.x.range[1] else None
    default_cutoff = _usual_cut(context, x) if x else None
    if x and default_cutoff is None and context.state.get("upto"):
        default_cutoff = x.range[0]
    reason = f"No range of {x.name} can both fit this model and test it." if x else "A split by range needs a number."
    split = context.choice("split", "Split", _SPLITS, unavailable=reason if default_cutoff is None else "")
    if x is None or default_cutoff is None or split.value == "random":
        split = replace(split, value="random")
        share = context.slider("train", "Training share (%)", 20, 90, 5, 70)
        seed = int(context.number("seed", 1, 0, 10**9))
        again = Buttons([Button(f"Re-split (seed {seed})", context.href(seed=seed + 1))])
        return (share.value, seed), folds_of(context.fit).holdout(share.value / 100, seed), [split, share, again]
    digits = cut_digits(x)
    low, high = (round(end, digits) for end in x.range)
    cutoff = context.slider("upto", f"Train on {x.name} up to", low, high, 10.0**-digits, default_cutoff)
    on_date = [Text(value_text(context.table, x.name, cutoff.value), "quiet")] if x.column.kind == "date" else []
    return cutoff.value, x.values <= cutoff.value, [split, cutoff, *on_date]


def _split_keys(trial: Trial) -> list[Key]:
    count = int(np.count_nonzero(trial.training))
    return [Key(f"Training ({count:,})", plots.TRAINING), Key(f"Test ({len(trial.training) - count:,})", plots.TEST)]


def _rung_name(trial: Trial, rung: int) -> str:
    label = trial.rungs[rung].label
    return (
        f"degree {label}"
        if label.isdigit()
        else "the mean alone"
        if not rung
        else f"the model that ends with + {label[2:]}"
    )


def _fit_card(context: Context, scene: Scene, trial: Trial, rung: int) -> Card:
    straight = Key("Degree 1" if trial.by_degree else "Mean only", plots.STRAIGHT, "dash")
    name = f"Degree {rung}" if trial.by_degree else "Model"
    chosen = Key(name, plots.CHOSEN, "solid") if isinstance(scene.x, NumberPredictor) else Key(name, plots.CHOSEN)
    notes = [f"Points and model are moved to {scene.held_text()}."] if scene.held else []
    notes += scene_notes(scene, context.rows, held=False)
    chart = Chart(
        "trial", plots.trial_plot(scene, trial, rung, context.rows), "The fit over training and test rows", "tall"
    )
    lines = [chosen] if rung == int(trial.by_degree) else [chosen, straight]
    blocks: list[Block] = [Legend([*_split_keys(trial), *lines]), chart, Text(" ".join(notes), "quiet")]
    return Card("Fitted on the training rows", blocks, "Look for test rows that the model misses", 7)


def _error_card(trial: Trial, rung: int, best: int) -> Card:
    keys = [Key("Training", plots.TRAINING), Key("Test", plots.TEST), Key("Cross-validated", plots.VALIDATION)]
    keys.append(Key("Mean only, on the test rows", plots.STRAIGHT, "dash"))
    chart = Chart("errors", plots.error_plot(trial, rung, best), "Error against flexibility", "tall")
    return Card("Error against flexibility", [Legend(keys), chart], "Look for where the errors part ways", 5)


def _residual_card(context: Context, scene: Scene, trial: Trial, rung: int) -> Card:
    figure, beyond = plots.trial_residuals(scene, trial, rung, context.rows)
    blocks: list[Block] = [Chart("trial-residuals", figure, "Training and test residuals")]
    if beyond:
        blocks.append(Text(f"Drawn at the edge: {counted(beyond, 'residual')} far beyond the axis.", "quiet"))
    return Card("Training and test residuals", blocks, "Look for a wider spread in the test rows", 7)


def _verdict_card(context: Context, scene: Scene, trial: Trial, rung: int, best: int) -> Card:
    unit = unit_of(context.table, context.fit.response_transform.own)
    errors = (trial.training_error, trial.test_error, trial.validation_error)
    labels = ("training RMSE", "test RMSE", "cross-validated")
    stats = [
        Stat(label, with_unit(number(rmse[rung]), unit), meaning)
        for label, rmse, meaning in zip(labels, errors, _RMSE_MEANINGS, strict=True)
    ]
    sentences = [_judgement(trial, rung, best), *_cautions(context, scene, trial)]
    blocks: list[Block] = [Stats(stats), Text(join(*sentences, between=" "))]
    if rung != trial.own:
        blocks.append(Buttons([Button("Use this model", context.href(formula=trial.rungs[rung].formula))]))
    return Card(code(trial.rungs[rung].formula), blocks, "Your model" if rung == trial.own else "", 5, id="verdict")


def _judgement(trial: Trial, rung: int, best: int) -> str:
    if rung == best:
        return join(strong("Best by cross-validation."), " None of the others predicts held-out training rows better.")
    if trial.as_good_as_best(rung):
        why = f" {_rung_name(trial, best)}, to within {CLOSE_SHARE:.0%}. Prefer the simpler."
        return join(strong("As good as the best,"), why)
    if rung > best and not trial.training_error[rung] < trial.training_error[best]:
        why = f" Even the training rows are fitted better by {_rung_name(trial, best)}, and so are held-out rows."
        return join(strong("A poor fit."), why)
    if rung > best:
        why = f" It is closer to the training rows than {_rung_name(trial, best)} is, but predicts held-out rows worse."
        return join(strong("Overfitted."), why)
    return join(strong("Too stiff."), f" Held-out rows are predicted better by {_rung_name(trial, best)}.")


def _cautions(context: Context, scene: Scene, trial: Trial) -> list[str]:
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


VIEW = View(
    "overfitting",
    "Overfitting",
    "Would it work on rows that it has not seen?",
    cards,
    slides=points_first,
    repeatable=True,
)
