"""Tables as files for a spreadsheet, in which a text cell never becomes a formula."""

import io
from collections.abc import Container

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from slopewise.errors import SlopewiseError
from slopewise.pacing import checkpoint

# A spreadsheet runs a cell that begins with one of these, and an apostrophe stops it.
_FORMULA = r"^([\s]*[=+\-@]|[\t\r])"
_SIGNED_NUMBER = r"^ *[-+][$€£]?[\d.,]*(\d[eE][-+]?\d+)?%? *$"
# One of a sheet's 1,048,576 rows holds the header.
_SHEET_ROWS, _SHEET_COLUMNS = 1_048_575, 16_384
_BLOCK_ROWS = 10_000


def is_formula(texts: pd.Series) -> np.ndarray:
    return pc.match_substring_regex(pa.array(texts, pa.large_string()), _FORMULA).to_numpy(zero_copy_only=False)


def _defused(texts: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pc.replace_substring_regex(texts, _FORMULA, r"'\1", max_replacements=1)


def free_name(name: str, taken: Container[str]) -> str:
    """A name for a column of ours that none of the user's has."""
    while name in taken:
        name += "_"
    return name


def csv_bytes(frame: pd.DataFrame, *, signed_text: bool = False) -> bytes:
    """UTF-8 with a byte order mark, without which Excel garbles accents.

    With `signed_text`, numbers are held as text, and one such as -3.5 is left as it is.
    """
    columns = []
    for _, series in frame.items():
        checkpoint()
        if series.dtype.kind in "fiub":
            columns.append(pa.array(series))
        else:
            texts = pa.array(series.astype("str"), pa.large_string())
            harmless = pc.match_substring_regex(texts, _SIGNED_NUMBER) if signed_text else False
            columns.append(pc.if_else(harmless, texts, _defused(texts)))
    names = _defused(pa.array(list(map(str, frame.columns)))).to_pylist()
    file = io.BytesIO("\ufeff".encode())
    file.seek(0, io.SEEK_END)
    csv.write_csv(pa.table(columns, names=names), file)
    return file.getvalue()


def require_sheet_room(n_rows: int, n_columns: int) -> None:
    for count, most, noun in ((n_rows, _SHEET_ROWS, "rows"), (n_columns, _SHEET_COLUMNS, "columns")):
        if count > most:
            raise SlopewiseError(f"An Excel sheet holds {most:,} {noun}, and this table has {count:,}. Take it as CSV.")


def workbook_bytes(frame: pd.DataFrame, sheet_name: str) -> bytes:
    """Each cell is written with its type, so text stays text without an apostrophe."""
    import xlsxwriter

    require_sheet_room(*frame.shape)
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": frame.size > 20_000_000}) as book:
        sheet, bold = book.add_worksheet(sheet_name), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for place, (name, series) in enumerate(frame.items()):
            sheet.set_column(place, place, 20 if series.dtype.kind in "OM" else 13)
            sheet.write_string(0, place, _as_typed(str(name)), bold)
        dated = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        writers = {
            float: sheet.write_number,
            int: sheet.write_number,
            bool: sheet.write_boolean,
            str: lambda row, column, text: sheet.write_string(row, column, _as_typed(text)),
            pd.Timestamp: lambda row, column, moment: sheet.write_datetime(row, column, moment, dated),
        }
        for start in range(0, len(frame), _BLOCK_ROWS):
            columns = [_cells(series) for _, series in frame.iloc[start : start + _BLOCK_ROWS].items()]
            for row, cells in enumerate(zip(*columns, strict=True), start + 1):
                checkpoint()
                for column, cell in enumerate(cells):
                    if cell is not None:
                        writers[type(cell)](row, column, cell)
    return file.getvalue()


def _as_typed(text: str) -> str:
    """XlsxWriter would pass text like <r>...</r> into the file as XML. A space after it prevents that."""
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text


def _cells(series: pd.Series) -> list[object]:
    """Excel has no infinity, no time zone and no date before 1900, so those are written as text."""
    if series.dtype.kind == "f":
        values = series.to_numpy(dtype=float, na_value=np.nan)
        cells = values.astype(object)
        cells[np.isinf(values)] = values[np.isinf(values)].astype(str).tolist()
    elif series.dtype.kind in "iub" or (pd.api.types.is_datetime64_dtype(series) and series.min().year > 1900):
        cells = np.array(series.tolist(), dtype=object)
    else:
        cells = series.astype("str").to_numpy(dtype=object, copy=True)
    cells[series.isna().to_numpy()] = None
    return cells.tolist()
