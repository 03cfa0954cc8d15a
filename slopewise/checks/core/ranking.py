"""Put the root cause first, and fold its symptoms under it."""

from collections.abc import Iterator

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet
from slopewise.once import once
from slopewise.tables.values import ALL_ROWS

_WORST_ROWS = 20
# Where a fix leaves less than this share of a concern, what was seen was mostly a symptom.
_TRACE = 0.15


class Case:
    """A concern, with its words and fixes worked out once if they are needed."""

    def __init__(self, subject: CheckContext, check: Check, concern: Concern) -> None:
        self.subject, self.check, self.concern = subject, check, concern
        self._left: dict[Case, float] = {}

    @once
    def story(self) -> FindingText:
        return self.concern.tell()

    @once
    def fixes(self) -> tuple[Fix, ...]:
        return tuple(self.story.fixes())

    def accounts_for(self, other: Case) -> bool:
        rows = other.concern.rows
        same_rows = len(rows) > 0 and bool(np.isin(rows, self.concern.rows).all())
        return other.check.name in self.concern.explains or same_rows or self._leaves(other) < _TRACE

    def cures(self, other: Case) -> bool:
        return self._leaves(other) == 0

    def _leaves(self, other: Case) -> float:
        """The share of the other concern that is left once this one has been dealt with."""
        if other not in self._left:
            self._left[other] = 1.0
            for mended in self._mended(other.scope) if other.scope else ():
                self._left[other] = min(self._left[other], other.share_left_in(mended))
                if not self._left[other]:
                    break
        return self._left[other]

    def share_left_in(self, subject: CheckContext) -> float:
        verdict = self.check(subject)
        if isinstance(verdict, Quiet):
            return float(verdict.status == "unknown" and not subject.fit.exact)
        if self.check.reads != "sample" or min(verdict.gain, self.concern.gain) <= 0:
            return 1.0
        return (verdict.gain / subject.fit.nobs) / (self.concern.gain / self.subject.fit.nobs)

    @once
    def scope(self) -> CheckContext | None:
        """The rows on which to see whether this concern goes away. A fact of the design is nobody's symptom."""
        if self.check.reads == "all":
            return self.subject.including(ALL_ROWS)
        if len(self.concern.rows):
            return self.subject.including(self.concern.rows[:_WORST_ROWS])
        return self.subject if self.check.reads == "sample" else None

    def _mended(self, subject: CheckContext) -> Iterator[CheckContext]:
        """The model under its first fix, and under the alternative that ranked this concern."""
        changes = self.fixes[0].changes if self.fixes else {}
        untried = "formula" in changes or ("exclude" in changes and not self.concern.allowing)
        if untried and (trial := subject.trial(**changes)):
            yield trial
        if self.concern.allowing and (allowed := self.concern.allowing(subject)):
            yield allowed


def ranked(cases: list[Case]) -> dict[Case, Case | None]:
    """Root causes in order, and then each symptom with its root."""
    order = sorted(cases, key=lambda case: -case.concern.gain)
    for stray in [case for case in order if case.check.reads == "extremes"]:
        _settle(order, stray)
    roots: dict[Case, Case] = {}
    for place, case in enumerate(order):
        for lesser in order[place + 1 :]:
            if case not in roots and lesser not in roots and case.accounts_for(lesser):
                roots[lesser] = case
    return {case: roots.get(case) for case in sorted(order, key=roots.__contains__)}


def _settle(order: list[Case], stray: Case) -> None:
    """Outliers can mimic any shape, and be mimicked by it, at about the same gain. Trying each cure decides."""
    place = order.index(stray)
    shapes = [case for case in order if case.check.reads == "sample"]
    if shapes and order.index(shapes[0]) < place:
        if stray.concern.detached and stray.cures(shapes[0]):
            order.insert(order.index(shapes[0]), order.pop(place))
    else:
        deeper = next((case for case in shapes if not stray.cures(case) and case.cures(stray)), None)
        if deeper:
            order.insert(place, order.pop(order.index(deeper)))
