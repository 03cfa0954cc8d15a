"""How long each download takes, beside pandas writing the same rows as CSV."""

import time
from collections.abc import Iterator

from benchmarks.tables import standard
from slopewise.export.downloads import DOWNLOADS
from slopewise.export.tables import rows_table
from slopewise.state import State
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace

NAMES = ("analysis-python.zip", "rows.csv", "rows.xlsx")


def exports() -> Iterator[str]:
    context = Context(Workspace({"million": standard(1_000_000)}), State.of({"formula": "y ~ x1 * g + x2 + x3"}))
    started = time.perf_counter()
    rows_table(context.fit).to_csv()
    baseline = time.perf_counter() - started
    for download in DOWNLOADS:
        if download.name in NAMES:
            started = time.perf_counter()
            download.build(context)
            took = time.perf_counter() - started
            yield f"{download.name}, a million rows: {took:.1f} s, {took / baseline:.1f}x pandas' to_csv"
