"""The access key, and the ways in which a request carries it."""

import hashlib
import os
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

from werkzeug import Request

from slopewise.errors import SlopewiseError
from slopewise.server.settings import Settings

_KEY_HEADER = "Slopewise-Key"
_SHORTEST = 16


def new_key() -> str:
    return secrets.token_urlsafe(24)


def access_key(settings: Settings) -> str | None:
    """The key that Share links carry, made on first use, or None if the key is turned off."""
    if not settings.require_key:
        return None
    if settings.temporary_key:
        return settings.temporary_key
    path = settings.data_folder / "access-key"
    try:
        settings.data_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return _made_once(path)
    except OSError as error:
        raise SlopewiseError(
            f"The access key cannot be kept in {path}: {error.strerror}. Set SLOPEWISE_DATA_FOLDER to another folder."
        ) from None


def _made_once(path: Path) -> str:
    with suppress(FileExistsError), os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(new_key() + "\n")
        file.flush()
        os.fsync(file)
    # The worker that won the race may not have written it yet.
    for _ in range(100):
        if path.stat().st_size:
            break
        time.sleep(0.02)
    with suppress(UnicodeDecodeError):
        key = path.read_text(encoding="utf-8-sig").strip()
        # A power cut can leave a file of NUL bytes, which anyone could guess.
        if len(key) >= _SHORTEST and key.isprintable():
            return key
    raise SlopewiseError(
        f"{path} should hold a key of at least {_SHORTEST} printable characters. Delete it to have a new one made."
    )


def with_key(address: str, key: str | None) -> str:
    if key is None:
        return address
    page, _, query = address.partition("?")
    return f"{page}?{query}{'&' * bool(query)}key={quote(key, safe='')}"


def key_cookie(key: str) -> str:
    """Browsers share cookies between ports, so each key has a cookie of its own."""
    return f"slopewise_key_{hashlib.sha256(key.encode()).hexdigest()[:8]}"


def carries_key(request: Request, key: str) -> bool:
    """In its address, its cookie or, from a frame that can keep no cookie, a header."""
    # A + is a space in a form's encoding, and itself in a key that was pasted into an address.
    offered = [decode(text) for text in keys_in_address(request.environ) for decode in (unquote, unquote_plus)]
    offered += [request.cookies.get(key_cookie(key), ""), unquote(request.headers.get(_KEY_HEADER, ""))]
    return any(secrets.compare_digest(text.encode(), key.encode()) for text in offered)


def keys_in_address(environ: dict[str, Any]) -> list[str]:
    return [pair[4:] for pair in environ.get("QUERY_STRING", "").split("&") if pair.startswith("key=")]


def strike_key(environ: dict[str, Any]) -> None:
    """Take the key out of the request's address, where an access log would find it."""
    pairs = environ["QUERY_STRING"].split("&")
    query = environ["QUERY_STRING"] = "&".join(pair for pair in pairs if not pair.startswith("key="))
    for name in environ.keys() & {"RAW_URI", "REQUEST_URI"}:
        environ[name] = environ[name].partition("?")[0] + (f"?{query}" if query else "")
