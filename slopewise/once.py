"""A cached property that threads can share."""

from collections.abc import Callable
from typing import Any

import numpy as np

from slopewise.pacing import Claim


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


class once[T]:
    """Worked out on first use. Others who ask meanwhile wait for that result, and other objects are not held up.

    `functools.cached_property` has no lock, so each thread would do the work again.
    An array is handed out read-only, since a change by one caller would reach every later one.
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
                result = self.compute(instance)
                known[self.name] = read_only(result) if isinstance(result, np.ndarray) else result
                known.pop(f"{self.name} lock")
        return known[self.name]
