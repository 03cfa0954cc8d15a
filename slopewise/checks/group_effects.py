"""In a mixed model, does one group lie far from the other groups?"""

import numpy as np
from scipy.special import stdtr

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.groups import KEEP_THE_GROUP, group_name
from slopewise.checks.core.leaving_out import LeavingOut
from slopewise.checks.core.verdict import FEWEST_SPARE_ROWS, Check, Concern, FindingText, Quiet, Verdict, unknown
from slopewise.checks.core.wording import amount, pair
from slopewise.checks.outliers import GROSS, SMALLEST_WIDENING
from slopewise.explain.numbers import number
from slopewise.stats.diagnostics.unusual_groups import Effects, standardised_effects
from slopewise.stats.model.design import INTERCEPT
from slopewise.stats.model.protocol import Fit

ALPHA = 0.01


def examine(context: CheckContext) -> Verdict:
    fit = context.fit
    tried = [effects for effects in standardised_effects(fit, context.sample) if effects.df >= FEWEST_SPARE_ROWS]
    if not tried:
        return unknown("The groups are too few, or differ too little, for one to stand out from the rest.")
    p_values = [2 * stdtr(each.df - 1, -np.nanmax(np.abs(each.studentised))) * each.grouping.count for each in tried]
    effects = tried[int(np.argmin(p_values))]
    if min(p_values) >= ALPHA / len(tried):
        return Quiet("clear", "No group stands out.", "No group's effect lies further out than chance allows.")
    group = int(np.nanargmax(np.abs(effects.standardised)))
    distance = abs(effects.studentised[group])
    widening = np.sqrt((effects.df - 1 + distance**2) / effects.df)
    if widening < SMALLEST_WIDENING and distance < GROSS:
        return Quiet("clear", "No group matters much.", "The furthest group is one of too many to change the fit much.")
    rows = np.flatnonzero(effects.grouping.category.codes == group)
    return Concern(
        float((effects.df + 1) * np.log(widening) - np.log(effects.grouping.count)),
        lambda: _describe(fit, effects, group, LeavingOut(fit, rows)),
        rows,
        allowing=lambda other: other.excluding(fit.frame.positions[rows]),
    )


def _describe(fit: Fit, effects: Effects, group: int, without: LeavingOut) -> FindingText:
    name, own = group_name(fit, group, effects.grouping), effects.estimates[group]
    furthest, side = np.abs(np.delete(effects.estimates, group)).max(), "above" if own > 0 else "below"
    if effects.term == INTERCEPT:
        seen = f"Its intercept is {amount(fit, abs(own))} {side} the population's"
    else:
        seen = f"Its slope of {effects.term} is {number(abs(own))} {side} the population's"
    if furthest < abs(own):
        seen += f", and no other group's is more than {number(furthest)} from it"
    coefficient, before, after = without.most_moved
    with_it, without_it = pair(before, after)
    return FindingText(
        f"One group, {name}, is unlike the others.",
        f"{seen}.",
        f"It widens the spread between groups, and moves the coefficient of {coefficient} from {without_it} to "
        f"{with_it}.",
        f"Check it at the source, and look for what sets it apart. {KEEP_THE_GROUP}",
    )


CHECK = Check("group_effects", "Unusual groups", examine, "all", suits=lambda fit: bool(fit.frame.random))
