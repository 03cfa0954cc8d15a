"""The fit under examination, with the intermediate results that the checks share."""

from dataclasses import replace
from typing import Any

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.tree import column_names
from slopewise.once import once
from slopewise.stats.compare.folds import folds_of
from slopewise.stats.diagnostics.group_terms import constant_within
from slopewise.stats.diagnostics.influence import coordinates
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.design import CodedTerm
from slopewise.stats.model.fit import fit_frame
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import ALL_ROWS, Category, Rows

# A departure large enough to matter stands 20 standard errors clear of chance in this many rows.
SAMPLE_ROWS = 10_000
_SAMPLE_CELLS = 1_500_000
_ROWS_A_COLUMN = 6


class CheckContext:
    """Shapes are judged on `sample`: the fit itself or, for a long table, the same model on a seeded sample."""

    def __init__(self, fit: Fit, order: str | None = None, *, whole: bool = False) -> None:
        self.fit, self.order = fit, order
        self.sample_rows = ALL_ROWS if whole else _sample_rows(fit)
        self.grouped_by = fit.frame.grouping.name if fit.frame.grouping else ""
        """The groups that a fix has to respect: the model's own, until a check finds others."""
        self._trials: dict[tuple, CheckContext | None] = {}

    @property
    def sampled(self) -> bool:
        return isinstance(self.sample_rows, np.ndarray)

    @once
    def sample(self) -> Fit:
        return _on_rows(self.fit, self.sample_rows) if self.sampled else self.fit

    @once
    def q(self) -> np.ndarray:
        """Q, (n, rank), of the sample's weighted model matrix."""
        return coordinates(self.sample.working, ALL_ROWS)

    @once
    def root_weights(self) -> np.ndarray:
        weights = self.sample.frame.weights
        return np.ones(self.sample.nobs) if weights is None else np.sqrt(weights)

    @once
    def free_rows(self) -> np.ndarray:
        """The sample's rows whose residuals are free to vary: all but those of leverage 1."""
        return np.flatnonzero(self.sample.leverage < 1)

    @once
    def groups(self) -> np.ndarray | None:
        """The group of each of the sample's rows, if the model knows of any. Evidence is then counted in groups."""
        grouping = self.sample.frame.grouping
        return grouping.category.codes if grouping else None

    @once
    def main_terms(self) -> dict[str, list[CodedTerm]]:
        """Each column's own terms, such as `x` and `I(x^2)`, in falling order of their summed squared t values."""
        found: dict[str, list[CodedTerm]] = {}
        for term in self.sample.design.terms:
            names = column_names(*term.term)
            if len(term.term) == 1 and len(names) == 1:
                found.setdefault(names[0], []).append(term)
        solution = self.sample.working.solution
        strength = np.zeros(self.sample.design.width)
        strength[solution.kept] = solution.coefficients / np.linalg.norm(solution.coefficient_coordinates, axis=1)
        return dict(sorted(found.items(), key=lambda item: -sum((strength[t.columns] ** 2).sum() for t in item[1])))

    def residualised(self, columns: np.ndarray) -> np.ndarray:
        """Residualise on the model matrix: (I − QQ′)c. `columns` is (k, n), already weighted."""
        return columns - (columns @ self.q) @ self.q.T

    def residuals_along(self, columns: np.ndarray) -> tuple[np.ndarray, int]:
        """The sample's weighted residuals in which to look for these (k, n) columns, and how many units they count.

        A mixed model's group effects have absorbed whatever is constant within groups, so for that they are put back.
        """
        sample = self.sample
        for factor in reversed(sample.frame.random):
            if constant_within(factor.grouping, columns).all():
                marginal = (sample.frame.y - sample.population_means) * self.root_weights
                return self.residualised(marginal), factor.grouping.count
        return sample.weighted_residuals, sample.nobs

    def trial(self, **changes: Any) -> CheckContext | None:
        """The sample under a changed model, or None if that cannot be fitted."""
        key = tuple(changes.items())
        if key not in self._trials:
            try:
                fit = self.fit.refit(self.sample.frame.positions, **{**changes, "se": CLASSICAL.name})
                self._trials[key] = CheckContext(fit, self.order, whole=True)
            except SlopewiseError:
                self._trials[key] = None
        return self._trials[key]

    def including(self, rows: Rows) -> CheckContext:
        """A context whose sample is sure to hold these used rows."""
        if not self.sampled:
            return self
        if isinstance(rows, slice):
            return CheckContext(self.fit, self.order, whole=True)
        widened = folds_of(self.fit).widened(np.append(np.asarray(self.sample_rows), rows))
        return CheckContext(_on_rows(self.fit, widened), self.order, whole=True)

    def excluding(self, positions: np.ndarray) -> CheckContext | None:
        """The sample without these rows of the table, or None if that cannot be fitted."""
        kept = np.flatnonzero(~np.isin(self.sample.frame.positions, positions))
        try:
            return CheckContext(_on_rows(self.sample, kept), self.order, whole=True)
        except SlopewiseError:
            return None

    def reweighted(self, weights: np.ndarray) -> CheckContext:
        frame = replace(self.sample.frame, weights=weights * self.root_weights**2)
        return CheckContext(fit_frame(replace(self.fit.model, se=CLASSICAL.name), frame), self.order, whole=True)


def _sample_rows(fit: Fit) -> Rows:
    width = fit.design.width
    size = max(min(SAMPLE_ROWS, _SAMPLE_CELLS // width), _ROWS_A_COLUMN * width)
    if fit.nobs <= size:
        return ALL_ROWS
    folds = folds_of(fit)
    rows = folds.sample(size)
    # The model has to stay fittable: every level is there, and the response varies.
    needed = [rows]
    for value in fit.frame.values.values():
        if isinstance(value, Category) and not (counts := value.take(rows).counts).all():
            lacking = np.flatnonzero((counts == 0)[value.codes])
            needed.append(lacking[np.unique(value.codes[lacking], return_index=True)[1]])
    if np.ptp(fit.frame.y[rows]) == 0:
        needed.append(np.array([fit.frame.y.argmin(), fit.frame.y.argmax()]))
    if not fit.formula.intercept:
        needed.append(np.array([fit.leverage.argmax()]))
    return folds.widened(np.concatenate(needed)) if len(needed) > 1 else rows


def _on_rows(fit: Fit, rows: Rows) -> Fit:
    return fit_frame(replace(fit.model, se=CLASSICAL.name), fit.frame.take(rows))
