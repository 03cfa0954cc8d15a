"""What a name in an address stands for, and how much of it the visitor may read."""

import hashlib
from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import pandas as pd

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.tables.bundled import catalogue, load_bundled
from slopewise.tables.reading import FileCells, Reading, SheetScope, read_cells, read_file, sheet_names
from slopewise.tables.reading.files import file_format
from slopewise.tables.retyping import with_kinds
from slopewise.tables.simulated import is_simulated, simulate
from slopewise.tables.store import Store, Upload

_DIGEST_DIGITS = 8
# An upload's own id does not say which sheet was shared. In store format 1 it was all that a link had.
_SCOPE_OF_A_WORKBOOK_ID: dict[int, SheetScope] = {1: "visible"}


@dataclass(frozen=True)
class Source:
    """Equal sources give the same table. `origin` names a table, and changes when a file does."""

    origin: Hashable
    title: str
    content: Path | Callable[[], pd.DataFrame] = field(compare=False)
    options: tuple[tuple[str, str], ...] = ()
    scope: SheetScope = "all"
    digest: Callable[[], str] = field(default=str, compare=False)
    """A short hash of the contents, or nothing for a table that is the same everywhere."""

    def read(self) -> Reading:
        if isinstance(self.content, Path):
            return read_file(self.content, dict(self.options), name=self.title, scope=self.scope)
        return Reading(with_kinds(self.content(), dict(self.options)))

    def cells(self, wanted: Collection[str], model_options: Mapping[str, str]) -> FileCells:
        if isinstance(self.content, Path):
            return read_cells(self.content, self.title, wanted, dict(self.options), model_options, scope=self.scope)
        return FileCells.of(self.content())


class Sources:
    """A name is only ever looked up, so no address can lead to a path."""

    def __init__(
        self, published: Mapping[str, Path | pd.DataFrame], store: Store | None, owner: Callable[[], str]
    ) -> None:
        """`owner` tells whose browser is asking. With no `store` there is no browser: the files are the caller's."""
        self.published, self._store, self._owner = published, store, owner
        self.is_guest: Callable[[], bool] = lambda: False
        """Whether the visitor came without the key, and so may open no upload but their own."""
        self._frame_digest = lru_cache(maxsize=None)(lambda name: _digest_of_frame(published[name]))

    def uploads(self) -> list[Upload]:
        """The visitor's own."""
        return self._store.owned_by(self._owner()) if self._store else []

    def own_upload(self, name: str) -> Upload | None:
        if self._store and name.startswith("upload-") and name not in self.published:
            with suppress(SlopewiseError):
                upload = self._store.get(name)
                return upload if upload.belongs_to(self._owner()) else None
        return None

    def titles(self) -> dict[str, str]:
        """What is on offer, by its name in the address."""
        bundled = {name: f"{entry['title']} ({name})" for name, entry in catalogue().items()}
        return (
            {name: name for name in self.published}
            | {upload.id: upload.name for upload in self.uploads() if not upload.trouble}
            | {name: title for name, title in bundled.items() if name not in self.published}
        )

    def find(self, name: str, options: Mapping[str, str]) -> Source:
        given, pairs = self.published.get(name), tuple(sorted(options.items()))
        if isinstance(given, Path):
            if not given.is_file():
                raise SlopewiseError(f"The file behind {name} is no longer there. Ask whoever runs this server.")
            version = given.stat().st_mtime_ns, given.stat().st_size
            scope: SheetScope = "visible" if self._store else "all"
            return Source((name, version), given.name, given, pairs, scope, lambda: _digest_of_file(given, version))
        if given is not None:
            return Source(name, name, lambda: given, pairs, digest=lambda: self._frame_digest(name))
        if name in catalogue():
            return Source(name, name, lambda: load_bundled(name), pairs)
        if is_simulated(name):
            return Source(name, name, lambda: simulate(name), pairs)
        if self._store and name.startswith("upload-"):
            return self._of_upload(self._store.get(name), dict(options))
        hint = did_you_mean(name, self.titles()) or " Choose one from the list."
        raise SlopewiseError(f"There is no data set called {name[:60]}.{hint}")

    def _of_upload(self, upload: Upload, options: dict[str, str]) -> Source:
        if self.is_guest() and not upload.belongs_to(self._owner()):
            raise SlopewiseError(
                "This file was uploaded from another browser, so it needs the access key. "
                "Open a link made with Share, or the address that Slopewise printed when it started."
            )
        sheets, first = _sheet_names(upload.path)
        scope: SheetScope = "all"
        # A workbook whose sheets could not be listed is guarded too.
        if len(sheets) != 1 and not upload.belongs_to(self._owner()) and file_format(upload.path) == "workbook":
            scope = "one" if upload.sheet else _SCOPE_OF_A_WORKBOOK_ID.get(upload.version, "one")
        shared = upload.sheet or first
        sheet = options.pop("sheet", shared)
        if scope == "one" and sheet != shared:
            raise SlopewiseError("This link opens only the sheet that was shared. Ask its owner for a link to another.")
        if sheet is not None and sheet != first:
            options["sheet"] = sheet
        # An upload never changes, so its id stands for its contents.
        digest = _short_hash(upload.id.encode())
        return Source(upload.id, upload.name, upload.path, tuple(sorted(options.items())), scope, lambda: digest)

    def name_to_share(self, name: str, sheet: str) -> tuple[str, str]:
        """The address's data and sheet. An own sheet gets an id that opens no other, so the address is safe to copy."""
        upload = self.own_upload(name)
        if self._store and upload:
            sheets, first = _sheet_names(upload.path)
            if len(sheets) > 1 and (chosen := sheet or upload.sheet or first) in sheets:
                return self._store.sheet_id(upload, chosen), ""
        return name, sheet

    def answers(self, name: str, sheet: str) -> dict[str, str]:
        """The reading options that the owner last used with this sheet or, if none is named, at all."""
        upload = self.own_upload(name)
        if not (self._store and upload):
            return {}
        kept = self._store.answers(upload)
        sheet = sheet or upload.sheet or next(reversed(kept), "")
        return kept.get(sheet, {}) | ({"sheet": sheet} if sheet else {})

    def keep_answers(self, name: str, options: Mapping[str, str]) -> None:
        if self._store and (upload := self.own_upload(name)):
            self._store.keep_answers(upload, upload.sheet or "", options)


_sheet_names = lru_cache(maxsize=1024)(sheet_names)


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:_DIGEST_DIGITS]


@lru_cache(maxsize=64)
def _digest_of_file(path: Path, _version: Hashable) -> str:
    with path.open("rb") as file:
        return _short_hash(hashlib.file_digest(file, "sha256").digest())


def _digest_of_frame(frame: pd.DataFrame) -> str:
    # Cells such as lists cannot be hashed as they are.
    plain = frame.apply(lambda column: column.astype(str) if column.dtype == object else column)
    return _short_hash(pd.util.hash_pandas_object(plain).to_numpy().tobytes())
