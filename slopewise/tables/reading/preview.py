"""A file's first rows as they are written, to show beside a question about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from slopewise.tables.reading.decoding import candidate_encodings
from slopewise.tables.reading.delimited import HEAD_BYTES, read_delimited
from slopewise.tables.reading.files import file_format, named_refusals
from slopewise.tables.reading.grid import Grid
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.workbook import SheetScope, open_sheet

_LONGEST_CELL = 200
_LAYOUT_OPTIONS = ("sheet", "merged", "encoding", "separator", "quotes")


@dataclass(frozen=True)
class Preview:
    """Blank rows are kept, so `rows[i]` is the row that the option `header=i+1` names."""

    rows: tuple[tuple[str, ...], ...] = ()
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    encoding: str | None = None
    has_header_option: bool = True


def preview(
    path: Path,
    options: Mapping[str, str] = {},
    most_rows: int = 12,
    most_columns: int = 12,
    *,
    scope: SheetScope = "all",
) -> Preview:
    """Asks no question. It refuses only what it cannot open: a damaged file, a sheet out of scope, a wrong option."""

    def corner(grid: Grid) -> tuple[tuple[str, ...], ...]:
        rows = Grid(grid.columns[:most_columns], grid.separator).rows(range(min(len(grid), most_rows)))
        return tuple(tuple(cell.strip()[:_LONGEST_CELL] for cell in row) for row in rows)

    about_layout = {key: options[key] for key in _LAYOUT_OPTIONS if key in options}
    path, checked = Path(path), Options({"quotes": "pair"} | about_layout)
    with named_refusals("The file"):
        match file_format(path):
            case "text":
                text, encoding = _start_of(path, checked.get("encoding"))
                return Preview(corner(read_delimited(text, checked, verbatim=True)), encoding=encoding)
            case "workbook":
                sheet, sheets = open_sheet(path, checked, scope, [])
                return Preview(corner(sheet.grid(verbatim=True)), sheets.names, sheets.chosen)
            case _:
                return Preview(has_header_option=False)


def _start_of(path: Path, encoding: str | None) -> tuple[bytes, str]:
    """The first lines as UTF-8, and the encoding that they were read in."""
    with path.open("rb") as file:
        raw = file.read(HEAD_BYTES)
        # Finish the line, so as not to cut a character in two. UTF-16 is whole after any even number of bytes.
        raw += b"" if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else file.readline(HEAD_BYTES)
    if encoding is None:
        found = [match.encoding for match in candidate_encodings(raw, ["utf_8", "utf_16", "cp1252"])]
        encoding = [*found, "utf_8"][0].replace("_", "-")
    return raw.decode(encoding, "replace").removeprefix("\ufeff").encode(errors="replace"), encoding
