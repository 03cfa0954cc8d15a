"""Coefficient tests, whole-model statistics and analysis of variance."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import fdtrc

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import column_names
from slopewise.stats.linalg.qr import svd
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.design import CodedTerm
from slopewise.stats.model.estimate import Estimate
from slopewise.tables.magnitudes import norms


def coefficient_columns(fit: Estimate, level: float = 0.95) -> dict[str, np.ndarray]:
    """The coefficient table by column. An aliased coefficient is NaN throughout.

    It ends with `df` where each coefficient has its own.
    """
    solution, on_qty = fit.solution, fit.solution.coefficient_coordinates
    df = fit.cov_kind.df(fit, on_qty)
    found = Contrast(solution.coefficients, np.where(np.isnan(df), np.nan, norms(on_qty @ fit.effects_cov_root)), df)
    low, high = found.interval(level)
    columns = {
        "estimate": found.estimate,
        "std_error": found.std_error,
        "statistic": np.nan if fit.exact else found.statistic,
        "p_value": np.nan if fit.exact else found.p_value,
        "conf_low": low,
        "conf_high": high,
        **({"df": df} if np.ndim(df) else {}),
    }
    table = np.full((len(columns), fit.design.width), np.nan)
    for column, values in zip(table, columns.values(), strict=True):
        column[solution.kept] = values
    shown = slice(fit.design.columns.start, None)
    return {"term": np.array(fit.design.names[shown], dtype=object), **dict(zip(columns, table[:, shown], strict=True))}


def model_statistics(fit: Estimate) -> dict[str, float]:
    effects = fit.solution.qty[int(fit.formula.intercept) :]
    scores = fit_scores(fit, np.array(fit.rss), np.array(fit.solution.rank), float(effects @ effects) + fit.rss)
    overall = overall_test(fit)
    return {
        **{key: float(scores[key]) for key in ("r_squared", "adj_r_squared")},
        "sigma": fit.sigma,
        "statistic": overall.statistic,
        "p_value": overall.p_value,
        "df": overall.df,
        **{key: float(scores[key]) for key in ("log_lik", "aic", "bic")},
        "deviance": fit.rss,
        "df_residual": fit.df_residual,
        "nobs": fit.nobs,
    }


def fit_scores(fit: Estimate, rss: np.ndarray, rank: np.ndarray, total_ss: float) -> dict[str, np.ndarray]:
    """The scores of any models on this fit's rows, from their residual sums of squares and their ranks."""
    n, unexplained = fit.nobs, rss / total_ss
    with np.errstate(divide="ignore", invalid="ignore"):
        log_lik = fit.family.log_lik(rss, n, fit.log_weights)
        adjusted = np.where(rank < n, 1 - unexplained * (n - fit.formula.intercept) / (n - rank), np.nan)
    return {
        "r_squared": 1 - unexplained,
        "adj_r_squared": adjusted,
        "log_lik": log_lik,
        "aic": 2 * (rank + 1) - 2 * log_lik,
        "bic": np.log(n) * (rank + 1) - 2 * log_lik,
    }


@dataclass(frozen=True)
class FTest:
    df: int
    df_denominator: float
    sum_sq: float
    statistic: float
    p_value: float
    why_untested: str = ""
    """Why the model's errors give no test, as a clause."""


def overall_test(fit: Estimate) -> FTest:
    return joint_test(fit, range(1, fit.design.width))


def joint_test(fit: Estimate, columns: Iterable[int], absent: Iterable[int] = ()) -> FTest:
    """Test that `columns` add nothing to the model without `absent`. A Wald test, as in R's car."""
    left_out = np.isin(fit.solution.kept, list(absent))
    both = _directions(fit, left_out | np.isin(fit.solution.kept, list(columns)))
    if not left_out.any():
        return wald_test(fit, both)
    others = _directions(fit, left_out)
    orthogonal = _complement(both, others)
    if fit.exact or not orthogonal.size or not fit.cov_kind.shapes_hypotheses:
        return wald_test(fit, orthogonal)
    # The contrasts to test are those whose estimates are uncorrelated with the absent columns'.
    root = fit.effects_cov_root / np.abs(fit.effects_cov_root).max()
    conjugate = _complement(both, root @ (root.T @ others))
    return replace(wald_test(fit, conjugate), sum_sq=float(np.square(fit.solution.qty @ orthogonal).sum()))


