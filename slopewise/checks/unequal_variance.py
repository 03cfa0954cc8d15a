"""Is the scatter wider in some places than in others?"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from slopewise.checks.core.box_cox import response_fix
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.fixes import robust_errors
from slopewise.checks.core.groups import within_chance
from slopewise.checks.core.verdict import Check, Concern, FindingText, Verdict, nothing_seen, penalised, unknown
from slopewise.checks.core.wording import spread, stretch
from slopewise.explain.naming import value_text
from slopewise.stats.diagnostics.design_effect import design_effect
from slopewise.stats.diagnostics.group_terms import group_predictors
from slopewise.stats.model.profile import NumberPredictor

ALPHA = 0.008
# This gain in log-likelihood per row is a spread about 1.6 times as wide in the top quarter as in the bottom one.
SMALLEST_GAIN = 0.03
_MOST_PREDICTORS = 12
_SMALLEST_GROUP = 5
_BINS = 64
_SLOPES = np.linspace(-3, 3, 121)


@dataclass(frozen=True, eq=False)
class _VarianceModel:
    """A variance for each free row, which follows a column or, with no name, the fitted values.

    `along` is what its log follows in each of those rows: a score or, for the shape "groups", the code of a level.
    """

    name: str | None
    shape: str
    df: int
    along: np.ndarray
    variances: np.ndarray
    gain: float
    p_value: float


def examine(context: CheckContext) -> Verdict:
    patterns = _patterns(context)
    if not patterns:
        return unknown("No predictor varies enough for the scatter to be compared along it.")
    count = len(context.free_rows)
    passing = [
        (pattern, penalised(context, pattern.gain, pattern.df, len(patterns)))
        for pattern in patterns
        if pattern.p_value < ALPHA / len(patterns) and pattern.gain - pattern.df / 2 >= SMALLEST_GAIN * count
    ]
    if not passing:
        message = "The scatter changes little along the fitted values and the predictors."
        return nothing_seen(context, "No fan stands out.", message)
    passing.sort(key=lambda entry: -entry[1])
    sure = next((entry for entry in passing if _grouped_p_value(context, entry[0]) < ALPHA / len(patterns)), None)
    if sure is None:
        seen = f"The scatter seems to vary with {passing[0][0].name or 'the fitted value'}"
        return within_chance(context, "No fan stands out.", seen)
    best, gain = sure
    # Weighting also moves the line, which counts towards the rank but not towards the evidence.
    weighted = _weighted(context, [best], best).fit
    moved = count / 2 * np.log(weighted.frame.weights @ context.sample.residuals**2 / weighted.working.rss)
    return Concern(
        gain + moved,
        lambda: _describe(context, best, gain),
        allowing=lambda other: _weighted(other, _patterns(other), best),
    )


def _grouped_p_value(context: CheckContext, pattern: _VarianceModel) -> float:
    if context.groups is None:
        return pattern.p_value
    columns = pattern.along[:, None]
    if pattern.shape == "groups":
        columns = columns == np.unique(columns)[1:]
    basis = np.linalg.qr(np.column_stack([np.ones(len(columns)), columns]))[0]
    # The square of a standard normal has a variance of 2.
    residuals = (_squares(context) / pattern.variances - 1) / np.sqrt(2)
    return design_effect(context.groups[context.free_rows], basis, columns.shape[1], residuals).p_value(
        2 * pattern.gain
    )


def _squares(context: CheckContext) -> np.ndarray:
    squares = context.sample.std_residuals[context.free_rows] ** 2
    return np.maximum(squares / squares.mean(), 1e-8)


def _patterns(context: CheckContext) -> list[_VarianceModel]:
    sample, free, squares = context.sample, context.free_rows, _squares(context)
    # A variance for each group could not be told from the likeness of that group's rows.
    own = group_predictors(sample)
    names = [name for name in (*context.main_terms, *sample.formula.predictors) if name not in own]
    predictors = [sample.profile.predictors[name] for name in list(dict.fromkeys(names))[:_MOST_PREDICTORS]]
    found = []
    for predictor in predictors:
        # A column that enters only through is.na() still has its gaps.
        if predictor.column.missing.any():
            continue
        if isinstance(predictor, NumberPredictor):
            found += _trends(predictor.name, predictor.values[free], squares, waisted=len(predictors) == 1)
        else:
            found += _by_group(predictor.name, predictor.category.codes[free], squares)
    if len(predictors) + len(own) > 1:
        # Rounding must not split rows that share a fitted value.
        found += _trends(None, np.round(sample.fitted[free] / sample.sigma, 6), squares, waisted=True)
    return found


def _trends(name: str | None, values: np.ndarray, squares: np.ndarray, waisted: bool) -> list[_VarianceModel]:
    """Log variance as a straight line in the values' ranks and, if `waisted`, in their distance from the middle."""
    edges = np.unique(np.sort(values)[np.arange(1, _BINS) * len(values) // _BINS])
    bins = np.searchsorted(edges, values, side="right")
    counts, totals = np.bincount(bins), np.bincount(bins, squares)
    if len(values) - counts.max() < _SMALLEST_GROUP:
        return []
    ranks = (np.cumsum(counts) - counts / 2) / len(values)
    scores = {"trend": ranks} | ({"waist": np.abs(ranks - 0.5)} if waisted and len(edges) > 4 else {})
    found = []
    for shape, score in scores.items():
        score = score - score @ counts / len(values)
        score /= np.sqrt(score**2 @ counts / len(values)) or 1
        scales = np.exp(-np.outer(_SLOPES, score)) @ totals / len(values)
        best = int(scales.argmin())
        variances = scales[best] * np.exp(_SLOPES[best] * score)
        found.append(_likelihood_ratio_test(name, shape, 1, score[bins], variances[bins], squares))
    return found


def _by_group(name: str, codes: np.ndarray, squares: np.ndarray) -> list[_VarianceModel]:
    counts = np.bincount(codes)
    large = counts >= _SMALLEST_GROUP
    if large.sum() < 2:
        return []
    totals = np.bincount(codes, squares)
    variances = np.where(large, totals / counts, totals[~large].sum() / counts[~large].sum())
    # Bartlett's correction, for groups that have each spent a row on their own mean.
    df = int(large.sum()) - large.all()
    bartlett = float(np.mean(counts[large] / (counts[large] - 1) * (1 + 1 / (3 * (counts[large] - 1)))))
    pooled = np.where(large[codes], codes, len(counts))
    return [_likelihood_ratio_test(name, "groups", int(df), pooled, variances[codes], squares, bartlett)]


def _likelihood_ratio_test(
    name: str | None,
    shape: str,
    df: int,
    along: np.ndarray,
    variances: np.ndarray,
    squares: np.ndarray,
    bartlett: float = 1,
) -> _VarianceModel:
    gain = -float(np.log(variances).sum()) / 2 / bartlett
    # Heavy tails inflate the likelihood ratio by half of the squares' own variance (Koenker, 1981).
    inflation = max(1.0, float(np.var(squares / variances)) / 2)
    return _VarianceModel(name, shape, df, along, variances, gain, float(chdtrc(df, max(2 * gain / inflation, 0))))


def _weighted(context: CheckContext, patterns: list[_VarianceModel], like: _VarianceModel) -> CheckContext:
    weights = np.ones(context.sample.nobs)
    for pattern in patterns:
        if (pattern.name, pattern.shape) == (like.name, like.shape):
            weights[context.free_rows] = 1 / pattern.variances
    return context.reweighted(weights)


def _describe(context: CheckContext, pattern: _VarianceModel, gain: float) -> FindingText:
    sample, name = context.sample, pattern.name
    (narrow, where_narrow), (wide, where_wide) = (_end(context, pattern, side) for side in (-1, 1))
    if pattern.shape == "trend":
        predictor = sample.profile.predictors.get(name or "")
        values = (predictor.values if isinstance(predictor, NumberPredictor) else sample.fitted)[context.free_rows]
        grows = values[pattern.variances.argmax()] > values[pattern.variances.argmin()]
        title = f"The scatter {'grows' if grows else 'shrinks'} with {name or 'the fitted value'}."
    else:
        title = f"The scatter varies with {name or 'the fitted value'}."
    se, robust = context.fit.model.covariance.name, context.fit.model.covariance.allows_unequal_variance
    return FindingText(
        title,
        f"Residuals spread by {spread(sample, narrow)} {where_narrow}, but by {spread(sample, wide)} {where_wide}.",
        f"{se} protects the coefficients' intervals, but prediction intervals are still the wrong width."
        if robust
        else "That makes intervals the wrong width.",
        "Give the noisier rows less weight, or take care with prediction intervals.",
        lambda: [*response_fix(context, examine, gain, "Evens the scatter."), *robust_errors(context)],
        name,
    )


def _end(context: CheckContext, pattern: _VarianceModel, side: int) -> tuple[float, str]:
    """The root mean square of the residuals where the pattern is narrowest (-1) or widest (1), and where that is."""
    sample, name = context.sample, pattern.name
    signed, predictor = side * pattern.variances, sample.profile.predictors.get(name or "")
    if predictor is None or isinstance(predictor, NumberPredictor):
        edge = np.quantile(signed, 0.75, method="higher")
        rows = context.free_rows[signed >= edge if edge > signed.min() else signed > edge]
        every = predictor.values if predictor else sample.fitted
        values = every[rows]
        where = f"where {stretch(sample, name, values.min(), values.max())}"
        if pattern.shape == "waist":
            outer = values.min() == every[context.free_rows].min() or values.max() == every[context.free_rows].max()
            where = f"at the ends of {name or 'the fitted range'}" if outer else "in the middle"
    else:
        codes = predictor.category.codes[context.free_rows]
        code = codes[np.where(np.bincount(codes)[codes] >= _SMALLEST_GROUP, signed, -np.inf).argmax()]
        rows = context.free_rows[codes == code]
        where = f"where {name} is {value_text(sample.table, predictor.name, predictor.levels[code])}"
    return float(np.sqrt(np.mean(sample.weighted_residuals[rows] ** 2))), where


CHECK = Check("unequal_variance", "Unequal variance", examine)
