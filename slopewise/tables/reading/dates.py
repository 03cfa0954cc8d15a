"""Dates as people write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, matches, sample_cells, to_mask, with_nulls

_MONTHS = (
    "jan january januar janv janvier ene enero",
    "feb february februar févr février febrero",
    "mar march mär märz mrz mars marzo",
    "apr april avr avril abr abril",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juil juillet julio",
    "aug august août ago agosto",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember déc décembre dic diciembre",
)
_IN_ENGLISH = {name: names[:3] for names in _MONTHS for name in names.split()}
_PART = rf"(?:\d{{4}}|\d\d?|{'|'.join(_IN_ENGLISH)})"
_DELIMITER = r"(?:st|nd|rd|th)?(?:[-/年月]|[.,]{1,2} ?| (?:de |of )?)"
_DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?P<day>{_PART}{_DELIMITER}{_PART}{_DELIMITER}(?:\d{{4}}|\d\d?))日?"
    r"(?:(?:t|,? +)(?P<clock>\d\d?:\d\d)(?::(?P<second>(?:[0-5]\d|60)(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d:?(?:\d\d)?)?)?$"
)
# pandas is always told the format: left to guess, it swaps the day and the month from one cell to the next.
_UNAMBIGUOUS_FORMATS = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%b %d %y")
_DAY_FORMATS = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%y %b %d", "%d %m %Y"),
}
_CLOCK_FORMATS = ("%H:%M", "%I:%M%p", "%H:%M%p", "%H:%M%z", "%I:%M%p%z")
_LAST_TWO_DIGIT_YEAR = 2049
# A spreadsheet's day numbers for 1954 and 2064. Only numbers between them are taken for dates unasked.
FIRST_SERIAL, LAST_SERIAL = 20_000, 60_000
_NOT_A_DATE = np.datetime64("NaT", "us")
_SPREADSHEET_DAY_ZERO = np.datetime64("1899-12-30", "us")


@dataclass
class Dates:
    """A column read as dates, with NaT for the rest, once for each order of day, month and year."""

    by_order: dict[str, np.ndarray]
    # The orders that parse the most cells, and an example of a cell on which those orders disagree.
    best_orders: list[str] = field(default_factory=lambda: ["dmy", "mdy"])
    ambiguous_cell: str | None = None
    has_zone: bool = False
    is_iso: bool = False


def looks_like_date(cells: Cells) -> np.ndarray:
    # 1.2.10 is a version number.
    return matches(pc.utf8_lower(cells), _DATE) & ~matches(cells, r"\d\.\d+\.\d\d?|\d+\.\d\.\d\d?|\d+\W\d+\W\d")


def parse_dates(cells: Cells) -> Dates:
    if matches(sample_cells(cells), r"\d{4}-\d\d-\d\d([T ][\d:.]+)?").all():
        try:
            values = pc.cast(cells, pa.timestamp("us")).to_numpy()
            return Dates(dict.fromkeys(("dmy", "mdy", "ymd"), values), is_iso=True)
        except pa.ArrowInvalid:
            pass
    distinct = pc.unique(cells)
    parts = pc.extract_regex(pc.utf8_lower(distinct), _DATE)
    text = {part.name: pc.struct_field(parts, part.name).fill_null("") for part in parts.type}
    days, clock = pc.dictionary_encode(text["day"]), _time_of_day(text)
    normalised = np.array([_normalised_day(day) for day in days.dictionary.to_pylist()], dtype=object)
    unambiguous = _to_datetimes(normalised, _UNAMBIGUOUS_FORMATS)
    by_order = {
        order: _to_datetimes(normalised, formats, unambiguous)[days.indices.to_numpy()] + clock
        for order, formats in _DAY_FORMATS.items()
    }
    read = {order: int((~np.isnat(values)).sum()) for order, values in by_order.items()}
    best = max(read.values())
    # With a short year, it is only 24-01-05 that is often year first.
    usual = ["dmy", "mdy", *(["ymd"] if matches(distinct, r"\d\d-\d\d-\d\d\b.*").any() else [])]
    best_orders = [order for order in usual if read[order] == best] or ["ymd"]
    datetimes = np.array([by_order[order].view(np.int64) for order in best_orders])
    differ = (datetimes != datetimes[0]).any(axis=0)
    positions = pc.index_in(cells, distinct).to_numpy()
    return Dates(
        {order: values[positions] for order, values in by_order.items()},
        best_orders,
        ambiguous_cell=distinct[int(differ.argmax())].as_py() if differ.any() else None,
        has_zone=bool(matches(text["zone"], ".+").any()),
    )


def as_full_dates(cells: Cells) -> Cells:
    """Years, months and 20240131 as whole dates, for a column that the user says holds dates."""
    for partial, whole in (
        (r"^([12]\d{3})(\d\d)(\d\d)$", r"\1-\2-\3"),
        (r"^([12]\d{3})$", r"\1-01-01"),
        (r"^(\d{4})[-/](\d\d?)$", r"\1-\2-01"),
        (r"^(\d\d?)[-/](\d{4})$", r"\2-\1-01"),
        (r"^(\pL+)[- ](\d\d|\d{4})$", r"1 \1 \2"),
    ):
        cells = pc.replace_substring_regex(cells, partial, whole)
    return cells


def from_serial(numbers: np.ndarray) -> np.ndarray:
    """Dates from a spreadsheet's day numbers, or from seconds or milliseconds since 1970."""
    size = np.abs(numbers)
    seconds = np.select([size < 1e6, size < 1e11, size < 1e14], [numbers * 86400, numbers, numbers / 1000], np.nan)
    return np.where(size < 1e6, _SPREADSHEET_DAY_ZERO, np.datetime64(0, "us")) + _duration(np.round(seconds, 3))


