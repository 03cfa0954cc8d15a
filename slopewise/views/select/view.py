"""The Select view: which predictors are worth keeping?"""

from collections.abc import Sequence

import pandas as pd

from slopewise.counting import counted
from slopewise.errors import SlopewiseError
from slopewise.explain.comparing import COMPUTED, independence_note
from slopewise.explain.numbers import fixed, number
from slopewise.figures.selecting import path_plot
from slopewise.stats.compare.submodels import require_fixed_terms
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.scores import why_not_taken_back
from slopewise.stats.selection.result import Selection
from slopewise.stats.selection.stability import why_unrepeatable
from slopewise.views.compare.table import cv_heading
from slopewise.views.kit.blocks import (
    Block,
    Button,
    Buttons,
    Card,
    Chart,
    Group,
    Later,
    Listing,
    Notice,
    Text,
    View,
    card_with_id,
)
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, element, explained, join, link, quiet, shortened, strong
from slopewise.views.kit.meanings import MEANINGS
from slopewise.views.select.request import Request
from slopewise.views.select.stability import error_card, shuffle_card, survival_card

_SCORES = ("r_squared", "adj_r_squared", "aic", "bic", "fitted_aic", "fitted_bic", "cv_rmse")
# Beyond so many cells of the model matrix, or so much `Search.work`, the cards are fetched after the page is drawn.
_QUICK_DESIGN_CELLS = 400_000
_QUICK_WORK = 1.5e8
_MOST_STEPS, _MOST_CANDIDATES = 40, 60
_LONGEST_FORMULA = 400
# Only a model as close as this is worth refitting, to ask whether it is exact.
_NEARLY_EXACT_R_SQUARED = 0.999999


def cards(context: Context) -> Sequence[Card | Later]:
    require_fixed_terms(context.fit, "A search")
    request = Request(context)
    controls = Card("", [Group("toolbar", request.controls)], id="search")
    if not request.terms:
        return [controls, Card("Nothing to choose from", [Text("This table has no other column to be a predictor.")])]
    try:
        search = request.search
    except SlopewiseError as error:
        # The controls stay, for they are the remedy.
        return [controls, Card("This search cannot be run", [context.refusal(error)])]
    full_model = search.scope.fit
    quick = search.work <= _QUICK_WORK and (
        search.criterion != "cv" or full_model.nobs * full_model.design.width <= _QUICK_DESIGN_CELLS
    )
    builds = {
        result_card: ("The path", 7),
        plot_card: ("Scores", 5),
        working_card: ("Every candidate", 8),
    }
    found = [controls, *(build(context) if quick else Later(build, *look) for build, look in builds.items())]
    if reason := why_unrepeatable(search):
        return [*found, Card("How much of it is luck?", [Text(f"That is not known. {reason}")], width=4)]
    return [
        *found,
        Later(survival_card, "Would other rows agree?", 4),
        Later(shuffle_card, "What would luck alone find?", 7),
        Later(error_card, "How well would it predict?", 5),
    ]


def _written_score(score: str, value: float, extra_digits: int = 0) -> str:
    return (
        number(value, 4 + extra_digits)
        if score == "cv_rmse"
        else fixed(value, (3 if "r_squared" in score else 1) + extra_digits)
    )


def _with_minus_sign(text: str) -> str:
    return f" {text}".replace(" - ", " − ").strip()


def _score_heading(fit: Fit, score: str) -> tuple[str, str]:
    """A score's title, and its meaning."""
    if score == "cv_rmse":
        return cv_heading(fit, len(fit.folds.pairs))
    name = fit.statistic_labels.get(score) or score[-3:].upper()
    if score.startswith("fitted"):
        return f"{name} of {fit.formula.response}", f"{why_not_taken_back(fit)} These rank only the models here."
    return name, MEANINGS[name]


def _score_title(selection: Selection) -> str:
    return _score_heading(selection.scope.fit, selection.score)[0]


def _adopt_href(context: Context, formula: str) -> str:
    return context.href(formula=formula, searched=1, view="fit")


@card_with_id("result")
def result_card(context: Context) -> Card:
    request = Request(context)
    selection = request.selection
    path, full_model = selection.path, selection.scope.fit
    formula = selection.scope.formula(selection.chosen)
    # A `fitted_` criterion is on the transformed scale, and stands in where none can be had on the response's own.
    scores = [score for score in _SCORES if score in path and f"fitted_{score}" not in path]
    rows = [
        [
            code(_with_minus_sign(row["change"])) if row["step"] else _start_label(selection),
            *(_written_score(score, row[score]) for score in scores),
            link("Adopt", _adopt_href(context, row["formula"])) if row["coefficients"] else "",
        ]
        for row in path.to_dict("records")
    ]
    header = [explained(*_score_heading(full_model, score)) for score in scores]
    first = "Best of each size" if selection.search.direction == "all" else "Step"
    # `chosen` is a bit mask over the candidates.
    kept = f"Keeps {selection.chosen.bit_count()} of {counted(len(selection.scope.free), 'candidate')}: "
    shown = shortened(formula, _LONGEST_FORMULA)
    blocks: list[Block] = [
        Text(join(strong(kept), code(shown)), "verdict"),
        Listing([first, *header, ""], rows, tones={int(path["best"].argmax()): "best"}, id="path"),
    ]
    if full_model.nobs < context.fit.nobs:
        rows_used = f"Every model here uses the {full_model.nobs:,} rows that have a value for every candidate."
        blocks.append(Notice(f"{rows_used} An adopted model takes back any rows that it can use."))
    best = path[path["best"]].iloc[0]
    if best["r_squared"] > _NEARLY_EXACT_R_SQUARED and best["coefficients"] < full_model.nobs and selection.best.exact:
        blocks.append(Notice(f"This model fits exactly. {COMPUTED} Take that column out of the candidates.", "concern"))
    if full_model.response_transform.transformed:
        own = (
            f"AIC, BIC and cross-validated errors are taken back to {full_model.response_transform.own}, as in Compare."
        )
        blocks.append(Text(why_not_taken_back(full_model) or own, "quiet"))
    if selection.search.criterion == "cv":
        blocks += [Text(note, "quiet") for note in [full_model.folds.wording.note] if note]
    elif note := independence_note([full_model]):
        blocks.append(Notice(note, buttons=[Button("Choose by cross-validation", context.href(criterion="cv"))]))
    if request.wider:
        widen = Button(f"Try {len(request.wider)} candidates", context.href(candidate=request.wider))
        blocks.append(Notice("Only the table's first columns were tried.", buttons=[widen]))
    adopt = Buttons([Button("Adopt this model", _adopt_href(context, formula), primary=True)])
    return Card("The path", blocks, width=7, tools=[adopt], id="selection")


