"""Telling a file's format by its first bytes, and reading it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa

from slopewise.errors import SlopewiseError
from slopewise.tables.memory import require_memory, size_in_words
from slopewise.tables.reading.decoding import as_utf8
from slopewise.tables.reading.delimited import read_delimited
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.parquet import parquet_table
from slopewise.tables.reading.result import MAX_FILE_BYTES, Note, Reading
from slopewise.tables.reading.typed import labelled_table, read_typed
from slopewise.tables.reading.untyped import frame_from_grid
from slopewise.tables.reading.workbook import SheetScope, find_sheets, read_workbook


def read_file(
    path: Path, options: Mapping[str, str] = {}, *, name: str | None = None, scope: SheetScope = "all"
) -> Reading:
    """Read a table. `name` is what the user calls the file; a message never shows its path."""
    path, checked = Path(path), Options(options)
    with named_refusals(name or path.name):
        reading = _read(path, checked, scope)
    if for_cells := checked.for_cells():
        reading.frame.attrs["read_as"] = for_cells | reading.frame.attrs.get("read_as", {})
    return reading


def sheet_names(path: Path, scope: SheetScope = "all") -> tuple[tuple[str, ...], str | None]:
    """A workbook's sheets and its default one, whether or not their tables open. Any other file has none."""
    try:
        if file_format(path) != "workbook":
            return (), None
        sheets = find_sheets(path, scope)
    except SlopewiseError, OSError:
        return (), None
    return sheets.names, sheets.chosen


@contextmanager
def named_refusals(name: str) -> Iterator[None]:
    """Whatever goes wrong in reading a file becomes a refusal that names it."""
    try:
        yield
    except SlopewiseError as error:
        raise error.within(name) from None
    except FileNotFoundError:
        raise SlopewiseError(f"There is no file called {name}.") from None
    except MemoryError:
        raise SlopewiseError(f"{name} does not fit in this machine's memory.") from None
    except (OSError, pa.ArrowException, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, cut short or not a table"
        raise SlopewiseError(f"{name} cannot be read: {cause[0].lower()}{cause[1:]}.") from None


def file_format(path: Path) -> str:
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise SlopewiseError(f"The file is larger than the limit of {size_in_words(MAX_FILE_BYTES)}.")
    with path.open("rb") as file:
        start = file.read(16)
    if not start:
        raise SlopewiseError("The file is empty.")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return "workbook"
    if re.match(rb"PAR1[^\x20-\x7e]", start):
        return "parquet"
    if start.startswith((b"$FL2@", b"$FL3@")):
        return "spss"
    # Before release 13, a Stata file starts with its release, its byte order and a 1.
    if re.match(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", start):
        return "stata"
    if start.startswith((b"\x1f\x8b", b"\xfd7zXZ", b"7z\xbc\xaf", b"\x28\xb5\x2f\xfd")):
        raise SlopewiseError("The file is compressed. Unpack it first.")
    return "text"


def _read(path: Path, options: Options, scope: SheetScope) -> Reading:
    kind = file_format(path)
    if kind == "workbook":
        return read_workbook(path, options, scope)
    if options.get("sheet") is not None:
        raise SlopewiseError("The option sheet is for workbooks, and this file is not one.")
    if kind == "parquet":
        return read_typed(parquet_table(path), options)
    if kind != "text":
        return read_typed(labelled_table(path, kind), options)
    require_memory(4 * path.stat().st_size, "Reading this file")
    notes: list[Note] = []
    grid = read_delimited(as_utf8(path.read_bytes(), options, notes), options)
    frame = frame_from_grid(grid, options, notes, usual_decimal="." if grid.separator in ", " else None)
    return Reading(frame, tuple(notes))
