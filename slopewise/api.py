"""The library's front door: DataFrames and plain arguments in, the engine's types out."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from slopewise import checks
from slopewise.errors import ReadingWarning, SlopewiseError, did_you_mean
from slopewise.explain.comparing import comparison_notes, verdict
from slopewise.export.display import Findings
from slopewise.state import State
from slopewise.stats.compare.comparison import Comparison
from slopewise.stats.model.fit import fit_model
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.stats.predict.new_table import NewTable
from slopewise.stats.selection.result import Selection
from slopewise.stats.selection.scope import Scope
from slopewise.stats.selection.search import Search, usual_criterion
from slopewise.tables.bundled import catalogue, load_bundled
from slopewise.tables.conforming import Conformer
from slopewise.tables.reading import read_file
from slopewise.tables.steps import read_step
from slopewise.tables.table import Table

# These are slow to import. Annotations quote them, or `inspect.signature` and editors would fail on the name.
if TYPE_CHECKING:
    from plotly.graph_objects import Figure

    from slopewise.server.notebook import Dashboard


def load(source: str | os.PathLike[str], **options: str | int) -> pd.DataFrame:
    """A bundled data set by name, or a file. `options` overrule how a file is read, as in `decimal=","`.

    A file's `.attrs["notes"]` say how it was read. Those that tell of data dropped, changed or in doubt also warn.
    """
    if isinstance(source, str) and source in catalogue():
        return load_bundled(source)
    path = existing_file(source)
    reading = read_file(path, {key: str(value) for key, value in options.items()})
    reading.frame.attrs["notes"] = [note.in_full for note in reading.notes]
    if notable := [note.in_full for note in reading.notes if not note.routine]:
        warnings.warn(f"{path.name}: " + "\n".join(notable), ReadingWarning, stacklevel=2)
    return reading.frame


def existing_file(source: str | os.PathLike[str]) -> Path:
    path = Path(source).expanduser()
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        hint = did_you_mean(str(source), catalogue()) or f" The bundled data sets are {', '.join(catalogue())}."
        raise SlopewiseError(f"There is no file or bundled data set called {source}.{hint}")
    return path


def fit(
    formula: str,
    data: pd.DataFrame,
    *,
    where: str | None = None,
    weights: str | None = None,
    cluster: str | None = None,
    se: str | None = None,
) -> Fit:
    """Fit a linear model as R's `lm()` would. `where` filters rows, and `weights` and `cluster` name columns."""
    return fit_model(Table(data), ModelSpec.of(formula, where=where, weights=weights, cluster=cluster, se=se))


def check(fit: Fit, order: str | None = None) -> Findings:
    """A list with a finding for each check, the most important first. `order` names a column of times."""
    return Findings(checks.check(fit, order))


def compare(*fits: Fit) -> pd.DataFrame:
    """A row a model, all on the rows that they share. `.attrs` holds the `verdict` and the `notes`, in words."""
    _require_fits("compare", *fits)
    comparison = Comparison(fits)
    table = comparison.table()
    table.attrs = {"verdict": " ".join(verdict(comparison)), "notes": comparison_notes(comparison)}
    return table


def select(
    fit: Fit,
    direction: str = "forward",
    criterion: str | None = None,
    *,
    candidates: Iterable[str] | None = None,
    keep: Iterable[str] = (),
) -> Selection:
    """Search among `candidates`, or the fit's own terms. The result has `.best`, `.steps`, `.path` and `.luck`.

    The criterion is `adj_r_squared` unless it is given, or `cv` where the rows are grouped.
    """
    _require_fits("select", fit)
    criterion = usual_criterion(fit) if criterion is None else criterion
    return Selection(Search(Scope(fit, candidates, () if keep is None else keep), direction, criterion))


def predict(fit: Fit, new: pd.DataFrame, level: float = 0.95) -> pd.DataFrame:
    """Each new row's prediction, mean and both intervals, with any `extrapolation` or `problem` named on its row."""
    _require_fits("predict", fit)
    return NewTable(fit, Conformer(fit.table, Table(new)), level).results()


def report(fit: Fit, path: str | os.PathLike[str], *, all_rows: bool = False) -> list[Path]:
    """Write a report (.html) or a script (.py or .R), and return the files written.

    A script's table goes beside it, without the rows that were filtered out or excluded. With `all_rows` it has them,
    and the script leaves them out itself.
    """
    from slopewise.export.files import checked_path, write_files
    from slopewise.export.fit_context import FitContext

    _require_fits("report", fit)
    return write_files(FitContext(fit), checked_path(path), all_rows)


def plots(fit: Fit) -> "dict[str, Figure]":  # noqa: UP037
    """The plots of the Fit and Check views as Plotly figures, by name."""
    from slopewise.export.fit_context import FitContext
    from slopewise.export.pictures import plotly_figures

    _require_fits("plots", fit)
    return plotly_figures(FitContext(fit))


def explore(
    data: pd.DataFrame,
    formula: str | None = None,
    *,
    where: str | None = None,
    weights: str | None = None,
    cluster: str | None = None,
    se: str | None = None,
    port: int = 0,
    height: int = 800,
) -> "Dashboard":  # noqa: UP037
    """Open the dashboard on a DataFrame: inline in a notebook, and otherwise in the browser. Port 0 is any free one."""
    from slopewise.server import notebook

    model = ModelSpec.of("" if formula is None else formula, where=where, weights=weights, cluster=cluster, se=se)
    return notebook.explore(data, State.of({"formula": model.formula, **model.options}), port, height)


def _require_fits(function: str, *fits: object) -> None:
    if not fits or not all(isinstance(fit, Fit) for fit in fits):
        raise SlopewiseError(f"sw.{function}() takes fitted models. sw.fit(formula, data) makes one.")


def prepare(data: pd.DataFrame, *steps: str) -> pd.DataFrame:
    """Apply steps as the page's address writes them, such as `"filter(year >= 2000)"`. `data` is not changed."""
    table = Table(data)
    for step in steps:
        table = read_step(step).apply(table)
    table.frame.attrs = dict(table.about)
    return table.frame
