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
_SYMPTOM_BELOW = 0.15
# Not an interaction, whose cells can stand in for the groups themselves.
_MIMICS_OF_GROUPS = ("curvature", "outliers")


class Case:
    """A concern, with its words and fixes worked out once if they are needed."""

    def __init__(self, context: CheckContext, check: Check, concern: Concern) -> None:
        self.context, self.check, self.concern = context, check, concern
        self._shares_left: dict[Case, float] = {}

    @once
    def text(self) -> FindingText:
        return self.concern.describe()

    @once
    def fixes(self) -> tuple[Fix, ...]:
        return tuple(self.text.fixes())

    def accounts_for(self, other: Case) -> bool:
        rows = other.concern.rows
        same_rows = len(rows) > 0 and bool(np.isin(rows, self.concern.rows).all())
        return other.check.name in self.concern.explains or same_rows or self._share_left_of(other) < _SYMPTOM_BELOW

    def cures(self, other: Case) -> bool:
        return self._share_left_of(other) == 0

    def _share_left_of(self, other: Case) -> float:
        """The share of the other concern that is left once this one has been dealt with."""
        if other not in self._shares_left:
            self._shares_left[other] = 1.0
            # Groups change what counts as a fault of the design: overlap with their own means is none.
            scope = other.scope or (self.context if self.concern.inflates_evidence else None)
            for mended in self._mended(scope) if scope else ():
                # What cannot be judged among whole groups had no evidence but the rows' likeness.
                left = other.share_left_in(mended, if_unknown=0 if self.concern.inflates_evidence else 1)
                self._shares_left[other] = min(self._shares_left[other], left)
                if not self._shares_left[other]:
                    break
        return self._shares_left[other]

    def share_left_in(self, context: CheckContext, if_unknown: float) -> float:
        verdict = self.check(context)
        if isinstance(verdict, Quiet):
            return if_unknown if verdict.status == "unknown" and not context.fit.exact else 0.0
        if self.check.reads != "sample" or min(verdict.gain, self.concern.gain) <= 0:
            return 1.0
        return (verdict.gain / context.fit.nobs) / (self.concern.gain / self.context.fit.nobs)

    @once
    def scope(self) -> CheckContext | None:
        """The rows on which to see whether this concern goes away. A fact of the design is nobody's symptom."""
        if self.check.reads == "all":
            return self.context.including(ALL_ROWS)
        if len(self.concern.rows):
            return self.context.including(self.concern.rows[:_WORST_ROWS])
        return self.context if self.check.reads == "sample" else None

    def _mended(self, context: CheckContext) -> Iterator[CheckContext]:
        """The model under its first fix, and under the alternative that ranked this concern."""
        changes = self.fixes[0].changes if self.fixes else {}
        untried = "formula" in changes or ("exclude" in changes and not self.concern.allowing)
        if untried and (trial := context.trial(**changes)):
            yield trial
        if self.concern.allowing and (allowed := self.concern.allowing(context)):
            yield allowed


def ranked(cases: list[Case]) -> dict[Case, Case | None]:
    """Root causes in order, and then each symptom with its root."""
    order = sorted(cases, key=lambda case: -case.concern.gain)
    for outliers in [case for case in order if case.check.reads == "extremes"]:
        _rank_against_shapes(order, outliers)
    for grouping in [case for case in order if case.concern.inflates_evidence]:
        _rank_grouping(order, grouping)
    roots: dict[Case, Case] = {}
    for place, case in enumerate(order):
        for lesser in order[place + 1 :]:
            if case not in roots and lesser not in roots and case.accounts_for(lesser):
                roots[lesser] = case
    return {case: roots.get(case) for case in sorted(order, key=roots.__contains__)}


def _rank_against_shapes(order: list[Case], outliers: Case) -> None:
    """Outliers can mimic any shape, and be mimicked by it, at about the same gain. Trying each cure decides."""
    place = order.index(outliers)
    shapes = [case for case in order if case.check.reads == "sample"]
    if shapes and order.index(shapes[0]) < place:
        if outliers.concern.detached and outliers.cures(shapes[0]):
            order.insert(order.index(shapes[0]), order.pop(place))
    else:
        deeper = next((case for case in shapes if not outliers.cures(case) and case.cures(outliers)), None)
        if deeper:
            order.insert(place, order.pop(order.index(deeper)))


def _rank_grouping(order: list[Case], grouping: Case) -> None:
    """Like rows overstate the evidence for other faults, so they come before all that need any, with one exception.

    A missed curve, or a few wild rows, can itself make groups look alike. If the greatest fault is one of
    those, and still shows once the groups are allowed for, it keeps its place.
    """
    order.remove(grouping)
    place = sum(case.concern.gain == np.inf for case in order)
    for greatest in order[place : place + 1]:
        can_mimic = greatest.check.name in _MIMICS_OF_GROUPS
        place += can_mimic and not grouping.accounts_for(greatest)
    order.insert(place, grouping)
