"""A cached property that threads can share."""

from collections.abc import Callable
from typing import Any

from slopewise.pacing import Claim


class once[T]:
    """Worked out on first use. Others who ask meanwhile wait for that result, and other objects are not held up.

    `functools.cached_property` has no lock, so each thread would do the work again.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        known = instance.__dict__
        with known.setdefault(f"{self.name} lock", Claim()).held():
            if self.name not in known:
                known[self.name] = self.compute(instance)
                known.pop(f"{self.name} lock")
        return known[self.name]
