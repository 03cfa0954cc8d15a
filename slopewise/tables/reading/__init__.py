"""One reader for every kind of file, behind the page, `sw.load` and the command line.

A text file or a sheet becomes a `Grid` of strings (`decoding` and `delimited`, or `workbook`). `untyped` then finds its
header and its data rows (`header`, `body`), and `columns` converts each column from what `candidates` parsed.
Parquet, SPSS and Stata files store their types, and go through `typed` instead.
"""

from slopewise.tables.reading.cells import FileCells, read_cells
from slopewise.tables.reading.decoding import ENCODINGS
from slopewise.tables.reading.files import read_file, sheet_names
from slopewise.tables.reading.preview import Preview, preview
from slopewise.tables.reading.result import MAX_FILE_BYTES, Note, Reading
from slopewise.tables.reading.workbook import SheetScope

__all__ = [
    "ENCODINGS",
    "MAX_FILE_BYTES",
    "FileCells",
    "Note",
    "Preview",
    "Reading",
    "SheetScope",
    "preview",
    "read_cells",
    "read_file",
    "sheet_names",
]
