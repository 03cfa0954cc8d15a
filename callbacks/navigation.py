"""The one callback that joins the controls, the address and the screen.

Two callbacks, one in each direction, would be a cycle. This one compares all that the browser has with what it was
last sent. It never asks what triggered it, because Dash drops a request when a newer one overtakes it.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import orjson
from dash import ALL, Dash, Input, Output, ctx, no_update
from dash import State as Read
from dash.exceptions import PreventUpdate

from slopewise.callbacks.drawing import REGIONS, Drawing
from slopewise.callbacks.shown import Shown
from slopewise.errors import SlopewiseError
from slopewise.figures.theme import Look
from slopewise.state import State
from slopewise.views.edits import edited
from slopewise.views.refusals import bugs_as_refusals, refusal
from slopewise.views.screen import Screen, open_screen
from slopewise.workspace import Workspace


@dataclass(frozen=True)
class Change:
    key: str
    value: Any
    default: Any = None


def register(app: Dash, workspace: Workspace) -> None:
    @app.callback(
        output={
            "search": Output("address", "search"),
            "formula": Output("formula", "value"),
            "shown": Output("shown", "data"),
            "look": Output("page", "className"),
            **{region: Output(region, "children") for region in REGIONS},
        },
        inputs={
            "search": Input("address", "search"),
            "formula": Input("formula", "value"),
            "values": Input({"control": ALL}, "value"),
            "gesture": Input("gesture", "data"),
            "system": Input("system", "data"),
        },
        state={"drawn": Read({"control": ALL}, "drawn"), "shown": Read("shown", "data")},
    )
    def navigate(
        search: str | None, formula: str, values: list[Any], gesture: Any, system: Any, drawn: list[Any], shown: Any
    ) -> dict[str, Any]:
        before, search = Shown(**shown or {}), search or ""
        keys = [control["id"]["control"] for control in ctx.args_grouping["values"]]
        changes = [
            Change(key, value, was["default"])
            for key, value, was in zip(keys, values, drawn, strict=True)
            if value != was["value"]
        ]
        if (formula or "") != before.formula:
            changes.insert(0, Change("formula", formula))
        if gesture and gesture["stamp"] != before.gesture:
            changes.append(Change(gesture["key"], gesture["value"]))
        navigated = search != before.search
        screen, asked = _open(workspace, before, search, [] if navigated else changes)
        context = screen.context
        dark = {"dark": True, "light": False}.get(context.state.get("theme"), bool(system and system["dark"]))
        narrow = bool(system and system["narrow"])
        look = Look(dark, context.state.present and not narrow, narrow)
        if not (navigated or changes or vars(look) != before.look):
            raise PreventUpdate
        if changes and not navigated and not screen.refused:
            search = context.address_of(context.state).removesuffix("?")
        # A refused formula stays in the box, to be corrected.
        typed = navigated or any(change.key == "formula" for change in changes)
        text = asked.formula if screen.refused and typed and asked.formula else context.state.formula
        drawing, touched = _drawing(screen, look, before, changes), [change.key for change in changes]
        stamp = gesture and gesture["stamp"]
        after = Shown(search, context.state.address, text, stamp, vars(look), drawing.checksums, drawing.axes)
        return {region: drawing.children(region, before.parts.get(region), touched) for region in REGIONS} | {
            "look": " ".join(["dark" if look.dark else "light", *screen.looks]),
            "search": no_update if navigated or search == before.search else search,
            "formula": no_update if text == formula else text,
            "shown": vars(after),
        }


def _open(workspace: Workspace, before: Shown, search: str, changes: list[Change]) -> tuple[Screen, State]:
    """The screen, and the state that was asked for."""
    last_good = None if before.state is None else State.from_address(before.state)
    asked = last_good or State()
    try:
        with bugs_as_refusals():
            if search != before.search:
                asked = State.from_address(search)
            for change in changes:
                if change.key == "formula" and not str(change.value or "").strip():
                    raise SlopewiseError("The formula is empty. Write one such as y ~ x + z.")
                if change.key == "data":
                    asked = asked.changed({"data": str(change.value)})
                    break
                asked = edited(asked, workspace.dataset(asked).table, change.key, change.value, change.default)
    except SlopewiseError as error:
        return open_screen(workspace, last_good or State(), None, refusal(error, asked)), asked
    return open_screen(workspace, asked, last_good), asked


def _drawing(screen: Screen, look: Look, before: Shown, changes: list[Change]) -> Drawing:
    typed = {change.key: str(change.value or "") for change in changes if screen.refused}
    draw = partial(Drawing, screen, look, before.axes, typed)
    return screen.context.remember((screen, look, orjson.dumps(before.axes)), draw, size=0) if screen.shared else draw()
