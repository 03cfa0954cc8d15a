# What car, lmtest and sandwich say about models on the bundled data.
source("tests/r/common.R")

describe <- function(data, formula, weights = "") {
  d <- bundled(data)
  d$.w <- if (nzchar(weights)) d[[weights]] else 1
  m <- if (nzchar(weights)) lm(as.formula(formula), d, weights = .w) else lm(as.formula(formula), d)
  test <- function(result) list(statistic = unname(result$statistic), p_value = unname(result$p.value))
  vif <- as.matrix(suppressMessages(car::vif(m)))
  score <- car::ncvTest(m)
  worst <- car::outlierTest(m, cutoff = Inf, n.max = 1)
  tests <- list(
    `Cook-Weisberg` = list(statistic = score$ChiSquare, p_value = score$p),
    Bonferroni = list(statistic = unname(worst$rstudent), p_value = min(unname(worst$bonf.p), 1, na.rm = TRUE))
  )
  if (nobs(m) <= 5000) tests$`Shapiro-Wilk` <- test(shapiro.test(weighted.residuals(m)))
  e <- weighted.residuals(m) - mean(weighted.residuals(m))
  jb <- nobs(m) / 6 * (mean(e^3)^2 / mean(e^2)^3 + (mean(e^4) / mean(e^2)^2 - 3)^2 / 4)
  tests$`Jarque-Bera` <- list(statistic = jb, p_value = pchisq(jb, 2, lower.tail = FALSE))
  if (nzchar(weights)) {
    # lmtest's RESET ignores weights.
    d$.f <- fitted(m)
    wider <- anova(m, lm(update(formula(m), . ~ . + I(.f^2) + I(.f^3)), d, weights = .w))
    tests$RESET <- list(statistic = wider$F[2], p_value = wider$`Pr(>F)`[2])
  } else {
    tests$RESET <- test(lmtest::resettest(m))
    tests$`Breusch-Pagan` <- test(lmtest::bptest(m))
    tests$`Breusch-Godfrey` <- test(lmtest::bgtest(m))
    tests$`Durbin-Watson` <- list(statistic = unname(lmtest::dwtest(m, exact = FALSE)$statistic))
  }
  list(
    data = data, formula = formula, weights = weights, terms = rownames(vif), gvif = unname(vif[, 1]),
    error_factor = unname(if (ncol(vif) == 3) vif[, 3] else sqrt(vif[, 1])), tests = tests,
    dfbeta = unname(dfbeta(m)[3, ]), dfbetas = unname(dfbetas(m)[3, ]), student = unname(rstudent(m)[3]),
    hc3 = unname(sqrt(diag(sandwich::vcovHC(m, "HC3"))))
  )
}

save_results(list(
  describe("mtcars", "mpg ~ wt + hp + disp"),
  describe("mtcars", "mpg ~ wt * hp"),
  describe("mtcars", "mpg ~ poly(wt, 2) + factor(cyl) + qsec"),
  describe("mtcars", "mpg ~ wt + hp + factor(gear)", weights = "carb"),
  describe("mpg", "hwy ~ displ * drv + class"),
  describe("penguins", "log(body_mass_g) ~ flipper_length_mm + sex + species"),
  describe("diamonds", "log(price) ~ log(carat) + depth + cut + clarity")
), "diagnostics")
