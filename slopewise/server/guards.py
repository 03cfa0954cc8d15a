"""What every request passes through, and what every response carries."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote, unquote_plus

from flask import Flask, Response, current_app, g, jsonify, request

from slopewise.server.access import access_key, is_local
from slopewise.server.origins import host_is_allowed, origin_is_allowed
from slopewise.server.settings import Settings

MAX_REQUEST_BYTES = 2_000_000
_OWNER_COOKIE = "slopewise_owner"
# The longest that browsers allow. Each page load renews it.
_COOKIE_SECONDS = 400 * 24 * 3600
_NEEDS_KEY = (
    "This Slopewise server needs its access key. Open a link made with its Share button, "
    "or ask whoever runs it for the address that it printed at start, which ends in ?key= and the key."
)
_WRONG_HOST = "This server does not answer to that name. Whoever runs it can add the name to SLOPEWISE_ALLOWED_HOSTS."
_WRONG_ORIGIN = (
    "The request came from another site. If this server is behind a proxy, "
    "whoever runs it should add its public name to SLOPEWISE_ALLOWED_HOSTS."
)


def install_guards(app: Flask, settings: Settings, script_hashes: Iterable[str] = ()) -> None:
    """Guard every route of the app. `script_hashes` allows its inline scripts, as from Dash's `csp_hashes()`."""
    key = app.config["SLOPEWISE_KEY"] = access_key(settings)
    # Browsers share cookies between ports, so each key has a cookie of its own.
    key_cookie = f"slopewise_key_{hashlib.sha256((key or '').encode()).hexdigest()[:8]}"
    policy = _content_policy(settings, script_hashes)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.add_url_rule(f"{settings.prefix}health", "health", lambda: jsonify(status="ok"))
    _restore_prefix(app, settings.prefix)

    def is_key(offered: str | None) -> bool:
        return key is not None and offered is not None and secrets.compare_digest(offered.encode(), key.encode())

    def admit() -> Response | None:
        offered = _take_key_from_address()
        if request.endpoint == "health":
            return None
        if not host_is_allowed(request, settings):
            return _refusal(400, _WRONG_HOST)
        g.has_key = is_key(offered) or is_key(request.cookies.get(key_cookie))
        if not (key is None or g.has_key or (settings.local_access and is_local(request))):
            return _refusal(403, _NEEDS_KEY)
        g.admitted = True
        if request.method in ("GET", "HEAD"):
            return None if offered is None else _redirect_without_key()
        if not origin_is_allowed(request, settings):
            return _refusal(403, _WRONG_ORIGIN)
        # The page never compresses a request, and a compressed one would slip past the size limit.
        if request.headers.get("Content-Encoding", "identity") != "identity":
            return _refusal(415, "Compressed requests are not accepted.")
        if request.endpoint != "upload" and (request.content_length or 0) > MAX_REQUEST_BYTES:
            return _refusal(413, "The request is too large.")
        return None

    # Ahead of the hooks that Dash has already added.
    app.before_request_funcs.setdefault(None, []).insert(0, admit)

    @app.after_request
    def finish(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["Referrer-Policy"] = "no-referrer"
        response.headers["X-Content-Type-Options"] = "nosniff"
        is_page = response.mimetype == "text/html"
        if is_page or response.mimetype == "application/json":
            response.headers["Cache-Control"] = "no-store"
        if g.get("admitted") and (is_page or g.get("new_owner")):
            _set_cookie(response, _OWNER_COOKIE, owner_id(), settings)
        if key and g.get("has_key") and is_page:
            _set_cookie(response, key_cookie, key, settings)
        return response


def owner_id() -> str:
    """The secret that stands for the current request's browser. The store keeps only its hash."""
    known = request.cookies.get(_OWNER_COOKIE, "")
    return known if re.fullmatch(r"[0-9a-f]{48}", known) else g.setdefault("new_owner", secrets.token_hex(24))


def share_key() -> str | None:
    """The key for the current app's Share links, or None if it is turned off."""
    return current_app.config["SLOPEWISE_KEY"]


def _take_key_from_address() -> str | None:
    """The key that the address offers. It is struck from the request, where an access log would find it."""
    pairs = request.environ.get("QUERY_STRING", "").split("&")
    offered = [unquote_plus(pair[4:]) for pair in pairs if pair.startswith("key=")]
    if not offered:
        return None
    query = request.environ["QUERY_STRING"] = "&".join(pair for pair in pairs if not pair.startswith("key="))
    for name in request.environ.keys() & {"RAW_URI", "REQUEST_URI"}:
        request.environ[name] = request.environ[name].partition("?")[0] + (f"?{query}" if query else "")
    return offered[-1]


def _redirect_without_key() -> Response:
    # With no host, so that it holds behind a proxy, and one slash, so that it cannot name another host.
    path, query = "/" + quote((request.script_root + request.path).lstrip("/")), request.environ["QUERY_STRING"]
    return Response(status=303, headers={"Location": f"{path}?{query}" if query else path}, mimetype="text/html")


def _refusal(status: int, sentence: str) -> Response:
    if request.method not in ("GET", "HEAD") or request.accept_mimetypes.best == "application/json":
        response = jsonify(error=sentence)
        response.status_code = status
        return response
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<title>Slopewise</title><main style="font:1.1rem/1.5 system-ui;max-width:34rem;margin:18vh auto;padding:1rem">'
        f"<h1>Slopewise</h1><p>{sentence}</p></main></html>"
    )
    return Response(page, status, mimetype="text/html")


def _set_cookie(response: Response, name: str, value: str, settings: Settings) -> None:
    secure = request.is_secure or request.headers.get("X-Forwarded-Proto") == "https"
    response.set_cookie(
        name, value, _COOKIE_SECONDS, path=settings.prefix, secure=secure, httponly=True, samesite="Lax"
    )


def _content_policy(settings: Settings, script_hashes: Iterable[str]) -> str:
    directives = {
        "default-src": ["'self'"],
        "script-src": ["'self'", *script_hashes],
        # Plotly writes inline styles, and makes its pictures as data: and blob: addresses.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "font-src": ["'self'", "data:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": list(settings.frame_ancestors) or ["'none'"],
    }
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


def _restore_prefix(app: Flask, prefix: str) -> None:
    """Routes are registered under the prefix, which some proxies strip and others pass on."""
    inner = app.wsgi_app

    def with_prefix(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if not f"{path}/".startswith(prefix):
            environ["PATH_INFO"] = prefix + path.lstrip("/")
        elif f"{path}/" == prefix:
            environ["PATH_INFO"] = prefix
        return inner(environ, start_response)

    app.wsgi_app = with_prefix  # type: ignore[method-assign]
