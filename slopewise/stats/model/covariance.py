"""The kinds of standard error. A new kind is one entry of `COVARIANCES`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from slopewise.stats.linalg.qr import reduce_rows
from slopewise.stats.model import clustered, cr2_scripts
from slopewise.stats.model.contrast import Contrast

if TYPE_CHECKING:
    from slopewise.stats.model.estimate import Estimate


@dataclass(frozen=True)
class Covariance:
    name: str
    """As `se=` spells it."""
    label: str
    """On the rail's control."""
    root: Callable[[Estimate], np.ndarray]
    """A square root L, (rank, rank), of the covariance LL′ of Q′y."""
    python: str
    """The arguments of statsmodels' `fit()`."""
    python_errors: str = ""
    """If statsmodels lacks it, code to make `error` and `df` of the contrasts `back`, from `result` and `groups`."""
    r_setup: str = ""
    """In R, lines that come ahead of the next two. They may read `groups` as well."""
    r_scores: str = ""
    """In R, a matrix S whose S′S is that covariance, given `fit` and its orthonormal `basis`. Empty for lm()'s own."""
    r_df: str = "df.residual(fit)"
    """In R, the degrees of freedom of the coefficients."""
    adjective: str = ""
    """As in "robust (HC3) standard errors". The usual kind has none, and goes without saying."""
    allows_unequal_variance: bool = False
    allows_grouping: bool = False
    shapes_hypotheses: bool = True
    """Whether it decides what "a term after some others" tests, as in car. In lmerTest the model matrix alone does."""
    why_undefined: Callable[[Estimate], str] = lambda fit: ""
    df: Callable[[Estimate, np.ndarray], np.ndarray | float] = lambda fit, contrasts: fit.df_residual
    """The degrees of freedom of each contrast, given as (k, rank) weights on Q′y. One number if all share it.

    NaN where these errors cannot judge the contrast, which then has no interval and no test.
    """
    joint: Callable[[Estimate, np.ndarray], tuple[float, float]] = lambda fit, contrasts: (1, fit.df_residual)
    """For q contrasts tested together, c and d such that c × Wald's χ² / q follows F(q, d). NaN for no test."""
    why_untested: Callable[[Estimate, np.ndarray], str] = lambda fit, contrasts: ""
    for_new_rows: Callable[[Estimate, Contrast, np.ndarray | float], Contrast] = lambda fit, mean, weights: mean
    """These means, with the errors and degrees of freedom to which a prediction interval adds σ²/w."""

    @property
    def tag(self) -> str:
        """For the end of a heading, such as "Std. error"."""
        return f" ({self.name})" if self.adjective else ""


def _hc3_root(fit: Estimate) -> np.ndarray:
    """The R′ of the rows of Q, each scaled by e / (1 − h) (MacKinnon and White, 1985)."""
    scaled: np.ndarray = fit.residuals / (1 - fit.leverage) * (1 if fit.frame.weights is None else fit.frame.weights)

    def fill(out: np.ndarray, block: slice) -> None:
        rows: np.ndarray = fit.centred(block)[:-1]
        of_q: np.ndarray = fit.solution.to_q.T @ rows
        np.multiply(of_q, scaled[block], out=out)

    return reduce_rows(fit.nobs, fit.solution.rank, fill).T


def _leverage_of_one(fit: Estimate) -> str:
    if fit.leverage.max() < 1:
        return ""
    name = fit.table.row_names(fit.frame.positions[[fit.leverage.argmax()]])[0]
    return f"the model passes exactly through {name} (leverage 1)"


def _no_grouping(fit: Estimate) -> str:
    return "" if fit.frame.grouping else "no column says which rows are grouped"


CLASSICAL = Covariance("classical", "Classical", lambda fit: fit.sigma * np.eye(fit.solution.rank), python="")
HC3 = Covariance(
    "HC3",
    "Robust (HC3)",
    _hc3_root,
    python='cov_type="HC3", use_t=True',
    r_scores="basis * weighted.residuals(fit) / (1 - hatvalues(fit))",
    adjective="robust (HC3)",
    allows_unequal_variance=True,
    why_undefined=_leverage_of_one,
)
CR2 = Covariance(
    "CR2",
    "Clustered (CR2)",
    clustered.cr2_root,
    python="",
    python_errors=cr2_scripts.PYTHON,
    r_setup=cr2_scripts.R,
    r_scores='t(do.call(cbind, lapply(blocks, `[[`, "score")))',
    r_df="df",
    adjective="clustered (CR2)",
    allows_unequal_variance=True,
    allows_grouping=True,
    why_undefined=_no_grouping,
    df=clustered.satterthwaite_df,
    joint=clustered.hotelling_test,
    why_untested=clustered.why_untested,
    for_new_rows=clustered.for_new_rows,
)
COVARIANCES = {covariance.name: covariance for covariance in (CLASSICAL, HC3, CR2)}
