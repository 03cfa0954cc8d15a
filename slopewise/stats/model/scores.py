"""AIC and BIC on the response's own scale, where they compare across transforms of it."""

import numpy as np

from slopewise.stats.model.estimate import Estimate
from slopewise.stats.model.inference import fit_scores
from slopewise.stats.model.protocol import Fit

CRITERIA = ("aic", "bic")


def criteria(fit: Estimate) -> dict[str, float]:
    """The `aic` and `bic` that every view shows. They are NaN where `why_no_criteria` has a reason."""
    scores = submodel_scores(fit, np.array(fit.rss), np.array(fit.solution.rank))
    return {key: float(scores[key]) for key in CRITERIA}


def why_no_criteria(fit: Fit) -> str:
    return "The fit is exact, so it has no AIC or BIC." if fit.exact else why_not_taken_back(fit)


def why_not_taken_back(fit: Fit | Estimate) -> str:
    if np.isfinite(fit.log_jacobian):
        return ""
    return f"AIC and BIC cannot be taken back from {fit.formula.response}, because some rows are at its zero."


def submodel_scores(fit: Estimate, rss: np.ndarray, rank: np.ndarray) -> dict[str, np.ndarray]:
    """The scores of any models of this fit's response and rows. An exact one has no AIC or BIC.

    Where those cannot be taken back, `fitted_aic` and `fitted_bic` have R's, which still rank these models.
    """
    scores = fit_scores(fit, rss, rank, fit.total_ss)
    del scores["log_lik"]
    for key in CRITERIA:
        fitted = np.where(fit.is_exact(rss, rank), np.nan, scores[key])
        if why_not_taken_back(fit):
            scores |= {key: fitted * np.nan, f"fitted_{key}": fitted}
        else:
            scores[key] = fitted - 2 * fit.log_jacobian
    return scores
