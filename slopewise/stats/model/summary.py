"""A fit as text, laid out like R's `summary()`."""

import numpy as np

from slopewise.counting import listed
from slopewise.numerals import CONSOLE, Number, p_value
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.scores import why_no_criteria

_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_MOST_ALIASED_NOTES = 8
_MOST_NAMED = 4
# Below this, Satterthwaite's approximation is unreliable (Tipton, 2015).
FEWEST_DF = 4


def summary_text(fit: Fit) -> str:
    lines = opening_lines(fit)
    quartiles = [f"{value:.4g}" for value in residual_quartiles(fit)]
    lines += ["", "Weighted residuals:" if fit.model.weights else "Residuals:"]
    lines += _aligned([["", "Min", "1Q", "Median", "3Q", "Max"], ["", *quartiles]])
    lines += [
        "",
        f"Coefficients ({fit.model.covariance.name} standard errors):"
        if fit.model.covariance.adjective
        else "Coefficients:",
    ]
    return "\n".join([*lines, *_coefficient_lines(fit), "", *closing_lines(fit)])


def opening_lines(fit: Fit) -> list[str]:
    account = fit.frame.account
    settings = {"Formula": fit.formula.text, "Filter": fit.model.where, "Weights": fit.model.weights}
    lines = [f"{name}: {value}" for name, value in settings.items() if value]
    lines.append("; ".join([f"Rows: {account.used:,} of {account.loaded:,} used", *account.left_out]))
    if fit.model.cluster and (grouping := fit.frame.grouping):
        lines.append(f"Groups: {grouping.count:,}, by {grouping.name}")
    return lines


def closing_lines(fit: Fit) -> list[str]:
    glance = fit.glance()
    lines = _random_lines(fit, glance) if fit.formula.random else _least_squares_lines(fit, glance)
    if glance["df"] and not fit.exact:
        test = fit.overall_test()
        lines.append(
            f"No F-statistic: {test.why_untested}."
            if test.why_untested
            else f"F-statistic: {test.statistic:.4g} on {test.df} and {round(test.df_denominator, 2):.10g} DF,  "
            f"p-value: {p_value_text(test.p_value)}"
        )
    if not fit.exact:
        lines += _criteria_lines(fit, glance)
    notes = [*caveats(fit), *coefficient_notes(fit)]
    return [*lines, *([""] if notes else []), *(f"Note: {note}" for note in notes)]


def _least_squares_lines(fit: Fit, glance: dict[str, float]) -> list[str]:
    uncentred = "" if fit.formula.intercept else " (uncentred)"
    return [
        f"Residual standard error: {number_or_na(fit.sigma, 4)} on {fit.df_residual} degrees of freedom",
        f"Multiple R-squared{uncentred}: {glance['r_squared']:.4g},  "
        f"Adjusted R-squared{uncentred}: {number_or_na(glance['adj_r_squared'], 4)}",
    ]


def _random_lines(fit: Fit, glance: dict[str, float]) -> list[str]:
    lines = ["Random effects (standard deviations):"]
    for group, term, _, deviation, correlation, _ in fit.variances().itertuples(index=False):
        with_first = "" if np.isnan(correlation) else f",  correlation {correlation:.2f}"
        lines.append(f"  {f'{group} {term}'.strip()}: {number_or_na(deviation, 4)}{with_first}")
    counts = "; ".join(f"{factor.grouping.name}, {factor.grouping.count:,}" for factor in fit.frame.random)
    return [
        *lines,
        f"Groups: {counts}.  Share of variance between them: {fit.share_between:.4g}",
        f"Marginal R-squared: {glance['marginal_r_squared']:.4g},  "
        f"Conditional R-squared: {glance['conditional_r_squared']:.4g}",
        f"REML criterion: {glance['reml_criterion']:.2f}.  Tests use Satterthwaite's df, and AIC and BIC a refit by ML",
    ]


def _criteria_lines(fit: Fit, glance: dict[str, float]) -> list[str]:
    written = "AIC: {aic:.2f},  BIC: {bic:.2f}".format_map
    if not fit.response_transform.transformed:
        return [written(glance)]
    own = (
        why_no_criteria(fit)
        or f"{written(fit.criteria())}  (on the scale of {fit.response_transform.own}, to compare models)"
    )
    return [f"{written(glance)}  (on the scale of {fit.formula.response}, as in R)", own]


def residual_quartiles(fit: Fit) -> np.ndarray:
    """The minimum, quartiles and maximum of the weighted residuals, interpolated as by R's `quantile()` (type 7)."""
    ranks = np.linspace(0, fit.nobs - 1, 5)
    below, above = fit.sorted_residuals[np.floor(ranks).astype(int)], fit.sorted_residuals[np.ceil(ranks).astype(int)]
    return below + (above - below) * (ranks % 1)


