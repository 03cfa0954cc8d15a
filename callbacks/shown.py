"""What a browser has on its screen. It sends this back with each click, so the server need remember nothing."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Shown:
    search: str | None = None
    """The address as the browser has it, which may have been refused."""
    state: str | None = None
    """The address of what is drawn, in full."""
    formula: str = ""
    gesture: Any = None
    """The stamp of the last gesture that was handled, so that it is not applied twice."""
    look: dict[str, Any] = field(default_factory=dict)
    parts: dict[str, list[Any]] = field(default_factory=dict)
    """The checksums of each part of each region: see `parts.Outline`."""
    axes: dict[str, list[Any]] = field(default_factory=dict)
    """The title and range of each axis."""
    unapplied: dict[str, str] = field(default_factory=dict)
    """Refused text that is still in its box, by key."""
