"""Change the kind of a column in a table that came from no file, and so cannot be read again."""

from collections.abc import Mapping

import pandas as pd

from slopewise.errors import SlopewiseError
from slopewise.tables.table import Table
from slopewise.tables.values import as_category, to_array


def with_kinds(frame: pd.DataFrame, options: Mapping[str, str]) -> pd.DataFrame:
    """`options` are the reader's, of which only `kind.<column>` has a meaning here."""
    table, changed = Table(frame), frame.copy(deep=False)
    for key, kind in options.items():
        option, _, name = key.partition(".")
        if option != "kind" or kind not in ("number", "date", "category", "text"):
            raise SlopewiseError(f"This table was not read from a file, so read.{key}={kind} does not apply to it.")
        series = table.series(name)
        try:
            if kind in ("category", "text"):
                column = to_array(as_category(table.shown(name)))
            elif kind == "number":
                column = pd.to_numeric(series if series.dtype.kind in "fiub" else series.astype("str")).astype(float)
            else:
                column = pd.to_datetime(series.astype("str"), format="ISO8601")
        except ValueError:
            raise SlopewiseError(f"{name} holds values that are not {kind}s, so it stays as it is.") from None
        changed.isetitem(table.names.index(name), column)
    changed.attrs["identifiers"] = [n for n in frame.attrs.get("identifiers", ()) if f"kind.{n}" not in options]
    return changed
