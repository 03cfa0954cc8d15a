"""Which column's groups have like residuals, and which of them harms the intervals most."""

from dataclasses import dataclass

import numpy as np

from slopewise.checks.core.candidates import Candidate, holds_a_predictor, is_quantity
from slopewise.checks.core.series import Series, followed
from slopewise.stats.diagnostics.likeness import (
    NO_LIKENESS,
    Likeness,
    companions,
    enclosing,
    group_sums,
    intraclass,
    kish_effect,
    pair_correlations,
    scores_p_value,
)

ALPHA = 0.003
# At this design effect, a 95% interval misses one time in nine.
SMALLEST_EFFECT = 1.5
# Fewer levels are more often a missing predictor than a sample of groups.
MANY_GROUPS, _FEWEST_TO_CLUSTER = 10, 5
_SMALLEST_CORRELATION = 0.01
# Where a greater share of rows have a value of their own, the column is a name or a remark.
_MOST_ALONE = 1 / 3
# To take the coarser of two groupings is the safe side to err on, so it needs less evidence.
_COARSER_ALPHA = 0.2


@dataclass(frozen=True, eq=False)
class Suspect:
    """A grouping that shows in the residuals. A group that is a term has no mean left, and so no `correlation`.

    The design effects are those of the mean response, and of each coefficient of each of the probe's terms.
    """

    candidate: Candidate
    correlation: float
    mean_effect: float
    effects: list[np.ndarray]
    series: Series | None = None

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def harm(self) -> float:
        """To the terms, which needs their predictors to be alike in a group. The residuals' likeness breaks a tie."""
        of_terms = [np.log(max(effects.max(), 1)) for effects in self.effects]
        return float(np.mean(of_terms or [0]) + self.correlation / 4)

    @property
    def can_cluster(self) -> bool:
        sizes = self.candidate.sizes
        if self.candidate.is_lopsided or len(sizes) < _FEWEST_TO_CLUSTER:
            return False
        return len(sizes) >= MANY_GROUPS or holds_a_predictor(self.candidate)


def suspects(tried: list[Candidate], times: np.ndarray | None) -> list[Suspect]:
    """The most harmful comes first."""
    alpha = ALPHA / max(len(tried), 1)
    seen = {each: _as_a_term(each, alpha, times) if each.is_term else _by_means(each, alpha) for each in tried}
    found = [suspect for suspect in seen.values() if suspect]
    found += [
        _with_effects(each, max(intraclass(each.codes, each.probe.winsorised).correlation, 0))
        for each in tried
        if not seen[each] and any(suspect.can_cluster and _assigns(each, suspect.candidate) for suspect in found)
    ]
    return sorted(found, key=lambda suspect: -suspect.harm)


def _is_sample(candidate: Candidate) -> bool:
    return candidate.values is None and candidate.count >= MANY_GROUPS


def _assigns(coarser: Candidate, finer: Candidate) -> bool:
    """Whether a predictor goes by whole coarser groups. It then has only those as evidence, however alike they look."""
    if coarser.is_term or not _is_sample(coarser) or coarser.count >= finer.count or coarser.is_lopsided:
        return False
    return enclosing(finer.codes, coarser.codes) is not None and holds_a_predictor(coarser)


def _by_means(candidate: Candidate, alpha: float) -> Suspect | None:
    likeness = intraclass(candidate.codes, candidate.probe.winsorised)
    if likeness.p_value >= alpha or likeness.correlation < _SMALLEST_CORRELATION or is_quantity(candidate):
        return None
    effect = float(kish_effect(candidate.others, likeness.correlation))
    alone = np.count_nonzero(candidate.sizes == 1) / candidate.sizes.sum()
    if effect < SMALLEST_EFFECT or alone > _MOST_ALONE:
        return None
    return _with_effects(candidate, likeness.correlation)


def _with_effects(candidate: Candidate, correlation: float) -> Suspect:
    """Moulton (1986): a coefficient suffers as far as its predictor, too, is alike within a group."""
    alike = (pair_correlations(candidate.codes, pulls) for pulls in candidate.probe.pulls)
    effects = [kish_effect(candidate.others, correlation * each) for each in alike]
    return Suspect(candidate, correlation, float(kish_effect(candidate.others, correlation)), effects)


