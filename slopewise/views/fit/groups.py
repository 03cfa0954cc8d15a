"""The cards of a mixed model's groups: how much they differ, and each one's effect."""

import math

from slopewise.counting import listed
from slopewise.explain.groups import effect_called, group_called, share_text
from slopewise.explain.naming import residual_unit, titled
from slopewise.explain.numbers import fixed, integer, number
from slopewise.figures.group_effects import MOST_DRAWN, caterpillar
from slopewise.stats.model.design import INTERCEPT
from slopewise.tables.values import Category
from slopewise.views.kit.blocks import Block, Card, Chart, Group, Listing, Stat, Stats, Text
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code
from slopewise.views.kit.meanings import MEANINGS, term

_PLOTS_A_PAGE = 2
_MOST_ROOM_FOR_NAMES = 70
"""In pixels. More would leave too little of a short chart."""


def group_cards(context: Context) -> list[Card]:
    return [_variances_card(context), _effects_card(context)] if context.fit.formula.random else []


def _variances_card(context: Context) -> Card:
    fit, table = context.fit, context.fit.variances()
    counts = {factor.grouping.name: factor.grouping.count for factor in fit.frame.random}
    correlated = bool(table.correlation.notna().any())
    rows = []
    for row in table.itertuples():
        is_first = not math.isnan(row.share)
        name = group_called(fit, str(row.group)) if row.term else "Residual"
        cells = [name * is_first, code(row.term) if row.term else "", number(row.std_dev), number(row.variance)]
        cells += ["" if math.isnan(row.correlation) else fixed(row.correlation, 2)] * correlated
        rows.append([*cells, share_text(row.share) if is_first else ""])
    header = ["Between", "Effect", *map(term, ("Std. dev.", "Variance", *["Corr."] * correlated, "Share"))]
    label = fit.statistic_labels["share_between"]
    stats = [Stat(label, share_text(fit.share_between), MEANINGS[label], id="share-between")]
    stats += [Stat(f"{group_called(fit, name)} groups", integer(count)) for name, count in counts.items()]
    blocks: list[Block] = [Stats(stats), Listing(header, rows, text_columns=2, id="variances")]
    sloped = {node: value for factor in fit.frame.random for node, value in factor.values.items()}
    if sloped:
        origin = [f"{n} = {v.levels[0] if isinstance(v, Category) else 0}" for n, v in sloped.items()]
        at = f"The intercepts are at {listed(origin)}. " * (INTERCEPT in set(table.term))
        blocks.append(Text(f"{at}The share is an average over the rows.", "quiet"))
    if fit.model.weights:
        blocks.append(
            Text("The residual's spread is for a row of weight 1. The shares allow for the weights.", "quiet")
        )
    return Card("How the groups differ", blocks, "What the predictors leave unexplained", 7, id="groups-differ")


def _effects_card(context: Context) -> Card:
    fit = context.fit
    every = list(fit.group_effects().groupby(["group", "term"], sort=False))
    shown, paging = context.page("effects-from", "Effects", every, _PLOTS_A_PAGE)
    charts: list[Block] = []
    for place, ((label, name), effects) in enumerate(shown):
        group = group_called(fit, str(label))
        called = effect_called(fit, str(label), str(name))
        title = titled(called[0].upper() + called[1:], residual_unit(fit) * (name == INTERCEPT))
        alt = f"{title} of each {group}, less the average, with its 95% interval"
        plot = caterpillar(effects, group, title)
        has_long_names = plot["layout"]["margin"]["b"] > _MOST_ROOM_FOR_NAMES
        charts.append(Chart(f"group-effects-{place}", plot, alt, "tall" if has_long_names else "short"))
    notes = ["Each is a departure from the average group. The less a group’s own rows say, the nearer to 0 it is held."]
    if any(len(effects) > MOST_DRAWN for _, effects in shown):
        notes.append(f"{MOST_DRAWN:,} groups are drawn, evenly spaced in that order. Export has them all.")
    blocks: list[Block] = [Group("columns", charts), Text(" ".join(notes), "quiet")]
    blocks += [Group("toolbar", paging)] if paging else []
    return Card("Each group's effect", blocks, "Bars: 95% intervals", 12, id="group-effects")
