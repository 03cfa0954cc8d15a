"""Values too long for an address, such as thousands of excluded rows. The address holds their digest in their place.

Each is a file of the data folder, `long-values/<digest>.json`, which never changes.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path

import orjson

from slopewise.atomic_write import write_atomically
from slopewise.errors import SlopewiseError
from slopewise.state import State

# With a path and a key, this stays inside gunicorn's request line of 4 kB, and nginx's of 8 kB.
LONGEST_ADDRESS = 3500
_PREFIX = "long."
_SHORTEST_STORED = 100


class LongValues:
    def __init__(self, folder: Path, capacity: int) -> None:
        self._folder, self._capacity = folder / "long-values", capacity

    def short_address(self, state: State, keep: bool) -> str:
        """Replace values by their digests, longest first, until the address fits. Only `keep` stores new ones."""
        address = state.address
        if len(address) <= LONGEST_ADDRESS:
            return address
        settings = dict(state.items)
        for key, values in sorted(state.items, key=lambda item: -sum(map(len, item[1]))):
            content = orjson.dumps(values)
            if len(address) <= LONGEST_ADDRESS or len(content) < _SHORTEST_STORED:
                break
            digest = _digest(content)
            if self._path(digest).exists() or (keep and self._try_to_store(digest, content)):
                settings |= {key: (), _PREFIX + key: (digest,)}
                address = State.of(settings).address
        return address

    def restored(self, state: State) -> State:
        settings = dict(state.items)
        for key in [key for key in settings if key.startswith(_PREFIX)]:
            settings[key.removeprefix(_PREFIX)] = self._read(key.removeprefix(_PREFIX), settings.pop(key)[-1])
        return State.of(settings)

    def _read(self, key: str, digest: str) -> tuple[str, ...]:
        with suppress(OSError):
            if re.fullmatch("[0-9a-f]+", digest) and _digest(content := self._path(digest).read_bytes()) == digest:
                return tuple(orjson.loads(content))
        raise SlopewiseError(
            f"This link's {key[:40]} was too long for an address, and is kept on the server that made the link. "
            "This server does not have it."
        )

    def _try_to_store(self, digest: str, content: bytes) -> bool:
        """With no room, the address stays long, and so loses nothing."""
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with os.scandir(self._folder) as entries:
                used = sum(entry.stat().st_size for entry in entries)
            if used + len(content) <= self._capacity:
                write_atomically(self._path(digest), content)
                return True
        return False

    def _path(self, digest: str) -> Path:
        return self._folder / f"{digest}.json"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
