"""The one callback that joins the controls, the address and the screen.

Two callbacks, one in each direction, would be a cycle. This one compares all that the browser has with what it was
last sent. It never asks what triggered it, because Dash drops a request when a newer one overtakes it.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import orjson
from dash import ALL, Dash, Input, Output, ctx, no_update
from dash import State as Read
from dash.exceptions import PreventUpdate
from flask import request

from slopewise.callbacks.drawing import REGIONS, Drawing
from slopewise.callbacks.shown import Shown
from slopewise.figures.theme import Look
from slopewise.views.shell.visit import Change, Visit, arrive, respond
from slopewise.workspace import Workspace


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
        navigated, state = search != before.search, None if before.state is None else workspace.state_at(before.state)
        if navigated or state is None:
            visit, changes = arrive(workspace, search, state), []
        else:
            visit = respond(workspace, state, before.unapplied, changes)
        screen = visit.screen
        dark = {"dark": True, "light": False}.get(screen.state.get("theme"), bool(system and system["dark"]))
        narrow = bool(system and system["narrow"])
        look = Look(dark, screen.state.present and not narrow, narrow)
        if not (navigated or changes or vars(look) != before.look | {"boxes": ""}):
            raise PreventUpdate
        look = replace(look, boxes=request.headers.get("X-Slopewise-Boxes", ""))
        if changes and not (screen.refused and screen.state == state):
            search = screen.address.removesuffix("?")

        text = visit.unapplied.get("formula", screen.state.formula)
        drawing, touched = _drawing(visit, look, before, changes), [change.key for change in changes]
        stamp, unapplied = gesture and gesture["stamp"], dict(visit.unapplied)
        after = Shown(
            search,
            workspace.address_of(screen.state),
            text,
            stamp,
            vars(look),
            drawing.outlines,
            drawing.axes,
            unapplied,
        )
        return {region: drawing.children(region, before.parts.get(region), touched) for region in REGIONS} | {
            "look": " ".join(["dark" if look.dark else "light", *screen.css_classes]),
            "search": no_update if navigated or search == before.search else search,
            "formula": no_update if text == formula else text,
            "shown": vars(after),
        }


def _drawing(visit: Visit, look: Look, before: Shown, changes: list[Change]) -> Drawing:
    screen = visit.screen
    refused_text = {
        change.key: str(change.value or "") for change in changes if screen.refused and change.key != "where"
    }
    draw = partial(Drawing, screen, look, before.axes, refused_text | dict(visit.unapplied))
    if screen.is_cached and screen.context:
        return screen.context.remember(
            (screen, look, orjson.dumps(before.axes, option=orjson.OPT_SORT_KEYS)), draw, size=0
        )
    return draw()
