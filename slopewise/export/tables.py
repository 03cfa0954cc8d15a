"""The tables that can be taken away."""

import re
from collections.abc import Callable

import pandas as pd

from slopewise.export.sheets import free_name
from slopewise.numerals import LATEX, SCREEN, Notation, Number
from slopewise.stats.model.protocol import Fit
from slopewise.tables.memory import require_memory
from slopewise.views.fit.coefficients import coefficient_listing
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import join, visible_parts

_MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>|~^$&!@]")
_LATEX_SIGNS = str.maketrans(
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


def _cells(context: Context, escape: Callable[[str], str], notation: Notation) -> tuple[list[list[str]], list[bool]]:
    """The page's coefficient table in another format, header first, and whether each column is set left."""
    listing = coefficient_listing(context)
    header = list(listing.header)
    header[2] = join(header[2], context.model.covariance.tag)

    def written(cell: str) -> str:
        parts = (
            part.written_in(notation) if isinstance(part, Number) else escape(part) for part in visible_parts(cell)
        )
        return " ".join("".join(parts).split())

    is_left = [column < listing.left_columns for column in range(len(header))]
    return [list(map(written, row)) for row in (header, *listing.rows)], is_left


def markdown_table(context: Context) -> str:
    (header, *rows), is_left = _cells(context, lambda text: _MARKDOWN_SIGNS.sub(r"\\\g<0>", text), SCREEN)
    rule = [":--" if left else "--:" for left in is_left]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *rows))


def latex_table(context: Context) -> str:
    cells, is_left = _cells(context, lambda text: text.translate(_LATEX_SIGNS), LATEX)
    header, *rows = (" & ".join(row) + r" \\" for row in cells)
    columns = "".join("l" if left else "r" for left in is_left)
    lines = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", header, r"\hline", *rows, r"\hline"]
    return "\n".join([*lines, r"\end{tabular}", ""])
