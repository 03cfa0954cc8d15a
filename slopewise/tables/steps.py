"""Steps that prepare a table. Each is written as a call in the formula language, so that it can live in an address."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.formula.bases.definition import Learnt
from slopewise.formula.parser import parse
from slopewise.formula.tree import Call, Literal, Name, Node
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.filtering import passing_rows
from slopewise.tables.memory import MAX_ROWS, require_memory
from slopewise.tables.table import Table
from slopewise.tables.values import as_category, broadcast, to_array

MAX_STEPS = 30
_NAMED_ROWS = 8
_ATTRS_KEPT_BY_SUMMARY = ("title", "source", "level_labels", "codes", "read_as", "notes")
SUMMARIES = ("sum", "mean", "median", "count")


@dataclass(frozen=True)
class Filter:
    condition: Node

    def __str__(self) -> str:
        return f"filter({self.condition})"

    @property
    def wording(self) -> str:
        return f"Keep the rows where {self.condition}"

    def apply(self, table: Table) -> Table:
        return _keep(table, passing_rows(table, self.condition))


@dataclass(frozen=True)
class Compute:
    name: str
    expression: Node

    def __str__(self) -> str:
        return f"compute({Name(self.name)} = {self.expression})"

    @property
    def wording(self) -> str:
        return f"Add the column {Name(self.name)} = {self.expression}"

    def learnt_from(self, table: Table) -> dict[Node, Learnt]:
        """The centres, scales and intervals that the expression takes from these rows."""
        evaluator = Evaluator(table.column)
        evaluator.single(self.expression)
        return evaluator.learnt

    def apply(self, table: Table) -> Table:
        if self.name in table.names:
            raise SlopewiseError(f"There is already a column called {Name(self.name)}. Choose another name.")
        evaluator = Evaluator(table.column)
        value = evaluator.single(self.expression)
        for undefined in evaluator.undefined:
            raise SlopewiseError(
                f"{undefined.node} is undefined in {np.count_nonzero(undefined.rows):,} of the rows, where "
                f"{undefined.reason}. First keep the rows where {undefined.domain}.",
                span=undefined.node.span,
            )
        frame = table.frame.copy(deep=False)
        frame[self.name] = to_array(broadcast(value, len(table)))
        frame.attrs = dict(table.about)
        return Table(frame, table.row_ids(np.arange(len(table))))


@dataclass(frozen=True)
class Summary:
    name: str
    function: str
    column: str

    def __str__(self) -> str:
        return f"{Name(self.name)} = {self.function}({Name(self.column) if self.column else ''})"


@dataclass(frozen=True)
class Summarise:
    """Gaps are skipped, and a group with nothing but gaps gets a gap. Rows with no group form one of their own."""

    summaries: tuple[Summary, ...]
    by: tuple[str, ...]

    def __str__(self) -> str:
        return f"summarise({', '.join(map(str, self.summaries))}, by = c({', '.join(str(Name(n)) for n in self.by)}))"

    @property
    def wording(self) -> str:
        return f"Make one row for each {' and '.join(self.by)}, with {', '.join(map(str, self.summaries))}"

    def apply(self, table: Table) -> Table:
        names = [*self.by, *(summary.name for summary in self.summaries)]
        if len(set(names)) < len(names):
            raise SlopewiseError("Each group column and each summary needs a name of its own.")
        keys = [pd.Series(to_array(table.column(name)), name=name) for name in self.by]
        columns, units = {}, {name: table.unit(name) for name in self.by}
        for summary in self.summaries:
            if summary.function == "count":
                values = ~table.column(summary.column).missing if summary.column else np.ones(len(table), dtype=bool)
            else:
                values = Evaluator(table.column).numbers(Name(summary.column))
                units[summary.name] = table.unit(summary.column)
            grouped = pd.Series(values).groupby(keys, observed=True, dropna=False)
            adding = summary.function in ("sum", "count")
            columns[summary.name] = grouped.sum(min_count=1) if adding else grouped.agg(summary.function)
        frame = pd.DataFrame(columns).reset_index()
        frame.attrs = {key: table.about[key] for key in _ATTRS_KEPT_BY_SUMMARY if key in table.about}
        frame.attrs |= {"units": units, "labels": {name: table.label(name) for name in self.by}}
        return Table(frame)


@dataclass(frozen=True)
class Top:
    """The levels with the most rows, or the largest total of `by`. A tie goes to the earlier level."""

    column: str
    count: int
    by: str = ""

    def __str__(self) -> str:
        return f"top({Name(self.column)}, {self.count}{f', by = {Name(self.by)}' if self.by else ''})"

    @property
    def wording(self) -> str:
        measure = f"largest total {self.by}" if self.by else "most rows"
        return f"Keep the {self.count} levels of {self.column} with the {measure}"

    def apply(self, table: Table) -> Table:
        category = as_category(table.column(self.column)).without_unused()
        weights = np.nan_to_num(Evaluator(table.column).numbers(Name(self.by))) if self.by else None
        totals = np.bincount(category.codes + 1, weights, minlength=len(category.levels) + 1)[1:]
        return _keep(table, np.isin(category.codes, np.argsort(-totals, kind="stable")[: self.count]))


@dataclass(frozen=True)
class Exclude:
    """Rows by their ids, which `Table` describes."""

    ids: tuple[int, ...]

    def __str__(self) -> str:
        return f"exclude({', '.join(map(str, self.ids))})"

    @property
    def wording(self) -> str:
        more = f" and {len(self.ids) - _NAMED_ROWS:,} more" * (len(self.ids) > _NAMED_ROWS)
        return f"Leave out row{'s' * (len(self.ids) > 1)} {', '.join(map(str, self.ids[:_NAMED_ROWS]))}{more}"

    def apply(self, table: Table) -> Table:
        return _keep(table, ~np.isin(table.row_ids(table.positions), self.ids))


Step = Filter | Compute | Summarise | Top | Exclude


def _keep(table: Table, keep: np.ndarray) -> Table:
    positions = np.flatnonzero(keep)
    require_memory(8 * len(positions) * len(table.names), "This step")
    frame = table.frame.iloc[positions]
    frame.attrs = dict(table.about)
    return Table(frame, table.row_ids(positions))


def read_step(text: str) -> Step:
    match parse(text):
        case Call("filter", (condition,), (None,)):
            return Filter(condition)
        case Call("compute", (expression,), (str(name),)):
            return Compute(name, expression)
        case Call("exclude", rows) if rows:
            ids = [row.value for row in rows if isinstance(row, Literal) and isinstance(row.value, float)]
            if len(ids) == len(rows) and all(row_id.is_integer() and 1 <= row_id <= MAX_ROWS for row_id in ids):
                return Exclude(tuple(map(int, ids)))
        case Call("top", (Name(column), Literal(float(count)), *rest)) if count.is_integer() and count >= 1:
            if len(rest) < 2 and all(isinstance(node, Name) for node in rest):
                return Top(column, int(count), *(node.name for node in rest if isinstance(node, Name)))
        case Call("summarise" | "summarize", (*summaries, by), (*names, "by")) if summaries:
            groups = by.arguments if isinstance(by, Call) and by.function == "c" else (by,)
            if groups and all(isinstance(group, Name) for group in groups):
                columns = tuple(group.name for group in groups if isinstance(group, Name))
                return Summarise(tuple(map(_read_summary, names, summaries, strict=False)), columns)
    raise SlopewiseError(
        f"{text} is not a step. The steps are filter(x > 0), compute(ratio = a / b), "
        "summarise(total = sum(x), by = c(a, b)), top(group, 5, by = x) and exclude(3, 7)."
    )


def _read_summary(name: str | None, node: Node) -> Summary:
    match node:
        case Call("count", ()):
            return Summary(name or "count", "count", "")
        case Call(function, (Name(column),)) if function in SUMMARIES:
            return Summary(name or f"{function}_{column}", function, column)
    raise SlopewiseError("A summary is sum(x), mean(x), median(x) or count().", span=node.span)
