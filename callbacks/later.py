"""Slow cards, each fetched by its own request once the rest of the view is painted."""

from typing import Any

from dash import MATCH, ClientsideFunction, Dash, Input, Output
from dash import State as Read
from dash.exceptions import PreventUpdate

from slopewise.callbacks.shown import Shown
from slopewise.components.cards import Renderer
from slopewise.errors import SlopewiseError
from slopewise.figures.theme import Look
from slopewise.views.kit.blocks import Later
from slopewise.views.kit.context import Context
from slopewise.views.shell.screen import view_of
from slopewise.workspace import Workspace


def register(app: Dash, workspace: Workspace) -> None:
    app.clientside_callback(
        ClientsideFunction("slopewise", "afterPaint"), Output("painted", "data"), Input("shown", "data")
    )

    @app.callback(Output({"later": MATCH}, "children"), Input("painted", "data"), Read({"later": MATCH}, "id"))
    def fill(shown: Any, slot: dict[str, str]) -> Any:
        if not shown:
            raise PreventUpdate
        screen = Shown(**shown)
        try:
            context = Context(workspace, workspace.state_at(screen.state or ""))
        except SlopewiseError:
            raise PreventUpdate from None
        build = next((build for build in view_of(context).later if build.id == slot["later"]), None)
        if build is None:
            raise PreventUpdate
        return Renderer(Look(**screen.look)).card_body(context.built(Later(build, "")))
