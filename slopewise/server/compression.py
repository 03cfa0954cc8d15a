"""Gzip for responses. Dash's own `compress=True` would squeeze Plotly's 5 MB again for every visitor."""

import gzip
from functools import lru_cache
from importlib.resources import files

from flask import Flask, Response, request

_TEXT = ("application/json", "application/javascript", "text/javascript", "text/css", "text/html", "image/svg+xml")
_WORTHWHILE = 1500


@lru_cache(maxsize=64)
def _packed_for_good(content: bytes) -> bytes:
    return gzip.compress(content, 6, mtime=0)


def pack_plotly() -> None:
    """Done at start, so that the first visitor does not wait for it."""
    _packed_for_good((files("plotly") / "package_data" / "plotly.min.js").read_bytes())


def install_compression(server: Flask) -> None:
    @server.after_request
    def compress(response: Response) -> Response:
        if response.status_code != 200 or response.mimetype not in _TEXT or "gzip" not in request.accept_encodings:
            return response
        response.direct_passthrough = False
        content = response.get_data()
        if len(content) >= _WORTHWHILE:
            lasting = response.mimetype.endswith(("javascript", "css"))
            response.set_data(_packed_for_good(content) if lasting else gzip.compress(content, 1))
            response.content_encoding = "gzip"
            response.vary.add("Accept-Encoding")
        return response
