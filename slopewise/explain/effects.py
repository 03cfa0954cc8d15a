"""What the sentences about any predictor share. Every number is a contrast of the model's own predictions."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.counting import listed
from slopewise.explain.contrasts import Change, is_local
from slopewise.explain.naming import unquoted
from slopewise.explain.numbers import p_clause
from slopewise.explain.phrases import (
    NO_CHANGE,
    Sentence,
    among,
    called,
    capitalised,
    change_parts,
    response_called,
    series,
)
from slopewise.explain.support import Groups, Support, Values, crossed, narrowed
from slopewise.formula.tree import Name, column_names, unwrap
from slopewise.once import once
from slopewise.tables.values import Rows

MOST_LISTED = 4
_MOST_GROUPS = 30


@dataclass(frozen=True)
class Comparison:
    """One contrast, to be read at several places. It is between `side_count` groups of `rows`: one for a slope."""

    wording: str
    change: Callable[[Values], Change]
    rows: Rows
    sides: np.ndarray
    side_count: int


class Effect(ABC):
    def __init__(self, support: Support, name: str) -> None:
        self.support, self.fit, self.name = support, support.fit, name
        self.others = [other for other in self.fit.formula.predictors if other != name]

    @once
    def partners(self) -> list[str]:
        """The predictors that this one interacts with, strongest first."""
        terms = [names for term in self.fit.formula.terms if self.name in (names := column_names(*term))]
        found = [other for other in self.others if any(other in names for names in terms)]
        return sorted(found, key=lambda other: -self.fit.dependence_test(self.name, other).sum_sq)

    @property
    def context(self) -> list[str]:
        """The predictors whose values change this one's reading."""
        return [other for other in self.others if is_local(self.fit) or other in self.partners]

    def sentences(self, told: set[frozenset[str]]) -> list[Sentence]:
        """`told` holds the pairs whose interaction has been described, so that none is described twice."""
        subject = called(self.fit.table, self.name)
        if self.fit.response_transform.own == Name(self.name):
            return [(f"The response, {subject}, is also used to predict itself, so it has no reading.",)]
        partner = self.partners[0] if self.partners else None
        if partner and (pair := frozenset((self.name, partner))) not in told and (found := self.across(partner)):
            told.add(pair)
            return found
        return self.alone() or [(f"The data cannot tell {subject} apart from the other terms, so it has no reading.",)]

    @abstractmethod
    def alone(self) -> list[Sentence]:
        """The reading with every other predictor held still."""

    @abstractmethod
    def across(self, partner: str) -> list[Sentence]:
        """The reading at several values of a partner, if there is one."""

    def opening(self, held: Values, varied: Sequence[str] = ()) -> str:
        predictors = self.fit.profile.predictors
        others = [predictors[other] for other in self.others if other not in varied]
        held = {name: value for name, value in held.items() if name != self.name}
        if len(held) > 3 and all(value == predictors[name].typical for name, value in held.items()):
            return "With the other predictors at their median or commonest values, "
        if held:
            return f"At {self.support.texts(held)}{', with the rest the same' * (len(held) < len(others))}, "
        return among(self.fit, others)

    def in_groups(self, partner: str, groups: Groups, comparison: Comparison, context: list[str]) -> list[Sentence]:
        """The comparison in each group that has data for it: at one place if all share one, or each at its own."""
        support, rows, count = self.support, comparison.rows, comparison.side_count
        codes, shape = groups.codes[rows], (len(groups.labels), count)
        cells = crossed(codes, comparison.sides, count)
        counts = np.bincount(cells, minlength=math.prod(shape)).reshape(shape).min(axis=1)
        present = np.sort(np.argsort(-counts, kind="stable")[: min(_MOST_GROUPS, np.count_nonzero(counts))])
        common = support.common_place(context, cells, shape, rows)
        shared = bool(common.has_data[present].all())
        readings: dict[int, tuple[Change, Values]] = {}
        for code in present.tolist():
            place = common
            if not shared:
                inside = np.flatnonzero(codes == code)
                place = support.common_place(context, comparison.sides[inside], (1, count), narrowed(rows, inside))
            if shared or place.has_data.all():
                change = comparison.change({**place.values, partner: groups.settings[code]})
                if math.isfinite(change.size):
                    readings[code] = change, {} if shared else place.values
        shown, ending = list(readings), "."
        if shared and self.name in common.values:
            ending = f", all near {support.text(self.name, common.values[self.name])}."
        if len(shown) > MOST_LISTED + 2:
            shown.sort(key=lambda code: readings[code][0].size)
            which = f"{len(shown)} groups" if len(shown) == shape[0] else f"{len(shown)} of the {shape[0]} groups"
            shown, ending = [shown[0], shown[-1]], f"{ending} These are the extremes of {which}."
        elif lacking := [label for code, label in enumerate(groups.labels) if code not in readings]:
            ending += f" The data give no such reading for {some_of(lacking)}."
        changes: list[tuple[Change, str]] = []
        for code in shown:
            change, own = readings[code]
            where = f" for {support.text(partner, groups.settings[code], named=not changes)}"
            changes.append((change, where + f" at {support.texts(own)}" * bool(own)))
        opening = self.opening(common.values, [partner]) if shared else self.opening({}, [partner, *context])
        return self.listing(opening + comparison.wording, changes, ending)

    def listing(self, lead: str, changes: list[tuple[Change, str]], ending: str) -> list[Sentence]:
        known = [(change, where) for change, where in changes if math.isfinite(change.size)]
        items = []
        for place, (change, where) in enumerate(known):
            key, rest = change_parts(self.fit, change, False, not place)
            subject = f"{' in' * (key == NO_CHANGE)} {response_called(self.fit)}"
            items.append((key, subject * (not place) + where + rest))
        if len(known) == 1 and known[0][0].low < 0 < known[0][0].high:
            ending += " The data do not settle the direction."
        return [(capitalised(lead), *series(items), ending)] if items else []

    def interaction_test(self, partner: str, whole: bool) -> str:
        """`whole` is whether the sentence before has shown all that the test covers."""
        fit, pair = self.fit, {self.name, partner}
        test = fit.dependence_test(*pair)
        # In I(x / z) the two come as one number, and no smaller model keeps them apart.
        if math.isnan(test.p_value) or any(pair <= set(column_names(variable)) for variable in fit.formula.variables):
            return ""
        subject = called(fit.table, partner)
        result = f"(F test of the interaction, {p_clause(test.p_value)}"
        result += ", optimistic after a search)" if fit.searched else ")"
        scope = "" if whole and len(self.partners) == 1 else "over the whole model, "
        if is_local(fit):
            scope += f"on the scale of {unquoted(str(unwrap(fit.formula.response)))}, "
        if test.p_value < 0.05:
            claim = f"{'the' if scope else 'this'} dependence on {subject} is beyond chance"
        else:
            claim = f"the data do not settle whether it depends on {subject}"
        return " " + capitalised(f"{scope}{claim} {result}.")


def some_of(labels: Sequence[str]) -> str:
    """a, b or c. A long list ends in a count."""
    more = len(labels) - MOST_LISTED + 1
    return listed(labels if more < 2 else [*labels[: MOST_LISTED - 1], f"{more} others"], "or")
