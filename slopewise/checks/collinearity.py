"""Do predictors overlap so much that their coefficients cannot be told apart?"""

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.fixes import Proposal, offered
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict, unknown
from slopewise.checks.core.wording import change
from slopewise.counting import listed, listed_briefly
from slopewise.explain.numbers import number, percent
from slopewise.formula.editing import forms_of, reshaped, terms_of, written
from slopewise.formula.tree import Name, column_names
from slopewise.stats.compare.close_calls import CLOSE_SHARE
from slopewise.stats.diagnostics.collinearity import Inflation, inflations
from slopewise.stats.diagnostics.group_terms import group_terms
from slopewise.stats.model.protocol import Fit

# The usual variance inflation of 10, as a factor on a standard error.
WIDEST = float(np.sqrt(10))
# Overlap is a fact of the design, with no likelihood to gain. It ranks below any clear fault of the residuals.
_GAIN = 4.0


def examine(context: CheckContext) -> Verdict:
    # The groups' own means are there to absorb what differs between groups, so overlap with them is by design.
    means = group_terms(context.fit)
    found = [inflation for inflation in inflations(context.fit) if inflation.term not in means]
    if len(found) < 2:
        return unknown(f"Overlap needs two terms{' besides the groups' * bool(means)}.")
    worst = max(found, key=lambda inflation: inflation.net_error_factor)
    if worst.net_error_factor >= WIDEST:
        return Concern(_GAIN, lambda: _describe(context, found, worst))
    message = f"Overlap widens no term's intervals by more than {percent(max(worst.net_error_factor - 1, 0.01))}."
    fixes: list[Fix] = []
    if means:
        message += " That is within groups: overlap with the groups' own means is the price of comparing within them."
    elif max(inflation.error_factor for inflation in found) >= WIDEST:
        message += " The larger GVIFs come only from a predictor's own powers and products, which does no harm."
        fixes = _centring(context, found)
    return Quiet("clear", "No harmful overlap stands out.", message, fixes)


def _partners(fit: Fit, found: list[Inflation], worst: Inflation) -> list[Inflation]:
    """The terms whose estimates are most correlated with this one's."""
    to_q, own = fit.working.solution.to_q, set(column_names(*worst.term.term))
    units = to_q / np.maximum(np.linalg.norm(to_q, axis=1, keepdims=True), 1e-300)
    correlations = np.abs(units @ units[worst.term.columns].T).max(axis=1)
    others = [other for other in found if not own <= set(column_names(*other.term.term))]
    others = [other for other in others if not own >= set(column_names(*other.term.term))] or others
    strength = {other: correlations[other.term.columns].max() for other in others or found if other is not worst}
    ranked = sorted(strength, key=lambda other: -strength[other])
    return [other for other in ranked if strength[other] >= 0.6 * strength[ranked[0]]]


def _measure_name(inflation: Inflation) -> str:
    return "VIF" if inflation.df == 1 else "GVIF"


def _describe(context: CheckContext, found: list[Inflation], worst: Inflation) -> FindingText:
    partners = _partners(context.fit, found, worst)
    label, others = worst.term.label, listed_briefly([partner.term.label for partner in partners], 2)
    return FindingText(
        f"{label} overlaps with {others}.",
        f"The other terms nearly determine {label}, which makes its interval{'s' * (worst.df > 1)} "
        f"{number(worst.net_error_factor, 2)} times as wide ({_measure_name(worst)} {number(worst.net)}).",
        "The separate coefficients are unsteady; predictions are unharmed.",
        "Each adds something to the predictions, so keep them, and read their coefficients together.",
        lambda: _dropping(context, [worst, partners[0]]),
    )


def _dropping(context: CheckContext, overlapping: list[Inflation]) -> list[Fix]:
    """Drop whichever of two terms is missed less, with the terms that contain it."""
    formula, options = context.fit.formula, []
    for dropped, staying in (overlapping, overlapping[::-1]):
        parts = set(map(str, dropped.term.term))
        text = written(formula, [term for term in terms_of(formula) if not parts <= set(term)])
        if trial := context.trial(formula=text):
            options.append((trial.fit.deviance, dropped.term.label, staying, text, trial.fit))
    for _, label, staying, text, fit in sorted(options, key=lambda option: option[0])[:1]:
        for after in inflations(fit):
            if set(after.term.term) == set(staying.term.term) and after.net < staying.net / 1.5:
                also = f"{_measure_name(staying)} of {staying.term.label} {change(staying.net, after.net)}."
                advice = f"Drop {label}, unless you need to adjust for it."
                return offered(context, Proposal(f"Drop {label}", advice, text, 1 + CLOSE_SHARE), also)
    return []


def _centring(context: CheckContext, found: list[Inflation]) -> list[Fix]:
    fit, forms = context.fit, {}
    in_products = column_names(*(variable for term in fit.formula.terms if len(term) > 1 for variable in term))
    for predictor in context.sample.profile.numbers:
        x, now = Name(predictor.name), forms_of(fit.formula, predictor.name)
        if now == (f"{x}", f"I({x}^2)"):
            forms[predictor.name] = [f"poly({x}, 2)"]
        elif now == (f"{x}",) and predictor.name in in_products:
            forms[predictor.name] = [f"center({x})"]
    text = reshaped(fit.formula, forms)
    trial = context.trial(formula=text) if forms else None
    if trial is None or not np.isclose(trial.fit.deviance, context.sample.deviance, rtol=1e-6, atol=0):
        return []
    before, after = (max(inflation.gvif for inflation in each) for each in (found, inflations(trial.fit)))
    if after > before / 2:
        return []
    effect = f"Largest GVIF {change(before, after)}. The predictions stay the same."
    return [
        Fix(f"Centre {listed(forms)}", {"formula": text}, effect, "Centring makes the coefficients easier to read.")
    ]


CHECK = Check("collinearity", "Collinearity", examine, "design")
