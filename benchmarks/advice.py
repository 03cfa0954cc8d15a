"""Follow the advice: press the first fix until none is left, and see whether a predictor of pure chance is significant.

A study of placebos gives `significant` a fit whose formula has the column `PLACEBO`.
"""

from collections.abc import Iterator

import slopewise as sw

PLACEBO = "placebo"
_MOST_PRESSES = 12


def first_fix(fit: sw.Fit) -> sw.Fix | None:
    """The topmost button among the concerns."""
    return next((fix for finding in sw.check(fit) if finding.status == "concern" for fix in finding.fixes), None)


def advised(fit: sw.Fit) -> Iterator[sw.Fit]:
    """The fit, and then the model after each press."""
    yield fit
    for _ in range(_MOST_PRESSES):
        if not (fix := first_fix(fit)):
            return
        yield (fit := fit.refit(**fix.changes))


def placebo_p_value(fit: sw.Fit) -> float:
    """NaN if the model has lost it. If the advice has crossed it with a predictor, all its terms are tested."""
    if PLACEBO not in fit.formula.predictors:
        return float("nan")
    if any(PLACEBO in name and name != PLACEBO for name in fit.design.names):
        return fit.dependence_test(PLACEBO).p_value
    return float(fit.tidy().set_index("term").p_value[PLACEBO])


def significant(fit: sw.Fit) -> bool:
    """A lost p-value counts as significant."""
    return not placebo_p_value(fit) >= 0.05
