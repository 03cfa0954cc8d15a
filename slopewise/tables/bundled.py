"""The data sets that come with Slopewise."""

import tomllib
from copy import deepcopy
from functools import cache
from importlib.resources import files

import pandas as pd

_FOLDER = files("slopewise.data")
_DESCRIBING = ("title", "source", "licence", "noun", "nouns", "formula", "row_label", "identifiers", "level_labels")


@cache
def catalogue() -> dict[str, dict]:
    return tomllib.loads((_FOLDER / "catalogue.toml").read_text(encoding="utf-8"))


def load_bundled(name: str) -> pd.DataFrame:
    entry = deepcopy(catalogue()[name])
    kinds = {column: pd.CategoricalDtype(levels) for column, levels in entry.get("levels", {}).items()}
    with (_FOLDER / f"{name}.csv").open("rb") as file:
        frame = pd.read_csv(file, dtype=kinds, index_col=entry.get("index"), keep_default_na=False, na_values=[""])
    columns = entry.get("columns", {})
    frame.attrs = {key: entry[key] for key in _DESCRIBING if key in entry} | {
        "labels": {column: described[0] for column, described in columns.items()},
        "units": {column: described[1] for column, described in columns.items() if len(described) > 1},
    }
    return frame
