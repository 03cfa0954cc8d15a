"""CSV, TSV and their relatives: bytes to a grid of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from slopewise.errors import SlopewiseError
from slopewise.tables.memory import require_memory
from slopewise.tables.reading.grid import Cells, Grid, in_parallel, trimmed
from slopewise.tables.reading.options import SEPARATORS, Options
from slopewise.tables.reading.result import Note, question, quoted, remedy, require_size

_HEAD_BYTES = 1 << 20
_HEAD_ROWS = 200
_CONTROL_CODES = bytes([*range(9), *range(14, 26)])
NOT_A_TABLE = "This is not a kind of file that can be read. Save it as CSV, Excel, Parquet, SPSS or Stata."


def as_utf8(raw: bytes, options: Options, notes: list[Note], legacy: str = "cp1252") -> bytes:
    chosen = options.get("encoding")
    encodings = [chosen] if chosen else ["utf_8", "utf_16", legacy]
    # A table is no prose, so any encoding that fits will do, and the first of them is the likeliest.
    fitting = charset_normalizer.from_bytes(raw, cp_isolation=encodings, threshold=1000, preemptive_behaviour=False)
    text = min(fitting, key=lambda match: match.encoding != "utf_8", default=None)
    if text is None and chosen:
        raise SlopewiseError(f"The file is not {chosen} text. Choose another encoding, or leave the option out.")
    if text is None:
        raise SlopewiseError(f"{NOT_A_TABLE} If it is text, save it as UTF-8 or set the option encoding.")
    if text.encoding == "cp1252" and not chosen:
        overrule = remedy("Read as Central European", "encoding", "cp1250")
        notes.append(Note("The file is not UTF-8, so it was read as Western European Windows text.", overrule))
    utf8 = raw if text.encoding == "utf_8" else str(text).encode()
    head = utf8[:4096]
    if len(head) - len(head.translate(None, _CONTROL_CODES)) > 1 + len(head) // 50:
        raise SlopewiseError(NOT_A_TABLE)
    if re.match(rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml|<!doctype|<html|<table|\{\s*\"|\[\s*[{\[]|\{\\rtf|%PDF)", head):
        raise SlopewiseError(NOT_A_TABLE)
    return utf8.removeprefix(b"\xef\xbb\xbf")


def read_delimited(text: bytes, options: Options, *, verbatim: bool = False) -> Grid:
    head = text[:_HEAD_BYTES].decode(errors="ignore")
    declared = re.match(r'"?sep=([,;|\t])"?[\r\n]', head)
    if declared:
        text, head = text[declared.end() - 1 :], head[declared.end() - 1 :]
    chosen = options.get("separator")
    separator = SEPARATORS[chosen] if chosen else declared[1] if declared else _find_separator(head)
    pairs = options.get("quotes") != "plain"
    if separator == " ":
        text = re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", text)
    elif pairs and f'{separator} "' in head and _rows(head, separator) != _rows(head, separator, spaced=False):
        text = re.sub(re.escape(separator.encode()) + rb' +"', separator.encode() + b'"', text)
    grid = split_cells(text, separator, pairs, verbatim=verbatim)
    if pairs and not options.get("quotes") and b'"' in text and text.count(b"\n") > len(grid) - grid.ends_mid_line:
        _require_closed_quotes(grid)
    return grid


def split_cells(text: bytes, separator: str, pairs: bool = True, *, verbatim: bool = False) -> Grid:
    """Split on the separator. Rows of another length than the usual one are padded or cut, and recorded.

    Cells are trimmed. If `verbatim`, they are not, and a long row adds columns instead of being cut.
    """
    head = _rows(text[:_HEAD_BYTES].decode(errors="ignore"), separator, pairs=pairs)
    width = _usual_width(head)[0]
    # Some programs leave out a row's last cells when they are empty, so the header may be the longest row.
    if head and len(head[0]) > width and any(len(row) == len(head[0]) for row in head[1:]):
        width = len(head[0])
    n_lines = text.count(b"\n") or text.count(b"\r")
    require_size(n_lines - _HEAD_ROWS, width)
    require_memory(2 * len(text) + 16 * n_lines * width, "Reading this file")
    ends_mid_line = not text.endswith((b"\n", b"\r"))
    columns, odd = _parse(text + b"\n" if n_lines == 0 else text, width, separator, pairs)
    order = _order_with(list(odd), len(columns[0])) if odd else None
    if verbatim and (beyond := max(map(len, odd.values()), default=0) - width) > 0:
        require_size(n_lines - _HEAD_ROWS, width + beyond)
        require_memory(16 * n_lines * beyond, "Reading this file")
        columns += [pa.chunked_array([pa.repeat("", len(columns[0]))])] * beyond

    def complete(position: int) -> None:
        cells = columns[position]
        if order is not None:
            extra = pa.array([row[position] if position < len(row) else "" for row in odd.values()], pa.string())
            cells = pa.chunked_array([*cells.chunks, extra]).take(order)
        columns[position] = cells if verbatim else trimmed(cells)

    in_parallel(complete, range(len(columns)))
    uneven = {at: len(row) for at, row in odd.items() if verbatim or len(row) < width or "".join(row[width:]).strip()}
    return Grid(columns, separator, uneven, ends_mid_line, width)


def _parse(text: bytes, width: int, separator: str, pairs: bool) -> tuple[list[Cells], dict[int, list[str]]]:
    """The columns of the rows that have `width` cells, and the other rows by position."""
    odd: dict[int, list[str]] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd[row.number - 1] = next(_split(row.text, separator, pairs, spaced=False), [])
        return "skip"

    def columns(handler: Callable[[pyarrow.csv.InvalidRow], str] | None) -> list[Cells]:
        names = [str(position) for position in range(width)]
        return pyarrow.csv.read_csv(
            pa.BufferReader(text),
            # Rows are only numbered when one thread reads them.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=handler is None, block_size=2 * _HEAD_BYTES),
            pyarrow.csv.ParseOptions(
                delimiter=separator,
                quote_char='"' if pairs else False,
                newlines_in_values=b'"' in text,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        ).columns

    try:
        return columns(None), odd
    except pa.ArrowInvalid:
        return columns(set_aside), odd


def _order_with(positions: list[int], n_even: int) -> np.ndarray:
    """The order that puts rows appended at the end back at their positions."""
    appended = np.arange(len(positions))
    return np.insert(np.arange(n_even), np.array(positions) - appended, n_even + appended)


def _rows(text: str, separator: str, *, pairs: bool = True, spaced: bool = True) -> list[list[str]]:
    return [[cell.strip() for cell in row] for row in islice(_split(text, separator, pairs, spaced), _HEAD_ROWS) if row]


def _split(text: str, separator: str, pairs: bool, spaced: bool) -> Iterator[list[str]]:
    # The csv module refuses a long cell, and only the first rows matter here.
    lines = io.StringIO(text[: csv.field_size_limit()] if '"' in text else text, newline="")
    return csv.reader(
        lines, delimiter=separator, quoting=csv.QUOTE_MINIMAL if pairs else csv.QUOTE_NONE, skipinitialspace=spaced
    )


def _usual_width(rows: list[list[str]]) -> tuple[int, int]:
    """The commonest number of cells in a row that has several, and how many rows have it."""
    widths = Counter(len(row) for row in rows if len(row) > 1 and any(row))
    return max(widths.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def _find_separator(head: str) -> str:
    lines = [line.strip() for line in head.splitlines()[:_HEAD_ROWS] if line.strip()]
    # One column of numbers with commas in them, under a header without any.
    if lines and not re.search("[,;|\t]", lines[0]) and all(re.fullmatch(r"[-\d.,]+", line) for line in lines[1:]):
        return SEPARATORS["none"]
    agreeing = {sign: _usual_width(_rows(head, sign))[1] for sign in "\t;|,"}
    best = max(agreeing, key=agreeing.__getitem__)
    if agreeing[best] >= min(3, len(lines)) or 2 * agreeing[best] > len(lines):
        return best
    spaced = _rows("\n".join(lines), " ")
    if (
        _usual_width(spaced[1:])[1] == len(spaced) - 1 > 0
        and len(spaced[0]) > 1
        and any(re.fullmatch(r"-?[\d.]+", cell) for cell in spaced[1])
    ):
        return " "
    return SEPARATORS["none"]


def _require_closed_quotes(grid: Grid) -> None:
    """A quotation mark that is never closed swallows the rows after it."""
    n_separators = len(grid.columns) - 1
    whole_row = rf"\n([^\n{grid.separator}]*[{grid.separator}]){{{min(n_separators, 50)}}}"
    for cells in grid.columns:
        row = pc.index(pc.match_substring_regex(cells, whole_row), True).as_py()
        if row >= 0:
            raise question(
                f"Row {row + 1} opens a quotation mark at {quoted(cells[row].as_py().splitlines()[0])}, "
                "and what it encloses looks like further rows.",
                "quotes",
                {"plain": "Quotation marks are ordinary characters", "pair": "It is one long cell"},
            )
