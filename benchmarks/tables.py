"""The tables that are measured. Each is made once, from a seed, and kept in the system's temporary folder."""

import tempfile
from collections.abc import Callable, Iterator
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd

FOLDER = Path(tempfile.gettempdir()) / "slopewise-benchmarks"


def standard(rows: int) -> pd.DataFrame:
    """Three numbers and six groups, with a slight interaction and heavy tails."""
    rng = np.random.default_rng(1)
    x1, x2, x3 = rng.normal(50, 10, rows), rng.uniform(0, 5, rows), rng.lognormal(0, 0.5, rows)
    g = rng.integers(0, 6, rows)
    y = 3 + 0.8 * x1 - 2 * x2 + 1.5 * x3 + 2 * g + 0.1 * g * (x1 - 50) + 4 * rng.standard_t(6, rows)
    return pd.DataFrame({"y": y, "x1": x1, "x2": x2, "x3": x3, "g": np.array(list("abcdef"))[g]}).round(4)


def wide(rows: int, columns: int) -> pd.DataFrame:
    rng = np.random.default_rng(2)
    x = {f"x{column}": rng.normal(size=rows) for column in range(1, columns + 1)}
    return pd.DataFrame(x | {"y": x["x1"] + x["x2"] + rng.normal(size=rows)})


def saved(name: str, make: Callable[[], pd.DataFrame]) -> Path:
    path = FOLDER / name
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_suffix(".draft")
        make().to_csv(draft, index=False) if path.suffix == ".csv" else make().to_parquet(draft)
        draft.rename(path)
    return path


def standard_file(rows: int, ending: str = "parquet") -> Path:
    return saved(f"d{rows}.{ending}", lambda: standard(rows))


def fresh_formulas(*predictors: str, response: str = "y") -> Iterator[tuple[str, str]]:
    """The additive and the interaction model, with the predictors in a new order each time, so that none is cached."""
    for order in permutations(predictors or ("x1", "x2", "x3", "g")):
        yield f"{response} ~ {' + '.join(order)}", f"{response} ~ ({' + '.join(order)})^2"
