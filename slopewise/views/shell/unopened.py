"""What replaces the views when a table does not open: the cause, beside the file itself."""

from pathlib import Path

from slopewise.errors import Question, SlopewiseError
from slopewise.state import State
from slopewise.tables.reading import preview
from slopewise.views.kit.blocks import Block, Buttons, Card, Group, Listing, Text, Upload
from slopewise.views.kit.inline import code, join, link, quiet
from slopewise.views.kit.reading_pickers import PREVIEW_ROWS, layout_pickers, sheet_picker
from slopewise.views.kit.refusals import bugs_as_refusals, refusal
from slopewise.views.kit.upload_list import upload_cards
from slopewise.workspace import Workspace

_LONGEST_CELL = 40


def unopened_cards(workspace: Workspace, state: State, cause: SlopewiseError) -> list[Card]:
    notice, file = refusal(cause, state), _file_cards(workspace, state)
    blocks: list[Block] = [Text(notice.text, "lead"), Buttons(notice.buttons)]
    if state.formula:
        blocks.append(Text(join("The link's model is ", code(state.formula), "."), "quiet"))
    if answers := [f"read.{key}" for key, _ in state.reading if key != "sheet"]:
        blocks.append(Text(link("Forget the answers so far", state.changed(dict.fromkeys(answers)).address), "quiet"))
    if not file:
        blocks.append(Group("buttons", [Upload("data", "Open your own file")]))
    title = "A question about this file" if isinstance(cause, Question) else "This table does not open"
    return [Card(title, blocks, width=4 if file else 12, id="unopened"), *file, *upload_cards(workspace, state)]


def _file_cards(workspace: Workspace, state: State) -> list[Card]:
    try:
        with bugs_as_refusals():
            source = workspace.sources.find(state.data, dict(state.reading))
            if not isinstance(source.content, Path):
                return []
            start = preview(source.content, dict(source.options), PREVIEW_ROWS, scope=source.scope)
    except SlopewiseError:
        return []
    width = max(map(len, start.rows), default=0)
    rows = [
        [quiet(str(number)), *map(_shortened, row), *[""] * (width - len(row))]
        for number, row in enumerate(start.rows, 1)
    ]
    tones = {place: "best" for place in range(len(rows)) if str(place + 1) == state.get("read.header")}
    pickers = [*sheet_picker(start.sheets, start.sheet), *layout_pickers(source, state)]
    blocks: list[Block] = [
        Group("toolbar", pickers),
        Listing([], rows, text_columns=width + 1, tones=tones, id="preview"),
    ]
    return [Card(source.title, blocks, "Its first rows, as they are written", 8)] * bool(rows or pickers)


def _shortened(cell: str) -> str:
    return cell[:_LONGEST_CELL] + "…" * (len(cell) > _LONGEST_CELL)
