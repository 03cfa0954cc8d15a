"""The Compare view's verdict and its table of scores."""

import math

from slopewise.explain.comparing import SEARCHED, grouping_notes, rows_note, scale_note, verdict, written_errors
from slopewise.explain.naming import titled, unit_of
from slopewise.explain.numbers import degrees_of_freedom, fixed, in_words, integer, number
from slopewise.numerals import p_value
from slopewise.state import MAX_PINS
from slopewise.stats.compare.comparison import Comparison
from slopewise.stats.compare.likelihood_ratio import LikelihoodRatio
from slopewise.stats.compare.nesting import NestedPair
from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.blocks import Block, Disclosure, Listing, Notice, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, element, explained, join, link, quiet, shortened, strong
from slopewise.views.kit.meanings import MEANINGS, term
from slopewise.views.kit.pins import adopting, own_settings, pins_of, toggled
from slopewise.views.kit.unjudged import untested_notes

MODEL_LETTERS = "ABCDEFG"
_DIFFERENCE = (
    "How much larger the cross-validated error is than the best, ± one standard error. "
    "Within one standard error, it is too close to call."
)
_F_TEST = (
    "Whether the larger model's extra terms explain more than chance would. "
    "It applies only where one model is a special case of the other."
)
_LIKELIHOOD_RATIO = "Twice what the larger model adds to the log-likelihood, with both fitted by maximum likelihood."
_RATIO_CAUTION = (
    "The p-value is too large for a random term, since a variance cannot be negative. "
    "For a predictor it is too small where the groups are few: go by the F test in the Fit view."
)
_LONGEST_FORMULA = 160


def cv_heading(fit: Fit, fold_count: int) -> tuple[str, str]:
    """The title of the cross-validated RMSE, and its meaning."""
    return titled("CV error", unit_of(fit.table, fit.response_transform.own)), (
        "The root mean square of the misses on rows that the model was not fitted to, "
        f"over {in_words(fold_count)} folds, in the response's own units. "
        "Large misses count most. Lower is better."
    )


def scores_blocks(context: Context, comparison: Comparison) -> list[Block]:
    headline, reason = verdict(comparison, [f"model {name}" for name in MODEL_LETTERS])
    headings = {
        "r_squared": term("R²"),
        "adj_r_squared": term("adjusted R²"),
        "sigma": explained("sigma", MEANINGS["residual std. error"]),
        "aic": term("AIC"),
        "bic": term("BIC"),
        "cv_rmse": explained(*cv_heading(comparison.entries[0].fit, comparison.fold_count)),
    }
    header = ["Model", *(headings[key] for key in comparison.score_keys), explained("above the best", _DIFFERENCE), ""]
    rows = [_row(context, comparison, place, error) for place, error in enumerate(written_errors(comparison))]
    tones = {} if comparison.preferred is None else {comparison.preferred: "best"}
    blocks: list[Block] = [
        Text(join(strong(headline[:1].upper() + headline[1:]), " ", reason), "verdict"),
        Listing(header, rows, tones=tones, id="scores"),
    ]
    if note := rows_note(comparison):
        blocks.append(Notice(note))
    if any(entry.fit.searched for entry in comparison.entries):
        blocks.append(Notice(SEARCHED, "concern"))
    names_by_reason: dict[str, list[str]] = {}
    for name, entry in zip(MODEL_LETTERS, comparison.entries, strict=False):
        for reason in dict.fromkeys(why for key, why in entry.unfair.items() if key in comparison.score_keys):
            names_by_reason.setdefault(reason, []).append(name)
    reasons = [f"{', '.join(names)}: {reason}" for reason, names in names_by_reason.items()]
    if notes := " ".join(filter(None, [*reasons, scale_note(comparison), *grouping_notes(comparison)])):
        blocks.append(Text(notes, "quiet"))
    tests = [*_f_tests(comparison), *_likelihood_ratios(comparison)]
    untested = Text("There is no F test, because none of these models is a special case of another.", "quiet")
    return [*blocks, *(tests or [untested])]


