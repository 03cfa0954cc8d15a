"""What the address holds: the whole analysis, as one frozen value."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from urllib.parse import parse_qsl, quote, urlencode

from slopewise.errors import SlopewiseError
from slopewise.formula.parser import parse
from slopewise.formula.tree import column_names
from slopewise.stats.model.covariance import CLASSICAL
from slopewise.stats.model.spec import DEFAULTS, OPTIONS, ModelSpec
from slopewise.tables.table import Table

MAX_PINS = 6
MAX_ROW_IDS = 20_000
# Room for that many rows, both excluded and marked.
MAX_ADDRESS = 400_000

# The keys that say which model is fitted come first in an address. Any other key is an option of some view.
MODEL_KEYS = ("data", "step", "formula", *OPTIONS, "exclude")
_KEPT_ACROSS_DATA = ("view", "present", "theme")
_ON_THE_ROWS = ("line", "point", "guess")
_ON_THE_PREDICTOR = ("degree", "upto")
_DEPENDANTS = {
    **dict.fromkeys(("where", "exclude", "weights"), _ON_THE_ROWS),
    "cluster": ("se", *_ON_THE_ROWS),
    "step": (*_ON_THE_ROWS, *_ON_THE_PREDICTOR),
    "formula": (*_ON_THE_ROWS, *_ON_THE_PREDICTOR),
    "vary": _ON_THE_PREDICTOR,
    "view": ("slide", "part"),
    "activity": ("slide", "part"),
    "present": ("slide", "part"),
    "lesson": ("at", "draw", "answer", "whole"),
}
_DEFAULTS = {"view": "fit", "present": "0", **{name: value for name, value in DEFAULTS.items() if value}}

Setting = str | int | float | Sequence[str] | None
"""A key's new value. None, "" and [] remove the key, and a list repeats it."""


