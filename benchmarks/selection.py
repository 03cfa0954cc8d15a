"""How fast searches are, against R's step() and against one fit."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import slopewise as sw

R_STEP = """
d <- as.data.frame(matrix(readBin(commandArgs(TRUE)[1], "double", 21e5), ncol = 21, byrow = TRUE))
names(d) <- c(paste0("x", 0:19), "y")
seconds <- system.time(found <- step(lm(y ~ ., d), direction = "backward", trace = 0))[["elapsed"]]
cat(seconds, attr(terms(found), "term.labels"))
"""


def table(rows: int, terms: int) -> pd.DataFrame:
    """Correlated predictors, of which every second one matters."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(rows, terms)) + 0.5 * rng.normal(size=(rows, 1))
    y = x[:, ::2].sum(axis=1) + 3 * rng.normal(size=rows)
    return pd.DataFrame({f"x{column}": x[:, column].copy() for column in range(terms)} | {"y": y})


def seconds(work: Callable[[], object]) -> float:
    """The median of five runs."""
    times = []
    for _ in range(5):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def against_step() -> str:
    data = table(100_000, 20)

    def search() -> sw.Fit:
        return sw.select(sw.fit("y ~ .", data), "backward", "aic").best

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows"
        data.to_numpy().tofile(path)
        output = subprocess.run(["Rscript", "-e", R_STEP, path], capture_output=True, text=True, check=True).stdout
    theirs, *terms = output.split()
    assert terms == list(search().formula.predictors), "R chose other terms"
    ours = seconds(search)
    return f"Backward by AIC, 20 terms, 100,000 rows: {ours:.3f} s, {float(theirs) / ours:.0f}x faster than step()"


def against_one_fit() -> Iterator[str]:
    data = table(1_000_000, 15)

    def fit(formula: str = "y ~ .") -> sw.Fit:
        return sw.fit(formula, data)

    def luck() -> object:
        found = sw.select(fit(), "backward", "aic").luck
        return found.survival, found.shuffled, found.honest_rmse

    one = seconds(fit)
    yield f"15 terms, a million rows: one fit takes {one:.3f} s, and each of these includes its own fits"
    for name, work in {
        "All subsets by AIC": lambda: sw.select(fit(), "all", "aic").best,
        "All subsets by cross-validation": lambda: sw.select(fit(), "all", "cv").best,
        "Backward by AIC, and all three measures of luck": luck,
        "Comparing three models": lambda: sw.compare(fit(), fit("y ~ . - x1"), fit("y ~ x0 + x2")),
        "Predicting every row": lambda: sw.predict(fit(), data),
    }.items():
        yield f"{name}: {seconds(work) / one:.1f}x"


def selection() -> Iterator[str]:
    if shutil.which("Rscript"):
        yield against_step()
    yield from against_one_fit()
