"""Does a conclusion rest on a single row?"""

import numpy as np
from scipy.special import stdtr

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.groups import error_df, group_name
from slopewise.checks.core.leaving_out import LeavingOut
from slopewise.checks.core.verdict import FEWEST_SPARE_ROWS, Check, Concern, FindingText, Verdict, nothing_seen, unknown
from slopewise.checks.core.wording import named_rows, pair, sentence
from slopewise.explain.numbers import fixed, number
from slopewise.stats.diagnostics.group_terms import group_terms, in_one_group
from slopewise.stats.diagnostics.influence import coordinates
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Category

ALPHA = 0.004
SMALLEST_COOKS = 1.0
NEARLY_ALONE = 0.97
_HIGH_LEVERAGE = 0.2
# A lone level spoils only its own coefficient. A lone point under a slope spoils the model.
_LONE_LEVEL_GAIN, _LONE_POINT_GAIN = 0.0, 20.0


def examine(context: CheckContext) -> Verdict:
    fit = context.fit
    if not fit.df_residual:
        return unknown("The model passes through every row, so each one sets a coefficient.")
    # On the coefficients. In a mixed model, a row's leverage on its own group's effect does no harm.
    hat = fit.working.leverage
    high = np.flatnonzero(hat > _HIGH_LEVERAGE)
    # Among barely more rows than coefficients, all have high leverage, and that is another finding.
    roomy = fit.nobs >= 3 * fit.rank
    alone = high[hat[high] >= (NEARLY_ALONE if roomy else 1)]
    if len(alone):
        lone_levels = _in_lone_levels(fit, alone)
        gain = _LONE_LEVEL_GAIN if lone_levels.all() else _LONE_POINT_GAIN
        rows = alone[np.argsort(lone_levels, kind="stable")]
        return Concern(gain, lambda: _describe_alone(context, rows), rows)
    if fit.exact or fit.df_residual < FEWEST_SPARE_ROWS:
        return unknown("The residuals are too few, or only rounding, so no row's pull can be measured.")
    # At a lower leverage, only a residual this large can reach that Cook's distance.
    reach = fit.sigma * (1 - _HIGH_LEVERAGE) * np.sqrt(SMALLEST_COOKS * fit.rank / _HIGH_LEVERAGE)
    searched, residuals = len(high), fit.weighted_residuals
    high = np.flatnonzero((hat > _HIGH_LEVERAGE) | (residuals >= reach) | (residuals <= -reach))
    leverage = hat[high]
    std_squares, cooks = (fit.std_residuals[high] ** 2, fit.cooks_distances[high]) if len(high) else (leverage,) * 2
    high, leverage, std_squares, cooks = (
        values[cooks >= SMALLEST_COOKS] for values in (high, leverage, std_squares, cooks)
    )
    t_values = np.sqrt(std_squares * (fit.df_residual - 1) / np.maximum(fit.df_residual - std_squares, 1e-12))
    df = error_df(context, fit.df_residual - 1)
    bonferroni_p = 2 * stdtr(df, -t_values) * np.where(leverage > _HIGH_LEVERAGE, searched, fit.nobs)
    pulling = bonferroni_p < ALPHA
    if not pulling.any() and (lone := _level_in_one_group(fit)):
        return Concern(_LONE_LEVEL_GAIN, lambda: _describe_lone_group(fit, *lone))
    if not pulling.any():
        message = "No row sets a coefficient alone, or pulls the fit further than chance allows."
        return nothing_seen(context, "No single row steers the fit.", message)
    worst = int(np.where(pulling, cooks, 0).argmax())
    row = high[[worst]]
    gain = (fit.df_residual + 1) / 2 * np.log1p(t_values[worst] ** 2 / (fit.df_residual - 1))
    # A multiple-testing penalty for searching n rows, set above the outlier check's so that its finding ranks first.
    gain -= np.log(20 * fit.nobs * t_values[worst] / np.sqrt(1 - leverage[worst]))
    return Concern(float(gain), lambda: _describe_pull(context, row, float(cooks[worst])), row)


