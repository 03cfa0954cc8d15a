"""What leaving out some rows would do to a model, and the fix that tries it."""

import numpy as np

from slopewise.checks.core.finding import Fix
from slopewise.checks.core.fixes import MOST_EXCLUDED
from slopewise.checks.core.wording import change
from slopewise.errors import SlopewiseError
from slopewise.explain.naming import unit_of
from slopewise.formula.tree import Name, number_text
from slopewise.once import once
from slopewise.stats.diagnostics.group_terms import group_columns
from slopewise.stats.diagnostics.influence import Deletion
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.protocol import Fit
from slopewise.tables.filtering import conjunction
from slopewise.tables.values import Numbers

# A downdated residual error below this share of what it was may be only the rounding of the downdate.
_DOWNDATE_PRECISION = 1e-6


class LeavingOut:
    """`rows` count among the used rows. `deletion` takes them from the working fit, which for least squares is all."""

    def __init__(self, fit: Fit, rows: np.ndarray) -> None:
        self.fit, self.rows, self.deletion = fit, rows, Deletion(fit.working, rows)

    @once
    def changes(self) -> np.ndarray:
        return self.fit.influence_of(self.rows).changes

    @once
    def moves_in_errors(self) -> np.ndarray:
        """How many standard errors each coefficient moves. The groups' own means do not count."""
        fit = self.fit
        if not fit.frame.grouping:
            return np.abs(self.deletion.changes_in_errors)
        errors = fit.coefficient_columns()["std_error"][fit.estimated - fit.design.columns.start]
        return np.where(np.isin(fit.estimated, group_columns(fit)), 0, np.nan_to_num(np.abs(self.changes) / errors))

    @property
    def most_moved(self) -> tuple[str, float, float]:
        """The coefficient that moves furthest, with its value before and after. The intercept is the last resort."""
        fit = self.fit
        place = int(np.argmax(np.where(fit.estimated == 0, -1, np.nan_to_num(self.moves_in_errors))))
        before = float(fit.coefficients[place])
        return fit.design.names[fit.estimated[place]], before, before + float(self.changes[place])

    @once
    def sigma(self) -> float:
        """The residual standard error without them, or 0 if the rest fit exactly."""
        fit = self.fit
        if not (fit.frame.random or self.deletion.sigma < _DOWNDATE_PRECISION * fit.sigma):
            return self.deletion.sigma
        try:
            rest = fit.refit(np.delete(fit.frame.positions, self.rows), se=CLASSICAL.name)
        except SlopewiseError:
            # As where the rest share one value of the response.
            return self.deletion.sigma if fit.frame.random else 0.0
        return 0.0 if rest.exact else rest.sigma

    def fixes(self, which: str = "") -> list[Fix]:
        """A comparison without these rows: by their ids or, for a crowd, by a filter that picks out just them."""
        fit, rows = self.fit, self.rows
        others = np.delete(fit.frame.y, rows)
        if self.deletion.loses_a_coefficient or self.deletion.df_residual < 1 or others.min() == others.max():
            return []
        changes: dict[str, object]
        if len(rows) <= MOST_EXCLUDED:
            changes = {"exclude": tuple(sorted({*fit.model.exclude, *fit.frame.positions[rows].tolist()}))}
        elif condition := _separating_filter(fit, rows):
            changes = {"where": conjunction(fit.model.where, condition)}
        else:
            return []
        if fit.model.covariance is not CLASSICAL or fit.frame.grouping:
            try:
                fit.refit(None, **changes)
            except SlopewiseError:
                if fit.frame.grouping:
                    return []
                # As where another row would be left with leverage 1.
                changes["se"] = CLASSICAL.name
        name, before, after = self.most_moved
        unit = "" if fit.model.weights else unit_of(fit.table, fit.formula.response)
        effect = f"Coefficient of {name} {change(before, after)}; residual error {change(fit.sigma, self.sigma, unit)}."
        if self.sigma == 0:
            effect = "The rest fit exactly."
        effect += f" {fit.model.covariance.name} would be undefined, so this uses classical errors." * ("se" in changes)
        them = "it" if len(rows) == 1 and not which else "them"
        advice = f"Check {them} at the source, and compare the fit without {which or them}."
        return [Fix(f"Compare without {which or them}", changes, effect, advice)]


def _separating_filter(fit: Fit, rows: np.ndarray) -> str | None:
    for name in fit.formula.predictors:
        column = fit.frame.column(name)
        if isinstance(column, Numbers) and column.kind == "number":
            for sign, operator in ((1, "<"), (-1, ">")):
                signed = sign * column.values
                nearest = signed[rows].min()
                if np.count_nonzero(signed >= nearest) == len(rows):
                    middle = (nearest + signed.max(where=signed < nearest, initial=-np.inf)) / 2
                    digits = 1 - int(np.floor(np.log10(nearest - middle)))
                    return f"{Name(name)} {operator} {number_text(sign * round(float(middle), digits))}"
    return None
