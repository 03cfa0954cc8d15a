# R's results for models on the bundled data.
source("tests/r/common.R")

describe <- function(data, formula, where = "", weights = "", se = "classical") {
  d <- bundled(data)
  if (nzchar(where)) d <- d[which(eval(str2lang(where), d)), ]
  d$.w <- if (nzchar(weights)) d[[weights]] else 1
  m <- lm(as.formula(formula), d, weights = .w)
  s <- summary(m)
  v <- if (se == "HC3") sandwich::vcovHC(m, "HC3") else vcov(m)
  tests <- lmtest::coeftest(m, v)
  two <- if (se == "HC3") suppressMessages(car::Anova(m, vcov. = v)) else car::Anova(m)
  first <- head(rownames(m$model)[weights(m) > 0], 6)
  new <- d[first, ]
  intervals <- function(kind) unname(predict(m, new, interval = kind, weights = new$.w))
  list(
    data = data, formula = formula, where = where, weights = weights, se = se,
    tidy = list(
      term = I(rownames(tests)), estimate = I(unname(tests[, 1])), std_error = I(unname(tests[, 2])),
      p_value = I(unname(tests[, 4])), conf_low = I(unname(confint(tests)[, 1]))
    ),
    glance = list(
      r_squared = s$r.squared, adj_r_squared = s$adj.r.squared, sigma = s$sigma, aic = AIC(m), bic = BIC(m),
      log_lik = as.numeric(logLik(m)), deviance = deviance(m), df_residual = df.residual(m), nobs = nobs(m),
      statistic = if (se == "HC3") lmtest::waldtest(m, update(m, . ~ 1, data = d[rownames(m$model), ]), vcov = v)$F[2] else s$fstatistic[[1]]
    ),
    augment = lapply(list(
      fitted = fitted(m), resid = resid(m), hat = hatvalues(m), std_resid = rstandard(m), student_resid = rstudent(m),
      cooks_d = cooks.distance(m)
    ), function(values) unname(values[first])),
    type1 = list(term = rownames(anova(m)), sum_sq = anova(m)$`Sum Sq`, statistic = anova(m)$`F value`),
    type2 = list(term = rownames(two), df = two$Df, statistic = two$F, p_value = two$`Pr(>F)`),
    confidence = intervals("confidence"), prediction = intervals("prediction")
  )
}

save_results(list(
  describe("mtcars", "mpg ~ wt * hp"),
  describe("mtcars", "mpg ~ poly(wt, 3) + factor(cyl)"),
  describe("mtcars", "mpg ~ 0 + wt + factor(am)"),
  describe("mtcars", "mpg ~ wt + hp", weights = "carb"),
  describe("mtcars", "mpg ~ wt", weights = "am"),
  describe("mtcars", "mpg ~ wt * hp", se = "HC3"),
  describe("mpg", "hwy ~ displ * drv", weights = "cyl", se = "HC3"),
  describe("mpg", "hwy ~ (displ + drv + year)^2", where = "class %in% c('suv', 'compact', 'midsize') & cyl != 5"),
  describe("mpg", "hwy ~ cut(displ, c(1, 3, 5, 7)) + relevel(drv, ref = 'r')"),
  describe("penguins", "body_mass_g ~ scale(flipper_length_mm) * sex + species"),
  describe("hsb2", "math ~ ses * prog + schtyp"),
  describe("diamonds", "price ~ carat * cut + clarity"),
  describe("diamonds", "price ~ log(carat) + color", weights = "depth", se = "HC3")
), "models")
