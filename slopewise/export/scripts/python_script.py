"""The Python script.

It builds the model's columns with pandas. statsmodels' formula interface would evaluate the names in it, and codes
some terms differently from R.
"""

from collections.abc import Iterable, Iterator
from functools import partial, reduce

from slopewise.export.scripts.clean_table import GUARD_NOTE, CleanTable
from slopewise.export.scripts.plan import SHARING, Plan
from slopewise.export.scripts.python_code import Python, helper_sources, string, strings
from slopewise.export.scripts.templating import bracketed, environment
from slopewise.formula.random_terms import RandomTerm
from slopewise.formula.tree import column_names
from slopewise.stats.model.design import INTERCEPT, Design, Part
from slopewise.stats.model.protocol import Fit
from slopewise.tables.values import Numbers

_INDENT = "    "
_TYPES = {"number": "float", "logical": '"boolean"', "date": "str", "category": "str"}
_TEMPLATES = environment(string=lambda text: string(str(text)))


def python_script(plan: Plan, table: CleanTable, data_file: str) -> str:
    fit, python = plan.fit, Python(plan.evaluator, helpers=set())
    names = fit.design.names
    return _TEMPLATES.get_template("script.py.jinja").render(
        plan=plan,
        fit=fit,
        table=table,
        data_file=data_file,
        python=python,
        types=[f"{string(column.name)}: {_TYPES[column.kind]}" for column in table.columns[1:]],
        variables=_variables(plan, python),
        terms=list(_columns(fit.design, python)),
        random=[(term, list(_columns(design, python))) for term, design in _random_designs(fit)],
        aliased_names=[names[column] for column in fit.aliased],
        names_are_unique=len(set(names)) == len(names),
        ill_conditioned=fit.least_independence < 1e-4 or fit.condition_number > 1e8,
        helper_sources=helper_sources(),
        bracketed=partial(bracketed, indent=_INDENT),
        column_names=column_names,
        DTYPES=_TYPES,
        GUARD_NOTE=GUARD_NOTE,
        SHARING=SHARING,
    )


def _variables(plan: Plan, python: Python) -> Iterator[str]:
    """The entries of a dict that makes the model frame."""
    categories = {*plan.fit.design.levels, *(node for _, design in _random_designs(plan.fit) for node in design.levels)}
    for node in dict.fromkeys((*plan.variables, *filter(None, [plan.weights]))):
        value, name = python.value(node), string(str(node))
        if isinstance(value, Numbers) and value.values.ndim > 1 and len(value.values) > 1:
            yield f"**{python.code(node)}.add_prefix({name})"
        else:
            yield f"{name}: {python.category(node) if node in categories else python.number(node)}"
    if plan.cluster:
        # No variable can have this name, so the column may be a predictor as well.
        yield f'"(groups)": {python.code(plan.cluster)}'


def _random_designs(fit: Fit) -> list[tuple[RandomTerm, Design]]:
    return [pair for factor in fit.frame.random for pair in zip(factor.terms, factor.designs, strict=True)]


def _columns(design: Design, python: Python) -> Iterator[str]:
    """A model matrix, term by term."""
    if design.formula.intercept:
        yield f"pd.Series(1.0, used.index, name={string(INTERCEPT)})"
    yield from (_term(term.parts, python) for term in design.terms)


def _term(parts: Iterable[Part], python: Python) -> str:
    """A term's columns of the model matrix."""

    def columns(part: Part) -> str:
        if part.first_level is None:
            return f"used[{strings([f'{part.variable}{suffix}' for suffix in part.suffixes])}]"
        every_level = [] if part.first_level else ["drop_first=False"]
        return python.helper("indicators", f"used[{string(str(part.variable))}]", *every_level).text

    return reduce(lambda a, b: python.helper("interact", a, b).text, map(columns, parts))
