"""CSV, TSV and their relatives: UTF-8 to a grid of text. Arrow does all the splitting into rows and cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from slopewise.tables.memory import require_memory
from slopewise.tables.reading.grid import Cells, Grid, in_parallel, matches, sample_cells, to_mask, trimmed
from slopewise.tables.reading.options import SEPARATORS, Options
from slopewise.tables.reading.result import question, quoted, require_size

HEAD_BYTES = 1 << 20
_HEAD_ROWS = 200
_LARGEST_BLOCK = 1 << 30
_TO_CLOSING_QUOTE = re.compile(rb'(?:[^"]++|"")*+"[^\r\n]*')
_QUOTED_NA_SENTINEL = "\ue001"
_NUMBER = r"[-+]?[\d.,]+"

type _OnRaggedRow = Callable[[pyarrow.csv.InvalidRow], str]


def read_delimited(text: bytes, options: Options, *, verbatim: bool = False) -> Grid:
    if declared := re.match(rb'"?sep=([,;|\t])"?[\r\n]', text):
        text = text[declared.end() - 1 :]
    head, chosen, quoting = _head(text), options.get("separator"), options.get("quotes") != "plain"
    separator = SEPARATORS[chosen] if chosen else declared[1].decode() if declared else _find_separator(head)
    sign = separator.encode()
    if separator == " ":
        text = _single_spaced(text)
    elif quoting and sign + b' "' in head and _has_spaces_before_quotes(head, separator):
        text = re.sub(re.escape(sign) + rb' +"(?!"\w)', sign + b'"', text)
    grid = split_cells(text, separator, quoting, verbatim=verbatim)
    if not options.get("quotes") and b'"' in text and _count_lines(text) > len(grid) - grid.ends_mid_line:
        _require_no_swallowed_rows(grid, is_unpaired=text.count(b'"') % 2 == 1)
    if quoting and not verbatim and b'"' in text:
        grid.quoted_na = _quoted_na(text, head, separator)
    return grid


def _quoted_na(text: bytes, head: bytes, separator: str) -> dict[int, np.ndarray] | None:
    """By column, a mask of the cells that hold a quoted "NA". None if the file does not quote its words.

    R writes the level as "NA" and a missing value as NA. Arrow drops the quotes, so the file is split again.
    """
    if b'"NA"' not in text:
        return {} if re.search(rb'(?<!")"[A-Za-z]+"(?!")', head.partition(b"\n")[2]) else None
    columns = split_cells(text.replace(b'"NA"', f'"{_QUOTED_NA_SENTINEL}"'.encode()), separator).columns
    return {
        at: found for at, cells in enumerate(columns) if (found := to_mask(pc.equal(cells, _QUOTED_NA_SENTINEL))).any()
    }


def split_cells(text: bytes, separator: str, quoting: bool = True, *, verbatim: bool = False) -> Grid:
    """Split on the separator. Ragged rows are padded or cut to the usual width, and recorded.

    Cells are trimmed. If `verbatim`, they are not, and a long row adds columns instead of being cut.
    With `quoting`, quotation marks enclose cells. Without, they are ordinary characters.
    """
    widths = _widths(_head(text), separator, quoting)
    width = _usual_width(widths)[0]
    # Some programs leave out a row's last cells when they are empty, so the header may be the longest row.
    if widths and widths[0] > width and widths[0] in widths[1:]:
        width = widths[0]
    n_lines = _count_lines(text)
    require_size(n_lines - _HEAD_ROWS, width)
    # A quoted cell may hold many lines, but every cell takes a byte of the file.
    require_memory(2 * len(text) + 16 * min(n_lines * width, len(text) + n_lines), "Reading this file")
    columns, ragged = _parse(text, width, separator, quoting)
    uneven: dict[int, int] = {}
    if ragged:
        n_columns = max(width, *ragged) if verbatim else width
        require_size(0, max(ragged))
        require_memory(16 * n_columns * (len(columns[0]) + sum(map(len, ragged.values()))), "Reading this file")
        columns, uneven = _with_ragged_rows(columns, ragged, n_columns, separator, quoting)
    if not verbatim:
        columns = in_parallel(trimmed, columns)
    return Grid(columns, separator, uneven, not text.endswith((b"\n", b"\r")), width)


def _arrow_table(
    text: bytes, width: int, separator: str, quoting: bool, on_ragged_row: _OnRaggedRow | None = None, block: int = 0
) -> pa.Table:
    """The rows that have `width` cells. No row may be longer than a `block` of bytes, which by default is all."""
    names = [str(position) for position in range(width)]
    return pyarrow.csv.read_csv(
        pa.BufferReader(text or b"\n"),
        pyarrow.csv.ReadOptions(
            column_names=names,
            # Rows are only numbered when one thread reads them.
            use_threads=on_ragged_row is None and 0 < block < len(text),
            block_size=min(block or len(text) + 1, _LARGEST_BLOCK),
        ),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quoting else False,
            newlines_in_values=b'"' in text,
            ignore_empty_lines=False,
            invalid_row_handler=on_ragged_row,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )


def _parse(text: bytes, width: int, separator: str, quoting: bool) -> tuple[list[Cells], dict[int, dict[int, str]]]:
    """The columns of the rows that have `width` cells, and the other rows' text, by width and then by position."""
    ragged: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.actual_columns][row.number - 1] = row.text
        return "skip"

    # Each block adds a chunk to every column, so a wide table needs large ones.
    block = max(2 * HEAD_BYTES, width << 13)
    for on_ragged_row in (None, set_aside):
        with suppress(pa.ArrowInvalid):
            return _arrow_table(text, width, separator, quoting, on_ragged_row, block).columns, ragged
    return _arrow_table(text, width, separator, quoting, set_aside).columns, ragged