def _start_label(selection: Selection) -> str:
    count = len(selection.scope.terms(selection.search.start))
    return f"start with {counted(count, 'term')}" if count else "no predictors"


def _candidate_tables(selection: Selection, most: int | None = None) -> list[pd.DataFrame]:
    """For each step, or each size of subset, the best models that were tried, best first."""
    return [selection.candidates(number, _MOST_CANDIDATES) for number in range(len(selection.working))[:most]]


@card_with_id("plot")
def plot_card(context: Context) -> Card:
    selection = Request(context).selection
    by_size, many = selection.search.direction == "all", len(selection.working) > _MOST_STEPS
    tables = [selection.path[i : i + 1] for i in selection.path.index] if many else _candidate_tables(selection)
    names = "formula" if by_size else "change"
    steps = [list(zip(map(_with_minus_sign, table[names]), table[selection.score], strict=True)) for table in tables]
    ticks = [str(size) if by_size else step[0][0] for size, step in enumerate(steps)]
    title = _score_title(selection)
    plot = path_plot(steps, ticks, int(selection.path["best"].argmax()), "Candidates kept" if by_size else "", title)
    better = "Higher" if selection.score == "adj_r_squared" else "Lower"
    hint = f"{better} is better" + ("" if many else ". Grey dots were passed over")
    return Card("Scores", [Chart("path", plot, f"{title} at each step", "tall")], hint, 5)


@card_with_id("working")
def working_card(context: Context) -> Card:
    selection = Request(context).selection
    tables = _candidate_tables(selection, _MOST_STEPS)
    by_size = selection.search.direction == "all"
    blocks: list[Block] = [
        _best_subsets_listing(context, selection, tables) if by_size else _stepwise_listing(selection, tables[1:])
    ]
    if len(selection.working) > _MOST_STEPS or len(selection.scope.free) >= _MOST_CANDIDATES:
        shown = f"These are the best {_MOST_CANDIDATES} candidates at each of the first {_MOST_STEPS} steps, at most."
        blocks.append(Text(f"{shown} In Python, sw.select(fit).steps has them all.", "quiet"))
    what = "The five best models of each size" if by_size else "The score that each move would give"
    return Card("Every candidate", blocks, f"{what}, by {_score_title(selection)}. Winners are marked", 8)


def _stepwise_listing(selection: Selection, tables: list[pd.DataFrame]) -> Listing:
    """A row for each move, and a column for each step."""
    cells: dict[str, dict[int, str]] = {change: {} for table in tables for change in table["change"][:1]}
    for step, table in enumerate(tables):
        for change, score, won in zip(table["change"], table[selection.score], table["chosen"], strict=True):
            text = _written_score(selection.score, score, 1)
            cells.setdefault(change, {})[step] = element("mark", text, class_="winner") if won else text
    stop = cells.pop("stop", {})
    rows = [
        [code(_with_minus_sign(change)), *(found.get(s, "") for s in range(len(tables)))]
        for change, found in cells.items()
    ]
    rows.append([quiet("stop here"), *(stop.get(step, "") for step in range(len(tables)))])
    return Listing(["Move", *(f"Step {step + 1}" for step in range(len(tables)))], rows, id="working")


def _best_subsets_listing(context: Context, selection: Selection, tables: list[pd.DataFrame]) -> Listing:
    found = pd.concat(tables).to_dict("records")
    rows = [
        [
            str(row["step"]) if row["chosen"] else "",
            code(row["formula"].partition(" ~ ")[2]),
            _written_score(selection.score, row[selection.score], 1),
            link("Adopt", _adopt_href(context, row["formula"])) if row["coefficients"] else "",
        ]
        for row in found
    ]
    tones = {place: "best" for place, row in enumerate(found) if row["chosen"]}
    return Listing(["Size", "Terms", _score_title(selection), ""], rows, tones=tones, id="working")


_LATER = (result_card, plot_card, working_card, survival_card, shuffle_card, error_card)
VIEW = View("select", "Select", "Which predictors are worth keeping?", cards, _LATER)
