"""The model as a function of the data's own columns: vary some, and hold the others at typical values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from slopewise.formula.functions import bind
from slopewise.formula.tree import Call, Name, unwrap, walk
from slopewise.once import once
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import NewRows, new_rows, with_groups
from slopewise.tables.values import Category, Numbers, Value, as_category

_SAMPLE_ROWS = 20_000

Setting = float | str | np.ndarray | Sequence[str]
"""A number or a level's name, or one of them for each new row."""


@dataclass(frozen=True, eq=False)
class NumberPredictor:
    name: str
    column: Numbers

    @property
    def values(self) -> np.ndarray:
        return self.column.values

    @once
    def range(self) -> tuple[float, float]:
        return float(np.nanmin(self.values)), float(np.nanmax(self.values))

    @once
    def low_middle_high(self) -> tuple[float, float, float]:
        """Round values near the 10th, 50th and 90th percentiles."""
        sample = self.values[:: -(-len(self.values) // _SAMPLE_ROWS)]
        low, middle, high = np.nanquantile(sample, [0.1, 0.5, 0.9], method="inverted_cdf").tolist()
        if low == high:
            low, high = self.range
        return self._rounded(low, high - low), self._rounded(middle, high - low), self._rounded(high, high - low)

    @property
    def typical(self) -> float:
        return self.low_middle_high[1]

    def _rounded(self, value: float, spread: float) -> float:
        size = min(spread, abs(value)) or spread
        rounded = round(value, 1 - int(np.floor(np.log10(size)))) if size and np.isfinite(size) else value
        return rounded if self.range[0] <= rounded <= self.range[1] else value

    def at(self, setting: Setting, count: int) -> Value:
        return Numbers(np.broadcast_to(np.asarray(setting, dtype=float), count), self.column.kind)


@dataclass(frozen=True, eq=False)
class CategoryPredictor:
    """Text, TRUE and FALSE, or a number inside `factor()`."""

    name: str
    column: Value
    category: Category

    @property
    def levels(self) -> tuple[str, ...]:
        return self.category.levels

    @property
    def counts(self) -> np.ndarray:
        return self.category.counts

    @property
    def typical(self) -> str:
        return self.levels[int(self.counts.argmax())]

    @once
    def _example_rows(self) -> dict[str, int]:
        return dict(zip(self.levels, self.category.example_rows.tolist(), strict=True))

    def at(self, setting: Setting, count: int) -> Value:
        # Borrowing a row of each level keeps the column's own type.
        rows = [self._example_rows[level] for level in np.atleast_1d(np.asarray(setting, dtype=object))]
        return self.column.take(np.broadcast_to(rows, count))


Predictor = NumberPredictor | CategoryPredictor


class Profile:
    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        as_levels = {
            inner.name
            for variable in fit.formula.variables
            for node in walk(variable)
            if isinstance(node, Call) and node.function in ("factor", "relevel")
            if isinstance(inner := unwrap(bind(node)["x"]), Name)
        }
        self.predictors = {name: self._predictor(name, name in as_levels) for name in fit.formula.predictors}

    def _predictor(self, name: str, as_levels: bool) -> Predictor:
        column = self.fit.frame.column(name)
        if isinstance(column, Numbers) and column.kind != "logical" and not as_levels:
            return NumberPredictor(name, column)
        in_model = self.fit.frame.values.get(Name(name))
        category = in_model if isinstance(in_model, Category) else as_category(column).without_unused()
        return CategoryPredictor(name, column, category)

    @property
    def numbers(self) -> list[NumberPredictor]:
        return [predictor for predictor in self.predictors.values() if isinstance(predictor, NumberPredictor)]

    @property
    def categories(self) -> list[CategoryPredictor]:
        return [predictor for predictor in self.predictors.values() if isinstance(predictor, CategoryPredictor)]

    def columns(self, settings: Mapping[str, Setting], count: int = 1) -> dict[str, Value]:
        """The predictors at these settings. One that they do not name is held at its typical value."""
        count = max(count, _count(settings))
        return {
            name: predictor.at(settings.get(name, predictor.typical), count)
            for name, predictor in self.predictors.items()
        }

    def rows(
        self, settings: Mapping[str, Setting], for_fit: Fit | None = None, groups: Mapping[str, Setting] | None = None
    ) -> NewRows:
        """New rows at these settings. `for_fit` asks for another model's, on the same predictors or some of them.

        `groups` has a level, or one for each row, by a random factor's name. Without it, they are the population's.
        """
        fit, count = for_fit or self.fit, _count({**settings, **(groups or {})})
        columns = self.columns(settings, count)
        named = {
            factor.grouping.name: _named(factor.grouping.category, groups[factor.grouping.name], count)
            for factor in fit.frame.random
            if groups and factor.grouping.name in groups
        }
        return replace(with_groups(fit, new_rows(fit, lambda name, _: columns[name], count), columns), groups=named)


def _named(groups: Category, setting: Setting, count: int) -> Category:
    codes = pd.Index(groups.levels).get_indexer(pd.Index(np.atleast_1d(np.asarray(setting, dtype=object))))
    return Category(np.broadcast_to(codes, count), groups.levels)


def _count(settings: Mapping[str, Setting]) -> int:
    return max((np.size(setting) for setting in settings.values()), default=1)
