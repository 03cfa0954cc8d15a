"""What a picture of a model shows: which predictor is on x, which gives the colour, and where the rest are held."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from slopewise.explain.naming import axis_title, value_text
from slopewise.figures.cloud import Groups, jitter
from slopewise.figures.frame import Axis, finite_range
from slopewise.figures.theme import ACCENT, COLOURS, LOW_TO_HIGH, SYMBOLS, Style, style_of
from slopewise.formula.picks import MONOTONE_FORMS, recognise
from slopewise.formula.tree import Name, Node, column_names
from slopewise.once import once
from slopewise.stats.model.profile import CategoryPredictor, NumberPredictor, Predictor, Setting
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.holding import Held, held_means, held_shifts
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.values import ALL_ROWS, Category, Numbers, Rows, as_category

MAX_COLOURS = len(COLOURS)
MAX_STRIPS = 30
NO_COLOUR = "(none)"
_PREDICTORS_A_PLOT = 2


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
    moved_to: Held = field(default_factory=dict)
    """The values of held predictors that the points are adjusted to. With none, the points are raw."""

    @classmethod
    def of(cls, fit: Fit, x: str = "", colour: str = "", model_scale: bool = False) -> Scene:
        """Left to itself: the leading number along x, coloured by the leading category.

        Failing that, a number gives the colour if it is the only other predictor, or if it interacts with x.
        """
        predictors = fit.profile.predictors
        ranked = by_importance(fit) if len(predictors) > _PREDICTORS_A_PLOT else list(predictors.values())
        along = predictors.get(x) or min(ranked, key=_is_category, default=None)
        others = sorted((p for p in ranked if p is not along), key=_is_category, reverse=True)
        telling = (p for p in others if _is_category(p) or len(others) == 1 or (along and _interact(fit, along, p)))
        chosen = next((other for other in others if other.name == colour), next(telling, None))
        return cls(fit, along, None if colour == NO_COLOUR else chosen, model_scale)

    def adjusted(self, at: Held | None = None, among: Collection[str] | None = None) -> Scene:
        """With points moved to the held values, which are typical unless `at` gives them. `among` limits them."""
        moving = (p for p in self.held if among is None or p.name in among)
        return replace(self, moved_to={p.name: at[p.name] if at else p.typical for p in moving})

    @property
    def is_wide(self) -> bool:
        return len(self.fit.profile.predictors) > _PREDICTORS_A_PLOT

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
            return Groups(codes, labels, _level_styles(self.fit, self.colour, list(map(str, values))))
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
        return np.where(codes < 0, np.nan, codes + spread + (self.dodge(self.groups.codes) if self.groups else 0))

    @property
    def observed(self) -> np.ndarray:
        return self.fit.frame.y if self.model_scale else self.fit.response_transform.values

    @once
    def means(self) -> np.ndarray:
        """What the model expects of each point as it is drawn, on the model's scale."""
        return held_means(self.fit, self.moved_to)

    @once
    def own_means(self) -> np.ndarray:
        """The same, with the effects of each point's groups. A residual is measured from here."""
        return self.means + held_shifts(self.fit, self.moved_to) if self.fit.formula.random else self.means

    @once
    def ys(self) -> np.ndarray:
        if not self.moved_to:
            return self.observed
        fit = self.fit
        # `adjusted_response` keeps each row's own group effects, but a random slope's part moves with its predictor.
        means = self.own_means - (fit.fitted - fit.population_means) if fit.formula.random else self.means
        return self.along_y(fit.adjusted_response(means))

    @property
    def _slot(self) -> float:
        return 0.8 / max(len(self.colour_values), 1)

    def dodge(self, group: np.ndarray | int) -> np.ndarray:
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
        return self.response_title + ", adjusted" * bool(self.moved_to)

    @property
    def response_title(self) -> str:
        return axis_title(
            self.fit.table, self.fit.formula.response if self.model_scale else self.fit.response_transform.own
        )

    def tracks(self, steps: int = 48, rows: Rows = ALL_ROWS, curved: bool = False) -> Iterator[Track]:
        """A line covers only the range of x of those `rows` that have its colour."""
        for group, (low, high) in enumerate(self._ranges if rows is ALL_ROWS else self._ranges_of(rows)):
            if low > high or not self._reaches(rows, group):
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
                at = np.arange(max(len(self.strips), 1)) + self.dodge(group)
                yield Track(label, style, at, settings | ({self.x.name: self.strips} if self.x else {}))

    def _reaches(self, rows: Rows, group: int) -> bool:
        """Whether the value that a numeric colour's line is drawn at lies within the range of these rows."""
        if rows is ALL_ROWS or not isinstance(self.colour, NumberPredictor):
            return True
        low, high = finite_range(self.colour.values[rows])
        return low <= float(self.colour_values[group]) <= high

    @once
    def _bends(self) -> bool:
        name = self.x.name if self.x else ""
        return any(v != Name(name) for v in self.fit.formula.variables if name in column_names(v))

    @once
    def _ranges(self) -> list[tuple[float, float]]:
        return self._ranges_of(ALL_ROWS)

    def _ranges_of(self, rows: Rows) -> list[tuple[float, float]]:
        count = max(len(self.colour_values), 1)
        values = self.x.values[rows] if isinstance(self.x, NumberPredictor) else np.zeros(len(self.observed[rows]))
        if not self.groups:
            return [finite_range(values)] * count
        low, high = np.full(count + 1, np.inf), np.full(count + 1, -np.inf)
        values = np.nan_to_num(values, nan=float(np.nanmean(values))) if np.isnan(values.sum()) else values
        np.minimum.at(low, self.groups.codes[rows], values)
        np.maximum.at(high, self.groups.codes[rows], values)
        return list(zip(low[:-1].tolist(), high[:-1].tolist(), strict=True))


def by_importance(fit: Fit) -> list[Predictor]:
    """The most important first. Those that differ only by rounding keep the formula's order."""
    most = max(fit.importance.values(), default=0) or 1
    return sorted(fit.profile.predictors.values(), key=lambda p: -round(fit.importance[p.name] / most, 8))


def _interact(fit: Fit, first: Predictor, second: Predictor) -> bool:
    return any({first.name, second.name} <= set(column_names(*term)) for term in fit.formula.terms)


def _level_styles(fit: Fit, predictor: CategoryPredictor, shown: list[str]) -> tuple[Style, ...]:
    """A level's style follows its place in the whole table, unless two would then share a colour."""
    column, levels = fit.table.column(predictor.name), predictor.levels
    if isinstance(column, Category) or (fit.nobs < len(fit.table) and fit.table.group_count(predictor.name)):
        levels = as_category(column).levels
    places = [levels.index(level) for level in shown]
    distinct = len({place % len(COLOURS) for place in places}) == len(places)
    return tuple(map(style_of, places if distinct else range(len(places))))


def _is_category(predictor: Predictor) -> bool:
    return isinstance(predictor, CategoryPredictor)


def _commonest(predictor: CategoryPredictor, most: int) -> list[str]:
    return [predictor.levels[code] for code in np.sort(np.argsort(-predictor.counts, kind="stable")[:most])]
