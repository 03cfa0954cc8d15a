"""What each statistic means, in a sentence or two."""

from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.inline import explained

MEANINGS = {
    "rows used": "The rows that the model was fitted to, out of those in the table.",
    "R²": "The share of the response's variation about its mean that the model accounts for. "
    "It never falls when a term is added.",
    "R² (uncentred)": "With no intercept, variation is measured about zero, not about the mean. "
    "This is usually far higher than the ordinary R², and cannot be compared with it.",
    "adjusted R²": "R² with a penalty for each coefficient. It is a weak guard: "
    "it rises for a column of pure noise about a third of the time.",
    "residual std. error": "Sigma: the standard deviation of the rows about the model, on the scale that was fitted. "
    "As a root mean square, it counts large misses most. With weights, it is for a row of weight 1.",
    "marginal R²": "The share of the response's variation that the predictors account for, without the groups.",
    "conditional R²": "The share of the response's variation that the predictors and the groups account for together.",
    "share between groups": "Of the variation that the predictors leave, the part that lies between groups. "
    "With only intercepts, it is the correlation of two rows of one group (the ICC).",
    "Std. dev.": "How far a group's true effect typically lies from the average group's. "
    "For the residual, how far a row lies from its own group's model.",
    "Variance": "The square of the standard deviation. Variances add up, and standard deviations do not.",
    "Corr.": "The correlation, across groups, of this effect with the first of its term, usually the intercept.",
    "Share": "This grouping's part of the variation that the predictors leave, with all its effects together.",
    "F": "How much better the model does than the mean alone, against what chance would give. Near 1 is no better.",
    "AIC": "Misfit plus a penalty of 2 for each parameter. Lower is better, but only between models "
    "of the same response on the same rows. It is on the response's own scale, so it compares across transforms.",
    "BIC": "Like AIC, with a heavier penalty that grows with the number of rows.",
    "Estimate": "The coefficient that makes the sum of squared residuals smallest. "
    "In a mixed model, it is that of the average group, and allows for which rows belong together.",
    "Std. error": "How much the estimate would vary from one sample like this to another.",
    "95% interval": "The values of the coefficient that fit these data well. "
    "Intervals made this way cover the true value in 95% of samples, if the model is right.",
    "df": "Degrees of freedom, by Satterthwaite's method: roughly, how many independent pieces of evidence stand "
    "behind this standard error. The fewer, the wider the interval. Under 4, it is only rough.",
    "groups": "Rows of one group may be alike, so the evidence grows with the number of groups more than of rows.",
    "t": "The estimate divided by its standard error. It measures evidence, not the strength of a relationship.",
    "p": "How often chance alone would give a t this far from 0, if the true coefficient were 0. "
    "A large p does not show that it is 0.",
    "Residual quartiles": "The smallest residual, the three quartiles and the largest. "
    "In a sound model they are about symmetric around 0.",
}


def term(name: str) -> str:
    """A statistic's name, which explains itself."""
    return explained(name, MEANINGS[name])


def r_squared_key(fit: Fit, adjusted: bool = False) -> str:
    """The R² that stands for a model: the adjusted one, if that is wanted and it has one, or else its first."""
    keys = [key for key in fit.statistic_labels if key.endswith("r_squared")]
    return "adj_r_squared" if adjusted and "adj_r_squared" in keys else keys[0]
