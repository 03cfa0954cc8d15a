"""Where the data lie, so that the words read a model only where its groups have rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from slopewise.counting import listed
from slopewise.explain.naming import unquoted, value_text
from slopewise.explain.phrases import called
from slopewise.formula.functions import bind, makes_levels
from slopewise.formula.tree import Name, Node, column_names, unwrap
from slopewise.stats.model.profile import CategoryPredictor, NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS, Category, Rows, date_text, level_text

Values = dict[str, float | str]
_SAMPLE_ROWS = 2000


@dataclass(frozen=True, eq=False)
class Groups:
    """A predictor as the groups that the model tells apart, baseline first. `codes` has each used row's group."""

    subject: str
    labels: Sequence[str]
    settings: Sequence[float | str]
    codes: np.ndarray


@dataclass(frozen=True, eq=False)
class Place:
    """Values for some predictors, the rows in the groups among them, and which cells have data there."""

    values: Values
    rows: Rows
    has_data: np.ndarray


def narrowed(rows: Rows, places: np.ndarray) -> np.ndarray:
    return places if isinstance(rows, slice) else rows[places]


def crossed(first: np.ndarray, second: np.ndarray, second_count: int) -> np.ndarray:
    """Each row's cell in the flattened table of two sets of codes."""
    cells = np.multiply(first, second_count, dtype=int)
    cells += second
    return cells


def strides(count: int) -> list[int]:
    """Through a sample of `count` rows and then all of them, for a search that ends at the first rows that will do."""
    return [count // _SAMPLE_ROWS, 1] if count >= 2 * _SAMPLE_ROWS else [1]


def on_rows(x: NumberPredictor, rows: Rows) -> NumberPredictor:
    return x if rows is ALL_ROWS else NumberPredictor(x.name, x.column.take(rows))


class Support:
    """A group has data at a place if it has rows in the place's groups, and their range takes in its numbers."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self._groups: dict[str, Groups | None] = {}

    def groups(self, name: str) -> Groups | None:
        """None for a number that is read along its scale."""
        if name not in self._groups:
            self._groups[name] = self._find_groups(name)
        return self._groups[name]

    def number(self, name: str) -> NumberPredictor:
        x = self.fit.profile.predictors[name]
        assert isinstance(x, NumberPredictor)
        return x

    def _find_groups(self, name: str) -> Groups | None:
        fit, x, table = self.fit, self.fit.profile.predictors[name], self.fit.table
        first, *others = (variable for variable in fit.formula.variables if name in column_names(variable))
        coded = fit.frame.values[first]
        if isinstance(coded, Category) and not others and column_names(first) == (name,):
            examples = coded.example_rows
            settings: Sequence[float | str] = (
                x.values[examples].tolist()
                if isinstance(x, NumberPredictor)
                else [x.levels[code] for code in x.category.codes[examples]]
            )
            source = _grouped(first)
            subject = called(table, name) if isinstance(source, Name) else f"({unquoted(str(source))})"
            return Groups(subject, [table.level_label(name, level) for level in coded.levels], settings, coded.codes)
        if isinstance(x, CategoryPredictor):
            labels = [table.level_label(name, level) for level in x.levels]
            return Groups(called(table, name), labels, x.levels, x.category.codes)
        if x.range[0] < x.range[1] and all(np.isin(values, x.range).all() for values in (x.values[:100], x.values)):
            is_date = x.column.kind == "date"
            labels = [date_text(end) if is_date else table.level_label(name, level_text(end)) for end in x.range]
            return Groups(called(table, name), labels, x.range, (x.values == x.range[1]).astype(np.int32))
        return None

    def text(self, name: str, value: float | str, named: bool = True) -> str:
        """weight = 3,200 lb, or drive = front."""
        groups = self.groups(name)
        if groups and value in groups.settings:
            subject, label = groups.subject, groups.labels[groups.settings.index(value)]
        else:
            subject, label = called(self.fit.table, name), value_text(self.fit.table, name, value)
        return f"{subject} = {label}" if named else label

    def texts(self, values: Mapping[str, float | str]) -> str:
        return listed(self.text(name, value) for name, value in values.items())

    def covers(self, values: Values) -> bool:
        """Whether there are data at these values."""
        keep = np.ones(self.fit.nobs, dtype=bool)
        for name, value in values.items():
            if groups := self.groups(name):
                keep &= groups.codes == (groups.settings.index(value) if value in groups.settings else -1)
        rows = ALL_ROWS if keep.all() else np.flatnonzero(keep)
        ranges = ((on_rows(self.number(n), rows).range, float(v)) for n, v in values.items() if not self.groups(n))
        return bool(keep.any()) and all(low <= value <= high for (low, high), value in ranges)

    def place(self, names: Sequence[str], rows: Rows = ALL_ROWS) -> Place:
        """Typical values of these predictors, at which these rows have data."""
        if not names:
            return Place({}, rows, np.ones((1, 1), dtype=bool))
        return self.common_place(names, np.zeros(len(self.fit.frame.y[rows]), dtype=int), (1, 1), rows)

    def common_place(self, names: Sequence[str], cells: np.ndarray, shape: tuple[int, int], rows: Rows) -> Place:
        """Values of these predictors that leave the most to compare, and are typical where that loses nothing.

        `cells` has each row's position in a flattened table of this `shape`. Cells are compared within its rows.
        """
        size, values = shape[0] * shape[1], Values()

        def comparisons(candidates: np.ndarray) -> np.ndarray:
            in_row = candidates.reshape(-1, *shape).sum(axis=2)
            return np.maximum(in_row - (shape[1] > 1), 0).sum(axis=1)

        for name in names:
            if groups := self.groups(name):
                codes, count = groups.codes[rows], len(groups.labels)
                counts = np.bincount(crossed(codes, cells, size), minlength=count * size).reshape(count, size)
                best = np.lexsort((-counts.sum(axis=1), -comparisons(counts > 0)))[0]
                inside = np.flatnonzero(codes == int(best))
                values[name], rows, cells = groups.settings[best], narrowed(rows, inside), cells[inside]
        has_data = np.bincount(cells, minlength=size) > 0
        for x in (self.number(name) for name in names if name not in values):
            values[x.name] = x.typical
            for stride in strides(len(cells)):
                own = x.values[::stride] if isinstance(rows, slice) else x.values[rows[::stride]]
                lows, highs = np.full(size, np.inf), np.full(size, -np.inf)
                np.minimum.at(lows, cells[::stride], own)
                np.maximum.at(highs, cells[::stride], own)
                if ((lows <= x.typical) & (x.typical <= highs))[has_data].all():
                    break
            # The most ranges overlap at the lower end of one of them.
            tried = np.append(x.typical, lows[has_data])[:, None]
            covered = has_data & (lows <= tried) & (tried <= highs)
            best = (comparisons(covered) * 2 + covered.any(axis=1)).argmax()
            has_data = covered[best]
            if best:
                shared = (lows[has_data].max() <= own) & (own <= highs[has_data].min())
                values[x.name] = on_rows(x, narrowed(rows, np.flatnonzero(shared))).typical
        return Place({name: values[name] for name in names}, rows, has_data.reshape(shape))


def _grouped(variable: Node) -> Node:
    """What a category's levels are values of: `wt` in `cut(wt, 3)`, and `wt > 3` in `factor(wt > 3)`."""
    node = unwrap(variable)
    while makes_levels(node):
        node = unwrap(bind(node)["x"])
    return node
