"""A script that writes an SPSS or Stata file as an Arrow stream. See isolated.py; it imports nothing of Slopewise."""

import json
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyreadstat


def unpack(source: Path, target: Path, program: str, most_rows: int) -> dict[str, Any]:
    read = pyreadstat.read_sav if program == "spss" else pyreadstat.read_dta
    with source.open("rb") as file:
        frame, about = read(file, row_limit=most_rows)
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with pa.ipc.new_stream(str(target), table.schema) as stream:
        stream.write_table(table)
    return {
        "labels": {name: label for name, label in about.column_names_to_labels.items() if label},
        "codes": {name: list(labels.items()) for name, labels in about.variable_value_labels.items()},
    }


if __name__ == "__main__":
    source, target, facts = map(Path, sys.argv[1:])
    facts.write_text(json.dumps(unpack(source, target, **json.loads(facts.read_text())), default=str))
