"""The report and the scripts as files: on disk for Python and the command line, and in memory for the page."""

import io
import os
import zipfile
from itertools import count
from pathlib import Path

from slopewise.errors import SlopewiseError
from slopewise.export.report import report_html
from slopewise.export.scripts.clean_table import CleanTable
from slopewise.export.scripts.plan import Plan
from slopewise.export.scripts.python_script import python_script
from slopewise.export.scripts.r_script import r_script
from slopewise.views.kit.context import Context

_SCRIPTS = {".py": python_script, ".r": r_script}


def script_zip(context: Context, name: str, all_rows: bool = False) -> bytes:
    plan, path = Plan(context, all_rows), Path(name)
    table, data_file = CleanTable(plan), f"{path.stem}-data.csv"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, _SCRIPTS[path.suffix.lower()](plan, table, data_file))
        archive.writestr(data_file, table.csv())
    return file.getvalue()


def checked_path(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() not in (".html", *_SCRIPTS):
        raise SlopewiseError(f"The file's name has to end in .html, .py or .R, which {path} does not.")
    return Path(path).expanduser()


def write_files(context: Context, path: Path, all_rows: bool = False) -> list[Path]:
    """The files written: the one asked for and, for a script, its table."""
    if not isinstance(all_rows, bool):
        raise SlopewiseError(f"all_rows has to be True or False, not {all_rows!r}.")
    try:
        if path.suffix.lower() == ".html":
            if all_rows:
                raise SlopewiseError("Only a script can take all rows. End the file's name in .py or .R.")
            path.write_bytes(report_html(context))
            return [path]
        plan = Plan(context, all_rows)
        table = CleanTable(plan)
        content = table.csv()
        data_path = _place_for(content, path)
        path.write_bytes(_SCRIPTS[path.suffix.lower()](plan, table, data_path.name).encode())
        data_path.write_bytes(content)
    except OSError as error:
        raise SlopewiseError(f"Cannot write {error.filename or path}: {error.strerror}.") from None
    return [path, data_path]


def _place_for(content: bytes, script: Path) -> Path:
    """Nobody asked for this file by name, so it never replaces another, which could be the data themselves."""
    paths = (script.with_name(f"{script.stem}-data{f'-{n}' if n > 1 else ''}.csv") for n in count(1))
    return next(path for path in paths if not path.exists() or (path.is_file() and path.read_bytes() == content))
