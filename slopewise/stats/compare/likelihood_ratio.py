"""The test between nested models of which one has random terms. Its likelihoods are ML's, never REML's."""

from dataclasses import dataclass

from scipy import special

from slopewise.formula.random_terms import RandomTerm
from slopewise.stats.model.protocol import Fit


@dataclass(frozen=True)
class LikelihoodRatio:
    """As in lme4's `anova`. Where it tests a variance, which cannot be negative, its p-value is too large."""

    df: int
    statistic: float
    p_value: float


def likelihood_ratio(small: Fit, large: Fit) -> LikelihoodRatio:
    df = parameter_count(large) - parameter_count(small)
    statistic = max(2 * (large.glance()["log_lik"] - small.glance()["log_lik"]), 0.0)
    return LikelihoodRatio(df, statistic, float(special.chdtrc(df, statistic)))


def parameter_count(fit: Fit) -> int:
    """The coefficients, and the variances and correlations of any random terms."""
    return fit.rank + sum(int(factor.free.sum()) for factor in fit.frame.random)


def random_terms_inside(small: Fit, large: Fit) -> bool:
    """Whether the larger model has every random effect, and every correlation between them, that the smaller has."""
    return all(any(_inside(term, other) for other in large.formula.random) for term in small.formula.random)


def same_random_terms(a: Fit, b: Fit) -> bool:
    return random_terms_inside(a, b) and random_terms_inside(b, a)


def _inside(small: RandomTerm, large: RandomTerm) -> bool:
    slopes = set(map(frozenset, small.slopes)) <= set(map(frozenset, large.slopes))
    return set(small.group) == set(large.group) and small.intercept <= large.intercept and slopes
