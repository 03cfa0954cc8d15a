"""What reading gives, its limits, and the wording that its notes share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from slopewise.counting import listed_briefly
from slopewise.errors import Question, Remedy, SlopewiseError
from slopewise.tables.memory import MAX_ROWS

MAX_FILE_BYTES = 1_000_000_000
MAX_COLUMNS = 20_000
_MOST_ALIKE = 3
_LIKEWISE = ("The same goes for {:,} more columns.", "{:,} more columns have a question too.")


@dataclass(frozen=True)
class Note:
    """Something that was skipped or converted. `overrule` is the option that would undo it.

    Notes of one `kind` say the same of different columns. A note that groups them holds them in `alike`.
    A `routine` note reports no loss of data. A deferred question has `answers`, and `advice` for Python users.
    """

    message: str
    overrule: Remedy | None = None
    kind: str = ""
    alike: tuple[Note, ...] = ()
    routine: bool = False
    answers: tuple[Remedy, ...] = ()
    advice: str = ""

    @property
    def in_full(self) -> str:
        """The message for Python and the command line, with options in place of buttons."""
        if self.overrule is None:
            return f"{self.message} {self.advice}".rstrip()
        options = ", ".join(f'{key.removeprefix("read.")}="{value}"' for key, value in self.overrule.changes.items())
        return f"{self.message} {self.overrule.label}: {options}."


def grouped_notes(notes: Sequence[Note]) -> list[Note]:
    """A wide table's many notes of one kind become one, so that they do not bury the others."""
    kinds: dict[str | int, list[Note]] = {}
    for place, note in enumerate(notes):
        kinds.setdefault(note.kind or place, []).append(note)
    found = []
    for alike in kinds.values():
        message = f"{alike[0].message} {_LIKEWISE[bool(alike[0].answers)].format(len(alike) - 1)}"
        routine = all(note.routine for note in alike)
        found += (
            [Note(message, alike=tuple(alike), routine=routine, advice=alike[0].advice)]
            if len(alike) > _MOST_ALIKE
            else alike
        )
    return found


@dataclass(frozen=True, eq=False)
class Reading:
    """A file as a table. `frame.attrs` may hold `labels` and `units` by column, and the `row_label` column's name.

    For reading new rows alike, it may also hold `codes` (each code's level, by column) and `read_as` (the options for
    cells, whether chosen or settled by the file, and `serial.NAME` for dates that were written as numbers).
    `doubts` has the question about each column that was left as written.
    """

    frame: pd.DataFrame
    notes: tuple[Note, ...] = ()
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    hidden: tuple[str, ...] = ()


def require_size(n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise SlopewiseError(f"The table has more rows than the limit of {MAX_ROWS:,}. Filter or summarise it first.")
    if n_columns > MAX_COLUMNS:
        raise SlopewiseError(f"The table has more columns than the limit of {MAX_COLUMNS:,}. Keep those you need.")


def remedy(label: str, option: str, value: object) -> Remedy:
    return Remedy(label, {f"read.{option}": str(value)})


def question(problem: str, option: str, answers: dict[str, str], otherwise: str | None = None) -> Question:
    """`answers` holds a label for each value of the option. `otherwise` names a column that may be a category."""
    ways = [(label, option, value) for value, label in answers.items()]
    ways += [("Read the column as a category", f"kind.{otherwise}", "category")] if otherwise else []
    choices = " or ".join(f'{key}="{value}" ({label[0].lower()}{label[1:]})' for label, key, value in ways)
    return Question(problem, f"Choose {choices}.", remedies=[remedy(*way) for way in ways])


def quoted(text: str) -> str:
    return f"“{text[:57]}…”" if len(text) > 60 else f"“{text}”"


def rows_named(rows: Sequence[int]) -> str:
    """Rows as a spreadsheet numbers them, from their positions in the file."""
    return f"row{'' if len(rows) == 1 else 's'} {listed_briefly(str(row + 1) for row in rows)}"


def excerpt(cells: Iterable[str]) -> str:
    return quoted(", ".join(filter(None, cells)))
