"""Host and Origin checks: other sites may not act through a visitor's browser."""

import socket

from werkzeug import Request

from slopewise.server.addresses import as_address, host_name, is_loopback
from slopewise.server.settings import Settings


def host_is_allowed(request: Request, settings: Settings) -> bool:
    name = host_name(request.headers.get("Host", ""))
    if is_loopback(name):
        return True
    if settings.allowed_hosts:
        return name in map(host_name, settings.allowed_hosts)
    # A site that points its own name at this server gets nowhere without the key.
    return settings.require_key or as_address(name) is not None or name == socket.gethostname().lower()


def origin_is_allowed(request: Request, settings: Settings) -> bool:
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    if site is not None:
        return site in ("same-origin", "none")
    if origin is None:
        return True
    # Over plain HTTP, browsers send only Origin. Proxies may drop the port from the Host that they pass on.
    sender = origin.partition("://")[2].lower()
    own = [request.headers.get("Host", ""), request.headers.get("X-Forwarded-Host", "").partition(",")[0]]
    return bool(sender) and any(
        host.strip().lower() in (sender, host_name(sender)) for host in [*own, *settings.allowed_hosts]
    )
