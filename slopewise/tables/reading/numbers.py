"""Numbers as people write them: decimal commas, grouped thousands, units and accountants' negatives."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, matches, to_mask, with_nulls
from slopewise.tables.reading.stack import Stack

LARGEST_EXACT_INTEGER = 2**53
"""Beyond this, neighbouring whole numbers are the same double."""

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|SEK|NOK|DKK|PLN|BRL|ZAR|kr\.?|zł|Kč|Rs\.?"
_MEASURE = r"%|‰|°[CF]?|[mµk]?g|lbs?|oz|[mck]?m[²³2]?|ft|mi|m?[lL]|m?s|min|hrs?|h|days?|years?|kWh?|km/h|mph"
_WITH_AFFIXES = (
    rf"^'?(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<shut>\))?"
    rf" ?(?:(?P<after>{_CURRENCY})|(?P<measure>{_MEASURE}))?(?P<close>[-)])?$"
)
_BARE = r"-?\d[\d.,]*"
_PLAIN_SIGNS = {
    "[−–‐‑－]": "-",
    "[\xa0\u2009\u202f]": " ",
    "’": "'",
    "．": ".",
    "，": ",",
    **{chr(ord("０") + digit): str(digit) for digit in range(10)},
}
_AMBIGUOUS = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_INFINITE = r"(?i:[-+]?inf(?:inity)?)"
_PLAIN = rf"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|{_INFINITE}"
# One typo turns 1,250 into 1,25, but not into 0,25 or 1,2504.
_TRUNCATED_GROUP = r"-?[1-9]\d{0,2}[.,]\d\d?"
_SURELY_A_FRACTION = r".*\.\d{4,}.*|-?0?\.\d+|-?\d{4,}\.\d*"


def _number_pattern(decimal: str, group: str) -> str:
    """The pattern of a number with this decimal mark, and with Western or Indian grouping."""
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return rf"-?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


@dataclass
class Numbers:
    """A column read as numbers, with NaN for the rest. `by_decimal` has an (n,) array for each decimal mark."""

    by_decimal: dict[str, np.ndarray]
    # Each decimal mark that is the only way to read some cell, and an example of a cell whose value depends on it.
    proven: set[str] = field(default_factory=set)
    ambiguous_cell: str | None = None
    # A mask of likely typos: a few cells such as 1,25 that alone prove a mark, among many such as 1,250.
    typos: np.ndarray | None = None
    units: set[str] = field(default_factory=set)
    # A mask of the cells that end in a unit other than a currency, such as % or kg, and those units.
    measured: np.ndarray | None = None
    measures: set[str] = field(default_factory=set)
    # The position of the first formatted cell: one with an affix, a decimal comma or commas between thousands.
    first_formatted: int | None = None
    # Whether the column is nothing but whole numbers in bare digits, and whether some begin with a zero.
    whole: bool = False
    zero_padded: bool = False


def parse_numbers(cells: Cells) -> Numbers:
    """Read each cell that is a number in some convention."""
    return parse_columns(Stack([cells]))[0]


def parse_columns(stack: Stack) -> list[Numbers]:
    """Read each column by the conventions that its own cells show."""
    found = dict(_parse_plain(stack))
    rest = np.array([at not in found for at in range(len(stack.columns))], dtype=bool)
    if rest.any():
        found.update(zip(np.flatnonzero(rest).tolist(), _parse_formatted(stack.where(rest)), strict=True))
    return [found[at] for at in range(len(stack.columns))]


def _parse_plain(stack: Stack) -> Iterator[tuple[int, Numbers]]:
    """The columns that Arrow can cast as they are and that have no ambiguous cell, each with its position."""
    # A cast that fails is slow, so look at a few cells first.
    sample = stack.sample
    plain = sample.matching(_PLAIN) == sample.filled
    fractions = sample.matching(_SURELY_A_FRACTION, plain) > 0
    short = sample.matching(_TRUNCATED_GROUP, plain & ~fractions) > 0
    fractions |= short & (sample.matching(r".*\.\d\d0", short) == 0)
    for wanted, whole in ((fractions, False), (plain & ~fractions, True)):
        part = stack.where(wanted)
        if not wanted.any() or (values := _cast(part.cells)) is None:
            continue
        n_with_point = zero_padded = np.zeros(len(part.columns), dtype=int)
        if whole:
            n_with_point = (
                part.count(pc.match_substring(part.cells, ".")) if _may_contain(part.cells, ".") else n_with_point
            )
            zero_padded = part.count(
                pc.and_(pc.starts_with(part.cells, "0"), pc.greater(pc.binary_length(part.cells), 2))
            )
        for at, own, points, zeros in zip(
            np.flatnonzero(wanted), part.split(values), n_with_point, zero_padded, strict=True
        ):
            if not points:
                proven = set() if whole else {"."}
                yield int(at), Numbers({".": own, ",": own}, proven, whole=whole, zero_padded=bool(zeros))


def _parse_formatted(stack: Stack) -> Iterator[Numbers]:
    bare, has_affix, units, measures = _strip_affixes(stack.cells)
    point, comma = matches(bare, _number_pattern(".", ",")), matches(bare, _number_pattern(",", "."))
    ambiguous = point & comma
    if ambiguous.any():
        ambiguous[ambiguous] = matches(bare.filter(pa.array(ambiguous)), _AMBIGUOUS)
    only_point, only_comma = point & ~comma, comma & ~point
    as_point = _to_floats(bare, point, ".", ",' ")
    as_comma = _to_floats(bare, only_comma | ambiguous, ",", ".' ")
    if (unread := has_affix & ~point & ~comma).any():
        as_point[np.flatnonzero(unread)[matches(stack.cells.filter(pa.array(unread)), _INFINITE)]] = np.inf
    by_point, by_comma = np.where(only_comma, as_comma, as_point), np.where(only_comma | ambiguous, as_comma, as_point)
    grouped = point.copy()
    grouped[point] = to_mask(pc.match_substring(bare.filter(pa.array(point)), ","))
    first_formatted = (has_affix | only_comma | grouped) & np.isfinite(by_point)
    for cells, own in zip(stack.columns, stack.spans, strict=True):
        proofs = {mark: proof[own] for mark, proof in ((".", only_point), (",", only_comma)) if proof[own].any()}
        numbers = Numbers({".": by_point[own], ",": by_comma[own]}, set(proofs))
        if ambiguous[own].any():
            numbers.ambiguous_cell = cells[int(ambiguous[own].argmax())].as_py()
            numbers.typos = _find_typos(bare[own], ambiguous[own], proofs)
        if first_formatted[own].any():
            numbers.first_formatted = int(first_formatted[own].argmax())
        if has_affix[own].any():
            numbers.units, numbers.measures = (
                set(pc.unique(c[own]).to_pylist()) - {"", None} for c in (units, measures)
            )
            numbers.measured = to_mask(pc.not_equal(measures[own], "")) if numbers.measures else None
        yield numbers


def _find_typos(bare: Cells, ambiguous: np.ndarray, proofs: dict[str, np.ndarray]) -> np.ndarray | None:
    """The cells that prove a mark, if they look like typos. A writer who shortens 1,250 to 1,25 always does so."""
    if len(proofs) != 1:
        return None
    [(mark, proof)] = proofs.items()
    if proof.sum() >= ambiguous.sum() or not matches(bare.filter(pa.array(proof)), _TRUNCATED_GROUP).all():
        return None
    return proof if matches(bare.filter(pa.array(ambiguous)), rf".*[{mark}]\d\d0").any() else None


def _cast(cells: Cells) -> np.ndarray | None:
    try:
        return pc.cast(cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _to_floats(bare: Cells, valid: np.ndarray, decimal: str, grouping: str) -> np.ndarray:
    values = np.full(len(bare), np.nan)
    digits = bare.filter(pa.array(valid))
    for sign, plain in (*((sign, "") for sign in grouping), (decimal, ".")):
        if sign != plain and _may_contain(digits, sign):
            digits = pc.replace_substring(digits, sign, plain)
    values[valid] = pc.cast(digits, pa.float64()).to_numpy()
    return values


def _may_contain(cells: Cells, sign: str) -> bool:
    """Whether the character may occur, from a quick scan of the buffers. A slice's buffers hold other cells too."""
    return any((np.frombuffer(chunk.buffers()[2] or b"", np.uint8) == ord(sign)).any() for chunk in cells.chunks)


