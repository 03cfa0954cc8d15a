# Rscript lmer.R agreement MODELS.json, or speed FILE.csv FORMULA. The results are printed as JSON.
arguments <- commandArgs(TRUE)
invisible(Sys.setlocale("LC_ALL", "C.UTF-8"))
icuSetCollate(locale = "en_US")

agreement <- function(file, formula) {
  m <- suppressWarnings(suppressMessages(lmerTest::lmer(as.formula(formula), read.csv(file, na.strings = ""))))
  table <- coef(summary(m))
  list(estimate = I(table[, 1]), std_error = I(table[, 2]), df = I(table[, 3]), reml = lme4::REMLcrit(m),
       ml = deviance(suppressWarnings(suppressMessages(lme4::refitML(m)))))
}

speed <- function(file, formula) {
  d <- read.csv(file, stringsAsFactors = TRUE)
  lme4::lmer(Reaction ~ (1 | Subject), lme4::sleepstudy)
  sum(system.time(lme4::lmer(as.formula(formula), d))[1:2])
}

results <- if (arguments[1] == "speed") speed(arguments[2], arguments[3]) else
  lapply(jsonlite::read_json(arguments[2]), function(model) agreement(model[[1]], model[[2]]))
cat(jsonlite::toJSON(results, digits = NA, auto_unbox = TRUE))
