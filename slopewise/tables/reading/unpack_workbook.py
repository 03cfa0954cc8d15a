"""A script that writes one sheet of a workbook as CSV. See isolated.py; it imports nothing of Slopewise."""

import csv
import datetime
import json
import sys
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)


def as_text(cell: Any, padding: str) -> str:
    if isinstance(cell, float):
        text = repr(cell).removesuffix(".0")
        # A true number is never in doubt, as the text 1.234 would be.
        return text + padding if text[-4:-3] == "." and "e" not in text else text
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)


def is_table(sheet: CalamineSheet) -> bool:
    if sheet.start is None:
        return False
    rows = islice(sheet.iter_rows(), sheet.start[0] + 100)
    return sum(sum(cell != "" for cell in row) > 1 and any(isinstance(c, float | int) for c in row) for row in rows) > 2


def unpack(source: Path, target: Path, wanted: str | None, fill_merged: bool, padding: str) -> dict[str, Any]:
    with source.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if wanted is not None and wanted not in names:
        return {"sheets": names, "sheet": None}
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    seen = []
    for name in [wanted] if wanted is not None else visible or names:
        seen.append(book.get_sheet_by_name(name, load_merged_cells=True))
        if is_table(seen[-1]):
            seen = seen[-1:]
            break
    sheet = max(seen, key=lambda sheet: sheet.height * sheet.width)
    top, left = sheet.start or (0, 0)
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True)
    filled = 0
    for (first, column), (last, last_column) in merged_ranges(sheet) if fill_merged else []:
        # A label merged down beside its group's rows stands for each of them. A merged number would count twice.
        inside = 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0])
        label = rows[first - top][column - left] if inside and column == last_column else ""
        below = rows[first - top + 1 : last - top + 1]
        if label != "" and not isinstance(label, float | int):
            for row in below:
                row[column - left] = label
            filled += len(below)
    with target.open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write("\n" * top)
        csv.writer(file).writerows(
            [as_text(cell, padding) for cell in row] if row.count("") < len(row) else [] for row in rows
        )
    return {"sheets": names, "sheet": sheet.name, "filled": filled}


def merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


if __name__ == "__main__":
    source, target, facts = map(Path, sys.argv[1:])
    facts.write_text(json.dumps(unpack(source, target, **json.loads(facts.read_text()))))
