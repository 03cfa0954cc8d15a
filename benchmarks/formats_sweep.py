"""Do real tables open right in the other formats? A hundred of those in the CSV sweep are saved in each and read."""

import random
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.reading_sweep import difference, real_tables
from slopewise.errors import SlopewiseError
from slopewise.tables.reading import read_file
from tests.tables.writers import WRITERS

_TABLES = 100
# OpenDocument's writer is slow.
_MOST_CELLS = 20_000


def formats_sweep() -> Iterator[str]:
    small = [(name, table) for name, table in real_tables() if 0 < table.size <= _MOST_CELLS]
    tables = random.Random(0).sample(small, _TABLES)
    with tempfile.TemporaryDirectory() as folder:
        for extension in ("parquet", "xlsx", "ods", "sav", "dta"):
            path, right, doubted = Path(folder, f"table.{extension}"), 0, 0
            for name, table in tables:
                WRITERS[extension](_with_legal_names(table) if extension in ("sav", "dta") else table, path)
                try:
                    frame = read_file(path).frame
                    fault = difference(table, frame)
                except SlopewiseError as error:
                    fault = error.message
                if fault:
                    yield f"{name} as {extension}: {fault}"
                else:
                    right += 1
                    doubted += "doubts" in frame.attrs
            yield (
                f"{extension}: {right} of {_TABLES} tables open unasked, with the same shape and gaps; "
                f"{doubted} of those have a column that asks when it is used"
            )


def _with_legal_names(table: pd.DataFrame) -> pd.DataFrame:
    """SPSS and Stata take only short names of letters and digits, which are no keywords."""
    return table.set_axis([f"v{at}_{re.sub(r'[^A-Za-z0-9]', '_', name)}"[:32] for at, name in enumerate(table)], axis=1)
