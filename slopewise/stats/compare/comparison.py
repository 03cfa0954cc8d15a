"""Models side by side: on the same rows, with the same folds, and in the response's own units."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.once import once
from slopewise.stats.compare.close_calls import CLOSE_AIC, CloseCall, paired_difference
from slopewise.stats.compare.errors import HeldOut
from slopewise.stats.compare.folds import FOLD_COUNT, Folds, shared_folds
from slopewise.stats.compare.likelihood_ratio import parameter_count, same_random_terms
from slopewise.stats.compare.nesting import NestedPair, SlopeShift, nested_pairs, slope_shifts
from slopewise.stats.model.fit import fit_model
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.scores import CRITERIA, why_no_criteria
from slopewise.tables.table import Table

SCORES = ("r_squared", "adj_r_squared", "sigma", "aic", "bic", "cv_rmse")


@dataclass(frozen=True, eq=False)
class Entry:
    """One model. `unfair` says, for each score that cannot be set against the first model's, why not."""

    fit: Fit
    scores: dict[str, float]
    unfair: dict[str, str]
    held_out: HeldOut | None = None


class Comparison:
    """The first model sets the response that the others are judged on."""

    def __init__(self, fits: Sequence[Fit]) -> None:
        self.given = list(fits)
        first = fits[0]
        self.rivals = [
            place for place, fit in enumerate(fits) if fit.response_transform.own == first.response_transform.own
        ]
        """The models that predict the first one's response, and could be fitted on the common rows."""
        left_out = {
            place: f"It predicts {fit.response_transform.own}, not {first.response_transform.own}."
            for place, fit in enumerate(fits)
        }
        rows = {place: _rows_in(first.table, fits[place]) for place in self.rivals}
        common = np.flatnonzero(reduce(np.logical_and, (row >= 0 for row in rows.values())))
        if not len(common):
            raise SlopewiseError("These models have no row in common. Fit them on the same rows.")
        self.nobs = len(common)
        fitted = list(fits)
        for place, own_rows in rows.items():
            try:
                fitted[place] = _on_rows(fits[place], own_rows[common])
            except SlopewiseError as refusal:
                left_out[place] = f"It cannot be fitted on the {self.nobs:,} common rows. {refusal.message}"
                self.rivals.remove(place)
        reference = fitted[self.rivals[0]] if self.rivals else first
        for place in self.rivals:
            if not np.array_equal(fitted[place].response_transform.values, reference.response_transform.values):
                raise SlopewiseError(
                    f"These models have different values of {first.response_transform.own}. Fit them to one table."
                )
        self.folds = shared_folds([fitted[place] for place in self.rivals] or [first])
        self.entries = [
            _rival(fit, reference, self.folds) if place in self.rivals else _outsider(fit, left_out[place])
            for place, fit in enumerate(fitted)
        ]

    @property
    def score_keys(self) -> tuple[str, ...]:
        """Those worth showing. Beside a mixed model, which has no R², the others' would be set against nothing."""
        return SCORES[2:] if any(entry.fit.formula.random for entry in self.entries) else SCORES

    @once
    def fold_count(self) -> int:
        return len(self.folds.pairs(len(self.folds.parts(FOLD_COUNT))))

    @once
    def nested(self) -> list[NestedPair]:
        return nested_pairs({place: self.entries[place].fit for place in self.rivals})

    @once
    def shifts(self) -> list[SlopeShift]:
        return slope_shifts({place: self.entries[place].fit for place in self.rivals})

    def contenders(self, score: str) -> list[int]:
        """The models that this score can rank, best first."""
        places = [p for p, e in enumerate(self.entries) if score not in e.unfair and np.isfinite(e.scores[score])]
        return sorted(places, key=lambda place: self.entries[place].scores[score], reverse="r_squared" in score)

    def difference(self, place: int, other: int) -> tuple[float, float]:
        """How much larger one model's cross-validated error is, and the standard error of that, from paired folds."""
        a, b = self.entries[place].held_out, self.entries[other].held_out
        if a is None or b is None or not np.isfinite(a.rmse + b.rmse):
            return np.nan, np.nan
        return paired_difference(a, b)

    @once
    def _call(self) -> CloseCall:
        best = self.entries[self.contenders("cv_rmse")[0]]
        return CloseCall(best.fit, best.scores["cv_rmse"])

    @once
    def close(self) -> list[int]:
        """The model with the lowest cross-validated error, and those within one standard error of it."""
        ranked = self.contenders("cv_rmse")
        return [place for place in ranked if self._call.is_close(*self.difference(place, ranked[0]))]

    def _beats(self, place: int, other: int) -> bool:
        """Two models can each be close to an erratic best one, and still differ clearly from each other."""
        return self._call.is_clear(*self.difference(other, place))

    def describes_groups_better(self, place: int, other: int) -> bool:
        """Random terms hardly change what is predicted for a new group, so AIC has to judge between them."""
        a, b = self.entries[place], self.entries[other]
        return not same_random_terms(a.fit, b.fit) and a.scores["aic"] < b.scores["aic"] - CLOSE_AIC

    @property
    def preferred(self) -> int | None:
        """The simplest of the models that are too close to call or, where folds cannot rank them, the lowest AIC.

        Among close ones, a model that allows for the rows' groups comes first: the others' intervals are wrong.
        """
        if len(self.contenders("cv_rmse")) > 1:
            unbeaten = [place for place in self.close if not any(self._beats(other, place) for other in self.close)]
            grouped = [place for place in unbeaten if self.entries[place].fit.frame.grouping] or unbeaten
            apt = [place for place in grouped if not any(self.describes_groups_better(o, place) for o in grouped)]
            return min(apt, key=lambda place: parameter_count(self.entries[place].fit))
        by_aic = self.contenders("aic")
        return by_aic[0] if len(by_aic) > 1 else None

    def table(self) -> pd.DataFrame:
        """A row a model. Its test is against the largest of the other models that is nested in it."""
        ranked, rows = self.contenders("cv_rmse"), []
        for place, entry in enumerate(self.entries):
            gap, error = self.difference(place, ranked[0]) if ranked else (np.nan, np.nan)
            inside = (pair for pair in self.nested if pair.larger == place)
            pair = min(inside, key=lambda pair: pair.test.df, default=None)
            rows.append(
                {"formula": entry.fit.formula.text, "nobs": entry.fit.nobs, "coefficients": entry.fit.rank}
                | entry.scores
                | {
                    "cv_difference": gap,
                    "cv_difference_se": error,
                    "tested_against": self.entries[pair.smaller].fit.formula.text if pair else "",
                    "df": pair.test.df if pair else np.nan,
                    "statistic": pair.test.statistic if pair else np.nan,
                    "p_value": pair.test.p_value if pair else np.nan,
                    "preferred": place == self.preferred,
                    "note": " ".join(dict.fromkeys(entry.unfair.values())),
                }
            )
        return pd.DataFrame(rows)


