"""What leaving out some rows would do to a fit, worked out from those rows alone."""

import numpy as np

from slopewise.once import once
from slopewise.stats.linalg.qr import svd
from slopewise.stats.model.estimate import Estimate
from slopewise.tables.values import Rows

_SINGULAR = 1e-9


def coordinates(fit: Estimate, rows: Rows) -> np.ndarray:
    """k used rows of Q, (k, rank), where QR is the weighted model matrix."""
    found = fit.centred(rows)[:-1].T @ fit.solution.to_q
    return found if fit.frame.weights is None else found * np.sqrt(fit.frame.weights[rows])[:, None]


class Deletion:
    """The fit without `rows`, which count among the used rows. What only they could estimate stays as it was.

    With Qₛ and eₛ their rows of Q and their residuals, Q′y changes by −(I − Qₛ′Qₛ)⁺Qₛ′eₛ (Cook and Weisberg, 1982).
    """

    def __init__(self, fit: Estimate, rows: np.ndarray) -> None:
        self.fit, self.rows = fit, rows
        self._basis = coordinates(fit, rows)
        residuals = fit.weighted_residuals
        _, singular, directions = svd(np.asarray(np.linalg.qr(self._basis, mode="r")))
        remaining = 1 - singular**2
        shared = remaining > _SINGULAR
        self.loses_a_coefficient = not shared.all()
        self._directions, self._remaining = directions[shared], remaining[shared]
        score = self._directions @ (residuals[rows] @ self._basis)
        self.shift = -(score / self._remaining) @ self._directions
        """The change in `solution.qty`."""
        self.residuals = residuals[rows] - self._basis @ self.shift
        """How far these rows lie from the fit without them, weighted."""
        before = fit.rss - float(residuals[rows] @ residuals[rows])
        if before < 1e-3 * fit.rss:
            # These rows hold so much of the sum that subtracting theirs would leave mostly rounding.
            before = float(np.sum(np.delete(residuals, rows) ** 2))
        self.rss = max(before - float(score**2 @ (1 / self._remaining)), 1e-14 * before, 1e-28 * fit.rss)
        self.df_residual = fit.df_residual - len(rows) + int((~shared).sum())
        self.sigma = float(np.sqrt(self.rss / self.df_residual)) if self.df_residual > 0 else np.nan

    @once
    def t_values(self) -> np.ndarray:
        """Each row's distance from the fit without them all, in standard errors of prediction."""
        along = self._basis @ self._directions.T
        return self.residuals / (self.sigma * np.sqrt(1 + along**2 @ (1 / self._remaining)))

    @once
    def changes(self) -> np.ndarray:
        """What each kept coefficient gains."""
        return self.fit.solution.coefficient_coordinates @ self.shift

    @once
    def changes_in_errors(self) -> np.ndarray:
        """The same, in the standard errors of R's `dfbetas`, whose sign is the opposite."""
        return self.changes / (self.sigma * np.linalg.norm(self.fit.solution.coefficient_coordinates, axis=1))
