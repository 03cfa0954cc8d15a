"""A search for the predictors worth keeping, with all its working."""

import numpy as np
import pandas as pd

from slopewise.once import once
from slopewise.stats.compare.errors import root_mean_square
from slopewise.stats.compare.submodels import submodels_of
from slopewise.stats.linalg.row_blocks import one_blas_thread
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.scores import CRITERIA, submodel_scores, why_not_taken_back
from slopewise.stats.selection.search import Sample, Search, Step
from slopewise.stats.selection.stability import SelectionStability
from slopewise.tables.memory import require_memory


class Selection:
    """AIC, BIC and the cross-validated error are on the response's own scale, as in a comparison."""

    def __init__(self, search: Search) -> None:
        self.search, self.scope = search, search.scope
        full, criterion = self.scope.fit, search.criterion
        with one_blas_thread():
            folds = list(full.folds) if criterion == "cv" else ()
            self.working = self.search.run(Sample(submodels_of(full), folds))
        self.chosen = self.search.winner(self.working).masks[0]
        fitted = criterion in CRITERIA and why_not_taken_back(full)
        self.score = "cv_rmse" if criterion == "cv" else f"fitted_{criterion}" if fitted else criterion
        """The column of `steps` that the search went by."""

    @once
    def best(self) -> Fit:
        """The chosen model, on the rows that the search used. Its p-values are optimistic, and its summary says so."""
        return self.scope.fitted(self.chosen)

    @once
    def luck(self) -> SelectionStability:
        """How much of the result is chance."""
        return SelectionStability(self.search, self.chosen)

    @once
    def steps(self) -> pd.DataFrame:
        """Every candidate at every step, best first, with the winner marked as `chosen`."""
        count = sum(len(step.masks) for step in self.working)
        require_memory(count * (200 + len(self.scope.formula(self.scope.everything))), "The table of steps")
        return pd.concat(map(self.candidates, range(len(self.working))), ignore_index=True)

    @once
    def path(self) -> pd.DataFrame:
        """The winner of each step. `best` marks the search's choice."""
        moves = len(self.working) - (self.search.direction != "all")
        path = pd.concat((self.candidates(number, 1) for number in range(moves)), ignore_index=True)
        return path.drop(columns="chosen").assign(best=[step.masks[0] == self.chosen for step in self.working[:moves]])

    def candidates(self, number: int, most: int | None = None) -> pd.DataFrame:
        """The models that competed at one step, best first."""
        step, full = self.working[number], self.scope.fit
        masks = step.masks[:most]
        rss, rank, held_out = (part[:most] for part in step.errors)
        columns = {
            "step": number,
            "change": [self._change(self.working[number - 1] if number else None, mask) for mask in masks],
            "formula": list(map(self.scope.formula, masks)),
            "coefficients": rank,
            **submodel_scores(full.working, rss, rank),
        }
        if self.search.criterion == "cv":
            columns["cv_rmse"] = root_mean_square(held_out, full.folds.weights)
        return pd.DataFrame(columns | {"chosen": np.arange(len(masks)) == 0})

    def _change(self, before: Step | None, mask: int) -> str:
        if before is None:
            return "start"
        moved = self.scope.members(mask ^ before.masks[0])
        return " ".join(f"{'+' if mask >> bit & 1 else '-'} {self.scope.labels[bit]}" for bit in moved) or "stop"

    def __repr__(self) -> str:
        path = self.path.drop(columns="formula").to_string(index=False)
        return f"{path}\n\nChosen on {self.scope.fit.nobs:,} rows: {self.scope.formula(self.chosen)}"
