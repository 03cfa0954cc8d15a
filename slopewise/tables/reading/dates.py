"""Dates as people write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, blanked, flags, matches, spread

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
_GAP = r"(?:st|nd|rd|th)?(?:[-/年月]|[.,]{1,2} ?| (?:de |of )?)"
_DATE = (
    rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_PART}{_GAP}{_PART}{_GAP}(?:\d{{4}}|\d\d?))日?"
    r"(?:(?:t|,? +)(?P<clock>\d\d?:\d\d)(?::(?P<second>(?:[0-5]\d|60)(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d:?(?:\d\d)?)?)?$"
)
# pandas is always told the format: left to guess, it swaps the day and the month from one cell to the next.
_IN_ANY_ORDER = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%b %d %y")
_DAY_FORMATS = {
    "dmy": ("%d %m %Y", "%d %m %y", "%d %b %y"),
    "mdy": ("%m %d %Y", "%m %d %y", "%d %b %y"),
    "ymd": ("%y %m %d", "%y %b %d", "%d %m %Y"),
}
_CLOCK_FORMATS = ("%H:%M", "%I:%M%p", "%H:%M%p", "%H:%M%z", "%I:%M%p%z")
_LAST_SHORT_YEAR = 2049
# A spreadsheet's day numbers for 1954 and 2064. Only numbers between them are taken for dates unasked.
FIRST_SERIAL, LAST_SERIAL = 20_000, 60_000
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
    text = {part.name: pc.struct_field(parts, part.name).fill_null("") for part in parts.type}
    days, clock = pc.dictionary_encode(text["day"]), _time_of_day(text)
    spelt = np.array([_in_three_words(day) for day in days.dictionary.to_pylist()], dtype=object)
    settled = _moments(spelt, _IN_ANY_ORDER)
    by_order = {
        order: _moments(spelt, formats, settled)[days.indices.to_numpy()] + clock
        for order, formats in _DAY_FORMATS.items()
    }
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
        zoned=bool(matches(text["zone"], ".+").any()),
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


def _in_three_words(day: str) -> str:
    """1st of März, 2024 as 1 mar 2024."""
    words = re.findall(r"\d+|[a-zà-ÿ]+", day)
    return " ".join(_IN_ENGLISH.get(word, word) for word in words if word.isdigit() or word in _IN_ENGLISH)


def _moments(texts: np.ndarray, formats: Sequence[str], known: np.ndarray | None = None) -> np.ndarray:
    """Each text that is not `known` already, by the first format that fits it."""
    moments = np.full(len(texts), _NOT_A_DATE) if known is None else known.copy()
    for form in formats:
        if (unread := np.isnat(moments) & (texts != "")).any():
            read = pd.to_datetime(texts[unread], format=form, errors="coerce", utc=True).tz_localize(None)
            if "%y" in form and (late := read.year > _LAST_SHORT_YEAR).any():
                read = read.where(~late, read - pd.DateOffset(years=100))
            moments[unread] = read.as_unit("us").to_numpy()
    return moments


def _time_of_day(text: dict[str, pa.Array]) -> np.ndarray:
    """The time since midnight, in UTC. Seconds are added apart, so that pandas has few distinct texts to read."""
    clocks = pc.dictionary_encode(pc.binary_join_element_wise(text["clock"], text["half"], text["zone"], ""))
    written = clocks.dictionary.to_pylist()
    # 24:00 is the end of the day, and +01 is short for +0100.
    spelt = [re.sub(r"^24:|^$", lambda hour: "0:" if hour[0] else "0:00", clock) for clock in written]
    spelt = [re.sub(r"([-+]\d\d):?$", r"\g<1>00", clock) for clock in spelt]
    times = _moments(np.array(spelt, dtype=object), _CLOCK_FORMATS) - np.datetime64("1900-01-01", "us")
    times += np.array([clock.startswith("24:") for clock in written], dtype=int) * np.timedelta64(1, "D")
    seconds = pc.cast(blanked(text["second"], flags(pc.equal(text["second"], ""))), pa.float64()).fill_null(0)
    return times[clocks.indices.to_numpy()] + _duration(seconds.to_numpy())
