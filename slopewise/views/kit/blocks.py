"""What a view is made of. The screen and the report render the same blocks.

Wherever a block takes text, a plain string is shown as typed. Only the helpers of `inline` make markup.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

from slopewise.errors import Span
from slopewise.figures.theme import Figure, Style
from slopewise.views.kit.inline import has_number

if TYPE_CHECKING:
    from slopewise.views.kit.context import Context


@dataclass(frozen=True)
class Text:
    """A paragraph. `tone` is a CSS class, such as `quiet` or `lead`."""

    text: str
    tone: str = ""


@dataclass(frozen=True)
class Button:
    """A link to another state or, with `download`, to a file.

    With `action` it is a button that hands `value` to that action in assets/actions.js, or else to that edit.
    """

    label: str
    href: str = ""
    primary: bool = False
    download: bool = False
    action: str = ""
    value: str = ""


@dataclass(frozen=True)
class Buttons:
    buttons: Sequence[Button]


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Literal["note", "concern", "error", "question", "clear"] = "note"
    buttons: Sequence[Button] = ()
    span: Span | None = None

    @property
    def refuses(self) -> bool:
        return self.tone in ("error", "question")


@dataclass(frozen=True)
class Listing:
    """A table. A cell is plain text, a `Number`, or markup made of those. `tones` are CSS classes by row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    _: KW_ONLY
    text_columns: int | None = None
    """How many columns are set left, where the cells' types do not tell."""
    tones: Mapping[int, str] = field(default_factory=dict)
    id: str = ""

    @property
    def left_columns(self) -> int:
        """Columns are set left up to the first that holds a number, and right from there on."""
        if self.text_columns is not None:
            return self.text_columns
        columns = zip(*(self.rows or [self.header]), strict=True)
        return sum(1 for _ in takewhile(lambda cells: not any(map(has_number, cells)), columns))


@dataclass(frozen=True)
class Stat:
    label: str
    value: str
    meaning: str = ""
    id: str = ""


@dataclass(frozen=True)
class Stats:
    stats: Sequence[Stat]


@dataclass(frozen=True)
class Key:
    label: str
    style: Style
    mark: Literal["point", "solid", "dash"] = "point"


@dataclass(frozen=True)
class Legend:
    """Drawn by the page, since Plotly's own legend slows every redraw."""

    keys: Sequence[Key]
    title: str = ""


@dataclass(frozen=True)
class Chart:
    """`key` is unique on the page, and the same from one click to the next. `alt` is for screen readers."""

    key: str
    figure: Figure
    alt: str
    size: Literal["short", "tall", "full"] = "short"


@dataclass(frozen=True)
class Control:
    """Changing a control sets `key` in the address, or removes it at `default`, unless `edits` knows better.

    A control is disabled where `unavailable` gives a reason. Each key appears once on a page.
    """

    key: str
    label: str
    _: KW_ONLY
    default: object = None
    unavailable: str = ""
    hide_label: bool = False


@dataclass(frozen=True)
class Choice(Control):
    """A few options side by side, as labels by value."""

    options: Mapping[str, str]
    value: str
    meanings: Mapping[str, str] = field(default_factory=dict)
    id: str = ""
    barred: Mapping[str, str] = field(default_factory=dict)
    """Single options that are disabled, each with its reason."""


@dataclass(frozen=True)
class Dropdown(Control):
    options: Mapping[str, str]
    value: str
    placeholder: str = ""


@dataclass(frozen=True)
class Several(Control):
    """Any number of options, in a dropdown or, with `ticks`, as tick boxes."""

    options: Mapping[str, str]
    value: Sequence[str]
    placeholder: str = ""
    ticks: bool = False


@dataclass(frozen=True)
class Switch(Control):
    """On is `1` in the address."""

    value: bool


NUMBER_BOX = "number"
"""The box beside a slider has the key `number:` and the slider's own."""


@dataclass(frozen=True)
class Slider(Control):
    """Its box takes any number, on a step or between two."""

    low: float
    high: float
    step: float
    value: float


@dataclass(frozen=True)
class Entry(Control):
    """Text, taken on Enter or on leaving the box."""

    value: str
    placeholder: str = ""


@dataclass(frozen=True)
class Upload:
    """Stores a file, and sets `key` in the address to its id."""

    key: str
    label: str
    look: str = "button"


@dataclass(frozen=True)
class Group:
    """Blocks in a box with a CSS class: `toolbar` sets controls in a row, and `columns` sets blocks side by side."""

    look: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Disclosure:
    summary: str
    blocks: Sequence[Block]
    open: bool = False


Block = Text | Buttons | Notice | Listing | Stats | Legend | Chart | Control | Upload | Group | Disclosure


@dataclass(frozen=True)
class Card:
    """`width` is in twelfths of the view. `hint` says what to look for. `tools` sit beside the title."""

    title: str
    blocks: Sequence[Block]
    hint: str = ""
    width: int = 12
    tools: Sequence[Block] = ()
    id: str = ""


@dataclass(frozen=True)
class CardBuilder:
    """Users' lesson files name cards by `id`, so it stays when the function is renamed."""

    id: str
    build: Callable[[Context], Card]

    def __call__(self, context: Context) -> Card:
        return self.build(context)


def card_with_id(id: str) -> Callable[[Callable[[Context], Card]], CardBuilder]:
    return lambda build: CardBuilder(id, build)


@dataclass(frozen=True)
class Later:
    """A card that is fetched after the rest is drawn, and shows progress meanwhile. Its view lists `build`."""

    build: CardBuilder
    title: str
    width: int = 12


@dataclass(frozen=True)
class View:
    key: str
    title: str
    question: str
    cards: Callable[[Context], Sequence[Card | Later]]
    later: tuple[CardBuilder, ...] = ()
    tab: bool = True
    slides: Callable[[Sequence[Card | Later]], list[Sequence[Card | Later]]] | None = None
    """How a presenter goes through the cards, if not simply one after another."""
    repeatable: bool = False
    """Whether the cards follow from the state and its table alone, so that visitors can share one drawing."""


def flatten(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from flatten(block.blocks) if isinstance(block, Group | Disclosure) else [block]
