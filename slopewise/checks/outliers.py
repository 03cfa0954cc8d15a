"""Do some rows lie far from the pattern of the rest? A robust fit finds those that hide each other."""

import numpy as np
from scipy.special import betainc, fdtrc, gammaln, stdtrit

from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.groups import KEEP_THE_GROUP, error_df, group_name, strays_among, within_chance
from slopewise.checks.core.leaving_out import LeavingOut
from slopewise.checks.core.verdict import Check, Concern, FindingText, Verdict, nothing_seen
from slopewise.checks.core.wording import amount, named_rows, pair, sentence
from slopewise.explain.numbers import number, percent
from slopewise.stats.diagnostics.influence import Deletion
from slopewise.stats.diagnostics.robust import trimmed_fit
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Numbers

ALPHA = 0.01
# To matter, the rows widen the residual error by this much, move a coefficient by this many standard errors,
# or mostly lie so many standard errors out that they cannot be the tail of the others.
SMALLEST_WIDENING = 1.05
SMALLEST_MOVE = 1.0
GROSS = 7.0
_MOST_ROUNDS = 6
_LARGEST_SHARE = 0.3


def examine(context: CheckContext) -> Verdict:
    fit = context.fit
    remoteness = _remoteness(context)
    deletion = _discordant(context, remoteness)
    seeming = None
    # The mean-shift F test of the whole group, Bonferroni-corrected for the sets that could have been picked.
    while deletion is not None:
        count = len(deletion.rows)
        search = _log_sets_searched(context, deletion.rows, remoteness)
        p_value = betainc(deletion.df_residual / 2, count / 2, min(deletion.rss / fit.working.rss, 1))
        if p_value == 0 or np.log(p_value) + search < np.log(ALPHA):
            if _holds_among_groups(context, deletion):
                break
            seeming = seeming or deletion
        # The group as a whole could be chance, but its worst rows may not be.
        deletion = Deletion(fit.working, deletion.rows[: count // 2]) if count > 1 else None
    if deletion is None and seeming:
        seen = f"{sentence(_named(fit, seeming.rows))} seem{'s' * (len(seeming.rows) == 1)} far from the rest"
        return within_chance(context, "No row stands out.", seen)
    if deletion is None:
        return nothing_seen(context, "No row stands out.", "No row lies further from the rest than chance allows.")
    distances = np.abs(deletion.t_values)
    leaving_out = LeavingOut(fit, deletion.rows)
    moves = leaving_out.moves_in_errors.max() >= SMALLEST_MOVE
    if not (fit.sigma >= SMALLEST_WIDENING * deletion.sigma or moves or np.median(distances) >= GROSS):
        return nothing_seen(context, "No row matters much.", "The furthest rows are too few to change the fit much.")
    gain = (fit.df_residual + 1) / 2 * np.log(fit.working.rss / deletion.rss)
    found, positions = deletion, fit.frame.positions[deletion.rows]
    return Concern(
        float(gain - search - _description_length(deletion)),
        lambda: _describe(context, leaving_out, moves),
        found.rows,
        allowing=lambda other: other.excluding(positions),
        detached=_detached(context, found.rows, remoteness),
    )


def _holds_among_groups(context: CheckContext, deletion: Deletion) -> bool:
    """Rows of one group may be far out for one reason, so only the furthest of each group is evidence."""
    grouping = context.fit.frame.grouping
    if grouping is None:
        return True
    furthest = np.unique(grouping.category.codes[deletion.rows], return_index=True)[1]
    count, distances, df = len(furthest), np.abs(deletion.t_values[furthest]), error_df(context, deletion.df_residual)
    # A far group drags its level's mean away from its fellows, which must not be blamed along with it.
    if distances.min() < -stdtrit(df, ALPHA):
        return False
    p_value = fdtrc(count, df, np.mean(distances**2))
    return bool(p_value == 0 or np.log(p_value) + _log_choose(context.fit.nobs, count) < np.log(ALPHA))


def _named(fit: Fit, rows: np.ndarray) -> str:
    """The rows by name or, where several make up most of one group, by that group's."""
    if fit.frame.grouping and len(rows) > 1:
        codes = fit.frame.grouping.category.codes
        size = np.count_nonzero(codes == codes[rows[0]])
        if (codes[rows] == codes[rows[0]]).all() and 2 * len(rows) > size:
            share = "all" if len(rows) == size else f"{len(rows):,} of the"
            return f"{share} {size:,} {fit.table.noun()} of {group_name(fit, codes[rows[0]])}"
    return named_rows(fit, rows)


def _remoteness(context: CheckContext) -> np.ndarray:
    """(variables, n): each row's distance from each numeric variable's median, over the 70th percentile of those."""
    values = context.sample.frame.values.values()
    variables = [np.atleast_2d(value.values)[0] for value in values if isinstance(value, Numbers)]
    numbers = np.array(variables or [context.sample.leverage])
    step = max(1, numbers.shape[1] // 1000)
    gaps = np.abs(numbers - np.median(numbers[:, ::step], axis=1, keepdims=True))
    usual = np.quantile(gaps[:, ::step], 0.7, axis=1, keepdims=True)
    return np.divide(gaps, usual, out=np.zeros_like(gaps), where=usual > 0)


def _discordant(context: CheckContext, remoteness: np.ndarray) -> Deletion | None:
    """Set aside all that a robust fit suspects, then take back each row that the others could have predicted."""
    fit, sample = context.fit, context.sample
    residuals = sample.weighted_residuals
    step, scale = trimmed_fit(context.q, residuals, [remoteness.max(axis=0), sample.leverage, residuals**2])
    # Few rows are far out among the predictors, so one of those needs less to be beyond chance.
    remote = fit.working.leverage > 2 * fit.rank / fit.nobs
    limit, remote_limit = -stdtrit(fit.df_residual - 1, ALPHA / np.array([fit.nobs, np.count_nonzero(remote) + 1]))
    # A mixed model's response is net of its own group effects, so the step is taken from its own coefficients.
    start, moved = (fit if fit.frame.random else sample).working, np.append(sample.working.solution.to_q @ step, 0)
    from_start = np.append(-start.solution.slopes, 1)
    residual_vector = from_start - moved
    # The sample is centred on its own means.
    offset = from_start @ (fit.working.shift - start.shift) - moved @ (fit.working.shift - sample.working.shift)
    distances = np.empty(fit.nobs)

    def measure(blocks: list[slice]) -> None:
        for block in blocks:
            np.abs(residual_vector @ fit.working.centred(block) + offset, out=distances[block])

    map_row_blocks(fit.nobs, measure)
    if fit.frame.weights is not None:
        distances *= np.sqrt(fit.frame.weights)
    rows = np.flatnonzero(distances > max(2.5, 0.7 * min(limit, 6)) * max(scale, 1e-9 * fit.sigma))
    rows = rows[fit.working.leverage[rows] < 1]
    most = max(1, min(int(_LARGEST_SHARE * fit.nobs), fit.df_residual // 2))
    rows = rows[np.argpartition(distances[rows], -most)[-most:]] if len(rows) > most else rows
    for _ in range(_MOST_ROUNDS):
        if not len(rows):
            return None
        deletion = Deletion(fit.working, rows)
        far = np.abs(deletion.t_values)
        beyond = far > np.where(remote[rows], remote_limit, limit)
        rows, far = rows[beyond], far[beyond]
        if beyond.all():
            break
    return Deletion(fit.working, rows[np.argsort(-far)]) if len(rows) else None


def _in_sample(context: CheckContext, rows: np.ndarray) -> np.ndarray:
    chosen = np.zeros(context.fit.nobs, dtype=bool)
    chosen[rows] = True
    return chosen[context.sample_rows]


def _detached(context: CheckContext, rows: np.ndarray, remoteness: np.ndarray) -> bool:
    """Whether, along some variable, most of these rows lie well beyond nearly all others, or one far beyond all."""
    inside = _in_sample(context, rows)
    if not inside.any():
        return False
    theirs, others = remoteness[:, inside], remoteness[:, ~inside]
    beyond = (theirs > 1.25 * np.quantile(others, 0.98, axis=1, keepdims=True)).sum(axis=1)
    lone = theirs.max(axis=1) > 2 * others.max(axis=1)
    return bool(((beyond >= max(2, 0.7 * theirs.shape[1])) | lone)[others.any(axis=1)].any())


def _log_choose(count: float, chosen: int) -> float:
    return float(gammaln(count + 1) - gammaln(chosen + 1) - gammaln(count - chosen + 1))


def _log_sets_searched(context: CheckContext, rows: np.ndarray, remoteness: np.ndarray) -> float:
    """The log of how many such sets of rows there are: far fewer, if these are the most remote among the predictors."""
    fit, count = context.fit, len(rows)
    anywhere = _log_choose(fit.nobs, count) + np.log(count * (count + 1) / 1.6)
    inside = _in_sample(context, rows)
    if count < 2 or not inside.any():
        return float(anywhere)
    nearest = remoteness[:, inside].min(axis=1, keepdims=True)
    as_remote = (remoteness >= nearest).sum(axis=1).min() / np.count_nonzero(inside) * count
    choices = 2 * len(remoteness) * as_remote * (as_remote - count + 1)
    return float(min(anywhere, _log_choose(as_remote, count) + np.log(choices)))


def _description_length(deletion: Deletion) -> float:
    """A penalty in log-likelihood for the rows' shifts: one by one, or as a shared shift and the scatter about it."""
    distances = deletion.residuals / deletion.sigma
    singly = np.log(np.maximum(np.abs(distances), 1)).sum()
    together = len(distances) * (np.log(max(distances.std(), 1)) + 0.5) + np.log(max(abs(distances.mean()), 1))
    return float(min(singly, together)) + 1.5


def _describe(context: CheckContext, leaving_out: LeavingOut, moves: bool) -> FindingText:
    fit, deletion, rows, count = context.fit, leaving_out.deletion, leaving_out.rows, len(leaving_out.rows)
    misses = deletion.residuals / (1 if fit.frame.weights is None else np.sqrt(fit.frame.weights[rows]))
    expected = "what the others predict"
    if fit.frame.random:
        misses, expected = fit.residuals[rows], f"the fit for {'its group' if count == 1 else 'their groups'}"
    side = "above" if misses.min() > 0 else "below" if misses.max() < 0 else "from"
    nearest, furthest = np.abs(misses).min(), np.abs(misses).max()
    distance = amount(fit, nearest, furthest)
    one = count == 1
    they, s = ("It", "s") if one else ("They", "")
    sigma = leaving_out.sigma
    widening = fit.sigma / (sigma or deletion.sigma)
    harms = []
    if moves:
        name, before, after = leaving_out.most_moved
        with_them, without = pair(before, after)
        harms.append(f"move{s} the coefficient of {name} from {without} to {with_them}")
    if widening >= SMALLEST_WIDENING:
        by = f"{number(widening, 2)} times" if widening >= 2 else f"by {percent(widening - 1)}"
        harms.append(f"widen{s} {'the residual error' if moves or context.grouped_by else 'the intervals'} {by}")
    harmless = f"The fit barely moves, but predictions fail for such {fit.table.noun()}."
    harm = f"{they} {' and '.join(harms)}." if harms else harmless
    if sigma == 0:
        harm = f"Without {'it' if one else 'them'}, the model would pass through every row."
    advice = f"Check {'it' if one else 'them'} at the source, and look for what sets {'it' if one else 'them'} apart."
    strays = strays_among(context, rows)
    if len(strays) < count:
        advice += f" {KEEP_THE_GROUP}"

    def fixes() -> list[Fix]:
        if len(strays) == count:
            return leaving_out.fixes()
        which = named_rows(fit, strays) if len(strays) == 1 else f"the {len(strays):,} that are unlike their groups"
        return LeavingOut(fit, strays).fixes(which) if len(strays) else []

    return FindingText(
        f"{'One' if one else f'{count:,}'} {fit.table.noun(count)} lie{s} far {side} the rest.",
        f"{sentence(_named(fit, rows))} lie{s} {distance} {side} {expected}.",
        harm,
        advice,
        fixes,
    )


CHECK = Check("outliers", "Outliers", examine, "extremes")
