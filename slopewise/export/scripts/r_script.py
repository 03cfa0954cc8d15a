"""The R script, which needs base R only."""

import math
from collections.abc import Iterator

from slopewise.export.scripts.clean_table import GUARD_NOTE, CleanTable
from slopewise.export.scripts.plan import SHARING, Plan, Stage, bracketed, comment
from slopewise.export.scripts.r_code import R, helper_sources, string, strings, symbol, usable
from slopewise.formula.parser import parse, summands
from slopewise.formula.terms import write_formula
from slopewise.formula.tree import Literal, Node, Operation
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.steps import Compute, Exclude, Filter, Summarise, Summary, Top

_INDENT = "  "
_CLASSES = {"number": "numeric", "logical": "logical", "date": "character", "category": "character"}
_CLASSICAL = "print(summary(fit))\ncoefficients <- coef(summary(fit))"
_ROBUST = """# {name} standard errors
kept <- seq_len(fit$rank)
basis <- qr.Q(fit$qr)[, kept, drop = FALSE]
scores <- {r_scores}
error <- sqrt(rowSums(backsolve(qr.R(fit$qr), t(scores), k = fit$rank)^2))
estimate <- coef(fit, complete = FALSE)
coefficients <- cbind(
  Estimate = estimate, `Std. Error` = error, `t value` = estimate / error,
  `Pr(>|t|)` = 2 * pt(-abs(estimate / error), df.residual(fit))
)
printCoefmat(coefficients)
cat(nobs(fit), "rows, adjusted R-squared", summary(fit)$adj.r.squared, "and sigma", sigma(fit), "\\n")"""
_PLOTS = "# Diagnostic plots. Under Rscript they go to Rplots.pdf.\npar(mfrow = c(2, 2))\nplot(fit)"


def r_script(plan: Plan, table: CleanTable, data_file: str) -> str:
    helpers: set[str] = set()
    r = R(plan.evaluator, helpers)
    paragraphs = [
        _loading(table, data_file, r),
        *(_step(stage, helpers) for stage in plan.stages),
        _shared_rows(table),
        _fitting(plan, r),
    ]
    body = [text for lines in paragraphs if (text := "\n".join(lines))]
    covariance = plan.fit.model.covariance
    body += [_ROBUST.format_map(vars(covariance)) if covariance.r_scores else _CLASSICAL] + [_PLOTS] * (
        not plan.fit.exact
    )
    heading = "\n".join(plan.heading("It needs only base R. Run it in the folder that holds the CSV file."))
    return (
        "\n\n".join([heading, *(source for name, source in helper_sources().items() if name in helpers), *body]) + "\n"
    )


def _loading(table: CleanTable, data_file: str, r: R) -> Iterator[str]:
    kinds = (f'{symbol(column.name)} = "{_CLASSES[column.kind]}"' for column in table.columns)
    yield bracketed("types <- list(", kinds, ")", _INDENT)
    yield "data <- read.csv("
    yield f"  {string(data_file)}, col.names = names(types), colClasses = unlist(types),"
    yield '  row.names = 1, check.names = FALSE, na.strings = ""'
    yield ")"
    if any(column.guarded for column in table.columns):
        yield comment(GUARD_NOTE)
    for column in table.columns:
        cells = f"data${symbol(column.name)}"
        if column.guarded:
            yield f"""{cells} <- sub("^'", "", {cells})"""
        if column.kind == "date":
            yield f"{cells} <- {r.helper('days', cells)}"
        elif column.ranks:
            yield f"{cells} <- factor({cells}, unique({cells}[order(data${symbol(column.ranks)})]))"
        elif column.kind == "category":
            yield bracketed(f"{cells} <- factor({cells}, c(", map(string, column.levels), "))", _INDENT)


