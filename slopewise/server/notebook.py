"""The dashboard on a DataFrame: inline in a notebook, and otherwise in the browser."""

import sys
import threading
import webbrowser
from collections import deque
from dataclasses import replace
from typing import Any

import pandas as pd
from waitress import wasyncore

from slopewise.formula.parser import parse
from slopewise.formula.tree import column_names
from slopewise.server.access import access_key, new_key, with_key
from slopewise.server.app import create_app
from slopewise.server.listening import listen, port_of
from slopewise.server.settings import Settings
from slopewise.state import State
from slopewise.tables.table import Table
from slopewise.views.kit.context import Context
from slopewise.views.kit.inline import element
from slopewise.workspace import Workspace

_NAME = "dataframe"
_HOST = "127.0.0.1"
# Jupyter on this machine, and the editors that run notebooks. No site on the web may frame the page.
_NOTEBOOKS = ("http://localhost:*", "http://127.0.0.1:*", "https://localhost:*", "vscode-webview:", "vscode-file:")
# Running a cell again starts another dashboard, and each holds on to its data.
_MOST_OPEN = 8
_open: deque[Dashboard] = deque()


class Dashboard:
    """A server of its own, on this machine only. `url` opens it, and `close()` stops it."""

    def __init__(self, data: pd.DataFrame, state: State, port: int, framed: bool) -> None:
        # The table keeps the data as they are now. Opening it here raises any refusal in the caller's cell.
        table = Table(data)
        table.frame.attrs = {"title": table.title, **table.about}
        if not set(column_names(parse(table.about.get("formula", "1")))) <= set(table.names):
            # pandas carries a bundled table's first model over to any selection of its columns.
            del table.frame.attrs["formula"]
        Context(Workspace({_NAME: table.frame}), state)
        settings = Settings.from_environment()
        ancestors = (*settings.frame_ancestors, *_NOTEBOOKS * framed)
        # The key is saved with the notebook's output, so it must open nothing but this dashboard.
        settings = replace(settings, publish=(), temporary_key=new_key(), frame_ancestors=ancestors)
        self._server = listen(create_app(settings, _HOST, {_NAME: table.frame}).server, _HOST, port)
        # Jupyter is at localhost, so its frame and a tab of its own share their cookies.
        page = f"http://localhost:{port_of(self._server)}{settings.prefix}{state.address.removesuffix('?')}"
        self.url = with_key(page, access_key(settings))
        self._thread = threading.Thread(target=self._run, name="slopewise", daemon=True)
        self._thread.start()

    def _run(self) -> None:
        self._server.run()
        self._server.task_dispatcher.shutdown()

    def wait(self) -> None:
        # On Windows, Ctrl+C cannot break a wait that has no timeout.
        while self._thread.is_alive():
            self._thread.join(0.5)

    def close(self) -> None:
        if self._thread.is_alive():
            self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._server._map))
            self.wait()

    def __repr__(self) -> str:
        return f"<Slopewise at {self.url}>"


def explore(data: pd.DataFrame, state: State, port: int, height: int) -> Dashboard:
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    in_notebook = hasattr(shell, "kernel")
    dashboard = Dashboard(data, state, port, in_notebook)
    _open.append(dashboard)
    if len(_open) > _MOST_OPEN:
        _open.popleft().close()
    if in_notebook:
        from IPython.display import display

        frame = element(
            "iframe", src=dashboard.url, title="Slopewise", width="100%", height=str(height), style="border:0"
        )
        link = element("a", "Open in a tab of its own", href=dashboard.url, target="_blank")
        display({"text/html": f"<div>{frame}{link}</div>", "text/plain": repr(dashboard)}, raw=True)
        return dashboard
    at_a_prompt = shell is not None or hasattr(sys, "ps1") or sys.flags.interactive
    print(f"Slopewise is running at {dashboard.url}{'' if at_a_prompt else ' (Ctrl+C stops it)'}", flush=True)
    webbrowser.open(dashboard.url)
    if not at_a_prompt:
        try:
            dashboard.wait()
        except KeyboardInterrupt:
            dashboard.close()
    return dashboard
