"""The Facets view: is it the same story in every group?"""

from collections.abc import Sequence

import numpy as np

from slopewise.counting import counted, listed
from slopewise.explain.equation import equations
from slopewise.explain.numbers import NA, fixed, integer, number
from slopewise.figures.facets import facet_fits, facet_residuals, points_a_panel
from slopewise.figures.panels import grid_shape
from slopewise.figures.scene import Scene
from slopewise.formula.tree import column_names
from slopewise.state import State
from slopewise.stats.model.facets import Facet, fit_facet, within_groups
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Category, as_category
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Chart, Group, Listing, Text, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, join, strong
from slopewise.views.kit.meanings import term
from slopewise.views.kit.scene import chosen_scene, legend, scene_notes
from slopewise.views.kit.staging import points_first

_PANELS_A_PAGE = 16
_MOST_COEFFICIENTS = 6


def cards(context: Context) -> list[Card]:
    table, formula = context.table, context.fit.formula
    columns = [name for name in table.groupings() if name not in column_names(formula.response)]
    if not columns:
        return [_nothing_to_group_by(context)]
    by = context.dropdown("by", "Group by", columns, min(columns, key=lambda name: _awkwardness(context, name)))
    show = context.choice("show", "Show", {"fit": "Fit", "residuals": "Residuals"}, hide_label=True)
    pooled = context.refit(formula=within_groups(formula, by.value))
    groups = context.remember(("groups", by.value), lambda: as_category(pooled.frame.column(by.value)).without_unused())
    if not groups.levels:
        return [Card("Facets", [Group("toolbar", [by]), Text(f"{by.value} is missing in every row that is used.")])]
    levels, paging = context.page("from", "Groups", groups.levels, _PANELS_A_PAGE)
    facets = context.remember(("facets", by.value, levels), lambda: [fit_facet(pooled, groups, g) for g in levels])
    scene, controls = chosen_scene(context, pooled)
    names = _panel_names(context, by.value, levels)
    room = (80 if context.state.present else 125) // grid_shape(len(facets))[1]
    titles = [(name, _panel_note(facet, room - len(name))) for name, facet in zip(names, facets, strict=True)]
    fits = show.value == "fit"
    figure = (facet_fits if fits else facet_residuals)(scene, facets, titles, context.marked)
    notes = [*(_line_notes(scene, facets) if fits else []), *_notes(scene, facets, groups, by.value)]
    blocks: list[Block] = [
        Group("toolbar", [by, *paging, show, *(controls if fits else [])]),
        Chart("facets", figure, f"One panel for each level of {by.value}", "full"),
        *([Text(" ".join(notes), "quiet")] if notes else []),
    ]
    hint = "Look for panels that tell different stories" if fits else "Look for a curve or a funnel in any panel"
    title = join(code(pooled.formula.text), f" in each {by.value}")
    return [Card(title, blocks, hint, tools=[legend(scene)]), _statistics(scene, names, facets)]


def _awkwardness(context: Context, name: str) -> tuple[bool, ...]:
    """The model's own categories come first, and then others that fit on a page."""
    count, in_model = context.table.group_count(name), name in context.fit.formula.predictors
    is_category = context.table.kind(name) == "category"
    return count > _PANELS_A_PAGE, not is_category, in_model != is_category


def _nothing_to_group_by(context: Context) -> Card:
    quartet = State.of({"data": "anscombe", "view": "facets", "present": context.state.get("present")}).address
    text = (
        "This table has no category, and no number with only a few values, to group its rows by. "
        "Anscombe's quartet shows why it is worth looking: four groups, the same numbers, four different stories."
    )
    return Card(
        "Nothing to group by", [Text(text), Buttons([Button("Open Anscombe's quartet", quartet, primary=True)])]
    )


def _panel_names(context: Context, by: str, levels: Sequence[str]) -> list[str]:
    labels = [context.table.level_label(by, level) for level in levels]
    worded = any(label[:1].isalpha() and label not in ("TRUE", "FALSE") for label in labels)
    return labels if worded else [f"{by} {label}" for label in labels]


def _panel_note(facet: Facet, room: int) -> str:
    """As much as fits in `room` characters."""
    if facet.fit is None:
        return "no fit"
    r_squared = f"R² {fixed(facet.fit.glance()['r_squared'], 2)}"
    found, more = equations(facet.fit, most=1, digits=3)
    notes = [] if more else [f"{found[0].text.replace(' × ', ' ', 1)},  {r_squared}"]
    return next((note for note in (*notes, r_squared) if len(note) <= room), "")


