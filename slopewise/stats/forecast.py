"""Everything that can be said about a prediction: both intervals, the mean, and whether it is an extrapolation."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import eigh_tridiagonal

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import quote_name
from slopewise.once import once
from slopewise.stats.fit import Fit
from slopewise.stats.prediction import Band, NewRows, Problem, band, new_rows, typical_weight
from slopewise.stats.profile import NumberPredictor, Setting
from slopewise.stats.sweep import sweep
from slopewise.tables.bases import OrthogonalPolynomial, has_distinct
from slopewise.tables.table import Table
from slopewise.tables.values import Category, Numbers, Value

_SMEARING_POINTS = 16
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
    def _mean_band(self) -> Band:
        return band(self.fit, self.rows, "confidence", self.level)

    @once
    def confidence(self) -> Band:
        return self._mean_band.in_own_units(self.fit)

    @once
    def prediction(self) -> Band:
        return band(self.fit, self.rows, "prediction", self.level, self.weights).in_own_units(self.fit)

    @once
    def mean(self) -> np.ndarray:
        """Under a curved transform the prediction is a median. Duan's smearing averages over the residuals."""
        if not self.fit.scale.curved:
            return self.confidence.fit
        with np.errstate(all="ignore"):
            middle, spread = self._mean_band.fit, 1 / np.sqrt(self.weights)
            points = zip(*_stand_ins(self.fit.weighted_residuals), strict=True)
            mean = np.sum([share * self.fit.scale.to_own(middle + spread * point) for point, share in points], axis=0)
        return np.where(np.isfinite(mean), mean, np.nan)

    @once
    def leverage(self) -> np.ndarray:
        """How far each row is from the data's centre, on the scale of `greatest_leverage`."""
        leverage = np.empty(len(self.rows.usable))

        def work(blocks: list[slice]) -> None:
            for block in blocks:
                leverage[block] = ((self.rows.centred(self.fit, block) @ self.fit.solution.whitener) ** 2).sum(axis=1)

        sweep(len(leverage), work)
        return leverage * self._unit_weight

    @once
    def _unit_weight(self) -> float:
        return 1.0 if self.fit.frame.weights is None else float(self.fit.frame.weights.mean())

    @once
    def greatest_leverage(self) -> float:
        """That of the most unusual row in the data, had it the average weight."""
        weights = self.fit.frame.weights
        return float((self.fit.leverage if weights is None else self.fit.leverage / weights).max()) * self._unit_weight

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
        endless = Problem(np.isinf(self.confidence.fit), f"the result cannot be taken back to {self.fit.scale.own}")
        return [*self.rows.problems, *(Problem(gap.rows & unknown, gap.reason) for gap in gaps), aliased, endless]


def forecast_at(fit: Fit, settings: Mapping[str, Setting]) -> Forecast:
    """At these settings, with the other predictors, and the weight, at their typical values."""
    return Forecast(fit, fit.profile.columns(settings), fit.profile.rows(settings), typical_weight(fit))


def forecast_table(fit: Fit, table: Table, level: float = 0.95, weight: float = 1.0) -> pd.DataFrame:
    """A row of results for each new row, which has `weight` unless the table has the model's weights column."""
    absent = [quote_name(name) for name in fit.formula.predictors if name not in table.names]
    if absent:
        raise SlopewiseError(f"The new rows lack {', '.join(absent)}, which the model needs. Add or rename columns.")
    columns: dict[str, Value] = {}
    problems: list[Problem] = []
    for name, predictor in fit.profile.predictors.items():
        columns[name] = table.column(name)
        if isinstance(predictor, NumberPredictor):
            columns[name] = _as_numbers(name, columns[name], predictor.column.kind == "date", problems)
    weights: np.ndarray | float = weight
    unweighable = []
    if fit.model.weights and fit.model.weights in table.names:
        given = _as_numbers(fit.model.weights, table.column(fit.model.weights), False, []).values
        weights = np.where(given > 0, given, np.nan)
        unweighable = [Problem(np.isnan(weights), "its weight is not above 0, so it has no prediction interval")]
    found = Forecast(fit, columns, new_rows(fit, lambda name, _: columns[name], len(table)), weights, level)
    beyond = [Problem(rows, f"{quote_name(name)} is beyond the data") for name, rows in found.out_of_range.items()]
    beyond.append(Problem(found.unusual, "this combination of values is beyond the data"))
    predicted = ~np.isnan(found.confidence.fit)
    results = {
        "fit": found.confidence.fit,
        "mean": found.mean,
        "conf_low": found.confidence.lower,
        "conf_high": found.confidence.upper,
        "pred_low": found.prediction.lower,
        "pred_high": found.prediction.upper,
        "leverage": found.leverage,
        "extrapolation": _first_reasons([Problem(p.rows & predicted, p.reason) for p in beyond], len(table)),
        "problem": _first_reasons([*problems, *found.problems, *unweighable], len(table)),
    }
    return pd.DataFrame(results, index=table.frame.index)


def _as_numbers(name: str, column: Value, dates: bool, problems: list[Problem]) -> Numbers:
    """One stray word makes a whole column text. Its other rows are still numbers."""
    if not isinstance(column, Category):
        return column
    texts = pd.Series(column.levels, dtype="str")
    read = (
        pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True) if dates else pd.to_numeric(texts, "coerce")
    )
    by_level = Table(read.to_frame("read")).column("read")
    values = np.append(by_level.values if isinstance(by_level, Numbers) else np.full(len(read), np.nan), np.nan)
    wording = f'is "{{}}", which is not a {"date" if dates else "number"}'
    problems += Problem.of_levels(np.isnan(values[column.codes]) & ~column.missing, quote_name(name), wording, column)
    return Numbers(values[column.codes], "date" if dates else "number")


def _first_reasons(problems: list[Problem], count: int) -> pd.api.extensions.ExtensionArray:
    codes, reasons = np.zeros(count, dtype=int), [""]
    for problem in reversed(problems):
        own = problem.by_row()
        codes[problem.rows] = len(reasons) + own.codes
        reasons += own.levels
    return pd.array(reasons, dtype="str").take(codes)


def _stand_ins(residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few weighted points with the same first 31 moments as the residuals: their Gaussian quadrature."""
    if not has_distinct(residuals, 4 * _SMEARING_POINTS):
        points, counts = np.unique(residuals, return_counts=True)
        return points, counts / len(residuals)
    basis = OrthogonalPolynomial.learn(residuals, _SMEARING_POINTS)
    points, vectors = eigh_tridiagonal(np.array(basis.shifts), np.array(basis.norms[1:-1]))
    return points + basis.centre, vectors[0] ** 2
