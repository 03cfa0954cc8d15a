"""A cache bounded in bytes, that threads share, in which a result goes when the one that it was made from does."""

import gc
import threading
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from cachetools import LRUCache

from slopewise.pacing import Claim

_MOST_KEPT = 400
_WORTH_COLLECTING = 30_000_000


class _Entry(NamedTuple):
    value: Any
    size: int
    parent: Hashable


class _Entries(LRUCache):
    freed = 0

    def popitem(self) -> tuple[Hashable, _Entry]:
        key, entry = super().popitem()
        self.freed += entry.size
        self._drop_children(key)
        return key, entry

    def _drop_children(self, parent: Hashable) -> None:
        """A screen refers to its fit, and a fit to its table, so either would keep the other's memory in use."""
        # Read through the base class, which leaves the order of use alone.
        for key in [key for key in self if super(LRUCache, self).__getitem__(key).parent == parent]:
            self.freed += self.pop(key).size
            self._drop_children(key)


class Cache:
    def __init__(self, budget: int) -> None:
        self._entries = _Entries(budget, lambda entry: min(max(entry.size, budget // _MOST_KEPT), budget // 2))
        self._claims: WeakValueDictionary[Hashable, Claim] = WeakValueDictionary()
        self._lock = threading.Lock()

    def remember[T](
        self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int], parent: Hashable = None
    ) -> T:
        """Those who ask for a key while it is being computed wait for that one result. `size` is in bytes."""
        with self._lock:
            if entry := self._entries.get(key):
                return entry.value
            claim = self._claims.setdefault(key, Claim())
        with claim.held():
            with self._lock:
                if entry := self._entries.get(key):
                    return entry.value
            value = compute()
            entry = _Entry(value, size(value), parent)
            with self._lock:
                self._entries[key] = entry
                freed, self._entries.freed = self._entries.freed, 0
        if freed > _WORTH_COLLECTING:
            # A fit's parts point back at it, so its arrays would otherwise wait for a full collection.
            gc.collect()
        return value
