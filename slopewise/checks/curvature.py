"""Does the response bend away from the shape that the model gives each predictor?"""

from dataclasses import replace

import numpy as np

from slopewise.checks.core.additions import Addition, additions, apparent, standardised, strongest
from slopewise.checks.core.box_cox import response_proposals, smallest
from slopewise.checks.core.context import CheckContext
from slopewise.checks.core.finding import Fix
from slopewise.checks.core.fixes import Proposal, eases, held_out_error, offered, penalised_log_lik
from slopewise.checks.core.groups import within_chance
from slopewise.checks.core.verdict import Check, Concern, FindingText, Verdict, nothing_seen, unknown
from slopewise.checks.core.wording import amount, stretch
from slopewise.counting import listed_briefly
from slopewise.formula.editing import forms_of, reshaped
from slopewise.formula.tree import Name, column_names
from slopewise.tables.values import Category, Numbers

ALPHA = 0.01
_HIGHEST_DEGREE = 8
_ROWS_FOR_WAVES = 60


def examine(context: CheckContext) -> Verdict:
    sample = context.sample
    along = _numeric_predictors(context)
    tried = [addition for name, values in along.items() for addition in _bends(context, name, values)]
    if not tried:
        return unknown("No numeric predictor has enough different values to show a bend.")
    names = list(dict.fromkeys(addition.about[0] for addition in tried))
    if len(sample.formula.predictors) > 1:
        # A bend in a named predictor is the more useful finding, so it wins a near tie.
        overall = additions(context, (), standardised(sample.fitted)[None] ** 2)
        tried += [replace(addition, gain=0.9 * addition.gain - 1) for addition in overall]
    found = strongest(context, tried, ALPHA)
    if found is None and (seeming := apparent(tried, ALPHA)):
        about = listed_briefly(max(seeming, key=lambda each: each.gain).about or ["the fitted values"])
        return within_chance(context, "No bend stands out.", f"The residuals seem to bend along {about}")
    if found is None:
        return nothing_seen(
            context, "No bend stands out.", f"The residuals show no sizeable curve along {listed_briefly(names)}."
        )
    best, gain = found
    likeliest = max((addition for addition in tried if addition.about), key=lambda other: other.gain / other.df)
    return Concern(gain, lambda: _describe(context, best, gain, likeliest))


def _numeric_predictors(context: CheckContext) -> dict[str, np.ndarray]:
    """Each numeric column, on the scale of the model's first variable that is made from it."""
    frame = context.sample.frame
    found: dict[str, np.ndarray] = {}
    for variable in context.sample.formula.variables:
        names, value = column_names(variable), frame.values[variable]
        if len(names) == 1 and not isinstance(value, Category) and isinstance(frame.column(names[0]), Numbers):
            found.setdefault(names[0], np.atleast_2d(value.values)[0])
    return found


def _raw(context: CheckContext, name: str) -> np.ndarray:
    column = context.sample.frame.column(name)
    assert isinstance(column, Numbers)
    return column.values


def _degree(context: CheckContext, name: str) -> int:
    return max(1, sum(len(term.columns) for term in context.main_terms.get(name, ())))


def _bends(context: CheckContext, name: str, values: np.ndarray) -> list[Addition]:
    """The next power, the next two, the next four where rows allow, and the log."""
    degree, unit = _degree(context, name), standardised(values)
    sizes = (1, 2, 4) if context.sample.df_residual >= _ROWS_FOR_WAVES else (1, 2)
    powers = np.polynomial.chebyshev.chebvander(unit, degree + sizes[-1]).T[2:]
    found = additions(context, (name,), powers, sizes)
    raw = _raw(context, name)
    # Over a narrow range the log is just the square again.
    if found and degree == 1 and 0 < 5 * raw.min() < raw.max():
        found += additions(context, (name,), standardised(np.log(raw))[None])
    return found


def _describe(context: CheckContext, best: Addition, gain: float, likeliest: Addition) -> FindingText:
    sample, name = context.sample, best.about[0] if best.about else None
    values = _raw(context, name) if name else sample.fitted
    low, high, miss = _worst_stretch(context, values)
    return FindingText(
        f"The relationship with {name} bends." if name else "The residuals bend along the fitted values.",
        f"Where {stretch(sample, name, low, high)}, the model predicts {amount(sample, abs(miss))} too "
        f"{'low' if miss > 0 else 'high'} on average.",
        "Slopes and predictions are off.",
        "No simple curve helps: look for a missing predictor, or fit a narrower range.",
        lambda: _fixes(context, name or likeliest.about[0], best, gain),
        name,
    )


