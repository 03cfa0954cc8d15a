"""What every kind of fitted model offers. Views, figures, words and exports see nothing else.

Values come on three scales. The linear predictor η is on the link's. The link's inverse gives the mean, on the
model's scale, which is that of the formula's response. Undoing a transform of that response gives its own units.
Arrays of shape (n,) are in the order of the used rows, and those of shape (rank,) in the order of `estimated`.
"""

from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from slopewise.formula.terms import Formula
    from slopewise.stats.compare.validation import CrossValidation
    from slopewise.stats.model.contrast import Contrast
    from slopewise.stats.model.design import Design
    from slopewise.stats.model.estimate import Estimate
    from slopewise.stats.model.families import Family
    from slopewise.stats.model.frame import ModelFrame
    from slopewise.stats.model.inference import FTest
    from slopewise.stats.model.profile import Profile
    from slopewise.stats.model.response_transform import ResponseTransform
    from slopewise.stats.model.spec import ModelSpec
    from slopewise.stats.predict.prediction import NewRows
    from slopewise.tables.table import Table


class Influence(Protocol):
    """What leaving out some rows would do."""

    loses_a_coefficient: bool

    @property
    def changes(self) -> np.ndarray:
        """What each coefficient would gain, (rank,)."""


@runtime_checkable
class Fit(Protocol):
    """A fitted model, as `sw.fit` returns it."""

    model: ModelSpec
    family: Family
    table: Table
    frame: ModelFrame
    design: Design
    formula: Formula
    searched: bool
    nobs: int
    rank: int
    df_residual: int
    sigma: float
    """The square root of the dispersion."""

    def refit(self, within: np.ndarray | None = None, **changes: Any) -> Fit:
        """Another model on the same table. `changes` are fields of `ModelSpec`, and all else stays as it is."""

    def on_frame(self, frame: ModelFrame) -> Fit:
        """The same specification, fitted to a changed frame: some of the rows, say, or some of the columns."""

    @property
    def working(self) -> Estimate:
        """The last weighted least-squares step, for `stats` and `checks` alone."""

    # Coefficients

    estimated: np.ndarray
    """The design's columns that have an estimate, (rank,)."""
    aliased: tuple[int, ...]
    """The design's columns that earlier ones add up to."""

    @property
    def coefficients(self) -> np.ndarray:
        """The estimates, (rank,)."""

    @property
    def plain_coefficients(self) -> np.ndarray:
        """The same, but 0 where a term adds no more to the fit than rounding does."""

    @property
    def classical_errors(self) -> np.ndarray:
        """The standard errors that the family implies, whichever kind the model reports, (rank,)."""

    @property
    def cancellation(self) -> float:
        """The size of the equation's largest term over the response's spread. Where it is large, terms cancel."""

    @property
    def least_independence(self) -> float:
        """The least share of an estimated column's norm that is orthogonal to the earlier ones: R's `tol` tests it."""

    @property
    def condition_number(self) -> float:
        """Of the estimated columns of the weighted model matrix, neither centred nor scaled."""

    def coefficient_columns(self, level: float = 0.95) -> dict[str, np.ndarray]:
        """The columns of `tidy`, as arrays."""

    def aliased_with(self) -> dict[str, dict[str, float]]:
        """For each aliased column, the multiples of earlier columns that add up to it."""

    def tidy(self) -> pd.DataFrame:
        """One row a coefficient, with its 95% interval. An aliased coefficient is NaN."""

    # The model as a whole

    @property
    def deviance(self) -> float:
        """For a Gaussian model, the sum of the squares of `weighted_residuals`."""

    @property
    def total_ss(self) -> float:
        """The null model's deviance: about the mean or, as in R, about zero where there is no intercept."""

    @property
    def exact(self) -> bool:
        """Whether the residuals are only rounding, so that tests and diagnostics mean nothing."""

    @property
    def negligible(self) -> float:
        """In the response's own units, a miss or a change smaller than this is only rounding."""

    @property
    def statistic_labels(self) -> dict[str, str]:
        """The keys of `glance` that sum up this kind of model, each with its name on the page."""

    def glance(self) -> dict[str, float]:
        """The statistics of the model as a whole."""

    def criteria(self) -> dict[str, float]:
        """`aic` and `bic` in the response's own units, or NaN where `why_no_criteria` has a reason."""

    @property
    def folds(self) -> CrossValidation:
        """Its cross-validation, which is worked out as it is read."""

    # Term tests

    def overall_test(self) -> FTest:
        """Test that the model has no need of any term."""

    def term_tests(self, kind: int = 2) -> dict[str, FTest]:
        """Type I tests each term after the earlier ones. Type II tests it after all that do not contain it."""

    def dependence_test(self, *names: str) -> FTest:
        """Test that the model has no need of one predictor or, given two, of their interaction."""

    @property
    def importance(self) -> dict[str, float]:
        """What each predictor takes off the deviance of the other main effects.

        Adding interactions, or choosing another kind of standard error, leaves it as it is.
        """

    def anova(self, type: int = 2) -> pd.DataFrame:
        """Type I or Type II tests, one row a term, and then the residuals, if all are tested against those."""

    # Random terms. Without any, the tables have no rows, and the groups add nothing.

    def variances(self) -> pd.DataFrame:
        """A row for each effect that varies between groups, and last the residuals', whose `group` is "Residual".

        The columns are `group`, `term`, `variance`, `std_dev`, `correlation` and `share`. The correlation is with the
        first effect of the same random term. A factor's first row has the whole factor's share of the variance.
        """

    def group_effects(self, level: float = 0.95) -> pd.DataFrame:
        """How far each group lies from the population: lme4's `ranef`, with its conditional standard deviations.

        The columns are `group`, `level`, `term`, `estimate`, `std_error`, `conf_low`, `conf_high` and `nobs`.
        """

    @property
    def share_between(self) -> float:
        """The share of the variance about the population's means that lies between groups, on average over the rows."""

    @property
    def singular(self) -> bool:
        """Whether a variance is estimated as 0, or some effects as perfectly correlated."""

    def group_shifts(self, new: NewRows, rows: slice = ...) -> np.ndarray:
        """What each new row's known groups add to the population's η, (k,)."""

    def in_groups(self, new: NewRows, rows: slice, model_rows: np.ndarray) -> tuple[Contrast, np.ndarray | float]:
        """The η of new rows in their known groups, and the variance that their new or unnamed groups add to it."""

    @property
    def population_means(self) -> np.ndarray:
        """`fitted`, without the groups' effects."""

    # Scales

    @property
    def response_transform(self) -> ResponseTransform: ...

    @property
    def predicts_median(self) -> bool:
        """Whether a prediction in own units is a median. A curved transform makes it one, and a link does not."""

    @property
    def linear_in_own_units(self) -> bool:
        """Whether a step in η is the same step in own units everywhere. A curved transform or link ends that."""

    @property
    def log_jacobian(self) -> float:
        """What to add to the log-likelihood to put it in own units. Infinite where that fails."""

    def to_own(self, linear_predictor: np.ndarray) -> np.ndarray:
        """From η to the response's own units: the link's inverse, and then the transform's."""

    # Predictions and contrasts

    @property
    def profile(self) -> Profile: ...

    @property
    def column_spreads(self) -> np.ndarray:
        """The standard deviation of each of the design's columns, (width,)."""

    def model_rows(self, new: NewRows, rows: slice = ...) -> np.ndarray:
        """New rows of the model matrix, (k, width), about an origin of the fit's choosing. NaN if not usable.

        The next three methods take these, or any linear combinations of them, such as differences.
        """

    def linear_predictor(self, rows: np.ndarray) -> np.ndarray:
        """The population's, in which no group has an effect."""

    def contrast(self, rows: np.ndarray) -> Contrast:
        """The linear predictor, with the standard errors and degrees of freedom of the model's `Covariance`."""

    def estimable(self, rows: np.ndarray) -> np.ndarray:
        """False where a row breaks a relation that made a column aliased, so that the data say nothing about it."""

    def predict(self, new: pd.DataFrame, interval: str = "prediction", level: float = 0.95) -> pd.DataFrame:
        """`fit`, `lower` and `upper` in the response's own units. A row with a gap gets NaN.

        In a weighted model, a new row that gives no weight has the median weight, and `.attrs["notes"]` says so.
        """

    # Fitted values, residuals by kind, and influence: each is (n,)

    @property
    def fitted(self) -> np.ndarray:
        """The means, on the model's scale, with the effects of each row's groups."""

    @property
    def residuals(self) -> np.ndarray:
        """Response residuals, on the model's scale."""

    @property
    def weighted_residuals(self) -> np.ndarray:
        """Pearson residuals, which share one variance if the model is right."""

    @property
    def sorted_residuals(self) -> np.ndarray:
        """Pearson residuals, in rising order."""

    @property
    def std_residuals(self) -> np.ndarray:
        """R's `rstandard`. NaN where the leverage is 1, and everywhere if the fit is exact."""

    @property
    def student_residuals(self) -> np.ndarray:
        """R's `rstudent`."""

    def adjusted_response(self, means: np.ndarray) -> np.ndarray:
        """Where each row's response would lie, on the model's scale, had its population mean been this one."""

    @property
    def leverage(self) -> np.ndarray: ...

    @property
    def cooks_distances(self) -> np.ndarray: ...

    def influence_of(self, rows: np.ndarray) -> Influence:
        """`rows` count among the used rows."""

    def augment(self) -> pd.DataFrame:
        """Fitted values and diagnostics on the model's scale, indexed like the rows that were used."""
