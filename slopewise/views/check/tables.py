"""The Check view's tables."""

import numpy as np

from slopewise.checks.collinearity import WIDEST
from slopewise.checks.core.groups import groups_text
from slopewise.checks.core.series import times_of
from slopewise.checks.core.wording import distinct_names
from slopewise.checks.dependence import order_column
from slopewise.checks.influence import SMALLEST_COOKS
from slopewise.explain.numbers import NA, alike, fixed, integer, number
from slopewise.figures.cloud import largest
from slopewise.numerals import p_value
from slopewise.stats.diagnostics.collinearity import inflations
from slopewise.stats.diagnostics.formal_tests import formal_tests
from slopewise.views.kit.blocks import Block, Card, Disclosure, Listing, Text, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.findings import named_order
from slopewise.views.kit.inline import code, explained, join, link, quiet, strong
from slopewise.views.kit.unjudged import untested_notes

_INFLUENTIAL_ROWS = 6
_MOST_COEFFICIENTS = 4
_MEANINGS = {
    "Std. residual": "The row's residual, in its own standard errors. About 1 in 20 lies beyond 2.",
    "Leverage": "How unusual the row's predictors are, from 0 to 1. At 1 the model has to pass through it.",
    "Cook's distance": "How far all the fitted values move when the row is left out. Above 1 is large.",
    "Sum of squares": "What the term explains beyond all the terms that do not contain it.",
    "Denominator df": "How much evidence the groups give about this term's error. Fewer widen its interval.",
    "F": "What the term explains, against what chance would give. Near 1 is no more than chance.",
    "p": "How often chance alone would give a statistic this extreme. It measures evidence, not size.",
    "GVIF": "How much overlap with the other terms inflates this term's variance. For one column it is the VIF.",
    "GVIF^(1/2df)": "How many times wider the overlap makes the term's intervals. Terms of any df compare on it.",
    "Net of centring": "GVIF^(1/2df) without the overlap between a predictor and its own powers and products, "
    "which depends only on where zero is, or with the groups' own means. "
    "The check judges this one, and above 3.2 is a concern.",
}


def _explained_headers(*names: str) -> list[str]:
    return [explained(name, _MEANINGS[name]) if name in _MEANINGS else name for name in names]


@card_with_id("influence")
def influence_card(context: Context) -> Card:
    fit = context.fit
    # A row of leverage 1 has no Cook's distance, and more influence than any that has.
    cooks = fit.cooks_distances
    influential = largest(np.where(fit.leverage == 1, np.inf, cooks), _INFLUENTIAL_ROWS)
    with np.errstate(all="ignore"):
        deletions = [fit.influence_of(influential[[i]]) for i in range(len(influential))]
        std_errors = fit.classical_errors
        # (rank,): each coefficient's largest |DFBETA| among these rows, in the full fit's classical standard errors.
        largest_shifts = np.max([np.abs(deletion.changes) for deletion in deletions], axis=0) / std_errors
    shown = np.sort(np.argsort(-largest_shifts, kind="stable")[:_MOST_COEFFICIENTS])
    estimates, positions = fit.coefficients, fit.frame.positions[influential]

    def after_deletion(j: int, change: float) -> str:
        text = alike([estimates[j], estimates[j] + change], std_errors[j])[1]
        return strong(text, " (changes sign)") if np.sign(estimates[j]) * (estimates[j] + change) < 0 else text

    rows: list[list[str]] = [
        [
            "As fitted" if fit.model.exclude else "With every row",
            "",
            "",
            "",
            *(after_deletion(j, 0) for j in shown),
            "",
        ]
    ]
    for row, position, name, deletion in zip(
        influential, positions, distinct_names(fit, influential), deletions, strict=True
    ):
        inestimable = deletion.loses_a_coefficient
        without = context.href_to_model({"exclude": (*fit.model.exclude, int(position))})
        rows.append(
            [
                link(name, context.href(mark=context.row_ids([position]))),
                fixed(fit.std_residuals[row], 2),
                number(fit.leverage[row], 2),
                number(cooks[row], 2),
                *(NA if inestimable else after_deletion(j, deletion.changes[j]) for j in shown),
                quiet("Sets a coefficient alone") if inestimable else link("Leave out", without),
            ]
        )
    names = (code(fit.design.names[fit.estimated[j]]) for j in shown)
    header = [*_explained_headers("Row", "Std. residual", "Leverage", "Cook's distance"), *names, quiet("Compare")]
    tones = {0: "quiet"} | {i: "concern" for i, row in enumerate(influential, 1) if not cooks[row] < SMALLEST_COOKS}
    hint = (
        f"With the coefficients{' that move most,' * (len(shown) < len(estimates))} as they would be without each row"
    )
    return Card("The most influential rows", [Listing(header, rows, tones=tones, id="influential")], hint)


