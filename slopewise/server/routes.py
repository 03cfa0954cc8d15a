"""What the page fetches outside Dash's callbacks: downloads, the rows behind a chart's image, and the Share panel."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask, Response, abort, request, send_file
from flask.typing import ResponseReturnValue

from slopewise.errors import SlopewiseError
from slopewise.export.downloads import DOWNLOADS
from slopewise.server.addresses import as_address
from slopewise.server.chart_rows import ANSWERS, Question
from slopewise.server.guards import share_key
from slopewise.server.settings import Settings
from slopewise.server.sharing import Listener, share_panel
from slopewise.views.kit.context import Context
from slopewise.views.kit.refusals import bugs_as_refusals
from slopewise.workspace import Workspace


def install_routes(server: Flask, workspace: Workspace, settings: Settings, host: str | None) -> None:
    def context() -> Context:
        return Context(workspace, workspace.state_at(request.query_string.decode(errors="replace")))

    @server.get(f"{settings.prefix}download/<name>")
    def download(name: str) -> ResponseReturnValue:
        build = next((download.build for download in DOWNLOADS if download.name == name), None) or abort(404)
        with _refusals_as_text():
            content = build(context())
        return send_file(io.BytesIO(content), as_attachment=True, download_name=name, max_age=0)

    @server.post(f"{settings.prefix}rows/<name>")
    def rows(name: str) -> ResponseReturnValue:
        answer, sent = ANSWERS.get(name) or abort(404), request.get_json(force=True, silent=True)
        with _refusals_as_text():
            return answer(context(), Question.read(sent))

    @server.post(f"{settings.prefix}share")
    def share() -> str:
        page, via = request.get_data(as_text=True), request.args.get("via", "")
        return share_panel(page, via, share_key(), _listener(host, settings), settings, workspace)


@contextmanager
def _refusals_as_text() -> Iterator[None]:
    try:
        with bugs_as_refusals():
            yield
    except SlopewiseError as error:
        abort(Response(error.message, 422, mimetype="text/plain"))


def _listener(host: str | None, settings: Settings) -> Listener:
    if request.environ.get("SERVER_SOFTWARE", "").startswith("gunicorn"):
        # gunicorn gives the address that it is bound to as the server's name.
        name, port = request.environ["SERVER_NAME"], request.environ["SERVER_PORT"]
        return Listener(name if as_address(name) else None, f"For others, start gunicorn with --bind 0.0.0.0:{port}.")
    if host is None:
        return Listener(None, "For others, open this page by the server's public name, and share it from there.")
    if settings.temporary_key:
        return Listener(host, "For others, save the table and run slopewise serve on it with --host 0.0.0.0.")
    return Listener(host, "For others, start Slopewise with --host 0.0.0.0.")
