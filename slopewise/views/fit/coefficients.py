"""The model in numbers: its coefficients, its statistics and its equation."""

import math

from slopewise.counting import listed
from slopewise.explain.equation import equations
from slopewise.explain.groups import share_text
from slopewise.explain.naming import residual_unit
from slopewise.explain.numbers import NA, alike, degrees_of_freedom, fixed, number, p_clause, with_unit
from slopewise.numerals import p_value
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.scores import why_no_criteria
from slopewise.stats.model.summary import coefficient_notes, residual_quartiles
from slopewise.views.kit.blocks import Block, Card, Group, Listing, Notice, Stat, Stats, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, interval, join, quiet, strong
from slopewise.views.kit.meanings import MEANINGS, term

_ROWS_IN_SIGHT = 15
_MOST_EQUATIONS, _SAMPLE_EQUATIONS = 8, 3


def coefficient_listing(context: Context) -> Listing:
    columns, rows = context.fit.coefficient_columns(), []
    for name, estimate, std_error, t, p, low, high, *df in zip(*columns.values(), strict=True):
        blanks = [""] * (2 + len(df))
        if math.isnan(estimate):
            rows.append([code(name), NA, "", quiet("redundant"), *blanks])
        elif context.fit.exact:
            rows.append([code(name), number(round(estimate, 12), 6), *[NA] * (4 + len(df))])
        elif math.isnan(std_error):
            rows.append([code(name), number(estimate), NA, quiet("rests on one group"), *blanks])
        else:
            shown = alike([estimate, std_error, low, high], std_error)
            test = [*map(degrees_of_freedom, df), fixed(t, 1), p_value(p)]
            rows.append([code(name), shown[0], shown[1], interval(*shown[2:]), *test])
    header = ["Term", *map(term, ("Estimate", "Std. error", "95% interval", *["df"] * ("df" in columns), "t", "p"))]
    if context.state.searched:
        header[-1] = join(header[-1], " (optimistic)")
    return Listing(header, rows, id="coefficients")


def coefficients_card(context: Context, width: int = 8) -> Card:
    blocks: list[Block] = [coefficient_listing(context)]
    if context.state.searched:
        warning = "A search chose this model from the same rows, so its p-values and intervals are optimistic."
        blocks.append(Notice(warning, "concern"))
    blocks += [Text(note, "quiet") for note in coefficient_notes(context.fit)]
    if dates := [p.name for p in context.fit.profile.numbers if p.column.kind == "date"]:
        blocks.append(Text(f"Dates ({listed(dates)}) count in days since 1 January 1970.", "quiet"))
    kind = context.model.covariance.adjective
    hint = f"With {kind} standard errors" if kind else ""
    if (count := len(context.fit.design.columns)) > _ROWS_IN_SIGHT:
        hint = ". ".join(filter(None, (f"{count:,} in all", hint)))
    return Card("Coefficients", blocks, hint, width, id="estimates")


def statistics_card(context: Context, width: int = 4) -> Card:
    fit, glance = context.fit, context.fit.glance()
    has_residuals = not fit.exact
    written: dict[str, str] = {key: fixed(glance[key], 3) for key in glance if key.endswith("r_squared")}
    written["share_between"] = share_text(fit.share_between)
    written["sigma"] = with_unit(number(fit.sigma), residual_unit(fit)) if has_residuals else NA
    stats = [
        Stat(label, written.get(key) or number(glance[key]), MEANINGS[label])
        for key, label in fit.statistic_labels.items()
    ]
    blocks: list[Block] = [Stats([*stats, *_criteria(fit)])]
    if has_residuals and glance["df"]:
        blocks.append(Text(_overall_test(fit), "quiet"))
    if has_residuals:
        quartiles = alike(residual_quartiles(fit), fit.sigma / 10)
        header = [term("Residual quartiles"), "Min", "1Q", "Median", "3Q", "Max"]
        quartile_blocks: list[Block] = [Text(header[0], "subhead"), Listing(header[1:], [quartiles])]
        blocks = [Group("columns", [Group("stack", blocks), Group("stack", quartile_blocks)])]
    return Card("The model as a whole", blocks, width=width, id="statistics")


def _overall_test(fit: Fit) -> str:
    test = fit.overall_test()
    if test.why_untested:
        return f"There is no F test, because {test.why_untested}."
    degrees = f"{test.df:,} and {degrees_of_freedom(test.df_denominator)} degrees of freedom"
    return f"F is on {degrees}, {p_clause(test.p_value)}."


def _criteria(fit: Fit) -> list[Stat]:
    """AIC and BIC on the response's own scale, which differ from R's by the Jacobian of a transform."""
    scale_note = f"Here that is {fit.response_transform.own}, while R gives it for {fit.formula.response}."
    note = why_no_criteria(fit) or scale_note * fit.response_transform.transformed
    note += " For a mixed model it is from a fit by maximum likelihood, not REML." * bool(fit.formula.random)
    named = {key.upper(): value for key, value in fit.criteria().items()}
    return [Stat(name, fixed(value, 1), f"{MEANINGS[name]} {note}".strip()) for name, value in named.items()]


def equation_card(context: Context, width: int = 8) -> Card:
    found, more = equations(context.fit, _MOST_EQUATIONS)
    found = found[:_SAMPLE_EQUATIONS] if more else found
    grouped = bool(found[0].group)
    rows = [[strong(equation.group), code(equation.text)][not grouped :] for equation in found]
    blocks: list[Block] = [Listing([], rows, id="equations")]
    if more:
        blocks.append(Text(f"These are the first {len(found)} equations. The coefficients give the rest.", "quiet"))
    # Once rows are grouped, a "group" is one of theirs.
    hint = f"One for each {'category' if context.fit.frame.grouping else 'group'}" if grouped else ""
    if context.fit.formula.random:
        hint = "For the population. Each group adds its own effects"
    return Card("Fitted equation", blocks, hint, width, id="equation")
