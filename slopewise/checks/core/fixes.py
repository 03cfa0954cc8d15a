"""Try a change to the model, and offer it only if it helps."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.verdict import Concern, Verdict
from slopewise.checks.core.wording import change
from slopewise.errors import SlopewiseError
from slopewise.explain.naming import unit_of
from slopewise.stats.compare.folds import shared_folds
from slopewise.stats.model.covariance import HC3
from slopewise.stats.model.protocol import Fit

# More rows than this would make an address too long to share.
MOST_EXCLUDED = 200
_SMALLEST_CHANGE = 0.05


@dataclass(frozen=True)
class Proposal:
    """Another formula. Its cross-validated error may be at most `allowance` times the present one."""

    label: str
    advice: str
    formula: str
    allowance: float = 1.0


def held_out_error(fit: Fit, *rivals: Fit) -> float:
    """On the folds that it shares with any `rivals`. Infinite where the model cannot predict some fold."""
    try:
        error = fit.folds.on(shared_folds([fit, *rivals])).held_out.rmse
    except SlopewiseError:
        return np.inf
    return np.inf if np.isnan(error) else error


def offered(context: CheckContext, proposal: Proposal, also: str = "") -> list[Fix]:
    """The proposal as a fix, or nothing. `also` is what else it changes."""
    trial = context.trial(formula=proposal.formula)
    if trial is None or context.fit.model.covariance.why_undefined(trial.fit.working):
        return []
    before, after = held_out_error(context.sample, trial.fit), held_out_error(trial.fit, context.sample)
    if not after < proposal.allowance * before:
        return []
    unit = unit_of(context.fit.table, context.sample.response_transform.own)
    scope = f" ({context.sample.nobs:,} sampled rows)" if context.sampled else ""
    lead = f"{also.removesuffix('.')}, at a cost: cross" if also and after > before else f"{also} Cross".strip()
    effect = f"{lead}-validated error {change(before, after, unit)}{scope}."
    return [Fix(proposal.label, {"formula": proposal.formula}, effect, proposal.advice)]


def eases(context: CheckContext, proposal: Proposal, examine: Callable[[CheckContext], Verdict], gain: float) -> bool:
    """Whether the proposal removes at least half of a concern that has this gain."""
    trial = context.trial(formula=proposal.formula)
    if trial is None:
        return False
    after = None if trial.fit.exact else examine(trial)
    return not isinstance(after, Concern) or after.gain / trial.fit.nobs < gain / context.fit.nobs / 2


def penalised_log_lik(fit: Fit) -> float:
    """The log-likelihood on the response's own scale, less BIC's penalty, up to a constant."""
    jacobian = fit.log_jacobian
    if not np.isfinite(jacobian):
        # A root is infinitely steep at zero, so zeros take the slope halfway to the next value.
        values = np.maximum(fit.frame.y, fit.frame.y.min(where=fit.frame.y > 0, initial=np.inf) / 2)
        jacobian = -np.log(
            (fit.response_transform.to_own(values * (1 + 1e-6)) - fit.response_transform.to_own(values))
            / (values * 1e-6)
        ).sum()
    if fit.frame.random:
        log_lik = fit.glance()["log_lik"] + jacobian
    else:
        log_lik = -fit.nobs / 2 * np.log(max(fit.working.rss, 1e-24 * fit.working.total_ss)) + jacobian
    return float(log_lik - fit.rank * np.log(fit.nobs) / 2) if np.isfinite(log_lik) else -np.inf


def robust_errors(context: CheckContext) -> list[Fix]:
    """HC3, where it can be had and would change some standard error by a twentieth or more."""
    fit = context.fit
    # HC3 takes the rows as independent.
    if context.grouped_by or fit.model.covariance.allows_unequal_variance:
        return []
    if fit.exact or HC3.why_undefined(fit.working):
        return []
    coefficients_in_q = fit.working.solution.coefficient_coordinates
    before = fit.classical_errors
    # In units of the classical errors, whose own squares a float may not hold.
    after = before * np.linalg.norm((coefficients_in_q / before[:, None]) @ HC3.root(fit.working), axis=1)
    moved = np.abs(np.log(after / before))
    slopes = np.where(fit.estimated == 0, 0, moved)
    place = int((slopes if slopes.max() >= _SMALLEST_CHANGE else moved).argmax())
    if not moved[place] >= _SMALLEST_CHANGE:
        return []
    effect = f"Standard error of {fit.design.names[fit.estimated[place]]} {change(before[place], after[place])}."
    return [Fix("Use HC3 errors", {"se": HC3.name}, effect, "HC3 standard errors allow for it in the coefficients.")]
