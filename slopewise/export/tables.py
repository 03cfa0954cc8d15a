"""The tables that can be taken away."""

import re

import pandas as pd

from slopewise.export.sheets import free_name
from slopewise.stats.model.protocol import Fit
from slopewise.tables.memory import require_memory
from slopewise.views.fit.coefficients import coefficient_listing
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import plain_text

_LATEX = str.maketrans(
    {sign: "\\" + sign for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "[": "{[}", "*": "{*}"}
    | {"−": "$-$", "×": r"$\times$", "–": "--", "—": "---"}
)


def rows_table(fit: Fit) -> pd.DataFrame:
    """Each used row's number, name and columns, with its fitted value and diagnostics on the model's scale."""
    table, positions = fit.table, fit.frame.positions
    require_memory(40 * len(positions) * (len(table.names) + 8), "This table")
    rows = table.frame.iloc[fit.frame.rows].reset_index(drop=True).set_axis(table.names, axis=1)
    if not pd.api.types.is_integer_dtype(table.frame.index):
        rows.insert(0, free_name("name", table.names), table.row_names(positions))
    rows.insert(0, free_name("row", table.names), table.row_ids(positions))
    found = fit.augment().reset_index(drop=True).rename(columns=lambda name: free_name(name, table.names))
    return pd.concat([rows, found], axis=1)


def coefficients_table(context: Context) -> pd.DataFrame:
    """A searched model's mark goes with it, on every row, since rows get copied alone."""
    table = context.fit.tidy()
    return table.assign(note="optimistic: a search chose this model") if context.state.searched else table


def _shown(context: Context) -> list[list[str]]:
    """The coefficient table as the page shows it, header first."""
    listing = coefficient_listing(context)
    header, *rows = ([" ".join(plain_text(cell).split()) for cell in row] for row in (listing.header, *listing.rows))
    header[2] += context.model.covariance.tag
    return [header, *rows]


def markdown_table(context: Context) -> str:
    header, *rows = _shown(context)
    rows = [[re.sub(r"[\\`*_\[\]<>|~^$&!@]", r"\\\g<0>", term), *numbers] for term, *numbers in rows]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, [":--"] + ["--:"] * (len(header) - 1), *rows))


def latex_table(context: Context) -> str:
    table = _shown(context)
    header, *rows = (" & ".join(cell.translate(_LATEX) for cell in row) + r" \\" for row in table)
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(table[0]) - 1)}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])
