"""What a server prints when it starts."""

from slopewise.server.access import access_key, with_key
from slopewise.server.addresses import at_host, in_url, is_every_interface, public_hosts
from slopewise.server.settings import Settings


def announce(host: str, port: int, settings: Settings, scheme: str = "http") -> str:
    """Print the addresses of a server that listens on `host`, and return the one for this machine."""
    key = access_key(settings)
    here = ("[::1]" if ":" in host else "127.0.0.1") if is_every_interface(host) else in_url(host)
    address = with_key(f"{scheme}://{here}:{port}{settings.prefix}", key)
    lines = [f"Slopewise is running at {address} (Ctrl+C stops it)"]
    for name, interface in public_hosts(host, settings).items():
        lines.append(f"Others can open {at_host(address, name)}{f' ({interface})' if interface else ''}")
    lines.append(f"Access key: {key}" if key else "The access key is off: anyone who can reach this port gets in.")
    print("\n".join(lines), flush=True)
    return address
