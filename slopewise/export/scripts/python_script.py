"""The Python script.

It builds the model's columns with pandas. statsmodels' formula interface would evaluate the names in it, and codes
some terms differently from R.
"""

from collections.abc import Iterator
from functools import reduce

import numpy as np

from slopewise.export.scripts.clean_table import GUARD_NOTE, CleanTable
from slopewise.export.scripts.plan import SHARING, Plan, Stage, bracketed, comment
from slopewise.export.scripts.python_code import Python, helper_sources, string, strings
from slopewise.formula.tree import column_names
from slopewise.stats.model.design import INTERCEPT, Part
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.steps import Compute, Exclude, Filter, Summarise, Summary, Top
from slopewise.tables.values import Numbers

_INDENT = "    "
_TYPES = {"number": "float", "logical": '"boolean"', "date": "str", "category": "str"}
_IMPORTS = """from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import statsmodels.api as sm"""
_PRINTING = """print(coefficients.to_string(float_format="{:.6g}".format))
print(f"\\n{result.nobs:.0f} rows, adjusted R-squared {result.rsquared_adj:.4f}, sigma {result.scale**0.5:.4g}")"""
_PLOTS = """# Diagnostic plots
leverage = (np.linalg.qr(result.model.wexog)[0] ** 2).sum(axis=1)
standardised = result.wresid / np.sqrt(result.scale * np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan))
figure, axes = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
axes[0, 0].plot(result.fittedvalues, result.wresid, ".")
axes[0, 0].axhline(0, color="grey")
axes[0, 0].set(title="Residuals vs fitted", xlabel="Fitted value", ylabel="Residual")
sm.qqplot(standardised[~np.isnan(standardised)], line="45", marker=".", ax=axes[0, 1])
axes[0, 1].set(title="Normal Q-Q")
axes[1, 0].plot(result.fittedvalues, np.sqrt(np.abs(standardised)), ".")
axes[1, 0].set(title="Scale-location", xlabel="Fitted value", ylabel="Root of |standardised residual|")
axes[1, 1].plot(leverage, standardised, ".")
axes[1, 1].set(title="Residuals vs leverage", xlabel="Leverage", ylabel="Standardised residual")
picture = Path(__file__).with_name(f"{Path(__file__).stem}-plots.png")
figure.savefig(picture, dpi=150)
print(f"The plots are in {picture.name}")
if plt.get_backend().lower() != "agg":  # Agg has no window.
    plt.show()"""


def python_script(plan: Plan, table: CleanTable, data_file: str) -> str:
    helpers: set[str] = set()
    python = Python(plan.evaluator, helpers)
    paragraphs = [
        _loading(table, data_file, python),
        *(_step(stage, helpers) for stage in plan.stages),
        _shared_rows(table),
        _variables(plan, python),
        _matrix(plan, python),
        _fitting(plan),
    ]
    body = [text for lines in paragraphs if (text := "\n".join(lines))] + [_PLOTS] * (not plan.fit.exact)
    heading = "\n".join([*plan.heading("It needs pandas, statsmodels and matplotlib."), "", _IMPORTS])
    defined = [source for name, source in helper_sources().items() if name in helpers]
    return ("\n\n\n" if defined else "\n\n").join([heading, *defined, "\n\n".join(body)]) + "\n"


def _loading(table: CleanTable, data_file: str, python: Python) -> Iterator[str]:
    kinds = (f"{string(column.name)}: {_TYPES[column.kind]}" for column in table.columns[1:])
    yield bracketed("types = {", kinds, "}", _INDENT)
    yield "data = pd.read_csv("
    yield f"    Path(__file__).with_name({string(data_file)}), index_col=0, dtype=types,"
    if not table.plain_header:
        yield f"    header=0, names=[{string(table.numbers)}, *types],"
    yield '    keep_default_na=False, na_values=[""],'
    yield ")"
    if any(column.guarded for column in table.columns):
        yield comment(GUARD_NOTE)
    for column in table.columns:
        cells = python.column(column.name)
        if column.guarded:
            yield f"""{cells} = {cells}.str.removeprefix("'")"""
        if column.kind == "date":
            yield f"{cells} = {python.helper('days', cells)}"
        elif column.ranks:
            in_order = f"data.sort_values({string(column.ranks)})[{string(column.name)}].dropna().unique()"
            yield f"{cells} = pd.Categorical({cells}, {in_order})"
        elif column.kind == "category":
            yield bracketed(f"{cells} = pd.Categorical({cells}, [", map(string, column.levels), "])", _INDENT)


