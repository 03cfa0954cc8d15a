"""The CSV file that goes with a script: exact when the script reads it, and harmless in a spreadsheet."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from slopewise.export.scripts.plan import Plan
from slopewise.export.sheets import csv_bytes, free_name, is_formula
from slopewise.tables.values import Category, to_array

_MOST_LISTED_LEVELS = 40
GUARD_NOTE = "In the file, an apostrophe guards text that is empty or that a spreadsheet would run"


@dataclass(frozen=True)
class Column:
    """A category's order is in `levels` or, where that list would swamp the script, in the column `ranks`."""

    name: str
    kind: Literal["number", "date", "logical", "category"]
    levels: tuple[str, ...] = ()
    ranks: str = ""
    guarded: bool = False
    """Whether some cells begin with an apostrophe that the script has to remove."""


class CleanTable:
    """The first column holds the row ids, as the address does. A level that none of its rows has is left out."""

    def __init__(self, plan: Plan) -> None:
        table = plan.source
        self._table, self._rows = table, plan.rows
        self._taken = {*table.names, *(name for stage in plan.stages for name in stage.table.names), *plan.table.names}
        self._cells: dict[str, object] = {}
        self.columns: list[Column] = []
        self.id_column = self._add_own("row", table.row_ids(table.positions[plan.rows]), "number")
        for name in plan.columns:
            self._add(name)
        shared = np.isin(table.positions, plan.fit.frame.positions) if plan.narrowed and plan.all_rows else None
        self.shared = "" if shared is None else self._add_own("shared", shared, "logical")

    def _add_own(self, name: str, cells: np.ndarray, kind: Literal["number", "logical"]) -> str:
        name = free_name(name, {*self._taken, *self._cells})
        self._cells[name] = cells
        self.columns.append(Column(name, kind))
        return name

    def _add(self, name: str) -> None:
        value = self._table.column(name).take(self._rows)
        if isinstance(value, Category):
            value = value.without_unused()
            levels = pd.Series(value.levels, dtype="str")
            awkward = is_formula(levels) | levels.str.startswith("'") | (levels == "")
            self._cells[name] = pd.Categorical.from_codes(value.codes, levels.mask(awkward, "'" + levels))
            place, few = len(self.columns), len(levels) <= _MOST_LISTED_LEVELS
            ranks = "" if few else self._add_own("level_order", value.codes + 1, "number")
            self.columns.insert(place, Column(name, "category", value.levels if few else (), ranks, awkward.any()))
            return
        moments = pd.to_datetime(self._table.series(name).iloc[self._rows], utc=True) if value.kind == "date" else None
        self._cells[name] = to_array(value) if moments is None else pd.DatetimeIndex(moments).tz_localize(None)
        self.columns.append(Column(name, value.kind))

    @property
    def guarded(self) -> bool:
        return any(column.guarded for column in self.columns)

    @property
    def plain_header(self) -> bool:
        """Whether the header gives the names back as they are."""
        names = pd.Series(list(self._cells), dtype="str")
        return not is_formula(names).any() and all(name and name.isprintable() for name in names)

    def csv(self) -> bytes:
        return csv_bytes(pd.DataFrame(self._cells))
