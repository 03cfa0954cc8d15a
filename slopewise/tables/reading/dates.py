"""Dates as people write them."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, flags, matches, spread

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
_MONTH_NUMBERS = {name: number for number, names in enumerate(_MONTHS, 1) for name in names.split()}
_PART = rf"\d{{4}}|\d\d?|{'|'.join(_MONTH_NUMBERS)}"
_GAP = r"(?:st|nd|rd|th)?(?:[-/年月]|[.,]{1,2} ?| (?:de |of )?)"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<a>{_PART}){_GAP}(?P<b>{_PART}){_GAP}(?P<c>\d{{4}}|\d\d?)日?"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?:(?P<east>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?)?$"
)
_NOT_A_DATE = np.datetime64("NaT", "us")
_SPREADSHEET_DAY_ZERO = np.datetime64("1899-12-30", "us")


@dataclass
class Dates:
    """A column read as dates, with NaT for the rest, once for each order of day, month and year."""

    by_order: dict[str, np.ndarray]
    # The orders that read the most cells, and a cell whose value hangs on which of them it is.
    fitting: list[str] = field(default_factory=lambda: ["dmy", "mdy"])
    doubtful: str | None = None
    zoned: bool = False
    plain: bool = False


def looks_like_date(cells: Cells) -> np.ndarray:
    # 1.2.10 is a version number.
    return matches(pc.utf8_lower(cells), _DATE) & ~matches(cells, r"\d\.\d+\.\d\d?|\d+\.\d\.\d\d?|\d+\W\d+\W\d")


def parse_dates(cells: Cells) -> Dates:
    if matches(spread(cells), r"\d{4}-\d\d-\d\d([T ][\d:.]+)?").all():
        try:
            values = pc.cast(cells, pa.timestamp("us")).to_numpy()
            return Dates(dict.fromkeys(("dmy", "mdy", "ymd"), values), plain=True)
        except pa.ArrowInvalid:
            pass
    distinct = pc.unique(cells)
    parts = pc.extract_regex(pc.utf8_lower(distinct), _DATE)
    text = {part.name: pc.struct_field(parts, part.name) for part in parts.type}
    a, b, c = (_numbers(text[part]) for part in "abc")
    year_first, named_first, named_second = matches(text["a"], r"\d{4}"), *(matches(text[p], r"\pL+") for p in "ab")
    short_year = matches(text["c"], r"\d\d?")
    clock = _time_of_day(text)
    by_order = {}
    for order in ("dmy", "mdy", "ymd"):
        ymd = year_first | ((order == "ymd") & short_year & ~named_first)
        mdy = ~ymd & (named_first | ((order == "mdy") & ~named_second))
        year = np.where(ymd, a, c)
        # A two-digit year is taken to lie between 1950 and 2049.
        year = np.where(short_year & ~year_first, year + np.where(year < 50, 2000, 1900), year)
        by_order[order] = _calendar(year, np.where(mdy, a, b), np.select([ymd, mdy], [c, b], a)) + clock
    read = {order: int((~np.isnat(values)).sum()) for order, values in by_order.items()}
    best = max(read.values())
    # With a short year, it is only 24-01-05 that is often year first.
    usual = ["dmy", "mdy", *(["ymd"] if matches(distinct, r"\d\d-\d\d-\d\d\b.*").any() else [])]
    fitting = [order for order in usual if read[order] == best] or ["ymd"]
    moments = np.array([by_order[order].view(np.int64) for order in fitting])
    differ = (moments != moments[0]).any(axis=0)
    positions = pc.index_in(cells, distinct).to_numpy()
    return Dates(
        {order: values[positions] for order, values in by_order.items()},
        fitting,
        doubtful=distinct[int(differ.argmax())].as_py() if differ.any() else None,
        zoned=bool(matches(text["east"], ".").any()),
    )


def completed(cells: Cells) -> Cells:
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


def _numbers(part: pa.Array) -> np.ndarray:
    """Digits or a month's name as a number, and 0 for a part that is not there."""
    encoded = pc.dictionary_encode(part.fill_null(""))
    values = [_MONTH_NUMBERS.get(word) or float(word or 0) for word in encoded.dictionary.to_pylist()]
    return np.array(values, dtype=float)[encoded.indices.to_numpy()]


def _time_of_day(text: dict[str, pa.Array]) -> np.ndarray:
    hour, minute, second = (_numbers(text[part]) for part in ("hour", "minute", "second"))
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = np.where(matches(text["half"], ".m"), hour % 12 + 12 * flags(pc.equal(text["half"], "pm")), hour)
    zone = 3600 * _numbers(text["zone_hour"]) + 60 * _numbers(text["zone_minute"])
    seconds = 3600 * hour + 60 * minute + second + np.where(flags(pc.equal(text["east"], "-")), zone, -zone)
    return _duration(np.where(valid, seconds, np.nan))


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = (12 * (year - 1970) + month - 1).astype(np.int64).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype(np.int64).astype("timedelta64[D]")
    valid = (year >= 1) & (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    return np.where(valid, days.astype("datetime64[us]"), _NOT_A_DATE)
