"""What every kind of fit shares, given that it ends in a weighted least-squares step: its `working` fit."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.once import once, read_only
from slopewise.stats.compare.validation import CrossValidation
from slopewise.stats.model import inference
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.frame import ModelFrame, build_frame
from slopewise.stats.model.group_tables import no_effects, variances_table
from slopewise.stats.model.notebook_table import fit_html
from slopewise.stats.model.profile import Profile
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.response_transform import ResponseTransform
from slopewise.stats.model.spec import HeldRows, ModelSpec
from slopewise.stats.model.summary import summary_text
from slopewise.stats.predict.new_table import NewTable
from slopewise.stats.predict.prediction import NewRows, band, estimable
from slopewise.tables.conforming import Conformer
from slopewise.tables.table import Table

FitFrame = Callable[[ModelSpec, ModelFrame], Fit]

_NEGLIGIBLE_SHARE = 1e-9

# Type checkers hold each subclass to the protocol. At run time its empty methods would hide one that is missing.
if TYPE_CHECKING:
    _Checked = Fit
else:
    _Checked = object


class WorkingFit(_Checked):
    """A subclass adds `working`, its scores, and its rows' fitted values and influence. `Fit` says what each means.

    `first` is any least-squares step on the model's own frame. `fit_frame` fits other models.
    """

    def __init__(self, first: Estimate, fit_frame: FitFrame) -> None:
        self.model, self.frame, self.searched, self.family = first.model, first.frame, first.searched, first.family
        self.table, self.design, self.formula, self.nobs = first.table, first.design, first.formula, first.nobs
        self.estimated, self.aliased = read_only(first.solution.kept), first.solution.aliased
        self.rank, self.df_residual, self._fit_frame = first.solution.rank, first.df_residual, fit_frame

    def refit(self, within: np.ndarray | None = None, **changes: Any) -> Fit:
        """Another model on the same table. `changes` are fields of `ModelSpec`, and all else stays as it is."""
        if within is not None:
            changes["within"] = HeldRows(within)
        model = replace(self.model, **changes)
        return self._fit_frame(model, build_frame(self.table, model))

    def on_frame(self, frame: ModelFrame) -> Fit:
        return self._fit_frame(self.model, frame)

    @once
    def folds(self) -> CrossValidation:
        return CrossValidation(self, self._fit_frame)

    # Coefficients and their tests

    @property
    def coefficients(self) -> np.ndarray:
        return self.working.solution.coefficients

    @property
    def plain_coefficients(self) -> np.ndarray:
        return self.working.plain_coefficients

    @property
    def cancellation(self) -> float:
        qr = self.working.qr
        return float(np.abs(self.coefficients * qr.raw_norms[self.estimated]).max() / qr.centred_norms[-1])

    @property
    def least_independence(self) -> float:
        return float(np.min(np.abs(np.diag(self.working.solution.factor)) / self.working.qr.raw_norms[self.estimated]))

    @property
    def condition_number(self) -> float:
        return float(np.linalg.cond(self.working.qr.uncentred[:, self.estimated]))

    def coefficient_columns(self, level: float = 0.95) -> dict[str, np.ndarray]:
        return inference.coefficient_columns(self.working, level)

    def aliased_with(self) -> dict[str, dict[str, float]]:
        return inference.aliased_with(self.working)

    def tidy(self) -> pd.DataFrame:
        """One row a coefficient, with its 95% interval. An aliased coefficient is NaN."""
        return pd.DataFrame(self.coefficient_columns())

    def overall_test(self) -> inference.FTest:
        return inference.overall_test(self.working)

    def term_tests(self, kind: int = 2) -> dict[str, inference.FTest]:
        return inference.term_tests(self.working, kind)

    def dependence_test(self, *names: str) -> inference.FTest:
        return inference.dependence_test(self.working, *names)

    # Scales

    @once
    def response_transform(self) -> ResponseTransform:
        return ResponseTransform(self.frame)

    @once
    def log_jacobian(self) -> float:
        return self.response_transform.log_jacobian()

    @once
    def negligible(self) -> float:
        return _NEGLIGIBLE_SHARE * float(self.response_transform.values.std())

    @property
    def predicts_median(self) -> bool:
        return self.response_transform.curved

    @property
    def linear_in_own_units(self) -> bool:
        return self.family.link.linear and not self.response_transform.curved

    def to_own(self, linear_predictor: np.ndarray) -> np.ndarray:
        return self.response_transform.to_own(self.family.link.inverse(linear_predictor))

    # Predictions and contrasts

    @once
    def profile(self) -> Profile:
        return Profile(self)

    @property
    def column_spreads(self) -> np.ndarray:
        return self.working.qr.centred_norms[:-1] / self.working.qr.raw_norms[0]

    def model_rows(self, new: NewRows, rows: slice = slice(None)) -> np.ndarray:
        return new.centred(self.working, rows)

    def linear_predictor(self, rows: np.ndarray) -> np.ndarray:
        return self.working.linear_predictor(rows)

    def contrast(self, rows: np.ndarray) -> Contrast:
        return self.working.contrast(rows)

    def estimable(self, rows: np.ndarray) -> np.ndarray:
        return estimable(self.working, rows)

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

    # Random terms, for a model that has none

    @property
    def share_between(self) -> float:
        return np.nan

    @property
    def singular(self) -> bool:
        return False

    def variances(self) -> pd.DataFrame:
        return variances_table()

    def group_effects(self, level: float = 0.95) -> pd.DataFrame:
        return no_effects()

    def group_shifts(self, new: NewRows, rows: slice = slice(None)) -> np.ndarray:
        return np.zeros(len(new.usable[rows]))

    def in_groups(self, new: NewRows, rows: slice, model_rows: np.ndarray) -> tuple[Contrast, np.ndarray | float]:
        return self.contrast(model_rows), 0.0

    @property
    def population_means(self) -> np.ndarray:
        return self.fitted

    # Rows

    @property
    def residuals(self) -> np.ndarray:
        return self.working.residuals

    @property
    def weighted_residuals(self) -> np.ndarray:
        return self.working.weighted_residuals

    @property
    def sorted_residuals(self) -> np.ndarray:
        return self.working.sorted_residuals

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

    def __str__(self) -> str:
        return summary_text(self)

    def _repr_html_(self) -> str:
        return fit_html(self)

    def __repr__(self) -> str:
        return f"<Fit {self.formula.text}, {self.nobs:,} rows>"
