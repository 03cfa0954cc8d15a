"""Do the rows come in groups, such as pupils in schools, whose residuals are alike?"""

from collections.abc import Callable
from typing import Any

import numpy as np

from slopewise.checks.core.candidates import Candidate, Probe, candidates, known_groups
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.group_fixes import (
    NOTABLE_WIDENING,
    Widening,
    as_factor,
    attempt,
    clustering,
    mixed_model,
    most_widened,
    own_means,
)
from slopewise.checks.core.group_search import (
    MANY_GROUPS,
    SMALLEST_EFFECT,
    Suspect,
    coarser_than,
    crossed_with,
    most_harmful,
    suspects,
)
from slopewise.checks.core.series import allowed_grouping, lies_within, times_of, within_series
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict, nothing_seen
from slopewise.checks.core.wording import sentence
from slopewise.counting import counted
from slopewise.explain.numbers import fixed, number
from slopewise.formula.tree import column_names
from slopewise.stats.model.protocol import Fit

_SMALLEST_HINTED = 0.1
_FEW_DF_WIDENING = 1.2


def examine(context: CheckContext) -> Verdict:
    fit, order = context.fit, context.order
    probe = Probe(fit)
    tried, known = list(candidates(probe, order)), known_groups(probe)
    if known and allowed_grouping(fit):
        modelled = {known.name, *(name for term in fit.formula.random for name in column_names(*term.group))}
        others = [each for each in tried if each.name not in modelled]
        if coarser := coarser_than(known, others):
            return _concern(coarser, lambda: _describe_coarser(fit, coarser, known.name))
        crossed = crossed_with(known, others)
        if crossed and (widened := _estimated(fit, crossed)) and widened.factor**2 >= SMALLEST_EFFECT:
            return _concern(crossed, lambda: _describe_crossed(fit, crossed, known.name, widened))
        return _handled(fit, known, crossed)
    found = suspects(tried, times_of(fit, order) if order else None)
    named = next((suspect for suspect in found if suspect.name == fit.model.cluster), None)
    if worst := named or most_harmful([suspect for suspect in found if suspect.can_cluster]):
        series = within_series(fit, times_of(fit, order)) if order else None
        return _concern(
            worst,
            lambda: _describe(fit, worst, order),
            allowing=lambda context: context.trial(cluster=worst.name),
            explains=("dependence",) if series and lies_within(fit, series.column, worst.name) else (),
        )
    labels = [each for each in found if each.candidate.values is None and each.correlation >= _SMALLEST_HINTED]
    if few := [suspect for suspect in labels if _is_handful(suspect.candidate)]:
        return _hint(fit, max(few, key=lambda suspect: suspect.correlation))
    message = "No column that repeats its values shows groups of like residuals."
    if not tried:
        message = "No column puts the rows in groups. Groups that the table does not record cannot be seen."
    return nothing_seen(context, "No groups of like rows stand out.", message)


def _concern(suspect: Suspect, describe: Callable[[], FindingText], **details: Any) -> Concern:
    return Concern(0, describe, inflates_evidence=True, groups=suspect.name, **details)


def _is_handful(candidate: Candidate) -> bool:
    return len(candidate.sizes) < MANY_GROUPS


def _describe(fit: Fit, suspect: Suspect, order: str | None) -> FindingText:
    name, groups = suspect.name, counted(len(suspect.candidate.sizes), "group")
    if not suspect.candidate.is_term:
        seen = f"Within its {groups}, residuals have a correlation of about {fixed(suspect.correlation, 2)}."
    elif suspect.series:
        seen = (
            f"Its {groups} each have their own level, but within one, a residual has a correlation of "
            f"{fixed(suspect.series.correlation, 2)} with the next along {order}."
        )
    else:
        seen = f"Its {groups} each have their own level, but the rows of one still pull a slope the same way."
    if fit.model.cluster == name:
        seen += f" The model has these groups, but its {fit.model.covariance.name} errors ignore them."
    return _with_remedies(fit, suspect, f"{_sharing(fit, name)} are alike.", seen)


def _describe_coarser(fit: Fit, suspect: Suspect, known: str) -> FindingText:
    name, groups = suspect.name, counted(len(suspect.candidate.sizes), "group")
    seen = f"The model allows for {known}, but those groups lie within {groups} of {name}, and are alike there."
    return _with_remedies(fit, suspect, f"{_sharing(fit, name)} are alike too.", seen)


def _describe_crossed(fit: Fit, suspect: Suspect, known: str, widened: Widening) -> FindingText:
    name, groups = suspect.name, counted(len(suspect.candidate.sizes), "group")
    clustered = fit if fit.model.cluster else None
    return FindingText(
        f"{_sharing(fit, name)} are alike too.",
        f"The model allows for {known}, but not for the {groups} of {name}, which cut across it.",
        _too_narrow(widened),
        f"To judge {widened.name}, group by {name} instead.",
        lambda: mixed_model(fit, name, clustered) or (own_means(fit, name) if suspect.candidate.probe.whole else []),
        name,
    )


