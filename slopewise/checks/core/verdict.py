"""What a check is, and what it may conclude."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.stats.model.protocol import Fit

FEWEST_SPARE_ROWS = 5
"""With fewer residual degrees of freedom than this, residuals show nothing."""
_FEW_ROWS = 30


@dataclass(frozen=True)
class FindingText:
    """A concern in words. `advice` serves when no fix helps. Fixes are tried only if they will be shown."""

    title: str
    seen: str
    harm: str
    advice: str
    fixes: Callable[[], Sequence[Fix]] = tuple
    column: str | None = None


@dataclass(frozen=True, eq=False)
class Concern:
    """`gain` ranks it: the log-likelihood that its alternative model gains, less a penalty for size and search.

    Words and fixes cost refits, so `describe` is called only for the model that the user asked about.
    `rows` count among the used rows. A lesser concern is its symptom if the first fix removes that concern,
    if `allowing` gives a model without it, or if `explains` names its check.
    `detached` rows lie apart among the predictors, where a curve could always be bent to meet them.
    """

    gain: float
    describe: Callable[[], FindingText]
    rows: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    allowing: Callable[[CheckContext], CheckContext | None] | None = None
    explains: tuple[str, ...] = ()
    detached: bool = False
    inflates_evidence: bool = False
    """Whether it makes every other fault look surer than it is. That ranks it, in place of its gain."""
    groups: str = ""
    """A column within which it found the rows alike. No other concern's fix may then take them as independent."""


@dataclass(frozen=True)
class Quiet:
    status: Literal["handled", "clear", "unknown"]
    title: str
    message: str
    fixes: Sequence[Fix] = ()
    column: str | None = None


Verdict = Concern | Quiet


@dataclass(frozen=True)
class Check:
    """`reads` says what it needs: the design alone, or the residuals of a sample, of the extreme rows, or of all.

    Checks of the mean's shape are `rivals`: where one explains another, either's fix may be the right one.
    A model that it does not suit gets no finding from it.
    """

    name: str
    label: str
    examine: Callable[[CheckContext], Verdict]
    reads: Literal["design", "sample", "extremes", "all"] = "sample"
    rivals: bool = False
    suits: Callable[[Fit], bool] = lambda fit: True

    def __call__(self, context: CheckContext) -> Verdict:
        fit = context.fit
        if not self.suits(fit):
            return unknown("This kind of model has nothing of the sort.")
        if self.reads != "design" and fit.df_residual < FEWEST_SPARE_ROWS:
            return unknown("Too few rows are left over from the fit for the residuals to show this.")
        if self.reads != "design" and (fit.exact or context.sample.exact):
            return unknown("The fit is exact, so its residuals are only rounding.")
        return self.examine(context)


def unknown(reason: str) -> Quiet:
    return Quiet("unknown", "Not checked.", reason)


def nothing_seen(context: CheckContext, title: str, message: str) -> Quiet:
    count = context.fit.nobs
    return Quiet("clear", title, message + (f" With {count} rows, only a gross case would show." * (count < _FEW_ROWS)))


def penalised(context: CheckContext, gain: float, df: int, searched: int) -> float:
    """A sample's gain in log-likelihood, scaled to all the rows, less BIC's penalty and log(alternatives tried)."""
    count = context.fit.nobs
    return float(gain * count / context.sample.nobs - df * np.log(count) / 2 - np.log(searched))
