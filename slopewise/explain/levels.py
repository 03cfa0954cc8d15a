"""What a category goes with: differences between its groups, where both have data."""

import numpy as np

from slopewise.counting import listed
from slopewise.explain.contrasts import Change, difference, rows_at, sizes
from slopewise.explain.effects import MOST_LISTED, Comparison, Effect, some_of
from slopewise.explain.phrases import Sentence, called, capitalised, change_parts, series
from slopewise.explain.support import Groups, Values, crossed, strides
from slopewise.tables.values import ALL_ROWS


class LevelEffect(Effect):
    @property
    def groups(self) -> Groups:
        groups = self.support.groups(self.name)
        assert groups
        return groups

    def _difference(self, start: int, end: int, at: Values) -> Change:
        settings = self.groups.settings
        return difference(self.fit, {**at, self.name: settings[start]}, {**at, self.name: settings[end]})

    def _sizes(self, start: int, ends: np.ndarray, at: Values) -> np.ndarray:
        rows = rows_at(self.fit, {**at, self.name: np.array(self.groups.settings)[[start, *ends]]})
        return np.abs(sizes(self.fit, rows[:1], rows[1:]))

    def _compared_with(self, baseline: int) -> str:
        return f"compared with {self.groups.subject} = {self.groups.labels[baseline]}, "

    def alone(self) -> list[Sentence]:
        fit, groups, labels = self.fit, self.groups, self.groups.labels
        place = self.support.common_place(self.context, groups.codes, (1, len(labels)), ALL_ROWS)
        baseline, *rest = np.flatnonzero(place.has_data).tolist()
        if not rest:
            apart = listed(called(fit.table, name) for name in self.context)
            return [(f"The groups of {groups.subject} overlap too little in {apart} to be compared.",)]
        found = self._sizes(baseline, np.array(rest), place.values)
        known = [rest[index] for index in np.argsort(-found, kind="stable") if np.isfinite(found[index])]
        shown = sorted(known[: MOST_LISTED - (len(known) > MOST_LISTED)])
        items: list[Sentence] = []
        for code in shown:
            parts = change_parts(fit, self._difference(baseline, code, place.values), not items, not items)
            items.append((f"{labels[code]} {'goes ' * (not items)}with ", *parts))
        ending = f". These are the largest of {len(known)} differences." if len(shown) < len(known) else "."
        if absent := [labels[code] for code in np.flatnonzero(~place.has_data).tolist()]:
            ending += f" There are no data there for {some_of(absent)}."
        if tangled := [labels[code] for code in sorted(set(rest) - set(known))]:
            ending += f" The data cannot tell {some_of(tangled)} apart from the other terms."
        lead = capitalised(self.opening(place.values) + self._compared_with(baseline))
        return [(lead, *series(items), ending + self._unmatched(baseline, shown))] if items else []

    def _unmatched(self, baseline: int, shown: list[int]) -> str:
        """An additive model compares groups "with the same x" even where they have no x in common."""
        named = [other for other in self.others if other not in self.context] if len(self.others) <= 3 else []
        for other in named:
            if apart := [self.groups.labels[code] for code in shown if not self._overlap(baseline, code, other)]:
                return (
                    f" In {called(self.fit.table, other)}, {self.groups.labels[baseline]} does not overlap "
                    f"{some_of(apart)}, so {'that difference rests' if len(apart) == 1 else 'those differences rest'} "
                    "on the model's form alone."
                )
        return ""

    def _pair(self, first: int, second: int, stride: int = 1) -> tuple[np.ndarray, np.ndarray]:
        """The rows of two groups, among every `stride`th row, and 1 for those in the second."""
        codes = self.groups.codes[::stride]
        places = np.flatnonzero((codes == first) | (codes == second))
        return places * stride, (codes[places] == second).astype(int)

    def _overlap(self, first: int, second: int, other: str) -> bool:
        """Groups that overlap in some of their rows overlap in all, so a sample of a long table usually settles it."""
        for stride in strides(self.fit.nobs):
            rows, sides = self._pair(first, second, stride)
            if len(rows) and self.support.common_place([other], sides, (1, 2), rows).has_data.all():
                return True
        return False

    def across(self, partner: str) -> list[Sentence]:
        """The largest difference, in each of the partner's groups. With a number, its slopes tell the interaction."""
        groups, of_partner = self.groups, self.support.groups(partner)
        if not of_partner:
            return []
        shape = len(of_partner.labels), len(groups.labels)
        cells = crossed(of_partner.codes, groups.codes, shape[1])
        has_data = self.support.common_place([], cells, shape, ALL_ROWS).has_data
        # The model's baseline, unless empty cells leave another level with more to be compared with.
        baseline = int(((has_data.sum(axis=1) - 1) @ has_data).argmax())
        context = [other for other in self.context if other != partner]
        at = self.support.place(context).values
        largest = np.full(shape[1], np.nan)
        for code in np.flatnonzero(has_data[:, baseline]).tolist():
            ends = np.setdiff1d(np.flatnonzero(has_data[code]), baseline)
            found = self._sizes(baseline, ends, {**at, partner: of_partner.settings[code]})
            largest[ends] = np.fmax(largest[ends], found)
        count = int(np.count_nonzero(~np.isnan(largest)))
        if not count:
            return []
        end = int(np.nanargmax(largest))
        wording = f"{self._compared_with(baseline)}{groups.labels[end]} goes with "
        comparison = Comparison(wording, lambda at: self._difference(baseline, end, at), *self._pair(baseline, end), 2)
        which = f" That is {'one' if context else 'the largest'} of {count} differences." * (count > 1)
        ending = which + self.interaction_test(partner, whole=shape[1] == 2)
        return [(*sentence, ending) for sentence in self.in_groups(partner, of_partner, comparison, context)]
