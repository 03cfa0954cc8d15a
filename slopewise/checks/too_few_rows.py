"""Are there enough rows for this many coefficients?"""

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.fixes import Proposal, offered
from slopewise.checks.core.verdict import FEWEST_SPARE_ROWS, Check, Concern, FindingText, Quiet, Verdict
from slopewise.counting import counted
from slopewise.formula.editing import terms_of, written

FEWEST_ROWS_A_COEFFICIENT = 3
# While the residuals can still be read, a clear fault in them comes first.
_GAIN = 6.0


def examine(context: CheckContext) -> Verdict:
    fit = context.fit
    counts = f"The model estimates {counted(fit.rank, 'coefficient')} from {counted(fit.nobs, 'row')}"
    if fit.df_residual >= FEWEST_SPARE_ROWS and fit.nobs >= FEWEST_ROWS_A_COEFFICIENT * fit.rank:
        return Quiet("clear", "The rows outnumber the coefficients.", f"{counts}.")
    gain = np.inf if fit.df_residual < FEWEST_SPARE_ROWS else _GAIN
    return Concern(gain, lambda: _describe(context, counts))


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
