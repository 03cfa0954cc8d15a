"""How much each predictor matters, for putting pictures in order."""

import numpy as np

from slopewise.formula.tree import column_names
from slopewise.stats.model.estimate import Estimate


def main_effect_squares(fit: Estimate) -> dict[str, float]:
    """Each predictor's Type II sum of squares, in the model cut down to its main effects. It reads only the factor."""
    main = [term for term in fit.design.terms if len(term.term) == 1]
    squares = dict.fromkeys(fit.formula.predictors, 0.0)
    if not main:
        return squares
    solution = fit.qr.solve([*[0] * fit.formula.intercept, *(column for term in main for column in term.columns)])
    for name in squares:
        own = [column for term in main if name in column_names(*term.term) for column in term.columns]
        if (tested := np.isin(solution.kept, own)).any():
            directions = np.linalg.qr(solution.coefficient_coordinates[tested].T).Q
            squares[name] = float(np.square(solution.qty @ directions).sum())
    return squares
