"""All that a view is given: the state, its table and its fit, with ways to read options and link to other states."""

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from slopewise.errors import Remedy, SlopewiseError
from slopewise.explain.numbers import plain
from slopewise.figures.cloud import Plotted
from slopewise.once import once
from slopewise.state import MODEL_KEYS, Setting, State, write_row_ids
from slopewise.stats.model.protocol import Fit
from slopewise.views.kit.blocks import Card, Choice, Dropdown, Later, Notice, Several, Slider, Switch, View
from slopewise.views.kit.refusals import bugs_as_refusals, refusal
from slopewise.workspace import Workspace, fit_bytes

Options = Mapping[str, str] | Iterable[str]


class Context:
    """Making one reads the table and fits the model, so it raises whatever they refuse."""

    def __init__(self, workspace: Workspace, state: State) -> None:
        self.workspace, state = workspace, workspace.named(state)
        self.dataset = workspace.dataset(state)
        self.table = self.dataset.table
        self.state = workspace.with_formula(state).tied_to(self.dataset.source.digest)
        if state.picks_rows and state.get("rows-of") not in ("", self.state.get("rows-of")):
            raise _other_rows(state, self.table.title)
        self.model = self.state.model(self.table)
        self.fit = workspace.fit(self.dataset, self.model)
        self.marked = tuple(p for p in self.table.positions_of(state.row_ids("mark")) if p < len(self.table))
        """The positions of the rows that the user has picked out."""
        self.complaints: list[str] = []
        self.address = workspace.address_of(self.state, keep=True)
        """In full. Any long value is kept now, so that every link which leaves it unchanged is short too."""

    @once
    def rows(self) -> Plotted:
        """Which of the fit's rows are drawn as points, and which of those are marked."""
        return self.remember(("plotted", self.marked), lambda: Plotted.of(self.fit, self.marked), size=0)

    def refit(self, **changes: Any) -> Fit:
        """Another model on this table, through the cache. `changes` are fields of `ModelSpec`."""
        return self.workspace.fit(self.dataset, replace(self.model, **changes))

    def remember[T](self, key: Hashable, compute: Callable[[], T], size: int | None = None) -> T:
        """Cache a slow result that follows from this model and `key`. It counts as one fit, unless given its bytes."""
        cost = fit_bytes(self.fit) if size is None else size
        fit_key = self.dataset.key, self.model
        return self.workspace.remember((*fit_key, key), compute, lambda _: cost, parent=fit_key)

    def href(self, changes: Mapping[str, Setting] | None = None, **more: Setting) -> str:
        """The address of this state with some keys changed."""
        return self.address_of(self.state.changed({**(changes or {}), **more}))

    def href_to_model(self, changes: Mapping[str, Any], **more: Setting) -> str:
        """The same for fields of `ModelSpec`, whose exclusions are positions."""
        if "exclude" in changes:
            # An exclusion that a step hides for now is kept.
            hidden = set(self.state.row_ids("exclude")) - set(self.table.row_ids(self.model.exclude).tolist())
            changes = {**changes, "exclude": write_row_ids([*hidden, *self.table.row_ids(changes["exclude"]).tolist()])}
        return self.href(changes, **more)

    @property
    def address_to_share(self) -> str:
        """In full, and without what only suits the sender's screen."""
        return self.workspace.address_of(self.state.changed({"present": None, "theme": None}))

    def download_href(self, name: str) -> str:
        """A link to one of `export.downloads`, for this state."""
        return f"download/{name}{self.address}"

    def row_ids(self, positions: Iterable[int]) -> str:
        """Rows as the keys `mark` and `exclude` hold them."""
        return write_row_ids(self.table.row_ids(list(positions)).tolist())

    def address_of(self, state: State) -> str:
        """Without the data and formula that would open anyway."""
        settings = dict((state.tied_to(self.dataset.source.digest) if state.data == self.state.data else state).items)
        if state.data == self.state.data and state.steps == self.state.steps:
            if state.formula == self.table.about.get("formula"):
                del settings["formula"]
            if state.data == self.workspace.opening and {k for k in settings if k in MODEL_KEYS or "." in k} == {
                "data"
            }:
                del settings["data"]
        return self.workspace.address_of(State.of(settings))

    def refusal(self, error: SlopewiseError) -> Notice:
        return refusal(error, self.state)

    def cards_of(self, view: View) -> Sequence[Card | Later]:
        """A view's cards or, if it refuses, one that says why."""
        try:
            with bugs_as_refusals():
                return view.cards(self)
        except SlopewiseError as error:
            return [Card(view.title, [self.refusal(error)])]

    def built(self, card: Card | Later) -> Card:
        try:
            with bugs_as_refusals():
                return card.build(self) if isinstance(card, Later) else card
        except SlopewiseError as error:
            return Card(card.title, [self.refusal(error)], width=card.width)

    def choice(self, key: str, label: str, options: Options, default: str | None = None, **more: Any) -> Choice:
        """The control for an option of a view, holding its checked value. The first option is the default."""
        labels = _labels(options)
        default = next(iter(labels)) if default is None else default
        value = self.state.get(key, default)
        if value not in labels:
            self._complain(key, f"one of {', '.join(labels)}")
        return Choice(key, label, labels, value if value in labels else default, default=default, **more)

    def dropdown(self, key: str, label: str, options: Options, default: str | None = None, **more: Any) -> Dropdown:
        """For options that come and go with the model, such as columns. One that has gone gives way to the default."""
        labels = _labels(options)
        default = next(iter(labels), "") if default is None else default
        value = self.state.get(key)
        return Dropdown(key, label, labels, value if value in labels else default, default=default, **more)

    def page[T](self, key: str, label: str, items: Sequence[T], size: int) -> tuple[Sequence[T], list[Dropdown]]:
        """The items in sight, and the control that pages through them if there is more than one page."""
        count = len(items)
        pages = {str(s + 1): f"{s + 1} to {min(s + size, count)} of {count}" for s in range(0, count, size)}
        control = self.dropdown(key, label, pages)
        return items[int(control.value) - 1 :][:size], [control] if len(pages) > 1 else []

    def several(self, key: str, label: str, options: Options, **more: Any) -> Several:
        labels = _labels(options)
        return Several(key, label, labels, [value for value in self.state.all(key) if value in labels], **more)

    def switch(self, key: str, label: str, **more: Any) -> Switch:
        value = self.state.get(key) == "1" and not more.get("unavailable")
        return Switch(key, label, value, **more)

    def slider(self, key: str, label: str, low: float, high: float, step: float, default: float, **more: Any) -> Slider:
        """A step of the integer 1 makes it a count."""
        asked = self.number(key, default)
        value = min(max(round(asked) if isinstance(step, int) and step == 1 else asked, low), high)
        if self.state.get(key) and value != asked:
            allowed = f"{'a whole number ' * (low <= asked <= high)}from {plain(low)} to {plain(high)}"
            self.complaints.append(f"“{label}” has to be {allowed}, so {plain(value)} is shown for {plain(asked, 7)}.")
        return Slider(key, label, low, high, step, value, default=default, **more)

    def number(self, key: str, default: float, low: float = -math.inf, high: float = math.inf) -> float:
        """A number from the address, brought within bounds."""
        try:
            value = float(self.state.get(key) or default)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            self._complain(key, "a number")
        return min(max(value if math.isfinite(value) else default, low), high)

    def _complain(self, key: str, expected: str) -> None:
        self.complaints.append(
            f"The address has {key}={self.state.get(key)[:40]}, which is not {expected}, so the default is shown."
        )


def _other_rows(state: State, title: str) -> SlopewiseError:
    steps = [step for step in state.steps if not step.startswith("exclude(")]
    without: dict[str, Any] = {"exclude": "", "mark": "", "step": steps}
    return SlopewiseError(
        f"{title} is not the table in which these rows were picked, so the same numbers may now be other rows. "
        "They are not left out or marked here.",
        remedies=[Remedy("Go on without them", without), Remedy("Use the same row numbers", {"rows-of": ""})],
    )


def _labels(options: Options) -> dict[str, str]:
    return dict(options) if isinstance(options, Mapping) else {option: option for option in options}
