"""Giving each column of text its kind. A column is judged whole, and what one column proves settles the others."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.counting import counted
from slopewise.errors import Remedy, SlopewiseError
from slopewise.tables.reading import missing
from slopewise.tables.reading.dates import Dates, completed, from_serial, looks_like_date, parse_dates
from slopewise.tables.reading.grid import Cells, flags, in_parallel, matches, spread
from slopewise.tables.reading.levels import as_category, as_logical, as_text
from slopewise.tables.reading.numbers import Numbers, parse_numbers
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, gathered, listed, question, quoted, remedy

_FEW_LEVELS = 12
_NAMES_A_DATE = re.compile(r"(?i)(?<![a-z])(date|datum|fecha|timestamp)(?![a-z])")


@dataclass
class _Column:
    name: str
    kind: str | None
    cells: Cells
    present: Cells
    marks: dict[str, int]
    parsed: Numbers | Dates | None


@dataclass
class Typist:
    """Turns columns of text into arrays, and collects their units and the notes on them."""

    options: Options
    notes: list[Note]
    # The decimal mark that the file's format suggests, for when no cell proves one.
    usual_decimal: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    read_as: dict[str, str] = field(default_factory=dict)

    def convert(self, texts: dict[str, Cells]) -> dict[str, Any]:
        columns = in_parallel(self._parse, texts.keys(), texts.values())
        parsed = [column.parsed for column in columns]
        decimals = {mark for numbers in parsed if isinstance(numbers, Numbers) for mark in numbers.proven}
        orders = {dates.fitting[0] for dates in parsed if isinstance(dates, Dates) and len(dates.fitting) == 1}
        arrays: dict[str, Any] = {}
        for column in columns:
            if isinstance(column.parsed, Numbers):
                arrays[column.name] = self._numbers(column, column.parsed, decimals)
            elif isinstance(column.parsed, Dates):
                arrays[column.name] = self._dates(column, column.parsed, orders)
            elif column.kind is None and column.present.null_count < len(column.present):
                arrays[column.name] = as_logical(column.present)
        marks: set[str] = set()
        for column in columns:
            if arrays.get(column.name) is not None:
                self._note_missing(column.name, column.marks, remedy_kind=True)
                marks.update(column.marks)
        in_text = missing.ALWAYS | (marks - missing.WORDS)
        converted = {
            column.name: self._text(column, in_text) if arrays.get(column.name) is None else arrays[column.name]
            for column in columns
        }
        self.notes[:] = gathered(self.notes)
        return converted

    def _parse(self, name: str, cells: Cells) -> _Column:
        kind = self.options.get("kind", name)
        marks = missing.spellings(self.options.get("missing", name), missing.AMONG_NUMBERS)
        present, found = missing.without(cells, marks)
        sample = spread(present)
        parsed: Numbers | Dates | None = None
        if kind == "date":
            serial = matches(sample, r"\d{5}([.,]\d+)?|\d{9,14}(\.\d+)?").all()
            parsed = parse_numbers(present) if serial else parse_dates(completed(present))
        elif kind == "number":
            parsed = parse_numbers(present)
        elif kind is None and len(sample):
            if np.isnan(parse_numbers(sample).by_decimal["."]).mean() <= 0.5:
                parsed = parse_numbers(present)
            elif looks_like_date(sample).mean() >= 0.5:
                parsed = parse_dates(present)
        return _Column(name, kind, cells, present, found, parsed)

    def _numbers(self, column: _Column, numbers: Numbers, proven_in_file: set[str]) -> np.ndarray | None:
        name, sample = column.name, spread(column.present)
        if column.kind is None and matches(sample, r"0\d{2,}").any() and matches(sample, r"\d+").all():
            self._left_as_text(column, "has leading zeros, so it was read as codes", "number")
            return None
        if column.kind is None and len(numbers.units) > 1:
            self._left_as_text(column, f"mixes {listed(sorted(numbers.units))}, so it was read as text", "number")
            return None
        if not self._accepts_strays(column, np.isnan(numbers.by_decimal["."]), "number"):
            return None
        decimal = self._decimal(column, numbers, proven_in_file)
        values = numbers.by_decimal[decimal]
        if numbers.doubtful or len(numbers.proven) == 1:
            self.read_as[f"decimal.{name}"] = decimal if numbers.doubtful else min(numbers.proven)
        if len(numbers.units) == 1:
            self.units[name] = min(numbers.units)
        if not numbers.plain or (numbers.doubtful and decimal == ","):
            at = int((~matches(column.present, r"-?\d+(\.\d\d?)?") & np.isfinite(values)).argmax())
            written, other = column.cells[at].as_py(), "," if decimal == "." else "."
            overrule = remedy("Read as text", f"kind.{name}", "text")
            if numbers.doubtful:
                at, written = pc.index(column.cells, numbers.doubtful).as_py(), numbers.doubtful
                overrule = remedy(f"Read it as {numbers.by_decimal[other][at]:.15g}", f"decimal.{name}", other)
            if np.isfinite(values[at]) and written != f"{values[at]:.15g}":
                # A column whose own cells leave the decimal mark open is not gathered with those that settle it.
                kind = re.sub(r"[-\d]", "", written) + decimal * bool(numbers.doubtful and not numbers.proven)
                message = f"In {name}, {quoted(written)} was read as {values[at]:.15g}."
                self.notes.append(Note(message, overrule, f"number {kind}"))
        values = finite(name, values, self.notes)
        day_numbers = column.kind is None and _NAMES_A_DATE.search(name) and not ((values < 2e4) | (values > 6e4)).any()
        if day_numbers:
            message = f"{name} holds a spreadsheet's day numbers, which were read as dates."
            self.notes.append(Note(message, remedy("Read as numbers", f"kind.{name}", "number")))
        if day_numbers or column.kind == "date":
            self.read_as[f"serial.{name}"] = "yes"
            return from_serial(values)
        return _whole_if_written_so(values, column.present, sample)

    def _decimal(self, column: _Column, numbers: Numbers, proven_in_file: set[str]) -> str:
        chosen = self.options.get("decimal", column.name)
        if chosen or numbers.doubtful is None:
            return chosen or "."
        proven = numbers.proven or proven_in_file
        if len(proven) == 1:
            return min(proven)
        # A program that writes 1.190 for a fraction does not write 523 without decimals.
        grouped = matches(column.present, r"-?\d+").any() and matches(column.present, r"-?\d+\.\d\d0").any()
        if self.usual_decimal and not proven and not grouped:
            return self.usual_decimal
        at = pc.index(column.present, numbers.doubtful).as_py()
        point, comma = (f"{numbers.by_decimal[mark][at]:.15g}" for mark in ".,")
        raise question(
            f"In {column.name}, {quoted(numbers.doubtful)} could be {point} or {comma}.",
            f"decimal.{column.name}" if proven else "decimal",
            {".": f"Decimal point: {point}", ",": f"Decimal comma: {comma}"},
        )

    def _dates(self, column: _Column, dates: Dates, proven_in_file: set[str]) -> np.ndarray | None:
        name, order = column.name, self.options.get("dates", column.name)
        labels = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
        if order and order != "ymd" and order not in dates.fitting and column.kind is None:
            unread = np.isnat(dates.by_order[order]) & ~np.isnat(dates.by_order[dates.fitting[0]])
            value = column.cells[int(unread.argmax())].as_py()
            raise SlopewiseError(
                f'In {name}, {quoted(value)} does not fit dates="{order}". Set dates.{name}="{dates.fitting[0]}".',
                remedies=[remedy(labels[dates.fitting[0]], f"dates.{name}", dates.fitting[0])],
            )
        if not self._accepts_strays(column, np.isnat(dates.by_order[order or dates.fitting[0]]), "date"):
            return None
        if order is None and dates.doubtful and len(proven_in_file.intersection(dates.fitting)) != 1:
            raise question(
                f"In {name}, every date can be read in more than one order, such as {quoted(dates.doubtful)}.",
                f"dates.{name}" if proven_in_file else "dates",
                {order: labels[order] for order in dates.fitting},
            )
        order = order or min(proven_in_file.intersection(dates.fitting) or dates.fitting)
        values = dates.by_order[order]
        if dates.doubtful or len(dates.fitting) == 1:
            self.read_as[f"dates.{name}"] = order
        if not dates.plain and not np.isnat(values).all():
            at = max(0, pc.index(column.cells, dates.doubtful or "\n").as_py()) or int(np.isnat(values).argmin())
            read = np.datetime_as_string(values[at], "auto").replace("T", " ") + (" UTC" if dates.zoned else "")
            other = next((other for other in dates.fitting if other != order), order)
            overrule = (
                remedy(labels[other], f"dates.{name}", other)
                if dates.doubtful
                else remedy("Read as text", f"kind.{name}", "text")
            )
            self.notes.append(Note(f"In {name}, {quoted(column.cells[at].as_py())} was read as {read}.", overrule))
        return values

    def _accepts_strays(self, column: _Column, unread: np.ndarray, kind: str) -> bool:
        """Whether the column is of this kind although some cells are not. Only the user may make those missing."""
        if unread.sum() == column.present.null_count:
            return True
        strays = column.present.filter(pa.array(unread & flags(column.present.is_valid())))
        found = f"{counted(len(strays), 'value')} that cannot be read as a {kind}, such as {quoted(strays[0].as_py())}"
        if column.kind:
            message = f"{column.name} has {found}. Such values are missing."
            self.notes.append(Note(message, remedy("Read as a category", f"kind.{column.name}", "category")))
            return True
        n_present, n_kinds = len(column.present) - column.present.null_count, len(pc.unique(strays))
        # Levels such as 1, 2 and 3+ repeat, and a column of codes has many kinds of non-number.
        levels = len(pc.unique(column.present)) <= _FEW_LEVELS and len(strays) > n_kinds
        if levels or 2 * len(strays) >= n_present or n_kinds > max(1, n_present // 10):
            self._left_as_text(column, f"has {found}, so it was read as text", kind)
            return False
        raise question(
            f"{column.name} holds {kind}s, but has {found}.",
            f"kind.{column.name}",
            {kind: "Treat such values as missing", "category": "Read the column as a category"},
        )

    def _left_as_text(self, column: _Column, reason: str, kind: str) -> None:
        self.notes.append(Note(f"{column.name} {reason}.", remedy(f"Read as {kind}s", f"kind.{column.name}", kind)))

    def _text(self, column: _Column, usual_marks: frozenset[str]) -> Any:
        name = column.name
        cells, found = missing.without(column.cells, missing.spellings(self.options.get("missing", name), usual_marks))
        self._note_missing(name, found, remedy_kind=False)
        if column.kind == "text":
            return as_text(cells)
        merge = self.options.get("levels", name) != "exact"
        return as_category(name, cells, self.notes, merge=merge, insist=column.kind == "category")

    def _note_missing(self, name: str, marks: dict[str, int], *, remedy_kind: bool) -> None:
        if marks:
            message = f"In {name}, {listed(map(quoted, marks))} ({counted(sum(marks.values()), 'cell')}) means missing."
            changes = {f"read.missing.{name}": "blank"} | ({f"read.kind.{name}": "category"} if remedy_kind else {})
            self.notes.append(
                Note(message, Remedy("Keep as a level", changes), f"missing {sorted(marks)} {remedy_kind}")
            )


def finite(name: str, values: np.ndarray, notes: list[Note]) -> np.ndarray:
    infinite = np.isinf(values)
    if not infinite.any():
        return values
    message = f"{name} has {counted(int(infinite.sum()), 'infinite value')}, which no model can use: read as missing."
    notes.append(Note(message, remedy("Read as text", f"kind.{name}", "text")))
    return np.where(infinite, np.nan, values)


def _whole_if_written_so(values: np.ndarray, cells: Cells, sample: Cells) -> np.ndarray:
    if matches(sample, r".*[.,](\d\d?|\d{4,}|000)\D*").any() or not (values == np.rint(values)).all():
        return values
    if np.abs(values).max() < 2**53:
        return values.astype(np.int64)
    try:
        return pc.cast(cells, pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return values
