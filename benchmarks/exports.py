"""How long each download takes, beside pandas writing the same rows as CSV: python -m benchmarks.exports"""

import time

import numpy as np
import pandas as pd

from slopewise.export.downloads import DOWNLOADS
from slopewise.export.tables import rows_table
from slopewise.state import State
from slopewise.views.context import Context
from slopewise.workspace import Workspace

NAMES = ("report.html", "analysis-python.zip", "rows.csv", "rows.xlsx")


def simulated(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    x1, x2, x3, g = rng.normal(50, 10, n), rng.uniform(0, 5, n), rng.lognormal(0, 0.5, n), rng.integers(0, 6, n)
    y = 0.8 * x1 - 2 * x2 + 1.5 * x3 + 2 * g + 4 * rng.standard_t(6, n)
    return pd.DataFrame({"y": y, "x1": x1, "x2": x2, "x3": x3, "g": np.array(list("abcdef"))[g]}).round(4)


def main() -> None:
    workspace = Workspace({"million": simulated(1_000_000)})
    for data, formula in (("diamonds", "log(price) ~ log(carat) + cut + color"), ("million", "y ~ x1 * g + x2 + x3")):
        context = Context(workspace, State.of({"data": data, "formula": formula}))
        started = time.process_time()
        rows_table(context.fit).to_csv()
        baseline = time.process_time() - started
        print(f"{data}: pandas' to_csv takes {baseline:.2f} s of CPU", flush=True)
        for download in DOWNLOADS:
            if download.name in NAMES:
                started = time.process_time()
                size = len(download.build(context))
                took = time.process_time() - started
                print(f"  {download.name:20} {took:6.2f} s  {took / baseline:5.2f}x  {size / 1e6:6.1f} MB", flush=True)


if __name__ == "__main__":
    main()
