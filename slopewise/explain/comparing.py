"""A comparison of models, in words."""

from collections.abc import Sequence

from slopewise.counting import counted, listed
from slopewise.explain.naming import unit_of, unquoted
from slopewise.explain.numbers import alike, number, with_unit
from slopewise.stats.compare.close_calls import CLEAR_FROM, CLOSE_AIC
from slopewise.stats.compare.comparison import Comparison
from slopewise.stats.compare.likelihood_ratio import parameter_count
from slopewise.stats.compare.nesting import SlopeShift
from slopewise.stats.model.protocol import Fit

SEARCHED = "A search chose one of these models on the same rows, so its scores and p-values are optimistic."
COMPUTED = "Only rounding is left, so the response was probably computed from these predictors, or one of them from it."
_BY_ML = "A mixed model's AIC, BIC and tests are from a refit by maximum likelihood, and its sigma is within groups."


def verdict(comparison: Comparison, names: Sequence[str] = ()) -> tuple[str, str]:
    """The verdict, and its reason. Models go by their formulas unless they are given `names`."""
    names = names or [entry.fit.formula.text for entry in comparison.entries]
    preferred, ranked = comparison.preferred, comparison.contenders("cv_rmse")
    if preferred is None:
        return "No verdict.", "It takes two models that can be compared fairly."
    if len(ranked) < 2:
        return _by_aic(comparison, names)
    fit = comparison.entries[preferred].fit
    if fit.exact and fit.df_residual:
        return f"{names[preferred]} fits exactly.", COMPUTED
    unit, nouns = unit_of(fit.table, fit.response_transform.own), fit.table.noun()
    other = ranked[1] if preferred == ranked[0] else ranked[0]
    gap, error = comparison.difference(other, preferred)
    own, others = (with_unit(written_errors(comparison)[place], unit) for place in (preferred, other))
    spread = with_unit(number(error, 2), unit)
    unseen = f"{nouns} that it has not seen{comparison.folds.wording.source}"
    misses = f"On {unseen}, its {error_name(fit)} is {own}, against {others} for {names[other]}."
    aic = [entry.scores["aic"] for entry in comparison.entries]
    outdone = [place for place in comparison.close if comparison.describes_groups_better(preferred, place)]
    leads = not any(aic[place] < aic[preferred] - CLOSE_AIC for place in comparison.close)
    if other in outdone or (outdone and leads):
        rival = min(outdone, key=aic.__getitem__)
        lead = f"Its AIC is {number(aic[rival] - aic[preferred], 2)} below that of {names[rival]}"
        return (
            f"{names[preferred]} describes the groups better.",
            f"{lead}, which predicts about as well. On {unseen}, its {error_name(fit)} is {own}.",
        )
    if other in comparison.close:
        ranks = [parameter_count(comparison.entries[place].fit) for place in (preferred, other)]
        advice = f"prefer the simpler, {names[preferred]}" if ranks[0] < ranks[1] else f"{names[preferred]} will do"
        if fit.frame.grouping and not comparison.entries[other].fit.frame.grouping:
            advice = f"prefer {names[preferred]}, which allows for the groups"
        why = f"within its standard error of {spread}" if error and abs(gap) <= error else "too small to matter"
        return f"Too close to call: {advice}.", f"{misses} The difference is {why}."
    sure = "predicts best" if gap > CLEAR_FROM * error else "probably predicts best"
    return f"{names[preferred]} {sure}.", misses + _ignored_groups(comparison, preferred, names)


def _ignored_groups(comparison: Comparison, preferred: int, names: Sequence[str]) -> str:
    """The best at predicting a new group need not be one whose intervals can be trusted."""
    groupings = {place: comparison.entries[place].fit.frame.grouping for place in comparison.contenders("cv_rmse")}
    for place, grouping in groupings.items():
        if grouping and not groupings[preferred]:
            ignored = f"But it takes no notice of {grouping.name}, so its intervals may be too narrow."
            return f" {ignored} Of those that allow for the groups, {names[place]} has the lowest error."
    return ""


def error_name(fit: Fit) -> str:
    return "root mean square error" if fit.frame.weights is None else "weighted root mean square error"


def written_errors(comparison: Comparison) -> Sequence[str]:
    """Each model's cross-validated error, all to one precision."""
    errors = [entry.scores["cv_rmse"] for entry in comparison.entries]
    return alike(errors, min((error for error in errors if error > 0), default=0) / 10)


def _by_aic(comparison: Comparison, names: Sequence[str]) -> tuple[str, str]:
    best, second = comparison.contenders("aic")[:2]
    gap = comparison.entries[second].scores["aic"] - comparison.entries[best].scores["aic"]
    lead = f"The AIC of {names[best]} is {number(gap, 2)} below that of {names[second]}."
    reason = f"Cross-validation cannot rank them. {lead}"
    return "Too close to call." if gap < CLOSE_AIC else f"{names[best]} fits best.", reason


def rows_note(comparison: Comparison) -> str:
    """What was left out to put the models on the same rows, if anything."""
    given = [comparison.given[place] for place in comparison.rivals]
    if all(fit.nobs == comparison.nobs for fit in given):
        return ""
    lacking = [fit.frame.account.missing_in for fit in given]
    gaps = dict.fromkeys(name for own in lacking for name in own if not all(name in other for other in lacking))
    cause = f" ({listed(gaps)} {'has' if len(gaps) == 1 else 'have'} missing values)" if gaps else ""
    return f"The models use different rows{cause}, so all are compared on the {counted(comparison.nobs, 'common row')}."


def scale_note(comparison: Comparison) -> str:
    fits = [comparison.entries[place].fit for place in comparison.rivals]
    if not any(fit.response_transform.transformed for fit in fits):
        return ""
    own = fits[0].response_transform.own
    return f"AIC, BIC and cross-validated errors are taken back to {own}, so they compare across transforms."


def grouping_notes(comparison: Comparison) -> list[str]:
    fits = [comparison.entries[place].fit for place in comparison.rivals]
    by_ml = _BY_ML * any(fit.formula.random for fit in fits)
    return [*filter(None, [comparison.folds.wording.note, by_ml, independence_note(fits)])]


def independence_note(fits: Sequence[Fit]) -> str:
    """Clustered errors mend a model's tests, and leave its likelihood as it is."""
    clustered = any(fit.model.cluster for fit in fits)
    return "Adjusted R², AIC and BIC take no notice of clustering, so they favour extra terms." * clustered


def shift_sentence(shift: SlopeShift) -> str:
    before, after = number(shift.before), number(shift.after)
    change = f"{'flips' if shift.flipped else 'moves'} the slope of {shift.variable} from {before} to {after}"
    if shift.others:
        return unquoted(f"Adding {counted(shift.others + 1, 'term')} {change}. Of those, {shift.cause} does the most.")
    return unquoted(f"Adding {shift.cause} {change}.")


def comparison_notes(comparison: Comparison) -> list[str]:
    searched = SEARCHED if any(fit.searched for fit in comparison.given) else ""
    return [
        *filter(None, (rows_note(comparison), scale_note(comparison), *grouping_notes(comparison), searched)),
        *map(shift_sentence, comparison.shifts),
    ]
