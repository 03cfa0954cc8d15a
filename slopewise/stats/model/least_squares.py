"""Least squares as a `Fit`."""

import numpy as np
import pandas as pd

from slopewise.once import once
from slopewise.stats.diagnostics.influence import Deletion
from slopewise.stats.model import inference, scores
from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.importance import main_effect_squares
from slopewise.stats.model.spec import ModelSpec
from slopewise.stats.model.working_fit import FitFrame, WorkingFit


class LeastSquaresFit(Estimate, WorkingFit):
    """It takes one step, so it is its own `working` fit. The protocol says what each member means."""

    def __init__(self, model: ModelSpec, frame: ModelFrame, fit_frame: FitFrame) -> None:
        Estimate.__init__(self, model, frame)
        WorkingFit.__init__(self, self, fit_frame)

    @property
    def working(self) -> Estimate:
        return self

    @property
    def deviance(self) -> float:
        return self.rss

    @once
    def classical_errors(self) -> np.ndarray:
        return self.sigma * np.linalg.norm(self.solution.coefficient_coordinates, axis=1)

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

    @once
    def importance(self) -> dict[str, float]:
        return main_effect_squares(self)

    def adjusted_response(self, means: np.ndarray) -> np.ndarray:
        return means + self.residuals

    def influence_of(self, rows: np.ndarray) -> Deletion:
        return Deletion(self, rows)

    def glance(self) -> dict[str, float]:
        """The statistics of the model as a whole."""
        return inference.model_statistics(self)

    def anova(self, type: int = 2) -> pd.DataFrame:
        """Type I or Type II tests, one row a term, and then the residuals."""
        rows = [(term, t.df, t.sum_sq, t.statistic, t.p_value) for term, t in self.term_tests(type).items()]
        rows.append(("Residuals", self.df_residual, self.rss, np.nan, np.nan))
        return pd.DataFrame(rows, columns=["term", "df", "sum_sq", "statistic", "p_value"])
