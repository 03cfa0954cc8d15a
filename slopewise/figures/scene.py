"""What a picture of a model shows: which predictor is on x, which gives the colour, and where the rest are held."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from slopewise.explain.naming import axis_title, value_text
from slopewise.figures.cloud import Groups, jitter
from slopewise.figures.frame import Axis, finite_range
from slopewise.figures.theme import ACCENT, LOW_TO_HIGH, SYMBOLS, Style, style_of
from slopewise.formula.picks import MONOTONE_FORMS, recognise
from slopewise.formula.tree import Name, Node, column_names
from slopewise.once import once
from slopewise.stats.model.profile import CategoryPredictor, NumberPredictor, Predictor, Setting
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import means_at, new_rows
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.values import ALL_ROWS, Numbers, Rows, Value

MAX_COLOURS = 13
MAX_STRIPS = 30
NO_COLOUR = "(none)"


@dataclass(frozen=True, eq=False)
class Track:
    """Where one of the model's lines, or one row of means, is drawn."""

    label: str
    style: Style
    at: np.ndarray
    settings: dict[str, Setting]


@dataclass(frozen=True, eq=False)
class Scene:
    fit: Fit
    x: Predictor | None
    colour: Predictor | None
    model_scale: bool = False
    reach: tuple[float, float] | None = None
    """A range of x for every line, in place of that of its own rows."""

    @classmethod
    def of(cls, fit: Fit, x: str = "", colour: str = "", model_scale: bool = False) -> Scene:
        """Left to itself: a number along x, coloured by a category or else by a second number."""
        predictors = fit.profile.predictors
        along = predictors.get(x) or min(predictors.values(), key=_is_category, default=None)
        others = sorted((p for p in predictors.values() if p is not along), key=_is_category, reverse=True)
        chosen = next((other for other in others if other.name == colour), others[0] if others else None)
        return cls(fit, along, None if colour == NO_COLOUR else chosen, model_scale)

    @property
    def held(self) -> list[Predictor]:
        return [p for p in self.fit.profile.predictors.values() if p is not self.x and p is not self.colour]

    def held_text(self, most: int = 6) -> str:
        values = [f"{p.name} = {value_text(self.fit.table, p.name, p.typical)}" for p in self.held[:most]]
        more = f" and {len(self.held) - most} more at their median or commonest value" if len(self.held) > most else ""
        return ", ".join(values) + more

    @once
    def strips(self) -> list[str]:
        """The levels along x."""
        return _commonest(self.x, MAX_STRIPS) if isinstance(self.x, CategoryPredictor) else []

    @once
    def colour_values(self) -> list[str] | list[float]:
        if isinstance(self.colour, NumberPredictor):
            return sorted(set(self.colour.low_middle_high))
        return _commonest(self.colour, MAX_COLOURS) if self.colour else []

    @once
    def groups(self) -> Groups | None:
        """Under a numeric colour, a row takes that of the nearest line."""
        if self.colour is None:
            return None
        values = self.colour_values
        labels = tuple(value_text(self.fit.table, self.colour.name, value) for value in values)
        if isinstance(self.colour, CategoryPredictor):
            codes = self.colour.category.recode(list(map(str, values))).codes
            return Groups(codes, labels, tuple(map(style_of, range(len(values)))))
        codes = np.zeros(self.fit.nobs, dtype=np.int8)
        for midpoint in np.convolve(np.array(values), [0.5, 0.5])[1:-1]:
            codes += self.colour.values > midpoint
        colours = LOW_TO_HIGH if len(values) == 3 else LOW_TO_HIGH[::2]
        return Groups(codes, labels, tuple(map(Style, colours, SYMBOLS, strict=False))[: len(values)])

    @once
    def x_variable(self) -> Node:
        """What x shows: the column or, on the model's scale, its one monotone transform."""
        name = self.x.name if self.x else ""
        using = [variable for variable in self.fit.formula.variables if name in column_names(variable)]
        pick = recognise(using) if self.model_scale and using else None
        return using[0] if pick and pick.form in MONOTONE_FORMS else Name(name)

    @property
    def has_two_scales(self) -> bool:
        other = Scene(self.fit, self.x, None, model_scale=True)
        return self.fit.response_transform.transformed or not isinstance(other.x_variable, Name)

    def along_x(self, values: np.ndarray) -> np.ndarray:
        if isinstance(self.x_variable, Name):
            return values
        return Evaluator(lambda *_: Numbers(values)).numbers(self.x_variable)

    def along_y(self, values: np.ndarray) -> np.ndarray:
        """Values on the model's scale, as they are plotted."""
        return values if self.model_scale else self.fit.response_transform.to_own(values)

    @once
    def xs(self) -> np.ndarray:
        if isinstance(self.x, NumberPredictor):
            return self.along_x(self.x.values)
        spread = jitter(self.fit.nobs) * self._slot * 0.55
        if self.x is None:
            return spread
        codes = self.x.category.recode(self.strips).codes
        return np.where(codes < 0, np.nan, codes + spread + (self._dodge(self.groups.codes) if self.groups else 0))

    @property
    def ys(self) -> np.ndarray:
        return self.fit.frame.y if self.model_scale else self.fit.response_transform.values

    @property
    def _slot(self) -> float:
        return 0.8 / max(len(self.colour_values), 1)

    def _dodge(self, group: np.ndarray | int) -> np.ndarray:
        return (np.maximum(group, 0) - (max(len(self.colour_values), 1) - 1) / 2) * self._slot

    @once
    def x_axis(self) -> Axis:
        table = self.fit.table
        if self.x is None:
            return Axis.of_levels("", [f"All {table.noun()}"])
        if isinstance(self.x, CategoryPredictor):
            return Axis.of_levels(table.label(self.x.name), (table.level_label(self.x.name, s) for s in self.strips))
        date = self.x.column.kind == "date" and isinstance(self.x_variable, Name)
        return Axis.around(axis_title(table, self.x_variable), self.xs, date=date, pad=0.035)

    @property
    def y_title(self) -> str:
        return axis_title(
            self.fit.table, self.fit.formula.response if self.model_scale else self.fit.response_transform.own
        )

    def tracks(self, steps: int = 48, rows: Rows = ALL_ROWS, curved: bool = False) -> Iterator[Track]:
        """A line covers only the range of x that `rows` do or, under a category's colour, those of its own level."""
        for group, (low, high) in enumerate(self._ranges if rows is ALL_ROWS else self._ranges_of(rows)):
            if low > high:
                continue
            settings: dict[str, Setting] = {self.colour.name: self.colour_values[group]} if self.colour else {}
            label, style = (
                (self.groups.labels[group], self.groups.styles[group]) if self.groups else ("", Style(ACCENT))
            )
            if isinstance(self.x, NumberPredictor):
                low, high = self.reach or (low, high)
                grid = np.linspace(low, high, 2 * steps if curved or self._bends else steps // 2)
                if self._bends and 0 < low < high / 20:
                    # A log or a root bends most near zero, where even steps would cut the corner.
                    grid = np.union1d(grid, np.geomspace(low, high, steps // 2))
                yield Track(label, style, self.along_x(grid), settings | {self.x.name: grid})
            else:
                at = np.arange(max(len(self.strips), 1)) + self._dodge(group)
                yield Track(label, style, at, settings | ({self.x.name: self.strips} if self.x else {}))

    @once
    def _bends(self) -> bool:
        name = self.x.name if self.x else ""
        return any(v != Name(name) for v in self.fit.formula.variables if name in column_names(v))

    @once
    def _ranges(self) -> list[tuple[float, float]]:
        return self._ranges_of(ALL_ROWS)

    def _ranges_of(self, rows: Rows) -> list[tuple[float, float]]:
        count = max(len(self.colour_values), 1)
        values = self.x.values[rows] if isinstance(self.x, NumberPredictor) else np.zeros(len(self.ys[rows]))
        if not (self.groups and isinstance(self.colour, CategoryPredictor)):
            return [finite_range(values)] * count
        low, high = np.full(count + 1, np.inf), np.full(count + 1, -np.inf)
        values = np.nan_to_num(values, nan=float(np.nanmean(values))) if np.isnan(values.sum()) else values
        np.minimum.at(low, self.groups.codes[rows], values)
        np.maximum.at(high, self.groups.codes[rows], values)
        return list(zip(low[:-1].tolist(), high[:-1].tolist(), strict=True))

    @once
    def fitted_as_held(self) -> np.ndarray:
        """Each row's fitted value, had the predictors that are not on the plot been at their held values."""
        fit, held = self.fit, {predictor.name: predictor for predictor in self.held}
        if not held:
            return fit.fitted

        def columns(name: str, _: object) -> Value:
            return held[name].at(held[name].typical, fit.nobs) if name in held else fit.profile.predictors[name].column

        return means_at(fit, new_rows(fit, columns, fit.nobs))


def _is_category(predictor: Predictor) -> bool:
    return isinstance(predictor, CategoryPredictor)


def _commonest(predictor: CategoryPredictor, most: int) -> list[str]:
    return [predictor.levels[code] for code in np.sort(np.argsort(-predictor.counts, kind="stable")[:most])]
