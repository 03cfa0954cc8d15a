# Shared by the reference scripts. Run each from the project's root, as in: Rscript tests/r/models.R
invisible(Sys.setlocale("LC_ALL", "C.UTF-8"))
icuSetCollate(locale = "en_US")
cbrt <- function(x) sign(x) * abs(x)^(1 / 3)
center <- function(x) x - mean(x, na.rm = TRUE)

bundled <- function(name) {
  d <- read.csv(file.path("data", paste0(name, ".csv")), stringsAsFactors = TRUE, na.strings = "")
  orders <- list(
    anscombe = list(set = 1:4),
    hsb2 = list(
      ses = c("low", "middle", "high"), prog = c("general", "academic", "vocational"), schtyp = c("public", "private")
    ),
    diamonds = list(
      cut = c("Fair", "Good", "Very Good", "Premium", "Ideal"),
      clarity = c("I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF")
    )
  )[[name]]
  for (column in names(orders)) d[[column]] <- factor(d[[column]], orders[[column]])
  d
}

save_results <- function(results, name) {
  lines <- vapply(results, function(r) jsonlite::toJSON(r, digits = I(14), auto_unbox = TRUE, na = "null"), "")
  writeLines(c("[", paste0(lines, c(rep(",", length(lines) - 1), "")), "]"), file.path("tests", "r", paste0(name, ".json")))
}
