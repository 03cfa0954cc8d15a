"""The ways to allow for groups: clustered errors, a mixed model, or a mean for each."""

from typing import NamedTuple

import numpy as np

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.slopes import most_varying, tried_slopes, with_slope
from slopewise.checks.core.wording import change
from slopewise.errors import SlopewiseError
from slopewise.formula.random_terms import RandomTerm, write_random
from slopewise.formula.tree import Name, column_names
from slopewise.stats.model.protocol import Fit

NOTABLE_WIDENING = 1.1
_PLAINLY_NARROWER = 0.8
_FEW_COLUMNS = 4


class Widening(NamedTuple):
    """A coefficient's standard errors in two models, and the ratio of its intervals' widths."""

    name: str
    before: float
    after: float
    factor: float

    def __str__(self) -> str:
        return f"Standard error of {self.name} {change(self.before, self.after)}"


def attempt(fit: Fit, **changes: str) -> Fit | None:
    try:
        return fit.refit(None, **changes)
    except SlopewiseError:
        return None


def _widenings(fit: Fit, other: Fit, group: str) -> list[Widening]:
    """For each coefficient that has an interval in both, other than the intercept and the groups' own."""
    if other.design.names != fit.design.names:
        return []
    before, after = fit.coefficient_columns(), other.coefficient_columns()
    factors = (after["conf_high"] - after["conf_low"]) / (before["conf_high"] - before["conf_low"])
    terms = [term for term in fit.design.terms if group not in column_names(*term.term)]
    # A factor with many levels, such as the year, is seldom what the model is for.
    narrow = [term for term in terms if len(term.columns) <= _FEW_COLUMNS]
    places = {column: column - fit.design.columns.start for term in narrow or terms for column in term.columns}
    return [
        Widening(fit.design.names[column], before["std_error"][place], after["std_error"][place], factors[place])
        for column, place in places.items()
        if np.isfinite(factors[place])
    ]


def most_widened(fit: Fit, other: Fit, group: str) -> Widening | None:
    notable = [each for each in _widenings(fit, other, group) if each.after >= NOTABLE_WIDENING * each.before]
    return max(notable, key=lambda each: each.after / each.before, default=None)


def clustering(fit: Fit, name: str, effect: str) -> Fix:
    label = "Use clustered errors" if fit.model.cluster == name else f"Group by {name}"
    return Fix(label, {"cluster": name, "se": ""}, effect, "Clustered errors allow for it.")


def mixed_model(fit: Fit, name: str, clustered: Fit | None) -> list[Fix]:
    """A random intercept for these groups, with a slope if that varies.

    It assumes more than clustered errors do, so none of its intervals may be plainly narrower than theirs.
    """
    # A mixed model has no clustered errors, so groups that were clustered get an intercept too.
    added = [RandomTerm((Name(each),)) for each in dict.fromkeys([fit.model.cluster, name]) if each]
    changes = {"formula": fit.formula.with_random([*fit.formula.random, *added]), "cluster": "", "se": ""}
    mixed = attempt(fit, **changes)
    what = "a random intercept" if len(added) == 1 else "two random intercepts"
    if mixed and len(mixed.frame.random) == 1:
        context = CheckContext(mixed)
        if varying := most_varying(list(tried_slopes(context))):
            sloped = with_slope(context, varying.term)
            mixed = attempt(mixed, formula=sloped.model.formula) if sloped else None
            what = "a random intercept and slope"
    if not mixed or (clustered and any(each.factor < _PLAINLY_NARROWER for each in _widenings(clustered, mixed, name))):
        return []
    effect = f"A mixed model with {' + '.join(write_random(mixed.formula.random))}, which measures how groups differ."
    if widened := most_widened(fit, mixed, name):
        effect += f" {widened}."
    return [Fix(f"Add {what}", changes | {"formula": mixed.model.formula}, effect, f"Add {what}.")]


def as_factor(fit: Fit, name: str) -> str:
    return str(Name(name)) if fit.table.kind(name) == "category" else f"factor({Name(name)})"


def own_means(fit: Fit, name: str) -> list[Fix]:
    """The groups as a predictor, unless that would cost another its estimate."""
    formula = f"{fit.formula.text} + {as_factor(fit, name)}"
    added = attempt(fit, formula=formula)
    if not added or len(added.aliased) > len(fit.aliased):
        return []
    effect = f"Compares rows within each {name}. Residual error {change(fit.sigma, added.sigma)}."
    return [Fix(f"Add {name}", {"formula": formula}, effect, f"Add {name} to the model.")]
