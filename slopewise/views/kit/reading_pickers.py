"""The pickers for a file's sheet, header row and encoding."""

from collections.abc import Sequence
from pathlib import Path

from slopewise.state import State
from slopewise.tables.reading import ENCODINGS
from slopewise.tables.reading.files import file_format
from slopewise.tables.sources import Source
from slopewise.views.kit.blocks import Block, Dropdown

PREVIEW_ROWS = 12
_AUTOMATIC = "(automatic)"
_HEADERS = {**{str(row): f"Row {row}" for row in range(1, PREVIEW_ROWS + 1)}, "none": "None"}


def sheet_picker(sheets: Sequence[str], sheet: str | None, hidden: Sequence[str] = ()) -> list[Block]:
    labels = {name: name + " (hidden)" * (name in hidden) for name in sheets}
    return [Dropdown("read.sheet", "Sheet", labels, sheet or "")] if len(sheets) > 1 else []


def layout_pickers(source: Source, state: State) -> list[Block]:
    """Those that apply to this kind of file."""
    kind = file_format(source.content) if isinstance(source.content, Path) else ""
    header = [_picker(state, "header", "Header", _HEADERS)] * (kind in ("text", "workbook"))
    return [*header, *[_picker(state, "encoding", "Encoding", ENCODINGS)] * (kind == "text")]


def _picker(state: State, option: str, label: str, choices: dict[str, str]) -> Dropdown:
    chosen = state.get(f"read.{option}", _AUTOMATIC)
    labels = {_AUTOMATIC: "Automatic", **choices}
    return Dropdown(f"read.{option}", label, labels | {chosen: labels.get(chosen, chosen)}, chosen, default=_AUTOMATIC)
