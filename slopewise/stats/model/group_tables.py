"""The tables of a model's random terms. A model that has none gives them with no rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from slopewise.stats.model.grouping import Grouping
from slopewise.tables.values import Category

RESIDUAL = "Residual"


def variances_table(rows: Sequence[tuple[str, str, float, float, float]] = ()) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["group", "term", "std_dev", "correlation", "share"])
    table.insert(2, "variance", table.std_dev**2)
    return table


def effects_table(
    grouping: Grouping, terms: Sequence[str], estimates: np.ndarray, errors: np.ndarray, quantile: float
) -> pd.DataFrame:
    """The arrays are (terms, groups)."""
    return pd.DataFrame(
        {
            "group": grouping.name,
            "level": grouping.category.levels * len(terms),
            "term": np.repeat(np.array(terms, dtype=object), grouping.count),
            "estimate": estimates.ravel(),
            "std_error": errors.ravel(),
            "conf_low": (estimates - quantile * errors).ravel(),
            "conf_high": (estimates + quantile * errors).ravel(),
            "nobs": np.tile(grouping.category.counts, len(terms)),
        }
    )


def no_effects() -> pd.DataFrame:
    return effects_table(Grouping("", Category(np.empty(0, dtype=int), ())), (), np.empty(0), np.empty(0), 0)
