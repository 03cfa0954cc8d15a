"""The tables that a server offers, and the one bounded cache of tables and fits."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from slopewise.cache import Cache
from slopewise.errors import Question, SlopewiseError
from slopewise.lessons.files import all_lessons
from slopewise.long_values import LongValues
from slopewise.state import Setting, State
from slopewise.stats.model.fit import fit_model
from slopewise.stats.model.protocol import Fit
from slopewise.stats.model.spec import ModelSpec
from slopewise.tables.first_model import first_formula
from slopewise.tables.memory import total_memory
from slopewise.tables.reading import Reading
from slopewise.tables.sources import Source, Sources
from slopewise.tables.steps import MAX_STEPS, Step, read_step
from slopewise.tables.store import Store
from slopewise.tables.table import Table

FIRST_EXAMPLE = "mpg"


@dataclass(frozen=True, eq=False)
class Dataset:
    """A table as it was read, and after its steps. `row_counts` has one entry for each of those stages."""

    key: Hashable
    source: Source
    reading: Reading
    table: Table
    steps: tuple[Step, ...]
    row_counts: tuple[int, ...]


class Workspace:
    """It holds only caches: any worker can rebuild it all from an address."""

    def __init__(
        self,
        published: Mapping[str, Path | pd.DataFrame] | None = None,
        store: Store | None = None,
        owner: Callable[[], str] = str,
        lesson_files: Iterable[Path] = (),
        long_values: LongValues | None = None,
    ) -> None:
        """`owner` tells whose browser is asking, so that only its own uploads are listed."""
        self.sources = Sources(dict(published or {}), store, owner)
        self.lessons = all_lessons(lesson_files)
        self.opening = next(iter(published or ()), FIRST_EXAMPLE)
        self._long_values = long_values
        self.remember = Cache(min(total_memory() // 4, 4_000_000_000)).remember

    def state_at(self, address: str) -> State:
        state = State.from_address(address)
        return self._long_values.restored(state) if self._long_values else state

    def address_of(self, state: State, keep: bool = False) -> str:
        """Short enough for a proxy, given `keep`. Without it, only values that were kept before are shortened."""
        return self._long_values.short_address(state, keep) if self._long_values else state.address

    def named(self, state: State) -> State:
        """With its data named, and each upload by the name that is safe to share."""
        data, sheet = self.sources.name_to_share(state.data or self.opening, state.get("read.sheet"))
        settings: dict[str, Setting] = dict(state.items) | {"data": data, "read.sheet": sheet}
        if state.all("new"):
            options = state.new_reading
            new, options["sheet"] = self.sources.name_to_share(state.get("new"), options.get("sheet", ""))
            settings["new"] = [*(f"{key}={value}" for key, value in options.items() if value), new]
        return State.of(settings)

    def with_formula(self, state: State) -> State:
        """With the table's first model, if the address has no formula. It raises if the table offers none."""
        return State.of(dict(state.items) | {"formula": state.formula or first_formula(self.dataset(state).table)})

    def completed(self, state: State) -> State:
        """With the data, and where possible the formula, that an address may leave out."""
        state = self.named(state)
        with suppress(SlopewiseError):
            return self.with_formula(state)
        return state

    def as_last_read(self, state: State) -> State:
        """With the answers that its owner last gave about an upload, unless it has some of its own."""
        if any(key != "sheet" for key, _ in state.reading):
            return state
        answers = self.sources.answers(state.data, state.get("read.sheet"))
        return State.of(dict(state.items) | {f"read.{key}": value for key, value in answers.items()})

    def dataset(self, state: State) -> Dataset:
        if len(state.steps) > MAX_STEPS:
            raise SlopewiseError(f"There are {len(state.steps)} steps, and the limit is {MAX_STEPS}. Remove some.")
        dataset = self.loaded(state.data or self.opening, state.reading)
        for text in state.steps:
            dataset = self._after_step(dataset, read_step(text))
        return dataset

    def loaded(self, name: str, options: tuple[tuple[str, str], ...] = ()) -> Dataset:
        source = self.sources.find(name, dict(options))

        def load() -> Dataset | Question:
            try:
                reading = source.read()
            except Question as question:
                # The question is cached, or the file would be read again for each look at the question.
                return question.with_traceback(None)
            reading.frame.attrs.setdefault("title", source.title)
            labels = [option.removeprefix("kind.") for option, kind in options if kind == "text" and "kind." in option]
            reading.frame.attrs["identifiers"] = [*reading.frame.attrs.get("identifiers", ()), *labels]
            return Dataset(source, source, reading, Table(reading.frame), (), (len(reading.frame),))

        found = self.remember(source, load, lambda found: 0 if isinstance(found, Question) else _table_bytes(found))
        if isinstance(found, Question):
            raise Question(found.problem, found.advice, remedies=found.remedies)
        return found

    def _after_step(self, before: Dataset, step: Step) -> Dataset:
        key = (before.key, step)

        def apply() -> Dataset:
            table = step.apply(before.table)
            return Dataset(
                key, before.source, before.reading, table, (*before.steps, step), (*before.row_counts, len(table))
            )

        return self.remember(key, apply, _table_bytes, before.key)

    def fit(self, dataset: Dataset, model: ModelSpec) -> Fit:
        return self.remember((dataset.key, model), lambda: fit_model(dataset.table, model), fit_bytes, dataset.key)


def _table_bytes(dataset: Dataset) -> int:
    return 12 * len(dataset.table) * len(dataset.table.names)


def fit_bytes(fit: Fit) -> int:
    """With room for the row results and folds that the views will ask it for."""
    return 8 * (fit.nobs * (12 + len(fit.formula.variables)) + 30 * fit.design.width**2)
