"""Choose a scale for the response by the Box-Cox likelihood, among the powers that people can read."""

from collections.abc import Callable

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.fixes import Proposal, eases, offered, penalised_log_lik
from slopewise.checks.core.verdict import Verdict
from slopewise.formula.editing import forms_of, reshaped
from slopewise.formula.tree import Name
from slopewise.tables.values import Numbers

_POWERS = {1: "{}", 1 / 2: "sqrt({})", 1 / 3: "cbrt({})", 0: "log({})", -1: "I(1/{})"}
_SHOWN = {1: "{} itself", 1 / 2: "√{}", 1 / 3: "∛{}", 0: "log({})", -1: "1/{}"}
_CLEAR_GAIN = 2.0
# Back-transformed predictions are medians, which cost a little in squared error even when the scale is right.
_ALLOWANCE = 1.1


def response_proposals(context: CheckContext) -> list[Proposal]:
    """The best power of the response, and logs on both sides, where they beat the present scale. Best first."""
    fit, own = context.fit, context.sample.response_transform.own
    if not isinstance(own, Name) or fit.table.kind(own.name) != "number":
        return []
    lowest = smallest(context, own.name)
    if not lowest >= 0:
        return []
    power = _best_power(context, positive=lowest > 0)
    shown, response = _SHOWN[power].format(own.name), _POWERS[power].format(own)
    proposals = [Proposal(f"Model {shown}", f"Model {shown} instead.", reshaped(fit.formula, {}, response), _ALLOWANCE)]
    for name in list(context.main_terms)[:1]:
        if lowest > 0 and forms_of(fit.formula, name) == (str(Name(name)),) and smallest(context, name) > 0:
            formula = reshaped(fit.formula, {name: [f"log({Name(name)})"]}, f"log({own})")
            if str(fit.formula.response) != f"log({own})":
                both = f"{own.name} and {name}"
                proposals.append(Proposal(f"Log {both}", f"Take logs of {both}.", formula, _ALLOWANCE))
    log_liks = {p: penalised_log_lik(trial.fit) for p in proposals if (trial := context.trial(formula=p.formula))}
    floor = penalised_log_lik(context.sample) + _CLEAR_GAIN
    return sorted((p for p in log_liks if log_liks[p] > floor), key=lambda proposal: -log_liks[proposal])


def response_fix(
    context: CheckContext, examine: Callable[[CheckContext], Verdict], gain: float, also: str
) -> list[Fix]:
    """The best change of scale that eases a concern, or nothing. `also` says what it eases."""
    for proposal in response_proposals(context):
        if eases(context, proposal, examine, gain) and (fixes := offered(context, proposal, also)):
            return fixes
    return []


def smallest(context: CheckContext, name: str) -> float:
    """A column's least value on all the used rows, which decides what transforms it allows. NaN if not numeric."""
    if context.fit.table.kind(name) != "number":
        return np.nan
    column = context.fit.frame.column(name)
    return float(column.values.min()) if isinstance(column, Numbers) else np.nan


def _best_power(context: CheckContext, positive: bool) -> float:
    values = context.sample.response_transform.values
    powers = [power for power in _POWERS if positive or power > 0]
    # Zeros have no log, so the likelihood is taken half the smallest step above them.
    shifted = values if positive else values + values[values > 0].min() / 2
    logs = np.log(shifted)
    scaled = np.array([shifted**power / power if power else logs for power in powers])
    rss = (context.residualised(scaled * context.root_weights) ** 2).sum(axis=1)
    likelihood = -len(values) / 2 * np.log(np.maximum(rss, 1e-300)) + (np.array(powers) - 1) * logs.sum()
    # A log reads as percentages, so it wins a near tie.
    likelihood[np.array(powers) == 0] += max(_CLEAR_GAIN, 0.005 * len(values))
    return powers[int(np.nan_to_num(likelihood, nan=-np.inf).argmax())]