def _line_notes(scene: Scene, facets: Sequence[Facet]) -> list[str]:
    notes = ["Other predictors are held at each panel's own median or commonest value."] if scene.held else []
    if any(facet.fit and facet.fit.aliased for facet in facets):
        notes.append("A line is left out where a panel's rows cannot estimate it.")
    return [*notes, *scene_notes(scene, None, held=False)]


def _notes(scene: Scene, facets: Sequence[Facet], groups: Category, by: str) -> list[str]:
    missing = int(np.count_nonzero(groups.missing))
    notes = (
        [f"{counted(missing, 'row')} with no {by} {'is' if missing == 1 else 'are'} in no panel."] if missing else []
    )
    if any(len(facet.rows) > points_a_panel(scene, facets) for facet in facets):
        notes.append("Shading is the density of all of a panel's rows; points are the most extreme.")
    return notes


def _statistics(scene: Scene, names: Sequence[str], facets: Sequence[Facet]) -> Card:
    pooled = scene.fit
    every = pooled.design.columns
    # Slopes come before the many coefficients of a category.
    chosen = sorted(every, key=pooled.design.of_levels.__contains__)[:_MOST_COEFFICIENTS]
    shown = [pooled.design.names[column] for column in sorted(chosen)]
    measures = {str(pooled.response_transform.own): pooled.response_transform.values}
    if isinstance(scene.x, NumberPredictor) and scene.x.column.kind == "number":
        measures = {scene.x.name: scene.x.values} | measures

    def row(name: str, rows: np.ndarray | slice, fit: Fit | None) -> list[str]:
        described = [integer(len(pooled.frame.y[rows])), *(number(values[rows].mean()) for values in measures.values())]
        if fit is None:
            return [strong(name), *described, *[""] * (len(shown) + 2)]
        estimates = dict(zip((fit.design.names[c] for c in fit.estimated), fit.plain_coefficients, strict=True))
        # A coefficient is a difference from the baseline, so one from another baseline would mislead.
        same = all(levels[0] == pooled.design.levels[node][0] for node, levels in fit.design.levels.items())
        same &= fit.design.levels.keys() == pooled.design.levels.keys()
        cells = [number(estimates[c]) if c in estimates and (same or _is_slope(pooled, c)) else NA for c in shown]
        sigma = number(0 if fit.exact and fit.df_residual else fit.sigma)
        return [strong(name), *described, *cells, fixed(fit.glance()["r_squared"], 2), sigma]

    rows = [row(name, facet.rows, facet.fit) for name, facet in zip(names, facets, strict=True)]
    header = [
        "Group",
        "Rows",
        *(f"Mean {m}" for m in measures),
        *map(code, shown),
        term(pooled.statistic_labels["r_squared"]),
        term("residual std. error"),
    ]
    listing = Listing(
        header, [*rows, row("All together", slice(None), pooled)], tones={len(rows): "quiet"}, id="facets"
    )
    more = len(every) - len(shown)
    refused = ((name, facet.refusal) for name, facet in zip(names, facets, strict=True) if facet.refusal)
    refusals = [Text(join(strong(name), " has no fit. ", refusal), "quiet") for name, refusal in refused]
    learnt = [str(node) for node in pooled.design.learnt]
    shared = f"{listed(learnt)} {'is' if len(learnt) == 1 else 'are'} worked out once, from all the groups together."
    return Card(
        "Side by side",
        [listing, *refusals, *([Text(shared, "quiet")] if learnt else [])],
        f"{len(shown)} of {len(every):,} coefficients" if more else "",
        id="side-by-side",
    )


def _is_slope(fit: Fit, name: str) -> bool:
    """Whether a coefficient means the same under any baseline: it is a number's, and no category interacts with it."""
    column = fit.design.names.index(name)
    own = next((set(t.term) for t in fit.design.terms if column in t.columns), set())
    return bool(own) and not any(own <= set(t) and set(t) & set(fit.design.levels) for t in fit.formula.terms)


VIEW = View("facets", "Facets", "Is it the same story in every group?", cards, slides=points_first, repeatable=True)
