"""The Select view's controls, and the search that they ask for."""

from itertools import combinations

from slopewise.formula.terms import term_label
from slopewise.formula.tokens import MAX_CHARACTERS
from slopewise.formula.tree import column_names, quote_name
from slopewise.stats.compare.neighbours import spare_columns
from slopewise.stats.model.protocol import Fit
from slopewise.stats.selection.result import Selection
from slopewise.stats.selection.scope import Scope
from slopewise.stats.selection.search import Search, usual_criterion
from slopewise.views.kit.blocks import Block
from slopewise.views.kit.context import Context

_DIRECTIONS = {"forward": "Forward", "backward": "Backward", "both": "Both ways", "all": "All subsets"}
_CRITERIA = {"adj_r_squared": "Adjusted R²", "aic": "AIC", "bic": "BIC", "cv": "Cross-validation"}
_MEANINGS = {
    "forward": "Start with no predictors, and add the best one at each step.",
    "backward": "Start with every candidate, and drop the weakest at each step.",
    "both": "Start from the current model, and add or drop one term at each step.",
    "all": "Try every combination of the candidates.",
}
_DEFAULT_CANDIDATES = 15
_MOST_INTERACTING = 8


def _spare_terms(fit: Fit) -> list[str]:
    """Columns that the model could add, as many as the limit on a formula's length allows."""
    formula, found = fit.formula, []
    room = MAX_CHARACTERS - len(formula.with_terms(formula.terms))
    for name in map(quote_name, spare_columns(fit)):
        room -= len(f" + {name}")
        if room < 0:
            break
        found.append(name)
    return found


class Request:
    """The search that the address asks for. `terms` are the candidates and those that must stay."""

    def __init__(self, context: Context) -> None:
        self.context, fit = context, context.fit
        model_terms = list(map(term_label, fit.formula.terms))
        addable = context.remember("spare columns", lambda: _spare_terms(context.fit), size=0)
        added = addable[: max(_DEFAULT_CANDIDATES - len(model_terms), 0)]
        in_model = {*column_names(fit.formula.response), *fit.formula.columns}
        other_columns = [quote_name(name) for name in fit.table.settled() if name not in in_model]
        interactions = [f"{a}:{b}" for a, b in combinations(fit.formula.variables[:_MOST_INTERACTING], 2)]
        options = list(dict.fromkeys([*model_terms, *other_columns, *interactions]))
        self.direction = context.choice("direction", "Search", _DIRECTIONS, meanings=_MEANINGS)
        self.criterion = context.choice("criterion", "By", _CRITERIA, usual_criterion(fit))
        automatic = f"Automatic ({len(model_terms) + len(added)})"
        self.candidates = context.several("candidate", "Candidates", options, placeholder=automatic)
        self.keep = context.several("keep", "Must stay", options, placeholder="None")
        self.terms = tuple(dict.fromkeys([*(self.candidates.value or [*model_terms, *added]), *self.keep.value]))
        self.wider = [*model_terms, *addable] if len(addable) > len(added) and not self.candidates.value else []
        """More candidates, where the automatic ones stop short of the table's columns."""

    @property
    def controls(self) -> list[Block]:
        return [self.direction, self.criterion, self.candidates, self.keep]

    @property
    def search(self) -> Search:
        """Not yet run. It refuses a search that is too large, and shares the full model's fit with the others."""
        context, keep = self.context, tuple(self.keep.value)
        scope = context.remember(("scope", self.terms, keep), lambda: Scope(context.fit, self.terms, keep))
        return Search(scope, self.direction.value, self.criterion.value)

    @property
    def selection(self) -> Selection:
        key = ("select", self.terms, tuple(self.keep.value), self.direction.value, self.criterion.value)
        return self.context.remember(key, lambda: Selection(self.search))
