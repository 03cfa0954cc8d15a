"""Do the rows come in groups, such as pupils in schools, whose residuals are alike?"""

import numpy as np

from slopewise.checks.core.candidates import Candidate, Probe, candidates, known_groups
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.group_search import (
    MANY_GROUPS,
    Suspect,
    coarser_than,
    crossed_with,
    most_harmful,
    suspects,
)
from slopewise.checks.core.series import allowed_grouping, lies_within, times_of, within_series
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict, nothing_seen
from slopewise.checks.core.wording import change
from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import fixed, number
from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.tree import Name, column_names
from slopewise.stats.model.protocol import Fit

_NOTABLE_WIDENING = 1.1
_FEW_COLUMNS = 4
_SMALLEST_HINTED = 0.1


def examine(context: CheckContext) -> Verdict:
    fit, order = context.fit, context.order
    probe = Probe(fit)
    tried, known = list(candidates(probe, order)), known_groups(probe)
    if known and allowed_grouping(fit):
        modelled = {known.name, *(name for term in fit.formula.random for name in column_names(*term.group))}
        others = [each for each in tried if each.name not in modelled]
        if coarser := coarser_than(known, others):
            return Concern(0, lambda: _describe_coarser(fit, coarser, known.name), inflates_evidence=True)
        return _handled(fit, known, crossed_with(known, others))
    found = suspects(tried, times_of(fit, order) if order else None)
    named = next((suspect for suspect in found if suspect.name == fit.model.cluster), None)
    if worst := named or most_harmful([suspect for suspect in found if suspect.can_cluster]):
        series = within_series(fit, times_of(fit, order)) if order else None
        return Concern(
            0,
            lambda: _describe(fit, worst, order),
            allowing=lambda context: context.trial(cluster=worst.name),
            explains=("dependence",) if series and lies_within(fit, series.column, worst.name) else (),
            inflates_evidence=True,
        )
    labels = [each for each in found if each.candidate.values is None and each.correlation >= _SMALLEST_HINTED]
    if few := [suspect for suspect in labels if _is_handful(suspect.candidate)]:
        return _hint(fit, max(few, key=lambda suspect: suspect.correlation))
    message = "No column that repeats its values shows groups of like residuals."
    if not tried:
        message = "No column puts the rows in groups. Groups that the table does not record cannot be seen."
    return nothing_seen(context, "No groups of like rows stand out.", message)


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
    return _with_remedies(fit, suspect, f"Rows with the same {name} are alike.", seen)


def _describe_coarser(fit: Fit, suspect: Suspect, known: str) -> FindingText:
    name, groups = suspect.name, counted(len(suspect.candidate.sizes), "group")
    seen = f"The model allows for {known}, but those groups lie within {groups} of {name}, and are alike there."
    return _with_remedies(fit, suspect, f"Rows with the same {name} are alike too.", seen)


def _with_remedies(fit: Fit, suspect: Suspect, title: str, seen: str) -> FindingText:
    name, candidate = suspect.name, suspect.candidate
    clustering = {"cluster": name, "se": ""}
    # A long table's widening is estimated from the correlations, since a second fit would cost as much as every check.
    clustered = _attempt(fit, **clustering) if candidate.probe.whole else None
    widened = _widened(fit, clustered, name) if clustered else _estimated(fit, suspect)
    if widened:
        term, before, after, factor = widened
        harm = f"The interval for {term} should be about {number(factor, 2)} times as wide."
        effect = f"Standard error of {term} {change(before, after)}{'' if clustered else ', roughly'}."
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
        fix = Fix(f"Group by {name}", clustering, effect, "Clustered errors allow for it.")
        can_cluster = clustered or not (candidate.probe.whole or fit.formula.random)
        return [fix] * bool(can_cluster) + _random_intercept(fit, candidate)

    return FindingText(title, seen, harm, f"Summarise by {name}, so that each group is one row.", fixes, name)


def _attempt(fit: Fit, **changes: str) -> Fit | None:
    try:
        return fit.refit(None, **changes)
    except SlopewiseError:
        return None


