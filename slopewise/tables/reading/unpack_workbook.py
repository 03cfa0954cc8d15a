"""A script that writes the columns of one sheet. See isolated.py; it imports nothing of Slopewise."""

import datetime
import json
import marshal
import math
import re
import sys
import zipfile
from array import array
from itertools import islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, iterparse

from python_calamine import (
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    SheetTypeEnum,
    SheetVisibleEnum,
)

type MergedRange = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last of some merged cells, each as a row and a column."""

HOUR = datetime.timedelta(hours=1)
ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
ODS_DURATION = re.compile(r"(-?)PT(\d+)H(\d+)M([\d.]+)S")


def as_number(cell: Any) -> float:
    if type(cell) in (float, int):
        return float(cell)
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(datetime.date.min, cell) - datetime.datetime.min
    return cell / HOUR if isinstance(cell, datetime.timedelta) else math.nan


def as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(abs(cell.total_seconds())), 60)
        return f"{'-' * (cell.days < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.value if isinstance(cell, CellError) else str(cell)


def with_ods_duration(cell: Any) -> Any:
    """calamine leaves a duration of a day or more as the file spells it."""
    if not (isinstance(cell, str) and (parts := ODS_DURATION.fullmatch(cell))):
        return cell
    length = datetime.timedelta(hours=int(parts[2]), minutes=int(parts[3]), seconds=float(parts[4]))
    return -length if parts[1] else length


def open_sheet(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def is_table(sheet: CalamineSheet) -> bool:
    if sheet.start is None:
        return False
    rows = islice(sheet.iter_rows(), sheet.start[0] + 100)
    return sum(sum(cell != "" for cell in row) > 1 and any(isinstance(c, float | int) for c in row) for row in rows) > 2


def default_sheet(book: CalamineWorkbook, visible: list[str]) -> CalamineSheet:
    """The first that holds a table, or else the largest."""
    seen = []
    for name in visible:
        seen.append(open_sheet(book, name))
        if is_table(seen[-1]):
            return seen[-1]
    return max(seen, key=lambda sheet: sheet.height * sheet.width)


def unpack(source: Path, target: Path, job: str, scope: str, wanted: str | None, **how: Any) -> dict[str, Any]:
    """The `job` "names" lists the sheets unopened, "default" also picks one, and "cells" also writes its cells."""
    with source.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    names = visible if scope == "visible" else [sheet.name for sheet in worksheets]
    candidates = visible if wanted is None else [name for name in names if name == wanted]
    sheet = default_sheet(book, candidates) if candidates and job != "names" else None
    chosen = sheet.name if sheet else next(iter(candidates), None)
    names = [name for name in names if scope != "one" or name == chosen]
    metadata = {"sheets": names, "hidden": [name for name in names if name not in visible], "sheet": chosen}
    return metadata | (write_cells(source, sheet, target, **how) if sheet and job == "cells" else {})


def write_cells(source: Path, sheet: CalamineSheet, target: Path, fill_merged: bool) -> dict[str, Any]:
    """Each column as a list of texts and the bytes of its numbers. Importing Arrow would take longer than this does."""
    rows: list[list[Any]] = sheet.to_python(preserve_errors=True) or [[""]]
    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        ranges, rows = ods_merged_ranges(source, sheet.name), [list(map(with_ods_duration, row)) for row in rows]
    top, left = sheet.start or (0, 0)
    filled = fill_merged_cells(rows, ranges, top, left) if fill_merged else 0
    columns, characters = [], 0
    for cells in zip(*rows, strict=True):
        texts = list(map(as_text, cells))
        characters += sum(map(len, texts))
        # Packed one by one, so that the reader never holds more than a column of Python strings.
        columns.append(marshal.dumps((texts, array("d", map(as_number, cells)).tobytes())))
    target.write_bytes(marshal.dumps(columns))
    return {"top": top, "height": len(rows), "width": len(rows[0]), "characters": characters, "filled": filled}


def fill_merged_cells(rows: list[list[Any]], ranges: list[MergedRange], top: int, left: int) -> int:
    """Copy each merged value into the cells that it covers, and count them."""
    if not ranges:
        return 0
    # A column with nothing of its own is only there to widen its neighbour.
    in_use = [any(cell != "" for cell in cells) for cells in zip(*rows, strict=True)]
    filled = 0
    for (first, start), (last, end) in sorted(ranges):
        first, last, start, end = first - top, last - top, start - left, end - left
        if not (0 <= first < len(rows) and 0 <= start < len(in_use)) or (value := rows[first][start]) == "":
            continue
        if end > start and rows[first].count("") == len(in_use) - 1:
            continue  # A title or a footnote.
        columns = [column for column in range(start, min(end + 1, len(in_use))) if in_use[column]]
        covered = rows[first : last + 1]
        for row in covered:
            for column in columns:
                row[column] = value
        filled += len(covered) * len(columns) - 1
    return filled


def ods_merged_ranges(source: Path, name: str) -> list[MergedRange]:
    """The merged cells of an OpenDocument sheet, which calamine does not report."""
    ranges, row, column, sheet = [], 0, 0, None
    with zipfile.ZipFile(source) as archive, archive.open("content.xml") as content:
        for event, element in iterparse(content, ("start", "end")):
            tag = element.tag.removeprefix(ODS_TABLE)
            if event == "start":
                if tag == "table":
                    sheet, row = element.get(f"{ODS_TABLE}name"), 0
            elif tag == "table" and sheet == name:
                break
            elif tag == "table-row":
                row, column = row + ods_count(element, "rows-repeated"), 0
                element.clear()
            elif tag in ("table-cell", "covered-table-cell"):
                down, across = ods_count(element, "rows-spanned"), ods_count(element, "columns-spanned")
                if sheet == name and down * across > 1:
                    ranges.append(((row, column), (row + down - 1, column + across - 1)))
                column += ods_count(element, "columns-repeated")
    return ranges


def ods_count(element: Element, what: str) -> int:
    return int(element.get(f"{ODS_TABLE}number-{what}", 1))


if __name__ == "__main__":
    source, target, metadata = map(Path, sys.argv[1:])
    metadata.write_text(json.dumps(unpack(source, target, **json.loads(metadata.read_text()))))
