"""Run the app under waitress, which works on every system."""

import errno
import gc
import logging
import threading
import webbrowser
from dataclasses import replace
from pathlib import Path
from typing import Any

import waitress
from flask import Flask

from slopewise.errors import SlopewiseError
from slopewise.server.access import access_key, is_loopback
from slopewise.server.app import create_app
from slopewise.server.compression import pack_plotly
from slopewise.server.settings import Settings
from slopewise.server.sharing import EVERY_INTERFACE, public_name, share_link
from slopewise.tables.reading import MAX_FILE_BYTES

USUAL_PORT = 8050


def serve(paths: list[str], host: str, port: int | None, open_browser: bool) -> None:
    threading.Thread(target=pack_plotly, daemon=True).start()
    settings = Settings.from_environment()
    settings = replace(settings, publish=(*(Path(path).expanduser() for path in paths), *settings.publish))
    server = listen(create_app(settings, host).server, host, port)
    port, key = port_of(server), access_key(settings)
    with_key = f"?key={key}" if key else ""
    here = "127.0.0.1" if host in EVERY_INTERFACE else public_name(host, settings)
    open_door = settings.local_access and (is_loopback(host) or host in EVERY_INTERFACE)
    address = f"http://{here}:{port}{settings.prefix}{'' if open_door else with_key}"
    print(f"Slopewise is running at {address} (Ctrl+C stops it)", flush=True)
    if not is_loopback(host):
        print(f"Others can open {share_link(f'http://localhost:{port}{settings.prefix}', key, host, settings)}")
    print(f"Access key: {key}" if key else "The access key is off: anyone who can reach this port gets in.", flush=True)
    if open_browser:
        webbrowser.open(address)
    # What is loaded by now is here for good, and collections need not look at it.
    gc.freeze()
    server.run()


def listen(app: Flask, host: str, port: int | None) -> Any:
    """With no port given, the usual one or, if that is taken, any that is free."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        return waitress.create_server(
            app,
            host=host,
            port=USUAL_PORT if port is None else port,
            threads=8,
            # Sixty browsers open 360 connections.
            connection_limit=900,
            asyncore_use_poll=True,
            recv_bytes=1 << 20,
            # So that a request can tell when its visitor has left.
            channel_request_lookahead=1,
            max_request_body_size=MAX_FILE_BYTES + 1,
            # The guards have to see that a request came through a proxy.
            clear_untrusted_proxy_headers=False,
        )
    except (OSError, ValueError, OverflowError) as error:
        if port is None and getattr(error, "errno", None) == errno.EADDRINUSE:
            return listen(app, host, 0)
        reason = getattr(error, "strerror", None) or error
        raise SlopewiseError(f"Cannot listen on {host}:{port} ({reason}). Choose another --host or --port.") from None


def port_of(server: Any) -> int:
    # A name such as localhost may stand for several addresses, and then waitress has a server for each.
    return int(server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port)
