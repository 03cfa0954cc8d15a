"""A model under bases that were learnt from other rows: the centres of `scale`, the breaks of `cut` and their like."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from slopewise.formula.bases.definition import Learnt
from slopewise.formula.tree import Node, walk
from slopewise.stats.mixed.factors import RandomFactor
from slopewise.stats.model.design import Design, code_terms
from slopewise.stats.model.frame import ModelFrame
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.values import Category, Value, as_category


def shaped_by_learning(design: Design) -> list[Node]:
    """The variables for which other rows would give another model, and not merely other coefficients for this one."""
    learnt, formula = design.learnt, design.formula

    def matters(variable: Node) -> bool:
        inner = [node for node in walk(variable) if node in learnt]
        if inner == [variable] and not learnt[variable].changes_model:
            return not has_margins(design, variable)
        return bool(inner)

    return list(filter(matters, formula.variables)) if learnt else []


def has_margins(design: Design, variable: Node) -> bool:
    """Whether each term that holds the variable is also there without it, so that its zero makes no difference."""
    formula = design.formula
    terms = set(map(frozenset, [*formula.terms, ()] if formula.intercept else formula.terms))
    return all(term - {variable} in terms for term in terms if variable in term)


def learnt_without(frame: ModelFrame, held_out: np.ndarray) -> ModelFrame:
    """All of the frame's rows, under bases learnt without those at the indices `held_out`."""
    training = np.delete(np.arange(len(frame)), held_out)
    learner = Evaluator(lambda name, _: frame.column(name).take(training), releveling=False)
    for variable in shaped_by_learning(frame.design):
        learner.value(variable)
    return with_bases(frame, open_ended(learner.learnt))


def open_ended(learnt: Mapping[Node, Learnt]) -> dict[Node, Learnt]:
    return {node: basis.open_ended() for node, basis in learnt.items()}


def with_bases(frame: ModelFrame, bases: Mapping[Node, Learnt]) -> ModelFrame:
    """A random slope takes them too, or new rows would meet its effects on another scale."""
    formula = frame.design.formula
    evaluator = Evaluator(lambda name, _: frame.column(name), {**frame.design.learnt, **bases}, releveling=False)

    def afresh(variable: Node, old: Value) -> Value:
        if not any(node in bases for node in walk(variable)):
            return old
        value = evaluator.value(variable)
        return as_category(value) if isinstance(old, Category) else value

    values = {variable: afresh(variable, old) for variable, old in frame.values.items()}
    random = tuple(
        RandomFactor.of(formula, f.terms, f.grouping, {node: afresh(node, old) for node, old in f.values.items()})
        for f in frame.random
    )
    return replace(frame, design=code_terms(formula, values, evaluator.learnt), values=values, random=random)
