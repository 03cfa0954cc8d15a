"""What a script has to do, whatever its language."""

import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.explain.numbers import listed
from slopewise.formula.parser import parse
from slopewise.formula.tree import Name, Node, column_names
from slopewise.once import once
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.filtering import passing_rows
from slopewise.tables.steps import Compute, Filter, Step, Summarise, Top
from slopewise.tables.table import Table
from slopewise.views.context import Context

WIDTH = 100


@dataclass(frozen=True, eq=False)
class Stage:
    """A step, and the table that it starts from."""

    step: Step
    table: Table


class Plan:
    def __init__(self, context: Context) -> None:
        self.fit, self.table, model = context.fit, context.table, context.model
        self.searched = context.state.searched
        self.loaded = table = Table(context.dataset.reading.frame)
        self.stages: list[Stage] = []
        for step in context.dataset.steps:
            self.stages.append(Stage(step, table))
            table = step.apply(table)
        keep = np.ones(len(table), dtype=bool)
        if model.where.strip():
            self.stages.append(Stage(Filter(parse(model.where)), table))
            keep &= passing_rows(table, parse(model.where))
        self.narrowed = int(np.count_nonzero(~keep)) < self.fit.frame.account.filtered
        """Whether the fit was held to the rows that it shares with other models, which no filter describes."""
        keep[list(model.exclude)] = False
        rows = self.fit.frame.rows if self.narrowed else np.flatnonzero(keep)
        self.evaluator = Evaluator(lambda name, span: self.table.column(name, span).take(rows))
        self.weights = Name(model.weights) if model.weights else None
        if self.narrowed:
            for node in self.variables:
                self.evaluator.value(node)
            if any(self.fit.design.learnt.get(node) != basis for node, basis in self.evaluator.learnt.items()):
                raise SlopewiseError("A script cannot repeat a fit on rows picked by position. Pick them with where=.")

    @once
    def columns(self) -> list[str]:
        """The loaded columns that the script reads. No other leaves with it."""
        formula = self.fit.formula
        wanted = set(column_names(formula.response, *formula.variables, *filter(None, [self.weights])))
        for stage in reversed(self.stages):
            match stage.step:
                case Summarise(summaries, by):
                    wanted = {*by, *(summary.column for summary in summaries if summary.column)}
                case Top(column, _, by):
                    wanted |= {column, by or column}
                case Filter(node) | Compute(_, node):
                    wanted |= set(column_names(node))
        return [name for name in self.loaded.names if name in wanted]

    @property
    def excluded(self) -> list[int]:
        return sorted(set(self.table.row_ids(self.fit.model.exclude).tolist()))

    @property
    def variables(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys((self.fit.formula.response, *self.fit.formula.variables)))

    @property
    def least_independence(self) -> float:
        """The smallest share of any kept column that the earlier ones leave of it. R drops a column below 1e-7."""
        solution = self.fit.solution
        return float(np.min(np.abs(np.diag(solution.factor)) / self.fit.triangle.raw_norms[solution.kept]))

    def heading(self, needs: str) -> Iterator[str]:
        # Python looks for an encoding in the first two lines, so nothing of the user's may stand in them.
        yield f"# Written by Slopewise. {needs}\n#"
        yield comment(f"Data: {self.table.title}")
        yield comment(f"Model: {self.fit.formula.text}")
        if self.searched:
            yield comment("A search chose this model from the same rows, so its p-values are optimistic.")

    def exclusion_comment(self) -> str:
        positions = sorted(set(self.fit.model.exclude))
        more = [f"{len(positions) - 10:,} more"] * (len(positions) > 10)
        return comment(f"Leave out {listed([*self.table.row_names(np.array(positions[:10])), *more])}")


def comment(text: str) -> str:
    """Nothing that could end a line gets through, so the text cannot leave its comment."""
    printable = "".join(sign if sign.isprintable() else " " for sign in text)
    return textwrap.fill(printable, WIDTH, initial_indent="# ", subsequent_indent="#   ")


def bracketed(opening: str, items: Iterable[str], closing: str, indent: str) -> str:
    """On one line if it fits, and otherwise with as many items on each line as do."""
    items = list(items)
    if len(line := f"{opening}{', '.join(items)}{closing}") <= WIDTH:
        return line
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(item) + 3 <= WIDTH:
            lines[-1] += f", {item}"
        else:
            lines.append(indent + item)
    return "\n".join([opening, ",\n".join(lines), closing])
