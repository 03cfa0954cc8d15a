"""The Data view: was the file read properly, and which rows are wanted?"""

from slopewise.counting import counted
from slopewise.tables.reading import Note
from slopewise.views.data.columns import columns_card
from slopewise.views.data.rows import rows_card
from slopewise.views.data.steps import steps_card
from slopewise.views.kit.blocks import Block, Button, Buttons, Card, Disclosure, Group, Later, Text, Upload, View
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import code, join, link, strong
from slopewise.views.kit.reading_pickers import layout_pickers, sheet_picker
from slopewise.views.kit.upload_list import upload_cards

_NOTES_IN_SIGHT = 6


def cards(context: Context) -> list[Card | Later]:
    tables = Later(columns_card, "Columns"), Later(rows_card, "Rows")
    return [source_card(context), steps_card(context), *upload_cards(context.workspace, context.state), *tables]


def source_card(context: Context) -> Card:
    reading, state, about = context.dataset.reading, context.state, context.table.about
    size = f"{counted(len(reading.frame), 'row')} and {counted(reading.frame.shape[1], 'column')}"
    blocks: list[Block] = [Text(join(strong(context.table.title), f": {size}."))]
    if "licence" in about:
        blocks.append(Text(f"Source: {about['source']}. Licence: {about['licence']}."))
    if pickers := [
        *sheet_picker(reading.sheets, reading.sheet, reading.hidden),
        *layout_pickers(context.dataset.source, state),
    ]:
        blocks.append(Group("toolbar", pickers))
    notes = [_note(context, note) for note in reading.notes]
    notes += [
        Text(
            join("You chose ", code(f"{key} = {value}"), ". ", link("Undo", context.href({f"read.{key}": None}))),
            "item",
        )
        for key, value in state.reading
        if key != "sheet"
    ]
    blocks += notes[:_NOTES_IN_SIGHT] or [Text("Nothing was skipped or converted.", "quiet")]
    if len(notes) > _NOTES_IN_SIGHT:
        blocks.append(Disclosure(f"{len(notes) - _NOTES_IN_SIGHT} more", notes[_NOTES_IN_SIGHT:]))
    actions: list[Block] = [Upload("data", "Open your own file")]
    formats = "CSV, Excel, Parquet, SPSS or Stata. You can also drop a file on the page, or paste cells."
    return Card(
        "How it was read", [*blocks, Group("buttons foot", actions), Text(formats, "quiet")], width=6, id="reading"
    )


def _note(context: Context, note: Note) -> Block:
    if note.alike:
        each = Disclosure("Each column", [_note(context, one) for one in note.alike])
        return Group("item", [Text(note.message), each])
    if note.answers:
        answers = [Button(answer.label, context.href(answer.changes)) for answer in note.answers]
        return Group("item", [Text(note.message), Buttons(answers)])
    overrule = link(note.overrule.label, context.href(note.overrule.changes)) if note.overrule else ""
    return Text(join(note.message, " ", overrule), "item")


VIEW = View("data", "Data", "Was my file read properly, and which rows do I want?", cards, (columns_card, rows_card))
