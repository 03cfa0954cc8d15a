"""What one predictor goes with. Every number is a contrast of the model's own predictions."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slopewise.explain.contrasts import LOG_BASES, Change, Settings, difference, log_base, slope, turning_points
from slopewise.explain.naming import value_text
from slopewise.explain.numbers import p_value
from slopewise.explain.phrases import (
    NO_CHANGE,
    Sentence,
    among,
    at_values,
    called,
    capitalised,
    change_parts,
    response_called,
    series,
    step_of,
)
from slopewise.formula.tree import Call, Name, Node, Operation, column_names, unwrap
from slopewise.once import once
from slopewise.stats.fit import Fit
from slopewise.stats.inference import joint_test
from slopewise.stats.profile import CategoryPredictor, NumberPredictor, Predictor
from slopewise.tables.values import Category, date_text, level_text

_MOST_LISTED = 4
_WORTH_DOUBLING = 20


@dataclass(frozen=True, eq=False)
class Effect:
    fit: Fit
    x: Predictor

    @once
    def variables(self) -> list[Node]:
        return [variable for variable in self.fit.formula.variables if self.x.name in column_names(variable)]

    def columns(self, *also: str) -> list[int]:
        """Those of the terms that use this predictor, and any others that are named."""
        wanted = {self.x.name, *also}
        return [c for term in self.fit.design.terms if wanted <= set(column_names(*term.term)) for c in term.columns]

    @once
    def partners(self) -> list[Predictor]:
        """The predictors that this one interacts with, strongest first."""
        names = dict.fromkeys(
            n for t in self.fit.formula.terms if self.x.name in column_names(*t) for n in column_names(*t)
        )
        others = [self.fit.profile.predictors[name] for name in names if name != self.x.name]
        return sorted(others, key=lambda other: -joint_test(self.fit, self.columns(other.name)).sum_sq)

    @property
    def _is_coded(self) -> bool:
        return all(variable in self.fit.design.levels for variable in self.variables)

    @once
    def _two_values(self) -> tuple[float, float] | None:
        """A number such as 0 or 1 is read as two groups."""
        if not isinstance(self.x, NumberPredictor) or self._is_coded or self.x.range[0] == self.x.range[1]:
            return None
        only_ends = all(np.isin(values, self.x.range).all() for values in (self.x.values[:100], self.x.values))
        return self.x.range if only_ends else None

    @property
    def _is_local(self) -> bool:
        """Under a transform other than the log, a change in own units depends on where everything else stands."""
        return self.fit.scale.curved and not log_base(self.fit)

    def _opening(self, varied: Predictor | None) -> str:
        others = [p for p in self.fit.profile.predictors.values() if p is not self.x and p is not varied]
        held = {p.name: p.typical for p in others if self._is_local or any(p is q for q in self.partners)}
        if len(held) > 3:
            return "With the other predictors at their median or commonest values, "
        if held:
            return f"At {at_values(self.fit, held)}{', with the rest the same' * (len(held) < len(others))}, "
        return among(self.fit, others)

    def sentences(self, told: set[frozenset[str]]) -> list[Sentence]:
        """`told` holds the pairs whose interaction has been described, so that none is described twice."""
        partner = self.partners[0] if self.partners else None
        pair = frozenset((self.x.name, partner.name if partner else ""))
        in_levels = self._is_coded or self._two_values is not None
        if partner and (pair in told or (in_levels and isinstance(partner, NumberPredictor))):
            partner = None
        found = (
            self._of_levels(partner) if in_levels or isinstance(self.x, CategoryPredictor) else self._of_number(partner)
        )
        if partner and found:
            told.add(pair)
            found[-1] += (self._joint_test(partner),)
        return found

    def _of_number(self, partner: Predictor | None) -> list[Sentence]:
        fit, x = self.fit, self.x
        assert isinstance(x, NumberPredictor)
        if x.range[0] == x.range[1]:
            return []
        step, wording = step_of(fit.table, x)
        only = unwrap(self.variables[0]) if len(self.variables) == 1 else None
        inner = only.function if isinstance(only, Call) and only.arguments == (Name(x.name),) else None
        straight = not self._is_local and (only == Name(x.name) or inner in ("center", "scale"))
        logged = not self._is_local and inner in LOG_BASES
        ratio = 2.0 if x.range[1] > _WORTH_DOUBLING * x.range[0] else 1.1

        def change(others: Settings) -> Change:
            if logged:
                return difference(fit, {**others, x.name: x.typical}, {**others, x.name: x.typical * ratio})
            return slope(fit, x, x.typical, step, others)

        if logged:
            wording = f"each {'doubling of' if ratio == 2 else '10% rise in'} {called(fit.table, x.name)}"
        lead = capitalised(f"{self._opening(partner)}{wording} goes with ")
        if partner:
            where = "" if straight or logged else f", all near {at_values(fit, {x.name: x.typical})}"
            return self._across(lead, partner, change, where + ".")
        if straight or logged:
            return self._listing(lead, [(change({}), "")], ".")
        places = sorted(set(x.low_middle_high))
        slopes = [(slope(fit, x, at, step, {}), f" at {value_text(fit.table, x.name, at)}") for at in places]
        return self._listing(lead, slopes, "." + self._turns(x))

    def _turns(self, x: NumberPredictor) -> str:
        turns = turning_points(self.fit, x, {})
        if len(turns) != 1:
            return f" The curve turns {len(turns)} times within the data." if turns else ""
        (at, is_peak), digits = turns[0], 1 - math.floor(math.log10((x.range[1] - x.range[0]) / 2))
        place = value_text(self.fit.table, x.name, round(at, digits))
        return f" The curve is {'highest' if is_peak else 'lowest'} near {place}."

    def _levels(self) -> dict[str, float | str]:
        """A setting for each level, by its wording, with the baseline first."""
        fit, x = self.fit, self.x
        coded = fit.frame.values[self.variables[0]]
        if isinstance(x, CategoryPredictor):
            baseline = coded.levels[0] if isinstance(coded, Category) and coded.levels[0] in x.levels else x.levels[0]
            return {fit.table.level_label(x.name, level): level for level in (baseline, *x.levels)}
        if self._two_values:
            texts = (fit.table.level_label(x.name, level_text(value)) for value in self._two_values)
            dates = map(date_text, self._two_values)
            return dict(zip(dates if x.column.kind == "date" else texts, self._two_values, strict=True))
        assert isinstance(coded, Category)
        return {level: float(x.values[np.argmax(coded.codes == code)]) for code, level in enumerate(coded.levels)}

    def _of_levels(self, partner: Predictor | None) -> list[Sentence]:
        fit, name = self.fit, self.x.name
        (baseline, start), *levels = self._levels().items()
        if not levels:
            return []
        heights = fit.mean_at(fit.profile.rows({name: np.array([start, *(s for _, s in levels)])}).centred(fit))
        by_size = np.argsort(-np.nan_to_num(np.abs(heights[1:] - heights[0])), kind="stable")
        shown = [levels[place] for place in sorted(by_size[: 1 if partner else _MOST_LISTED - (len(levels) > 4)])]
        condition = unwrap(self.variables[0])
        subject = f"({condition})" if isinstance(condition, Operation) and self._is_coded else called(fit.table, name)
        lead = capitalised(f"{self._opening(partner)}compared with {subject} = {baseline}, ")
        which = "That is" if len(shown) == 1 else "These are"
        ending = f". {which} the largest of {len(levels)} differences." if len(shown) < len(levels) else "."
        if partner:
            label, end = shown[0]
            lead += f"{label} goes with "
            return self._across(
                lead, partner, lambda at: difference(fit, {**at, name: start}, {**at, name: end}), ending
            )
        changes = [(label, difference(fit, {name: start}, {name: end})) for label, end in shown]
        known = [(label, change) for label, change in changes if math.isfinite(change.size)]
        items = [
            (f"{label} {'goes ' * (not place)}with ", *change_parts(fit, change, not place, not place))
            for place, (label, change) in enumerate(known)
        ]
        return [(lead, *series(items), ending)] if items else []

    def _across(
        self, lead: str, partner: Predictor, change: Callable[[Settings], Change], ending: str
    ) -> list[Sentence]:
        """The same contrast in each of the partner's groups, or at its low, middle and high values."""
        table, name = self.fit.table, partner.name
        values: list[float | str] = []
        if isinstance(partner, NumberPredictor):
            values += sorted(set(partner.low_middle_high))
        else:
            values += [partner.levels[code] for code in sorted(np.argsort(-partner.counts, kind="stable")[:30])]
        changes = [(value, found) for value in values if math.isfinite((found := change({name: value})).size)]
        if len(changes) > _MOST_LISTED + 2:
            ordered = sorted(changes, key=lambda pair: pair[1].size)
            changes, ending = [ordered[0], ordered[-1]], f"{ending} These are the extremes of {len(changes)} groups."
        word = "at" if isinstance(partner, NumberPredictor) else "for"
        places = [
            (found, f" {word} {value_text(table, name, value) if place else at_values(self.fit, {name: value})}")
            for place, (value, found) in enumerate(changes)
        ]
        return self._listing(lead, places, ending)

    def _listing(self, lead: str, changes: list[tuple[Change, str]], ending: str) -> list[Sentence]:
        known = [(change, where) for change, where in changes if math.isfinite(change.size)]
        items = []
        for place, (change, where) in enumerate(known):
            key, rest = change_parts(self.fit, change, False, not place)
            subject = f"{' in' * (key == NO_CHANGE)} {response_called(self.fit)}"
            items.append((key, subject * (not place) + where + rest))
        if len(changes) == 1 and known and known[0][0].low < 0 < known[0][0].high:
            ending += " The data do not settle the direction."
        return [(lead, *series(items), ending)] if items else []

    def _joint_test(self, partner: Predictor) -> str:
        fit, tested = self.fit, self.columns(partner.name)
        test = joint_test(fit, tested)
        if math.isnan(test.p_value):
            return ""
        p = p_value(test.p_value)
        result = f"(F test of the interaction, p {p if p.startswith('<') else '= ' + p})"
        if test.p_value < 0.05:
            return f" This dependence on {called(fit.table, partner.name)} is beyond chance {result}."
        return f" The data do not settle whether it depends on {called(fit.table, partner.name)} {result}."
