"""A fitted model, as users of the library meet it."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.stats.compare.validation import Folds
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.frame import build_frame
from slopewise.stats.model.inference import coefficient_columns, model_statistics, term_tests
from slopewise.stats.model.notebook_table import fit_html
from slopewise.stats.model.profile import Profile
from slopewise.stats.model.spec import HeldRows, ModelSpec
from slopewise.stats.model.summary import summary_text
from slopewise.stats.predict.new_table import NewTable
from slopewise.stats.predict.prediction import band
from slopewise.tables.conforming import Conformer
from slopewise.tables.table import Table


class Fit(Estimate):
    @once
    def profile(self) -> Profile:
        return Profile(self)

    @once
    def folds(self) -> Folds:
        return Folds(self)

    def tidy(self) -> pd.DataFrame:
        """One row a coefficient, with its 95% interval. An aliased coefficient is NaN."""
        return pd.DataFrame(coefficient_columns(self))

    def glance(self) -> dict[str, float]:
        """The statistics of the model as a whole."""
        return model_statistics(self)

    def augment(self) -> pd.DataFrame:
        """Fitted values and diagnostics on the model's scale, indexed like the rows that were used."""
        # Under copy-on-write, the caller's edits cannot reach the fit's own arrays.
        return self._augmented.copy(deep=False)

    @once
    def _augmented(self) -> pd.DataFrame:
        columns = {
            "fitted": self.fitted,
            "resid": self.residuals,
            "hat": self.leverage,
            "std_resid": self.std_residuals,
            "student_resid": self.student_residuals,
            "cooks_d": self.cooks_distances,
        }
        return pd.DataFrame(columns, index=self.table.frame.index[self.frame.rows], copy=False)

    def anova(self, type: int = 2) -> pd.DataFrame:
        """Type I or Type II tests, one row a term, and then the residuals."""
        rows = [(term, t.df, t.sum_sq, t.statistic, t.p_value) for term, t in term_tests(self, type).items()]
        rows.append(("Residuals", self.df_residual, self.rss, np.nan, np.nan))
        return pd.DataFrame(rows, columns=["term", "df", "sum_sq", "statistic", "p_value"])

    def predict(self, new: pd.DataFrame, interval: str = "prediction", level: float = 0.95) -> pd.DataFrame:
        """`fit`, `lower` and `upper` in the response's own units. A row with a gap gets NaN.

        In a weighted model, a new row that gives no weight has the median weight, and `.attrs["notes"]` says so.
        """
        table = Table(new)
        found = NewTable(self, Conformer(self.table, table), level)
        rows = found.forecast.rows
        if rows.problems:
            first = rows.problems[0]
            name = table.row_names(np.flatnonzero(first.rows)[:1])[0]
            raise SlopewiseError(f"Cannot predict for {name}: {first.reason}. Correct or remove such rows.")
        ends = band(self, rows, interval, level, found.forecast.weights).in_own_units(self)
        predicted = pd.DataFrame(vars(ends), index=new.index)
        predicted.attrs["notes"] = found.notes if interval == "prediction" else []
        return predicted

    def refit(self, within: np.ndarray | None = None, **changes: Any) -> Fit:
        """Another model on the same table. `changes` are fields of `ModelSpec`, and all else stays as it is."""
        if within is not None:
            changes["within"] = HeldRows(within)
        return fit_model(self.table, replace(self.model, **changes))

    def __str__(self) -> str:
        return summary_text(self)

    def _repr_html_(self) -> str:
        return fit_html(self)

    def __repr__(self) -> str:
        return f"<Fit {self.formula.text}, {self.nobs:,} rows>"


def fit_model(table: Table, model: ModelSpec) -> Fit:
    return Fit(model, build_frame(table, model))
