"""Host names and IP addresses, and those by which others can reach this machine."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit

import psutil

from slopewise.server.settings import Settings

# Containers, virtual machines and tunnels, which a phone in the same room is least likely to reach.
_VIRTUAL = re.compile(r"docker|br-|bridge|veth|virbr|vmnet|vmware|vbox|virtualbox|u?tun|tap|wg|tailscale", re.I)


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


def is_every_interface(name: str) -> bool:
    address = as_address(name)
    return address is not None and address.is_unspecified


def in_url(name: str) -> str:
    return f"[{name}]" if ":" in name else name


def at_host(address: str, host: str) -> str:
    """The same page under another host. It keeps its port, unless the host names one."""
    parts = urlsplit(address)
    has_port = ":" in host.rpartition("]")[2]
    return parts._replace(netloc=f"{host}:{parts.port}" if parts.port and not has_port else host).geturl()


def public_hosts(host: str, settings: Settings) -> dict[str, str]:
    """What others can call a server that listens on `host`, likeliest first, each with its interface's name."""
    if is_loopback(host):
        return {}
    if settings.allowed_hosts:
        return dict.fromkeys(settings.allowed_hosts, "")
    if not is_every_interface(host):
        return {in_url(host): ""}
    families = (socket.AF_INET, socket.AF_INET6) if ":" in host else (socket.AF_INET,)
    down = {name for name, status in psutil.net_if_stats().items() if not status.isup}
    found = [
        (interface, ipaddress.ip_address(entry.address))
        for interface, entries in psutil.net_if_addrs().items()
        for entry in entries
        if entry.family in families and interface not in down
    ]
    found.sort(key=lambda pair: (bool(_VIRTUAL.match(pair[0])), pair[1].version))
    return {in_url(str(ip)): interface for interface, ip in found if not (ip.is_loopback or ip.is_link_local)}