def _step(stage: Stage, helpers: set[str]) -> Iterator[str]:
    python = Python(Evaluator(stage.table.column), helpers)
    yield comment(stage.step.wording)
    match stage.step:
        case Filter(condition) if column_names(condition):
            yield f"data = data[{python.condition(condition)}]"
        case Compute(name, expression):
            code = python.code(expression).text
            if not column_names(expression):
                dtype = '"category"' if python.kind(expression) == "category" else _TYPES[python.kind(expression)]
                code = f"pd.Series({code}, data.index, dtype={dtype})"
            yield f"{python.column(name)} = {code}"
        case Summarise(summaries, by):
            yield f"groups = data.groupby({strings(by)}, observed=True, dropna=False)"
            yield bracketed(
                "data = pd.DataFrame({", map(_summary, summaries), "}).astype(float).reset_index()", _INDENT
            )
            yield "data.index += 1"
        case Exclude(ids):
            yield bracketed("data = data[~data.index.isin([", map(str, ids), "])]", _INDENT)
        case Top(column, count, by):
            measure = f"[{string(by)}].sum()" if by else ".size()"
            yield f"totals = data.groupby({string(column)}, observed=True){measure}"
            yield f"data = data[{python.column(column)}.isin(totals.nlargest({count}).index)]"


def _summary(summary: Summary) -> str:
    call = "sum(min_count=1)" if summary.function == "sum" else f"{summary.function}()"
    return f"{string(summary.name)}: groups" + (f"[{string(summary.column)}].{call}" if summary.column else ".size()")


def _shared_rows(table: CleanTable) -> Iterator[str]:
    if table.shared:
        yield comment(SHARING)
        yield f"data = data[data[{string(table.shared)}]]"


def _variables(plan: Plan, python: Python) -> Iterator[str]:
    yield comment("The model's variables. Rows with a missing value go only after any transform has seen them")
    yield "used = pd.DataFrame({"
    for node in dict.fromkeys((*plan.variables, *filter(None, [plan.weights]))):
        value, name = python.value(node), string(str(node))
        if isinstance(value, Numbers) and value.values.ndim > 1 and len(value.values) > 1:
            yield f"    **{python.code(node)}.add_prefix({name}),"
        else:
            yield f"    {name}: {python.category(node) if node in plan.fit.design.levels else python.number(node)},"
    yield "}).dropna()"
    if plan.fit.frame.account.zero_weight:
        yield f"used = used[used[{string(str(plan.weights))}] > 0]"


def _matrix(plan: Plan, python: Python) -> Iterator[str]:
    def part_columns(part: Part) -> str:
        if part.first_level is None:
            return f"used[{strings([f'{part.variable}{suffix}' for suffix in part.suffixes])}]"
        every_level = [] if part.first_level else ["drop_first=False"]
        return python.helper("indicators", f"used[{string(str(part.variable))}]", *every_level).text

    design, aliased = plan.fit.design, plan.fit.solution.aliased
    yield comment("One entry for each term")
    yield "X = pd.concat(["
    if design.formula.intercept:
        yield f"    pd.Series(1.0, used.index, name={string(INTERCEPT)}),"
    for term in design.terms:
        yield f"    {reduce(lambda a, b: python.helper('interact', a, b).text, map(part_columns, term.parts))},"
    yield "], axis=1)"
    if aliased:
        yield comment("These are combinations of earlier columns, so they have no estimate")
        if len(set(design.names)) == len(design.names):
            yield bracketed("X = X.drop(columns=[", (string(design.names[c]) for c in aliased), "])", _INDENT)
        else:
            yield f"X = X.iloc[:, {(plan.fit.solution.kept - design.columns.start).tolist()}]"
    yield f"y = used[{string(str(design.formula.response))}]"


def _fitting(plan: Plan) -> Iterator[str]:
    fit = plan.fit
    fragile = plan.least_independence < 1e-4 or np.linalg.cond(fit.qr.uncentred[:, fit.solution.kept]) > 1e8
    if fragile:
        yield comment("These columns are nearly parallel, or far apart in size, and statsmodels would lose digits.")
        yield comment("So the model is fitted on an orthogonal basis Q, and its coefficients are carried back to X.")
        yield "Q, R = np.linalg.qr(X)"
    arguments = ["y", "Q" if fragile else "X"]
    arguments += [f"weights=used[{string(str(plan.weights))}]"] if plan.weights else []
    arguments += [f"hasconst={fit.formula.intercept}"] if fragile or not fit.formula.intercept else []
    yield f"result = sm.{'WLS' if plan.weights else 'OLS'}({', '.join(arguments)}).fit({fit.model.covariance.python})"
    if fragile:
        yield "tests = result.t_test(np.linalg.inv(R))"
        columns = '"estimate": tests.effect, "std_error": tests.sd, "t": tests.tvalue, "p_value": tests.pvalue'
    else:
        columns = '"estimate": result.params, "std_error": result.bse, "t": result.tvalues, "p_value": result.pvalues'
    yield f"coefficients = pd.DataFrame(\n    {{{columns}}}{', X.columns' * bool(fragile)}\n)"
    yield _PRINTING
