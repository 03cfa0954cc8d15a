"""Parquet files, with what pandas keeps beside the columns: the index, periods, intervals and categories."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import types

from slopewise.errors import SlopewiseError
from slopewise.tables.memory import require_memory
from slopewise.tables.reading.grid import Cells
from slopewise.tables.reading.result import Note, require_size
from slopewise.tables.reading.typed import PANDAS_INDEX, TypedTable


def parquet_table(path: Path) -> TypedTable:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path) as file:
        metadata = file.metadata
        require_size(metadata.num_rows, metadata.num_columns)
        unpacked = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        require_memory(2 * unpacked + 24 * metadata.num_rows * metadata.num_columns, "Reading this file")
        # As dictionaries, so that a long text repeated in every row is not expanded before its size is checked.
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        categories = {field.name for field in file.schema_arrow if types.is_dictionary(field.type)}
    with pyarrow.parquet.ParquetFile(path, read_dictionary=texts) as file:
        table = file.read()
    table.validate(full=True)
    found = TypedTable(table, categories=categories)
    if b"pandas" in (table.schema.metadata or {}):
        try:
            _apply_pandas_metadata(found)
        except ValueError, LookupError, TypeError, AttributeError, SyntaxError:
            raise SlopewiseError("What pandas wrote about its columns is damaged. Save it again.") from None
    found.durations_to_numbers("seconds")
    return found


def _apply_pandas_metadata(found: TypedTable) -> None:
    """Bring back the categories, periods, intervals and index that the file's pandas metadata describes.

    Only the columns that need it go through pandas, which would round whole numbers that have gaps.
    """
    table, metadata = found.table, found.table.schema.pandas_metadata
    found.categories |= {
        column["field_name"] for column in metadata["columns"] if column["pandas_type"] == "categorical"
    }
    special = [c["field_name"] for c in metadata["columns"] if c["numpy_type"].startswith(("period[", "interval["))]
    special = [name for name in special if name in table.column_names]
    dtypes = {column["field_name"]: column["numpy_type"] for column in metadata["columns"]}
    for name in special:
        values = pd.api.types.pandas_dtype(dtypes[name]).__from_arrow__(_as_extension_array(table[name], dtypes[name]))
        table = table.set_column(table.column_names.index(name), name, _as_plain_arrow(name, values, found))
    # An evenly spaced index is in no column.
    index = table.select([]).to_pandas().index
    if len(index) == table.num_rows and (index.name is not None or not index.equals(pd.RangeIndex(len(index)))):
        table = table.append_column(PANDAS_INDEX if index.name is None else str(index.name), pa.array(index))
    found.table = table


def _as_extension_array(cells: Cells, dtype: str) -> Cells:
    """The cells under pandas' own Arrow type, which a file is only read as once pandas has registered it."""
    kind = pa.array(pd.array([], dtype=dtype)).type
    return cells if cells.type == kind else kind.wrap_array(cells)


def _as_plain_arrow(name: str, values: pd.api.extensions.ExtensionArray, found: TypedTable) -> pa.Array:
    """Periods as their starts, and intervals as a category."""
    if isinstance(values, pd.arrays.PeriodArray):
        found.notes.append(Note(f"{name} holds periods, each of which was read as its start.", routine=True))
        return pa.array(values.to_timestamp())
    found.categories.add(name)
    return pa.array(pd.Categorical(values).rename_categories(str))
