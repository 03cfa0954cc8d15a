"""The routes that receive and delete uploads."""

from collections.abc import Callable, Iterator

from flask import Flask, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import ClientDisconnected

from slopewise.errors import SlopewiseError
from slopewise.server.guards import owner_id
from slopewise.server.queueing import Deferred
from slopewise.server.settings import Settings
from slopewise.tables.reading import MAX_FILE_BYTES, read_cells
from slopewise.tables.store import Store, Upload

_CHUNK_BYTES = 1 << 20


def install_uploads(app: Flask, store: Store, settings: Settings, read: Callable[[Upload], object]) -> None:
    """Add `POST upload?name=` and `DELETE upload/<id>`. `read` raises SlopewiseError for a file that is no table.

    With `for=new` the file holds rows to predict, and only has to have cells.
    """

    def check(upload: Upload) -> None:
        try:
            if request.args.get("for") == "new":
                read_cells(upload.path, upload.name, ())
            else:
                read(upload)
        except Deferred:
            # The file is kept unread, and opening it will wait its turn.
            pass
        except SlopewiseError as error:
            # A refusal with remedies is a question, which the page will ask.
            if not error.remedies:
                raise

    @app.post(f"{settings.prefix}upload")
    def upload() -> ResponseReturnValue:
        size = request.content_length
        if size is None and "Transfer-Encoding" in request.headers:
            return {"error": "An upload must state its size in a Content-Length header."}, 411
        if request.mimetype == "multipart/form-data":
            return {"error": "Send the file itself as the request's body, not a form."}, 415
        request.max_content_length = MAX_FILE_BYTES + 1
        try:
            return {"id": store.add(_body(), size or 0, request.args.get("name", ""), owner_id(), check).id}
        except SlopewiseError as error:
            return {"error": error.message}, 413 if (size or 0) > MAX_FILE_BYTES else 422

    @app.delete(f"{settings.prefix}upload/<upload_id>")
    def delete_upload(upload_id: str) -> ResponseReturnValue:
        try:
            store.delete(upload_id, owner_id())
        except SlopewiseError as error:
            return {"error": error.message}, 403
        return {"id": upload_id}


def _body() -> Iterator[bytes]:
    try:
        while chunk := request.stream.read(_CHUNK_BYTES):
            yield chunk
    except ClientDisconnected:
        # The store sees that bytes are missing.
        return
