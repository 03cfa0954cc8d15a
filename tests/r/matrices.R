# Generates formulas at random, and records the names and a fingerprint of each column of R's model matrix.
source("tests/r/common.R")
set.seed(11)
n <- 160
d <- data.frame(
  y = round(rnorm(n), 3), x = round(runif(n, 1, 9), 2), z = round(rlnorm(n), 3), `net w` = round(rnorm(n, 50, 9), 1),
  k = sample(c(2, 10, 1), n, TRUE), a = sample(c("b", "A", "é", "Z"), n, TRUE), b = sample(c("u", "v"), n, TRUE),
  flag = sample(c(TRUE, FALSE), n, TRUE), check.names = FALSE
)
write.csv(d, "tests/r/matrices.csv", row.names = FALSE)
d$a <- factor(d$a)

variables <- c(
  "x", "x", "z", "`net w`", "a", "a", "b", "b", "flag", "factor(k)", "log(x)", "log2(z)", "log10(x+1)", "log1p(z)",
  "sqrt(z)", "cbrt(x)", "exp(-z)", "scale(x)", "center(`net w`)", "poly(x,2)", "poly(z, 3, raw=TRUE)", "poly(x, 1)",
  "I(x^2)", "I(1/z)", "I(x*z-2)", "I((x-5)^3/1e5)", "I(x>4.5)", "I(-x^2+0.0001)", "I(a=='A'|k!=2)", "cut(x,3)",
  "cut(x, c(0,2.5,6,Inf))", "relevel(a, ref='Z')", "relevel(factor(k), \"10\")", "I(k %in% c(1, 2))", "I(!flag & x<=7)"
)
expression <- function(depth) {
  if (depth == 0 || runif(1) < 0.15) return(sample(variables, 1))
  left <- expression(depth - 1)
  right <- expression(depth - 1)
  switch(sample(9, 1, prob = c(5, 3, 2, 1, 1, 1, 1, 1, 1)),
    paste(left, "+", right), paste(left, "*", right), paste0(left, ":", right), paste(left, "/", right),
    paste0("(", left, " + ", right, ")^", sample(2:3, 1)), paste0("(", left, ") * ", right),
    paste0("(", left, "):(", right, ")"), paste0("(", left, ")/(", right, ")"),
    paste0(left, " * ", right, " - ", sample(c(left, right), 1))
  )
}
formulas <- c("y ~ .", "y ~ . - a", "log(x) ~ .^2", "y ~ 1", "y ~ 0 + a:b", "y ~ a:b + x:a", "y ~ -1 + x + a", "y ~ b * . - 1")
results <- list()
while (length(results) < 400) {
  if (length(formulas)) {
    text <- formulas[1]
    formulas <- formulas[-1]
  } else {
    text <- paste0("y ~ ", sample(c("", "0 + ", "1 + "), 1, prob = c(8, 1, 1)), expression(sample(3, 1)), sample(c("", " - 1"), 1, prob = c(9, 1)))
  }
  m <- model.matrix(as.formula(text), d)
  if (ncol(m) == 0 || (ncol(m) > 30 && text != "log(x) ~ .^2")) next
  results[[length(results) + 1]] <- list(formula = text, names = I(colnames(m)), fingerprints = I(unname(drop(sin(seq_len(n)) %*% m))))
}
save_results(results, "matrices")
