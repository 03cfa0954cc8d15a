"""Run every check, and turn the verdicts into findings."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from slopewise.checks import (
    aliased,
    collinearity,
    curvature,
    dependence,
    group_effects,
    grouping,
    influence,
    interaction,
    non_normal,
    outliers,
    random_terms,
    response_kind,
    too_few_rows,
    unequal_variance,
)
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Finding
from slopewise.checks.core.ranking import Case, ranked
from slopewise.checks.core.verdict import Check, Concern, Quiet
from slopewise.errors import SlopewiseError
from slopewise.explain.naming import unquoted
from slopewise.pacing import Claim
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.stats.model.families import FAMILIES, Family
from slopewise.stats.model.protocol import Fit

# Concerns of equal gain keep this order.
CHECKS = (
    too_few_rows.CHECK,
    response_kind.CHECK,
    aliased.CHECK,
    grouping.CHECK,
    random_terms.CHECK,
    curvature.CHECK,
    interaction.CHECK,
    unequal_variance.CHECK,
    non_normal.CHECK,
    outliers.CHECK,
    group_effects.CHECK,
    influence.CHECK,
    collinearity.CHECK,
    dependence.CHECK,
)
_found: WeakKeyDictionary[Fit, tuple[Claim, dict[str | None, list[Finding]]]] = WeakKeyDictionary()


def check(fit: Fit, order: str | None = None) -> list[Finding]:
    """One finding for each check: root causes by rank, their symptoms, and then the handled, unknown and clear.

    `order` names the column that puts the rows in sequence, for the check of dependence.
    """
    if not isinstance(fit, Fit):
        raise SlopewiseError(f"check() takes a model from sw.fit(), not a {type(fit).__name__}.")
    (claim, found), order = _found.setdefault(fit, (Claim(), {})), order or None
    with claim.held():
        if order not in found:
            with np.errstate(all="ignore"), one_blas_thread():
                found[order] = _diagnose(CheckContext(fit, dependence.order_column(fit, order)))
    # Each caller gets changes of their own, which they are free to edit.
    return [replace(f, fixes=tuple(replace(fix, changes=dict(fix.changes)) for fix in f.fixes)) for f in found[order]]


def _applies(check: Check, family: Family) -> bool:
    return check.name in family.own_checks or not any(check.name in other.own_checks for other in FAMILIES.values())


def _diagnose(context: CheckContext) -> list[Finding]:
    fit = context.fit
    verdicts = {check: check(context) for check in CHECKS if check.suits(fit) and _applies(check, fit.family)}
    cases = [Case(context, check, verdict) for check, verdict in verdicts.items() if isinstance(verdict, Concern)]
    context.grouped_by = next((case.concern.groups for case in cases if case.concern.groups), context.grouped_by)
    findings = [_finding(case, root) for case, root in ranked(cases).items()]
    quiet = [(check, verdict) for check, verdict in verdicts.items() if isinstance(verdict, Quiet)]
    for check, verdict in sorted(quiet, key=lambda entry: ("handled", "unknown", "clear").index(entry[1].status)):
        text = (verdict.title, verdict.message)
        findings.append(Finding(check.name, verdict.status, *text, fixes=tuple(verdict.fixes), column=verdict.column))
    return list(map(_as_prose, findings))


def _as_prose(finding: Finding) -> Finding:
    fixes = tuple(replace(fix, label=unquoted(fix.label), effect=unquoted(fix.effect)) for fix in finding.fixes)
    return replace(finding, title=unquoted(finding.title), message=unquoted(finding.message), fixes=fixes)


def _finding(case: Case, root: Case | None) -> Finding:
    fit, concern, text = case.context.fit, case.concern, case.text
    fixes = case.fixes if root is None or (root.check.rivals and case.check.rivals) else ()
    advice = fixes[0].advice if fixes else text.advice
    if root:
        advice = f"It may be only a symptom, so see {root.check.label.lower()} first."
    positions = fit.frame.positions[concern.rows] if len(concern.rows) else concern.rows
    return Finding(
        case.check.name,
        "concern",
        text.title,
        f"{text.seen} {text.harm} {advice}",
        tuple(fit.table.frame.index[positions].tolist()),
        tuple(positions.tolist()),
        fixes,
        root.check.name if root else None,
        text.column,
    )
