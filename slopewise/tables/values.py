"""The two types that a column takes in the engine, and how a pandas column becomes one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api import types

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import number_text
from slopewise.once import once
from slopewise.tables.collation import in_level_order

Rows = np.ndarray | slice
"""Positions: places in the present table, from 0. A slice stands for all of them, and copies nothing."""

type Column = np.ndarray | pd.api.extensions.ExtensionArray
ALL_ROWS = slice(None)
_MANY_LEVELS = 100_000
# A float that serves as a level is named by its first 15 digits.
_LONG_WHOLE_NUMBER = 1e15
_EPOCH = pd.Timestamp(0)
_DAY = pd.Timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Numbers:
    """Floats with NaN for a gap: (n,) or, for a basis of k columns, (k, n). Dates count in days since 1970."""

    values: np.ndarray
    kind: Literal["number", "date", "logical"] = "number"
    exact: Column | None = None
    """The whole numbers themselves, where they have more digits than a float holds."""

    def take(self, rows: Rows) -> Self:
        if rows is ALL_ROWS:
            return self
        return replace(self, values=self.values[..., rows], exact=None if self.exact is None else self.exact[rows])

    @once
    def complete(self) -> bool:
        """A quick test that every value is finite. It is also False if their sum overflows."""
        with np.errstate(all="ignore"):
            return bool(np.isfinite(self.values.sum()))

    @property
    def missing(self) -> np.ndarray:
        return np.isnan(self.values if self.values.ndim < 2 else self.values[0])


@dataclass(frozen=True, eq=False)
class Category:
    """R's factor. `codes` is (n,): each row's index into `levels`, or -1 for a gap."""

    codes: np.ndarray
    levels: tuple[str, ...]

    def take(self, rows: Rows) -> Self:
        return self if rows is ALL_ROWS else replace(self, codes=self.codes[rows])

    @once
    def complete(self) -> bool:
        return bool(self.codes.min(initial=0) >= 0)

    @property
    def missing(self) -> np.ndarray:
        return self.codes < 0

    @once
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.levels) + 1)[1:]

    @once
    def example_rows(self) -> np.ndarray:
        """The last row of each level, or 0 for a level that has none."""
        rows = np.zeros(len(self.levels) + 1, dtype=int)
        rows[self.codes] = np.arange(len(self.codes))
        return rows[:-1]

    @once
    def rows_by_level(self) -> np.ndarray:
        """The rows, with each level's together and in order. It takes no gaps."""
        # NumPy sorts 16-bit numbers by radix, which is several times quicker.
        return np.argsort(self.codes.astype(np.min_scalar_type(len(self.levels))), kind="stable")

    def recode(self, levels: Sequence[str]) -> Category:
        """The same rows under another list of levels. A level that the list lacks becomes a gap."""
        if tuple(levels) == self.levels:
            return self
        position = {level: code for code, level in enumerate(levels)}
        lookup = np.array([position.get(level, -1) for level in self.levels] + [-1], dtype=np.int32)
        return Category(lookup[self.codes], tuple(levels))

    def relabel(self, labels: Sequence[str]) -> Category:
        """A new name for each level. Levels that get the same name become one."""
        return Category(self.codes, tuple(labels)).recode(list(dict.fromkeys(labels)))

    def without_unused(self) -> Category:
        if self.counts.all():
            return self
        return self.recode([level for level, count in zip(self.levels, self.counts, strict=True) if count])


Value = Numbers | Category


def from_series(series: pd.Series) -> Value:
    """A column as the engine sees it. The series is never changed, and plain floats are not copied."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return _category(series.cat.codes.to_numpy(), series.cat.categories)
    holds = types.infer_dtype(series, skipna=True)
    if holds in ("date", "datetime", "datetime64") or types.is_datetime64_any_dtype(series):
        moments = pd.DatetimeIndex(pd.to_datetime(series, utc=True)).tz_localize(None)
        return Numbers(np.asarray((moments - _EPOCH.as_unit("s")) / _DAY, dtype=float), "date")
    if holds in ("timedelta", "timedelta64"):
        return Numbers(np.asarray(pd.TimedeltaIndex(series) / _DAY, dtype=float))
    if holds in ("boolean", "integer", "floating", "mixed-integer-float", "decimal"):
        plain = isinstance(series.dtype, np.dtype) and series.dtype.kind != "O"
        values = series.to_numpy(dtype=float) if plain else series.to_numpy(dtype=float, na_value=np.nan)
        if holds == "integer" and np.fmax.reduce(np.abs(values), initial=0) >= _LONG_WHOLE_NUMBER:
            return _long_whole_numbers(
                values, series.to_numpy() if isinstance(series.dtype, np.dtype) else series.array
            )
        return Numbers(values, "logical" if holds == "boolean" else "number")
    texts = _category(*pd.factorize(series.astype("str")))
    # Nobody reads a million names in order, and sorting them is slow.
    return texts if len(texts.levels) > _MANY_LEVELS else texts.recode(in_level_order(texts.levels))


def _long_whole_numbers(values: np.ndarray, exact: Column) -> Value:
    """Those that floats cannot tell apart are ids, and become levels."""
    codes, distinct = pd.factorize(exact, sort=True)
    if len(distinct) > len(np.unique(values[codes >= 0])):
        return _category(codes, pd.Index(distinct))
    return Numbers(values, exact=exact)


def _category(codes: np.ndarray, levels: pd.Index) -> Category:
    names = list(map(level_text, levels.tolist()))
    return Category(codes.astype(np.int32), tuple(names)).recode(list(dict.fromkeys(names)))


def level_text(level: object) -> str:
    """What R would call a value that serves as a level."""
    if isinstance(level, bool | np.bool_):
        return str(level).upper()
    return number_text(float(level)) if isinstance(level, float | np.floating) else str(level)


def date_text(days: float) -> str:
    moment = np.datetime64(round(days * 86400), "s")
    return str(moment).replace("T", " ").removesuffix(" 00:00:00")


def as_category(value: Value, most_levels: int | None = _MANY_LEVELS) -> Category:
    """Each distinct number as a level, in order of size."""
    if isinstance(value, Category):
        return value
    codes, distinct = pd.factorize(value.values if value.exact is None else value.exact, sort=True)
    if most_levels and len(distinct) > most_levels:
        raise SlopewiseError(f"A number with {len(distinct):,} different values is no category. Cut it into intervals.")
    if value.kind == "logical":
        return _category(codes, pd.Index(distinct.astype(bool)))
    return _category(codes, pd.Index([date_text(day) for day in distinct] if value.kind == "date" else distinct))


def broadcast(value: Value, n_rows: int) -> Value:
    """A constant, which has one entry, repeated for each row. Any other value is returned as it is."""
    return value if len(value.missing) == n_rows else value.take(np.zeros(n_rows, int))


def to_array(value: Value) -> Column:
    """The inverse of `from_series`: a value as a pandas column."""
    if isinstance(value, Category):
        return pd.Categorical.from_codes(value.codes, list(value.levels))
    if value.exact is not None:
        return value.exact
    if value.kind == "date":
        return pd.to_datetime(np.round(value.values * 86400), unit="s").array
    return pd.arrays.BooleanArray(value.values == 1, value.missing) if value.kind == "logical" else value.values


def has_distinct(x: np.ndarray, count: int) -> bool:
    """Whether `x` takes at least `count` values. Its first rows nearly always settle it."""
    return len(np.unique(x[: 50 * count])) >= count or len(np.unique(x)) >= count