def _worst_stretch(context: CheckContext, values: np.ndarray) -> tuple[float, float, float]:
    """Of up to ten equal shares of the rows, the range and mean residual of the one that the model misses most."""
    sample, weights = context.sample, context.root_weights**2
    shares = np.linspace(0, 1, np.clip(sample.nobs // 5, 4, 10) + 1)[1:-1]
    bins = np.searchsorted(np.unique(np.quantile(values, shares)), values)
    residuals, units = context.residuals_along(values[None])
    misses = residuals / context.root_weights if units < sample.nobs else context.fit.residuals[context.sample_rows]
    totals, counts = np.bincount(bins, misses * weights), np.bincount(bins, weights)
    worst = int(np.nanargmax(totals**2 / counts))
    inside = values[bins == worst]
    return float(inside.min()), float(inside.max()), float(totals[worst] / counts[worst])


def _fixes(context: CheckContext, name: str, best: Addition, gain: float) -> list[Fix]:
    """The best shape for the predictor of each kind (a transform, a polynomial) and the best scale for the response."""
    rescaled = [proposal for proposal in response_proposals(context) if eases(context, proposal, examine, gain)]
    kinds = [_transforms(context, name), _polynomials(context, name, best.df), rescaled]
    now = penalised_log_lik(context.sample)
    gains = {
        p: penalised_log_lik(t.fit) - now for kind in kinds for p in kind if (t := context.trial(formula=p.formula))
    }
    # A log is the easiest of the transforms to read, so it wins a near tie.
    gains |= {p: gained + max(1, gained / 20) for p, gained in gains.items() if p.label == f"Log {name}" and gained > 0}
    # High degrees swing wildly beyond the data, so the lowest that does most of the work is enough.
    most = max((gains.get(proposal, 0) for proposal in kinds[1]), default=0)
    kinds[1] = [proposal for proposal in kinds[1] if gains.get(proposal, 0) >= 0.7 * most][:1]
    winners = [max(tried, key=gains.__getitem__) for kind in kinds if (tried := [p for p in kind if p in gains])]
    needed = max(0, (best.gain - best.df * np.log(context.sample.nobs) / 2) / 3)
    finalists = sorted((p for p in winners if gains[p] > needed), key=lambda proposal: -gains[proposal])
    fixes: list[Fix] = []
    for proposal in finalists:
        fixes += offered(context, replace(proposal, allowance=1)) if len(fixes) < 2 else []
    # A new scale also gains from evening the scatter, so it leads only if it predicts better as well.
    if len(fixes) == 2 and fixes[0].label in {proposal.label for proposal in rescaled}:
        fixes.sort(key=lambda fix: held_out_error(trial.fit) if (trial := context.trial(**fix.changes)) else np.inf)
    return fixes


def _transforms(context: CheckContext, name: str) -> list[Proposal]:
    x, formula, lowest = Name(name), context.fit.formula, smallest(context, name)
    options = [
        (True, f"{x}", f"Use {name} itself", f"Use {name} untransformed."),
        (lowest > 0, f"log({x})", f"Log {name}", f"Take the log of {name}."),
        (lowest >= 0, f"sqrt({x})", f"Use √{name}", f"Take the square root of {name}."),
        (lowest > 0, f"I(1/{x})", f"Use 1/{name}", f"Use the reciprocal of {name}."),
    ]
    return [
        Proposal(label, advice, reshaped(formula, {name: [form]}))
        for possible, form, label, advice in options
        if possible and (form,) != forms_of(formula, name)
    ]


def _polynomials(context: CheckContext, name: str, more: int) -> list[Proposal]:
    x, formula, degree = Name(name), context.fit.formula, _degree(context, name)
    (form, *_) = forms_of(formula, name)
    proposals = []
    for power in range(degree + 1, min(degree + more, _HIGHEST_DEGREE) + 1):
        if power == 2 and context.fit.table.kind(name) == "number":
            square = reshaped(formula, {name: [f"{x}", f"I({x}^2)"]})
            label = f"Add {name}²" if form == str(x) else f"Use {name} and {name}²"
            proposals.append(Proposal(label, f"Add the square of {name}.", square))
        else:
            curve = reshaped(formula, {name: [f"poly({x}, {power})"]})
            proposals.append(
                Proposal(f"Fit degree {power} in {name}", f"Fit a curve of degree {power} in {name}.", curve)
            )
    if degree == 1 and form.startswith(("log", "sqrt", "cbrt")) and form != str(x):
        square = reshaped(formula, {name: [form, f"I({form}^2)"]})
        proposals.append(Proposal(f"Add {form}²", f"Add the square of {form}.", square))
    return proposals


CHECK = Check("curvature", "Curvature", examine, rivals=True)
