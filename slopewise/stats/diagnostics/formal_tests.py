"""The classical tests of a model's residuals, on all its rows. Weighted models are tested on weighted residuals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc, stdtr

from slopewise.stats.diagnostics.describing import fitted_values_vary
from slopewise.stats.linalg.qr import QRFactor, Solution, reduce_rows
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.protocol import Fit

# As in R. Beyond it, the p-value is not known to be right.
_MOST_SHAPIRO_ROWS = 5000


@dataclass(frozen=True)
class FormalTest:
    name: str
    against: str
    statistic: float
    df: tuple[int, ...] = ()
    p_value: float = np.nan


def formal_tests(fit: Fit, times: np.ndarray | None = None) -> list[FormalTest]:
    """Those that can be made. `times` puts the used rows in order, for the tests of dependence."""
    if fit.exact or fit.df_residual < 3:
        return []
    working = fit.working
    with np.errstate(all="ignore"):
        tests = [*_reset(working), *_variance(working), *_normality(working), _largest_residual(working)]
        return tests if times is None else [*tests, *_dependence(working, times)]


def _regress(fit: Estimate, response: np.ndarray, extra: Sequence[np.ndarray] = (), weighted: bool = True) -> Solution:
    """An auxiliary regression on the model's columns and some more. Unweighted, it always has an intercept."""
    width, added = fit.design.width, [*extra, response]

    def fill(out: np.ndarray, block: slice) -> None:
        (fit.fill_weighted if weighted else fit.fill_centred)(out[: width + 1], block)
        out[width:] = [column[block] for column in added]

    shift = np.append(fit.shift[:-1], np.zeros(len(added)))
    qr = QRFactor(reduce_rows(fit.nobs, len(shift), fill), shift)
    return qr.solve(range(fit.design.columns.start if weighted else 0, len(shift) - 1))


def _reset(fit: Estimate) -> list[FormalTest]:
    """Ramsey (1969), with the square and the cube of the fitted values."""
    if not fitted_values_vary(fit):
        return []
    scaled = (fit.fitted - fit.formula.intercept * fit.fitted.mean()) / fit.fitted.std()
    square = scaled**2 * (1 if fit.frame.weights is None else np.sqrt(fit.frame.weights))
    wider = _regress(fit, fit.weighted_residuals, [square, square * scaled])
    df = (wider.rank - fit.solution.rank, fit.nobs - wider.rank)
    if df[0] < 1:
        return []
    statistic = float(np.divide(max(fit.rss - wider.rss, 0) / df[0], wider.rss / df[1]))
    return [FormalTest("RESET", "curvature", statistic, df, float(fdtrc(*df, statistic)))]


def _variance(fit: Estimate) -> list[FormalTest]:
    """Koenker's (1981) studentised Breusch-Pagan test, and Cook and Weisberg's (1983) score test."""
    if not fitted_values_vary(fit):
        return []
    squares = fit.weighted_residuals**2 / (fit.rss / fit.nobs) - 1
    auxiliary = _regress(fit, squares, weighted=False)
    centred = fit.fitted - fit.fitted.mean()
    found = (
        ("Breusch-Pagan", "the predictors", fit.nobs * (1 - auxiliary.rss / (squares @ squares)), auxiliary.rank - 1),
        ("Cook-Weisberg", "the fitted values", (centred @ squares) ** 2 / (centred @ centred) / 2, 1),
    )
    return [
        FormalTest(name, f"variance that changes with {along}", float(value), (df,), float(chdtrc(df, value)))
        for name, along, value, df in found
    ]


def _normality(fit: Estimate) -> list[FormalTest]:
    from scipy.stats import shapiro
    from statsmodels.stats.stattools import jarque_bera

    residuals = fit.weighted_residuals / fit.sigma
    statistic, p_value, _, _ = jarque_bera(residuals)
    tests = [FormalTest("Jarque-Bera", "skew or unusual tails", float(statistic), (2,), float(p_value))]
    if fit.nobs <= _MOST_SHAPIRO_ROWS:
        statistic, p_value = shapiro(residuals)
        tests.insert(0, FormalTest("Shapiro-Wilk", "non-normal residuals", float(statistic), (), float(p_value)))
    return tests


def _largest_residual(fit: Estimate) -> FormalTest:
    values, df = fit.student_residuals, fit.df_residual - 1
    worst = float(values[np.nanargmax(np.abs(values))])
    p_value = min(1.0, 2 * float(stdtr(df, -abs(worst))) * int(np.count_nonzero(~np.isnan(values))))
    return FormalTest("Bonferroni", "a single outlier", worst, (df,), p_value)


def _dependence(fit: Estimate, times: np.ndarray) -> list[FormalTest]:
    from statsmodels.stats.stattools import durbin_watson

    order, residuals, lagged = np.argsort(times, kind="stable"), fit.weighted_residuals, np.zeros(fit.nobs)
    # Among tied rows, the file's order would decide the result.
    if not (np.diff(times[order]) > 0).all():
        return []
    lagged[order[1:]] = residuals[order[:-1]]
    statistic = fit.nobs * max(1 - _regress(fit, residuals, [lagged]).rss / fit.rss, 0)
    return [
        FormalTest("Breusch-Godfrey", "correlated neighbours", statistic, (1,), float(chdtrc(1, statistic))),
        FormalTest("Durbin-Watson", "the same; 2 is no correlation", float(durbin_watson(residuals[order]))),
    ]
