"""A model fitted apart in each group."""

from dataclasses import dataclass, replace

import numpy as np

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.formula.terms import Formula, read_formula
from slopewise.formula.tree import column_names
from slopewise.stats.model.design import code_terms
from slopewise.stats.model.fit import fit_frame
from slopewise.stats.model.frame import build_frame
from slopewise.stats.model.grouping import as_groups
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.relearning import with_bases
from slopewise.stats.model.spec import HeldRows
from slopewise.tables.values import Category


@dataclass(frozen=True, eq=False)
class Facet:
    """`rows` index the pooled fit's rows. Where the group cannot be fitted, `refusal` says why."""

    level: str
    rows: np.ndarray
    fit: Fit | None
    refusal: str = ""


def within_groups(formula: Formula, by: str) -> str:
    constant = [
        variable for variable in (*formula.variables, *formula.variables_beside) if column_names(variable) == (by,)
    ]
    if not constant:
        return formula.text
    # Within one block, the plots of `variety:block` are the varieties, which may have coefficients already.
    fixed = set(map(frozenset, formula.terms))
    kept = (
        t
        for t in formula.random
        if set(constant).isdisjoint(t.group) or frozenset(t.group) - set(constant) not in fixed
    )
    return replace(formula, random=tuple(kept)).without(constant)


def fit_facet(pooled: Fit, groups: Category, level: str) -> Facet:
    """`groups` has a level for each of the pooled fit's rows."""
    rows = np.flatnonzero(groups.codes == groups.levels.index(level))
    try:
        return Facet(level, rows, _on_rows(pooled, rows))
    except SlopewiseError as error:
        return Facet(level, rows, None, error.message)


def _on_rows(pooled: Fit, rows: np.ndarray) -> Fit:
    """Centres, polynomials and breaks stay the pooled model's, so that a coefficient means the same in every group."""
    frame, y = pooled.frame, pooled.frame.y[rows]
    if y.min() == y.max():
        raise SlopewiseError(f"The response {pooled.formula.response} does not vary in its {counted(len(y), 'row')}.")
    if frame.random:
        return _mixed_on_rows(pooled, rows)
    taken = ((node, value.take(rows)) for node, value in frame.values.items())
    values = {node: value.without_unused() if isinstance(value, Category) else value for node, value in taken}
    constant = [node for node, value in values.items() if isinstance(value, Category) and len(value.levels) == 1]
    formula = read_formula(pooled.formula.without(constant)) if constant else pooled.formula
    values = {node: values[node] for node in formula.variables}
    design = code_terms(formula, values, frame.design.learnt)
    if len(design.columns) > len(rows):
        raise SlopewiseError(
            f"The model has {len(design.columns):,} coefficients but only {len(rows):,} rows to estimate them from."
        )
    account = replace(frame.account, used=len(rows), filtered=frame.account.filtered + len(frame) - len(rows))
    own = replace(frame.take(rows), account=account, design=design, values=values)
    return fit_frame(replace(pooled.model, formula=formula.text), own)


def _mixed_on_rows(pooled: Fit, rows: np.ndarray) -> Fit:
    """A random term may lose its groups or a slope among these rows, so the frame is built again."""
    frame = pooled.frame.take(rows)
    constant = [node for node, value in frame.values.items() if isinstance(value, Category) and _one_level(value)]
    for factor in frame.random:
        constant += [node for node, value in factor.values.items() if isinstance(value, Category) and _one_level(value)]
        for node in factor.terms[0].group:
            if all(_one_level(as_groups(frame.column(name))) for name in column_names(node)):
                constant.append(node)
    formula = read_formula(pooled.formula.without(constant)) if constant else pooled.formula
    rebuilt = build_frame(pooled.table, replace(pooled.model, formula=formula.text, within=HeldRows(frame.positions)))
    return fit_frame(replace(pooled.model, formula=formula.text), with_bases(rebuilt, frame.design.learnt))


def _one_level(category: Category) -> bool:
    return np.count_nonzero(category.counts) == 1
