"""The store of uploads: a folder that any number of workers and machines may share.

    uploads/<id>/original       the bytes as they came
    uploads/<id>/record.json    the format's version, the file's name, size and time, and its owner's hash
    uploads/<id>/answers.json   the reading options that its owner last used, by sheet
    uploads/<id>/sheets/<id2>   the name of a sheet, which the id2 opens alone
    uploads/<id2>/record.json   the id of that sheet's workbook
    owners/<hash>/<id>          an empty file that lists an upload for its owner
    arriving/<id>               locked by the worker that is receiving it, from before its folder until it is listed

A JSON file is written atomically, and an upload is finished once it is listed. The system frees the locks of a worker
that dies. Version 1 had no answers, sheets or locks.
"""

import contextlib
import hashlib
import json
import re
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from slopewise.atomic_write import write_atomically
from slopewise.errors import SlopewiseError
from slopewise.tables.memory import size_in_words
from slopewise.tables.reading import MAX_FILE_BYTES

FORMAT_VERSION = 2
_ID = re.compile(r"upload-[0-9a-f]{32}")
_HASH = re.compile(r"[0-9a-f]{64}")
# What the folder and the record take on disk, so that tiny files also fill the store.
_OVERHEAD_BYTES = 8192


@dataclass(frozen=True)
class Upload:
    id: str
    name: str
    size: int
    created: datetime
    path: Path
    owner_hash: str = ""
    version: int = FORMAT_VERSION
    sheet: str | None = None
    """The one sheet that the id which was asked for opens."""
    trouble: str = ""
    """Why it cannot be opened, for one that is only listed."""

    def belongs_to(self, owner: str) -> bool:
        return secrets.compare_digest(self.owner_hash.encode(), _hashed(owner).encode())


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
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for part in ("arriving", "uploads", "owners"):
                (self._folder / part).mkdir(mode=0o700, exist_ok=True)
            with self._upload_lock(upload_id, wait=True):
                self._upload_folder(upload_id).mkdir()
                self._receive(chunks, size, name, self._upload_folder(upload_id) / "original")
                created = datetime.now(UTC).isoformat()
                self._write_record(upload_id, {"name": name, "size": size, "created": created, "owner": _hashed(owner)})
                upload = self.get(upload_id)
                check(upload)
                self._add_to_owner_list(upload)
        except OSError as error:
            raise SlopewiseError(f"{name} could not be stored: {error.strerror or 'the upload broke off'}.") from None
        return upload

    def recover(self) -> None:
        """Clean up after uploads whose workers died. Those that are still arriving are left alone."""
        # In the order in which an upload passes through them, so that one that finishes meanwhile is seen somewhere.
        stored = {original.parent.name for original in self._folder.glob("uploads/upload-*/original")}
        arriving = {lock.name for lock in self._folder.glob("arriving/upload-*")}
        listed = {entry.name for entry in self._folder.glob("owners/*/upload-*")}
        for upload_id in filter(is_upload_id, arriving):
            # A lock that is held raises an OSError.
            with contextlib.suppress(OSError), self._upload_lock(upload_id, wait=False):
                pass
        for upload_id in filter(is_upload_id, stored - arriving - listed):
            with contextlib.suppress(OSError, SlopewiseError):
                self._recover_unlocked(upload_id)

    @contextlib.contextmanager
    def _upload_lock(self, upload_id: str, wait: bool) -> Iterator[None]:
        """Hold an upload's lock. On the way out, all of it is removed unless it is listed."""
        lock = self._folder / "arriving" / upload_id
        with FileLock(lock, blocking=wait):
            try:
                yield
            finally:
                if not any(self._folder.glob(f"owners/*/{upload_id}")):
                    shutil.rmtree(self._upload_folder(upload_id), ignore_errors=True)
                # Windows refuses while it is held, and there the lock removes its own file.
                with contextlib.suppress(OSError):
                    lock.unlink()

    def _recover_unlocked(self, upload_id: str) -> None:
        """Recover an upload with no lock and no listing. With a record it is whole and may be in use, so list it."""
        folder = self._upload_folder(upload_id)
        if folder / "record.json" in folder.iterdir():
            self._add_to_owner_list(self.get(upload_id))
        else:
            shutil.rmtree(folder)

    def _add_to_owner_list(self, upload: Upload) -> None:
        if not _HASH.fullmatch(upload.owner_hash):
            raise _damaged()
        folder = self._folder / "owners" / upload.owner_hash
        folder.parent.mkdir(mode=0o700, exist_ok=True)
        folder.mkdir(exist_ok=True)
        (folder / upload.id).touch()

    def get(self, upload_id: str) -> Upload:
        """An upload, for anyone who has its id or that of one of its sheets."""
        record, sheet = self._read_record(upload_id), None
        try:
            if "of" in record:
                sheet_id, upload_id = upload_id, record["of"]
                record = self._read_record(upload_id)
                sheet = json.loads((self._upload_folder(upload_id) / "sheets" / sheet_id).read_bytes())["sheet"]
            path, created = self._upload_folder(upload_id) / "original", datetime.fromisoformat(record["created"])
            if path.stat().st_size != record["size"] or created.tzinfo is None:
                raise _damaged()
            name, owner_hash = str(record["name"]), str(record["owner"])
        except OSError, KeyError, TypeError, ValueError:
            raise _damaged() from None
        return Upload(upload_id, name, record["size"], created, path, owner_hash, record["version"], sheet)

    def sheet_id(self, upload: Upload, sheet: str) -> str:
        """An id that opens one sheet. It cannot be worked out from the workbook's id, nor that from it."""
        sheet_id = f"upload-{_hashed(json.dumps([upload.owner_hash, upload.id, sheet]))[:32]}"
        if not (self._upload_folder(sheet_id) / "record.json").exists():
            _write_json(self._upload_folder(upload.id) / "sheets" / sheet_id, {"sheet": sheet})
            self._write_record(sheet_id, {"of": upload.id})
        return sheet_id

    def answers(self, upload: Upload) -> dict[str, dict[str, str]]:
        """Reading options by sheet, with the sheet that was last used at the end. A file with no sheets has ""."""
        try:
            kept = json.loads(upload.path.with_name("answers.json").read_bytes())
            return {sheet: {key: str(value) for key, value in options.items()} for sheet, options in kept.items()}
        except OSError, ValueError, AttributeError:
            return {}

    def keep_answers(self, upload: Upload, sheet: str, options: Mapping[str, str]) -> None:
        others = {name: kept for name, kept in self.answers(upload).items() if name != sheet}
        _write_json(upload.path.with_name("answers.json"), others | {sheet: dict(options)})

    def owned_by(self, owner: str) -> list[Upload]:
        """The owner's uploads, newest first, with those that cannot be opened."""
        uploads = []
        for entry in self._owner_folder(owner).glob("upload-*"):
            # A folder that has gone was removed by whoever runs the server.
            if is_upload_id(entry.name) and self._upload_folder(entry.name).exists():
                with contextlib.suppress(FileNotFoundError):
                    uploads.append(self._upload_or_placeholder(entry))
        return sorted(uploads, key=lambda upload: upload.created, reverse=True)

    def _upload_or_placeholder(self, entry: Path) -> Upload:
        """The upload behind an entry of an owner's list or, if it cannot be opened, a placeholder that says why."""
        try:
            return self.get(entry.name)
        except SlopewiseError as refusal:
            path, listed = (
                self._upload_folder(entry.name) / "original",
                datetime.fromtimestamp(entry.stat().st_mtime, UTC),
            )
            size = path.stat().st_size if path.exists() else 0
            return Upload(entry.name, "A damaged upload", size, listed, path, trouble=refusal.message)

    def delete(self, upload_id: str, owner: str) -> None:
        """The owner's list decides, so that an upload can be deleted whatever its record says."""
        folder, entry = self._upload_folder(upload_id), self._owner_folder(owner) / upload_id
        if not entry.exists():
            self.get(upload_id)
            raise SlopewiseError("Only the browser that sent a file can delete it.")
        try:
            (folder / "original").unlink(missing_ok=True)
        except PermissionError:
            raise SlopewiseError("The file is in use or protected, so it was not deleted. Try again.") from None
        self._write_record(upload_id, {"deleted": True})
        (folder / "answers.json").unlink(missing_ok=True)
        shutil.rmtree(folder / "sheets", ignore_errors=True)
        entry.unlink(missing_ok=True)

    def _receive(self, chunks: Iterable[bytes], size: int, name: str, path: Path) -> None:
        with path.open("wb") as file:
            # Claim the room before counting, so that two uploads at once cannot both take the last of it.
            file.truncate(size)
            if not self._has_room(size):
                raise SlopewiseError(
                    f"The store of uploads has no room for {name} ({size_in_words(size)}). "
                    "Delete a file of yours, or ask whoever runs this server for more room."
                )
            for chunk in chunks:
                file.write(chunk)
            if file.tell() != size:
                raise SlopewiseError(f"The upload of {name} broke off before the end. Send it again.")

    def _has_room(self, size: int) -> bool:
        def fits() -> bool:
            return self._used() <= self._capacity and size <= shutil.disk_usage(self._folder / "uploads").free

        if fits():
            return True
        self.recover()
        return fits()

    def _used(self) -> int:
        used = 0
        for original in self._folder.glob("uploads/upload-*/original"):
            with contextlib.suppress(FileNotFoundError):
                used += original.stat().st_size + _OVERHEAD_BYTES
        return used

    def _upload_folder(self, upload_id: str) -> Path:
        if not is_upload_id(upload_id):
            raise _unknown()
        return self._folder / "uploads" / upload_id

    def _owner_folder(self, owner: str) -> Path:
        return self._folder / "owners" / _hashed(owner)

    def _read_record(self, upload_id: str) -> dict[str, Any]:
        try:
            record = json.loads((self._upload_folder(upload_id) / "record.json").read_text(encoding="utf-8"))
        except FileNotFoundError:
            raise _unknown() from None
        except OSError, ValueError:
            raise _damaged() from None
        if not (isinstance(record, dict) and isinstance(record.get("version"), int)):
            raise _damaged()
        if record["version"] > FORMAT_VERSION:
            raise SlopewiseError("This file was stored by a later release of Slopewise. Upgrade to open it.")
        if record.get("deleted"):
            raise SlopewiseError("This file was deleted by the person who uploaded it.")
        return record

    def _write_record(self, upload_id: str, record: dict[str, Any]) -> None:
        _write_json(self._upload_folder(upload_id) / "record.json", {"version": FORMAT_VERSION, **record})


def _write_json(path: Path, content: Mapping[str, Any]) -> None:
    path.parent.mkdir(exist_ok=True)
    write_atomically(path, json.dumps(content).encode())


def _damaged() -> SlopewiseError:
    return SlopewiseError("This upload is damaged on the server. Its owner can delete it, and upload the file again.")


def _unknown() -> SlopewiseError:
    return SlopewiseError("There is no such upload on this server. Check that the link is complete.")


def _hashed(owner: str) -> str:
    return hashlib.sha256(owner.encode()).hexdigest()


def _display_name(name: str) -> str:
    """The name is only ever shown: it is no part of any path."""
    last = re.split(r"[/\\]", name)[-1]
    return "".join(sign for sign in last if sign.isprintable()).strip()[-120:] or "Untitled"
