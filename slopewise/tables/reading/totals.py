"""Rows that sum up other rows. A label alone is no proof, since Total is also a company."""

import re
from functools import cache

import numpy as np
import pyarrow as pa

from slopewise.tables.reading.grid import Grid, matches, sample_cells, with_nulls
from slopewise.tables.reading.missing import AMONG_NUMBERS, without_marks
from slopewise.tables.reading.numbers import parse_numbers
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import question, quoted
from slopewise.tables.reading.sample import RowSample

_TOTAL = r"(?:grand |sub-? ?)?total(?:s|e|es|t)?|totaal|sum(?:me|a|ma)?|gesamt\w*|insgesamt|итого|合計|合计|总计"
_SUMMARY = re.compile(rf"(?i)(?:{_TOTAL}|average|avg|mean|median|mittelwert|moyenne|std\.? ?dev|sd)\W*(?:\(.*\))?")
_MENTIONS_TOTAL = rf"(?i:(?:.* )?(?:{_TOTAL})(?:[: ].*)?)"
_MOST_CANDIDATES = 5000


def find_totals(grid: Grid, body: np.ndarray, value_columns: np.ndarray, options: Options) -> list[int]:
    """The positions of subtotals, labelled summaries at the end, and a last row that holds its columns' sums."""
    rows = np.flatnonzero(body)
    tail = RowSample.of(grid, rows[-8:].tolist())

    @cache
    def readings(column: int) -> dict[str, np.ndarray]:
        cells = with_nulls(grid.columns[column], ~body)
        return parse_numbers(without_marks(cells, AMONG_NUMBERS)[0]).by_decimal

    def is_total_of(row: int, others: np.ndarray, column: int, mean: bool = False) -> bool:
        """Whether the row holds the others' sum, or their mean, to within the error of rounding them."""
        written = grid.columns[column][row].as_py()
        places = re.search(r"[.,](\d{1,2}|\d{4,})\D*$", written)
        rounding = 10.0 ** -len(places[1]) / 2 if places else 0
        for values in readings(column).values():
            parts = values[others]
            count = np.isfinite(parts).sum()
            target = np.nansum(parts) / (max(count, 1) if mean else 1)
            tolerance = (rounding or 0.5) if mean else rounding * np.sqrt(count) + 1e-9 * abs(target)
            if count > 1 and values[row] != 0 and abs(values[row] - target) <= tolerance:
                return True
        return False

    numeric = np.flatnonzero(value_columns & tail.is_number.any(axis=0)).tolist()
    found = []
    # Subtotals follow their group, and a grand total may stand at either end.
    mentions = np.zeros(len(grid), dtype=bool)
    for column in sorted({0, *np.flatnonzero(~value_columns)[:2].tolist()}):
        # If groups have subtotals, so has the last of them: a sample shows whether to search.
        if matches(sample_cells(grid.columns[column]), _MENTIONS_TOTAL).any():
            mentions |= matches(grid.columns[column], _MENTIONS_TOTAL)
    candidates = np.flatnonzero(mentions & body)
    if 0 < len(candidates) <= _MOST_CANDIDATES:
        plain = np.flatnonzero(body & ~mentions)
        stops = np.searchsorted(plain, candidates)
        for row, start, stop in zip(candidates.tolist(), [0, *stops[:-1]], stops, strict=True):
            groups = [plain[start:stop], plain] if stop in (0, len(plain)) else [plain[start:stop]]
            if any(2 * sum(is_total_of(row, group, c) for c in numeric) >= max(len(numeric), 1) for group in groups):
                found.append(row)

    labels = [next(filter(_SUMMARY.fullmatch, cells), None) for cells in tail.cells]
    n_plain = next((at + 1 for at in reversed(range(len(labels))) if not labels[at]), len(labels))
    others = np.setdiff1d(rows[: len(rows) - len(labels) + n_plain], found, assume_unique=True)
    for at in range(n_plain, len(labels)):
        row, label = tail.positions[at], labels[at] or ""
        column = tail.cells[at].index(label)
        is_level = label in grid.columns[column].take(pa.array(others[-1000:])).to_pylist()
        # Alone, SD is more likely South Dakota.
        if row in found or is_level or not numeric or labels[n_plain:] == ["SD"]:
            continue
        leaves_gaps = any(not cell and all(r[c] for r in tail.cells[:n_plain]) for c, cell in enumerate(tail.cells[at]))
        if not (
            options.get("totals")
            or value_columns[column]
            or leaves_gaps
            or any(is_total_of(row, others, c) or is_total_of(row, others, c, mean=True) for c in numeric)
        ):
            raise question(
                f"Row {row + 1} is labelled {quoted(label)}, but its numbers are not the sums of the rows above.",
                "totals",
                {"skip": "It is a summary", "keep": "It is an observation"},
            )
        found.append(row)

    # A last row under any label, or none, in which every number is its column's sum.
    last, given = int(rows[-1]), [column for column in numeric if tail.is_number[-1, column]]
    unnamed = not tail.is_word[-1].any() and "" in tail.cells[-1]
    enough = len(rows) > 4 and len(given) >= 2 - unnamed
    are_sums = (not _cannot_be_sum(grid, rows, column) and is_total_of(last, others[:-1], column) for column in given)
    if enough and last not in found and all(are_sums):
        # Small numbers agree by chance, as does a column with one number that is not 0.
        digits = sum(len(re.sub(r"\D", "", tail.cells[-1][column]).lstrip("0")) for column in given)
        parts = [np.count_nonzero(np.nan_to_num(readings(column)["."][others[:-1]])) for column in given]
        if min(parts) > 1 and digits >= (2 if unnamed else 4):
            found.append(last)
    return sorted(found)


def _cannot_be_sum(grid: Grid, rows: np.ndarray, column: int) -> bool:
    """A quick test on a sample: with no negative numbers, a last one that is below another cannot be their sum."""
    cells = grid.columns[column].slice(rows[0], rows[-1] - rows[0] + 1)
    readings = parse_numbers(sample_cells(cells)).by_decimal.values()
    return all(not (values < 0).any() and (values > values[-1]).any() for values in readings)
