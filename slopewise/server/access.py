"""The access key, and who may come in without it."""

import ipaddress
import os
import secrets
import time
from pathlib import Path

import psutil
from flask import Request

from slopewise.errors import SlopewiseError
from slopewise.server.settings import Settings

_FORWARDING = ("forwarded", "x-forwarded-", "x-real-ip", "x-original-", "via", "cf-connecting-ip", "true-client-ip")


def access_key(settings: Settings) -> str | None:
    """The key that Share links carry, made on first use, or None if the key is turned off."""
    if not settings.require_key:
        return None
    path = settings.data_folder / "access-key"
    try:
        settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return _made_once(path)
    except OSError as error:
        raise SlopewiseError(
            f"The access key cannot be kept in {path}: {error.strerror}. Set SLOPEWISE_DATA_FOLDER to another folder."
        ) from None


def _made_once(path: Path) -> str:
    try:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
            file.write(secrets.token_urlsafe(24) + "\n")
    except FileExistsError:
        pass
    # The worker that won the race may not have written it yet.
    for _ in range(100):
        if len(key := path.read_text(encoding="utf-8").strip()) >= 16:
            return key
        time.sleep(0.02)
    raise SlopewiseError(f"{path} should hold a key of at least 16 characters. Delete it to have a new one made.")


def host_name(host: str) -> str:
    """A Host header or an origin's host, without its port."""
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower().rstrip(".")


def as_address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


def is_loopback(name: str) -> bool:
    address = as_address(name)
    return address.is_loopback if address else name == "localhost"


def is_local(request: Request) -> bool:
    """Whether the request comes straight from this machine. One that a proxy here passes on does not."""
    if not (is_loopback(request.remote_addr or "") and is_loopback(host_name(request.headers.get("Host", "")))):
        return False
    if any(name.lower().startswith(_FORWARDING) for name, _ in request.headers):
        return False
    # A bare proxy_pass in nginx names 127.0.0.1 as the Host and adds no header. But it speaks HTTP/1.0 or, like
    # any HTTP proxy, replaces the visitor's Connection header. Apache writes its own as Keep-Alive.
    if request.environ.get("SERVER_PROTOCOL") != "HTTP/1.1":
        return False
    if request.headers.get("Connection") == "keep-alive":
        return True
    # That leaves scripts, such as curl, whose headers are just like a proxy's. A test client has no socket.
    port = request.environ.get("REMOTE_PORT")
    return port is None or _is_plain_client(int(port))


def _is_plain_client(port: int) -> bool:
    """Whether the process at the other end can be seen, and takes no connections itself as a proxy must."""
    try:
        sockets = psutil.net_connections("tcp")
    except psutil.AccessDenied:
        return False
    peers = {end.pid for end in sockets if end.status == psutil.CONN_ESTABLISHED and end.laddr and end.laddr[1] == port}
    servers = {end.pid for end in sockets if end.status == psutil.CONN_LISTEN} - {os.getpid()}
    return bool(peers) and None not in peers and not peers & servers
