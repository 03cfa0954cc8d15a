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


def default_sheet(book: CalamineWorkbook, visible: list[str]) -> CalamineSheet:
    """The first that holds a table, or else the largest."""
    seen = []
    for name in visible:
        seen.append(book.get_sheet_by_name(name, load_merged_cells=True))
        if is_table(seen[-1]):
            return seen[-1]
    return max(seen, key=lambda sheet: sheet.height * sheet.width)


def unpack(source: Path, target: Path, job: str, reach: str, wanted: str | None, **how: Any) -> dict[str, Any]:
    """The job is to find the sheets' "names", which opens none of them, the "default" one too, or its "cells" too."""
    with source.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    names = visible if reach == "visible" else [sheet.name for sheet in worksheets]
    candidates = visible if wanted is None else [name for name in names if name == wanted]
    sheet = default_sheet(book, candidates) if candidates and job != "names" else None
    chosen = sheet.name if sheet else next(iter(candidates), None)
    names = [name for name in names if reach != "one" or name == chosen]
    facts = {"sheets": names, "hidden": [name for name in names if name not in visible], "sheet": chosen}
    return facts | (write_cells(sheet, target, **how) if sheet and job == "cells" else {})


def write_cells(sheet: CalamineSheet, target: Path, fill_merged: bool, padding: str) -> dict[str, Any]:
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
    return {"filled": filled}


def merged_ranges(sheet: CalamineSheet) -> list[tuple[tuple[int, int], tuple[int, int]]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []


if __name__ == "__main__":
    source, target, facts = map(Path, sys.argv[1:])
    facts.write_text(json.dumps(unpack(source, target, **json.loads(facts.read_text()))))
