# Writes mixed_comparison.csv: lme4's anova() of pairs of models of sleepstudy.
library(lme4)
sleep <- read.csv("data/sleepstudy.csv")
fitted_to <- function(text) {
  if (grepl("|", text, fixed = TRUE)) lmer(as.formula(text), sleep, REML = FALSE) else lm(as.formula(text), sleep)
}
pairs <- list(
  c("Reaction ~ Days", "Reaction ~ Days + (1 | Subject)"),
  c("Reaction ~ 1 + (1 | Subject)", "Reaction ~ Days + (1 | Subject)"),
  c("Reaction ~ Days + (1 | Subject)", "Reaction ~ Days + (Days | Subject)"),
  c("Reaction ~ Days + (1 | Subject) + (0 + Days | Subject)", "Reaction ~ Days + (Days | Subject)"),
  c("Reaction ~ Days + (Days | Subject)", "Reaction ~ poly(Days, 2) + (Days | Subject)"),
  c("Reaction ~ 1", "Reaction ~ Days + (Days | Subject)")
)
rows <- lapply(pairs, function(pair) {
  small <- fitted_to(pair[1])
  large <- fitted_to(pair[2])
  test <- anova(large, small)[2, ]
  data.frame(
    smaller = pair[1], larger = pair[2], smaller_aic = AIC(small), aic = test$AIC, bic = test$BIC,
    df = test$Df, statistic = test$Chisq, p_value = test$`Pr(>Chisq)`
  )
})
write.csv(do.call(rbind, rows), "tests/r/mixed_comparison.csv", row.names = FALSE)
