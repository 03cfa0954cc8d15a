"""Excel and OpenDocument workbooks. A table is found in a sheet as it is in a text file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from slopewise.counting import counted, listed_briefly
from slopewise.errors import Remedy, SlopewiseError
from slopewise.tables.reading.isolated import run_isolated
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, Reading, quoted, remedy
from slopewise.tables.reading.sheet import Sheet
from slopewise.tables.reading.untyped import frame_from_grid

type SheetScope = Literal["all", "visible", "one"]
"""The sheets that may be opened: all, those not hidden, or only the chosen one (or else the default one)."""

_ADVICE = "If it opens in Excel, delete any stray cells far from the table, or save the sheet as CSV."


@dataclass(frozen=True)
class Sheets:
    """The sheets in scope, those of them that are hidden, and the one to read."""

    names: tuple[str, ...]
    hidden: tuple[str, ...]
    chosen: str | None

    def others(self) -> list[Remedy]:
        visible_first = sorted(self.names, key=self.hidden.__contains__)
        return [remedy(f"Read {quoted(name)}", "sheet", name) for name in visible_first if name != self.chosen]


def read_workbook(path: Path, options: Options, scope: SheetScope) -> Reading:
    notes: list[Note] = []
    sheet, sheets = open_sheet(path, options, scope, notes)
    try:
        frame = frame_from_grid(sheet.grid(), options, notes, usual_decimal=None, stored=sheet.numbers)
    except SlopewiseError as error:
        if not (others := sheets.others()):
            raise
        raise error.within(f"Sheet {quoted(sheets.chosen or '')}", others) from None
    return Reading(frame, tuple(notes), sheets.names, sheets.chosen, hidden=sheets.hidden)


def find_sheets(path: Path, scope: SheetScope) -> Sheets:
    try:
        return _unpacked(path, job="default", scope=scope, wanted=None)[1]
    except SlopewiseError:
        # One sheet that cannot be unpacked does not hide the others.
        return _unpacked(path, job="names", scope=scope, wanted=None)[1]


def open_sheet(path: Path, options: Options, scope: SheetScope, notes: list[Note]) -> tuple[Sheet, Sheets]:
    wanted, fill = options.get("sheet"), options.get("merged") != "blank"
    packed, sheets, metadata = _unpacked(path, job="cells", scope=scope, wanted=wanted, fill_merged=fill)
    others = sheets.others()
    if sheets.chosen is None:
        problem = "No sheet is visible." if wanted is None else f"There is no sheet called {quoted(wanted)}."
        choice = f" The sheets are {listed_briefly(map(quoted, sheets.names), 11)}." if others else ""
        raise SlopewiseError(problem + choice, remedies=others)
    if others and wanted is None:
        notes.append(Note(f"Of {len(sheets.names)} sheets, {quoted(sheets.chosen)} was read.", others[0]))
    if metadata["filled"]:
        message = f"The values of merged cells were copied into {counted(metadata['filled'], 'cell')}."
        notes.append(Note(message, remedy("Leave them blank", "merged", "blank")))
    return Sheet.of(packed, metadata), sheets


def _unpacked(path: Path, **request: Any) -> tuple[bytes, Sheets, dict[str, Any]]:
    cells, metadata = run_isolated("unpack_workbook.py", path, request, _ADVICE)
    return cells, Sheets(tuple(metadata["sheets"]), tuple(metadata["hidden"]), metadata["sheet"]), metadata
