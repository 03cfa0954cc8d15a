"""The link that takes a colleague to an analysis, and its QR code."""

import socket
from urllib.parse import urlsplit, urlunsplit

import segno
from markupsafe import Markup

from slopewise.errors import SlopewiseError
from slopewise.server.access import is_loopback
from slopewise.server.settings import Settings
from slopewise.views.exposure import exposure
from slopewise.views.inline import element, join
from slopewise.workspace import Workspace

EVERY_INTERFACE = ("0.0.0.0", "::")


def public_name(host: str, settings: Settings) -> str:
    """What others call a server that listens on `host`."""
    name = host if host not in EVERY_INTERFACE else next(iter(settings.allowed_hosts), socket.gethostname())
    return f"[{name}]" if name.count(":") > 1 and not name.startswith("[") else name


def share_link(page: str, key: str | None, host: str | None, settings: Settings) -> str:
    """`page` is the address in the sender's browser, where localhost would lead a colleague to their own machine."""
    parts = urlsplit(page)
    if is_loopback(parts.hostname or "") and host and not is_loopback(host):
        name = public_name(host, settings)
        has_port = ":" in name.rpartition("]")[2]
        parts = parts._replace(netloc=f"{name}:{parts.port}" if parts.port and not has_port else name)
    return urlunsplit(parts._replace(query="&".join(filter(None, (parts.query, key and f"key={key}"))), fragment=""))


def share_panel(page: str, key: str | None, host: str | None, settings: Settings, workspace: Workspace) -> Markup:
    try:
        visible = exposure(workspace, workspace.state_at(urlsplit(page).query))
        link = share_link(page, key, host, settings)
        code = segno.make(link, error="l", micro=False).svg_data_uri(scale=6, border=3, light="#fff")
    except segno.DataOverflowError:
        code = ""
    except ValueError, SlopewiseError:
        return element("p", "This page's address cannot be read. Reload it.")
    notes = ["Whoever opens it gets a copy of their own to change.", *visible]
    if key:
        notes.append("It carries this server's access key, so send it only to people who may see the data.")
    local = "It works on this machine only. For others, start Slopewise with --host 0.0.0.0."
    return join(
        element("img", src=code, alt="QR code of the link") if code else element("p", "Too long for a QR code."),
        element(
            "div",
            element("input", value=link, readonly=True, aria_label="Link", id="share-link"),
            element("button", "Copy", class_="button primary", data_action="copy", data_value=link),
            class_="buttons",
        ),
        element("p", " ".join(notes), class_="quiet"),
        element("div", local, class_="notice concern") if is_loopback(urlsplit(link).hostname or "") else "",
    )