def _step(stage: Stage, helpers: set[str]) -> Iterator[str]:
    r = R(Evaluator(stage.table.column), helpers)
    yield comment(stage.step.wording)
    match stage.step:
        case Filter(condition):
            yield f"data <- subset(data, {r.code(condition)})"
        case Compute(name, expression):
            plain = "as.factor" if r.kind(expression) == "category" else "as.vector"
            yield f"data${symbol(name)} <- {plain}(with(data, {r.code(expression)}))"
        case Summarise(summaries, by):
            helpers.add("summarise")
            opening = f"data <- summarise(data, {strings(list(map(usable, by)))}, function(rows) list("
            yield bracketed(opening, (_summary(summary, r) for summary in summaries), "))", _INDENT)
        case Exclude(ids):
            yield bracketed("excluded <- c(", map(str, ids), ")", _INDENT)
            yield "data <- data[!as.integer(rownames(data)) %in% excluded, , drop = FALSE]"
        case Top(column, count, by):
            cells = f"data${symbol(column)}"
            measure = f"tapply(data${symbol(by)}, group, sum, na.rm = TRUE)" if by else "table(group)"
            yield f"group <- factor({cells})"
            yield f"largest <- head(order(-{measure}), {count})"
            yield "data <- data[as.integer(group) %in% largest, , drop = FALSE]"


def _summary(summary: Summary, r: R) -> str:
    cells = f"rows${symbol(summary.column)}"
    if summary.function == "count":
        call = f"sum(!is.na({cells}))" if summary.column else "nrow(rows)"
    else:
        call = (
            f"{r.helper('total', cells)}" if summary.function == "sum" else f"{summary.function}({cells}, na.rm = TRUE)"
        )
    return f"{symbol(summary.name)} = {call}"


def _shared_rows(table: CleanTable) -> Iterator[str]:
    if table.shared:
        yield comment(SHARING)
        yield f"data <- subset(data, {symbol(table.shared)})"


def _formula(plan: Plan, r: R) -> str:
    """As it was typed, unless it names more than it uses: R would leave out the rows with gaps in those too."""
    formula = plan.fit.formula

    def variable(node: Node) -> str:
        code = r.code(node)
        return code.text if code.text == code.within() else f"I({code})"

    def typed(node: Node) -> str:
        if isinstance(node, Literal):
            return str(node)
        if not isinstance(node, Operation):
            return variable(formula.variables[formula.variables.index(node)])
        if len(parts := summands(node)) > 1:
            return " ".join(f"{sign} {typed(part)}" for sign, part in parts).removeprefix("+ ")
        inner = list(map(typed, node.operands))
        if len(inner) == 1:
            return f"({inner[0]})" if node.operator == "(" else node.operator + inner[0]
        return (" * " if node.operator == "*" else node.operator).join(inner)

    try:
        return f"{variable(formula.response)} ~ {typed(parse(formula.text).children[1])}"
    except ValueError:
        terms = (":".join(map(variable, term)) for term in formula.terms)
        return write_formula(variable(formula.response), terms, formula.intercept)


def _fitting(plan: Plan, r: R) -> Iterator[str]:
    fit, weights = plan.fit, plan.weights
    arguments = [_formula(plan, r), "data"]
    arguments += [f"weights = {r.numeric(weights)}"] if weights else []
    arguments += [f"subset = {r.code(weights)} > 0"] if weights and fit.frame.account.zero_weight else []
    if plan.least_independence > 1e-6:
        yield f"fit <- lm({', '.join(arguments)})"
        return
    tolerance = f"tol = 1e{math.floor(math.log10(plan.least_independence)) - 2}"
    yield comment("At its usual tolerance, lm() could drop a column that is close to the others but can be estimated")
    yield f"fit <- lm({', '.join([*arguments, tolerance])})"
    if fit.solution.aliased:
        dropped = [0] * fit.formula.intercept + list(fit.solution.aliased)
        places = ", ".join(str(column + fit.formula.intercept) for column in dropped)
        yield comment("So the columns that really are combinations of earlier ones are dropped by position")
        yield f"X <- model.matrix(fit)[, -c({places}), drop = FALSE]"
        yield "y <- model.response(model.frame(fit))"
        yield f"fit <- lm(y ~ {'X' if fit.formula.intercept else '0 + X'}, weights = weights(fit), {tolerance})"
