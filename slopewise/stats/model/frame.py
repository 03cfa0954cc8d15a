"""Which rows a model uses, and its variables' values on them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from slopewise.counting import counted
from slopewise.errors import Remedy, SlopewiseError
from slopewise.formula.bases.definition import Learnt
from slopewise.formula.functions import bind
from slopewise.formula.parser import parse, respelt
from slopewise.formula.rewrites import rewriting
from slopewise.formula.terms import Formula, read_formula
from slopewise.formula.tree import Call, Name, Node, column_names, unwrap, walk
from slopewise.once import once
from slopewise.stats.mixed.factors import RandomFactor, random_factors
from slopewise.stats.model.design import Design, code_terms
from slopewise.stats.model.grouping import Grouping, clusters_of
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.baselines import BaselineError, require_baseline
from slopewise.tables.comparison_mistakes import require_sound_comparisons
from slopewise.tables.evaluate import Evaluator, Undefined
from slopewise.tables.filtering import conjunction, passing_rows
from slopewise.tables.memory import require_memory
from slopewise.tables.table import Table
from slopewise.tables.values import ALL_ROWS, Category, Rows, Value, as_category

UNWEIGHTED = Remedy("Remove the weights", {"weights": ""})


@dataclass(frozen=True)
class RowAccount:
    """Every row of the table is in exactly one of the counts after `loaded`."""

    loaded: int
    filtered: int
    excluded: int
    missing: int
    zero_weight: int
    used: int
    missing_in: Mapping[str, int]
    """How many gaps each column has. A row may have several."""

    @property
    def gaps(self) -> str:
        """The columns with gaps, worst first."""
        worst = sorted(self.missing_in, key=lambda name: -self.missing_in[name])
        if len(worst) < 2:
            return "".join(worst)
        named = [f"{name} ({self.missing_in[name]:,})" for name in worst]
        *others, last = named if len(named) <= 4 else [*named[:3], f"{len(named) - 3} other columns"]
        return f"{', '.join(others)} or {last}"

    @property
    def left_out(self) -> list[str]:
        reasons = (
            (self.filtered, "filtered out"),
            (self.missing, f"missing {self.gaps}"),
            (self.zero_weight, "with zero weight"),
            (self.excluded, "excluded"),
        )
        return [f"{count:,} {reason}" for count, reason in reasons if count]


@dataclass(frozen=True, eq=False)
class ModelFrame:
    table: Table
    rows: Rows
    account: RowAccount
    design: Design
    values: Mapping[Node, Value]
    y: np.ndarray
    weights: np.ndarray | None
    grouping: Grouping | None = None
    """The groups that the model knows its rows to come in: its clusters, or its coarsest random factor."""
    random: tuple[RandomFactor, ...] = ()
    columns: tuple[int, ...] | None = None
    """For a submodel, those of the design's columns that it may use."""

    def __len__(self) -> int:
        return len(self.y)

    @once
    def median_weight(self) -> float:
        return 1.0 if self.weights is None else float(np.median(self.weights))

    @once
    def positions(self) -> np.ndarray:
        """Where each used row is in the table."""
        return self.table.positions if isinstance(self.rows, slice) else self.rows

    def column(self, name: str) -> Value:
        """Any column of the table, on the used rows."""
        return self.table.column(name).take(self.rows)

    def take(self, rows: Rows) -> ModelFrame:
        """Some of the used rows, under the same design."""
        random = tuple(factor.take(rows) for factor in self.random)
        return replace(
            self,
            rows=self.positions[rows],
            values={node: value.take(rows) for node, value in self.values.items()},
            y=self.y[rows],
            weights=None if self.weights is None else self.weights[rows],
            grouping=random[-1].grouping if random else self.grouping and self.grouping.take(rows),
            random=random,
        )


def build_frame(table: Table, model: ModelSpec) -> ModelFrame:
    """The rows that a model uses, and its variables on them.

    Where the rows that it is held `within` lack the formula's baseline, the first level that they have takes its
    place, in the coefficients' names too: a fold still gets its fit, and no name claims a comparison that was not made.
    """
    try:
        return _build_frame(table, model)
    except BaselineError as error:
        if model.within is None or not error.rewrites:
            raise
        return build_frame(table, replace(model, formula=next(iter(error.rewrites.values()))))


