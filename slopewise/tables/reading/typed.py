"""Files whose columns already have types: Parquet, SPSS and Stata."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from slopewise.errors import SlopewiseError
from slopewise.tables.memory import require_memory
from slopewise.tables.reading.columns import ColumnConverter
from slopewise.tables.reading.dates import looks_like_date
from slopewise.tables.reading.grid import Cells, sample_cells, to_mask, trimmed, with_nulls
from slopewise.tables.reading.header import unique_names
from slopewise.tables.reading.isolated import run_isolated
from slopewise.tables.reading.levels import as_category, as_text
from slopewise.tables.reading.numbers import LARGEST_EXACT_INTEGER, parse_numbers
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import MAX_ROWS, Note, Reading, remedy, require_size
from slopewise.tables.reading.stored import code_text, is_number, stored_values, without_missing_marks
from slopewise.tables.reading.untyped import build_frame, row_label_name

PANDAS_INDEX = "__index_level_0__"
_FEW_CODES = 12


@dataclass
class TypedTable:
    """A file's columns and what it says of them, by their names in the file. `codes` holds the value labels."""

    table: pa.Table
    labels: dict[str, str] = field(default_factory=dict)
    codes: dict[str, dict[Any, str]] = field(default_factory=dict)
    categories: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)

    def durations_to_numbers(self, unit: str) -> None:
        """Turn each column of durations into numbers."""
        for at, column in enumerate(self.table.schema):
            if types.is_duration(column.type):
                counts = self.table[at].to_pandas() / pd.Timedelta(1, unit)
                self.table = self.table.set_column(at, column.name, pa.array(counts))
                self.units[column.name] = unit
                self.notes.append(
                    Note(f"{column.name} holds times, which were read in {unit}.", kind=unit, routine=True)
                )


def labelled_table(path: Path, program: str) -> TypedTable:
    """An SPSS or Stata file."""
    request = {"program": program, "most_rows": MAX_ROWS + 1}
    stream, metadata = run_isolated("unpack_labelled.py", path, request, "Save it again, or export it as CSV.")
    codes = {name: dict(pairs) for name, pairs in metadata["codes"].items()}
    found = TypedTable(pa.ipc.open_stream(stream).read_all(), metadata["labels"], codes)
    found.durations_to_numbers("hours")
    return found


def read_typed(found: TypedTable, options: Options) -> Reading:
    table, notes = found.table, found.notes
    require_size(table.num_rows, table.num_columns)
    if not table.num_rows:
        raise SlopewiseError("The file has no rows of data.")
    given = table.column_names
    names = unique_names([row_label_name(given) if name == PANDAS_INDEX else name for name in given], notes)
    options.require_columns(names)
    arrays: dict[str, Any] = {}
    texts, levels_by_code, row_label = {}, {}, None
    for name, original, cells in zip(names, given, table.columns, strict=True):
        kind, codes = options.get("kind", name), found.codes.get(original, {})
        cells = cells.cast(cells.type.storage_type) if isinstance(cells.type, pa.BaseExtensionType) else cells
        plain = cells.type.value_type if types.is_dictionary(cells.type) else cells.type
        if types.is_nested(plain) or "binary" in str(plain):
            notes.append(Note(f"Skipped {name}, whose cells hold lists, records or raw bytes."))
            continue
        _require_memory_to_decode(cells)
        if original == PANDAS_INDEX and kind is None and not types.is_temporal(plain):
            arrays[name], row_label = as_text(_as_strings(cells)), name
            continue
        cells, stored_kind = without_missing_marks(name, cells, options, notes, codes), _stored_kind(plain)
        if codes and _reads_as_labels(name, cells, codes, kind, notes):
            arrays[name], levels_by_code[name] = _with_value_labels(cells, codes)
        elif original in found.categories and kind in (None, "category"):
            arrays[name] = _stored_levels(cells, options.get("missing", name))
        elif stored_kind and (kind == stored_kind or (kind is None and not _has_long_ids(cells.cast(plain)))):
            arrays[name] = stored_values(name, cells.cast(plain), notes)
        elif kind is None:
            arrays[name] = _stored_text(name, _as_strings(cells), options, notes)
        else:
            arrays[name], texts[name] = None, _as_strings(cells)
    if not arrays:
        raise SlopewiseError("The file has no columns of numbers, dates or text.")
    converter = ColumnConverter(options, notes, usual_decimal=".")
    arrays |= converter.convert(texts)

    def renamed(by_column: dict[str, str]) -> dict[str, str]:
        return {name: by_column[original] for name, original in zip(names, given, strict=True) if original in by_column}

    about: dict[str, dict] = {
        "labels": renamed(found.labels),
        "units": renamed(found.units) | converter.units,
        "codes": levels_by_code,
        "read_as": converter.read_as,
        "doubts": converter.doubts,
    }
    return Reading(build_frame(arrays, notes, row_label=row_label, **about), tuple(notes))