def caveats(fit: Fit) -> list[str]:
    """What a reader has to know before trusting the numbers."""
    notes = list(fit.formula.hints)
    if fit.searched:
        notes.append("A search chose these terms on these rows, so the p-values and intervals are optimistic.")
    if not fit.df_residual:
        notes.append(
            "There are as many coefficients as rows, so the model passes through every row, "
            "and tests and diagnostics are unknown. Simplify the model, or use more rows."
        )
    elif fit.exact:
        notes.append("The fit is exact. Its residuals are only rounding, so tests and diagnostics are unknown.")
    if fit.singular:
        notes.append(
            "The fit is singular: a variance between groups is estimated as 0, or some effects as perfectly "
            "correlated. A simpler random term may do as well."
        )
    aliased = fit.aliased_with()
    reasons = [f"{name} has no estimate: {redundancy(parts)}." for name, parts in aliased.items()]
    if (more := len(reasons) - _MOST_ALIASED_NOTES) > 1:
        reasons[_MOST_ALIASED_NOTES:] = [f"{more} more coefficients have no estimate, for like reasons."]
    notes += reasons
    return notes


def coefficient_notes(fit: Fit) -> list[str]:
    """Which coefficients the groups say too little about."""
    columns, grouping = fit.coefficient_columns(), fit.frame.grouping
    if not (grouping and fit.model.covariance.allows_grouping and "df" in columns) or fit.exact:
        return []
    notes = []
    if hidden := without_errors(fit):
        notes.append(
            f"{_subject(hidden)} no standard error: {'it' if len(hidden) == 1 else 'each'} rests in part on a single "
            f"{grouping.name} group, and one group cannot show how much groups vary."
        )
    if few := columns["term"][columns["df"] < FEWEST_DF - 1e-6].tolist():
        notes.append(
            f"{_subject(few)} under {FEWEST_DF} degrees of freedom: so few {grouping.name} groups inform "
            f"{'it that its interval and p-value' if len(few) == 1 else 'them that their intervals and p-values'} "
            "are only rough."
        )
    return notes


def without_errors(fit: Fit) -> list[str]:
    """The coefficients that have an estimate, but rest on a single group."""
    if fit.exact or not fit.model.covariance.allows_grouping:
        return []
    columns = fit.coefficient_columns()
    return columns["term"][np.isnan(columns["std_error"]) & ~np.isnan(columns["estimate"])].tolist()


def _subject(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1:,} more"]
    return f"{listed(names)} {'has' if len(names) == 1 else 'have'}"


def redundancy(parts: dict[str, float]) -> str:
    """Why a column is aliased, given the multiples of other columns that add up to it."""
    if not parts:
        return "it is 0 in every row"
    if list(parts) == ["(Intercept)"]:
        return "it is the same in every row"
    if len(parts) > 6:
        return f"it is a combination of {', '.join(list(parts)[:5])} and {len(parts) - 5} other columns"
    pieces = []
    for name, multiple in parts.items():
        size = f"{abs(multiple):.4g}"
        piece = size if name == "(Intercept)" else name if size == "1" else f"{size} × {name}"
        pieces.append(f"{'-' if multiple < 0 else '+'} {piece}")
    return "it equals " + " ".join(pieces).removeprefix("+ ")


def _coefficient_lines(fit: Fit) -> list[str]:
    columns = fit.coefficient_columns()
    rows = [["", "Estimate", "Std. Error", *["df"] * ("df" in columns), "t value", "Pr(>|t|)"]]
    for term, estimate, error, t, p, _, _, *df in zip(*columns.values(), strict=True):
        test = [*(number_or_na(value, 4) for value in (*df, t)), p_value_text(p)]
        rows.append([term, number_or_na(estimate, 6), number_or_na(error, 5), *test])
    stars = ["", *(next((mark for limit, mark in _STARS if p < limit), "") for p in columns["p_value"])]
    lines = [f"{line} {mark}".rstrip() for line, mark in zip(_aligned(rows), stars, strict=True)]
    return [*lines, "---", "Signif. codes:  0 '***' 0.001 '**' 0.01 '*' 0.05 '.' 0.1 ' ' 1"]


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=False)]) for row in rows]


def number_or_na(value: float, digits: int) -> str:
    return Number(value, f".{digits}g").written_in(CONSOLE)


def p_value_text(p: float) -> str:
    return p_value(p, as_in_r=True).written_in(CONSOLE)
