"""Are there enough rows, and enough groups of them, for this many coefficients?"""

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.fixes import Proposal, offered
from slopewise.checks.core.groups import groups_text
from slopewise.checks.core.verdict import FEWEST_SPARE_ROWS, Check, Concern, FindingText, Quiet, Verdict
from slopewise.counting import counted
from slopewise.formula.editing import terms_of, written
from slopewise.stats.diagnostics.group_terms import between_columns, group_columns

FEWEST_ROWS_A_COEFFICIENT = 3
# While the residuals can still be read, a clear fault in them comes first.
_GAIN = 6.0


def examine(context: CheckContext) -> Verdict:
    fit = context.fit
    counts = f"The model estimates {counted(fit.rank, 'coefficient')} from {counted(fit.nobs, 'row')}"
    # Each group's own mean uses up one row and no more, so a paired design is not short of rows.
    means = len(group_columns(fit))
    if not _enough(fit.nobs - means, fit.rank - means):
        gain = np.inf if fit.df_residual < FEWEST_SPARE_ROWS else _GAIN
        return Concern(gain, lambda: _describe(context, counts))
    if not (fit.frame.grouping and context.sample.frame.grouping):
        return Quiet("clear", "The rows outnumber the coefficients.", f"{counts}.")
    counts = f"{counts} in {groups_text(fit)}"
    between = max(len(between_columns(context.sample, context.sample.frame.grouping)), 1)
    if _enough(fit.frame.grouping.count, between):
        return Quiet("clear", "The rows and the groups are enough.", f"{counts}.")
    return Concern(_GAIN, lambda: _describe_groups(counts, between))


def _enough(units: int, coefficients: int) -> bool:
    return units >= max(coefficients + FEWEST_SPARE_ROWS, FEWEST_ROWS_A_COEFFICIENT * coefficients)


def _describe_groups(counts: str, between: int) -> FindingText:
    return FindingText(
        "There are too few groups for this model.",
        f"{counts}" + (f", and {between:,} of the coefficients rest on the groups alone." if between > 1 else "."),
        "So few groups say little about how groups vary, and more rows in each would not help.",
        "Gather more groups" + (", or use fewer terms that are constant within a group." if between > 1 else "."),
    )


def _describe(context: CheckContext, counts: str) -> FindingText:
    spare = context.fit.df_residual
    return FindingText(
        "There are too few rows for this model.",
        f"{counts}, which leaves {spare or 'none'} to judge the error by.",
        "It fits noise, so R² flatters it and predictions are unsteady." if spare else "It has no intervals or tests.",
        "Use fewer terms, or more rows.",
        lambda: _simpler(context),
    )


def _simpler(context: CheckContext) -> list[Fix]:
    formula = context.fit.formula
    alone = [term for term in terms_of(formula) if len(term) == 1]
    if not 0 < len(alone) < len(formula.terms):
        return []
    return offered(context, Proposal("Drop the interactions", "Drop the interactions.", written(formula, alone)))


CHECK = Check("too_few_rows", "Enough rows", examine, "design")
