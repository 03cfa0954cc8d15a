"""Is some column just a combination of the others?"""

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict
from slopewise.counting import listed_briefly
from slopewise.formula.editing import terms_of, written
from slopewise.stats.model.summary import redundancy


def examine(context: CheckContext) -> Verdict:
    if context.fit.aliased:
        return Concern(np.inf, lambda: _describe(context))
    return Quiet("clear", "Every coefficient has an estimate.", "No column is a combination of the others.")


def _describe(context: CheckContext) -> FindingText:
    aliased = context.fit.aliased_with()
    (name, parts), more = next(iter(aliased.items())), len(aliased) - 1
    rest = f" Nor {'has' if more == 1 else 'have'} {listed_briefly(list(aliased)[1:], 2)}."
    return FindingText(
        f"{len(aliased):,} coefficients cannot be estimated." if more else f"{name} cannot be estimated.",
        f"{name} has no estimate: {redundancy(parts)}." + (rest if more else ""),
        "Related coefficients absorb it, so they cannot be read alone; fitted values are unharmed.",
        "Merge levels, or gather rows for the combinations that are missing.",
        lambda: _dropping(context),
    )


def _dropping(context: CheckContext) -> list[Fix]:
    """Drop the terms that have no estimate at all, if that leaves the same fit."""
    fit, lost = context.fit, set(context.fit.aliased)
    empty = [set(term.columns) <= lost for term in fit.design.terms]
    labels = listed_briefly([term.label for term, gone in zip(fit.design.terms, empty, strict=True) if gone], 2)
    text = written(fit.formula, [term for term, gone in zip(terms_of(fit.formula), empty, strict=True) if not gone])
    trial = context.trial(formula=text) if any(empty) else None
    if trial is None or trial.fit.rank != context.sample.rank:
        return []
    left = len(trial.fit.design.columns) - fit.rank
    if left >= len(lost):
        return []
    effect = f"Coefficients without an estimate {len(lost):,} → {left:,}. The predictions stay the same."
    return [Fix(f"Drop {labels}", {"formula": text}, effect, f"Drop {labels}.")]


CHECK = Check("aliased", "Redundant columns", examine, "design")