def _as_a_term(candidate: Candidate, alpha: float, times: np.ndarray | None) -> Suspect | None:
    """Rows of a group may still pull a coefficient the same way, or follow each other over time."""
    probe, codes = candidate.probe, candidate.codes
    if candidate.count < MANY_GROUPS or not probe.terms:
        return None
    scores = [pulls * probe.residuals for pulls in probe.pulls]
    effects = [kish_effect(candidate.others, pair_correlations(codes, each)) for each in scores]
    if max(map(np.max, effects)) < SMALLEST_EFFECT:
        return None
    series = None if times is None else followed(probe.fit, candidate.name, times)
    series = series if series and series.runs_in_streaks(alpha) else None
    p_values = [scores_p_value(codes, each) for each in np.concatenate(scores)]
    return Suspect(candidate, 0, 1, effects, series) if series or min(p_values) < alpha / len(p_values) else None


def most_harmful(found: list[Suspect]) -> Suspect | None:
    """Of two that are nested, the finer stands, as its greater number gives power, unless the coarser is needed."""
    # Of two names for the same groups, the model's own comes first, and then a label.
    found = sorted(found, key=lambda each: (not each.candidate.is_term, each.candidate.values is not None))
    standing = list(found)
    for finer in found:
        for coarser in found:
            if finer is coarser or finer not in standing or coarser not in standing:
                continue
            if enclosing(finer.candidate.codes, coarser.candidate.codes) is not None:
                standing.remove(finer if _is_needed(coarser.candidate, finer.candidate) else coarser)
    return max(standing, key=lambda suspect: suspect.harm, default=None)


def _is_needed(coarser: Candidate, finer: Candidate) -> bool:
    alpha = _COARSER_ALPHA if _is_sample(coarser) else ALPHA
    return _assigns(coarser, finer) or beyond(finer, coarser)[0].p_value < alpha


def beyond(finer: Candidate, coarser: Candidate) -> tuple[Likeness, float]:
    """How alike whole finer groups are within the coarser ones, and the design effect of that."""
    codes, probe = enclosing(finer.codes, coarser.codes), finer.probe
    if codes is None or not companions(codes):
        return NO_LIKENESS, 1.0
    if coarser.is_term and probe.terms:
        scores = group_sums(finer.codes, np.concatenate(probe.pulls) * probe.residuals)
        p_value = len(scores) * min(scores_p_value(codes, each) for each in scores)
        likeness = Likeness(float(pair_correlations(codes, scores).max()), p_value)
    else:
        likeness = intraclass(codes, np.bincount(finer.codes, probe.winsorised) / np.bincount(finer.codes))
    others = companions(codes) * len(finer.sizes) / finer.count
    return likeness, float(kish_effect(others, likeness.correlation))


def coarser_than(known: Candidate, tried: list[Candidate]) -> Suspect | None:
    """The most harmful grouping that encloses the known one. Its design effect is on top of that one's."""
    found = []
    for candidate in tried:
        likeness, effect = beyond(known, candidate)
        if likeness.p_value < ALPHA / len(tried) and effect >= SMALLEST_EFFECT and not is_quantity(candidate):
            found.append(Suspect(candidate, likeness.correlation, effect, []))
    return most_harmful([suspect for suspect in found if suspect.can_cluster])


def crossed_with(known: Candidate, tried: list[Candidate]) -> Suspect | None:
    """A grouping that cuts across the known one, as years do states, and shows in what that leaves."""
    residuals = known.probe.winsorised
    left = residuals - (np.bincount(known.codes, residuals) / np.bincount(known.codes))[known.codes]
    found = []
    for candidate in tried:
        if candidate.is_term or candidate.count < MANY_GROUPS or enclosing(candidate.codes, known.codes) is not None:
            continue
        likeness = intraclass(candidate.codes, left)
        if likeness.p_value < ALPHA / len(tried) and not candidate.is_lopsided and not is_quantity(candidate):
            found.append(_with_effects(candidate, likeness.correlation * left.var() / residuals.var()))
    sizeable = [suspect for suspect in found if suspect.mean_effect >= SMALLEST_EFFECT]
    return max(sizeable, key=lambda suspect: suspect.harm, default=None)
