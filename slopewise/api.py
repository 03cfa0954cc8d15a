"""The library's front door: DataFrames and plain arguments in, the engine's types out."""

import os
from pathlib import Path

import pandas as pd

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.stats.fit import Fit, fit_model
from slopewise.stats.spec import Model
from slopewise.tables.bundled import catalogue, load_bundled
from slopewise.tables.table import Table


def load(source: str | os.PathLike[str], **options: str | int) -> pd.DataFrame:
    """A bundled data set by name, or a file. `options` overrule how a file is read, as in `decimal=","`."""
    if isinstance(source, str) and source in catalogue():
        return load_bundled(source)
    path = Path(source).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        hint = did_you_mean(str(source), catalogue()) or f" The bundled data sets are {', '.join(catalogue())}."
        raise SlopewiseError(f"There is no file or bundled data set called {source}.{hint}")
    from slopewise.tables.reading import read_file

    return read_file(path, {key: str(value) for key, value in options.items()}).frame


def fit(
    formula: str, data: pd.DataFrame, *, where: str | None = None, weights: str | None = None, se: str = "classical"
) -> Fit:
    """Fit a linear model as R's `lm()` would. `where` filters rows, and `weights` names a column."""
    return fit_model(
        Table(data), Model(formula, "" if where is None else where, "" if weights is None else weights, se)
    )
