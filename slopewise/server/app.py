"""The app factory."""

from importlib.resources import files
from pathlib import Path

from dash import Dash

from slopewise.callbacks import gestures, later, navigation
from slopewise.components.shell import INDEX, shell
from slopewise.server.compression import install_compression
from slopewise.workspace import Workspace


def create_app(published: dict[str, Path]) -> Dash:
    workspace = Workspace(published)
    app = Dash(
        "slopewise",
        title="Slopewise",
        update_title="",
        assets_folder=str(files("slopewise.assets")),
        index_string=INDEX,
        suppress_callback_exceptions=True,
        enable_mcp=False,
    )
    app.layout = shell()
    navigation.register(app, workspace)
    later.register(app, workspace)
    gestures.register(app)
    install_compression(app.server)
    return app
