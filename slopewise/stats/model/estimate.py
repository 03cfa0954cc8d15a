"""One weighted least-squares step: the solution, its covariance, and each row's residual and leverage."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from slopewise.errors import Remedy, SlopewiseError
from slopewise.once import once, read_only
from slopewise.stats.linalg.qr import ROUNDING, QRFactor, Solution, reduce_rows
from slopewise.stats.linalg.row_blocks import BLOCK_ROWS, LIGHT_BLOCK_ROWS, map_row_blocks
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.covariance import CLASSICAL, Covariance
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.response_transform import ResponseTransform
from slopewise.stats.model.spec import ModelSpec
from slopewise.stats.value_limits import require_workable
from slopewise.tables.values import Rows

LEVERAGE_ONE = 1 - 1e-10


@dataclass(frozen=True, eq=False)
class _RowResults:
    fitted: np.ndarray
    residuals: np.ndarray
    leverage: np.ndarray


class Estimate:
    """Row results are on the model's scale, in the order of the used rows, and are worked out when first read.

    A step of a larger fit may be given a `covariance` in place of the model's.
    """

    def __init__(self, model: ModelSpec, frame: ModelFrame, covariance: Covariance | None = None) -> None:
        self.frame: ModelFrame = frame
        self.model, self.cov_kind, self.searched = model, covariance or model.covariance, model.searched
        self.table, self.design, self.formula = frame.table, frame.design, frame.design.formula
        self.family, self.nobs = model.family, len(frame)
        self._root_weights = None if frame.weights is None else np.sqrt(frame.weights)
        with np.errstate(all="ignore"):
            self.shift = self._find_shift()
            self.qr = QRFactor(reduce_rows(self.nobs, len(self.shift), self.fill_weighted), self.shift)
            require_workable(frame, self.qr, model.weights)
        self.solution: Solution = self.qr.solve(self.design.columns if frame.columns is None else frame.columns)
        if not self.solution.rank:
            raise SlopewiseError("Every predictor is 0 in the rows used, and there is no intercept. Add one.")
        self.rss = self.solution.rss
        self.df_residual: int = self.nobs - self.solution.rank
        self.sigma: float = float(np.sqrt(self.family.dispersion(self.rss, self.df_residual)))
        if reason := self.cov_kind.why_undefined(self):
            raise SlopewiseError(
                f"{self.cov_kind.name} standard errors are undefined, because {reason}. "
                "Use classical standard errors, or simplify the model.",
                remedies=[Remedy("Use classical standard errors", {"se": CLASSICAL.name})],
            )
        self.effects_cov_root = self.cov_kind.root(self)
        """L, (rank, rank), where LL′ is the covariance of Q′y."""

    def _find_shift(self) -> np.ndarray:
        """Means over rows spread through the table. The column of ones makes the centring exact."""
        rows = slice(None, None, -(-self.nobs // BLOCK_ROWS))
        sample = np.empty((self.design.width, len(self.frame.y[rows])))
        self.design.fill(sample, self.frame.values, rows)
        weights = None if self.frame.weights is None else self.frame.weights[rows]
        shift = np.append(np.average(sample, axis=1, weights=weights), np.average(self.frame.y[rows], weights=weights))
        shift[0] = 0
        return shift

    def fill_centred(self, out: np.ndarray, rows: Rows) -> None:
        """Write k used rows of [1, X − shift, y − shift] into `out`, (width + 1, k)."""
        self.design.fill(out, self.frame.values, rows)
        out[-1] = self.frame.y[rows]
        out -= self.shift[:, None]

    def fill_weighted(self, out: np.ndarray, rows: Rows) -> None:
        """The same, times √w."""
        self.fill_centred(out, rows)
        if self._root_weights is not None:
            out *= self._root_weights[rows]

    def factor_of(self, rows: np.ndarray) -> np.ndarray:
        """R of those weighted columns, on some of the used rows."""
        return reduce_rows(len(rows), len(self.shift), lambda out, block: self.fill_weighted(out, rows[block]))

    def centred(self, rows: Rows) -> np.ndarray:
        """k used rows of [1, X − shift, y − shift], unweighted, as (width + 1, k)."""
        out = np.empty((len(self.shift), len(self.frame.y[rows])))
        self.fill_centred(out, rows)
        return out

    def linear_predictor(self, rows: np.ndarray) -> np.ndarray:
        """At centred rows, (k, width), or combinations of them. The first column counts the times to add y's shift."""
        return rows @ self.solution.slopes + rows[..., 0] * self.shift[-1]

    def contrast(self, rows: np.ndarray) -> Contrast:
        on_qty = rows @ self.solution.to_q
        std_error = np.linalg.norm(on_qty @ self.effects_cov_root, axis=-1)
        return Contrast(self.linear_predictor(rows), std_error, self.cov_kind.df(self, np.atleast_2d(on_qty)))

    @property
    def total_ss(self) -> float:
        """About the mean or, as in R, about zero where there is no intercept."""
        norms = self.qr.centred_norms if self.formula.intercept else self.qr.raw_norms
        return float(norms[-1] ** 2)

    @property
    def exact(self) -> bool:
        """Whether the residuals are only rounding, so that tests and diagnostics mean nothing."""
        return bool(self.is_exact(self.rss, self.solution.rank))

    def is_exact(self, rss: np.ndarray | float, rank: np.ndarray | int) -> np.ndarray:
        """The same for any models of this response, on these rows."""
        return np.asarray(np.logical_or(rank >= self.nobs, np.sqrt(rss) <= self.qr.response_rounding))

    @once
    def plain_coefficients(self) -> np.ndarray:
        """The estimates to show to people: 0 where a term adds no more to the fit than rounding does."""
        estimates = self.solution.coefficients
        sizes = np.abs(estimates) * self.qr.raw_norms[self.solution.kept]
        return np.where(sizes <= ROUNDING * max(sizes.max(initial=0), self.qr.raw_norms[-1]), 0, estimates)

    @once
    def log_weights(self) -> float:
        return 0.0 if self.frame.weights is None else float(np.log(self.frame.weights).sum())

    def weighted_like(self, other: Estimate) -> bool:
        own, others = self.frame.weights, other.frame.weights
        return own is others if own is None or others is None else np.array_equal(own, others)

    @once
    def response_transform(self) -> ResponseTransform:
        return ResponseTransform(self.frame)

    @once
    def log_jacobian(self) -> float:
        return self.response_transform.log_jacobian()

    @once
    def stretch(self) -> float:
        """The response's own units in one unit of the model's scale: exactly so, unless that scale is curved."""
        return (
            float(self.response_transform.values.std() / self.frame.y.std())
            if self.response_transform.transformed
            else 1.0
        )

    @once
    def _row_results(self) -> _RowResults:
        fitted, residuals, leverage = (np.empty(self.nobs) for _ in range(3))
        projection = self.solution.projection

        def work(blocks: list[slice]) -> None:
            for block in blocks:
                projected = projection @ self.centred(block)
                residuals[block] = projected[-1]
                np.subtract(self.frame.y[block], projected[-1], out=fitted[block])
                np.einsum("ij,ij->j", projected[:-1], projected[:-1], out=leverage[block])

        map_row_blocks(self.nobs, work)
        if self.frame.weights is not None:
            leverage *= self.frame.weights
        leverage[leverage > LEVERAGE_ONE] = 1
        return _RowResults(*map(read_only, (fitted, residuals, leverage)))

    @property
    def residuals(self) -> np.ndarray:
        return self._row_results.residuals

    @property
    def leverage(self) -> np.ndarray:
        return self._row_results.leverage

    @property
    def fitted(self) -> np.ndarray:
        return self._row_results.fitted

    @once
    def weighted_residuals(self) -> np.ndarray:
        """Pearson residuals, e√w, which share one variance if the weights are right."""
        return self.residuals if self._root_weights is None else self.residuals * self._root_weights

    @once
    def sorted_residuals(self) -> np.ndarray:
        return np.sort(self.weighted_residuals)

    def _by_row(self, compute: Callable[[slice], np.ndarray]) -> np.ndarray:
        """An (n,) array, computed block by block so that temporaries stay small."""
        result = np.empty(self.nobs)

        def work(blocks: list[slice]) -> None:
            with np.errstate(divide="ignore", invalid="ignore"):
                for block in blocks:
                    result[block] = compute(block)

        map_row_blocks(self.nobs, work, LIGHT_BLOCK_ROWS)
        return result

    @once
    def std_residuals(self) -> np.ndarray:
        """NaN where the leverage is 1, and everywhere if the fit is exact."""
        residuals, leverage, sigma = self.weighted_residuals, self.leverage, np.nan if self.exact else self.sigma

        def standardise(block: slice) -> np.ndarray:
            spread = np.sqrt(1 - leverage[block])
            spread[spread == 0] = np.nan
            return residuals[block] / (sigma * spread)

        return self._by_row(standardise)

    @property
    def student_residuals(self) -> np.ndarray:
        std = self.std_residuals
        return self._by_row(lambda block: studentised(std[block], self.df_residual))

    @property
    def cooks_distances(self) -> np.ndarray:
        std, hat, rank = self.std_residuals, self.leverage, self.solution.rank
        return self._by_row(lambda block: std[block] ** 2 * hat[block] / ((1 - hat[block]) * rank))


def studentised(std_residuals: np.ndarray, df: int) -> np.ndarray:
    """Each in units of the σ that the other rows give."""
    left: np.ndarray = np.maximum(df - std_residuals**2, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return std_residuals * np.sqrt((df - 1 if df > 1 else np.nan) / left)
