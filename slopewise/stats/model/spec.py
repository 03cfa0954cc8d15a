"""All that decides a fit, and how the address, the command line and a pin spell it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.stats.model.covariance import CLASSICAL, COVARIANCES, CR2, Covariance
from slopewise.stats.model.families import GAUSSIAN, Family


@dataclass(frozen=True)
class Option:
    """A field that is text: an argument of `sw.fit`, a key of the address and an option of the command line."""

    metavar: str
    help: str
    pinned: bool = False
    """Whether a pin keeps its own. Otherwise it follows the page, as its rows do."""


def _option(default: str, metavar: str, help: str, pinned: bool = False) -> Any:
    return field(default=default, metadata={"option": Option(metavar, help, pinned)})


@dataclass(frozen=True, eq=False)
class HeldRows:
    """Positions in the table. There may be millions, so two are equal only if they are the same object."""

    positions: np.ndarray


@dataclass(frozen=True)
class ModelSpec:
    """It is hashable, and `dataclasses.replace` makes another that keeps all that it was not asked to change."""

    formula: str
    where: str = _option("", "EXPR", "a row filter, such as 'wt < 5'")
    weights: str = _option("", "COLUMN", "a column of weights", pinned=True)
    cluster: str = _option("", "COLUMN", "a column that puts the rows in groups", pinned=True)
    se: str = _option("", "KIND", "standard errors: classical, HC3, or CR2, which --cluster implies", pinned=True)
    """Empty for the kind that the other fields imply. `covariance` is the kind in force."""
    exclude: tuple[int, ...] = ()
    """Positions in the table, counted from 0. The address holds row ids, so converting needs the table."""
    searched: bool = False
    """Whether a search chose the terms, which makes the p-values optimistic."""
    complete: tuple[str, ...] = ()
    """Variables outside the formula whose gaps also leave a row out, such as a search's rejected candidates."""
    within: HeldRows | None = None
    """The rows that it is held to, as by a further filter: a sample, a fold, or those shared with other models."""

    def __post_init__(self) -> None:
        for name in ("formula", *OPTIONS):
            if not isinstance(getattr(self, name), str):
                raise SlopewiseError(f"{name} must be text, not a {type(getattr(self, name)).__name__}.")
        if self.se and self.se not in COVARIANCES:
            *others, last = COVARIANCES
            raise SlopewiseError(f"Standard errors are {', '.join(others)} or {last}, not {self.se}.")
        if self.se == self.implied_covariance.name:
            object.__setattr__(self, "se", "")

    @classmethod
    def of(cls, formula: str, **options: Any) -> ModelSpec:
        """An option that is None takes its default."""
        return cls(formula, **{name: value for name, value in options.items() if value is not None})

    @property
    def covariance(self) -> Covariance:
        return COVARIANCES[self.se] if self.se else self.implied_covariance

    @property
    def implied_covariance(self) -> Covariance:
        return CR2 if self.cluster else CLASSICAL

    @property
    def family(self) -> Family:
        return GAUSSIAN

    @property
    def options(self) -> dict[str, str]:
        return {name: getattr(self, name) for name in OPTIONS}

    @property
    def pin(self) -> str:
        """The formula, a semicolon, and the settings that go with it: `mpg ~ wt;weights=hp&se=HC3`."""
        own = {name: value for name, value in self.options.items() if OPTIONS[name].pinned and value}
        own["se"] = self.covariance.name
        return f"{self.formula};{urlencode(own | ({'searched': '1'} if self.searched else {}))}"

    def as_pinned(self, pin: str) -> ModelSpec:
        """A pinned model, on the same rows as this one."""
        return self if pin == self.formula else replace(self, **pin_changes(pin))


OPTIONS: Mapping[str, Option] = {each.name: each.metadata["option"] for each in fields(ModelSpec) if each.metadata}
DEFAULTS: Mapping[str, str] = ModelSpec("").options


def pin_changes(pin: str) -> dict[str, Any]:
    """A pin that is a bare formula changes nothing else, so it takes the page's weights and errors."""
    # A semicolon inside a formula is followed by a closing quote, which no settings hold.
    parts = re.fullmatch(r"(.*);([\w.~%+=&-]+)", pin, re.DOTALL | re.ASCII)
    if not parts:
        return {"formula": pin, "searched": False}
    given = dict(parse_qsl(parts[2]))
    own = {name: given.get(name, DEFAULTS[name]) for name, option in OPTIONS.items() if option.pinned}
    return {"formula": parts[1], **own, "searched": given.get("searched") == "1"}
