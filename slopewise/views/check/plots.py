"""The Check view's plots."""

import numpy as np

from slopewise.counting import counted
from slopewise.explain.groups import group_called
from slopewise.explain.numbers import percent
from slopewise.figures.diagnostics import (
    MOST_TICKS,
    added_variable_plot,
    leverage_plot,
    partial_residuals,
    residuals_by,
    scale_location,
)
from slopewise.figures.effect_quantiles import effect_quantiles
from slopewise.figures.theme import Figure
from slopewise.formula.editing import terms_of, written
from slopewise.formula.tree import Name, column_names
from slopewise.stats.diagnostics.added_variable import unused_columns
from slopewise.stats.diagnostics.unusual_groups import standardised_effects
from slopewise.stats.model.profile import CategoryPredictor
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Chart, Group, Text, card_with_id
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element, join, strong
from slopewise.views.kit.scene import chosen_scene, legend

_MOST_UNUSED = 3


def panel(key: str, title: str, hint: str, figure: Figure, *below: Block) -> Group:
    heading = Text(join(strong(title), element("span", hint, class_="hint"), between=" "))
    return Group("panel", [heading, Chart(key, figure, title), *below])


def overall_card(context: Context) -> Card:
    fit, rows = context.fit, context.rows
    if fit.exact:
        reason = "The model passes through every row, so there are no residuals to draw."
        return Card("Residuals", [Text(reason)], width=5)
    scene, _ = chosen_scene(context)
    notes = []
    if unit_leverage_count := int(np.count_nonzero(fit.leverage == 1)):
        notes.append(f"Scale-location leaves out {counted(unit_leverage_count, 'row')} of leverage 1.")
    if fit.formula.random:
        notes.append("No contours of Cook's distance: in a mixed model, these two axes do not settle it.")
    leverage = leverage_plot(fit, rows, scene.groups)
    has_cooks_contours = any(trace.get("line", {}).get("dash") == "dot" for trace in leverage["data"])
    leverage_hint = (
        "Look for points beyond the dotted Cook's distances"
        if has_cooks_contours
        else "Look for a lone point far right"
    )
    blocks: list[Block] = [
        panel("scale-location", "Scale-location", "Look for a rise or a fall", scale_location(fit, rows, scene.groups)),
        panel("leverage", "Leverage", leverage_hint, leverage),
        *([legend(scene)] if scene.groups else []),
        *([Text(" ".join(notes), "quiet")] if notes else []),
    ]
    return Card("", blocks, width=5, id="spread-and-leverage")


@card_with_id("effect_quantiles")
def effects_card(context: Context) -> Card:
    title = "The groups' effects"
    found = context.remember("standardised effects", lambda: standardised_effects(context.fit), size=0)
    if not found:
        return Card(title, [Text("The groups are too few, or differ too little, to draw.", "quiet")])
    panels = [
        panel(
            f"effects-{place}", each.term, f"by {group_called(context.fit, each.grouping.name)}", effect_quantiles(each)
        )
        for place, each in enumerate(found)
    ]
    hint = "A point a group. Look for a lone one far outside the band, or for a bend"
    return Card(title, [Group("columns", panels)], hint, id="effect-quantiles")


@card_with_id("predictor")
def predictor_card(context: Context) -> Card:
    fit, rows = context.fit, context.rows
    picker = context.dropdown("predictor", "Predictor", fit.formula.predictors)
    name = picker.value
    predictor = fit.profile.predictors[name]
    column = predictor.category if isinstance(predictor, CategoryPredictor) else predictor.column
    panels = [
        panel("by-predictor", "Residuals", "Look for a curve or a funnel", residuals_by(fit, rows, name, column)),
        panel("partial", "Partial residuals", "Look for a bend", partial_residuals(fit, rows, name)),
    ]
    tools: list[Block] = [picker] if len(picker.options) > 1 else []
    own_columns = {j for term in fit.design.terms if name in column_names(*term.term) for j in term.columns}
    # j counts the model matrix's columns. An index counts the estimated coefficients, and so skips aliased columns.
    index_by_name = {fit.design.names[j]: index for index, j in enumerate(fit.estimated.tolist()) if j in own_columns}
    if index_by_name:
        coefficient = context.dropdown("coefficient", "Coefficient", list(index_by_name))
        figure = added_variable_plot(fit, rows, index_by_name[coefficient.value])
        panels.append(panel("added", "Added variable", "Look for lone points", figure))
        tools += [coefficient] if len(index_by_name) > 1 else []
    held = ", with the other predictors held at typical values" * (len(picker.options) > 1)
    hint = f"Blue is the model{held}. {'Dark' if fit.formula.random else 'Other'} lines follow the points"
    if context.state.present:
        # A second line of it would leave the plots too little of a slide.
        hint = f"Blue is the model{', with the rest held typical' * bool(held)}"
    toolbar = [Group("toolbar", tools)] if tools else []
    return Card("One predictor at a time", [Group("columns", panels)], hint, tools=toolbar, id="by-predictor")


@card_with_id("unused")
def unused_card(context: Context) -> Card:
    fit, title = context.fit, "Columns that are not in the model"
    unused = context.remember("unused columns", lambda: unused_columns(fit), size=0)
    # The finding on grouping draws the groups, and an id is no predictor to add.
    variance_shares = {name: share for name, share in unused.items() if name != fit.model.cluster}
    if not variance_shares:
        return Card(title, [Text("The model uses every column that varies in these rows.", "quiet")], id="unused")
    # Many levels make a poor first picture, and a poor predictor.
    names = sorted(variance_shares, key=lambda name: len(getattr(fit.table.column(name), "levels", ())) > MOST_TICKS)
    picker = context.dropdown("unused", "Show", names)
    panels = []
    for place, name in enumerate(list(dict.fromkeys([picker.value, *names]))[:_MOST_UNUSED]):
        with_column = written(fit.formula, [*terms_of(fit.formula), (str(Name(name)),)])
        figure = residuals_by(fit, context.rows, name, fit.frame.column(name))
        share = percent(round(variance_shares[name], 2)) if variance_shares[name] >= 0.01 else "under 1%"
        add = Buttons([Button(f"Add {name}", context.href(formula=with_column))])
        panels.append(panel(f"unused-{place}", name, f"tracks {share} of residual variance", figure, add))
    hint = "Look for a pattern. Add one only if it makes sense as a predictor"
    tools = [Group("toolbar", [picker])] if len(variance_shares) > _MOST_UNUSED else []
    return Card(title, [Group("columns", panels)], hint, tools=tools, id="unused")
