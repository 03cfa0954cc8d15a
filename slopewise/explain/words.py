"""The model in words."""

import numpy as np

from slopewise.counting import counted
from slopewise.explain.contrasts import centred_at, log_base
from slopewise.explain.effects import Effect
from slopewise.explain.naming import residual_unit, unit_of, unquoted
from slopewise.explain.numbers import alike, number, percent, with_unit
from slopewise.explain.phrases import Sentence, Stressed, at_values, called, response_called
from slopewise.formula.tree import column_names, unwrap, walk
from slopewise.stats.fit import Fit
from slopewise.stats.inference import joint_test
from slopewise.stats.profile import NumberPredictor
from slopewise.tables.bases import Standardising
from slopewise.tables.values import Category

_MOST_PREDICTORS = 4


def explain(fit: Fit) -> list[str]:
    """Sentences about what each predictor goes with, and then the intercept, R² and sigma."""
    return ["".join(sentence) for sentence in (*effect_sentences(fit), *general_sentences(fit))]


def effect_sentences(fit: Fit) -> list[Sentence]:
    """The predictors that account for most come first."""
    columns: dict[str, list[int]] = {name: [] for name in fit.formula.predictors}
    for term in fit.design.terms:
        for name in column_names(*term.term):
            columns[name] += term.columns
    ranked = sorted(columns, key=lambda name: -joint_test(fit, columns[name]).sum_sq)
    told: set[frozenset[str]] = set()
    sentences: list[Sentence] = []
    for name in ranked[:_MOST_PREDICTORS]:
        redundant = (
            f"The data cannot tell {called(fit.table, name)} apart from the other terms, so it has no reading.",
        )
        sentences += Effect(fit, fit.profile.predictors[name]).sentences(told) or [redundant]
    if rest := len(ranked[_MOST_PREDICTORS:]):
        sentences.append(
            (f"The model has {counted(rest, 'more predictor')}, which account{'s' * (rest == 1)} for less.",)
        )
    return sentences


def general_sentences(fit: Fit) -> list[Sentence]:
    return [sentence for sentence in (_intercept(fit), _accuracy(fit)) if sentence]


def _origin(fit: Fit) -> dict[str, float | str] | None:
    """The values at which every column but the intercept is 0: for log(x) that is x = 1, and for center(x) its mean."""
    origin: dict[str, float | str] = {}
    for name, predictor in fit.profile.predictors.items():
        own = [variable for variable in fit.formula.variables if name in column_names(variable)]
        bases = (fit.design.learnt.get(node) for variable in own for node in walk(variable))
        centres = [basis.centre for basis in bases if isinstance(basis, Standardising)]
        tried = [*centres, 0.0, 1.0] if isinstance(predictor, NumberPredictor) else list(predictor.levels)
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
    origin = _origin(fit)
    row = None if origin is None else centred_at(fit, origin)
    if origin is None or row is None or np.isnan(row).any():
        return ("The intercept only sets the model's height: it is not the prediction for any simple case.",)
    margin = fit.t_multiplier() * fit.error_at(row)
    value, *ends = fit.scale.to_own(fit.mean_at(row) + np.array([0, -margin, margin])).tolist()
    shown = alike([value, *sorted(ends)], abs(ends[1] - ends[0]) * 2)
    amount = with_unit(shown[0], unit_of(fit.table, fit.scale.own))
    interval = "" if fit.exact else f" (95% interval {shown[1]} to {shown[2]})"
    if not origin:
        average = "" if fit.scale.curved else "mean "
        return f"The {average}{response_called(fit)} is ", Stressed(amount), f"{interval}."
    place = at_values(fit, {n: float(f"{v:.4g}") if isinstance(v, float) else v for n, v in origin.items()})
    if any(not p.range[0] <= float(origin[p.name]) <= p.range[1] for p in fit.profile.numbers):
        return (f"The intercept is the prediction at {place}. That is outside the data, so it only anchors the model.",)
    return f"The intercept gives the predicted {response_called(fit)} at {place}: ", Stressed(amount), f"{interval}."


def _accuracy(fit: Fit) -> Sentence:
    if fit.exact:
        return ("The model passes through every row, so it cannot say how far off a new one would be.",)
    modelled = unquoted(str(unwrap(fit.formula.response)))
    subject = modelled if fit.scale.curved else response_called(fit)
    share = fit.glance()["r_squared"]
    stressed = Stressed(
        "under 0.1%" if share < 0.001 else "over 99.9%" if share > 0.999 else percent(share, 2 + (share > 0.99))
    )
    about = "" if fit.formula.intercept else " about zero (uncentred R²)"
    opening = (
        ("The model accounts for ", stressed, f" of the variation in {subject}{about}. ") if fit.formula.terms else ()
    )
    one, base = fit.table.noun(1) + (" of weight 1" if fit.model.weights else ""), log_base(fit)
    if base:
        miss = f"a factor of {number(base ** min(fit.sigma, 100))}"
    else:
        miss = with_unit(number(fit.sigma), residual_unit(fit)) + f" in {modelled}" * fit.scale.transformed
    return *opening, f"It typically misses one {one} by ", Stressed(miss), "."