def _in_lone_levels(fit: Fit, rows: np.ndarray) -> np.ndarray:
    """Whether each row is the only one of some level, or of some combination of levels that the model has."""
    lone = np.zeros(len(rows), dtype=bool)
    for term in fit.formula.terms:
        parts = [value for variable in term if isinstance(value := fit.frame.values[variable], Category)]
        if parts:
            cells = np.ravel_multi_index([part.codes for part in parts], [len(part.levels) for part in parts])
            lone |= np.bincount(cells)[cells[rows]] <= 1 + (len(parts) < len(term))
    return lone


def _level_in_one_group(fit: Fit) -> tuple[str, int] | None:
    """A level of a factor, or of a number with two values, that only one group has: in words, and that group."""
    if not fit.frame.grouping:
        return None
    groups, own = fit.frame.grouping.category.codes, {term.term[0] for term in group_terms(fit)}
    for variable, value in fit.frame.values.items():
        if isinstance(value, Category):
            codes, levels = value.codes, value.levels
        elif value.values.ndim == 1 and value.values[0] in (0, 1) and np.isin(value.values, (0, 1)).all():
            codes, levels = value.values.astype(np.int8), ("0", "1")
        else:
            continue
        if variable not in own and len(lone := np.flatnonzero(in_one_group(groups, codes) & (np.bincount(codes) > 0))):
            return f"{variable} is {levels[lone[0]]}", int(groups[np.argmax(codes == lone[0])])
    return None


def _describe_lone_group(fit: Fit, level: str, group: int) -> FindingText:
    return FindingText(
        "One group alone sets a coefficient.",
        f"Only {group_name(fit, group)} has rows where {level}.",
        "No other group can confirm that difference, so its interval cannot be relied on.",
        "Merge rare levels, or gather more groups like it.",
    )


def _describe_alone(context: CheckContext, rows: np.ndarray) -> FindingText:
    fit, one = context.fit, len(rows) == 1
    coefficients_in_q = fit.working.solution.coefficient_coordinates
    shares = np.abs(coefficients_in_q @ coordinates(fit.working, rows[:1])[0]) / np.linalg.norm(
        coefficients_in_q, axis=1
    )
    name = fit.design.names[fit.estimated[np.where(fit.estimated == 0, -1, shares).argmax()]]
    leverage = fit.working.leverage[rows].min()
    how = "exactly" if leverage == 1 else "almost"
    shown = "1" if leverage == 1 else fixed(min(leverage, 0.999), 3)
    return FindingText(
        f"One {fit.table.noun(1)} alone sets the coefficient of {name}."
        if one
        else f"{len(rows):,} {fit.table.noun()} each set a coefficient alone.",
        f"The model passes {how} through {named_rows(fit, rows)} (leverage {shown}), whatever the response is there.",
        f"No other row can confirm {'that coefficient' if one else f'those coefficients, such as that of {name}'}.",
        "Merge rare levels, or gather more rows like it."
        if _in_lone_levels(fit, rows).all()
        else f"Check {'it' if one else 'them'} at the source, and gather more rows nearby.",
        lambda: LeavingOut(fit, rows).fixes() if leverage < 1 else [],
    )


def _describe_pull(context: CheckContext, row: np.ndarray, cooks: float) -> FindingText:
    fit = context.fit
    leaving_out = LeavingOut(fit, row)
    name, before, after = leaving_out.most_moved
    with_it, without = pair(before, after)
    return FindingText(
        f"One {fit.table.noun(1)} steers the fit.",
        f"{sentence(named_rows(fit, row))} pulls the fit towards itself (Cook's distance {number(cooks, 2)}).",
        f"It moves the coefficient of {name} from {without} to {with_it}.",
        "Check it at the source.",
        leaving_out.fixes,
    )


CHECK = Check("influence", "Influential rows", examine, "design")
