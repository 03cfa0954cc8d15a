"""Does one predictor's slope or difference depend on another, where the model says that it does not?"""

from itertools import combinations, product

import numpy as np

from slopewise.checks.core.additions import additions, apparent, strongest
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.fixes import Proposal, offered
from slopewise.checks.core.groups import within_chance
from slopewise.checks.core.verdict import Check, Concern, FindingText, Quiet, Verdict, nothing_seen, unknown
from slopewise.checks.core.wording import amount, pair
from slopewise.counting import counted
from slopewise.explain.naming import value_text
from slopewise.formula.editing import forms_of, terms_of, written
from slopewise.formula.tree import Name, column_names
from slopewise.stats.diagnostics.group_terms import group_predictors
from slopewise.stats.model.profile import NumberPredictor, Predictor
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS

ALPHA = 0.007
_MOST_PREDICTORS = 12
_MOST_COLUMNS = 64
_COMMON_LEVELS = 8


def examine(context: CheckContext) -> Verdict:
    sample = context.sample
    # A slope for each group would leave no two groups to compare, and so no clustered error.
    own = group_predictors(sample)
    names = [name for name in context.main_terms if name not in own][:_MOST_PREDICTORS]
    if len(names) < 2:
        return unknown(f"An interaction needs two predictors{' besides the groups' * bool(own)}.")
    joined = [held for term in sample.formula.terms if len(held := set(column_names(*term))) > 1]
    pairs = [two for two in combinations(names, 2) if not any(set(two) <= held for held in joined)]
    if not pairs:
        return Quiet("clear", "No pair is left out.", "The model already lets each pair of predictors interact.")
    # The sums of squares of products are fourth powers, which a float may not hold in the columns' own units.
    sizes = sample.working.qr.raw_norms / sample.working.qr.raw_norms[0]
    matrix = sample.working.centred(ALL_ROWS) / np.where(sizes > 0, sizes, 1)[:, None]
    columns = {name: matrix[[c for term in context.main_terms[name] for c in term.columns]] for name in names}
    tried = []
    for first, second in pairs:
        narrow = len(columns[first]) * len(columns[second]) <= _MOST_COLUMNS
        if narrow and not _singles_out_a_group(context.groups, np.vstack([columns[first], columns[second]])):
            products = (columns[first][:, None] * columns[second]).reshape(-1, sample.nobs)
            # A product's leverage falls on the few groups that are extreme in both, which chance can line up.
            tried += additions(context, (first, second), products, jackknife=True)
    if not tried:
        return unknown("The predictors have too many levels, or too few combinations, to try their interactions.")
    found = strongest(context, tried, ALPHA)
    if found is None and (seeming := apparent(tried, ALPHA)):
        first, second = max(seeming, key=lambda each: each.gain).about
        return within_chance(context, "No missing interaction stands out.", f"{first} and {second} seem to interact")
    if found is None:
        message = f"Adding an interaction would change little ({counted(len(tried), 'pair')} of predictors tried)."
        return nothing_seen(context, "No missing interaction stands out.", message)
    best, gain = found
    return Concern(gain, lambda: _describe(context, best.about, best.misfit))


def _singles_out_a_group(groups: np.ndarray | None, columns: np.ndarray) -> bool:
    """Whether two predictors of whole groups make a few cells, one with a lone group: its error cannot be judged."""
    if groups is None:
        return False
    firsts = np.unique(groups, return_index=True)[1]
    if not np.array_equal(columns[:, firsts[groups]], columns):
        return False
    counts = np.unique(columns[:, firsts], axis=1, return_counts=True)[1]
    return bool(2 * len(counts) <= len(firsts) and counts.min() == 1)


def _describe(context: CheckContext, names: tuple[str, ...], misfit: float) -> FindingText:
    formula, predictors = context.fit.formula, context.sample.profile.predictors
    in_order = [name for name in formula.predictors if name in names]
    first, second = sorted(in_order, key=lambda name: not isinstance(predictors[name], NumberPredictor))
    sides = ([str(term.term[0]) for term in context.main_terms[name]] for name in in_order)
    text = written(formula, [*terms_of(formula), *product(*sides)])
    trial = context.trial(formula=text)
    seen = _contrast(trial.fit, first, second) if trial else None
    what = "slope of" if isinstance(predictors[first], NumberPredictor) else "difference by"
    return FindingText(
        f"The {what} {first} depends on {second}.",
        seen
        or f"Ignoring how {first} and {second} combine misses by about "
        f"{amount(context.sample, misfit * context.sample.sigma)} a row.",
        "The model's single figure hides this, and predictions are off.",
        "Adding the interaction does not predict better, so look at each group in turn.",
        lambda: offered(context, Proposal(f"Add {' × '.join(in_order)}", "Add the interaction.", text)),
        first,
    )


def _settings(predictor: Predictor) -> list:
    if isinstance(predictor, NumberPredictor):
        return list(predictor.low_middle_high[::2])
    return [predictor.levels[code] for code in np.sort(np.argsort(-predictor.counts)[:_COMMON_LEVELS])]


def _contrast(fit: Fit, first: str, second: str) -> str | None:
    """The step in `first` that differs most surely between two settings of `second`, in the model that has both."""
    steps, places = (_settings(fit.profile.predictors[name]) for name in (first, second))
    grid = list(product(steps, places))
    rows = fit.model_rows(fit.profile.rows({first: [cell[0] for cell in grid], second: [cell[1] for cell in grid]}))
    rows[~fit.estimable(rows)] = np.nan
    cells = rows.reshape(len(steps), len(places), -1)
    options = list(product(combinations(range(len(steps)), 2), combinations(range(len(places)), 2)))
    moves = np.array([cells[b, list(where)] - cells[a, list(where)] for (a, b), where in options])
    gaps = moves[:, 0] - moves[:, 1]
    solution = fit.working.solution
    t_values = np.nan_to_num(np.abs(gaps @ solution.slopes) / np.linalg.norm(gaps @ solution.to_q, axis=1))
    if not t_values.any():
        return None
    (a, b), where = options[int(t_values.argmax())]
    sizes = moves[int(t_values.argmax())] @ solution.slopes
    here, there = (f"where {second} is {value_text(fit.table, second, places[place])}" for place in where)
    if isinstance(steps[a], float) and forms_of(fit.formula, first) == (str(Name(first)),):
        one, other = pair(*(sizes / (steps[b] - steps[a])))
        return f"The slope of {first} is {one} {here}, but {other} {there}."
    one, other = (f"a {'rise' if size > 0 else 'fall'} of {amount(fit, abs(size))}" for size in sizes)
    start, end = (value_text(fit.table, first, steps[step]) for step in (a, b))
    return f"A change in {first} from {start} to {end} goes with {one} {here}, but {other} {there}."


CHECK = Check("interaction", "Missing interaction", examine, rivals=True)
