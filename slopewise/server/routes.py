"""What the page fetches outside Dash's callbacks: downloads, and the Share panel."""

import io

from flask import Flask, Response, abort, request, send_file
from flask.typing import ResponseReturnValue

from slopewise.errors import SlopewiseError
from slopewise.export.downloads import DOWNLOADS
from slopewise.server.guards import share_key
from slopewise.server.settings import Settings
from slopewise.server.sharing import share_panel
from slopewise.views.context import Context
from slopewise.views.refusals import bugs_as_refusals
from slopewise.workspace import Workspace


def install_routes(server: Flask, workspace: Workspace, settings: Settings, host: str | None) -> None:
    @server.get(f"{settings.prefix}download/<name>")
    def download(name: str) -> ResponseReturnValue:
        build = next((download.build for download in DOWNLOADS if download.name == name), None) or abort(404)
        try:
            with bugs_as_refusals():
                content = build(Context(workspace, workspace.state_at(request.query_string.decode(errors="replace"))))
        except SlopewiseError as error:
            return Response(error.message, 422, mimetype="text/plain")
        return send_file(io.BytesIO(content), as_attachment=True, download_name=name, max_age=0)

    @server.post(f"{settings.prefix}share")
    def share() -> str:
        return share_panel(request.get_data(as_text=True), share_key(), host, settings, workspace)
