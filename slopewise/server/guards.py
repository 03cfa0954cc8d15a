"""What every request passes through, and what every response carries."""

import re
import secrets
from collections.abc import Iterable
from urllib.parse import quote

from flask import Flask, Response, current_app, g, jsonify, request

from slopewise.server.access import access_key, key_cookie, keys_in_address, strike_key
from slopewise.server.admission import MAX_REQUEST_BYTES, READ_METHODS, AdmissionPolicy, Refusal
from slopewise.server.settings import Settings

_OWNER_COOKIE = "slopewise_owner"
_OWNER_HEADER = "Slopewise-Owner"
# The longest that browsers allow. Each page load renews it.
_COOKIE_SECONDS = 400 * 24 * 3600
# The routes of scripts, styles and fonts. They are the same on every server, and a frame asks for them with no key.
_STATIC = ("assets/", "_dash-component-suites/", "_favicon.ico")


def install_guards(
    app: Flask, settings: Settings, script_hashes: Iterable[str] = (), admits_guests: bool = False
) -> None:
    """Guard every route of the app. `script_hashes` allows its inline scripts, as from Dash's `csp_hashes()`."""
    admission = app.extensions["slopewise.admission"] = AdmissionPolicy(settings, access_key(settings), admits_guests)
    policy = _content_policy(settings, script_hashes)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.add_url_rule(f"{settings.prefix}health", "health", lambda: jsonify(status="ok"))
    inner = app.wsgi_app
    app.wsgi_app = lambda environ, start: inner(admission.under_prefix(environ), start)  # type: ignore[method-assign,assignment]

    def admit() -> Response | None:
        route = request.url_rule.rule.removeprefix(settings.prefix) if request.url_rule else None
        is_static = request.method in READ_METHODS and (route or "").startswith(_STATIC)
        refusal, g.is_guest = admission.refusal(request, is_static), admission.is_guest(request)
        if offered := keys_in_address(request.environ):
            strike_key(request.environ)
        if route == "health" or (is_static and not refusal):
            return None
        if refusal:
            return _refusal_page(refusal, settings)
        g.admitted = True
        # A frame may lose the cookie, and with a redirect the key. Over plain HTTP, browsers do not say what is one.
        maybe_framed = settings.frame_ancestors and request.headers.get("Sec-Fetch-Dest") != "document"
        return _redirect_without_key() if offered and route == "" and not maybe_framed else None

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
            _set_cookie(response, _OWNER_COOKIE, owner_id(), _COOKIE_SECONDS, settings)
        if g.get("admitted") and is_page and (key := share_key()):
            _set_cookie(response, key_cookie(key), key, None if settings.temporary_key else _COOKIE_SECONDS, settings)
        return response


def admission_policy(app: Flask) -> AdmissionPolicy:
    return app.extensions["slopewise.admission"]


def owner_id() -> str:
    """The secret that stands for the current request's browser. The store keeps only its hash."""
    known = request.cookies.get(_OWNER_COOKIE) or request.headers.get(_OWNER_HEADER, "")
    return known if re.fullmatch(r"[0-9a-f]{48}", known) else g.setdefault("new_owner", secrets.token_hex(24))


def is_guest() -> bool:
    """Whether the current request came without a key that the server asks for."""
    return g.get("is_guest", True)


def share_key() -> str | None:
    """The key for the current visitor's Share links. Only one who brought it is ever shown it."""
    return None if is_guest() else admission_policy(current_app).key


def _redirect_without_key() -> Response:
    # With no host, so that it holds behind a proxy, and one slash, so that it cannot name another host.
    path, query = "/" + quote((request.script_root + request.path).lstrip("/")), request.environ["QUERY_STRING"]
    return Response(status=303, headers={"Location": f"{path}?{query}" if query else path}, mimetype="text/html")


def _refusal_page(refusal: Refusal, settings: Settings) -> Response:
    status, sentence = refusal
    if request.method not in READ_METHODS or request.accept_mimetypes.best == "application/json":
        response = jsonify(error=sentence)
        response.status_code = status
        return response
    page = (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<title>Slopewise</title><main style="font:1.1rem/1.5 system-ui;max-width:34rem;margin:18vh auto;padding:1rem">'
        f"<h1>Slopewise</h1><p>{sentence}</p></main>"
        f'<script src="{settings.prefix}assets/frames.js" data-refused></script></html>'
    )
    return Response(page, status, mimetype="text/html")


def _set_cookie(response: Response, name: str, value: str, seconds: int | None, settings: Settings) -> None:
    secure = request.is_secure or request.headers.get("X-Forwarded-Proto") == "https"
    response.set_cookie(name, value, seconds, path=settings.prefix, secure=secure, httponly=True, samesite="Lax")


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
