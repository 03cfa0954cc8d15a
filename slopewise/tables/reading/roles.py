"""What a row is, when it lies below one that could be the header."""

import re
from collections import Counter
from typing import Literal

import numpy as np

from slopewise.tables.reading.sample import Sample

type Role = Literal["data", "units", "labels", "names", "unknown"]
"""With "names", this row is the header, and the one above is a title or the names of groups."""

_SYMBOL = (
    r"[pnµμumcdhkKMG]?(?:[gmsLlJWVANt]|Pa|Hz|Wh|mol|M|bar|cal|eq|S|B|Bq)|K|h|hrs?|d|y|yrs?|min|sec|ha|ft|in|mi|lbs?|oz"
    r"|pp[mbt]|[rb]pm|mph|psi|mmHg|dB|IU|U|NTU|pcs|deg ?[CF]?|[CF]|USD|EUR|GBP|CHF|JPY"
)
_SPELT = (
    r"(?:kilo|centi|milli)?(?:gram|metre|meter|litre|liter)|second|minute|hour|day|week|month|year|inch|inche|feet|mile"
    r"|pound|ounce|ton|tonne|acre|hectare|gallon|degree|dollar|euro|percent|point"
)
_POWER = rf"(?:{_SYMBOL})(?:\^?-?\d|[²³])?"
_UNIT = re.compile(rf"\(.*\)|\[.*\]|.{{0,6}}[%‰°$€£¥].{{0,6}}|(?:1|{_POWER})(?:[/·* ]{_POWER})*|(?i:(?:{_SPELT})s?)")
_TITLE_WORDS = re.compile(r"(?i)\b(report|table|export(ed)?|results|survey|source|printed|generated)\b|\b(19|20)\d\d\b")


def is_import_id(cells: list[str]) -> bool:
    """Qualtrics follows its row of questions with a row of these."""
    return any(cells) and all(cell.startswith('{"ImportId"') for cell in cells if cell)


def role_of(head: Sample, at: int, above: int, valued: np.ndarray) -> Role:
    upper, lower, words = head.cells[above], head.cells[at], head.is_word[at]
    # A dash stands for "no unit", and a row of nothing else is no observation.
    if set(lower) - {""} == {"-"}:
        return "units"
    if at + 1 < len(head.cells) and is_import_id(head.cells[at + 1]):
        return "labels"
    # Words that stand where the rows below have numbers or dates.
    strays = head.picked(at, words & valued)
    is_detail = any(cell.endswith(":") for cell in upper[:1]) or upper[0].startswith("# ")
    is_apart = head.positions[at] > head.positions[at - 1] + 1
    if head.holds_years(at) and not any(map(head.holds_years, range(at + 1, len(head.cells)))):
        return "names" if is_detail or is_apart or _is_title(head, above) or not all(upper[1:]) else "unknown"
    if not strays or ((head.is_value[at] & valued).any() and not is_detail):
        return "data"
    if is_detail or _are_groups(upper, lower):
        return "names"
    if len(set(strays)) < 2 and head.recurs(at):
        return "data"
    beside_text = head.picked(at, words & ~valued)
    are_units = 2 * sum(bool(_UNIT.fullmatch(cell)) for cell in strays) > len(strays)
    if are_units and (len(strays) > 1 or all(cell[0] in "([" for cell in beside_text)) and not _is_title(head, above):
        return "units"
    upper_phrases, lower_phrases = _share_of_phrases(upper), _share_of_phrases(lower)
    follows_names = at == above + 1 and not is_apart and not head.is_value[above].any() and not _is_title(head, above)
    if follows_names and len(set(strays)) > 1 and lower_phrases >= 0.5 > upper_phrases:
        return "labels"
    n_upper, n_lower = sum(map(bool, upper)), sum(map(bool, lower))
    if n_lower < n_upper and not beside_text:
        # Words over the numbers only. One alone may be a slip in the first observation.
        return "units" if len(set(strays)) > 1 else "data"
    if len(set(strays)) == 1 < len(strays) or head.recurs(at):
        return "data"
    if n_lower <= n_upper and not is_apart and (head.is_value[above + 1 : at] & valued).any():
        return "data"
    is_set_off = is_apart or (n_lower > n_upper and not upper[-1])
    if n_lower >= n_upper and _is_title(head, above):
        return "names"
    if n_lower >= n_upper and is_set_off:
        return "names" if len(strays) > 1 or (is_apart and n_lower > n_upper) else "unknown"
    if len(strays) == 1 and not upper_phrases:
        return "data"
    if len(strays) > 1 and n_lower >= n_upper and (n_lower > n_upper or (upper_phrases >= 0.5 > lower_phrases)):
        return "names" if beside_text or n_lower > n_upper else "unknown"
    return "unknown"


def _is_title(head: Sample, at: int) -> bool:
    """Names are words. A title has a date or a number among them, or calls itself a report."""
    first = next(filter(None, head.cells[at]))
    has_value = head.is_value[at].any() and not head.holds_years(at)
    return bool(_share_of_phrases([first]) and (has_value or (_TITLE_WORDS.search(first) and len(first.split()) > 2)))


def _share_of_phrases(cells: list[str]) -> float:
    return float(np.mean([" " in cell for cell in cells if cell]))


def spanned(groups: list[str]) -> list[str]:
    """A merged cell is written in its first column only. This gives each column the name that spans it."""
    names = [""]
    for cell in groups:
        names.append(cell or names[-1])
    return names[1:]


def _are_groups(upper: list[str], lower: list[str]) -> bool:
    """Whether the lower row's repeated words, as in mean, sd, mean, sd, fall under names that span columns."""
    counts, spans = Counter(filter(None, lower)), Counter(filter(None, spanned(upper)))
    pairs = [(group, cell) for group, cell in zip(spanned(upper), lower, strict=True) if counts[cell] > 1]
    return bool(pairs) and len(set(pairs)) == len(pairs) and max(spans.values(), default=0) > 1
