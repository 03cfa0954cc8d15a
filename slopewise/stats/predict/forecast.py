"""Everything that can be said about a prediction: both intervals, the mean, and whether it is an extrapolation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh_tridiagonal
from scipy.special import roots_hermitenorm

from slopewise.formula.bases.poly import OrthogonalPolynomial
from slopewise.formula.tree import column_names, number_text, quote_name
from slopewise.once import once
from slopewise.pacing import checkpoint
from slopewise.stats.linalg.row_blocks import map_row_blocks
from slopewise.stats.model.profile import Setting
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.prediction import Band, LinearPredictors, NewRows, typical_weight
from slopewise.tables.problems import Problem
from slopewise.tables.values import Numbers, Value, has_distinct

_SMEARING_POINTS = 16
_HERMITE_POINTS = 8
_LEEWAY = 1 + 1e-6


@dataclass(frozen=True, eq=False)
class Forecast:
    """Predictions for some new rows, in the response's own units. `columns` holds the predictors' values."""

    fit: Fit
    columns: Mapping[str, Value]
    rows: NewRows
    weights: np.ndarray | float = 1.0
    level: float = 0.95

    @once
    def _linear(self) -> LinearPredictors:
        return LinearPredictors.at(self.fit, self.rows)

    @once
    def _mean_band(self) -> Band:
        return self._linear.band("confidence", self.level)

    @once
    def confidence(self) -> Band:
        return self._mean_band.in_own_units(self.fit)

    @once
    def prediction(self) -> Band:
        return self._linear.band("prediction", self.level, self.weights).in_own_units(self.fit)

    @once
    def mean(self) -> np.ndarray:
        """Under a curved transform the prediction is a median. Duan's (1983) smearing averages over the residuals.

        For a new group, it averages over that group's normal effect too.
        """
        fit, between = self.fit, self._linear.between
        if not fit.predicts_median:
            return self.confidence.fit
        points, shares = _quadrature(fit.weighted_residuals)
        if fit.frame.random:
            # The groups' effects take up some of the noise, which leaves the residuals narrower than it is.
            points = points * fit.sigma * np.sqrt(fit.nobs / fit.deviance)
        effects, chances = roots_hermitenorm(_HERMITE_POINTS if between.any() else 1)
        mean = np.zeros(len(between))
        with np.errstate(all="ignore"):
            spread = 1 / np.sqrt(self.weights)
            for effect, chance in zip(effects, chances / chances.sum(), strict=True):
                checkpoint()
                middle = self._mean_band.fit + effect * np.sqrt(between)
                for point, share in zip(points, shares, strict=True):
                    mean += chance * share * fit.response_transform.to_own(middle + spread * point)
        return np.where(np.isfinite(mean), mean, np.nan)

    @once
    def leverage(self) -> np.ndarray:
        """How far each row is from the data's centre, on the scale of `greatest_leverage`."""
        leverage = np.empty(len(self.rows.usable))

        def work(blocks: list[slice]) -> None:
            for block in blocks:
                of_q = self.fit.model_rows(self.rows, block) @ self.fit.working.solution.to_q
                leverage[block] = np.einsum("ij,ij->i", of_q, of_q)

        map_row_blocks(len(leverage), work)
        return leverage * self._unit_weight

    @once
    def _unit_weight(self) -> float:
        return 1.0 if self.fit.frame.weights is None else float(self.fit.frame.weights.mean())

    @once
    def greatest_leverage(self) -> float:
        """That of the most unusual row in the data, had it the average weight."""
        weights, leverage = self.fit.frame.weights, self.fit.working.leverage
        return float((leverage if weights is None else leverage / weights).max()) * self._unit_weight

    @once
    def out_of_range(self) -> dict[str, np.ndarray]:
        """For each numeric predictor, the rows whose value lies beyond those in the data."""
        ranges = {predictor.name: predictor.range for predictor in self.fit.profile.numbers}
        values = {name: column.values for name, column in self.columns.items() if isinstance(column, Numbers)}
        return {name: (values[name] < low) | (values[name] > high) for name, (low, high) in ranges.items()}

    @once
    def unusual(self) -> np.ndarray:
        """The rows that are further from the data's centre than any row of the data."""
        return self.leverage > self.greatest_leverage * _LEEWAY

    @property
    def problems(self) -> list[Problem]:
        """Why rows have no prediction, most telling reason first."""
        gaps = [Problem(column.missing, f"{quote_name(name)} is missing") for name, column in self.columns.items()]
        unknown = np.isnan(self._mean_band.fit)
        aliased = Problem(unknown & self.rows.usable, "the data say nothing about this combination of values")
        endless = Problem(
            np.isinf(self.confidence.fit), f"the result cannot be taken back to {self.fit.response_transform.own}"
        )
        return [*self.rows.problems, *(Problem(gap.rows & unknown, gap.reason) for gap in gaps), aliased, endless]


def forecast_at(fit: Fit, settings: Mapping[str, Setting], groups: Mapping[str, Setting] | None = None) -> Forecast:
    """At these settings, with the other predictors at their typical values.

    The weight is the median, unless the weights are themselves a predictor. `groups` is as for `Profile.rows`.
    Without it, a setting of a grouping column names the group.
    """
    columns = fit.profile.columns(settings)
    own = columns.get(fit.model.weights)
    weights = np.where(own.values > 0, own.values, np.nan) if isinstance(own, Numbers) else typical_weight(fit)
    return Forecast(fit, columns, fit.profile.rows(settings, groups=groups or _groups_in(fit, settings)), weights)


def _groups_in(fit: Fit, settings: Mapping[str, Setting]) -> dict[str, Setting]:
    """Predictors alone name no group, or a profile would leap at each value that is one."""
    found: dict[str, Setting] = {}
    for factor in fit.frame.random:
        names = column_names(*factor.terms[0].group)
        if settings.keys() >= set(names) and not set(fit.formula.predictors) >= set(names):
            cells = zip(*np.broadcast_arrays(*(np.atleast_1d(settings[name]) for name in names)), strict=True)
            levels = [":".join(c if isinstance(c, str) else number_text(c) for c in row) for row in cells]
            found[factor.grouping.name] = levels
    return found


def _quadrature(residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights with the residuals' first 31 moments: Gaussian quadrature (Golub and Welsch, 1969)."""
    if not has_distinct(residuals, 4 * _SMEARING_POINTS):
        points, counts = np.unique(residuals, return_counts=True)
        return points, counts / len(residuals)
    basis = OrthogonalPolynomial.learn(residuals, _SMEARING_POINTS)
    points, vectors = eigh_tridiagonal(np.array(basis.shifts), np.array(basis.norms[1:-1]))
    return points + basis.centre, vectors[0] ** 2
