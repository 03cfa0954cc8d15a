"""A waitress server that behaves alike on Linux, macOS and Windows."""

import errno
import logging
import select
import socket
from contextlib import ExitStack, suppress
from typing import Any

import waitress
from flask import Flask
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer
from waitress.task import WSGITask

from slopewise.errors import SlopewiseError
from slopewise.server.addresses import in_url, is_every_interface
from slopewise.server.guards import admission_policy
from slopewise.server.settings import THREADS
from slopewise.state import MAX_ADDRESS
from slopewise.tables.reading import MAX_FILE_BYTES

USUAL_PORT = 8050
# Sixty browsers open 360 connections.
_CONNECTIONS = 900
# Windows has no poll, and its select holds 512 sockets.
_CONNECTIONS_UNDER_SELECT = 500
_OPEN_FILES = 4096
_SPARE_FILES = 64
_OTHER_HEADERS = 1 << 16
# Such a body stays in memory. Reading it keeps the connection in order, so the sender is sure to see a refusal.
_SMALL_BODY = 1 << 16


def listen(app: Flask, host: str, port: int | None) -> Any:
    """With no port given, the usual one or, if that is taken, any that is free."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    wanted = USUAL_PORT if port is None else port
    try:
        sockets = _bound(host, wanted)
    except (OSError, ValueError, OverflowError) as error:
        # Windows denies access to a port that is reserved, or that another program holds exclusively.
        if port is None and getattr(error, "errno", None) in (errno.EADDRINUSE, errno.EACCES):
            return listen(app, host, 0)
        reason = getattr(error, "strerror", None) or error
        raise SlopewiseError(
            f"Cannot listen on {in_url(host)}:{wanted} ({reason}). Choose another --host or --port."
        ) from None
    dispatchers: dict[int, Any] = {}
    server = waitress.create_server(
        app,
        map=dispatchers,
        sockets=sockets,
        threads=THREADS,
        connection_limit=connection_limit(),
        asyncore_use_poll=True,
        # Reading on while a request is served is what shows that its visitor has left.
        channel_request_lookahead=1,
        recv_bytes=1 << 20,
        max_request_header_size=MAX_ADDRESS + _OTHER_HEADERS,
        max_request_body_size=MAX_FILE_BYTES + 1,
        # The guards read X-Forwarded-Host and X-Forwarded-Proto.
        clear_untrusted_proxy_headers=False,
    )
    for listener in dispatchers.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = _Channel
    return server


def port_of(server: Any) -> int:
    # A name such as localhost may stand for several addresses, and then waitress has a server for each.
    return int(server.effective_listen[0][1] if hasattr(server, "effective_listen") else server.effective_port)


def connection_limit() -> int:
    """As many as this system can hold, once its limit on open files, which is 256 on macOS, has been raised."""
    most = _CONNECTIONS if hasattr(select, "poll") else _CONNECTIONS_UNDER_SELECT
    try:
        import resource
    except ImportError:
        return most
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    files = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, _OPEN_FILES)
    if soft == resource.RLIM_INFINITY or soft >= _OPEN_FILES:
        return most
    with suppress(OSError, ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (files, hard))
        soft = files
    # A connection may also hold a file, for a large request or response.
    return min(most, (soft - _SPARE_FILES) // 2)


def _bound(host: str, port: int) -> list[socket.socket]:
    """A socket for each address that `host` stands for, all on one port."""
    found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    sockets = []
    with ExitStack() as opened:
        for family, address in dict.fromkeys((entry[0], entry[4]) for entry in found):
            listener = opened.enter_context(socket.socket(family))
            # On Windows, SO_REUSEADDR would let two servers bind one port.
            listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
            if family == socket.AF_INET6:
                listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, not is_every_interface(host))
            listener.bind((address[0], port, *address[2:]))
            listener.listen()
            port = listener.getsockname()[1]
            sockets.append(listener)
        opened.pop_all()
    return sockets


class _Channel(HTTPChannel):
    def parser_class(self, _adjustments: Any) -> HTTPRequestParser:
        return _Parser(self)


class _Parser(HTTPRequestParser):
    """waitress writes a whole body to disk before the app sees the request. One that will be refused goes without."""

    content_length: int

    def __init__(self, channel: HTTPChannel) -> None:
        super().__init__(channel.adj)
        self._channel = channel

    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if not (self.chunked or self.content_length > _SMALL_BODY):
            return
        environ = WSGITask(self._channel, self).get_environment()
        if not admission_policy(self._channel.server.application).wants_body(environ):
            self.body_rcv = None
            self.content_length = 0
            # What follows on this connection is that body, and no request.
            self.connection_close, self.headers["CONNECTION"] = True, "close"