@dataclass(frozen=True)
class State:
    """Keys with their values, in a fixed order and without defaults, so that equal analyses have equal addresses."""

    items: tuple[tuple[str, tuple[str, ...]], ...] = ()

    @classmethod
    def of(cls, settings: Mapping[str, Setting]) -> State:
        if not _values("cluster", settings.get("cluster")) and _values("se", settings.get("se")) == (CLASSICAL.name,):
            settings = {**settings, "se": None}
        items = ((key, _values(key, setting)) for key, setting in settings.items())
        return cls(tuple(sorted(((key, values) for key, values in items if values), key=lambda item: _place(item[0]))))

    @classmethod
    def from_address(cls, search: str) -> State:
        if len(search) > MAX_ADDRESS:
            raise SlopewiseError(f"This address is longer than the limit of {MAX_ADDRESS:,} characters.")
        settings: dict[str, list[str]] = {}
        for key, value in parse_qsl(search.removeprefix("?")):
            settings.setdefault(key, []).append(value)
        return cls.of(settings)

    @property
    def address(self) -> str:
        """The query, with its question mark, which makes it a relative link."""
        pairs = [(key, value) for key, values in self.items for value in values]
        # Browsers leave these as they are, so the address that they report equals this one.
        return "?" + urlencode(pairs, quote_via=quote, safe="~*:,/", errors="replace").replace("%20", "+")

    def all(self, key: str) -> tuple[str, ...]:
        return next((values for name, values in self.items if name == key), ())

    def get(self, key: str, default: str = "") -> str:
        return (self.all(key) or (_DEFAULTS.get(key, default),))[-1]

    def changed(self, changes: Mapping[str, Setting]) -> State:
        """Apply changes, and drop whatever they make meaningless."""
        settings: dict[str, Setting] = dict(self.items)
        different = {key for key, setting in changes.items() if _values(key, setting) != self.all(key)}
        if "data" in different:
            settings = {key: self.all(key) for key in _KEPT_ACROSS_DATA}
        elif "read.sheet" in different:
            settings = {key: self.all(key) for key in ("data", *_KEPT_ACROSS_DATA)}
        for key in different:
            # Reading the file anew changes the table, as a step does.
            settings |= dict.fromkeys(_DEPENDANTS.get("step" if key.startswith("read.") else key, ()))
        if self.searched and "formula" in different and not _descends(str(changes["formula"] or ""), self.formula):
            settings["searched"] = None
        return State.of(settings | dict(changes))

    def on_same_table(self, other: State) -> bool:
        """Whether both are of one file and sheet. Both have to name their data."""
        return (self.data, self.get("read.sheet")) == (other.data, other.get("read.sheet"))

    @property
    def data(self) -> str:
        return self.get("data")

    @property
    def formula(self) -> str:
        return self.get("formula")

    @property
    def view(self) -> str:
        return self.get("view")

    @property
    def steps(self) -> tuple[str, ...]:
        return self.all("step")

    @property
    def reading(self) -> tuple[tuple[str, str], ...]:
        """The options that overrule how the file is read."""
        return tuple((key.removeprefix("read."), values[-1]) for key, values in self.items if key.startswith("read."))

    @property
    def new_reading(self) -> dict[str, str]:
        """The same for the file of new rows. They stand under `new`, ahead of its name."""
        return {key: value for key, _, value in (text.partition("=") for text in self.all("new")[:-1])}

    @property
    def picks_rows(self) -> bool:
        return bool(self.get("exclude") or self.get("mark") or any(s.startswith("exclude(") for s in self.steps))

    def tied_to(self, digest: Callable[[], str]) -> State:
        """Row numbers mean something only in the table that they were picked in, so its digest goes with them."""
        return State.of(dict(self.items) | {"rows-of": digest() if self.picks_rows else None})

    @property
    def pins(self) -> tuple[str, ...]:
        """The models that are pinned for comparison, as `ModelSpec.pin` writes them."""
        return self.all("pin")

    @property
    def searched(self) -> bool:
        """Whether the model was chosen by a search, which makes its p-values optimistic."""
        return self.get("searched") == "1"

    def model(self, table: Table) -> ModelSpec:
        excluded = table.positions_of(self.row_ids("exclude"))
        options = {name: self.get(name) for name in OPTIONS}
        return ModelSpec.of(self.formula, **options, exclude=excluded, searched=self.searched)

    @property
    def present(self) -> bool:
        return self.get("present") == "1"

    def row_ids(self, key: str) -> tuple[int, ...]:
        """The row numbers under `exclude` or `mark`, written as in 3,7-12."""
        ids: set[int] = set()
        for part in filter(None, self.get(key).replace(" ", "").split(",")):
            match = re.fullmatch(r"([1-9][0-9]{0,9})(?:-([1-9][0-9]{0,9}))?", part)
            if not match or int(match[2] or part) < int(match[1]):
                raise SlopewiseError(f"The address has {key}={self.get(key)[:40]}, which is not a list like 3,7-12.")
            run = range(int(match[1]), int(match[2] or part) + 1)
            if len(ids) + len(run) > MAX_ROW_IDS:
                raise SlopewiseError(f"At most {MAX_ROW_IDS:,} rows can be picked by number. Use a row filter.")
            ids.update(run)
        return tuple(sorted(ids))


def write_row_ids(ids: Iterable[int]) -> str:
    runs = ([id_ for _, id_ in run] for _, run in groupby(enumerate(sorted(set(ids))), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def _descends(formula: str, source: str) -> bool:
    """Whether a formula predicts the same column as another, from at least one of the same columns."""
    try:
        sides = [[set(column_names(side)) for side in parse(text).children] for text in (formula, source)]
        (response, predictors), (old_response, old_predictors) = sides
    except SlopewiseError, ValueError:
        return False
    return response == old_response and bool(predictors & old_predictors)


def _values(key: str, setting: Setting) -> tuple[str, ...]:
    listed = [setting] if setting is None or isinstance(setting, str | int | float) else setting
    values = tuple(text for value in listed if value is not None and (text := str(value)).strip())
    return () if values == (_DEFAULTS.get(key),) else values


def _place(key: str) -> tuple[float, str]:
    return (0.5 if key.startswith("read.") else MODEL_KEYS.index(key) if key in MODEL_KEYS else len(MODEL_KEYS)), key
