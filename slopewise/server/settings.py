"""How a server is set up, from code or from SLOPEWISE_* environment variables."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from slopewise.errors import SlopewiseError

# For requests, in each process, under waitress and gunicorn alike.
THREADS = 16


@dataclass(frozen=True)
class Settings:
    data_folder: Path = field(default_factory=lambda: platformdirs.user_data_path("slopewise", appauthor=False))
    publish: tuple[Path, ...] = ()
    require_key: bool = True
    # A key for this run alone, in place of the one in the data folder.
    temporary_key: str = field(default="", repr=False)
    # Whether a server on loopback that publishes nothing admits guests, who have no key.
    local_access: bool = True
    # Always with a slash at each end.
    prefix: str = "/"
    allowed_hosts: tuple[str, ...] = ()
    store_bytes: int = 10_000_000_000
    # The origins that may show the page in a frame, as a content security policy spells them.
    frame_ancestors: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        parts = [part for part in self.prefix.split("/") if part]
        if not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in parts):
            raise SlopewiseError(f"The path prefix should look like /stats/, not {self.prefix}.")
        for host in self.allowed_hosts:
            if not re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\])(:\d+)?", host):
                raise SlopewiseError(f"An allowed host is a name such as stats.example.org, not {host}.")
        if not all(re.fullmatch(r"[\w*'.:/\[\]-]+", origin) for origin in self.frame_ancestors):
            raise SlopewiseError("A frame ancestor is an origin, such as https://wiki.example.org.")
        object.__setattr__(self, "prefix", "/".join(["", *parts, ""]))

    @classmethod
    def from_environment(cls, environment: Mapping[str, str] = os.environ) -> Settings:
        given: dict[str, Any] = {}
        for variable, (name, parse) in _VARIABLES.items():
            if text := environment.get(variable, "").strip():
                try:
                    given[name] = parse(text)
                except ValueError as error:
                    raise SlopewiseError(f"{variable} should be {error}, not {text}.") from None
        return cls(**given)


def _switch(text: str) -> bool:
    if text.lower() not in ("on", "off"):
        raise ValueError("on or off")
    return text.lower() == "on"


def _size(text: str) -> int:
    size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)B?", text.upper())
    if not size:
        raise ValueError("a size such as 500MB or 20GB")
    return int(float(size[1]) * 1000 ** " KMGT".index(size[2] or " "))


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.replace(",", " ").split())


def _paths(text: str) -> tuple[Path, ...]:
    return tuple(Path(path).expanduser() for path in text.split(os.pathsep) if path)


_VARIABLES: dict[str, tuple[str, Any]] = {
    "SLOPEWISE_DATA_FOLDER": ("data_folder", lambda text: Path(text).expanduser()),
    "SLOPEWISE_PUBLISH": ("publish", _paths),
    "SLOPEWISE_REQUIRE_KEY": ("require_key", _switch),
    "SLOPEWISE_LOCAL_ACCESS": ("local_access", _switch),
    "SLOPEWISE_PREFIX": ("prefix", str),
    "SLOPEWISE_ALLOWED_HOSTS": ("allowed_hosts", _words),
    "SLOPEWISE_STORE_SIZE": ("store_bytes", _size),
    "SLOPEWISE_FRAME_ANCESTORS": ("frame_ancestors", _words),
}