@card_with_id("anova")
def anova_card(context: Context) -> Card:
    fit, robust = context.fit, context.model.covariance.adjective
    tests = context.remember("type II tests", lambda: fit.term_tests(), size=0)
    # Where errors allow for groups, each term has a denominator of its own, and no sums of squares lie behind F.
    grouped = bool(fit.formula.random) or fit.model.covariance.allows_grouping
    rows = [
        [
            code(label),
            integer(test.df),
            number(test.df_denominator) if grouped else number(test.sum_sq, 4),
            number(test.statistic),
            p_value(test.p_value),
        ]
        for label, test in tests.items()
    ]
    tones = {len(rows): "quiet"}
    if not grouped:
        rows.append(["Residuals", integer(fit.df_residual), number(fit.deviance, 4), "", ""])
    header = _explained_headers("Term", "df", "Denominator df" if grouped else "Sum of squares", "F", "p")
    if context.state.searched:
        header[-1] = join(header[-1], " (optimistic)")
    hint = "Each term after the others" + (f", by Wald tests with {fit.model.covariance.name} errors" if robust else "")
    notes = untested_notes({label: test.why_untested for label, test in tests.items()})
    return Card("Type II ANOVA", [Listing(header, rows, tones=tones, id="anova"), *notes], hint, 6)


@card_with_id("inflation")
def inflation_card(context: Context) -> Card:
    gvifs = context.remember("inflations", lambda: inflations(context.fit), size=0)
    if len(gvifs) < 2:
        return Card("Collinearity", [Text("Overlap needs two terms.", "quiet")], width=6)
    rows = [
        [code(each.term.label), integer(each.df), *map(number, (each.gvif, each.error_factor, each.net_error_factor))]
        for each in gvifs
    ]
    tones = {place: "concern" for place, each in enumerate(gvifs) if each.net_error_factor >= WIDEST}
    listing = Listing(
        _explained_headers("Term", "df", "GVIF", "GVIF^(1/2df)", "Net of centring"), rows, tones=tones, id="gvif"
    )
    return Card("Collinearity", [listing], "Look for values well above 1 in the last column", 6)


@card_with_id("formal_tests")
def formal_tests_card(context: Context) -> Card:
    fit = context.fit
    if fit.formula.random:
        reason = "The classical tests take the rows as independent, so they do not apply to a mixed model."
        return Card("", [Disclosure("Formal tests", [Text(reason, "quiet")])])
    order = order_column(fit, named_order(context))
    tests = context.remember(("formal", order), lambda: formal_tests(fit, times_of(fit, order) if order else None), 0)
    rows = [
        [
            test.name,
            test.against,
            number(test.statistic, 4),
            join(*map(integer, test.df), between=" and "),
            "" if np.isnan(test.p_value) else p_value(test.p_value),
        ]
        for test in tests
    ]
    caution = (
        "These decide nothing here. With many rows they reject departures too small to matter, "
        "with few they miss large ones, and one fault often trips several."
    )
    if fit.frame.grouping:
        caution += f" They take the rows as independent, so with {groups_text(fit)} their p may be far too small."
    blocks: list[Block] = [
        Text(caution if rows else "Too few rows are left over from the fit for any test.", "quiet"),
        *([Listing(_explained_headers("Test", "Looks for", "Statistic", "df", "p"), rows, id="formal")] * bool(rows)),
    ]
    return Card("", [Disclosure("Formal tests", blocks)])