def _with_ragged_rows(
    columns: list[Cells], ragged: dict[int, dict[int, str]], n_columns: int, separator: str, quoting: bool
) -> tuple[list[Cells], dict[int, int]]:
    """All the rows in the file's order, and the widths of those that lack cells or have something in further ones."""
    parts, uneven = [columns], dict[int, int]()
    for width, rows in ragged.items():
        parts.append(_arrow_table("\n".join(rows.values()).encode(), width, separator, quoting).columns)
        overflows = np.full(len(rows), width <= n_columns)
        for cells in parts[-1][n_columns:]:
            overflows |= to_mask(pc.not_equal(trimmed(cells), ""))
        uneven |= {position: width for position, is_uneven in zip(rows, overflows, strict=True) if is_uneven}
    names = [str(position) for position in range(n_columns)]
    table = pa.concat_tables(
        pa.table(part[:n_columns] + [pa.repeat("", len(part[0]))] * (n_columns - len(part)), names) for part in parts
    )
    positions = np.array([position for rows in ragged.values() for position in rows])
    is_even = np.ones(len(table), dtype=bool)
    is_even[positions] = False
    order = np.empty(len(table), dtype=np.int64)
    order[np.concatenate([np.flatnonzero(is_even), positions])] = np.arange(len(table))
    return table.take(order).columns, dict(sorted(uneven.items()))


def _count_lines(text: bytes) -> int:
    return text.count(b"\n") or text.count(b"\r")


def _head(text: bytes) -> bytes:
    """Whole lines from the start: enough to show the table's shape, and a few however long they are."""
    for count, line_end in enumerate(re.finditer(rb"[\r\n]+", text)):
        if count >= 10 * _HEAD_ROWS or (count >= 5 and line_end.end() > HEAD_BYTES):
            end = line_end.end()
            rest_of_cell = text.count(b'"', 0, end) % 2 and _TO_CLOSING_QUOTE.match(text, end)
            return text[: rest_of_cell.end() if rest_of_cell else end]
    return text