def _row(context: Context, comparison: Comparison, place: int, cv_error: str) -> list[str]:
    entry, ranked = comparison.entries[place], comparison.contenders("cv_rmse")
    scores, formula = entry.scores, entry.fit.model.formula
    written: dict[str, str] = {key: fixed(scores[key], 3 if "r_squared" in key else 1) for key in comparison.score_keys}
    written |= {"sigma": number(scores["sigma"]), "cv_rmse": cv_error}
    cells = [
        quiet(explained(text, entry.unfair[key]))
        if key in entry.unfair
        else strong(text)
        if comparison.contenders(key)[:1] == [place]
        else text
        for key, text in written.items()
    ]
    difference = ""
    if place in ranked[1:]:
        excess, std_error = comparison.difference(place, ranked[0])
        # Two figures of the standard error, unless that is tiny beside the difference or the error itself.
        decimals = 1 - math.floor(math.log10(max(std_error, excess / 100, 1e-6 * scores["cv_rmse"]) or 1))
        decimals, needs_no_exponent = min(max(decimals, 0), 12), 1e-10 < excess + std_error < 1e12
        both = (fixed(value, decimals) if needs_no_exponent else number(value, 2) for value in (excess, std_error))
        difference = join(*both, between=" ± ")
    model, pins = entry.fit.model, context.state.pins
    actions = [quiet("current") if model.pin == context.model.pin else link("Use", context.href(adopting(model)))]
    if (pinned := pins_of(model, pins, context.model)) or len(pins) < MAX_PINS:
        actions.append(link("Unpin" if pinned else "Pin", context.href(pin=toggled(model, pins, context.model))))
    shown = shortened(formula, _LONGEST_FORMULA)
    name = join(element("span", MODEL_LETTERS[place], class_=f"model-name model-{place}"), code(shown))
    if own := own_settings(model, [other.fit.model for other in comparison.entries]):
        name = join(name, " ", quiet(own))
    return [name, *cells, difference, join(*actions, between=" · ")]


def _pair_name(pair: NestedPair) -> str:
    return f"{MODEL_LETTERS[pair.smaller]} inside {MODEL_LETTERS[pair.larger]}"


def _likelihood_ratios(comparison: Comparison) -> list[Block]:
    rows = [
        [_pair_name(pair), integer(pair.test.df), number(pair.test.statistic), p_value(pair.test.p_value)]
        for pair in comparison.nested
        if isinstance(pair.test, LikelihoodRatio)
    ]
    header = ["Nested pair", "Degrees of freedom", explained("χ²", _LIKELIHOOD_RATIO), "p"]
    listing = Listing(header, rows, id="likelihood-ratios")
    return [Disclosure("Likelihood-ratio tests for nested models", [listing, Text(_RATIO_CAUTION, "quiet")])] * bool(
        rows
    )


def _f_tests(comparison: Comparison) -> list[Block]:
    tests = {_pair_name(pair): pair.test for pair in comparison.nested if not isinstance(pair.test, LikelihoodRatio)}
    rows = [
        [
            name,
            join(*map(degrees_of_freedom, (test.df, test.df_denominator)), between=" and "),
            number(test.statistic),
            p_value(test.p_value),
        ]
        for name, test in tests.items()
    ]
    if not rows:
        return []
    larger_models = (comparison.entries[pair.larger].fit.model for pair in comparison.nested)
    robust_kinds = sorted({model.covariance.name for model in larger_models if model.covariance.adjective})
    mixed = " where the larger model has it" * (
        len({entry.fit.model.covariance.name for entry in comparison.entries}) > 1
    )
    robust = f" (Wald, with {' or '.join(robust_kinds)}{mixed})" if robust_kinds else ""
    notes = untested_notes({name: test.why_untested for name, test in tests.items()})
    listing = Listing(["Nested pair", "Degrees of freedom", explained("F", _F_TEST), "p"], rows, id="f-tests")
    return [Disclosure(f"F tests for nested models{robust}", [listing, *notes])]
