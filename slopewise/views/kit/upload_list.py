"""The visitor's own uploads, each with a way to delete it."""

import orjson

from slopewise.state import State
from slopewise.tables.memory import size_in_words
from slopewise.tables.store import Upload
from slopewise.views.kit.blocks import Button, Card, Listing
from slopewise.views.kit.inline import element, explained, join, quiet, strong
from slopewise.views.kit.markup import button_html
from slopewise.workspace import Workspace


def upload_cards(workspace: Workspace, state: State) -> list[Card]:
    """One card, or none for a visitor who has uploaded nothing."""
    current = workspace.sources.own_upload(state.data)
    rows = [
        _row(upload, state, upload.id in (state.data, current and current.id)) for upload in workspace.sources.uploads()
    ]
    listing = Listing(["File", "Uploaded (UTC)", "Size", ""], rows, text_columns=2, id="uploads")
    return [Card("Your uploads", [listing], "Only this browser lists them, and can delete them")] * bool(rows)


def _row(upload: Upload, state: State, is_open: bool) -> list[str]:
    if upload.trouble:
        name = explained(upload.name, upload.trouble)
    elif is_open:
        name = join(strong(upload.name), " ", quiet("chosen"))
    else:
        name = element("button", upload.name, class_="link", data_action="data", data_value=upload.id)
    when = f"{upload.created.day} {upload.created:%b %Y, %H:%M}"
    then = state.changed({"data": None, "view": "data"}) if is_open else state
    order = {"id": upload.id, "name": f"{upload.name} ({size_in_words(upload.size)}, {when})", "then": then.address}
    delete = Button("Delete", action="delete", value=orjson.dumps(order).decode())
    return [name, when, size_in_words(upload.size), button_html(delete)]
