"""A script that writes an SPSS or Stata file as an Arrow stream. See isolated.py; it imports nothing of Slopewise."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat

TIME_FORMAT = re.compile(r"[DM]?TIME|%-?t[cC][Hh][^DdYyNn]*$")
MONTHS_IN = {"%tm": 1, "%tq": 3, "%th": 6}
STATA_EPOCH = pd.Timestamp("1960-01-01")


def stata_times(milliseconds: pd.Series) -> pd.Series:
    lengths = pd.to_timedelta(milliseconds, unit="ms")
    # A format may show only the clock of what is a whole date.
    return STATA_EPOCH + lengths if lengths.abs().max() > pd.Timedelta(days=365) else lengths


def stata_periods(months: pd.Series) -> pd.Series:
    """The first days of months that are counted from 1960."""
    return pd.Series((months.to_numpy() - 120).astype("timedelta64[M]") + np.datetime64(0, "M"), dtype="datetime64[us]")


def unpack(source: Path, target: Path, program: str, most_rows: int) -> dict[str, Any]:
    read = pyreadstat.read_sav if program == "spss" else pyreadstat.read_dta
    with source.open("rb") as file:
        frame, about = read(file, row_limit=most_rows)
        formats = {name: shown or "" for name, shown in about.original_variable_types.items()}
        if times := [name for name, shown in formats.items() if TIME_FORMAT.match(shown)]:
            # As a time of day, 25.5 hours has become 01:30.
            file.seek(0)
            counts = read(file, row_limit=most_rows, usecols=times, disable_datetime_conversion=True)[0].astype(float)
            for name in times:
                frame[name] = (
                    pd.to_timedelta(counts[name], unit="s") if program == "spss" else stata_times(counts[name])
                )
    for name, shown in formats.items():
        if months := MONTHS_IN.get(shown.replace("-", "")[:3]):
            frame[name] = stata_periods(months * frame[name].astype(float))
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with pa.ipc.new_stream(str(target), table.schema) as stream:
        stream.write_table(table)
    return {
        "labels": {name: label for name, label in about.column_names_to_labels.items() if label},
        "codes": {name: list(labels.items()) for name, labels in about.variable_value_labels.items()},
    }


if __name__ == "__main__":
    source, target, metadata = map(Path, sys.argv[1:])
    metadata.write_text(json.dumps(unpack(source, target, **json.loads(metadata.read_text())), default=str))