def _widths(head: bytes, separator: str, quoting: bool = True) -> list[int]:
    """The number of cells in each of the first rows that hold something."""
    multi_cell: dict[int, int] = {}

    def count(row: pyarrow.csv.InvalidRow) -> str:
        multi_cell[row.number - 1] = row.actual_columns if row.text.strip(f'{separator}" ') else 0
        return "skip"

    # Asked for one column, Arrow reports the width of every row that has more.
    single_cells = _arrow_table(head, 1, separator, quoting, count).column(0)
    single = (int(bool(cell.as_py().strip())) for cell in single_cells)
    widths = (multi_cell[at] if at in multi_cell else next(single) for at in range(len(multi_cell) + len(single_cells)))
    return list(islice(filter(None, widths), _HEAD_ROWS))


def _usual_width(widths: list[int]) -> tuple[int, int]:
    """The commonest number of cells in a row that has several, and how many rows have it."""
    counts = Counter(width for width in widths if width > 1)
    return max(counts.items(), key=lambda item: (item[1], item[0]), default=(1, 0))


def _find_separator(head: bytes) -> str:
    lines = list(islice(filter(None, map(bytes.strip, head.splitlines())), _HEAD_ROWS))
    # One column of numbers with commas in them, under a header without any.
    if lines and not re.search(b"[,;|\t]", lines[0]) and all(re.fullmatch(rb"[-\d.,]+", line) for line in lines[1:]):
        return SEPARATORS["none"]
    widths = {sign: _widths(head, sign) for sign in "\t;|," if sign.encode() in head}
    # Rank by the share of rows that agree on a width, not their count: a wrong separator splits a quoted cell's lines.
    rank = {sign: (_usual_width(rows)[1] / max(len(rows), 1), _usual_width(rows)[1]) for sign, rows in widths.items()}
    for sign in sorted(rank, key=rank.__getitem__, reverse=True):
        share, agreeing = rank[sign]
        if agreeing >= 3 or share > 0.5:
            return sign
    spaced = _widths(_single_spaced(head), " ")
    is_table = len(spaced) > 1 and spaced[0] > 1 and _usual_width(spaced[1:])[1] == len(spaced) - 1
    return " " if is_table and re.search(rb'(^| )"?-?[\d.]+"?( |$)', lines[1]) else SEPARATORS["none"]


def _single_spaced(text: bytes) -> bytes:
    return re.sub(rb"(?m)^ +| +(?= |\r?$)", b"", text)


def _has_spaces_before_quotes(head: bytes, separator: str) -> bool:
    """Arrow takes a quotation mark after a space for an ordinary character."""
    columns = split_cells(head, separator, verbatim=True).columns
    return any(matches(cells, r' +"(?s:.*)').any() for cells in columns[1:])


def _require_no_swallowed_rows(grid: Grid, is_unpaired: bool) -> None:
    """A cell may span lines. But after a stray quotation mark, as in 12", those lines are the table's next rows."""
    spanning = np.any([to_mask(pc.match_substring_regex(cells, "[\r\n]")) for cells in grid.columns], axis=0)
    positions = np.flatnonzero(spanning)
    numeric = [at for at, cells in enumerate(grid.columns[:50]) if matches(sample_cells(cells), _NUMBER).mean() >= 0.5]
    # A mark that nothing closes takes the rest of the file, so the last such row is always looked at.
    suspects = sorted({*positions[:_HEAD_ROWS].tolist(), *positions[-1:].tolist()})
    for position, cells in zip(suspects, grid.rows(suspects), strict=True):
        written = grid.separator.join(cells[: grid.uneven.get(position, grid.usual_width)])
        rows = [line.split(grid.separator) for line in written.splitlines() if line]
        are_rows = all(len(row) == grid.usual_width for row in rows) and any(
            all(re.fullmatch(_NUMBER, row[at].strip()) for row in rows) for at in numeric if at < grid.usual_width
        )
        if (are_rows and len(rows) > 1) or (is_unpaired and position == suspects[-1]):
            opening = next(cell for cell in cells if re.search("[\r\n]", cell)).splitlines()[0]
            raise question(
                f"Row {position + 1} opens a quotation mark at {quoted(opening)}, "
                "and what it encloses looks like further rows.",
                "quotes",
                {"plain": "Quotation marks are ordinary characters", "pair": "It is one long cell"},
            )
