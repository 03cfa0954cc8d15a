"""Type inference for columns of text. A decimal mark or date order that one column proves serves for the others."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.counting import counted, listed_briefly
from slopewise.errors import Question, Remedy
from slopewise.tables.doubts import Doubt, doubt_of
from slopewise.tables.reading import missing
from slopewise.tables.reading.candidates import FLAGGED, Candidate, parse_candidates
from slopewise.tables.reading.dates import FIRST_SERIAL, LAST_SERIAL, Dates, from_serial
from slopewise.tables.reading.grid import Cells, matches, sample_cells, to_mask
from slopewise.tables.reading.levels import as_category, as_logical, as_text
from slopewise.tables.reading.numbers import LARGEST_EXACT_INTEGER, Numbers
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, grouped_notes, question, quoted, remedy
from slopewise.tables.reading.scales import cell_at, decimal_mark, rescaled, scale_factor

_FEW_LEVELS = 12
_NAMES_A_DATE = re.compile(r"(?i)(?<![a-z])(date|datum|fecha|timestamp)(?![a-z])")
# Sales to date are sales.
_NAMES_AN_AMOUNT = re.compile(
    r"(?i)[a-z][\W_]+(to|till|until|by|per|at|on|since|as[\W_]of|bis|zum|la)[\W_]+(\w+[\W_])?(dat|fecha)"
)


@dataclass
class ColumnConverter:
    """Turns columns of text into arrays, and collects their units, the notes on them and the doubts about them."""

    options: Options
    notes: list[Note]
    # The decimal mark that the file's format suggests, for when no cell proves one.
    usual_decimal: str | None = None
    # In a file that puts its words in quotation marks, the cells of each column that hold a quoted NA.
    quoted_na: Mapping[str, np.ndarray] | None = None
    units: dict[str, str] = field(default_factory=dict)
    read_as: dict[str, str] = field(default_factory=dict)
    doubts: dict[str, Doubt] = field(default_factory=dict)

    def convert(self, texts: dict[str, Cells]) -> dict[str, Any]:
        columns = parse_candidates(texts, self.options)
        parsed = [column.parsed for column in columns]
        decimals = {mark for p in parsed if isinstance(p, Numbers) and p.typos is None for mark in p.proven}
        orders = {dates.best_orders[0] for dates in parsed if isinstance(dates, Dates) and len(dates.best_orders) == 1}
        arrays: dict[str, Any] = {}
        for column in columns:
            try:
                if isinstance(column.parsed, Numbers):
                    arrays[column.name] = self._numbers(column, column.parsed, decimals)
                elif isinstance(column.parsed, Dates):
                    arrays[column.name] = self._dates(column, column.parsed, orders)
                elif column.may_be_logical:
                    arrays[column.name] = as_logical(column.present)
            except Question as deferred:
                arrays[column.name] = self._defer_question(column, deferred)
        typed = [column for column in columns if arrays.get(column.name) is not None]
        for column in typed:
            self._note_missing(column.name, column.marks, in_text=False)
        marks = frozenset(mark for column in typed for mark in column.marks)
        if self.quoted_na and any(column.name in self.quoted_na for column in typed):
            # A quoted "NA" stands among numbers, so in this file it means missing too.
            self.quoted_na = {}
        converted = {
            column.name: self._text(column, marks) if arrays.get(column.name) is None else arrays[column.name]
            for column in columns
        }
        self.notes[:] = grouped_notes(self.notes)
        return converted

    def _defer_question(self, column: Candidate, deferred: Question) -> Any:
        """Keep the column as text, and defer its question until the column is used."""
        self.doubts[column.name] = doubt_of(deferred, "number" if isinstance(column.parsed, Numbers) else "date")
        message = f"{deferred.problem} It stays as written until you choose."
        self.notes.append(Note(message, kind="doubt", answers=deferred.remedies, advice=deferred.advice))
        return as_text(column.present)

    def _numbers(self, column: Candidate, numbers: Numbers, proven_in_file: set[str]) -> Any:
        """The column as an array, or None if it should stay text. `proven_in_file` holds decimal marks."""
        name = column.name
        if column.kind is None and (reason := _why_not_numbers(numbers)):
            self._left_as_text(column, reason, "number")
            return None
        open_ended = _open_ended_years(column, numbers)
        if not self._accepts_unparsed(column, np.isnan(numbers.by_decimal["."]) | open_ended, "number"):
            return None
        decimal = self.options.get("decimal", name) or decimal_mark(column, numbers, proven_in_file, self.usual_decimal)
        values = numbers.by_decimal[decimal]
        if open_ended is not False:
            values = np.where(open_ended, np.nan, values)
        if numbers.typos is not None and decimal not in numbers.proven:
            values = np.where(numbers.typos, np.nan, values)
            self._note_unread(column, numbers.typos, "number")
        values = self._without_missing_codes(column, values)
        scale = self.options.get("scale", name) or scale_factor(column, numbers, values)
        values = rescaled(values, numbers, scale)
        if numbers.ambiguous_cell or len(numbers.proven) == 1:
            self.read_as[f"decimal.{name}"] = decimal if numbers.ambiguous_cell else min(numbers.proven)
        if numbers.measured is not None and scale != "1":
            self.read_as[f"scale.{name}"] = scale
            written, value = cell_at(column, numbers.measured), values[numbers.measured.argmax()]
            message = f"In {name}, {quoted(written)} was read as {value:.15g}, on the scale of the other numbers."
            self.notes.append(Note(message, remedy(f"Read it as {value / float(scale):.12g}", f"scale.{name}", 1)))
        else:
            self._note_format(column, numbers, values, decimal)
            if len(numbers.units) == 1:
                self.units[name] = min(numbers.units)
        values = without_infinities(name, values, self.notes)
        is_named_date = column.kind is None and _names_a_date(name)
        day_numbers = is_named_date and not ((values < FIRST_SERIAL) | (values > LAST_SERIAL)).any()
        if day_numbers:
            message = f"{name} holds a spreadsheet's day numbers, which were read as dates."
            self.notes.append(Note(message, remedy("Read as numbers", f"kind.{name}", "number")))
        if day_numbers or column.kind == "date":
            self.read_as[f"serial.{name}"] = "yes"
            return from_serial(values)
        if numbers.whole and np.fmax.reduce(np.abs(values), initial=0) >= LARGEST_EXACT_INTEGER:
            return self._long_whole_numbers(column, values)
        return _as_integers_if_whole(values, column, numbers)

    def _without_missing_codes(self, column: Candidate, values: np.ndarray) -> np.ndarray:
        """NaN for the user's missing-value codes, matched by value: -99 is also -99.000 and -9.9e1."""
        option = self.options.get("missing", column.name)
        if not option or not (coded := np.isin(values, missing.codes(missing.spellings(option, frozenset())))).any():
            return values
        column.marks[cell_at(column, coded)] = int(coded.sum())
        return np.where(coded, np.nan, values)

    def _long_whole_numbers(self, column: Candidate, values: np.ndarray) -> Any:
        """Integers beyond 2**53 as int64, or None for text. Floats would lose the last digits of an id."""
        if column.kind == "number" or not matches(column.present, r"-?\d+")[~np.isnan(values)].all():
            return values
        try:
            exact = pc.cast(column.present, pa.int64())
        except pa.ArrowInvalid:
            if not matches(column.present, r"-?\d{15,}[1-9]\d*").any():
                return values
            self._left_as_text(column, "has more digits than a number can hold, so it was read as codes", "number")
            return None
        return pd.Int64Dtype().__from_arrow__(exact) if exact.null_count else exact.to_numpy()

    def _note_format(self, column: Candidate, numbers: Numbers, values: np.ndarray, decimal: str) -> None:
        """Note how a formatted number was read, with one example."""
        name, at = column.name, numbers.first_formatted
        if column.flagged:
            message = f"In {name}, the flags after numbers were skipped, as in {quoted(column.flagged)}."
            self.notes.append(Note(message, remedy("Keep them", f"flags.{name}", "keep"), "flags", routine=True))
        if at is None and not (numbers.ambiguous_cell and decimal == ","):
            return
        overrule, other = remedy("Read as text", f"kind.{name}", "text"), "," if decimal == "." else "."
        if numbers.ambiguous_cell:
            at = pc.index(column.present, numbers.ambiguous_cell).as_py()
            overrule = remedy(f"Read it as {numbers.by_decimal[other][at]:.15g}", f"decimal.{name}", other)
        written = column.present[at].as_py()
        if np.isfinite(values[at]) and written != f"{values[at]:.15g}":
            # Notes are grouped by `kind`, so a column whose cells prove no decimal mark gets a kind of its own.
            kind = re.sub(r"[-\d]", "", written) + decimal * bool(numbers.ambiguous_cell and not numbers.proven)
            message = f"In {name}, {quoted(written)} was read as {values[at]:.15g}."
            self.notes.append(Note(message, overrule, f"number {kind}", routine=True))

    def _dates(self, column: Candidate, dates: Dates, proven_in_file: set[str]) -> np.ndarray | None:
        name, order = column.name, self.options.get("dates", column.name)
        labels = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
        if order and order != "ymd" and order not in dates.best_orders and column.kind is None:
            unread = np.isnat(dates.by_order[order]) & ~np.isnat(dates.by_order[dates.best_orders[0]])
            value = column.cells[int(unread.argmax())].as_py()
            raise Question(
                f"In {name}, {quoted(value)} cannot be read with the {labels[order].lower()}.",
                f'It does not fit dates="{order}". Set dates.{name}="{dates.best_orders[0]}".',
                remedies=[remedy(labels[dates.best_orders[0]], f"dates.{name}", dates.best_orders[0])],
            )
        if not self._accepts_unparsed(column, np.isnat(dates.by_order[order or dates.best_orders[0]]), "date"):
            return None
        if order is None and dates.ambiguous_cell and len(proven_in_file.intersection(dates.best_orders)) != 1:
            raise question(
                f"In {name}, every date can be read in more than one order, such as {quoted(dates.ambiguous_cell)}.",
                f"dates.{name}" if proven_in_file else "dates",
                {order: labels[order] for order in dates.best_orders},
            )
        order = order or min(proven_in_file.intersection(dates.best_orders) or dates.best_orders)
        values = dates.by_order[order]
        if dates.ambiguous_cell or len(dates.best_orders) == 1:
            self.read_as[f"dates.{name}"] = order
        if not dates.is_iso and not np.isnat(values).all():
            at = max(0, pc.index(column.cells, dates.ambiguous_cell or "\n").as_py()) or int(np.isnat(values).argmin())
            read = np.datetime_as_string(values[at], "auto").replace("T", " ") + (" UTC" if dates.has_zone else "")
            other = next((other for other in dates.best_orders if other != order), order)
            overrule = (
                remedy(labels[other], f"dates.{name}", other)
                if dates.ambiguous_cell
                else remedy("Read as text", f"kind.{name}", "text")
            )
            message = f"In {name}, {quoted(column.cells[at].as_py())} was read as {read}."
            self.notes.append(Note(message, overrule, routine=True))
        return values

    def _accepts_unparsed(self, column: Candidate, unread: np.ndarray, kind: str) -> bool:
        """Whether to read the column as `kind` although its `unread` cells do not parse.

        Yes if there are none or the user chose the kind, and no if the column looks like text. Otherwise it asks.
        """
        if np.count_nonzero(unread) == column.present.null_count:
            return True
        unread = unread & to_mask(column.present.is_valid())
        if column.kind:
            self._note_unread(column, unread, kind)
            return True
        unparsed, found = column.present.filter(pa.array(unread)), _describe_unread(column, unread, kind)
        n_present, n_distinct = len(column.present) - column.present.null_count, len(pc.unique(unparsed))
        # Levels such as 1, 2 and 3+ repeat, and a column of codes has many distinct non-numbers.
        are_levels = len(unparsed) > n_distinct and len(pc.unique(column.present)) <= _FEW_LEVELS
        if not are_levels and matches(unparsed, FLAGGED).all() and not self.options.keeps("flags", column.name):
            raise question(
                f"{column.name} has letters after some of its numbers, as in {quoted(cell_at(column, unread))}.",
                "flags",
                {"skip": "They are flags: read the numbers"},
                otherwise=column.name,
            )
        if are_levels or 2 * len(unparsed) >= n_present or n_distinct > max(1, n_present // 10):
            self._left_as_text(column, f"has {found}, so it was read as text", kind)
            return False
        raise question(
            f"{column.name} holds {kind}s, but has {found}.",
            f"kind.{column.name}",
            {kind: "Treat such values as missing", "category": "Read the column as a category"},
        )

    def _note_unread(self, column: Candidate, unread: np.ndarray, kind: str) -> None:
        message = f"{column.name} has {_describe_unread(column, unread, kind)}. Such values are missing."
        self.notes.append(Note(message, remedy("Read as a category", f"kind.{column.name}", "category")))

    def _left_as_text(self, column: Candidate, reason: str, kind: str) -> None:
        overrule = remedy(f"Read as {kind}s", f"kind.{column.name}", kind)
        self.notes.append(Note(f"{column.name} {reason}.", overrule, routine=True))

    def _text(self, column: Candidate, among_numbers: frozenset[str]) -> Any:
        name = column.name
        cells = self._text_without_gaps(column, among_numbers) if column.marks or column.flagged else column.present
        if column.kind == "text":
            return as_text(cells)
        merge = self.options.get("levels", name) != "exact"
        return as_category(name, cells, self.notes, merge=merge, force=column.kind == "category")

    def _text_without_gaps(self, column: Candidate, among_numbers: frozenset[str]) -> Cells:
        name, option = column.name, self.options.get("missing", column.name)
        usual = missing.in_text(column.present, among_numbers)
        in_quotes = None
        if "NA" in column.marks and "NA" not in missing.spellings(option, frozenset()):
            if self.quoted_na is not None:
                in_quotes = self.quoted_na.get(name)
            elif "NA" not in among_numbers and missing.are_codes_like_na(column.present):
                usual -= {"NA"}
        cells, found = missing.without_marks(column.cells, missing.spellings(option, usual))
        if in_quotes is not None and "NA" in found:
            cells = pc.if_else(pa.array(in_quotes), "NA", cells)
            found["NA"] -= int(in_quotes.sum())
        if found.get("NA", 0) < column.marks.get("NA", 0) and not option:
            why = "stands among codes like it" if in_quotes is None else "is in quotation marks"
            message = f"In {name}, “NA” {why}, so it was kept as a level."
            self.notes.append(Note(message, remedy("Read as missing", f"missing.{name}", "NA"), why, routine=True))
        found = {mark: count for mark, count in found.items() if count}
        self._note_missing(name, found, in_text=True, routine=bool(option) or found.keys() <= among_numbers)
        return cells

    def _note_missing(self, name: str, marks: dict[str, int], *, in_text: bool, routine: bool = True) -> None:
        if marks:
            spellings = listed_briefly(map(quoted, marks))
            message = f"In {name}, {spellings} ({counted(sum(marks.values()), 'cell')}) means missing."
            changes = {f"read.missing.{name}": "blank"} | ({} if in_text else {f"read.kind.{name}": "category"})
            kind = f"missing {sorted(marks)} {in_text}"
            self.notes.append(Note(message, Remedy("Keep as a level", changes), kind, routine=routine))


def without_infinities(name: str, values: np.ndarray, notes: list[Note]) -> np.ndarray:
    infinite = np.isinf(values)
    if not infinite.any():
        return values
    message = f"{name} has {counted(int(infinite.sum()), 'infinite value')}, which no model can use: read as missing."
    notes.append(Note(message, remedy("Read as text", f"kind.{name}", "text")))
    return np.where(infinite, np.nan, values)


def _describe_unread(column: Candidate, unread: np.ndarray, kind: str) -> str:
    count = counted(int(unread.sum()), "value")
    return f"{count} that cannot be read as a {kind}, such as {quoted(cell_at(column, unread))}"


def _why_not_numbers(numbers: Numbers) -> str | None:
    if numbers.zero_padded and not (numbers.by_decimal["."] < 0).any():
        return "has leading zeros, so it was read as codes"
    return f"mixes {listed_briefly(sorted(numbers.units))}, so it was read as text" if len(numbers.units) > 1 else None


def _names_a_date(name: str) -> bool:
    return bool(_NAMES_A_DATE.search(name)) and not _NAMES_AN_AMOUNT.search(name)


def _open_ended_years(column: Candidate, numbers: Numbers) -> np.ndarray | bool:
    """A mask of cells such as 1935- in a column of years: spans with no end, not numbers with a trailing minus."""
    values = numbers.by_decimal["."]
    if numbers.first_formatted is None or not (values <= -1000).any():
        return False
    sizes = np.abs(values[~np.isnan(values)])
    return bool(((sizes >= 1000) & (sizes < 2200)).mean() > 0.5) and matches(column.present, r"[12]\d{3} ?[-–]")


def _as_integers_if_whole(values: np.ndarray, column: Candidate, numbers: Numbers) -> np.ndarray:
    """As int64, if every value is whole and the sampled cells show no decimals."""
    if not (values == np.rint(values)).all() or np.abs(values).max() >= LARGEST_EXACT_INTEGER:
        return values
    has_decimals = not numbers.whole and matches(sample_cells(column.present), r".*[.,](\d\d?|\d{4,}|000)\D*").any()
    return values if has_decimals else values.astype(np.int64)
