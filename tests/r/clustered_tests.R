# clubSandwich's tests of one additive model: each coefficient, and each term after the others.
clustered_tests <- function(data, formula, cluster, weights = "") {
  data <- droplevels(data[complete.cases(data[c(all.vars(as.formula(formula)), cluster)]), ])
  plain <- lm(as.formula(formula), data)
  kept <- !is.na(coef(plain))
  root <- if (nzchar(weights)) sqrt(data[[weights]]) else 1
  X <- root * model.matrix(plain)[, kept, drop = FALSE]
  y <- root * model.response(model.frame(plain))
  fit <- lm(y ~ 0 + X)
  covariance <- clubSandwich::vcovCR(fit, data[[cluster]], "CR2")
  tests <- clubSandwich::coef_test(fit, covariance)
  labels <- attr(terms(plain), "term.labels")
  own <- labels == paste0("factor(", cluster, ")") | labels == cluster & !is.numeric(data[[cluster]])
  terms <- lapply(setdiff(plain$assign[kept], c(0, which(own))), function(term) {
    test <- tryCatch(
      clubSandwich::Wald_test(fit, diag(sum(kept))[plain$assign[kept] == term, , drop = FALSE], covariance, test = "HTZ"),
      error = function(e) list(Fstat = NA, df_denom = NA, p_val = NA)
    )
    list(term = labels[term], statistic = test$Fstat, df = test$df_denom, p_value = test$p_val)
  })
  shown <- !plain$assign[kept] %in% c(which(own), if (any(own)) 0)
  list(
    formula = formula, cluster = cluster, weights = weights, terms = terms, term = I(colnames(X)[shown]),
    std_error = I(tests$SE[shown]), df = I(tests$df_Satt[shown]), p_value = I(tests$p_Satt[shown])
  )
}
