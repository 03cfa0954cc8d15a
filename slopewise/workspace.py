"""The tables that a server offers, and the one bounded cache of tables and fits."""

import gc
import threading
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from cachetools import LRUCache, cached

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.lessons.files import all_lessons
from slopewise.state import State
from slopewise.stats.fit import Fit, fit_model
from slopewise.stats.spec import Model
from slopewise.tables.bundled import catalogue, load_bundled
from slopewise.tables.first_model import first_formula
from slopewise.tables.reading import FileCells, Reading, read_cells, read_file
from slopewise.tables.retyping import with_kinds
from slopewise.tables.simulated import is_simulated, simulate
from slopewise.tables.steps import MAX_STEPS, Step, read_step
from slopewise.tables.store import Store
from slopewise.tables.table import Table

FIRST_EXAMPLE = "mpg"
_MOST_KEPT = 400
_WORTH_COLLECTING = 30_000_000

type CellReader = Callable[[Collection[str], Mapping[str, str], Mapping[str, str]], FileCells]


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table as it was read, and after its steps. `row_counts` has one entry for each of those stages."""

    key: Hashable
    reading: Reading
    table: Table
    steps: tuple[Step, ...]
    row_counts: tuple[int, ...]


class _Cache(LRUCache):
    def popitem(self) -> tuple[Any, Any]:
        key, (value, size) = super().popitem()
        if size > _WORTH_COLLECTING:
            # A fit's parts point back at it, so its arrays would otherwise wait for a full collection.
            del value
            gc.collect()
        return key, None


class Workspace:
    """Nothing here is state that matters: any worker can rebuild it all from an address."""

    def __init__(
        self,
        published: Mapping[str, Path | pd.DataFrame] | None = None,
        store: Store | None = None,
        owner: Callable[[], str] = str,
        lesson_files: Iterable[Path] = (),
    ) -> None:
        """`owner` tells whose browser is asking, so that only its own uploads are listed."""
        self.published, self._store, self._owner = dict(published or {}), store, owner
        self.lessons = all_lessons(lesson_files)
        self.opening = next(iter(self.published), FIRST_EXAMPLE)
        budget = min(psutil.virtual_memory().total // 4, 4_000_000_000)
        cache = _Cache(budget, getsizeof=lambda entry: min(max(entry[1], budget // _MOST_KEPT), budget // 2))

        @cached(cache, key=lambda key, *_: key, condition=threading.Condition())
        def entry(key: Hashable, compute: Callable[[], Any], size: Callable[[Any], int]) -> tuple[Any, int]:
            value = compute()
            return value, size(value)

        self._entry = entry

    def remember[T](self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int]) -> T:
        """Those who ask for a key while it is being computed wait for that one result. `size` is in bytes."""
        return self._entry(key, compute, size)[0]

    def titles(self) -> dict[str, str]:
        """What is on offer, by its name in the address."""
        bundled = {name: f"{entry['title']} ({name})" for name, entry in catalogue().items()}
        uploads = {upload.id: upload.name for upload in self._store.owned_by(self._owner())} if self._store else {}
        return (
            {name: name for name in self.published}
            | uploads
            | {k: v for k, v in bundled.items() if k not in self.published}
        )

    def completed(self, state: State) -> State:
        """With the data, and where possible the formula, that an address may leave out."""
        settings = dict(state.items) | {"data": (state.data or self.opening,)}
        with suppress(SlopewiseError):
            settings["formula"] = (state.formula or first_formula(self.dataset(state).table),)
        return State.of(settings)

    def dataset(self, state: State) -> Dataset:
        if len(state.steps) > MAX_STEPS:
            raise SlopewiseError(f"There are {len(state.steps)} steps, and the limit is {MAX_STEPS}. Remove some.")
        dataset = self.loaded(state.data or self.opening, state.reading)
        for text in state.steps:
            dataset = self._after(dataset, read_step(text))
        return dataset

    def loaded(self, name: str, options: tuple[tuple[str, str], ...] = ()) -> Dataset:
        version, title, source = self._source(name)
        key = (name, version, options)

        def load() -> Dataset:
            if isinstance(source, Path):
                reading = read_file(source, dict(options), name=title)
            else:
                reading = Reading(with_kinds(source(), dict(options)))
            reading.frame.attrs.setdefault("title", title)
            labels = [option.removeprefix("kind.") for option, kind in options if kind == "text" and "kind." in option]
            reading.frame.attrs["identifiers"] = [*reading.frame.attrs.get("identifiers", ()), *labels]
            return Dataset(key, reading, Table(reading.frame), (), (len(reading.frame),))

        return self.remember(key, load, _table_bytes)

    def cells(self, name: str) -> tuple[Hashable, str, CellReader]:
        """A table's version and title, and `read_cells` for it, which still takes the columns and options."""
        version, title, source = self._source(name)
        if isinstance(source, Path):
            return version, title, partial(read_cells, source, title)
        return version, title, lambda *_: FileCells.of(source())

    def _source(self, name: str) -> tuple[Hashable, str, Path | Callable[[], pd.DataFrame]]:
        """A name is only ever looked up, so no address can lead to a path."""
        source = self.published.get(name)
        if isinstance(source, Path):
            if not source.is_file():
                raise SlopewiseError(f"The file behind {name} is no longer there. Ask whoever runs this server.")
            status = source.stat()
            return (status.st_mtime_ns, status.st_size), source.name, source
        if source is not None or name in catalogue():
            return None, name, lambda: load_bundled(name) if source is None else source
        if is_simulated(name):
            return None, name, lambda: simulate(name)
        if self._store and name.startswith("upload-"):
            upload = self._store.get(name)
            return None, upload.name, upload.path
        hint = did_you_mean(name, self.titles()) or " Choose one from the list."
        raise SlopewiseError(f"There is no data set called {name[:60]}.{hint}")

    def _after(self, before: Dataset, step: Step) -> Dataset:
        key = (before.key, step)

        def apply() -> Dataset:
            table = step.apply(before.table)
            return Dataset(key, before.reading, table, (*before.steps, step), (*before.row_counts, len(table)))

        return self.remember(key, apply, _table_bytes)

    def fit(self, dataset: Dataset, model: Model) -> Fit:
        return self.remember((dataset.key, model), lambda: fit_model(dataset.table, model), fit_bytes)


def _table_bytes(dataset: Dataset) -> int:
    return 12 * len(dataset.table) * len(dataset.table.names)


def fit_bytes(fit: Fit) -> int:
    """With room for the row results and folds that the views will ask it for."""
    return 8 * (fit.nobs * (12 + len(fit.formula.variables)) + 30 * fit.design.width**2)
