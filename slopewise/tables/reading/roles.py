"""What a row is, when it lies below one that could be the header."""

import re
from collections import Counter
from typing import Literal

import numpy as np

from slopewise.tables.reading.sample import RowSample

type Role = Literal["data", "units", "labels", "names", "unknown"]
"""With "names", this row is the header, and the one above is a title or the names of groups."""

_UNIT_SYMBOL = (
    r"[pnµμumcdhkKMG]?(?:[gmsLlJWVANt]|Pa|Hz|Wh|mol|M|bar|cal|eq|S|B|Bq)|K|h|hrs?|d|y|yrs?|min|sec|ha|ft|in|mi|lbs?|oz"
    r"|pp[mbt]|[rb]pm|mph|psi|mmHg|dB|IU|U|NTU|pcs|deg ?[CF]?|[CF]|USD|EUR|GBP|CHF|JPY"
)
_UNIT_NAME = (
    r"(?:kilo|centi|milli)?(?:gram|metre|meter|litre|liter)|second|minute|hour|day|week|month|year|inch|inche|feet|mile"
    r"|pound|ounce|ton|tonne|acre|hectare|gallon|degree|dollar|euro|percent|point"
)
_POWER = rf"(?:{_UNIT_SYMBOL})(?:\^?-?\d|[²³])?"
_UNIT = re.compile(
    rf"\(.*\)|\[.*\]|.{{0,6}}[%‰°$€£¥].{{0,6}}|(?:1|{_POWER})(?:[/·* ]{_POWER})*|(?i:(?:{_UNIT_NAME})s?)"
)
_TITLE_WORDS = re.compile(r"(?i)\b(report|table|export(ed)?|results|survey|source|printed|generated)\b|\b(19|20)\d\d\b")


def is_import_id(cells: list[str]) -> bool:
    """Qualtrics follows its row of questions with a row of these."""
    return any(cells) and all(cell.startswith('{"ImportId"') for cell in cells if cell)


def role_of(head: RowSample, at: int, above: int, value_columns: np.ndarray) -> Role:
    """The role of row `at` of `head`, if row `above` is the header so far. The first rule that applies decides."""
    upper, lower, words = head.cells[above], head.cells[at], head.is_word[at]
    # A dash stands for "no unit", and a row of nothing else is no observation.
    if set(lower) - {""} == {"-"}:
        return "units"
    if at + 1 < len(head.cells) and is_import_id(head.cells[at + 1]):
        return "labels"
    words_over_values = head.cells_where(at, words & value_columns)
    # A line of preamble, such as "Site:" or a comment.
    is_preamble = any(cell.endswith(":") for cell in upper[:1]) or upper[0].startswith("# ")
    follows_empty_row = head.positions[at] > head.positions[at - 1] + 1
    if head.holds_years(at) and not any(map(head.holds_years, range(at + 1, len(head.cells)))):
        return (
            "names" if is_preamble or follows_empty_row or _is_title(head, above) or not all(upper[1:]) else "unknown"
        )
    if not words_over_values or ((head.is_value[at] & value_columns).any() and not is_preamble):
        return "data"
    if is_preamble or _are_groups(upper, lower):
        return "names"
    if len(set(words_over_values)) < 2 and head.has_recurring_word(at):
        return "data"
    words_over_text = head.cells_where(at, words & ~value_columns)
    are_units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in words_over_values) > len(words_over_values)
    if (
        are_units
        and (len(words_over_values) > 1 or all(cell[0] in "([" for cell in words_over_text))
        and not _is_title(head, above)
    ):
        return "units"
    upper_phrases, lower_phrases = _share_of_phrases(upper), _share_of_phrases(lower)
    follows_names = (
        at == above + 1 and not follows_empty_row and not head.is_value[above].any() and not _is_title(head, above)
    )
    if follows_names and len(set(words_over_values)) > 1 and lower_phrases >= 0.5 > upper_phrases:
        return "labels"
    n_upper, n_lower = sum(map(bool, upper)), sum(map(bool, lower))
    if n_lower < n_upper and not words_over_text:
        # Words over the numbers only. One alone may be a typo in the first observation.
        return "units" if len(set(words_over_values)) > 1 else "data"
    if len(set(words_over_values)) == 1 < len(words_over_values) or head.has_recurring_word(at):
        return "data"
    if n_lower <= n_upper and not follows_empty_row and (head.is_value[above + 1 : at] & value_columns).any():
        return "data"
    is_set_off = follows_empty_row or (n_lower > n_upper and not upper[-1])
    if n_lower >= n_upper and _is_title(head, above):
        return "names"
    if n_lower >= n_upper and is_set_off:
        return "names" if len(words_over_values) > 1 or (follows_empty_row and n_lower > n_upper) else "unknown"
    if len(words_over_values) == 1 and not upper_phrases:
        return "data"
    if (
        len(words_over_values) > 1
        and n_lower >= n_upper
        and (n_lower > n_upper or (upper_phrases >= 0.5 > lower_phrases))
    ):
        return "names" if words_over_text or n_lower > n_upper else "unknown"
    return "unknown"


def _is_title(head: RowSample, at: int) -> bool:
    """Names are words. A title has a date or a number among them, or calls itself a report."""
    first = next(filter(None, head.cells[at]))
    has_value = head.is_value[at].any() and not head.holds_years(at)
    return bool(_share_of_phrases([first]) and (has_value or (_TITLE_WORDS.search(first) and len(first.split()) > 2)))


def _share_of_phrases(cells: list[str]) -> float:
    return float(np.mean([" " in cell for cell in cells if cell]))


def forward_filled(groups: list[str]) -> list[str]:
    """A merged cell is written in its first column only. This gives each column the name that spans it."""
    names = [""]
    for cell in groups:
        names.append(cell or names[-1])
    return names[1:]


def _are_groups(upper: list[str], lower: list[str]) -> bool:
    """Whether the lower row's repeated words, as in mean, sd, mean, sd, fall under names that span columns."""
    counts, spans = Counter(filter(None, lower)), Counter(filter(None, forward_filled(upper)))
    pairs = [(group, cell) for group, cell in zip(forward_filled(upper), lower, strict=True) if counts[cell] > 1]
    return bool(pairs) and len(set(pairs)) == len(pairs) and max(spans.values(), default=0) > 1
