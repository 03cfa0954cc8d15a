"""The columns that might put a model's rows in groups, and the rows on which they are tried."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from slopewise.formula.tree import column_names
from slopewise.once import once
from slopewise.stats.diagnostics.likeness import companions
from slopewise.stats.model.protocol import Fit
from slopewise.tables.roles import named_as_id
from slopewise.tables.values import ALL_ROWS, Category, Numbers, Rows

MOST_ROWS, _STRETCH = 20_000, 50
FEWEST_GROUPS = 3
# Clustering leaves out the rows that have no group.
_SMALLEST_KNOWN_SHARE = 0.9
_MOST_COEFFICIENTS, _WIDEST_TERM = 40, 9
_GLANCE = 50


class Probe:
    """All of a fit's rows or, of a long table, many short stretches: rows of a group often lie side by side."""

    def __init__(self, fit: Fit) -> None:
        self.fit = fit
        self.rows: Rows = ALL_ROWS
        if fit.nobs > MOST_ROWS:
            starts = np.random.default_rng(0).choice(fit.nobs // _STRETCH, MOST_ROWS // _STRETCH, replace=False)
            self.rows = (_STRETCH * np.sort(starts)[:, None] + np.arange(_STRETCH)).ravel()
        self.positions = fit.frame.positions[self.rows]

    @property
    def whole(self) -> bool:
        return self.rows is ALL_ROWS

    @once
    def residuals(self) -> np.ndarray:
        return self.fit.weighted_residuals[self.rows] / self.fit.sigma

    @once
    def winsorised(self) -> np.ndarray:
        """So that a few wild rows in one group do not pass for groups that differ."""
        lowest, low, high, highest = np.quantile(self.residuals, [0.01, 0.1, 0.9, 0.99])
        reach = (high - low) / 2 or np.inf
        return np.clip(self.residuals, max(lowest, low - reach), min(highest, high + reach))

    @once
    def terms(self) -> list[np.ndarray]:
        """The places among the estimates of each term's coefficients. A factor of many levels is seldom the point."""
        estimated = self.fit.estimated
        places = (np.searchsorted(estimated, [t.columns.start, t.columns.stop]) for t in self.fit.design.terms)
        narrow = [np.arange(start, stop) for start, stop in places if 0 < stop - start <= _WIDEST_TERM]
        return narrow[: np.searchsorted(np.cumsum(list(map(len, narrow))), _MOST_COEFFICIENTS, "right")]

    @once
    def pulls(self) -> list[np.ndarray]:
        """For each of those terms, (coefficients, rows): the weight of each residual in a coefficient's error."""
        working, weights = self.fit.working, self.fit.frame.weights
        rows = working.centred(self.rows)[:-1] * (1 if weights is None else np.sqrt(weights[self.rows]))
        directions = (working.solution.coefficient_coordinates[places] for places in self.terms)
        return [(each / np.abs(each).max(axis=1)[:, None]) @ working.solution.to_q.T @ rows for each in directions]


@dataclass(frozen=True, eq=False)
class Candidate:
    """`codes` has the group of each row of the probe. A row with a gap is a group of its own, after the first `count`.

    `values` are the groups' own, where they are numbers that might measure something.
    """

    probe: Probe
    name: str
    codes: np.ndarray
    count: int
    values: np.ndarray | None
    is_term: bool

    @once
    def sizes(self) -> np.ndarray:
        """Of the groups among all the used rows."""
        if self.probe.whole:
            return np.bincount(self.codes)[: self.count]
        frame = self.probe.fit.frame
        known = frame.grouping and frame.grouping.name == self.name
        column = frame.grouping.category if frame.grouping and known else frame.column(self.name)
        codes = column.codes if isinstance(column, Category) else pd.factorize(column.values)[0]
        counts = np.bincount(codes + 1)[1:]
        return counts[counts > 0]

    @once
    def others(self) -> float:
        """How many other used rows the average one has in its group."""
        return companions(self.codes) if self.probe.whole else float(self.sizes @ self.sizes / self.sizes.sum() - 1)

    @property
    def is_lopsided(self) -> bool:
        """Whether one value has most of the rows, as 0 has in many counts."""
        return bool(2 * np.bincount(self.codes).max() > len(self.codes))


def known_groups(probe: Probe) -> Candidate | None:
    if not (grouping := probe.fit.frame.grouping):
        return None
    codes, levels = pd.factorize(grouping.category.codes[probe.rows])
    return Candidate(probe, grouping.name, codes, len(levels), None, is_term=False)


def candidates(probe: Probe, order: str | None) -> Iterator[Candidate]:
    """Text, dates and whole numbers with repeats. A number that has a slope is a quantity, unless it is the time."""
    fit, table = probe.fit, probe.fit.table
    factors = {
        names[0]
        for term in fit.design.terms
        if len(term.term) == 1 and term.term[0] in fit.design.levels and len(names := column_names(*term.term)) == 1
    }
    unfit = {*column_names(fit.formula.response), fit.model.weights, *table.repeated, *table.doubts}
    slopes = set(fit.formula.predictors) - factors
    for name in table.names:
        taken_as_it_is = name in (order, fit.model.cluster) or name in factors
        if name in unfit:
            continue
        series = table.series(name)
        numeric = series.dtype.kind in "iufMm"
        if numeric and not taken_as_it_is and (name in slopes or _has_fractions(series, probe.positions[:_GLANCE])):
            continue
        # Only the probe's cells are read, since converting a long column of text takes longer than a fit.
        cells = series.array.take(probe.positions)
        codes, levels = (cells.astype("str") if series.dtype == object else cells).factorize()
        gaps = np.flatnonzero(codes < 0)
        filled = len(codes) - len(gaps)
        if not FEWEST_GROUPS <= len(levels) < filled or filled < _SMALLEST_KNOWN_SHARE * len(codes):
            continue
        codes[gaps] = len(levels) + np.arange(len(gaps))
        labels = taken_as_it_is or not numeric or named_as_id(name) or name in table.about.get("identifiers", ())
        values = None if labels else np.asarray(levels).astype(float)
        yield Candidate(probe, name, codes, len(levels), values, name in factors and _as_it_stands(fit, name, codes))


def _has_fractions(series: pd.Series, positions: np.ndarray) -> bool:
    return series.dtype.kind == "f" and bool((series.to_numpy(float, na_value=np.nan)[positions] % 1 > 0).any())


def _as_it_stands(fit: Fit, name: str, codes: np.ndarray) -> bool:
    """Whether each value of the column is a level of its factor, as it is not in `cut(x, 3)`."""
    return any(len(levels) > codes.max() for node, levels in fit.design.levels.items() if name in column_names(node))


def is_quantity(candidate: Candidate) -> bool:
    """Whether its numbers measure something, such as age, and so belong in the model, if anywhere.

    A quantity has a hump of common values, or a few common ones in a sparse range, or moves the fit or the residuals
    smoothly. Numbered groups do not, unless they were numbered by size, and then the table lists them in turn.
    """
    if candidate.values is None:
        return False
    codes, count, order = candidate.codes, candidate.count, np.argsort(candidate.values)
    residuals = candidate.probe.winsorised - candidate.probe.winsorised.mean()
    sizes = np.bincount(codes)[order]
    means = np.bincount(codes, residuals)[order] / sizes
    unevenness = sizes @ sizes * count / sizes.sum() ** 2
    uneven = unevenness > 1.3
    if uneven and np.corrcoef(np.log(sizes[1:]), np.log(sizes[:-1]))[0, 1] > 0.5:
        return True
    listed_in_turn = np.count_nonzero(np.diff(codes)) <= codes.max()
    if listed_in_turn and not uneven:
        return False
    ranks, roots = (np.cumsum(sizes) - sizes / 2) / sizes.sum(), np.sqrt(sizes)
    if not listed_in_turn and unevenness > 2 and np.ptp(candidate.values) > 10 * count:
        return True
    fitted = np.bincount(codes, candidate.probe.fit.fitted[candidate.probe.rows])[order] / sizes
    if not listed_in_turn and abs(np.corrcoef(ranks, fitted)[0, 1]) * np.sqrt(count) > 3:
        return True
    between = sizes @ means**2
    noise = (residuals @ residuals - between) / (len(codes) - count)
    curve = np.vander(ranks, 3) * roots[:, None]
    rough = ((means * roots - curve @ np.linalg.lstsq(curve, means * roots)[0]) ** 2).sum()
    return count <= 3 or bool(rough / (count - 3) - noise < 0.5 * (between / (count - 1) - noise))


def holds_a_predictor(candidate: Candidate) -> bool:
    """Whether some predictor is the same throughout each group, as a treatment given to whole tanks is."""
    probe = candidate.probe
    example = np.empty(candidate.codes.max() + 1, dtype=int)
    example[candidate.codes] = np.arange(len(candidate.codes))
    for node, value in probe.fit.frame.values.items():
        cells = (value.values if isinstance(value, Numbers) else value.codes)[..., probe.rows]
        if candidate.name not in column_names(node) and np.array_equal(cells[..., example[candidate.codes]], cells):
            return True
    return False
