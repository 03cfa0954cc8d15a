"""The Facets view: is it the same story in every group?"""

from collections.abc import Sequence

import numpy as np

from slopewise.counting import counted, listed
from slopewise.explain.equation import equations
from slopewise.explain.numbers import NA, fixed, integer, number
from slopewise.figures.facets import facet_fits, facet_residuals, lacks_coloured_line
from slopewise.figures.panels import grid_shape
from slopewise.figures.scene import Scene
from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.terms import read_formula
from slopewise.formula.tree import column_names
from slopewise.state import State
from slopewise.stats.model.facets import Facet, fit_facet, within_groups
from slopewise.stats.model.profile import NumberPredictor
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Category, as_category
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Chart, Group, Listing, Text, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, join, strong
from slopewise.views.kit.meanings import r_squared_key, term
from slopewise.views.kit.scene import chosen_points, chosen_scene, jitter_notes, legend, level_notes
from slopewise.views.kit.staging import points_first
from slopewise.views.kit.unjudged import missing_band_notes

_PANELS_A_PAGE = 16
_MOST_COEFFICIENTS = 6


def cards(context: Context) -> list[Card]:
    table, formula = context.table, context.fit.formula
    columns = [name for name in table.groupings() if name not in column_names(formula.response)]
    if not columns:
        return [_nothing_to_group_by(context)]
    by = context.dropdown("by", "Group by", columns, min(columns, key=lambda name: _grouping_rank(context, name)))
    show = context.choice("show", "Show", {"fit": "Fit", "residuals": "Residuals"}, hide_label=True)
    # The formula that each panel fits, on the rows of all the groups together.
    own = context.remember(("panel formula", by.value), lambda: _panel_formula(context.fit, by.value), size=0)
    pooled = context.refit(formula=own)
    groups = context.remember(("groups", by.value), lambda: as_category(pooled.frame.column(by.value)).without_unused())
    if not groups.levels:
        return [Card("Facets", [Group("toolbar", [by]), Text(f"{by.value} is missing in every row that is used.")])]
    levels, paging = context.page("from", "Groups", groups.levels, _PANELS_A_PAGE)
    facets = context.remember(("facets", by.value, levels), lambda: [fit_facet(pooled, groups, g) for g in levels])
    scene, controls = chosen_scene(context, pooled)
    scene, points = chosen_points(context, scene)
    names = _panel_names(context, by.value, levels)
    title_length = (80 if context.state.present else 125) // grid_shape(len(facets))[1]
    titles = [(name, _panel_note(facet, title_length - len(name))) for name, facet in zip(names, facets, strict=True)]
    shows_fits = show.value == "fit"
    figure = (facet_fits if shows_fits else facet_residuals)(scene, facets, titles, context.marked)
    notes = [*(_line_notes(scene, facets) if shows_fits else []), *_notes(groups, by.value)]
    blocks: list[Block] = [
        Group("toolbar", [by, *paging, show, *([*controls, *points] if shows_fits else [])]),
        Chart("facets", figure, f"One panel for each level of {by.value}", "full"),
        *([Text(" ".join(notes), "quiet")] if notes else []),
    ]
    hint = "Look for panels that tell different stories" if shows_fits else "Look for a curve or a funnel in any panel"
    title = join(code(pooled.formula.text), f" in each {by.value}")
    return [Card(title, blocks, hint, tools=[legend(scene)]), _statistics_card(scene, names, facets)]


def _panel_formula(fit: Fit, by: str) -> str:
    """Without the random terms whose groups have one row to a panel, such as each subject on one day."""
    lone: list[RandomTerm] = []
    for factor in fit.frame.random:
        panels = as_category(fit.frame.column(by)).codes.astype(np.int64)
        cells = (panels * factor.grouping.count + factor.grouping.category.codes)[panels >= 0]
        lone += factor.terms if len(np.unique(cells)) == len(cells) else ()
    kept = tuple(term for term in fit.formula.random if term not in lone)
    return within_groups(read_formula(fit.formula.with_random(kept)) if lone else fit.formula, by)


def _grouping_rank(context: Context, name: str) -> tuple[bool, ...]:
    """The lowest is the default: one that fits on a page, then a category of the model, then another category.

    Last comes the model's only number, without which a panel has no line.
    """
    profile = context.fit.profile
    count, in_model = context.table.group_count(name), name in context.fit.formula.predictors
    is_category = context.table.kind(name) == "category" or name in (each.name for each in profile.categories)
    return (
        [each.name for each in profile.numbers] == [name],
        count > _PANELS_A_PAGE,
        not is_category,
        in_model != is_category,
    )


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
    key = r_squared_key(facet.fit)
    label = facet.fit.statistic_labels[key].removesuffix(" (uncentred)")
    r_squared = f"{label} {fixed(facet.fit.glance()[key], 2)}"
    found, more = equations(facet.fit, most=1, digits=3)
    notes = [] if more else [f"{found[0].text.replace(' × ', ' ', 1)},  {r_squared}"]
    return next((note for note in (*notes, r_squared) if len(note) <= room), "")


