"""A fit with its residuals, leverage and Cook's distance, beside statsmodels and R. Each runs in a fresh process."""

import multiprocessing
import shutil
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
import psutil

from benchmarks.servers import AddedMemory
from benchmarks.tables import wide

ROWS = 1_000_000
_R = """
p <- as.integer(commandArgs(TRUE)[1]); d <- as.data.frame(matrix(rnorm(1e6 * p), ncol = p))
cat(system.time({m <- lm(V1 ~ ., d); h <- lm.influence(m, FALSE); rstudent(m, h); cooks.distance(m, h)})[["elapsed"]])
"""


def _measured(who: str, coefficients: int) -> tuple[float, int]:
    import statsmodels.api as sm

    import slopewise as sw

    def work(data: pd.DataFrame) -> object:
        if who == "Slopewise":
            return sw.fit("y ~ .", data).augment()
        fit = sm.OLS(data["y"], sm.add_constant(data.drop(columns="y"))).fit()
        influence = fit.get_influence()
        return fit.fittedvalues, fit.resid, influence.resid_studentized_internal, influence.cooks_distance

    work(wide(1000, 3))
    data, times = wide(ROWS, coefficients - 1), []
    with AddedMemory(psutil.Process()) as added:
        work(data)
    for _ in range(3):
        start = time.perf_counter()
        work(data)
        times.append(time.perf_counter() - start)
    return sorted(times)[1], added.bytes


def engine() -> Iterator[str]:
    for coefficients in (10, 50):
        results = []
        for who in ("Slopewise", "statsmodels"):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results.append(pool.submit(_measured, who, coefficients).result())
        (ours, our_memory), (theirs, their_memory) = results
        line = (
            f"{coefficients} coefficients: {ours * 1e3:.0f} ms and {our_memory / 1e6:.0f} MB; {theirs / ours:.1f}x "
            f"faster than statsmodels, in {our_memory / their_memory:.2f} of its added memory"
        )
        if shutil.which("Rscript"):
            in_r = float(subprocess.check_output(["Rscript", "-e", _R, str(coefficients)]))
            line += f"; {in_r / ours:.1f}x faster than R"
        yield line