def _stored_kind(kind: pa.DataType) -> str | None:
    if is_number(kind):
        return "number"
    if types.is_timestamp(kind) or types.is_date(kind):
        return "date"
    return "logical" if types.is_boolean(kind) else None


def _has_long_ids(cells: Cells) -> bool:
    if not (types.is_integer(cells.type) or (types.is_decimal(cells.type) and not cells.type.scale)):
        return False
    return any(abs(end or 0) > LARGEST_EXACT_INTEGER for end in pc.min_max(cells).as_py().values())


def _require_memory_to_decode(cells: Cells) -> None:
    if types.is_dictionary(cells.type) and "string" in str(cells.type.value_type):
        lengths = (pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0 for part in cells.chunks)
        require_memory(3 * sum(lengths), "Reading this file")


def _as_strings(cells: Cells) -> Cells:
    if types.is_floating(cells.type):
        # Arrow writes a long whole number with an exponent.
        whole = pc.and_(pc.equal(cells, pc.floor(cells)), pc.less(pc.abs(cells), 2.0**63))
        digits = pc.if_else(whole, cells, None).cast(pa.int64()).cast(pa.string())
        cells = pc.coalesce(digits, cells.cast(pa.string()))
    return trimmed(cells.cast(pa.string()).fill_null(""))


def _stored_levels(cells: Cells, missing: str | None) -> pd.Categorical:
    category = pd.Categorical(cells.to_pandas(integer_object_nulls=True)).as_unordered().rename_categories(code_text)
    return category.remove_categories(category.categories.intersection((missing or "").split("|")))


def _stored_text(name: str, cells: Cells, options: Options, notes: list[Note]) -> Any:
    """A column stored as text. Such a file has real missing values, so 01 is not 1, and NA is a level."""
    cells = with_nulls(cells, to_mask(pc.equal(cells, "")))
    if len(sample := sample_cells(cells)):
        is_like = {"number": np.isfinite(parse_numbers(sample).by_decimal["."]), "date": looks_like_date(sample)}
        if kind := next((kind for kind, alike in is_like.items() if alike.mean() > 0.5), None):
            overrule = remedy(f"Read as {kind}s", f"kind.{name}", kind)
            notes.append(
                Note(f"{name} looks like {kind}s, but was kept as written.", overrule, f"text {kind}", routine=True)
            )
    return as_category(name, cells, notes, merge=options.get("levels", name) != "exact", force=False)


def _reads_as_labels(name: str, cells: Cells, labels: dict[Any, str], kind: str | None, notes: list[Note]) -> bool:
    if kind:
        return kind == "category"
    used = set(pc.unique(cells).drop_null().to_pylist())
    if used <= labels.keys() or (len(used) <= _FEW_CODES and 2 * len(used & labels.keys()) > len(used)):
        overrule = remedy("Use the codes", f"kind.{name}", "number")
        notes.append(Note(f"{name} was read as its value labels.", overrule, routine=True))
        return True
    if used & labels.keys():
        code = min(used & labels.keys())
        message = (
            f"Only some values of {name} have labels, such as {code_text(code)} for {labels[code]}: all stay values."
        )
        notes.append(Note(message, remedy("Use the labels", f"kind.{name}", "category")))
    return False


def _with_value_labels(cells: Cells, labels: dict[Any, str]) -> tuple[pd.Categorical, dict[str, str]]:
    """The column as a category of its value labels, and the level of each code."""
    category = pd.Categorical(cells.to_pandas().replace("", None))
    levels = [labels.get(code, code_text(code)) for code in category.categories]
    repeats = Counter(levels)
    by_code = {
        code: f"{level} ({code})" if repeats[level] > 1 else level
        for level, code in zip(levels, map(code_text, category.categories), strict=True)
    }
    return category.rename_categories(list(by_code.values())), by_code
