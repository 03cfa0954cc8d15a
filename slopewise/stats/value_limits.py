"""The refusal of values that are too large or too small to fit, with the formula that rescales them."""

import math
from collections.abc import Mapping

import numpy as np

from slopewise.errors import Remedy, SlopewiseError
from slopewise.formula.tree import Node, Operation, column_names
from slopewise.stats.linalg.qr import QRFactor
from slopewise.stats.model.frame import UNWEIGHTED, ModelFrame
from slopewise.tables.magnitudes import LARGEST_VALUE, LARGEST_WEIGHT, magnitude, unit_for
from slopewise.tables.values import Numbers, Value


def require_workable(frame: ModelFrame, qr: QRFactor, weights: str) -> None:
    """The factor tells each column's size, to within the root of the number of rows, so no row need be read."""
    root_weight = abs(qr.factor[0, 0])
    if frame.weights is not None and not _within(root_weight**2 / len(frame), LARGEST_WEIGHT):
        raise SlopewiseError(
            f"The weights {weights} are {_beyond(frame.weights.max() > 1, LARGEST_WEIGHT)} "
            "Only their ratios matter, so divide them all by the largest.",
            remedies=[UNWEIGHTED],
        )
    sizes = np.maximum(np.abs(qr.factor).max(axis=0) / root_weight, np.abs(qr.shift))
    # An overflow spoils the later columns too, so the first is the cause.
    for column in np.flatnonzero(~_within(sizes, LARGEST_VALUE)).tolist():
        large = not sizes[column] < 1
        if column == frame.design.width:
            response = frame.design.formula.response
            raise _refusal(frame, str(response), large, {response: Numbers(frame.y)})
        term = next(term for term in frame.design.terms if column in term.columns)
        # A column of zeros is merely aliased, unless it is a product of numbers too small to multiply.
        if sizes[column] or any(_is_tiny(frame.column(name)) for name in column_names(*term.term)):
            raise _refusal(frame, term.label, large, {node: frame.values[node] for node in term.term})


def _within(sizes: np.ndarray, limit: float) -> np.ndarray:
    return (sizes >= 1 / limit) & (sizes <= limit)


def _is_tiny(value: Value) -> bool:
    return isinstance(value, Numbers) and 0 < magnitude(value.values) < 1 / LARGEST_VALUE


def _beyond(large: bool, limit: float) -> str:
    power = round(math.log10(limit))
    return f"too {'large' if large else 'small'} to fit: sizes from 1e-{power} to 1e{power} can be used."


def _refusal(frame: ModelFrame, label: str, large: bool, variables: Mapping[Node, Value]) -> SlopewiseError:
    rescaled = {
        node: f"I({f'({node})' if isinstance(node, Operation) else node} / {unit:g})"
        for node, value in variables.items()
        if isinstance(value, Numbers) and value.values.ndim == 1 and (unit := unit_for(value.values)) != 1
    }
    formula = frame.design.formula
    terms = (":".join(rescaled.get(node, str(node)) for node in term) for term in formula.terms)
    meant = formula.with_terms(terms, rescaled.get(formula.response, ""))
    return SlopewiseError(
        f"The values of {label} are {_beyond(large, LARGEST_VALUE)} Put them in other units.",
        remedies=[Remedy(f"Use {' and '.join(rescaled.values())}", {"formula": meant})] if rescaled else [],
    )