@rewriting("formula")
def _build_frame(table: Table, model: ModelSpec) -> ModelFrame:
    formula = read_formula(
        model.formula, table.usable, lambda name: name in table.names and isinstance(table.column(name), Category)
    )
    variables = (*formula.variables, *formula.variables_beside)
    for node in (formula.response, *variables):
        require_sound_comparisons(table, node)
    require_memory(8 * len(table) * (len(variables) + 8), "This model")
    rows, filtered, excluded = _candidate_rows(table, model)
    count = len(table) - filtered - excluded
    evaluator = Evaluator(lambda name, span: table.column(name, span).take(rows), _labelled_levels(table, formula))
    weights = Name(model.weights) if model.weights else None
    cluster = Name(model.cluster) if model.cluster else None
    values: dict[Node, Value] = {}
    gaps = np.zeros(count, dtype=bool)
    gaps_in: dict[str, int] = {}
    for node in dict.fromkeys(
        (formula.response, *variables, *filter(None, (weights, cluster)), *map(parse, model.complete))
    ):
        seen = len(evaluator.undefined)
        values[node] = evaluator.value(node)
        _require_usable(node, values[node], table, formula)
        if values[node].complete:
            continue
        missing = values[node].missing
        for undefined in evaluator.undefined[seen:]:
            missing &= ~undefined.rows
        if missing.any():
            gaps |= missing
            gaps_in |= {n: int(np.count_nonzero(evaluator.value(Name(n)).missing)) for n in column_names(node)}
    used = ~gaps
    if weights:
        used &= _weights(weights, values[weights]) != 0
    _refuse_undefined(evaluator.undefined, used, model)
    missing_count, used_count = int(np.count_nonzero(gaps)), int(np.count_nonzero(used))
    account = RowAccount(
        len(table), filtered, excluded, missing_count, count - missing_count - used_count, used_count,
        {name: lacking for name, lacking in gaps_in.items() if lacking},
    )  # fmt: skip
    if not used_count:
        why = "; ".join(account.left_out) or "the table is empty"
        empty = [node for node in variables if values[node].missing.all()] if count else []
        raise SlopewiseError(
            f"No rows are left to fit: {why}. Use other columns or more rows.",
            remedies=[formula.removal(*empty)] if empty else _more_rows(account),
        )
    if used_count < count:
        kept = np.flatnonzero(used)
        rows = kept if isinstance(rows, slice) else rows[kept]
        values = {node: value.take(kept) for node, value in values.items()}
    y = model.family.read_response(formula.response, values[formula.response])
    _require_one_varying_column(formula.response, y, account)
    weight_values = _weights(weights, values[weights]) if weights else None
    fixed = _as_variables(formula, formula.variables, values)
    design = code_terms(formula, fixed, evaluator.learnt)
    if len(design.columns) > used_count:
        raise SlopewiseError(
            f"This model has {len(design.columns):,} coefficients but only {used_count:,} rows to estimate them from. "
            "Remove predictors or interactions, or use more rows.",
            remedies=[*_additive(formula), *_more_rows(account)],
        )
    grouping = clusters_of(model.cluster, values[cluster]) if cluster else None
    slopes = _as_variables(formula, [node for term in formula.random for node in term.variables], values)
    if random := tuple(random_factors(formula, slopes, values)):
        grouping = random[-1].grouping
    return ModelFrame(table, rows, account, design, fixed, y, weight_values, grouping, random)


def _labelled_levels(table: Table, formula: Formula) -> dict[Node, Learnt]:
    """Labels that fit a column's levels in the whole table stay with those levels, whichever rows are used."""
    learnt: dict[Node, Learnt] = {}
    for node in (node for variable in formula.variables for node in walk(variable)):
        if isinstance(node, Call) and node.function == "factor" and bind(node).keys() == {"x", "labels"}:
            whole = Evaluator(table.column)
            with suppress(SlopewiseError):
                whole.value(node)
                learnt[node] = whole.learnt[node]
    return learnt


def _more_rows(account: RowAccount) -> list[Remedy]:
    ways = (
        (account.filtered, Remedy("Remove the filter", {"where": ""})),
        (account.excluded, Remedy("Restore all rows", {"exclude": ""})),
        (account.zero_weight, UNWEIGHTED),
    )
    return [remedy for count, remedy in ways if count]


def _additive(formula: Formula) -> list[Remedy]:
    if all(len(term) == 1 for term in formula.terms):
        return []
    additive = formula.with_terms(map(str, formula.variables))
    return [Remedy("Remove the interactions", {"formula": additive})]


