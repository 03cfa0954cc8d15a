"""Run the app under waitress, which works on every system."""

import webbrowser
from pathlib import Path

import waitress

from slopewise.errors import SlopewiseError
from slopewise.server.app import create_app


def serve(files: list[str], host: str, port: int, open_browser: bool) -> None:
    app = create_app({Path(name).stem: Path(name).resolve() for name in files})
    try:
        # Sixty browsers open 360 connections.
        server = waitress.create_server(app.server, host=host, port=port, threads=8, connection_limit=900)
    except OSError as error:
        raise SlopewiseError(f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --port.") from None
    address = f"http://{host}:{server.effective_port}/"
    print(f"Slopewise is running at {address} (Ctrl+C stops it)", flush=True)
    if open_browser:
        webbrowser.open(address)
    server.run()
