"""Predictions for a table of new rows: the one answer behind `Fit.predict`, `sw.predict` and the page's file."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError, nearest
from slopewise.formula.tree import column_names, quote_name
from slopewise.stats.model.protocol import Fit
from slopewise.stats.predict.forecast import Forecast
from slopewise.stats.predict.prediction import new_rows, typical_weight, with_groups
from slopewise.tables.conforming import Conformer, source_columns
from slopewise.tables.problems import Problem, first_reasons
from slopewise.tables.values import Numbers


class NewTable:
    """`flaws` are rows that are known not to be predictable, whatever their cells hold."""

    def __init__(self, fit: Fit, given: Conformer, level: float = 0.95, flaws: Sequence[Problem] = ()) -> None:
        self.fit, self.given, self._count = fit, given, len(given.new)
        needed = column_names(*fit.formula.variables, *(node for term in fit.formula.random for node in term.variables))
        self._require_columns(needed)
        for name in needed:
            given.column(name)
        columns = dict(given.columns)
        rows = new_rows(fit, lambda name, _: columns[name], self._count)
        of_groups = {name: given.column(name) for name in fit.formula.columns if name not in needed and given.has(name)}
        rows = with_groups(fit, rows, columns | of_groups)
        unread = [*flaws, *(problem for name in needed for problem in given.problems[name])]
        # A formula with is.na() would take an unreadable cell for a gap.
        usable = rows.usable & ~np.any([problem.rows for problem in unread], axis=0)
        rows = replace(rows, usable=usable, problems=(*unread, *rows.problems))
        weights, self._at_median = self._weights()
        self.forecast = Forecast(fit, columns, rows, weights, level)

    def _require_columns(self, needed: Sequence[str]) -> None:
        given = self.given
        lacking = source_columns((name for name in needed if not given.has(name)), given.recipes)
        if absent := [name for name in lacking if not given.has(name)]:
            meant = nearest(absent[0], [name for name in given.new.names if name not in given.model.names])
            advice = f"Is {quote_name(meant)} meant? Rename it." if meant else "Add or rename columns."
            names = ", ".join(map(quote_name, absent))
            raise SlopewiseError(f"The new rows lack {names}, which the model needs. {advice}")

    def _weights(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's weight, which is NaN if it is unusable, and whether it is the median for want of its own."""
        name, weights = self.fit.model.weights, np.full(self._count, typical_weight(self.fit))
        column = self.given.column(name) if name and self.given.has(name) else None
        if not isinstance(column, Numbers):
            return weights, np.full(self._count, bool(name))
        blank = column.missing & ~np.any([problem.rows for problem in self.given.problems[name]], axis=0)
        return np.where(blank, weights, np.where(column.values > 0, column.values, np.nan)), blank

    @property
    def notes(self) -> list[str]:
        """What was assumed, in words."""
        if not self._at_median.any():
            return []
        name, median = quote_name(self.fit.model.weights), typical_weight(self.fit)
        return [f"Where a row gives no {name}, its prediction interval is for the median weight, {median:.6g}."]

    def _new_groups(self) -> np.ndarray:
        """For each row, the groupings in which it is of no group that the model knows, such as "school, class"."""
        factors, groups = self.fit.frame.random[::-1], self.forecast.rows.groups
        names, which = [factor.grouping.name for factor in factors], np.zeros(self._count, dtype=int)
        for bit, name in enumerate(names):
            which |= (groups[name].missing if name in groups else 1) << bit
        texts = [", ".join(n for bit, n in enumerate(names) if mask >> bit & 1) for mask in range(1 << len(names))]
        return np.array(texts, dtype=object)[which]

    def results(self) -> pd.DataFrame:
        """A row of results for each new row."""
        found, count = self.forecast, self._count
        beyond = [Problem(rows, f"{quote_name(name)} is beyond the data") for name, rows in found.out_of_range.items()]
        beyond.append(Problem(found.unusual, "this combination of values is beyond the data"))
        predicted = ~np.isnan(found.confidence.fit)
        unweighable = Problem(
            np.asarray(np.isnan(found.weights)), "its weight is not above 0, so it has no prediction interval"
        )
        weighing = [*self.given.problems[self.fit.model.weights], unweighable]
        results = {
            "fit": found.confidence.fit,
            "mean": found.mean,
            "conf_low": found.confidence.lower,
            "conf_high": found.confidence.upper,
            "pred_low": found.prediction.lower,
            "pred_high": found.prediction.upper,
            "leverage": found.leverage,
            "extrapolation": first_reasons([Problem(p.rows & predicted, p.reason) for p in beyond], count),
            "problem": first_reasons([*found.problems, *weighing], count),
        }
        if self.fit.model.weights:
            origins = pd.array(["given", "median"], dtype="str").take(self._at_median.astype(int))
            results |= {"weight": found.weights, "weight_from": origins}
        if self.fit.frame.random:
            results["new_group"] = self._new_groups()
        table = pd.DataFrame(results, index=self.given.new.frame.index)
        table.attrs["notes"] = self.notes
        return table
