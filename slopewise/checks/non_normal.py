"""Are the residuals so far from a bell that intervals mislead?"""

import numpy as np
from scipy.special import chdtrc, gammaln, ndtri

from slopewise.checks.core.box_cox import response_fix
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.groups import within_chance
from slopewise.checks.core.verdict import Check, Concern, FindingText, Verdict, nothing_seen, penalised, unknown
from slopewise.checks.core.wording import spread
from slopewise.stats.diagnostics.design_effect import design_effect_of_mean

ALPHA = 0.008
# The least gain in log-likelihood per row that matters: a skewness near 0.8, tails heavier than t on 5 df,
# or two humps with a clear gap. A flat distribution gains 0.1 as two humps, and does no harm.
SMALLEST_GAINS = {"right": 0.05, "left": 0.05, "tails": 0.05, "humps": 0.2}
_FEWEST_SPARE_ROWS = 12
_ROWS_FOR_AVERAGING = 100
_MOST_POINTS = 2000
_NORMAL_LOG_LIK = -(np.log(2 * np.pi) + 1) / 2
_NORMAL_99_TO_50 = float(ndtri(0.995) / ndtri(0.75))
_TITLES = {
    "right": "The residuals are skewed to the right.",
    "left": "The residuals are skewed to the left.",
    "tails": "The residuals have heavy tails.",
    "humps": "The residuals fall into two bands.",
}


def examine(context: CheckContext) -> Verdict:
    if context.sample.df_residual < _FEWEST_SPARE_ROWS:
        return unknown("Too few rows are left over from the fit to show the residuals' shape.")
    residuals = np.sort(context.sample.std_residuals[context.free_rows])
    # Evenly spaced quantiles carry the shape.
    step = -(-len(residuals) // _MOST_POINTS)
    points = residuals[step // 2 :: step]
    if points[0] == points[-1]:
        points = residuals
    points = (points - points.mean()) / (points.std() or 1)
    gains = {"right": _skewed(points), "left": _skewed(-points), "tails": _heavy(points), "humps": _two_humped(points)}
    count = min(len(residuals), context.sample.df_residual + 2)
    passing = {
        shape: gain * count
        for shape, gain in gains.items()
        if gain >= SMALLEST_GAINS[shape] and chdtrc(1, 2 * gain * count) / 2 < ALPHA / len(gains)
    }
    if not passing:
        return nothing_seen(context, "No skew stands out.", "The residuals show no strong skew, heavy tails or split.")
    shapes = sorted(passing, key=lambda shape: -passing[shape])
    shape = next((s for s in shapes if _holds_among_groups(context, s, passing[s], ALPHA / len(gains))), None)
    if shape is None:
        return within_chance(context, "No skew stands out.", "The residuals do not look like a bell")
    gain = penalised(context, passing[shape], 1, 1)
    return Concern(gain, lambda: _describe(context, shape, gain), explains=() if shape == "humps" else ("outliers",))


def _holds_among_groups(context: CheckContext, shape: str, gain: float, alpha: float) -> bool:
    """Whether the evidence survives the design effect of the moment that measures this shape."""
    if context.groups is None:
        return True
    z = context.sample.std_residuals[context.free_rows]
    moment = z**3 - 3 * z if shape in ("right", "left") else z**4 - 6 * z**2
    effect = design_effect_of_mean(context.groups[context.free_rows], moment)
    return len(z) / effect.factor >= _FEWEST_SPARE_ROWS and effect.p_value(2 * gain) / 2 < alpha


def _skewed(points: np.ndarray) -> float:
    """The gain in log-likelihood per row of the best shifted log-normal over the normal."""
    gaps = np.array([0.02, 0.05, 0.12, 0.3, 0.7, 1.5, 3])
    logs = np.log(points - points.min() + gaps[:, None])
    return float(np.max(-np.log(np.maximum(logs.std(axis=1), 1e-9)) - logs.mean(axis=1)))


def _heavy(points: np.ndarray) -> float:
    """The gain in log-likelihood per row of the best t distribution."""
    df, squares = np.array([[2.0], [3], [5]]), (points - np.median(points)) ** 2
    variances = np.full_like(df, max(np.median(squares) / ndtri(0.75) ** 2, 1e-6))
    # EM for the scale, at each number of degrees of freedom.
    for _ in range(4):
        variances = np.maximum(np.mean((df + 1) * squares / (df + squares / variances), axis=1, keepdims=True), 1e-6)
    constant = gammaln((df + 1) / 2) - gammaln(df / 2) - np.log(np.pi * df * variances) / 2
    return float(
        np.max(np.mean(constant - (df + 1) / 2 * np.log1p(squares / (df * variances)), axis=1)) - _NORMAL_LOG_LIK
    )


def _two_humped(points: np.ndarray) -> float:
    """The gain in log-likelihood per row of two normals of one width, at the best split of the sorted points."""
    count = len(points)
    lower = np.arange(1, count)
    between = np.cumsum(points)[:-1] ** 2 / (lower * (count - lower))
    split = int(between.argmax())
    share = lower[split] / count
    if not 0.2 <= share <= 0.8:
        return 0.0
    # The extra parameters are paid for here, since a chance gap is common among few rows.
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    return float(-np.log(max(1 - between[split], 1e-6)) / 2 - entropy - 2 / count)


def _describe(context: CheckContext, shape: str, gain: float) -> FindingText:
    sample = context.sample
    residuals = sample.weighted_residuals[context.free_rows]
    middle = np.median(residuals)
    advice = "For predictions, use a model made for such data."
    if shape == "tails":
        typical, far = np.quantile(np.abs(residuals - middle), [0.5, 0.99])
        seen = (
            f"Half of the residuals lie within {spread(sample, typical)} of their middle, but it takes "
            f"{spread(sample, far)} to hold 99%, where a bell would need {spread(sample, typical * _NORMAL_99_TO_50)}."
        )
    elif shape == "humps":
        below, above = residuals[residuals < residuals.mean()], residuals[residuals >= residuals.mean()]
        seen = f"The residuals gather in two bands, {spread(sample, above.mean() - below.mean())} apart."
        advice = "Look for a grouping that the model lacks."
    else:
        low, high = np.quantile(residuals, [0.025, 0.975])
        seen = (
            f"The middle 95% of residuals reach {spread(sample, high - middle)} above their median, "
            f"and {spread(sample, middle - low)} below."
        )
    harm = (
        "That mainly harms prediction intervals."
        if context.fit.df_residual >= _ROWS_FOR_AVERAGING
        else "Prediction intervals are off, and the coefficients' intervals are only rough."
    )
    return FindingText(
        _TITLES[shape],
        seen,
        harm,
        advice,
        lambda: response_fix(context, examine, gain, "Brings the residuals nearer a bell."),
    )


CHECK = Check("non_normal", "Shape of the residuals", examine)
