"""Tables as files for a spreadsheet, in which a text cell never becomes a formula."""

import io

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

# A spreadsheet runs a cell that begins with one of these, and an apostrophe stops it.
_FORMULA = r"^([\s]*[=+\-@]|[\t\r])"


def _defused(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)


def csv_bytes(frame: pd.DataFrame) -> bytes:
    """UTF-8 with a byte order mark, without which Excel garbles accents."""
    columns = []
    for _, series in frame.items():
        if series.dtype.kind in "fiub":
            columns.append(pa.array(series))
        else:
            columns.append(_defused(pa.array(series.astype("str"), pa.large_string())))
    names = _defused(pa.array(list(map(str, frame.columns)))).to_pylist()
    file = io.BytesIO("\ufeff".encode())
    file.seek(0, io.SEEK_END)
    csv.write_csv(pa.table(columns, names=names), file)
    return file.getvalue()
