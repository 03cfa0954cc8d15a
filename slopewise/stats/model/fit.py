"""Least squares as a `Fit`, and the way from a specification to a fit."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.once import once, read_only
from slopewise.stats.compare.validation import CrossValidation
from slopewise.stats.diagnostics.influence import Deletion
from slopewise.stats.model import inference, scores
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.frame import ModelFrame, build_frame
from slopewise.stats.model.importance import main_effect_squares
from slopewise.stats.model.notebook_table import fit_html
from slopewise.stats.model.profile import Profile
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import HeldRows, ModelSpec
from slopewise.stats.model.summary import summary_text
from slopewise.stats.predict.new_table import NewTable
from slopewise.stats.predict.prediction import NewRows, band, estimable
from slopewise.tables.conforming import Conformer
from slopewise.tables.table import Table

_NEGLIGIBLE_SHARE = 1e-9


class LeastSquaresFit(Estimate):
    """It takes one step, so it is its own `working` fit. The protocol says what each member means."""

    def __init__(self, model: ModelSpec, frame: ModelFrame) -> None:
        super().__init__(model, frame)
        self.estimated, self.aliased = read_only(self.solution.kept), self.solution.aliased
        self.rank, self.deviance = self.solution.rank, self.rss

    @property
    def working(self) -> Estimate:
        return self

    @property
    def coefficients(self) -> np.ndarray:
        return self.solution.coefficients

    @once
    def classical_errors(self) -> np.ndarray:
        return self.sigma * np.linalg.norm(self.solution.coefficient_coordinates, axis=1)

    @property
    def cancellation(self) -> float:
        return float(np.abs(self.coefficients * self.qr.raw_norms[self.estimated]).max() / self.qr.centred_norms[-1])

    @property
    def least_independence(self) -> float:
        return float(np.min(np.abs(np.diag(self.solution.factor)) / self.qr.raw_norms[self.estimated]))

    @property
    def condition_number(self) -> float:
        return float(np.linalg.cond(self.qr.uncentred[:, self.estimated]))

    def coefficient_columns(self, level: float = 0.95) -> dict[str, np.ndarray]:
        return inference.coefficient_columns(self, level)

    def aliased_with(self) -> dict[str, dict[str, float]]:
        return inference.aliased_with(self)

    @once
    def negligible(self) -> float:
        return _NEGLIGIBLE_SHARE * float(self.response_transform.values.std())

    @property
    def statistic_labels(self) -> dict[str, str]:
        return {
            "r_squared": "R²" if self.formula.intercept else "R² (uncentred)",
            "adj_r_squared": "adjusted R²",
            "sigma": "residual std. error",
            "statistic": "F",
        }

    def criteria(self) -> dict[str, float]:
        return scores.criteria(self)

    def overall_test(self) -> inference.FTest:
        return inference.overall_test(self)

    def term_tests(self, kind: int = 2) -> dict[str, inference.FTest]:
        return inference.term_tests(self, kind)

    def dependence_test(self, *names: str) -> inference.FTest:
        return inference.dependence_test(self, *names)

    @once
    def importance(self) -> dict[str, float]:
        return main_effect_squares(self)

    @property
    def predicts_median(self) -> bool:
        return self.response_transform.curved

    @property
    def linear_in_own_units(self) -> bool:
        return self.family.link.linear and not self.response_transform.curved

    def to_own(self, linear_predictor: np.ndarray) -> np.ndarray:
        return self.response_transform.to_own(self.family.link.inverse(linear_predictor))

    @property
    def column_spreads(self) -> np.ndarray:
        return self.qr.centred_norms[:-1] / self.qr.raw_norms[0]

    def model_rows(self, new: NewRows, rows: slice = slice(None)) -> np.ndarray:
        return new.centred(self, rows)

    def estimable(self, rows: np.ndarray) -> np.ndarray:
        return estimable(self, rows)

    def adjusted_response(self, means: np.ndarray) -> np.ndarray:
        return means + self.residuals

    def influence_of(self, rows: np.ndarray) -> Deletion:
        return Deletion(self, rows)

    @once
    def profile(self) -> Profile:
        return Profile(self)

    @once
    def folds(self) -> CrossValidation:
        return CrossValidation(self, fit_frame)

    def tidy(self) -> pd.DataFrame:
        """One row a coefficient, with its 95% interval. An aliased coefficient is NaN."""
        return pd.DataFrame(self.coefficient_columns())

    def glance(self) -> dict[str, float]:
        """The statistics of the model as a whole."""
        return inference.model_statistics(self)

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
        rows = [(term, t.df, t.sum_sq, t.statistic, t.p_value) for term, t in self.term_tests(type).items()]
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


def fit_frame(model: ModelSpec, frame: ModelFrame) -> Fit:
    """The one place that chooses how a model is fitted."""
    if frame.design.formula.random:
        raise SlopewiseError("A formula with random terms cannot be fitted. Remove them.")
    return LeastSquaresFit(model, frame)


def fit_model(table: Table, model: ModelSpec) -> Fit:
    return fit_frame(model, build_frame(table, model))
