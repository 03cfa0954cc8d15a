# R's step(), leaps, anova() and predict() on the bundled data.
source("tests/r/common.R")

labels_of <- function(m) I(attr(terms(m), "term.labels"))

stepwise <- function(data, formula, direction, criterion, keep = character(), weights = "", start = formula) {
  d <- bundled(data)
  d <- d[complete.cases(d[all.vars(as.formula(formula))]), ]
  d$.w <- if (nzchar(weights)) d[[weights]] else 1
  lower <- update(as.formula(formula), paste(". ~", paste(c("1", keep), collapse = " + ")))
  first <- do.call(lm, list(if (direction == "forward") lower else as.formula(start), d, weights = d$.w))
  found <- step(first, list(lower = lower, upper = as.formula(formula)), direction = direction, trace = 0,
                k = if (criterion == "bic") log(nrow(d)) else 2)
  list(kind = "step", data = data, formula = formula, start = start, direction = direction, criterion = criterion,
       keep = I(keep), weights = weights, terms = labels_of(found), aic = AIC(found), bic = BIC(found),
       changes = I(as.character(found$anova$Step[-1])), rss = I(found$anova$`Resid. Dev`))
}

subsets <- function(data, formula) {
  found <- summary(leaps::regsubsets(as.formula(formula), bundled(data), nvmax = 20))
  list(kind = "leaps", data = data, formula = formula, adj_r_squared = found$adjr2,
       terms = apply(found$which[, -1], 1, function(row) paste(names(which(row)), collapse = " + ")))
}

nested <- function(data, smaller, larger, weights = "", se = "classical") {
  d <- bundled(data)
  d <- d[complete.cases(d[all.vars(as.formula(larger))]), ]
  d$.w <- if (nzchar(weights)) d[[weights]] else 1
  a <- lm(as.formula(smaller), d, weights = .w)
  b <- lm(as.formula(larger), d, weights = .w)
  test <- if (se == "HC3") lmtest::waldtest(a, b, vcov = sandwich::vcovHC(b, "HC3")) else anova(a, b)
  list(kind = "anova", data = data, smaller = smaller, larger = larger, weights = weights, se = se, nobs = nrow(d),
       df = test$Df[2], statistic = test$F[2], p_value = test$`Pr(>F)`[2], aic = c(AIC(a), AIC(b)), bic = c(BIC(a), BIC(b)))
}

predicted <- function(data, formula, new, back = identity) {
  m <- lm(as.formula(formula), bundled(data))
  p <- predict(m, new, se.fit = TRUE)
  list(kind = "predict", data = data, formula = formula, new = as.list(new),
       confidence = unname(back(predict(m, new, interval = "confidence"))),
       prediction = unname(back(predict(m, new, interval = "prediction"))),
       leverage = unname(p$se.fit / p$residual.scale)^2, mean = unname(sapply(p$fit, function(f) mean(back(f + resid(m))))))
}

cars <- "mpg ~ cyl + disp + hp + drat + wt + qsec + vs + am + gear + carb"
school <- "math ~ (ses + prog + gender + read)^2 + write + schtyp"
birds <- "body_mass_g ~ (species + sex + flipper_length_mm)^2 + island + bill_depth_mm + year"
save_results(list(
  stepwise("mtcars", cars, "backward", "aic"),
  stepwise("mtcars", cars, "forward", "aic"),
  stepwise("mtcars", cars, "both", "bic", start = "mpg ~ disp + drat + gear"),
  stepwise("mtcars", cars, "backward", "bic", keep = "drat", weights = "carb"),
  stepwise("hsb2", school, "backward", "aic"),
  stepwise("hsb2", school, "forward", "aic", keep = "ses"),
  stepwise("hsb2", school, "both", "bic"),
  stepwise("penguins", birds, "backward", "aic"),
  stepwise("penguins", birds, "forward", "bic"),
  stepwise("mpg", "log(hwy) ~ poly(displ, 2) * drv + class + fl + year + factor(cyl)", "backward", "bic"),
  subsets("mtcars", cars),
  subsets("diamonds", "price ~ carat + depth + table + x + y + z"),
  nested("hsb2", "math ~ ses + prog", "math ~ ses * prog"),
  nested("mtcars", "mpg ~ wt + cyl", "mpg ~ poly(wt, 3) + factor(cyl)"),
  nested("mtcars", "mpg ~ 0 + wt", "mpg ~ wt + hp", weights = "carb"),
  nested("penguins", "body_mass_g ~ species", "body_mass_g ~ species * sex"),
  nested("mpg", "hwy ~ displ + drv", "hwy ~ displ * drv", se = "HC3"),
  predicted("mpg", "hwy ~ poly(displ, 2) * drv", data.frame(displ = c(2, 4.5, 9), drv = c("4", "r", "f"))),
  predicted("diamonds", "log(price) ~ log(carat) * cut", data.frame(carat = c(0.4, 2), cut = c("Ideal", "Fair")), exp),
  predicted("mtcars", "sqrt(mpg) ~ wt + factor(cyl)", data.frame(wt = c(2, 4), cyl = c(4, 8)), function(z) z^2)
), "selection")
