"""The options that overrule the reader. They are flat strings, so that the page's address can hold them."""

import codecs
import re
from collections.abc import Collection, Mapping

from slopewise.errors import SlopewiseError, did_you_mean
from slopewise.tables.reading.result import quoted

SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " ", "none": "\x1f"}
_SKIP_OR_KEEP = ("skip", "keep")
# An empty tuple stands for free text.
_CHOICES: dict[str, tuple[str, ...]] = {
    "sheet": (),
    "merged": ("fill", "blank"),
    "encoding": (),
    "separator": tuple(SEPARATORS),
    "quotes": ("pair", "plain"),
    "header": (),
    "units": _SKIP_OR_KEEP,
    "empty": _SKIP_OR_KEEP,
    "repeats": _SKIP_OR_KEEP,
    "footnotes": _SKIP_OR_KEEP,
    "totals": _SKIP_OR_KEEP,
    "uneven": _SKIP_OR_KEEP,
    "decimal": (".", ","),
    "dates": ("dmy", "mdy", "ymd"),
    "missing": (),
    "levels": ("merge", "exact"),
    "scale": ("1", "0.01", "0.001", "1000000"),
    "flags": _SKIP_OR_KEEP,
    "kind": ("number", "category", "date", "text"),
}
_BY_COLUMN = ("decimal", "dates", "missing", "levels", "scale", "flags", "kind")


class Options:
    """Checked options. `dates.shipped` is the option `dates` for the column `shipped` alone."""

    def __init__(self, given: Mapping[str, object]) -> None:
        self._values = {key: _checked(key, str(value)) for key, value in given.items()}

    def get(self, option: str, column: str | None = None) -> str | None:
        general = self._values.get(option)
        return general if column is None else self._values.get(f"{option}.{column}", general)

    def for_cells(self) -> dict[str, str]:
        """The options that say what a cell means, rather than where the table lies in its file."""
        return {key: value for key, value in self._values.items() if key.partition(".")[0] in _BY_COLUMN}

    def keeps(self, option: str, column: str | None = None) -> bool:
        return self.get(option, column) == "keep"

    def require_columns(self, names: Collection[str]) -> None:
        for key in self._values:
            _, dot, column = key.partition(".")
            if dot and column not in names:
                raise SlopewiseError(
                    f"The option {quoted(key)} names a column that the file does not have.{did_you_mean(column, names)}"
                )


def _checked(key: str, value: str) -> str:
    option, dot, _ = key.partition(".")
    if option not in _CHOICES:
        hint = did_you_mean(option, _CHOICES) or f" The options are {', '.join(_CHOICES)}."
        raise SlopewiseError(f"There is no reading option called {quoted(option)}.{hint}")
    if dot and option not in _BY_COLUMN:
        raise SlopewiseError(f"The option {option} is for the whole file, so it takes no column name.")
    if option == "kind" and not dot:
        raise SlopewiseError("The option kind needs a column's name, as in kind.price.")
    if option == "separator":
        value = {sign: name for name, sign in SEPARATORS.items()}.get(value, value)
    if _CHOICES[option] and value not in _CHOICES[option]:
        choices = " or ".join(f'"{choice}"' for choice in _CHOICES[option])
        raise SlopewiseError(f"The option {key} can be {choices}, not {quoted(value)}.")
    if option == "header" and not re.fullmatch(r"none|[1-9][0-9]{0,7}", value):
        raise SlopewiseError(f'The option header is a row number, counted from 1, or "none", not {quoted(value)}.')
    if option == "encoding":
        try:
            "".encode(value)
            codecs.lookup(value)
        except LookupError, ValueError:
            raise SlopewiseError(f"There is no encoding called {quoted(value)}. Try utf-8 or cp1252.") from None
    return value
