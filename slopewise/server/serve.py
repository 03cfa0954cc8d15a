"""Run the app under waitress, which works on every system."""

import gc
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path

from slopewise.server.addresses import as_address
from slopewise.server.announcing import announce
from slopewise.server.app import create_app
from slopewise.server.compression import pack_plotly
from slopewise.server.listening import listen, port_of
from slopewise.server.settings import Settings


def serve(paths: list[str], host: str, port: int | None, open_browser: bool) -> None:
    threading.Thread(target=pack_plotly, daemon=True).start()
    settings = Settings.from_environment()
    settings = replace(settings, publish=(*(Path(path).expanduser() for path in paths), *settings.publish))
    host = str(as_address(host.strip("[]")) or host)
    server = listen(create_app(settings, host).server, host, port)
    address = announce(host, port_of(server), settings)
    if open_browser:
        webbrowser.open(address)
    # What is loaded by now is here for good, and collections need not look at it.
    gc.freeze()
    server.run()
