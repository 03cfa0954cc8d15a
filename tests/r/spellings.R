# Puts each spelling into formulas at random, and records what R fits for it.
source("tests/r/common.R")
set.seed(12)
d <- read.csv("tests/r/matrices.csv", check.names = FALSE, stringsAsFactors = TRUE)
np.log <- ln <- log
np.sqrt <- sqrt
np.log1p <- log1p
C <- factor

# R fits these as they are typed.
accepted <- c(
  "log(x, base = 10)", "log(z, 3)", "log(base = 2, x = z)", "log(x, exp(1))", "np.log(x)", "ln(z)", "np.sqrt(z)",
  "np.log1p(z)", "scale(x, scale = FALSE)", "scale(x, center = FALSE)", "scale(x, center = 1, scale = 2)",
  "scale(z, TRUE, FALSE)", "cut(x, 3, right = FALSE)", "cut(x, breaks = c(0, 3, 9), include.lowest = TRUE)",
  "cut(x, c(1, 4, 9), right = FALSE, include.lowest = TRUE)", 'cut(x, 2, labels = c("lo", "hi"))',
  "cut(x, 4, labels = FALSE)", "cut(x, 3, dig.lab = 5)", "as.factor(k)", "C(k)", "factor(k, levels = c(10, 1, 2))",
  'factor(a, levels = c("Z", "b", "A", "é"))', 'factor(k, labels = c("one", "two", "ten"))',
  'factor(k, levels = c(2, 1, 10), labels = c("few", "few", "many"))'
)
# These are refused or hinted at. Beside each is what its writer meant, in R.
rewritten <- c(
  "1/x" = "I(1/x)", "x^2" = "I(x^2)", "x**2" = "I(x^2)", "x^0.5" = "I(x^0.5)", "x^-1" = "I(x^-1)", "x/10" = "I(x/10)",
  "2*x" = "I(2 * x)", "log(x)^2" = "I(log(x)^2)", "1/(x + z)" = "I(1/(x + z))", "(x - 5)^2" = "I((x - 5)^2)",
  "(x > 4)" = "I(x > 4)", "'x'" = "x", "Q('net w')" = "`net w`", "np.square(x)" = "I(x^2)",
  "np.power(x + 1, 3)" = "I((x + 1)^3)", "sqr(x)" = "sqrt(x)", "scal(x, scale = FALSE)" =
    "scale(x, scale = FALSE)", "relevel(a, ref = Z)" = 'relevel(a, ref = "Z")', "I(a == Z)" = 'I(a == "Z")',
  "I(k == c(1, 2))" = "I(k %in% c(1, 2))", "I(flag == T)" = "I(flag == TRUE)"
)
frames <- c("y ~ %s", "y ~ b + %s", "y ~ %s + b", "y ~ 0 + %s", "y ~ b * (%s)", "y ~ (%s):b + b")

case <- function(typed, meant, frame, kind) {
  fit <- lm(as.formula(sprintf(frame, meant)), d)
  list(kind = kind, formula = sprintf(frame, typed), names = I(names(coef(fit))), estimates = I(unname(coef(fit))))
}
results <- list()
for (typed in accepted) for (frame in sample(frames, 3)) results <- c(results, list(case(typed, typed, frame, "accepted")))
for (typed in names(rewritten)) for (frame in sample(frames, 3)) {
  results <- c(results, list(case(typed, rewritten[[typed]], frame, "rewritten")))
}
save_results(results, "spellings")