def _duration(seconds: np.ndarray) -> np.ndarray:
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def _normalised_day(day: str) -> str:
    """Day, month and year in the written order, with an English month: 1st of März, 2024 becomes 1 mar 2024."""
    words = re.findall(r"\d+|[a-zà-ÿ]+", day)
    return " ".join(_IN_ENGLISH.get(word, word) for word in words if word.isdigit() or word in _IN_ENGLISH)


def _to_datetimes(texts: np.ndarray, formats: Sequence[str], known: np.ndarray | None = None) -> np.ndarray:
    """datetime64 by the first format that fits each text, or NaT. What is `known` is not parsed again."""
    datetimes = np.full(len(texts), _NOT_A_DATE) if known is None else known.copy()
    for form in formats:
        if (unread := np.isnat(datetimes) & (texts != "")).any():
            read = pd.to_datetime(texts[unread], format=form, errors="coerce", utc=True).tz_localize(None)
            if "%y" in form and (late := read.year > _LAST_TWO_DIGIT_YEAR).any():
                read = read.where(~late, read - pd.DateOffset(years=100))
            datetimes[unread] = read.as_unit("us").to_numpy()
    return datetimes


def _time_of_day(text: dict[str, pa.Array]) -> np.ndarray:
    """The time since midnight, in UTC. Seconds are added apart, so that pandas has few distinct texts to read."""
    clocks = pc.dictionary_encode(pc.binary_join_element_wise(text["clock"], text["half"], text["zone"], ""))
    written = clocks.dictionary.to_pylist()
    # 24:00 is the end of the day, and +01 is short for +0100.
    normalised = [re.sub(r"^24:|^$", lambda hour: "0:" if hour[0] else "0:00", clock) for clock in written]
    normalised = [re.sub(r"([-+]\d\d):?$", r"\g<1>00", clock) for clock in normalised]
    times = _to_datetimes(np.array(normalised, dtype=object), _CLOCK_FORMATS) - np.datetime64("1900-01-01", "us")
    times += np.array([clock.startswith("24:") for clock in written], dtype=int) * np.timedelta64(1, "D")
    seconds = pc.cast(with_nulls(text["second"], to_mask(pc.equal(text["second"], ""))), pa.float64()).fill_null(0)
    return times[clocks.indices.to_numpy()] + _duration(seconds.to_numpy())
