"""The CPU time of reading a CSV file as it grows wider and longer, beside pandas reading the same file."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.tables import saved, standard_file, wide
from slopewise.tables.reading import read_file


def _cpu_seconds(read: Callable[[Path], object], path: Path) -> float:
    times = []
    for _ in range(2):
        started = time.process_time()
        read(path)
        times.append(time.process_time() - started)
    return min(times)


def reading() -> Iterator[str]:
    files = {
        f"100 rows, {columns:,} columns": saved(f"wide{columns}.csv", partial(wide, 100, columns - 1))
        for columns in (200, 2_000, 20_000)
    } | {f"{rows:,} rows, 5 columns": standard_file(rows, "csv") for rows in (100_000, 1_000_000)}
    for shape, path in files.items():
        ours, theirs = _cpu_seconds(read_file, path), _cpu_seconds(pd.read_csv, path)
        yield f"{shape}: {ours:.2f} s, {ours / theirs:.1f}x pandas' read_csv"
