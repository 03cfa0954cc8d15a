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
from slopewise.formula.tree import Name, number_text
from slopewise.stats.compare.folds import shared_folds
from slopewise.stats.diagnostics.group_terms import group_columns
from slopewise.stats.diagnostics.influence import Deletion
from slopewise.stats.model.covariance import CLASSICAL, HC3
from slopewise.stats.model.protocol import Fit
from slopewise.tables.filtering import conjunction
from slopewise.tables.values import Numbers

# More rows than this would make an address too long to share.
MOST_EXCLUDED = 200
_SMALLEST_CHANGE = 0.05
# A downdated residual error below this share of what it was may be only the rounding of the downdate.
_DOWNDATE_PRECISION = 1e-6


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
    log_lik = -fit.nobs / 2 * np.log(max(fit.working.rss, 1e-24 * fit.working.total_ss)) + jacobian
    return float(log_lik - fit.rank * np.log(fit.nobs) / 2) if np.isfinite(log_lik) else -np.inf


def robust_errors(context: CheckContext) -> list[Fix]:
    """HC3, where it can be had and would change some standard error by a twentieth or more."""
    fit = context.fit
    # HC3 takes the rows as independent.
    if fit.frame.grouping or fit.model.covariance.allows_unequal_variance:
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


def moves_in_errors(fit: Fit, deletion: Deletion) -> np.ndarray:
    """How many standard errors each coefficient moves without some rows. The groups' own means do not count."""
    if not fit.frame.grouping:
        return np.abs(deletion.changes_in_errors)
    moves = np.nan_to_num(
        np.abs(fit.influence_of(deletion.rows).changes) / fit.coefficient_columns()["std_error"][fit.estimated]
    )
    return np.where(np.isin(fit.estimated, group_columns(fit)), 0, moves)


def most_moved(fit: Fit, deletion: Deletion) -> tuple[str, float, float]:
    """The coefficient that moves furthest, with its value before and after. The intercept is the last resort."""
    place = int(np.argmax(np.where(fit.estimated == 0, -1, np.nan_to_num(moves_in_errors(fit, deletion)))))
    before, moved = float(fit.coefficients[place]), float(fit.influence_of(deletion.rows).changes[place])
    return fit.design.names[fit.estimated[place]], before, before + moved


def sigma_without(fit: Fit, deletion: Deletion) -> float:
    """The residual standard error without some rows, or 0 if the rest fit exactly."""
    if not deletion.sigma < _DOWNDATE_PRECISION * fit.sigma:
        return deletion.sigma
    try:
        rest = fit.refit(np.delete(fit.frame.positions, deletion.rows), se=CLASSICAL.name)
    except SlopewiseError:
        # As where the rest share one value of the response.
        return 0.0
    return 0.0 if rest.exact else rest.sigma


def without_rows(context: CheckContext, deletion: Deletion) -> list[Fix]:
    """A comparison without these rows: by their ids or, for a crowd, by a filter that picks out just them."""
    fit, rows = context.fit, deletion.rows
    others = np.delete(fit.frame.y, rows)
    if deletion.loses_a_coefficient or deletion.df_residual < 1 or others.min() == others.max():
        return []
    changes: dict[str, object]
    if len(rows) <= MOST_EXCLUDED:
        changes = {"exclude": tuple(sorted({*fit.model.exclude, *fit.frame.positions[rows].tolist()}))}
    elif condition := _separating_filter(fit, rows):
        changes = {"where": conjunction(fit.model.where, condition)}
    else:
        return []
    if fit.model.covariance is not CLASSICAL or fit.frame.grouping:
        try:
            fit.refit(None, **changes)
        except SlopewiseError:
            if fit.frame.grouping:
                return []
            # As where another row would be left with leverage 1.
            changes["se"] = CLASSICAL.name
    name, before, after = most_moved(fit, deletion)
    unit = "" if fit.model.weights else unit_of(fit.table, fit.formula.response)
    sigma = sigma_without(fit, deletion)
    effect = f"Coefficient of {name} {change(before, after)}; residual error {change(fit.sigma, sigma, unit)}."
    if sigma == 0:
        effect = "The rest fit exactly."
    effect += f" {fit.model.covariance.name} would be undefined, so this uses classical errors." * ("se" in changes)
    them = "it" if len(rows) == 1 else "them"
    advice = f"Check {them} at the source, and compare the fit without {them}."
    return [Fix(f"Compare without {them}", changes, effect, advice)]


def _separating_filter(fit: Fit, rows: np.ndarray) -> str | None:
    for name in fit.formula.predictors:
        column = fit.frame.column(name)
        if isinstance(column, Numbers) and column.kind == "number":
            for sign, operator in ((1, "<"), (-1, ">")):
                signed = sign * column.values
                nearest = signed[rows].min()
                if np.count_nonzero(signed >= nearest) == len(rows):
                    middle = (nearest + signed.max(where=signed < nearest, initial=-np.inf)) / 2
                    digits = 1 - int(np.floor(np.log10(nearest - middle)))
                    return f"{Name(name)} {operator} {number_text(sign * round(float(middle), digits))}"
    return None
