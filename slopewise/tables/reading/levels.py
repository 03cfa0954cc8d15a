"""Text as a category, with one level for spellings that differ only by case or spacing."""

import re
import unicodedata
from collections import defaultdict
from decimal import Decimal
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.counting import listed_briefly
from slopewise.tables.collation import in_level_order
from slopewise.tables.reading.grid import Cells
from slopewise.tables.reading.result import Note, quoted, remedy

_MOST_LEVELS = 20_000
_FEW_LEVELS = 12
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
# A space between digits matters: 1 12 is not 11 2.
_SPACING = re.compile(r"(?<!\d)\s|\s(?!\d)")
_GENOTYPE = re.compile(r"(([a-z])\2)+")
_PREFIXED_UNIT = re.compile(r"[\d.,]*([mMpP](Wh?|e?V|Ah?|J|N|Hz|Pa|Sv|Gy|Bq|Ω|mol|[gmMsSL])|[kKMGT][bB](ps)?)(/\w+)?")
TRUE_WORDS, FALSE_WORDS = ("true", "wahr", "vrai"), ("false", "falsch", "faux")
LOGICAL_SPELLINGS = [spelling for word in TRUE_WORDS + FALSE_WORDS for spelling in (word, word.title(), word.upper())]


def as_text(cells: Cells) -> pd.api.extensions.ExtensionArray:
    return pd.array(cells, dtype="str")


def as_category(
    name: str, cells: Cells, notes: list[Note], *, merge: bool, force: bool
) -> pd.api.extensions.ExtensionArray:
    """A Categorical in R's order. Without `force`, names and other values that seldom repeat stay text."""
    if not force and len(cells) > _MOST_LEVELS and len(pc.unique(cells.slice(0, 2 * _MOST_LEVELS))) > _MOST_LEVELS:
        return as_text(cells)
    encoded = pc.dictionary_encode(cells).combine_chunks()
    if not force and len(encoded.dictionary) > min(_MOST_LEVELS, max(100, len(cells) // 2)):
        return as_text(cells)
    codes = encoded.indices.fill_null(-1).to_numpy()
    spellings = [unicodedata.normalize("NFC", text) for text in encoded.dictionary.to_pylist()]
    if merge:
        spellings = _merged(name, spellings, np.bincount(codes + 1)[1:], notes)
    dtype, position = (_categorical_dtype if len(spellings) <= _FEW_LEVELS else _categorical_dtype.__wrapped__)(
        frozenset(spellings)
    )
    recoded = np.array([*(position[text] for text in spellings), -1], dtype=np.int32)[codes]
    return pd.Categorical.from_codes(recoded, dtype=dtype, validate=False)


@lru_cache(maxsize=256)
def _categorical_dtype(spellings: frozenset[str]) -> tuple[pd.CategoricalDtype, dict[str, int]]:
    """The dtype, and each level's code. Cached, since a questionnaire's many columns share a few sets of answers."""
    levels = in_level_order(spellings)
    if all(_NUMBER.fullmatch(text) for text in levels):
        levels.sort(key=Decimal)
    return pd.CategoricalDtype(pd.Index(levels, dtype="str")), {level: code for code, level in enumerate(levels)}


def as_logical(cells: Cells) -> np.ndarray | pd.api.extensions.ExtensionArray | None:
    """TRUE and FALSE in any case, or None if the column holds anything else."""
    position = pc.index_in(cells, pa.array(LOGICAL_SPELLINGS))
    return logical_values(pc.less(position, 3 * len(TRUE_WORDS))) if position.null_count == cells.null_count else None


def logical_values(booleans: Cells) -> np.ndarray | pd.api.extensions.ExtensionArray:
    return pd.BooleanDtype().__from_arrow__(booleans) if booleans.null_count else booleans.to_numpy()


def spelling_key(text: str) -> str:
    """What spellings of one level share. In AA, Aa and aa, or mW and MW, the case is the meaning."""
    unspaced = _SPACING.sub("", text)
    if _PREFIXED_UNIT.fullmatch(unspaced) and not unspaced.isupper():
        return unspaced
    key = unspaced.casefold()
    return text if _GENOTYPE.fullmatch(key) else key


def _merged(name: str, spellings: list[str], counts: np.ndarray, notes: list[Note]) -> list[str]:
    """Each spelling replaced by the commonest one with the same `spelling_key`."""
    alike = defaultdict(list)
    for position, text in enumerate(spellings):
        alike[spelling_key(text)].append(position)
    merged, changes = list(spellings), {}
    for positions in alike.values():
        if len(positions) > 1:
            usual = spellings[max(positions, key=counts.__getitem__)]
            for position in positions:
                merged[position] = usual
                if spellings[position] != usual:
                    changes[spellings[position]] = f"{quoted(spellings[position])} as {quoted(usual)}"
    if changes:
        message = (
            f"In {name}, levels that differ only by case or spacing were joined: {listed_briefly(changes.values())}."
        )
        notes.append(Note(message, remedy("Keep them apart", f"levels.{name}", "exact")))
    return merged
