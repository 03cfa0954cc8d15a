"""What the view's controls ask for: a split, the trial on it, and one rung of that trial.

A `Trial` fits a nested sequence of models, its rungs, to the training rows. Rung 0 is the mean alone, and each next one
adds a degree or a term. `trial.own` is the rung of the user's model.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from slopewise.explain.naming import unit_of, value_text
from slopewise.explain.numbers import number, with_unit
from slopewise.figures.scene import NO_COLOUR, Scene
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.compare.overfitting import Trial, can_bend, cut_digits, run_trial, usual_cut
from slopewise.stats.compare.repeated_holdout import LONG_TABLE, RepeatedHoldout, splits_are_quick
from slopewise.stats.compare.splits import Wording
from slopewise.stats.compare.submodels import require_fixed_terms
from slopewise.stats.model.profile import NumberPredictor
from slopewise.views.kit.blocks import Block, Button, Buttons, Slider, Text
from slopewise.views.kit.context import Context

_SPLITS = {"random": "At random", "range": "By range"}
_SHARE_WITHIN_RANGE = 0.8


class Split(NamedTuple):
    """At random, with a `share` and a `seed`, or by range, with a `cutoff`."""

    share: float = _SHARE_WITHIN_RANGE
    seed: int = 0
    cutoff: float | None = None

    def training(self, scene: Scene) -> np.ndarray:
        if self.cutoff is not None and isinstance(scene.x, NumberPredictor):
            return scene.x.values <= self.cutoff
        return folds_of(scene.fit).holdout(self.share, self.seed)


@dataclass(frozen=True, eq=False)
class Experiment:
    context: Context
    scene: Scene
    split: Split
    trial: Trial
    slider: Slider

    @classmethod
    def of(cls, context: Context, scene: Scene, split: Split) -> Experiment:
        vary = scene.x.name if isinstance(scene.x, NumberPredictor) else ""
        trial = context.remember(("trial", vary, split), lambda: run_trial(context.fit, vary, split.training(scene)))
        last = len(trial.rungs) - 1
        reason = "" if last > 1 else "There is nothing more flexible to try: add predictors, or use more rows."
        label = "Degree" if trial.by_degree else "Terms"
        slider = context.slider("degree", label, min(1, last), max(last, 2), 1, trial.own, unavailable=reason)
        return cls(context, scene, split, trial, replace(slider, value=min(int(slider.value), last)))

    @classmethod
    def asked_by(cls, context: Context) -> Experiment:
        scene, split, _ = read_controls(context)
        return cls.of(context, scene, split)

    @property
    def rung(self) -> int:
        return int(self.slider.value)

    @property
    def wording(self) -> Wording:
        return folds_of(self.context.fit).wording

    @property
    def by_range(self) -> bool:
        return self.split.cutoff is not None

    @property
    def judged(self) -> np.ndarray:
        """The error that picks the best rung. A split by range asks about extrapolation, which only its test shows."""
        return self.trial.test_error if self.by_range else self.trial.validation_error

    @property
    def _within_training(self) -> bool:
        return self.by_range or self.trial.fit.nobs > LONG_TABLE

    @property
    def key(self) -> tuple[object, ...]:
        """What the many splits follow from. Splits of all the rows are shared by the seeds that give one ladder."""
        split = self.split if self._within_training else self.split._replace(seed=0)
        return self.trial.top.model.formula, *(rung.formula for rung in self.trial.rungs), split

    @property
    def splits(self) -> RepeatedHoldout:
        return self.context.remember(
            ("splits", self.key), lambda: RepeatedHoldout.of(self.trial, self.split.share, self._within_training)
        )

    @property
    def quick_splits(self) -> RepeatedHoldout | None:
        """Unless they would keep the first cards waiting."""
        return self.splits if splits_are_quick(self.trial) else None

    @property
    def splits_text(self) -> str:
        return f"{len(self.splits.folds)} splits{' of the training rows' * self._within_training}"

    def rung_name(self, rung: int) -> str:
        label = self.trial.rungs[rung].label
        if not rung:
            return "the mean alone"
        return f"degree {label}" if self.trial.by_degree else f"the model that ends with {label}"

    def error_text(self, rmse: float) -> str:
        return with_unit(number(rmse), unit_of(self.context.table, self.context.fit.response_transform.own))


def read_controls(context: Context) -> tuple[Scene, Split, list[Block]]:
    require_fixed_terms(context.fit, "This view")
    numbers = context.fit.profile.numbers
    usual = context.remember("usual polynomial", lambda: _usual_number(context), size=0)
    vary = context.dropdown("vary", "Polynomial in", [x.name for x in numbers], usual)
    scene = context.remember(("overfitting scene", vary.value), lambda: Scene.of(context.fit, vary.value, NO_COLOUR))
    split, controls = _split(context, scene)
    return scene, split, [*([vary] if len(numbers) > 1 else []), *controls]


def _usual_number(context: Context) -> str | None:
    """The first that can be split by range, passing over those with too few values for a curve."""
    numbers = sorted(context.fit.profile.numbers, key=can_bend, reverse=True)
    return next((x.name for x in numbers if _usual_cut(context, x) is not None), None)


def _usual_cut(context: Context, x: NumberPredictor) -> float | None:
    return context.remember(("usual cut", x.name), lambda: usual_cut(context.fit, x), size=0)


def _split(context: Context, scene: Scene) -> tuple[Split, list[Block]]:
    x = scene.x if isinstance(scene.x, NumberPredictor) and scene.x.range[0] < scene.x.range[1] else None
    default_cutoff = _usual_cut(context, x) if x else None
    if x and default_cutoff is None and context.state.get("upto"):
        default_cutoff = x.range[0]
    reason = f"No range of {x.name} can both fit this model and test it." if x else "A split by range needs a number."
    if x and default_cutoff is None:
        reason = f"{reason} {folds_of(context.fit).why_leaky(x.values <= sum(x.range) / 2)}".strip()
    split = context.choice("split", "Split", _SPLITS, unavailable=reason if default_cutoff is None else "")
    if x is None or default_cutoff is None or split.value == "random":
        split = replace(split, value="random")
        share = context.slider("train", "Training share (%)", 20, 90, 5, 70)
        seed = int(context.number("seed", 1, 0, 10**9))
        again = Buttons([Button(f"Re-split (seed {seed})", context.href(seed=seed + 1))])
        return Split(share.value / 100, seed), [split, share, again]
    digits = cut_digits(x)
    low, high = (round(end, digits) for end in x.range)
    cutoff = context.slider("upto", f"Train on {x.name} up to", low, high, 10.0**-digits, default_cutoff)
    on_date = [Text(value_text(context.table, x.name, cutoff.value), "quiet")] if x.column.kind == "date" else []
    return Split(cutoff=cutoff.value), [split, cutoff, *on_date]