def _complement(basis: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The part of an orthonormal `basis`, (rank, q), that is orthogonal to k `others`: (rank, q − k)."""
    return basis @ np.linalg.qr(basis.T @ others, mode="complete").Q[:, others.shape[1] :]


def _directions(fit: Estimate, tested: np.ndarray) -> np.ndarray:
    """An orthonormal basis, (rank, q), of the `tested` columns residualised on the others, in Q's coordinates."""
    return np.linalg.qr(fit.solution.coefficient_coordinates[tested].T).Q


def dependence_test(fit: Estimate, *names: str) -> FTest:
    """Test that the model has no need of one predictor or, given two, of their interaction.

    That is not always a test that coefficients are 0. In `g / x` they are the groups' slopes, and the smaller model
    keeps a slope that all share. It also keeps any aliased column that dropping the others sets free.
    """
    terms = [term for term in fit.design.terms if set(names) <= set(column_names(*term.term))]
    columns = {column for term in terms for column in term.columns}
    tested = np.isin(fit.solution.kept, list(columns))
    directions = _directions(fit, tested)
    staying = [[column] for column in fit.solution.aliased if column not in columns]
    staying += [pooled for term in terms for pooled in _pooled_columns(term, set(names))]
    if staying and tested.any():
        qr = fit.qr
        source = qr.factor if fit.formula.intercept else qr.uncentred
        # In units of the aliasing floor, so that a singular value over 1 is more than rounding.
        sums = np.array([source[:, c].sum(axis=1) / (qr.aliasing_floor[c].sum() or 1) for c in staying])
        rotation, singular_values, _ = svd((sums @ (qr.factor[:, :-1] @ (fit.solution.to_q @ directions))).T, full=True)
        directions = directions @ rotation[:, np.count_nonzero(singular_values > 1) :]
    return wald_test(fit, directions)


def _pooled_columns(term: CodedTerm, names: set[str]) -> Iterator[list[int]]:
    """Sets of a term's columns whose sum is free of one of the names: those that run over all levels of a factor."""
    # The first variable varies fastest.
    grid = np.reshape(term.columns, [len(part.suffixes) for part in term.parts], order="F")
    for axis, part in enumerate(term.parts):
        rest = column_names(*(other.variable for other in term.parts if other is not part))
        if part.first_level == 0 and not names <= set(rest):
            yield from np.moveaxis(grid, axis, -1).reshape(-1, len(part.suffixes)).tolist()


def wald_test(fit: Estimate, directions: np.ndarray, about_zero: bool = False) -> FTest:
    """Test that the model has no need of these orthonormal directions D, (rank, q), by z′V⁻¹z for z = D′Q′y.

    With `about_zero`, they may hold the mean.
    """
    qty, count = fit.solution.qty.copy(), directions.shape[1]
    if about_zero and fit.formula.intercept:
        qty[0] += fit.shift[-1] * fit.solution.factor[0, 0]
    effects = qty @ directions
    sum_sq = float(effects @ effects)
    if fit.exact or not count:
        return FTest(count, fit.df_residual, sum_sq, np.nan, np.nan)
    multiplier, df = fit.cov_kind.joint(fit, directions.T)
    if np.isnan(df):
        return FTest(count, df, sum_sq, np.nan, np.nan, fit.cov_kind.why_untested(fit, directions.T))
    cov_root = np.linalg.qr(fit.effects_cov_root.T @ directions).R
    whitened = np.linalg.lstsq(cov_root.T, effects)[0]
    statistic = float(multiplier * (whitened @ whitened) / count)
    return FTest(count, df, sum_sq, statistic, float(fdtrc(count, df, statistic)))


def term_tests(fit: Estimate, kind: int = 2) -> dict[str, FTest]:
    """Type I tests each term after the earlier ones. Type II tests it after all that do not contain it."""
    if kind not in (1, 2):
        raise SlopewiseError("The ANOVA type is 1 or 2. Type III tests are not offered: they depend on the contrasts.")
    terms, tests = fit.design.terms, {}
    variables = [set(map(str, term.term)) for term in terms]
    for place, term in enumerate(terms):
        containing = (other for other, held in zip(terms, variables, strict=True) if variables[place] < held)
        absent = terms[place + 1 :] if kind == 1 else containing
        test = joint_test(fit, term.columns, (column for other in absent for column in other.columns))
        if test.df:
            tests[term.label] = test
    return tests


def aliased_with(fit: Estimate) -> dict[str, dict[str, float]]:
    """For each aliased column, the multiples of earlier columns that add up to it."""
    qr, names, found = fit.qr, fit.design.names, {}
    for column in fit.solution.aliased:
        # The kept columns are in order, so those before this one have the leading block of the factor.
        count = int(np.searchsorted(fit.solution.kept, column))
        earlier = fit.solution.kept[:count]
        to_q = fit.solution.to_q[:, :count]
        overlap = (qr.factor[:, :-1] @ to_q).T @ qr.uncentred[:, column]
        multiples = fit.solution.coefficient_coordinates[:count, :count] @ overlap
        sizes = np.where(earlier == 0, qr.raw_norms[0], qr.centred_norms[earlier])
        matters = np.abs(multiples) * sizes > max(1e-6 * qr.centred_norms[column], 1e-9 * qr.raw_norms[column])
        found[names[column]] = {names[c]: float(m) for c, m in zip(earlier[matters], multiples[matters], strict=True)}
    return found