def _line_notes(scene: Scene, facets: Sequence[Facet]) -> list[str]:
    held = "Other predictors are held at each panel's own median or commonest value"
    notes = [f"{held}, and the points are {'adjusted to match' if scene.moved_to else 'raw'}."] if scene.held else []
    if isinstance(scene.colour, NumberPredictor):
        notes.append(f"A panel has only the lines within its own range of {scene.colour.name}.")
        if any(lacks_coloured_line(scene, facet) for facet in facets):
            notes.append("Where there is none, a grey line is at the panel's own median.")
    if any(facet.fit and facet.fit.aliased for facet in facets):
        notes.append("A line is left out where a panel's rows cannot estimate it.")
    notes += dict.fromkeys(note for facet in facets if facet.fit for note in missing_band_notes(facet.fit))
    return [*notes, *level_notes(scene), *jitter_notes(scene)]


def _notes(groups: Category, by: str) -> list[str]:
    missing = int(np.count_nonzero(groups.missing))
    return [f"{counted(missing, 'row')} with no {by} {'is' if missing == 1 else 'are'} in no panel."] if missing else []


def _statistics_card(scene: Scene, names: Sequence[str], facets: Sequence[Facet]) -> Card:
    pooled = scene.fit
    columns = pooled.design.columns
    # Slopes come before the many coefficients of a category.
    chosen = sorted(columns, key=pooled.design.of_levels.__contains__)[:_MOST_COEFFICIENTS]
    shown = [pooled.design.names[column] for column in sorted(chosen)]
    averaged = {str(pooled.response_transform.own): pooled.response_transform.values}
    if isinstance(scene.x, NumberPredictor) and scene.x.column.kind == "number":
        averaged = {scene.x.name: scene.x.values} | averaged

    def row(name: str, rows: np.ndarray | slice, fit: Fit | None) -> list[str]:
        count_and_means = [
            integer(len(pooled.frame.y[rows])),
            *(number(values[rows].mean()) for values in averaged.values()),
        ]
        if fit is None:
            return [strong(name), *count_and_means, *[""] * (len(shown) + 2)]
        estimates = dict(zip((fit.design.names[c] for c in fit.estimated), fit.plain_coefficients, strict=True))
        # A coefficient is a difference from the baseline, so one from another baseline would mislead.
        same_baselines = all(levels[0] == pooled.design.levels[node][0] for node, levels in fit.design.levels.items())
        same_baselines &= fit.design.levels.keys() == pooled.design.levels.keys()
        cells = [
            number(estimates[c]) if c in estimates and (same_baselines or _is_slope(pooled, c)) else NA for c in shown
        ]
        sigma = number(0 if fit.exact and fit.df_residual else fit.sigma)
        return [strong(name), *count_and_means, *cells, fixed(fit.glance()[r_squared_key(fit)], 2), sigma]

    rows = [row(name, facet.rows, facet.fit) for name, facet in zip(names, facets, strict=True)]
    header = [
        "Group",
        "Rows",
        *(f"Mean {m}" for m in averaged),
        *map(code, shown),
        term(pooled.statistic_labels[r_squared_key(pooled)]),
        term("residual std. error"),
    ]
    listing = Listing(
        header, [*rows, row("All together", slice(None), pooled)], tones={len(rows): "quiet"}, id="facets"
    )
    hidden = len(columns) - len(shown)
    refusals = []
    for reason in dict.fromkeys(facet.refusal for facet in facets if facet.refusal):
        refused = [name for name, facet in zip(names, facets, strict=True) if facet.refusal == reason]
        verb = "has" if len(refused) == 1 else "have"
        refusals.append(Text(join(strong(listed(refused)), f" {verb} no fit. ", reason), "quiet"))
    learnt = [str(node) for node in pooled.design.learnt]
    shared = f"{listed(learnt)} {'is' if len(learnt) == 1 else 'are'} worked out once, from all the groups together."
    return Card(
        "Side by side",
        [listing, *refusals, *([Text(shared, "quiet")] if learnt else [])],
        f"{len(shown)} of {len(columns):,} coefficients" if hidden else "",
        id="side-by-side",
    )


def _is_slope(fit: Fit, name: str) -> bool:
    """Whether a coefficient means the same under any baseline: its term is numeric, and in no term with a factor."""
    column = fit.design.names.index(name)
    variables = next((set(t.term) for t in fit.design.terms if column in t.columns), set())
    return bool(variables) and not any(
        variables <= set(t) and set(t) & set(fit.design.levels) for t in fit.formula.terms
    )


VIEW = View("facets", "Facets", "Is it the same story in every group?", cards, slides=points_first, repeatable=True)