def _too_narrow(widened: Widening) -> str:
    # Few degrees of freedom widen it by more than the standard error that the fix quotes.
    why = ", as few groups bear on it" * bool(widened.factor > _FEW_DF_WIDENING * widened.after / widened.before)
    return f"The interval for {widened.name} should be about {number(widened.factor, 2)} times as wide{why}."


def _sharing(fit: Fit, name: str) -> str:
    return f"{sentence(fit.table.noun())} with the same {name}"


def _with_remedies(fit: Fit, suspect: Suspect, title: str, seen: str) -> FindingText:
    name, candidate = suspect.name, suspect.candidate
    # A long table's widening is estimated from the correlations, since a second fit would cost as much as every check.
    clustered = attempt(fit, cluster=name, se="") if candidate.probe.whole else None
    widened = most_widened(fit, clustered, name) if clustered else _estimated(fit, suspect)
    if widened:
        harm, effect = _too_narrow(widened), f"{widened}{'' if clustered else ', roughly'}."
    elif candidate.is_term:
        harm, effect = "Errors that take each row as fresh evidence cannot be trusted.", "The estimates stay."
    else:
        harm = f"Intervals for the mean response should be about {number(suspect.mean_effect**0.5, 2)} times as wide."
        effect = "Intervals then count groups, not rows."
    if gaps := fit.nobs - int(candidate.sizes.sum()):
        effect += f" Leaves out {counted(gaps, 'row')} with no {name}."
    if _is_handful(candidate):
        harm += " So few groups can show only a large difference between them."

    def fixes() -> list[Fix]:
        can_cluster = clustered or not (candidate.probe.whole or fit.formula.random)
        can_mix = not candidate.is_term and (clustered or fit.formula.random)
        mixed = mixed_model(fit, name, clustered) if can_mix else []
        return [clustering(fit, name, effect)] * bool(can_cluster) + mixed

    return FindingText(title, seen, harm, f"Summarise by {name}, so that each group is one row.", fixes, name)


def _estimated(fit: Fit, suspect: Suspect) -> Widening | None:
    """From the design effects, for the coefficient that suffers most. They add to what the model allows for already."""
    if not suspect.effects:
        return None
    places = np.concatenate(suspect.candidate.probe.terms)
    classical = fit.classical_errors[places]
    before = fit.coefficient_columns()["std_error"][fit.estimated[places] - fit.design.columns.start]
    allowed = (before / classical) ** 2 if allowed_grouping(fit) else 1
    after = classical * np.sqrt(np.maximum(allowed + np.concatenate(suspect.effects) - 1, 0))
    factors = np.nan_to_num(after / before, posinf=0)
    worst = int(factors.argmax())
    name = fit.design.names[fit.estimated[places[worst]]]
    return Widening(name, before[worst], after[worst], factors[worst]) if factors[worst] >= NOTABLE_WIDENING else None


def _handled(fit: Fit, known: Candidate, crossed: Suspect | None) -> Quiet:
    name, count = known.name, len(known.sizes)
    means = "The random effects" if fit.formula.random else "Clustered errors"
    message = f"{means} allow for like rows within the {count:,} groups of {name}."
    if _is_handful(known):
        message += " So few can show only a large difference between groups, so a wide interval rules little out."
    if fit.formula.random:
        message += " They assume that a group's effect is unrelated to its predictors."
    else:
        message += " They change no estimate, and AIC and BIC still take each row as fresh evidence."
    if crossed:
        message += (
            f" {_sharing(fit, crossed.name)} are alike too, so intervals for whatever changes with it may "
            f"still be too narrow: try {as_factor(fit, crossed.name)} as a predictor."
        )
    return Quiet("handled", f"Rows are grouped by {name}.", message, column=name if name in fit.table.names else None)


def _hint(fit: Fit, suspect: Suspect) -> Quiet:
    """A few levels may be a sample of groups, or kinds of thing. Only the user knows which."""
    name, count = suspect.name, len(suspect.candidate.sizes)
    message = (
        f"Residuals differ among the {count} values of {name}, with a correlation of {fixed(suspect.correlation, 2)} "
        f"within one. If they are kinds of thing, {name} may be a missing predictor. If they are a sample, such as "
        f"blocks or sites, comparisons within them can be made, but {count} are too few to say much about others."
    )
    fixes = own_means(fit, name) if suspect.candidate.probe.whole else []
    return Quiet("unknown", f"{_sharing(fit, name)} may be a group.", message, fixes, name)


CHECK = Check("grouping", "Grouping", examine, "all")
