"""Each row's mean, had some predictors been held at one value."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from slopewise.formula.tree import Node, column_names
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.design import CodedTerm, Design, Part
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import new_rows, with_groups
from slopewise.tables.values import ALL_ROWS, Value

Held = Mapping[str, float | str]


def held_means(fit: Fit, held: Held) -> np.ndarray:
    """The population's, (n,), on the model's scale. An aliased coefficient counts as 0, as in R's `predict`."""
    if not held:
        return fit.population_means
    varying = _varying_values(fit, held)
    design, coefficients = _absorbed(fit, fit.profile.rows(held).values, varying)
    means = np.empty(fit.nobs)

    def work(blocks: list[slice]) -> None:
        for block in blocks:
            columns = np.empty((design.width, block.stop - block.start))
            design.fill(columns, varying, block)
            means[block] = fit.family.link.inverse(coefficients @ columns)

    map_row_blocks(fit.nobs, work)
    return means


def held_shifts(fit: Fit, held: Held) -> np.ndarray:
    """What each row's groups would add to that, (n,). It changes only where a held predictor has a random slope."""
    sloped = column_names(*(variable for factor in fit.frame.random for variable in factor.values))
    if held.keys().isdisjoint(sloped):
        return fit.fitted - fit.population_means
    predictors = fit.profile.predictors
    columns = {
        name: predictors[name].at(held[name], fit.nobs) if name in held else fit.frame.column(name)
        for name in (*predictors, *sloped)
    }
    rows = with_groups(fit, new_rows(fit, lambda name, _: columns[name], fit.nobs), columns)
    return fit.group_shifts(replace(rows, groups={f.grouping.name: f.grouping.category for f in fit.frame.random}))


def _varying_values(fit: Fit, held: Held) -> dict[Node, Value]:
    """The variables that still differ between rows. Only one such as I(x * z), with z held, has to be evaluated."""
    varying = [node for node in fit.formula.variables if not held.keys() >= set(column_names(node))]
    values = fit.frame.values
    if not held.keys().isdisjoint(column_names(*varying)):
        columns = {
            name: predictor.at(held[name], fit.nobs) if name in held else predictor.column
            for name, predictor in fit.profile.predictors.items()
        }
        values = new_rows(fit, lambda name, _: columns[name], fit.nobs).values
    return {node: values[node] for node in varying}


def _absorbed(fit: Fit, one_row: Mapping[Node, Value], varying: Mapping[Node, Value]) -> tuple[Design, np.ndarray]:
    """The narrow model that is left once the held variables are multiplied into the coefficients, and its (width,).

    With z held at c, a + bx + dz + exz is (a + dc) + (b + ec)x.
    """
    whole = np.zeros(fit.design.width)
    whole[fit.estimated] = fit.coefficients
    merged: dict[tuple[Part, ...], np.ndarray] = {(): whole[:1]}
    for term in fit.design.terms:
        # An axis for each part. The first varies fastest.
        grid = whole[term.columns].reshape([len(part.suffixes) for part in term.parts], order="F")
        for axis, part in reversed(list(enumerate(term.parts))):
            if part.variable not in varying:
                grid = np.tensordot(grid, part.columns_at(one_row[part.variable], ALL_ROWS)[:, 0], (axis, 0))
        parts = tuple(part for part in term.parts if part.variable in varying)
        merged[parts] = merged.get(parts, 0) + grid.ravel(order="F")
    terms, start = [], 1
    for parts, own in list(merged.items())[1:]:
        terms.append(CodedTerm(tuple(part.variable for part in parts), parts, range(start, start + len(own))))
        start += len(own)
    return replace(fit.design, terms=tuple(terms)), np.concatenate(list(merged.values()))
