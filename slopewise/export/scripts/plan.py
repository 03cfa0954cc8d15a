"""What a script has to do, whatever its language."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.bases.definition import Learnt, Levels
from slopewise.formula.parser import parse
from slopewise.formula.tree import Name, Node, column_names
from slopewise.once import once
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.filtering import passing_rows
from slopewise.tables.steps import Compute, Exclude, Filter, Step, Summarise, Top
from slopewise.tables.table import Table
from slopewise.tables.values import ALL_ROWS, Rows
from slopewise.views.kit.context import Context

SHARING = "Keep the rows that this model shares with those that it was compared with"


@dataclass(frozen=True, eq=False)
class Stage:
    """A step, and the table that it starts from."""

    step: Step
    table: Table

    @property
    def kind(self) -> str:
        """The name of its macro in the templates."""
        return type(self.step).__name__


class Plan:
    """A script starts from the positions `rows` of `source`, and applies `stages`.

    Those are the rows that the steps, the filter and the exclusions leave, and there are no stages. Only with
    `all_rows` does it start from the table as it was loaded.
    """

    def __init__(self, context: Context, all_rows: bool = False) -> None:
        self.fit, self.table, model = context.fit, context.table, context.model
        self.searched, self.all_rows = context.state.searched, all_rows
        self.steps: list[Step] = list(context.dataset.steps)
        keep = np.ones(len(self.table), dtype=bool)
        if model.where.strip():
            self.steps.append(Filter(parse(model.where)))
            keep &= passing_rows(self.table, parse(model.where))
        self.narrowed = int(np.count_nonzero(~keep)) < self.fit.frame.account.filtered
        """Whether the fit was held to the rows that it shares with other models, which no filter describes."""
        if model.exclude:
            self.steps.append(Exclude(tuple(np.unique(self.table.row_ids(model.exclude)).tolist())))
            keep[list(model.exclude)] = False
        kept = self.fit.frame.positions if self.narrowed else np.flatnonzero(keep)
        self.source = Table(context.dataset.reading.frame) if all_rows else self.table
        self.rows: Rows = ALL_ROWS if all_rows else kept
        self.stages = list(_stages(self.source, self.steps)) if all_rows else []
        # Labels may belong to the levels of the whole table, some of which these rows lack.
        labelled: dict[Node, Learnt] = {n: b for n, b in self.fit.design.learnt.items() if isinstance(b, Levels)}
        self.evaluator = Evaluator(lambda name, span: self.table.column(name, span).take(kept), labelled)
        self.weights = Name(model.weights) if model.weights else None
        self.cluster = Name(model.cluster) if model.cluster else None
        if self.narrowed:
            for node in self.variables:
                self.evaluator.value(node)
            if any(self.fit.design.learnt.get(node) != basis for node, basis in self.evaluator.learnt.items()):
                raise SlopewiseError("A script cannot repeat a fit on rows picked by position. Pick them with where=.")

    @once
    def columns(self) -> list[str]:
        """The source's columns that the script reads. No other leaves with it."""
        wanted = set(column_names(*self.variables, *filter(None, [self.weights, self.cluster])))
        for stage in reversed(self.stages):
            match stage.step:
                case Summarise(summaries, by):
                    wanted = {*by, *(summary.column for summary in summaries if summary.column)}
                case Top(column, _, by):
                    wanted |= {column, by or column}
                case Filter(node) | Compute(_, node):
                    wanted |= set(column_names(node))
        return [name for name in self.source.names if name in wanted]

    @property
    def variables(self) -> tuple[Node, ...]:
        formula = self.fit.formula
        return tuple(dict.fromkeys((formula.response, *formula.variables, *formula.variables_beside)))

    @property
    def preparation(self) -> list[str]:
        """In words, all that was done to the table before the fit."""
        return [step.wording for step in self.steps] + [SHARING] * self.narrowed


def _stages(table: Table, steps: Iterable[Step]) -> Iterator[Stage]:
    for step in steps:
        yield Stage(step, table)
        table = step.apply(table)
