"""The R script, which needs only base R, or for a mixed model lmerTest."""

import math
from collections.abc import Mapping
from functools import partial

from slopewise.export.scripts.clean_table import GUARD_NOTE, CleanTable
from slopewise.export.scripts.plan import SHARING, Plan
from slopewise.export.scripts.r_code import R, helper_sources, string, symbol, usable
from slopewise.export.scripts.templating import bracketed, environment
from slopewise.export.sheets import free_name
from slopewise.formula.parser import parse, summands
from slopewise.formula.random_terms import write_random
from slopewise.formula.terms import write_formula
from slopewise.formula.tree import Literal, Name, Node, Operation

_INDENT = "  "
_CLASSES = {"number": "numeric", "logical": "logical", "date": "character", "category": "character"}
_TEMPLATES = environment(string=string, symbol=symbol, usable=usable)


def r_script(plan: Plan, table: CleanTable, data_file: str) -> str:
    fit, r = plan.fit, R(plan.evaluator, helpers=set())
    # lme4 wants groups to be columns, so each that is an expression becomes one.
    made = dict.fromkeys(node for term in fit.formula.random for node in term.group if not isinstance(node, Name))
    groups = {node: free_name(f"group{place}", plan.table.names) for place, node in enumerate(made, 1)}
    intercept = int(fit.formula.intercept)
    return _TEMPLATES.get_template("script.R.jinja").render(
        plan=plan,
        fit=fit,
        table=table,
        data_file=data_file,
        r=r,
        types=[f'{symbol(column.name)} = "{_CLASSES[column.kind]}"' for column in table.columns],
        formula=_formula(plan, r, groups),
        groups_made={name: r.code(node) for node, name in groups.items()},
        tolerance=_tolerance(fit.least_independence),
        # R counts from 1, and lm() adds the intercept back. The design's column 0 is the intercept's, used or not.
        dropped=[1] * intercept + [column + intercept for column in fit.aliased],
        helper_sources=helper_sources(),
        bracketed=partial(bracketed, indent=_INDENT),
        GUARD_NOTE=GUARD_NOTE,
        SHARING=SHARING,
    )


def _tolerance(least_independence: float) -> str:
    """Empty where lm()'s own, 1e-7, keeps every column that has an estimate."""
    return "" if least_independence > 1e-6 else f"1e{math.floor(math.log10(least_independence)) - 2}"


def _formula(plan: Plan, r: R, groups: Mapping[Node, str]) -> str:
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

    random = write_random(formula.random, lambda node: symbol(groups[node]) if node in groups else variable(node))
    try:
        fixed = f"{variable(formula.response)} ~ {typed(parse(formula.with_random([])).children[1])}"
    except ValueError:
        terms = (":".join(map(variable, term)) for term in formula.terms)
        fixed = write_formula(variable(formula.response), terms, formula.intercept)
    return " + ".join([fixed, *random])
