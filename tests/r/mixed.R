# lmerTest on the bundled data, and on the oats of Yates (1935), Complex experiments, J. R. Statist. Soc. Suppl. 2.
source("tests/r/common.R")
library(lmerTest)

mixed <- function(data, formula, weights = "") {
  d <- if (data == "oats") read.csv("tests/checks/grouped/oats.csv", stringsAsFactors = TRUE) else bundled(data)
  d <- d[complete.cases(d[all.vars(as.formula(formula))]), ]
  d$.w <- if (nzchar(weights)) d[[weights]] else 1
  control <- lmerControl(optimizer = "bobyqa", optCtrl = list(rhobeg = 0.1, rhoend = 1e-10, maxfun = 1e5))
  m <- do.call(lmer, list(as.formula(formula), d, weights = d$.w, control = control))
  table <- coef(summary(m))
  tests <- lapply(1:2, function(type) {
    found <- anova(m, type = type)
    list(statistic = I(found$`F value`), df_denominator = I(found$DenDF))
  })
  variances <- as.data.frame(VarCorr(m))
  effects <- as.data.frame(ranef(m))
  shown <- unique(round(seq(1, nrow(effects), length.out = 6)))
  rows <- round(seq(1, nrow(d), length.out = 6))
  ml <- lme4::refitML(m)
  list(data = data, formula = formula, weights = weights, term = I(rownames(table)), estimate = I(table[, 1]),
       std_error = I(table[, 2]), p_value = I(table[, 5]), df = I(table[, 3]), tests = tests,
       reml = REMLcrit(m), aic = AIC(ml), bic = BIC(ml), singular = isSingular(m),
       std_dev = I(variances$sdcor[is.na(variances$var2)]), correlation = I(variances$sdcor[!is.na(variances$var2)]),
       effects = effects[shown, ], rows = I(rows - 1), fitted = I(unname(fitted(m)[rows])),
       hat = if (nrow(d) < 1000) I(unname(hatvalues(m)[rows])) else I(numeric()))
}

save_results(list(
  mixed("sleepstudy", "Reaction ~ Days + (Days | Subject)"),
  mixed("sleepstudy", "Reaction ~ Days + (1 | Subject) + (0 + Days | Subject)"),
  mixed("sleepstudy", "Reaction ~ 1 + (Days | Subject)"),
  mixed("oats", "Y ~ N + V + (1 | B/V)"),
  mixed("oats", "Y ~ N * V + (1 | B/V)"),
  mixed("gapminder", "lifeExp ~ log(gdpPercap) + (1 | continent)"),
  mixed("mpg", "hwy ~ displ + drv + (displ | manufacturer)"),
  mixed("mpg", "hwy ~ displ + drv * factor(year) + (1 | manufacturer/model)"),
  mixed("mpg", "hwy ~ class + (1 | manufacturer)"),
  mixed("mpg", "hwy ~ drv + (1 | model) + (1 | cty)"),
  mixed("mpg", "log(hwy) ~ displ + fl + (1 | manufacturer) + (1 | class)", weights = "cyl"),
  mixed("penguins", "body_mass_g ~ flipper_length_mm + sex + (1 | species)"),
  mixed("hsb2", "write ~ read + ses + (1 | race) + (1 | prog)"),
  mixed("mariokart", "log(total_pr) ~ wheels + cond + (1 | seller_rate)"),
  mixed("iris", "Sepal.Length ~ 0 + Sepal.Width + Petal.Length + (1 | Species)"),
  mixed("mtcars", "mpg ~ wt + hp + (1 | cyl)", weights = "qsec"),
  mixed("datasaurus", "y ~ x + (1 | dataset)"),
  mixed("diamonds", "log(price) ~ log(carat) + cut + (log(carat) | clarity)")
), "mixed")