def _widened(fit: Fit, other: Fit, group: str) -> tuple[str, float, float, float] | None:
    """The coefficient whose interval widens most, its standard errors, and the ratio of the widths."""
    if other.design.names != fit.design.names:
        return None
    before, after = fit.coefficient_columns(), other.coefficient_columns()
    factors = (after["conf_high"] - after["conf_low"]) / (before["conf_high"] - before["conf_low"])
    ratios = np.nan_to_num(after["std_error"] / before["std_error"])
    terms = [term for term in fit.design.terms if group not in column_names(*term.term)]
    # A factor with many levels, such as the year, is seldom what the model is for.
    narrow = [term for term in terms if len(term.columns) <= _FEW_COLUMNS]
    places = [column - fit.design.columns.start for term in narrow or terms for column in term.columns]
    place = max(places, key=ratios.__getitem__, default=None)
    if place is None or not ratios[place] >= _NOTABLE_WIDENING or not np.isfinite(factors[place]):
        return None
    name = fit.design.names[place + fit.design.columns.start]
    return name, before["std_error"][place], after["std_error"][place], factors[place]


def _estimated(fit: Fit, suspect: Suspect) -> tuple[str, float, float, float] | None:
    if not suspect.effects:
        return None
    factors = np.sqrt(np.maximum(np.concatenate(suspect.effects), 0))
    place, factor = np.concatenate(suspect.candidate.probe.terms)[factors.argmax()], float(factors.max())
    error = fit.classical_errors[place]
    return (
        (fit.design.names[fit.estimated[place]], error, error * factor, factor) if factor >= _NOTABLE_WIDENING else None
    )


def _random_intercept(fit: Fit, candidate: Candidate) -> list[Fix]:
    if candidate.is_term or not (candidate.probe.whole or fit.formula.random):
        return []
    name = candidate.name
    # A mixed model has no clustered errors, so groups that were clustered get an intercept too.
    added = (RandomTerm((Name(each),)) for each in dict.fromkeys([fit.model.cluster, name]) if each)
    changes = {"formula": fit.formula.with_random([*fit.formula.random, *added]), "cluster": "", "se": ""}
    if not _attempt(fit, **changes):
        return []
    effect = "A mixed model, which also measures how much the groups differ."
    return [Fix("Add a random intercept", changes, effect, f"A random intercept for {name} allows for it.")]


def _handled(fit: Fit, known: Candidate, crossed: Candidate | None) -> Quiet:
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
            f" Rows with the same {crossed.name} are alike too, so intervals for whatever changes with it may "
            f"still be too narrow: try {_as_factor(fit, crossed.name)} as a predictor."
        )
    return Quiet("handled", f"Rows are grouped by {name}.", message, column=name if name in fit.table.names else None)


def _as_factor(fit: Fit, name: str) -> str:
    return str(Name(name)) if fit.table.kind(name) == "category" else f"factor({Name(name)})"


def _hint(fit: Fit, suspect: Suspect) -> Quiet:
    """A few levels may be a sample of groups, or kinds of thing. Only the user knows which."""
    name, count = suspect.name, len(suspect.candidate.sizes)
    message = (
        f"Residuals differ among the {count} values of {name}, with a correlation of {fixed(suspect.correlation, 2)} "
        f"within one. If they are kinds of thing, {name} may be a missing predictor. If they are a sample, such as "
        f"blocks or sites, comparisons within them can be made, but {count} are too few to say much about others."
    )
    fixes = []
    formula = f"{fit.formula.text} + {_as_factor(fit, name)}"
    added = _attempt(fit, formula=formula) if suspect.candidate.probe.whole else None
    if added and len(added.aliased) == len(fit.aliased):
        effect = f"Compares rows within each {name}. Residual error {change(fit.sigma, added.sigma)}."
        fixes.append(Fix(f"Add {name}", {"formula": formula}, effect, f"Add {name} to the model."))
    return Quiet("unknown", f"Rows with the same {name} may be a group.", message, fixes, name)


CHECK = Check("grouping", "Grouping", examine, "all")
