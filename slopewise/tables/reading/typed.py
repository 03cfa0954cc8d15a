"""Files whose columns already have types: Parquet, SPSS and Stata."""

from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from slopewise.errors import SlopewiseError
from slopewise.tables.memory import require_memory
from slopewise.tables.reading.columns import Typist, finite
from slopewise.tables.reading.grid import Cells, trimmed
from slopewise.tables.reading.header import unique_names
from slopewise.tables.reading.isolated import run_isolated
from slopewise.tables.reading.levels import as_text, logical_values
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import MAX_ROWS, Note, Reading, remedy, require_size
from slopewise.tables.reading.untyped import assembled, row_label_name

_PANDAS_INDEX = "__index_level_0__"
_FEW_CODES = 12


def read_parquet(path: Path, options: Options) -> Reading:
    table, ordered = parquet_table(path)
    return _reading(table, options, ordered, {}, {})


def parquet_table(path: Path) -> tuple[pa.Table, set[str]]:
    """With the names of the columns whose levels have an order."""
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        about = file.metadata
        require_size(about.num_rows, about.num_columns)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        require_memory(2 * unpacked + 24 * about.num_rows * about.num_columns, "Reading this file")
        # As dictionaries, so that a long text repeated in every row is not unpacked unmeasured.
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        ordered = {field.name for field in file.schema_arrow if types.is_dictionary(field.type)}
    with pyarrow.parquet.ParquetFile(path, read_dictionary=texts) as file:
        table = file.read()
    table.validate(full=True)
    return table, ordered


def read_labelled(path: Path, options: Options, program: str) -> Reading:
    table, labels, codes = labelled_table(path, program)
    return _reading(table, options, set(), labels, codes)


def labelled_table(path: Path, program: str) -> tuple[pa.Table, dict[str, str], dict[str, dict[Any, str]]]:
    """With its columns' labels, and their value labels."""
    request = {"program": program, "most_rows": MAX_ROWS + 1}
    stream, facts = run_isolated("unpack_labelled.py", path, request, "Save it again, or export it as CSV.")
    codes = {name: dict(pairs) for name, pairs in facts["codes"].items()}
    return pa.ipc.open_stream(stream).read_all(), facts["labels"], codes


def _reading(
    table: pa.Table, options: Options, ordered: set[str], labels: dict[str, str], codes: dict[str, dict[Any, str]]
) -> Reading:
    require_size(table.num_rows, table.num_columns)
    if not table.num_rows:
        raise SlopewiseError("The file has no rows of data.")
    notes: list[Note] = []
    given = table.column_names
    names = unique_names([row_label_name(given) if name == _PANDAS_INDEX else name for name in given], notes)
    options.require_columns(names)
    arrays: dict[str, Any] = {}
    texts, levels_by_code, row_label = {}, {}, None
    for name, original, cells in zip(names, given, table.columns, strict=True):
        kind = options.get("kind", name)
        cells = cells.cast(cells.type.storage_type) if isinstance(cells.type, pa.BaseExtensionType) else cells
        plain = cells.type.value_type if types.is_dictionary(cells.type) else cells.type
        if types.is_nested(plain) or "binary" in str(plain):
            notes.append(Note(f"Skipped {name}, whose cells hold lists, records or raw bytes."))
        elif original == _PANDAS_INDEX and kind is None and not types.is_temporal(plain):
            arrays[name], row_label = as_text(_written(cells)), name
        elif original in codes and _reads_as_labels(name, cells, codes[original], kind, notes):
            arrays[name], levels_by_code[name] = _labelled(cells, codes[original])
        elif original in ordered and kind in (None, "category"):
            arrays[name] = cells.to_pandas().array.as_unordered().rename_categories(str)
        elif (own := _own_kind(plain)) and kind in (None, own):
            arrays[name] = _values(name, cells.cast(plain), notes)
        else:
            arrays[name], texts[name] = None, _written(cells)
    if not arrays:
        raise SlopewiseError("The file has no columns of numbers, dates or text.")
    typist = Typist(options, notes, usual_decimal=".")
    arrays |= typist.convert(texts)
    labels = {name: labels[original] for name, original in zip(names, given, strict=True) if original in labels}
    about: dict[str, dict] = {
        "labels": labels,
        "units": typist.units,
        "codes": levels_by_code,
        "read_as": typist.read_as,
    }
    return Reading(assembled(arrays, notes, row_label=row_label, **about), tuple(notes))


def _own_kind(kind: pa.DataType) -> str | None:
    if types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind) or types.is_duration(kind):
        return "number"
    if types.is_timestamp(kind) or types.is_date(kind):
        return "date"
    return "logical" if types.is_boolean(kind) else None


def _written(cells: Cells) -> Cells:
    if types.is_dictionary(cells.type) and "string" in str(cells.type.value_type):
        lengths = (pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0 for part in cells.chunks)
        require_memory(3 * sum(lengths), "Reading this file")
    return trimmed(cells.cast(pa.string()).fill_null(""))


def _values(name: str, cells: Cells, notes: list[Note]) -> Any:
    if types.is_boolean(cells.type):
        return logical_values(cells)
    if types.is_duration(cells.type):
        notes.append(Note(f"{name} holds lengths of time, which were read in seconds."))
        return cells.to_pandas().dt.total_seconds().to_numpy()
    if types.is_temporal(cells.type):
        if getattr(cells.type, "tz", None):
            notes.append(Note(f"The times in {name} are local to {cells.type.tz}."))
            cells = pc.local_timestamp(cells)
        return cells.cast(pa.timestamp("us"), safe=False).to_numpy()
    if types.is_integer(cells.type) and not cells.null_count and pc.max(cells).as_py() < 2**63:
        return cells.cast(pa.int64()).to_numpy()
    # By way of text, a decimal becomes the nearest double.
    cells = cells.cast(pa.string()) if types.is_decimal(cells.type) else cells
    return finite(name, cells.cast(pa.float64(), safe=False).to_numpy(), notes)


def _reads_as_labels(name: str, cells: Cells, labels: dict[Any, str], kind: str | None, notes: list[Note]) -> bool:
    if kind:
        return kind == "category"
    used = set(pc.unique(cells).drop_null().to_pylist())
    if used <= labels.keys() or (len(used) <= _FEW_CODES and 2 * len(used & labels.keys()) > len(used)):
        notes.append(Note(f"{name} was read as its value labels.", remedy("Use the codes", f"kind.{name}", "number")))
        return True
    if used & labels.keys():
        code = min(used & labels.keys())
        message = (
            f"Only some values of {name} have labels, such as {code_text(code)} for {labels[code]}: all stay values."
        )
        notes.append(Note(message, remedy("Use the labels", f"kind.{name}", "category")))
    return False


def _labelled(cells: Cells, labels: dict[Any, str]) -> tuple[pd.Categorical, dict[str, str]]:
    """With the level of each code."""
    category = pd.Categorical(cells.to_pandas().replace("", None))
    levels = [labels.get(code, code_text(code)) for code in category.categories]
    repeats = Counter(levels)
    by_code = {
        code: f"{level} ({code})" if repeats[level] > 1 else level
        for level, code in zip(levels, map(code_text, category.categories), strict=True)
    }
    return category.rename_categories(list(by_code.values())), by_code


def code_text(code: Any) -> str:
    return code if isinstance(code, str) else str(code).removesuffix(".0")
