# CR2 errors, Satterthwaite's degrees of freedom and HTZ tests, by clubSandwich.
source("tests/r/common.R")
source("tests/r/clustered_tests.R")

cases <- list(
  c("mtcars", "mpg ~ wt + hp", "carb"),
  c("mtcars", "mpg ~ wt + factor(cyl)", "hp"),
  c("mtcars", "mpg ~ wt + factor(cyl)", "hp", "qsec"),
  c("mtcars", "mpg ~ 0 + wt + hp + I(2 * wt)", "carb"),
  c("mtcars", "mpg ~ wt + hp + factor(carb)", "carb"),
  c("iris", "Sepal.Length ~ Sepal.Width + Species", "Petal.Width"),
  c("mpg", "hwy ~ displ + drv + factor(year)", "manufacturer"),
  c("mpg", "hwy ~ poly(displ, 3) + drv", "model", "cyl"),
  c("mpg", "hwy ~ displ + factor(year) + model", "model"),
  c("gapminder", "lifeExp ~ log(gdpPercap) + log(pop)", "continent"),
  c("mariokart", "total_pr ~ wheels + cond + factor(duration)", "seller_rate"),
  c("films", "audience ~ critics", "critics"),
  c("sleepstudy", "Reaction ~ Days", "Subject"),
  c("penguins", "body_mass_g ~ flipper_length_mm + sex", "island"),
  c("hsb2", "write ~ read + prog + ses", "socst"),
  c("anscombe", "y ~ x", "set"),
  c("datasaurus", "y ~ poly(x, 2)", "dataset")
)
save_results(lapply(cases, function(case) {
  weights <- if (length(case) > 3) case[4] else ""
  c(list(data = case[1]), clustered_tests(bundled(case[1]), case[2], case[3], weights))
}), "clustered")
