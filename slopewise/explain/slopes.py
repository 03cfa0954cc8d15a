"""What a number goes with: its slopes, and any jumps and turns."""

import math

import numpy as np

from slopewise.explain.contrasts import Change, difference, is_local, slope, turning_points
from slopewise.explain.effects import MOST_LISTED, Comparison, Effect
from slopewise.explain.phrases import Sentence, called, step_of
from slopewise.explain.shapes import Break, Shape, breaks, pieces, shape_of, switches_on
from slopewise.explain.support import Place, Values, on_rows
from slopewise.once import once
from slopewise.stats.model.profile import NumberPredictor
from slopewise.tables.values import ALL_ROWS

_WORTH_DOUBLING = 20


class NumberEffect(Effect):
    @property
    def x(self) -> NumberPredictor:
        return self.support.number(self.name)

    @once
    def shape(self) -> Shape:
        shape = shape_of(self.fit, self.name)
        return Shape.CURVED if is_local(self.fit) and shape is not Shape.STEPS else shape

    @once
    def _place(self) -> Place:
        return self.support.place(self.context)

    @property
    def _ratio(self) -> float:
        return 2.0 if self.x.range[1] > _WORTH_DOUBLING * self.x.range[0] else 1.1

    @once
    def _wording(self) -> str:
        wording = step_of(self.fit.table, self.x)[1]
        if self.shape is Shape.LOGGED:
            wording = f"each {'doubling of' if self._ratio == 2 else '10% rise in'} {called(self.fit.table, self.name)}"
        found = breaks(self.fit, self.x, self._place.values) if switches_on(self.fit, self.name) else []
        jumps = any(at.jumps for at in found)
        return f"{'jumps aside, ' * jumps}{wording} goes with "

    def _slope(self, at: Values) -> Change:
        """Where `at` does not give the number itself, its slope is the same everywhere."""
        x = self.x
        value = float(at.get(self.name, x.typical))
        low, high = min(pieces(x, breaks(self.fit, x, at)), key=lambda ends: max(ends[0] - value, value - ends[1]))
        if self.shape is Shape.LOGGED:
            start, end = {**at, self.name: low}, {**at, self.name: high}
            return difference(self.fit, start, end, math.log(self._ratio) / math.log(high / low))
        return slope(self.fit, x, min(max(value, low), high), step_of(self.fit.table, x)[0], at, (low, high))

    def alone(self) -> list[Sentence]:
        if self.x.range[0] == self.x.range[1]:
            return []
        place = self._place
        lead = self.opening(place.values) + self._wording
        if self.shape is Shape.CURVED:
            found = self._curve(lead, place)
        else:
            found = [] if self.shape is Shape.STEPS else self.listing(lead, [(self._slope(place.values), "")], ".")
        found += self._jumps(place)
        if not found and self.shape is Shape.STEPS and place.values and not self._breaks(place):
            subject = called(self.fit.table, self.name)
            return [(f"At {self.support.texts(place.values)}, the model does not change with {subject} in the data.",)]
        return found

    def _breaks(self, place: Place) -> list[Break]:
        return breaks(self.fit, on_rows(self.x, place.rows), place.values)

    def _curve(self, lead: str, place: Place) -> list[Sentence]:
        """Slopes at low, middle and high values or, where the curve has pieces, in the middle of each."""
        x, found = on_rows(self.x, place.rows), self._breaks(place)
        values = list(x.low_middle_high)
        if 0 < len(found) < MOST_LISTED:
            inside = (np.flatnonzero((low <= x.values) & (x.values <= high)) for low, high in pieces(x, found))
            values = [on_rows(x, rows).typical for rows in inside if len(rows)]
        slopes = [
            (self._slope({**place.values, self.name: at}), f" at {self.support.text(self.name, at, named=False)}")
            for at in sorted(set(values))
        ]
        return self.listing(lead, slopes, "." if any(at.jumps for at in found) else "." + self._turns(x, place.values))

    def _turns(self, x: NumberPredictor, held: Values) -> str:
        turns = turning_points(self.fit, x, held)
        if len(turns) != 1:
            return f" The curve turns {len(turns)} times within the data." if turns else ""
        (at, is_peak), digits = turns[0], 1 - math.floor(math.log10((x.range[1] - x.range[0]) / 2))
        place = self.support.text(self.name, round(at, digits), named=False)
        return f" The curve is {'highest' if is_peak else 'lowest'} near {place}."

    def _jumps(self, place: Place) -> list[Sentence]:
        """Each from just below to just above, except that `x == 3` jumps at one value and straight back."""
        changes: list[tuple[Change, str]] = []
        found, tiny = [at for at in self._breaks(place) if at.jumps], 1e-9 * np.ptp(self.x.range)
        while found:
            at = found.pop(0)
            change = difference(self.fit, {**place.values, self.name: at.below}, {**place.values, self.name: at.above})
            value = self.support.text(self.name, 0.0 if abs(at.above) < tiny else at.above, named=not changes)
            if found and found[0].below - at.above < tiny:
                changes.append((change, f" at exactly {value}"))
                found.pop(0)
            else:
                changes.append((change, f" at {value}"))
        changes, ending = [pair for pair in changes if math.isfinite(pair[0].size)], "."
        if len(changes) > MOST_LISTED:
            least = sorted(abs(change.size) for change, _ in changes)[1 - MOST_LISTED]
            ending = f". These are the largest of {len(changes)} jumps."
            changes = [pair for pair in changes if abs(pair[0].size) >= least]
        lead = f"{self.opening(place.values)}as {called(self.fit.table, self.name)} rises, the model jumps to "
        return self.listing(lead, changes, ending)

    def across(self, partner: str) -> list[Sentence]:
        """The slope in each of the partner's groups, or at its low, middle and high values."""
        if self.shape is Shape.STEPS or self.x.range[0] == self.x.range[1]:
            return []
        support, curved = self.support, self.shape is Shape.CURVED
        context = [other for other in self.context if other != partner] + [self.name] * curved
        if groups := support.groups(partner):
            comparison = Comparison(self._wording, self._slope, ALL_ROWS, np.zeros(self.fit.nobs, dtype=int), 1)
            found = self.in_groups(partner, groups, comparison, context)
        else:
            place = support.place(context)
            values = sorted(set(on_rows(support.number(partner), place.rows).low_middle_high))
            slopes = [
                (self._slope({**place.values, partner: at}), f" at {support.text(partner, at, named=at == values[0])}")
                for at in values
            ]
            ending = f", all near {support.text(self.name, place.values[self.name])}." if curved else "."
            found = self.listing(self.opening(place.values, [partner]) + self._wording, slopes, ending)
        if not found:
            return []
        jumps = self._jumps(self._place) if switches_on(self.fit, self.name) else []
        return [(*found[0], self.interaction_test(partner, whole=not (curved or jumps))), *jumps]
