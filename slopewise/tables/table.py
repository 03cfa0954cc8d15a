"""A DataFrame with what the engine and the page need to know about it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from slopewise.counting import elided
from slopewise.errors import SlopewiseError, Span, nearest
from slopewise.formula.tree import quote_name
from slopewise.once import once
from slopewise.tables.doubts import Doubt, question_of
from slopewise.tables.memory import MAX_ROWS
from slopewise.tables.values import Category, Numbers, Value, from_series

_LABEL_SHARE = 0.9
_LABEL_MIN_ROWS = 6
_MAX_NUMERIC_GROUPS = 12
_ROWS_FOR_REPEATS = 20_000

Kind = Literal["number", "date", "category", "label"]
"""A label is not modelled as it stands: an id, text that seldom repeats, or a column with a deferred question."""


class Table:
    """Columns are converted once, when first asked for.

    A position is a row's place in this table, from 0, so a step that drops rows changes it. A row id is the number
    that the address holds: the row's place, from 1, as the table was loaded or last summarised.

    The frame's `attrs` may hold `title`, `source`, `noun` and `nouns` (what a row is), `labels`, `units` and
    `level_labels` (each by column), `row_label` (the column that names rows), `identifiers` (columns that are never
    predictors), `doubts` (the reader's open questions, by column) and `formula` (a first model).
    """

    def __init__(self, frame: pd.DataFrame, ids: np.ndarray | None = None) -> None:
        if not isinstance(frame, pd.DataFrame):
            raise SlopewiseError(f"The data must be a DataFrame, not a {type(frame).__name__}. sw.load() reads one.")
        if len(frame) > MAX_ROWS:
            raise SlopewiseError(f"The table has {len(frame):,} rows, and the limit is {MAX_ROWS:,}.")
        # Under copy-on-write, a shallow copy is safe from the caller's later edits.
        self.frame = frame.copy(deep=False)
        self.about: Mapping = self.frame.attrs
        self.frame.attrs = {}
        self.names = tuple(map(str, frame.columns))
        self._column_positions = {name: place for place, name in enumerate(self.names)}
        self.repeated = {name for name, count in Counter(self.names).items() if count > 1}
        # Someone who has given the column another type has answered its question.
        self.doubts: dict[str, Doubt] = {
            name: doubt
            for name, doubt in self.about.get("doubts", {}).items()
            if name in self._column_positions and name not in self.repeated and self.series(name).dtype == "str"
        }
        self._ids = ids
        self._columns: dict[str, Value] = {}
        self._kinds: dict[str, Kind] = {}
        self._group_counts: dict[str, int] = {}

    def __len__(self) -> int:
        return len(self.frame)

    def series(self, name: str, span: Span | None = None) -> pd.Series:
        if name not in self._column_positions:
            meant = nearest(name, self.names)
            names = elided(list(map(quote_name, self.names)), 12)
            hint = f"Did you mean {quote_name(meant)}?" if meant else f"The columns are {names}."
            raise SlopewiseError(f"There is no column called {quote_name(name)}. {hint}", span=span)
        if name in self.repeated:
            raise SlopewiseError(f"Several columns are called {quote_name(name)}. Rename all but one.", span=span)
        return self.frame.iloc[:, self._column_positions[name]]

    def column(self, name: str, span: Span | None = None) -> Value:
        """The column to compute with. If the reader deferred a question about it, this raises that question."""
        if name in self.doubts:
            raise question_of(self.doubts[name])
        return self.shown(name, span)

    def shown(self, name: str, span: Span | None = None) -> Value:
        """The column to list or describe. One with a deferred question comes as the file's text."""
        if name not in self._columns:
            self._columns[name] = from_series(self.series(name, span))
        return self._columns[name]

    def kind(self, name: str) -> Kind:
        if name not in self._kinds:
            self._kinds[name] = self._find_kind(name)
        return self._kinds[name]

    def _find_kind(self, name: str) -> Kind:
        column = self.shown(name)
        if name in self.doubts or name in self.about.get("identifiers", ()):
            return "label"
        if isinstance(column, Numbers):
            return "category" if column.kind == "logical" else column.kind
        if len(column.levels) < _LABEL_MIN_ROWS:
            return "category"
        counts = column.counts
        distinct = np.count_nonzero(counts)
        return "label" if distinct >= max(_LABEL_MIN_ROWS, _LABEL_SHARE * counts.sum()) else "category"

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [name for name in self.names if self.kind(name) in kinds]

    def groupings(self) -> list[str]:
        """The columns that split the rows into groups: categories, and numbers with only a few values."""
        return [name for name in self.settled() if self.group_count(name) > 1]

    @once
    def repeating(self) -> list[str]:
        """The columns that could say which rows belong together: those with several values, some of them repeated."""
        return [name for name in self.names if name not in self.repeated and _repeats(self.shown(name))]

    def group_count(self, name: str) -> int:
        """0 for a number with too many values to group by."""
        if name not in self._group_counts:
            column = self.shown(name)
            if isinstance(column, Category):
                count = int(np.count_nonzero(column.counts))
            else:
                most = min(_MAX_NUMERIC_GROUPS, len(self) // 4)
                count = _count_distinct(column.values[:1000])
                count = _count_distinct(column.values) if count <= most else 0
                count = count if count <= most else 0
            self._group_counts[name] = count
        return self._group_counts[name]

    def usable(self) -> list[str]:
        """The columns that a user may choose as predictors."""
        return [name for name in self.names if name in self.doubts or self.kind(name) != "label"]

    def settled(self) -> list[str]:
        """The usable columns with no deferred question, which a check may read though the user did not choose them."""
        return self.of_kind("number", "date", "category")

    def numeric(self) -> list[str]:
        """The columns that a user may choose where numbers are needed."""
        return [
            name
            for name in self.names
            if (self.doubts[name]["kind"] if name in self.doubts else self.kind(name)) == "number"
        ]

    @property
    def title(self) -> str:
        return self.about.get("title", "Your data")

    def noun(self, count: int = 2) -> str:
        """What the rows are: cars, or just rows."""
        return self.about.get("noun", "row") if count == 1 else self.about.get("nouns", "rows")

    def label(self, name: str) -> str:
        return self.about.get("labels", {}).get(name, name)

    def unit(self, name: str) -> str:
        return self.about.get("units", {}).get(name, "")

    def level_label(self, name: str, level: str) -> str:
        return self.about.get("level_labels", {}).get(name, {}).get(level, level)

    @once
    def positions(self) -> np.ndarray:
        return np.arange(len(self))

    def row_ids(self, positions: Sequence[int] | np.ndarray) -> np.ndarray:
        """The ids of the rows at these positions. A step that only drops rows leaves the others their ids."""
        positions = np.asarray(positions, dtype=int)
        return positions + 1 if self._ids is None else self._ids[positions]

    def positions_of(self, ids: Sequence[int]) -> tuple[int, ...]:
        """The positions of the rows with these ids, without any that a step removed. One may lie beyond the table."""
        if self._ids is None:
            return tuple(row_id - 1 for row_id in ids)
        return tuple(np.flatnonzero(np.isin(self._ids, ids)).tolist()) if ids else ()

    def row_names(self, positions: np.ndarray) -> list[str]:
        """What to call these rows: their label where they have one, and otherwise their id."""
        numbers = [f"row {row_id}" for row_id in self.row_ids(positions).tolist()]
        if self._row_labels is None:
            return numbers
        labels = self._row_labels.take(positions).tolist()
        return [number if pd.isna(label) is True else str(label) for label, number in zip(labels, numbers, strict=True)]

    @once
    def _row_labels(self) -> pd.Index | pd.api.extensions.ExtensionArray | None:
        if self.about.get("row_label") in self.names:
            return self.series(self.about["row_label"]).array
        if not pd.api.types.is_integer_dtype(self.frame.index):
            return self.frame.index
        for name, dtype in zip(self.names, self.frame.dtypes, strict=True):
            if dtype.kind in "OU" and name not in self.repeated:
                column = self.shown(name)
                if isinstance(column, Category) and len(column.levels) > max(len(self) / 2, _LABEL_MIN_ROWS - 1):
                    return self.series(name).array
        return None


def _repeats(column: Value) -> bool:
    if isinstance(column, Category):
        return bool(np.count_nonzero(column.counts) > 1 and column.counts.max() > 1)
    # Counting a million distinct numbers is slow, and even among pairs in random order, these rows hold a repeat.
    first = column.values[:_ROWS_FOR_REPEATS]
    varies = np.fmin.reduce(column.values, initial=np.inf) < np.fmax.reduce(column.values, initial=-np.inf)
    if _count_distinct(first) < np.count_nonzero(~np.isnan(first)):
        return bool(varies)
    # A panel that is sorted by wave repeats no id until its second wave.
    return bool(varies and (column.values[_ROWS_FOR_REPEATS:] == column.values[0]).any())


def _count_distinct(values: np.ndarray) -> int:
    return int(np.count_nonzero(~np.isnan(pd.unique(values))))