def _strip_affixes(cells: Cells) -> tuple[Cells, np.ndarray, Cells, Cells]:
    """Strip currencies, units and accountants' brackets.

    For each cell: its sign, digits and separators; whether it had more; its unit; and that unit if it is no currency.
    """
    has_affix = ~matches(cells, _BARE) & to_mask(cells.is_valid())
    blank = pa.nulls(len(cells), pa.string())
    if not has_affix.any():
        return cells, has_affix, blank, blank
    text = cells.filter(pa.array(has_affix)).combine_chunks()
    if not pc.all(pc.string_is_ascii(text)).as_py():
        for typeset, plain in _PLAIN_SIGNS.items():
            text = pc.replace_substring_regex(text, typeset, plain)
    parts = pc.extract_regex(text, _WITH_AFFIXES)

    def joined(*names: str) -> pa.Array:
        return pc.binary_join_element_wise(*(pc.struct_field(parts, name) for name in names), "")

    signs = joined("open", "sign", "inner", "shut", "close")
    negative = pc.is_in(signs, pa.array(["-", "()"]))
    digits = pc.binary_join_element_wise(pc.if_else(negative, "-", ""), joined("digits"), "")
    bare, units, measures = (
        pc.replace_with_mask(
            under, pa.array(has_affix), with_nulls(over, ~to_mask(pc.is_in(signs, pa.array(["", "+", "-", "()"]))))
        )
        for under, over in (
            (cells.combine_chunks(), digits),
            (blank, joined("before", "after", "measure")),
            (blank, joined("measure")),
        )
    )
    return pa.chunked_array([bare]), has_affix, units, measures
