"""Who comes in, decided from a request's headers alone, so that its body need not be read to refuse it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from werkzeug import Request

from slopewise.server.access import carries_key
from slopewise.server.addresses import host_name, is_loopback
from slopewise.server.origins import host_is_allowed, origin_is_allowed
from slopewise.server.settings import Settings

MAX_REQUEST_BYTES = 2_000_000
READ_METHODS = ("GET", "HEAD")


class Refusal(NamedTuple):
    status: int
    sentence: str


_NEEDS_KEY = Refusal(
    403,
    "This Slopewise server needs its access key. Open a link made with its Share button, "
    "or ask whoever runs it for the address that it printed at start, which ends in ?key= and the key.",
)
_WRONG_HOST = Refusal(
    400, "This server does not answer to that name. Whoever runs it can add the name to SLOPEWISE_ALLOWED_HOSTS."
)
_WRONG_ORIGIN = Refusal(
    403,
    "The request came from another site. If this server is behind a proxy, "
    "whoever runs it should add its public name to SLOPEWISE_ALLOWED_HOSTS.",
)


@dataclass(frozen=True)
class AdmissionPolicy:
    """Nothing in a request tells a local browser from a proxy on this machine, so only the key opens everything."""

    settings: Settings
    key: str | None
    admits_guests: bool
    """Whether a visitor with no key may use the bundled tables and their own uploads."""

    def is_guest(self, request: Request) -> bool:
        return self.key is not None and not carries_key(request, self.key)

    def refusal(self, request: Request, is_static: bool = False) -> Refusal | None:
        if not host_is_allowed(request, self.settings):
            return _WRONG_HOST
        # A site that points its own name at this machine is no guest.
        welcome = self.admits_guests and is_loopback(host_name(request.headers.get("Host", "")))
        if not (is_static or welcome) and self.is_guest(request):
            return _NEEDS_KEY
        if request.method in READ_METHODS:
            return None
        if not origin_is_allowed(request, self.settings):
            return _WRONG_ORIGIN
        # The page never compresses a request, and a compressed one would slip past the size limit.
        if request.headers.get("Content-Encoding", "identity") != "identity":
            return Refusal(415, "Compressed requests are not accepted.")
        if request.path != f"{self.settings.prefix}upload" and (request.content_length or 0) > MAX_REQUEST_BYTES:
            return Refusal(413, "The request is too large.")
        return None

    def wants_body(self, environ: dict[str, Any]) -> bool:
        request = Request(self.under_prefix(environ))
        return request.method not in READ_METHODS and self.refusal(request) is None

    def under_prefix(self, environ: dict[str, Any]) -> dict[str, Any]:
        """Routes are registered under the prefix, which some proxies strip and others pass on."""
        path, prefix = environ.get("PATH_INFO", ""), self.settings.prefix
        if not f"{path}/".startswith(prefix):
            environ["PATH_INFO"] = prefix + path.lstrip("/")
        elif f"{path}/" == prefix:
            environ["PATH_INFO"] = prefix
        return environ