def _candidate_rows(table: Table, model: ModelSpec) -> tuple[Rows, int, int]:
    """The rows that bases learn from, and how many were filtered out and excluded."""
    if not (model.where.strip() or model.exclude or model.within):
        return ALL_ROWS, 0, 0
    keep = np.full(len(table), model.within is None)
    if model.within:
        keep[model.within.positions] = True
    if model.where.strip():
        with rewriting("where"):
            keep &= passing_rows(table, parse(model.where))
    passed = int(np.count_nonzero(keep))
    if model.exclude and not 0 <= min(model.exclude) <= max(model.exclude) < len(table):
        raise SlopewiseError(
            f"Row {max(model.exclude) + 1:,} is to be excluded, but the table has {len(table):,} rows.",
            remedies=[Remedy("Restore all rows", {"exclude": ""})],
        )
    keep[list(model.exclude)] = False
    rows = np.flatnonzero(keep)
    return rows, len(table) - passed, passed - len(rows)


def _require_usable(node: Node, value: Value, table: Table, formula: Formula) -> None:
    names = column_names(node)
    if not names:
        raise SlopewiseError(
            f"{node} is the same for every row. A term has to use a column.",
            span=node.span,
            remedies=[formula.removal(node)],
        )
    if node in formula.variables and isinstance(value, Category) and any(table.kind(n) == "label" for n in names):
        raise SlopewiseError(
            f"{node} has a different value in nearly every row, so it names the rows and cannot predict them. "
            "Remove it from the model.",
            span=node.span,
            remedies=[formula.removal(node)],
        )


def _require_one_varying_column(node: Node, y: np.ndarray, account: RowAccount) -> None:
    if y.ndim > 1:
        raise SlopewiseError("The response has to be a single column.", span=node.span)
    if y.min() == y.max():
        raise SlopewiseError(
            f"The response {node} does not vary: it is {y[0]:g} in every row used, so there is nothing to "
            "explain. Choose another response or more rows.",
            span=node.span,
            remedies=_more_rows(account),
        )


def _weights(node: Name, value: Value) -> np.ndarray:
    if isinstance(value, Category):
        raise SlopewiseError(f"The weights {node} are text. Choose a numeric column.", remedies=[UNWEIGHTED])
    negative = np.count_nonzero(value.values < 0)
    if negative:
        raise SlopewiseError(
            f"The weights {node} are negative in {counted(int(negative), 'row')}. Weights must be 0 or more.",
            remedies=[UNWEIGHTED],
        )
    return value.values


def _as_variables(formula: Formula, nodes: Iterable[Node], values: Mapping[Node, Value]) -> dict[Node, Value]:
    variables = {node: values[node] for node in nodes}
    categories = {
        node: as_category(value)
        for node, value in variables.items()
        if isinstance(value, Category) or value.kind == "logical"
    }
    present = {node: category.without_unused() for node, category in categories.items()}
    constant = [node for node, category in present.items() if len(category.levels) < 2]
    for node in constant:
        raise SlopewiseError(
            f'{node} has only one level, "{present[node].levels[0]}", in the rows used, so there is nothing to compare '
            "it with. Remove it from the model, or use more rows.",
            span=node.span,
            remedies=[formula.removal(*constant)],
        )
    for node, category in categories.items():
        require_baseline(node, category)
    return variables | present


def _refuse_undefined(found: list[Undefined], used: np.ndarray, model: ModelSpec) -> None:
    for undefined in found:
        count = np.count_nonzero(undefined.rows & used)
        if not count:
            continue
        node = undefined.node
        leave_out = f"Leave out {'that row' if count == 1 else f'those {count:,} rows'}"
        remedies = [Remedy(leave_out, {"where": conjunction(model.where, undefined.domain)})]
        if isinstance(node, Call) and node.span and node.function.startswith(("log", "sqrt")):
            swapped = respelt(node, f"cbrt({unwrap(bind(node)['x'])})")
            remedies.append(Remedy("Use the cube root", {"formula": swapped}))
        raise SlopewiseError(
            f"{node} is undefined in {counted(int(count), 'row')}, where {undefined.reason}. "
            f"{leave_out} with the filter {undefined.domain}, or use another transform.",
            span=node.span,
            remedies=remedies,
        )
