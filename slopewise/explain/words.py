"""The model in words."""

import numpy as np

from slopewise.counting import counted
from slopewise.explain.groups import group_sentences, share_text
from slopewise.explain.levels import LevelEffect
from slopewise.explain.naming import unit_of, unquoted
from slopewise.explain.numbers import alike, number, with_unit
from slopewise.explain.phrases import Sentence, Stressed, response_called
from slopewise.explain.shapes import constants
from slopewise.explain.slopes import NumberEffect
from slopewise.explain.support import Support, Values
from slopewise.formula.tree import column_names, unwrap, walk
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.summary import without_errors
from slopewise.stats.predict.prediction import band
from slopewise.tables.values import Category

_MOST_PREDICTORS = 4
_ROUNDING = 1e-12


def explain(fit: Fit) -> list[str]:
    """Sentences about what each predictor goes with, and then the intercept, R² and the typical miss."""
    return ["".join(sentence) for sentence in (*effect_sentences(fit), *general_sentences(fit))]


def effect_sentences(fit: Fit) -> list[Sentence]:
    """The predictors that account for most come first. Of those that are told, the clusters' own means come last."""
    ranked = sorted(fit.formula.predictors, key=lambda name: -fit.dependence_test(name).sum_sq)
    support = Support(fit)
    told: set[frozenset[str]] = set()
    sentences: list[Sentence] = []
    for name in sorted(ranked[:_MOST_PREDICTORS], key=lambda name: name == fit.model.cluster):
        sentences += (LevelEffect if support.groups(name) else NumberEffect)(support, name).sentences(told)
    if rest := len(ranked[_MOST_PREDICTORS:]):
        which = "which accounts" if rest == 1 else "each of which accounts"
        sentences.append((f"The model has {counted(rest, 'more predictor')}, {which} for less.",))
    if without_errors(fit):
        sentences.append((f"A figure that rests on a single {fit.model.cluster} group has no interval.",))
    return sentences


def general_sentences(fit: Fit) -> list[Sentence]:
    return [sentence for sentence in (_intercept(fit), *group_sentences(fit), _accuracy(fit)) if sentence]


def _origin(support: Support) -> Values | None:
    """The values at which every column but the intercept is 0: for log(x) that is x = 1, and for center(x) its mean."""
    fit, origin = support.fit, Values()
    for name, predictor in fit.profile.predictors.items():
        own = [variable for variable in fit.formula.variables if name in column_names(variable)]
        bases = (fit.design.learnt.get(node) for variable in own for node in walk(variable))
        centres = [basis.centre_and_spread[0] for basis in bases if basis and basis.centre_and_spread]
        groups = support.groups(name)
        tried = list(groups.settings if groups else ())
        if isinstance(predictor, NumberPredictor):
            tried += [*centres, 0.0, 1.0, *constants(own)]
        values = fit.profile.rows({name: np.array(tried)}).values
        at_zero = np.ones(len(tried), dtype=bool)
        for variable in own:
            value = values[variable]
            at_zero &= (
                value.codes == 0 if isinstance(value, Category) else (np.atleast_2d(value.values) == 0).all(axis=0)
            )
        if not at_zero.any():
            return None
        origin[name] = tried[int(at_zero.argmax())]
    return origin


def _intercept(fit: Fit) -> Sentence:
    if not fit.formula.intercept:
        return ()
    if len(fit.formula.predictors) > 2 * _MOST_PREDICTORS:
        return ("The intercept is the prediction with every term at zero and every category at its baseline.",)
    support = Support(fit)
    origin = _origin(support)
    at_origin = fit.profile.rows(origin or {})
    # A factor that has a column for every level, as in a:b, is never all at zero.
    if origin is None or not np.allclose(at_origin.matrix(fit.design)[0, 1:], 0, atol=1e-9):
        return ("The intercept is the value with every term at zero, so it only sets the model's height.",)
    grouped = {name for name in origin if support.groups(name)}
    place = support.texts({n: v if n in grouped else _rounded(support.number(n), float(v)) for n, v in origin.items()})
    intercept = band(fit, at_origin, "confidence").in_own_units(fit)
    value, low, high = intercept.fit.item(), intercept.lower.item(), intercept.upper.item()
    if not support.covers(origin) or np.isnan(value):
        return (f"The intercept is the prediction at {place}. That is outside the data, so it only anchors the model.",)
    shown = alike([value, low, high], 2 * (high - low))
    amount = with_unit(shown[0], unit_of(fit.table, fit.response_transform.own))
    interval = "" if fit.exact or np.isnan(low) else f" (95% interval {shown[1]} to {shown[2]})"
    if not origin:
        average = "" if fit.predicts_median else "weighted mean " if fit.model.weights else "mean "
        return f"The {average}{response_called(fit)} is ", Stressed(amount), f"{interval}."
    return f"The intercept gives the predicted {response_called(fit)} at {place}: ", Stressed(amount), f"{interval}."


def _rounded(x: NumberPredictor, value: float) -> float:
    """To four figures, or more where the range is narrow beside the value, as it is for years."""
    spread = x.range[1] - x.range[0]
    return float(f"{value:.{4 + int(np.log10(max(abs(value) / spread, 1))) if spread else 6}g}")


def _accuracy(fit: Fit) -> Sentence:
    if fit.exact:
        return ("The model passes through every row, so it cannot say how far off a new one would be.",)
    modelled = unquoted(str(unwrap(fit.formula.response)))
    subject = modelled if fit.response_transform.curved else response_called(fit)
    about = "" if fit.formula.intercept or fit.formula.random else " about zero (uncentred R²)"
    variation = f" of the {'weighted ' * bool(fit.model.weights)}variation in {subject}{about}"
    opening = _shares(fit, variation) if fit.formula.terms else ()
    unit = unit_of(fit.table, fit.response_transform.own)
    miss = with_unit(number(_median_miss(fit)), unit)
    one = fit.table.noun(1)
    counting = f", counting each {one} once" * bool(fit.model.weights)
    # R² was of the transformed response, and without a unit the miss would seem to be so too.
    own = (
        f" in {unquoted(str(fit.response_transform.own))} itself" if fit.response_transform.curved and not unit else ""
    )
    it = "In a group that it knows, the model" if fit.formula.random else "It"
    return *opening, f"{it} typically misses one {one} by ", Stressed(miss), f" (the median miss{own}{counting})."


def _shares(fit: Fit, variation: str) -> Sentence:
    glance = fit.glance()
    if "r_squared" in glance:
        return "The model accounts for ", Stressed(share_text(glance["r_squared"])), f"{variation}. "
    alone, together = (share_text(glance[f"{kind}_r_squared"]) for kind in ("marginal", "conditional"))
    return "The predictors account for ", Stressed(alone), f"{variation}, and with the groups, {together}. "


def _median_miss(fit: Fit) -> float:
    """In the response's own units. Weights say how far to trust a row, and do not change how far it is missed."""
    misses, half = fit.response_transform.values - fit.response_transform.to_own(fit.fitted), fit.nobs // 2
    # NumPy vectorises a partition at one place. `np.median` asks for three, and takes several times as long.
    np.abs(misses, out=misses).partition(half)
    miss = float(misses[half] + misses[: fit.nobs - half].max()) / 2
    return miss if miss > _ROUNDING * np.abs(fit.response_transform.values[:1000]).mean() else 0.0
