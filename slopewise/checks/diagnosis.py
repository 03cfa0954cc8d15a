"""Run every check, put the root cause first, and fold its symptoms under it."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from slopewise.checks import (
    aliased,
    collinearity,
    curvature,
    dependence,
    influence,
    interaction,
    non_normal,
    outliers,
    response_kind,
    too_few_rows,
    unequal_variance,
)
from slopewise.checks.finding import Finding, Fix
from slopewise.checks.subject import Subject
from slopewise.checks.verdict import Check, Concern, Quiet, Story
from slopewise.errors import SlopewiseError
from slopewise.stats.fit import Fit
from slopewise.stats.sweep import one_blas_thread
from slopewise.tables.values import ALL_ROWS

# Concerns of equal gain keep this order.
CHECKS = (
    too_few_rows.CHECK,
    response_kind.CHECK,
    aliased.CHECK,
    curvature.CHECK,
    interaction.CHECK,
    unequal_variance.CHECK,
    non_normal.CHECK,
    outliers.CHECK,
    influence.CHECK,
    collinearity.CHECK,
    dependence.CHECK,
)
_WORST_ROWS = 20
_found: WeakKeyDictionary[Fit, dict[str | None, list[Finding]]] = WeakKeyDictionary()


def check(fit: Fit, order: str | None = None) -> list[Finding]:
    """One finding for each check: root causes by rank, their symptoms, what is unknown, and then what is clear.

    `order` names the column that puts the rows in sequence, for the check of dependence.
    """
    if not isinstance(fit, Fit):
        raise SlopewiseError(f"check() takes a model from sw.fit(), not a {type(fit).__name__}.")
    found, order = _found.setdefault(fit, {}), order or None
    if order not in found:
        with np.errstate(all="ignore"), one_blas_thread():
            found[order] = _diagnose(Subject(fit, dependence.order_column(fit, order)))
    return list(found[order])


def _diagnose(subject: Subject) -> list[Finding]:
    verdicts = {check: check(subject) for check in CHECKS}
    concerns = {check: verdict for check, verdict in verdicts.items() if isinstance(verdict, Concern)}
    ranked = sorted(concerns, key=lambda check: -concerns[check].gain)
    causes: list[Finding] = []
    symptoms: list[Finding] = []
    roots: dict[Check, Check] = {}
    for place, check in enumerate(ranked):
        concern, root = concerns[check], roots.get(check)
        story = concern.tell()
        fixes = tuple(story.fixes()) if root is None or (root.rivals and check.rivals) else ()
        (symptoms if root else causes).append(_finding(subject.fit, check, concern, story, fixes, root))
        for lesser in ranked[place + 1 :]:
            if not root and lesser not in roots and _is_symptom(subject, lesser, concerns[lesser], concern, fixes):
                roots[lesser] = check
    findings = causes + symptoms
    quiet = [(check, verdict) for check, verdict in verdicts.items() if isinstance(verdict, Quiet)]
    for check, verdict in sorted(quiet, key=lambda entry: entry[1].status == "clear"):
        findings.append(Finding(check.name, verdict.status, verdict.title, verdict.message, fixes=tuple(verdict.fixes)))
    return findings


def _is_symptom(subject: Subject, check: Check, concern: Concern, root: Concern, fixes: Sequence[Fix]) -> bool:
    if check.name in root.explains or (len(concern.rows) and np.isin(concern.rows, root.rows).all()):
        return True
    if check.reads == "design" and not len(concern.rows):
        return False
    if check.reads != "sample":
        subject = subject.including(ALL_ROWS if check.reads == "all" else concern.rows[:_WORST_ROWS])
    for mended in _mended(subject, root, fixes):
        verdict = check(mended)
        if isinstance(verdict, Quiet) and (verdict.status == "clear" or mended.fit.exact):
            return True
    return False


def _mended(subject: Subject, root: Concern, fixes: Sequence[Fix]) -> Iterator[Subject]:
    """The model once the root cause is dealt with: by its first fix, and by the alternative that ranked it."""
    if fixes and "se" not in fixes[0].changes and (trial := subject.trial(**fixes[0].changes)):
        yield trial
    if root.allowing:
        yield root.allowing(subject)


def _finding(
    fit: Fit, check: Check, concern: Concern, story: Story, fixes: tuple[Fix, ...], root: Check | None
) -> Finding:
    advice = fixes[0].advice if fixes else story.advice
    if root:
        advice = f"It may be only a symptom, so deal first with the finding on {root.label.lower()}."
    positions = fit.frame.positions[concern.rows] if len(concern.rows) else concern.rows
    return Finding(
        check.name,
        "concern",
        story.title,
        f"{story.seen} {story.harm} {advice}",
        tuple(fit.table.frame.index[positions].tolist()),
        tuple(positions.tolist()),
        fixes,
        root.name if root else None,
        story.column,
    )
