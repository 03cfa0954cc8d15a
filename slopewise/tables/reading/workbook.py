"""Excel and OpenDocument workbooks. A sheet's cells go the same way as a text file's."""

from pathlib import Path

from slopewise.counting import counted
from slopewise.errors import Remedy, SlopewiseError
from slopewise.tables.reading.delimited import split_cells
from slopewise.tables.reading.isolated import run_isolated
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, Reading, listed, quoted, remedy
from slopewise.tables.reading.untyped import frame_from_grid

_ADVICE = "If it opens in Excel, delete any stray cells far from the table, or save the sheet as CSV."


def read_workbook(path: Path, options: Options) -> Reading:
    notes: list[Note] = []
    text, sheets, sheet = sheet_text(path, options, notes)
    try:
        frame = frame_from_grid(split_cells(text, ","), options, notes, usual_decimal=None)
    except SlopewiseError as error:
        if not (others := _other_sheets(sheets, sheet)):
            raise
        raise error.within(f"Sheet {quoted(sheet)}", others) from None
    return Reading(frame, tuple(notes), sheets, sheet)


def _other_sheets(sheets: tuple[str, ...], sheet: str | None) -> list[Remedy]:
    return [remedy(f"Read {quoted(name)}", "sheet", name) for name in sheets if name != sheet]


def sheet_text(
    path: Path, options: Options, notes: list[Note], padding: str = "0"
) -> tuple[bytes, tuple[str, ...], str]:
    """One sheet as CSV, all the sheets' names, and its own. `padding` follows a number that has three decimals."""
    wanted = options.get("sheet")
    request = {"wanted": wanted, "fill_merged": options.get("merged") != "blank", "padding": padding}
    text, facts = run_isolated("unpack_workbook.py", path, request, _ADVICE)
    sheets, sheet = tuple(facts["sheets"]), facts["sheet"]
    others = _other_sheets(sheets, sheet)
    if sheet is None:
        raise SlopewiseError(
            f"There is no sheet called {quoted(wanted or '')}. The sheets are {listed(map(quoted, sheets), 12)}.",
            remedies=others,
        )
    if others and wanted is None:
        notes.append(Note(f"Of {len(sheets)} sheets, {quoted(sheet)} was read.", others[0]))
    if facts["filled"]:
        message = f"Merged labels were copied down into {counted(facts['filled'], 'cell')}."
        notes.append(Note(message, remedy("Leave them blank", "merged", "blank")))
    return text or b"\n", sheets, sheet
