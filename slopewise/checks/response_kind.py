"""Is the response a yes or no, a small count, or often just zero, rather than a measurement?"""

import numpy as np

from slopewise.checks.core.box_cox import response_proposals
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.fixes import offered, robust_errors
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict
from slopewise.explain.numbers import percent, plain
from slopewise.formula.editing import reshaped
from slopewise.tables.filtering import conjunction

# A count matters once this share of the rows have a prediction interval that reaches below zero.
SMALLEST_SHARE = 0.1
_MANY_ZEROS = 0.25
_SKEWED = 0.2
_SYMPTOMS = ("unequal_variance", "non_normal")


def examine(context: CheckContext) -> Verdict:
    fit, sample = context.fit, context.sample
    name, seen = sample.response_transform.own, sample.response_transform.values
    low, high = seen.min(), seen.max()
    if fit.nobs > 2 and _only_ends(seen) and _only_ends(fit.frame.y):
        return Concern(np.inf, lambda: _describe_binary(context, low, high), explains=(*_SYMPTOMS, "outliers"))
    whole = low >= 0 and (seen == np.round(seen)).all()
    # Counts pile up at one and two as well as at nought.
    small = whole and np.mean(seen <= 2) >= 0.05 and np.mean(seen[seen > 0] <= 2) >= 0.03
    zeros = float(np.mean(seen == 0)) if low == 0 else 0
    measured = Quiet("clear", "The response is a measurement.", f"{name} is neither binary nor a count.")
    if not whole and zeros < _MANY_ZEROS:
        return measured
    margin = 2 * np.nan_to_num(sample.sigma) / context.root_weights
    share = float(np.mean(sample.response_transform.to_own(sample.fitted - margin) < 0))
    if share >= SMALLEST_SHARE and zeros >= _MANY_ZEROS and not small:
        return Concern(np.inf, lambda: _describe_zeros(context, zeros), explains=(*_SYMPTOMS, "outliers"))
    if not whole:
        return measured
    # Ranks and positions run evenly from 1, and do not trail off as a small count does.
    trails = np.mean((seen - seen.mean()) ** 3) > _SKEWED * seen.std() ** 3
    if share >= SMALLEST_SHARE and low <= 1 and small and trails and len(np.unique(seen)) <= len(seen) * 0.6:
        # On the root scale a count's long tail is gone, so a row that still stands out is no mere symptom.
        rooted = reshaped(fit.formula, {}, f"sqrt({name})")
        return Concern(
            np.inf,
            lambda: _describe_count(context, high, share),
            allowing=lambda other: other.trial(formula=rooted),
            explains=_SYMPTOMS,
        )
    message = f"{name} holds whole numbers from {plain(low, 6)} to {plain(high, 6)}. If it is a count, "
    reason = (
        "its transform keeps predictions positive."
        if sample.response_transform.curved
        else "it does not pile up near zero."
    )
    return Quiet("clear", "The response can pass as a measurement.", message + reason)


def _only_ends(values: np.ndarray) -> bool:
    return bool(((values == values.min()) | (values == values.max())).all())


def _describe_binary(context: CheckContext, low: float, high: float) -> FindingText:
    sample = context.sample
    slack = 1e-9 * np.ptp(sample.frame.y)
    outside = float(
        np.mean((sample.fitted < sample.frame.y.min() - slack) | (sample.fitted > sample.frame.y.max() + slack))
    )
    return FindingText(
        "The response is binary.",
        f"{sample.response_transform.own} is always {plain(low)} or {plain(high)}, so "
        "the model is estimating a probability"
        + (f", and {percent(outside)} of its fitted values are impossible." if outside else "."),
        "Prediction intervals mean nothing. Logistic regression suits such data.",
        "Here, read the coefficients as rough changes in probability.",
        lambda: robust_errors(context),
    )


def _describe_zeros(context: CheckContext, zeros: float) -> FindingText:
    name = context.sample.response_transform.own

    def fixes() -> list[Fix]:
        changes = {"where": conjunction(context.fit.model.where, f"{name} > 0")}
        effect = "Answers a narrower question: how large it is, where it is not zero."
        advice = "Model whether it is zero, and how large it is otherwise, one at a time."
        return [Fix("Keep the rows above zero", changes, effect, advice)] if context.trial(**changes) else []

    return FindingText(
        "The response is often exactly zero.",
        f"{name} is 0 in {percent(zeros, 2 + (zeros > 0.99))} of the rows, and a measurement in the rest.",
        "One line cannot describe both, and its prediction intervals go negative.",
        "Here, read the coefficients as rough averages.",
        fixes,
    )


def _describe_count(context: CheckContext, high: float, share: float) -> FindingText:
    def fixes() -> list[Fix]:
        rescaled = (offered(context, p, "Suits a count better.") for p in response_proposals(context))
        return [*next(rescaled, []), *robust_errors(context)]

    return FindingText(
        "The response looks like a count.",
        f"{context.sample.response_transform.own} holds whole numbers up "
        f"to {plain(high, 6)}, many near zero, and prediction "
        f"intervals go negative for {percent(share)} of the rows.",
        "Intervals and small predictions are off. Poisson regression suits counts.",
        "Here, read the coefficients as rough averages.",
        fixes,
    )


CHECK = Check("response_kind", "Kind of response", examine, "design")
