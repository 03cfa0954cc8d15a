"""A linear mixed model as a `Fit`.

By Henderson's equations, least squares of y − Zb on X gives exactly the mixed model's coefficients. That is the
`working` fit: its residuals are the conditional ones, and it is given the mixed model's covariance.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from slopewise.once import once, read_only
from slopewise.stats.linalg.row_blocks import LIGHT_BLOCK_ROWS, map_row_blocks
from slopewise.stats.mixed import refusals
from slopewise.stats.mixed.effects import GroupEffects, Membership, memberships
from slopewise.stats.mixed.influence import FixedEffectChanges, RowInfluence, row_influence
from slopewise.stats.mixed.likelihood import SINGULAR_BELOW, Likelihood
from slopewise.stats.mixed.satterthwaite import Satterthwaite
from slopewise.stats.mixed.sums import column_factor, elimination_of, group_sums, on_basis, shared_weights, whitener
from slopewise.stats.model.contrast import Contrast
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.estimate import Estimate, studentised
from slopewise.stats.model.frame import ModelFrame
from slopewise.stats.model.importance import main_effect_squares
from slopewise.stats.model.scores import CRITERIA, why_not_taken_back
from slopewise.stats.model.spec import ModelSpec
from slopewise.stats.model.working_fit import FitFrame, WorkingFit
from slopewise.stats.predict.prediction import NewRows
from slopewise.tables.magnitudes import norms


class MixedFit(WorkingFit):
    """Fitted by REML. The protocol says what each member means.

    `pooled` is least squares on the fixed part alone, and `optimum` the best point of the restricted likelihood.
    """

    def __init__(self, model: ModelSpec, frame: ModelFrame, fit_frame: FitFrame) -> None:
        refusals.require_supported(model, frame)
        self.pooled = pooled = Estimate(model, frame)
        super().__init__(pooled, fit_frame)
        refusals.require_noise(pooled)
        whitenings, sums, self._column_factors = [], [], []
        for factor in frame.random:
            self._column_factors.append(triangle := column_factor(factor, frame.weights))
            refusals.require_distinct_columns(self.formula, factor, triangle)
            whitenings.append(whitener(factor, triangle))
            sums.append(on_basis(group_sums(pooled, factor, whitenings[-1]), pooled.solution))
            refusals.require_estimable(self.formula, factor, sums[-1])
        self.whitenings, elimination = whitenings, elimination_of(sums, shared_weights(frame, whitenings))
        refusals.require_noise(pooled, elimination)
        free = [factor.free for factor in frame.random]
        self.optimum = Likelihood(elimination, free, self.nobs, restricted=True).maximum()
        self._effects = GroupEffects(frame.random, whitenings, self.optimum, np.sqrt(pooled.rss))
        self.sigma = self._effects.sigma

    @once
    def working(self) -> Estimate:
        satterthwaite = Satterthwaite(self.optimum)
        covariance = replace(
            CLASSICAL,
            root=lambda _: self.sigma * self.optimum.cov_root,
            df=lambda _, contrasts: satterthwaite.df(contrasts),
            joint=lambda fit, contrasts: (1, satterthwaite.joint_df(contrasts, fit.solution.factor)),
            allows_grouping=True,
            shapes_hypotheses=False,
        )
        return Estimate(self.model, replace(self.frame, y=self.frame.y - self._group_shifts), covariance)

    @once
    def _group_shifts(self) -> np.ndarray:
        def work(blocks: list[slice]) -> np.ndarray:
            return np.concatenate([self._effects.shift(memberships(self.frame.random, block)) for block in blocks])

        return np.concatenate(map_row_blocks(self.nobs, work, LIGHT_BLOCK_ROWS))

    # The model as a whole

    @property
    def deviance(self) -> float:
        return self.working.rss

    @property
    def total_ss(self) -> float:
        return self.pooled.total_ss

    @property
    def exact(self) -> bool:
        return False

    @property
    def classical_errors(self) -> np.ndarray:
        return norms(self.working.solution.coefficient_coordinates @ self.working.effects_cov_root)

    @once
    def importance(self) -> dict[str, float]:
        return main_effect_squares(self.working)

    @property
    def statistic_labels(self) -> dict[str, str]:
        return {
            "marginal_r_squared": "marginal R²",
            "conditional_r_squared": "conditional R²",
            "share_between": "share between groups",
            "sigma": "residual std. error",
        }

    def glance(self) -> dict[str, float]:
        """R² is Nakagawa and Schielzeth's (2013), with Johnson's (2014) mean variance for random slopes."""
        overall, (*between, residual) = self.overall_test(), self._mean_variances
        fixed = self.working.qr.factor[1:, :-1] @ self.working.solution.slopes
        explained = float(fixed @ fixed) / (self.nobs - 1)
        total = explained + sum(between) + residual
        # The solver's columns are Q, so the restricted likelihood lacks the determinant of R.
        of_columns = 2 * float(np.log(np.abs(self.pooled.solution.factor.diagonal())).sum())
        return {
            "marginal_r_squared": explained / total,
            "conditional_r_squared": 1 - residual / total,
            "share_between": self.share_between,
            "sigma": self.sigma,
            "statistic": overall.statistic,
            "p_value": overall.p_value,
            "df": overall.df,
            **self._ml_scores,
            "reml_criterion": self._in_own_scale(self.optimum.deviance, self.optimum.df) + of_columns,
            "deviance": self.deviance,
            "df_residual": self.df_residual,
            "nobs": self.nobs,
        }

    def _in_own_scale(self, deviance: float, df: int) -> float:
        return deviance + df * float(np.log(self.pooled.rss)) - self.pooled.log_weights

    @once
    def _ml_scores(self) -> dict[str, float]:
        """From a refit by ML: restricted likelihoods do not compare between sets of predictors."""
        best = replace(self.optimum.likelihood, restricted=False).maximum()
        deviance, count = self._in_own_scale(best.deviance, best.df), self.rank + len(best.theta) + 1
        bic = deviance + count * float(np.log(self.nobs))
        return {"log_lik": -deviance / 2, "aic": deviance + 2 * count, "bic": bic}

    def criteria(self) -> dict[str, float]:
        jacobian = np.nan if why_not_taken_back(self) else self.log_jacobian
        return {key: self._ml_scores[key] - 2 * jacobian for key in CRITERIA}

    def anova(self, type: int = 2) -> pd.DataFrame:
        """Type I or Type II tests, one row a term. Each has a denominator of its own, so no row is the residuals'."""
        rows = [(term, t.df, t.df_denominator, t.statistic, t.p_value) for term, t in self.term_tests(type).items()]
        return pd.DataFrame(rows, columns=["term", "df", "df_denominator", "statistic", "p_value"])

    # Random terms

    @once
    def _mean_variances(self) -> list[float]:
        """Each factor's and then the residuals', summed over the weighted rows and divided by n."""
        pairs = zip(self._column_factors, self._effects.roots, strict=True)
        return [*(float(np.square(triangle @ root).sum()) for triangle, root in pairs), self.sigma**2]

    @property
    def share_between(self) -> float:
        return sum(self._mean_variances[:-1]) / sum(self._mean_variances)

    @property
    def singular(self) -> bool:
        return any(np.linalg.svdvals(root).min() < SINGULAR_BELOW for root in self.optimum.roots)

    def variances(self) -> pd.DataFrame:
        return self._effects.variances([variance / sum(self._mean_variances) for variance in self._mean_variances])

    def group_effects(self, level: float = 0.95) -> pd.DataFrame:
        return self._effects.table(level)

    def group_shifts(self, new: NewRows, rows: slice = slice(None)) -> np.ndarray:
        return self._effects.shift(self._new_members(new, rows))

    def in_groups(self, new: NewRows, rows: slice, model_rows: np.ndarray) -> tuple[Contrast, np.ndarray | float]:
        members, working = self._new_members(new, rows), self.working
        share, on_qty = self._effects.share(members), model_rows @ working.solution.to_q
        of_coefficients = norms((on_qty - share.pull) @ working.effects_cov_root)
        mean = Contrast(
            self.linear_predictor(model_rows) + self._effects.shift(members),
            np.hypot(of_coefficients, self.sigma * np.sqrt(share.known_variance.clip(0))),
            working.cov_kind.df(working, on_qty),
        )
        return mean, self.sigma**2 * share.new_variance

    def _new_members(self, new: NewRows, rows: slice) -> list[Membership]:
        count, members = len(new.usable[rows]), []
        for factor in self.frame.random:
            given = new.groups.get(factor.grouping.name)
            codes = np.full(count, -1) if given is None else given.codes[rows]
            if factor.values.keys() <= new.values.keys():
                members.append(Membership(codes, factor.columns(new.values, rows, count)))
            else:
                # A slope's variable that is no predictor, and was not given, stands at its mean.
                typical = factor.own_columns(slice(None)).mean(axis=1, keepdims=True)
                members.append(Membership(codes, typical.repeat(count, axis=1)))
        return members

    # Rows

    @once
    def fitted(self) -> np.ndarray:
        return self.frame.y - self.residuals

    @property
    def population_means(self) -> np.ndarray:
        return self.working.fitted

    def adjusted_response(self, means: np.ndarray) -> np.ndarray:
        return means + self.residuals + self._group_shifts

    @once
    def _influence(self) -> RowInfluence:
        return RowInfluence(*map(read_only, row_influence(self.working, self._effects)))

    @property
    def leverage(self) -> np.ndarray:
        return self._influence.leverage

    @once
    def std_residuals(self) -> np.ndarray:
        left = 1 - self.leverage
        return self.weighted_residuals / (self.sigma * np.sqrt(np.where(left > 0, left, np.nan)))

    @property
    def student_residuals(self) -> np.ndarray:
        return studentised(self.std_residuals, self.df_residual)

    @property
    def cooks_distances(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.std_residuals**2 * self._influence.on_coefficients / ((1 - self.leverage) * self.rank)

    def influence_of(self, rows: np.ndarray) -> FixedEffectChanges:
        return FixedEffectChanges(self, rows)