def _rows_in(table: Table, fit: Fit) -> np.ndarray:
    """For each row of `table`, its position in the fit's own table, or -1 if the fit does not use it."""
    index, own = table.frame.index, fit.table.frame.index
    if index.equals(own) and fit.nobs == len(table):
        return fit.frame.positions
    found = np.full(len(table), -1)
    if index.equals(own):
        found[fit.frame.rows] = fit.frame.positions
        return found
    if not (index.is_unique and own.is_unique and index.nlevels == own.nlevels):
        raise SlopewiseError("These models come from tables whose rows cannot be matched. Fit them to one table.")
    places = index.get_indexer(own[fit.frame.rows])
    found[places[places >= 0]] = fit.frame.positions[places >= 0]
    return found


def _on_rows(fit: Fit, positions: np.ndarray) -> Fit:
    if np.array_equal(positions, fit.frame.positions):
        return fit
    if (np.diff(positions) > 0).all():
        return fit.refit(positions)
    # Folds follow the order of the rows, so every model has to see them in one order.
    frame = fit.table.frame.take(positions)
    frame.attrs = dict(fit.table.about)
    return fit_model(Table(frame), replace(fit.model, where="", exclude=(), within=None))


def _outsider(fit: Fit, reason: str) -> Entry:
    own = {key: fit.glance().get(key, np.nan) for key in SCORES[:3]}
    return Entry(fit, own | dict.fromkeys(SCORES[3:], np.nan), dict.fromkeys(SCORES, reason))


def _rival(fit: Fit, first: Fit, folds: Folds) -> Entry:
    glance = fit.glance()
    unfair: dict[str, str] = {}
    scores = {key: glance.get(key, np.nan) for key in SCORES[:3]}
    if fit.formula.intercept != first.formula.intercept:
        unfair |= dict.fromkeys(SCORES[:2], "Without an intercept R² is uncentred, so the two kinds do not compare.")
    if not np.array_equal(fit.frame.y, first.frame.y):
        unfair |= dict.fromkeys(
            SCORES[:3], f"Its R² and sigma are for {fit.formula.response}, not {first.formula.response}."
        )
    if fit.formula.random:
        unfair |= dict.fromkeys(SCORES[:2], "A mixed model has no R² of this kind.")
    if not fit.working.weighted_like(first.working):
        unfair |= dict.fromkeys(
            (*SCORES[:3], "cv_rmse"), "It weights the rows differently, so only AIC and BIC compare."
        )
    if reason := why_no_criteria(fit):
        unfair |= dict.fromkeys(CRITERIA, reason)
    scores |= fit.criteria()
    held_out = None
    try:
        held_out = None if "cv_rmse" in unfair else fit.folds.on(folds).held_out
    except SlopewiseError as refusal:
        unfair["cv_rmse"] = f"It cannot be cross-validated. Without one fold, {refusal.message}"
    if held_out and not np.isfinite(held_out.rmse):
        unfair["cv_rmse"] = f"Some of its predictions cannot be taken back to {fit.response_transform.own}."
    return Entry(fit, scores | {"cv_rmse": held_out.rmse if held_out else np.nan}, unfair, held_out)
