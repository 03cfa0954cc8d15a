"""The store of uploads: a folder that any number of workers and machines may share.

    uploads/<id>/original       the bytes as they came
    uploads/<id>/record.json    the format's version, the file's name, size and time, and its owner's hash
    owners/<hash>/<id>          an empty file that lists an upload for its owner

There are no locks. A record is written whole by renaming, and an upload exists once it has one.
"""

import contextlib
import hashlib
import json
import re
import secrets
import shutil
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from slopewise.errors import SlopewiseError
from slopewise.tables.memory import size_in_words
from slopewise.tables.reading import MAX_FILE_BYTES

FORMAT_VERSION = 1
_ID = re.compile(r"upload-[0-9a-f]{32}")
_ABANDONED_AFTER_SECONDS = 24 * 3600
# What the folder and the record take on disk, so that tiny files also fill the store.
_OVERHEAD_BYTES = 8192


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    size: int
    created: datetime
    path: Path


def is_upload_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


class Store:
    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder = folder
        self._capacity = capacity

    def add(
        self, chunks: Iterable[bytes], size: int, name: str, owner: str, check: Callable[[Upload], object]
    ) -> Upload:
        """Keep a file of `size` bytes. If it does not arrive whole, or `check` raises, nothing of it is kept."""
        name = _display_name(name)
        if size == 0:
            raise SlopewiseError(f"{name} is empty.")
        if size > MAX_FILE_BYTES:
            raise SlopewiseError(f"{name} is larger than the limit of {size_in_words(MAX_FILE_BYTES)}.")
        upload_id = f"upload-{secrets.token_hex(16)}"
        home = self._home(upload_id)
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            home.parent.mkdir(mode=0o700, exist_ok=True)
            home.mkdir()
            self._receive(chunks, size, name, home / "original")
            created = datetime.now(UTC).isoformat()
            self._write(upload_id, {"name": name, "size": size, "created": created, "owner": _hashed(owner)})
            upload = self.get(upload_id)
            check(upload)
            self._shelf(owner).parent.mkdir(mode=0o700, exist_ok=True)
            self._shelf(owner).mkdir(exist_ok=True)
            (self._shelf(owner) / upload_id).touch()
        except BaseException as error:
            shutil.rmtree(home, ignore_errors=True)
            if isinstance(error, OSError):
                raise SlopewiseError(
                    f"{name} could not be stored: {error.strerror or 'the upload broke off'}."
                ) from None
            raise
        return upload

    def get(self, upload_id: str) -> Upload:
        """An upload, for anyone who has its id."""
        record = self._record(upload_id)
        created = datetime.fromisoformat(record["created"])
        return Upload(upload_id, record["name"], record["size"], created, self._home(upload_id) / "original")

    def owned_by(self, owner: str) -> list[Upload]:
        """The owner's uploads, newest first."""
        uploads = []
        for entry in self._shelf(owner).glob("upload-*"):
            with contextlib.suppress(SlopewiseError):
                uploads.append(self.get(entry.name))
        return sorted(uploads, key=lambda upload: upload.created, reverse=True)

    def delete(self, upload_id: str, owner: str) -> None:
        if not secrets.compare_digest(self._record(upload_id)["owner"], _hashed(owner)):
            raise SlopewiseError("Only the browser that sent a file can delete it.")
        try:
            (self._home(upload_id) / "original").unlink(missing_ok=True)
        except PermissionError:
            raise SlopewiseError("The file is in use or protected, so it was not deleted. Try again.") from None
        self._write(upload_id, {"deleted": True})
        (self._shelf(owner) / upload_id).unlink(missing_ok=True)

    def _receive(self, chunks: Iterable[bytes], size: int, name: str, path: Path) -> None:
        with path.open("wb") as file:
            # Claim the room before counting, so that two uploads at once cannot both take the last of it.
            file.truncate(size)
            if self._used() > self._capacity or size > shutil.disk_usage(path).free:
                raise SlopewiseError(
                    f"The store of uploads has no room for {name} ({size_in_words(size)}). "
                    "Delete a file of yours, or ask whoever runs this server for more room."
                )
            for chunk in chunks:
                file.write(chunk)
            if file.tell() != size:
                raise SlopewiseError(f"The upload of {name} broke off before the end. Send it again.")

    def _used(self) -> int:
        used = 0
        for original in (self._folder / "uploads").glob("upload-*/original"):
            with contextlib.suppress(FileNotFoundError):
                status = original.stat()
                stale = time.time() - status.st_mtime > _ABANDONED_AFTER_SECONDS
                if stale and not original.with_name("record.json").exists():
                    # A worker died while receiving it.
                    shutil.rmtree(original.parent, ignore_errors=True)
                else:
                    used += status.st_size + _OVERHEAD_BYTES
        return used

    def _home(self, upload_id: str) -> Path:
        if not is_upload_id(upload_id):
            raise _unknown()
        return self._folder / "uploads" / upload_id

    def _shelf(self, owner: str) -> Path:
        return self._folder / "owners" / _hashed(owner)

    def _record(self, upload_id: str) -> dict[str, Any]:
        try:
            record = json.loads((self._home(upload_id) / "record.json").read_text(encoding="utf-8"))
        except FileNotFoundError:
            raise _unknown() from None
        except OSError, ValueError:
            raise SlopewiseError("The server's record of this upload cannot be read. Upload the file again.") from None
        if record["version"] > FORMAT_VERSION:
            raise SlopewiseError("This file was stored by a later release of Slopewise. Upgrade to open it.")
        if record.get("deleted"):
            raise SlopewiseError("This file was deleted by the person who uploaded it.")
        return record

    def _write(self, upload_id: str, record: dict[str, Any]) -> None:
        draft = self._home(upload_id) / f"{secrets.token_hex(8)}.draft"
        draft.write_text(json.dumps({"version": FORMAT_VERSION, **record}), encoding="utf-8")
        draft.replace(draft.with_name("record.json"))


def _unknown() -> SlopewiseError:
    return SlopewiseError("There is no such upload on this server. Check that the link is complete.")


def _hashed(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()


def _display_name(name: str) -> str:
    """The name is only ever shown: it is no part of any path."""
    last = re.split(r"[/\\]", name)[-1]
    return "".join(sign for sign in last if sign.isprintable()).strip()[-120:] or "Untitled"
