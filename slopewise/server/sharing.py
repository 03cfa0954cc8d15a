"""The link that takes a colleague to an analysis, and its QR code."""

from dataclasses import dataclass
from urllib.parse import urldefrag, urlsplit

import segno
from markupsafe import Markup

from slopewise.errors import SlopewiseError
from slopewise.server.access import with_key
from slopewise.server.addresses import at_host, is_every_interface, is_loopback, public_hosts
from slopewise.server.settings import Settings
from slopewise.state import State
from slopewise.views.kit.inline import element, join
from slopewise.views.shell.exposure import exposure
from slopewise.workspace import Workspace

_FROM_A_GUEST = (
    "It has no access key, so an upload in it opens in this browser only. "
    "To share one, first open the address that Slopewise printed when it started."
)


@dataclass(frozen=True)
class Listener:
    """Where the server listens, if that is known, and how to make it listen for others."""

    host: str | None
    advice: str


def share_panel(
    page: str, via: str, key: str | None, listener: Listener, settings: Settings, workspace: Workspace
) -> Markup:
    """`page` is the address in the sender's browser, and `via` the host that they chose, if any."""
    try:
        parts = urlsplit(page)
        visible = exposure(workspace, State.from_address(parts.query))
        # Such a name would lead a colleague to their own machine.
        local = is_loopback(parts.hostname or "") or is_every_interface(parts.hostname or "")
        hosts = public_hosts(listener.host, settings) if local and listener.host else {}
        chosen = via if via in hosts else next(iter(hosts), "")
        link = with_key(urldefrag(at_host(page, chosen) if chosen else page).url, key)
    except ValueError, SlopewiseError:
        return element("p", "This page's address cannot be read. Reload it.")
    notes = ["Whoever opens it gets a copy of their own to change."]
    notes += [_FROM_A_GUEST] if workspace.sources.is_guest() else visible
    if key:
        notes.append("It carries this server's access key, so send it only to people who may see the data.")
    advice = "Connect it to a network." if is_every_interface(listener.host or "") else listener.advice
    return join(
        _qr_code(link),
        _choice(hosts, chosen, page) if len(hosts) > 1 else "",
        element(
            "div",
            element("input", value=link, readonly=True, aria_label="Link", id="share-link"),
            element("button", "Copy", class_="button primary", data_action="copy", data_value=link),
            class_="buttons",
        ),
        element("p", " ".join(notes), class_="quiet"),
        element("div", f"It works on this machine only. {advice}", class_="notice concern")
        if local and not hosts
        else "",
    )


def _qr_code(link: str) -> Markup:
    try:
        code = segno.make(link, error="l", micro=False).svg_data_uri(scale=6, border=3, light="#fff")
    except segno.DataOverflowError:
        return element("p", "Too long for a QR code.")
    return element("img", src=code, alt="QR code of the link")


def _choice(hosts: dict[str, str], chosen: str, page: str) -> Markup:
    options = [
        element("option", f"{name} ({interface})" if interface else name, value=name, selected=name == chosen)
        for name, interface in hosts.items()
    ]
    select = element("select", *options, id="share-host", data_page=page)
    return element("label", "Address on their network", select, class_="share-host")
