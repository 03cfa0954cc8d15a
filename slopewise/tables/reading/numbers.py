"""Numbers as people write them: decimal commas, grouped thousands, units and accountants' negatives."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, blanked, flags, matches
from slopewise.tables.reading.stack import Stack

LARGEST_EXACT_INTEGER = 2**53
"""Beyond this, neighbouring whole numbers are the same double."""

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|SEK|NOK|DKK|PLN|BRL|ZAR|kr\.?|zł|Kč|Rs\.?"
_MEASURE = r"%|‰|°[CF]?|[mµk]?g|lbs?|oz|[mck]?m[²³2]?|ft|mi|m?[lL]|m?s|min|hrs?|h|days?|years?|kWh?|km/h|mph"
_ADORNED = (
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
_EITHER = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_INFINITE = r"(?i:[-+]?inf(?:inity)?)"
_PLAIN = rf"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|{_INFINITE}"
# One slip of the finger turns 1,250 into 1,25, but not into 0,25 or 1,2504.
_CUT_SHORT = r"-?[1-9]\d{0,2}[.,]\d\d?"
_SURELY_A_FRACTION = r".*\.\d{4,}.*|-?0?\.\d+|-?\d{4,}\.\d*"


def _written_with(decimal: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|[1-9]\d?(?:[{group}]\d\d)+[{group}]\d{{3}}"
    return rf"-?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"


@dataclass
class Numbers:
    """A column read as numbers, with NaN for the rest. `1.190` can be read two ways, so there are two readings."""

    by_decimal: dict[str, np.ndarray]
    # The decimal marks that some cell proves, and a cell whose value hangs on the mark.
    proven: set[str] = field(default_factory=set)
    doubtful: str | None = None
    # Where a few cells such as 1,25 are all that proves a mark against many such as 1,250, which cells those are.
    slips: np.ndarray | None = None
    units: set[str] = field(default_factory=set)
    # The cells that end in a measure, such as % or kg, and the measures.
    measured: np.ndarray | None = None
    measures: set[str] = field(default_factory=set)
    # The position of a cell that is not written as a program would write it.
    unusual: int | None = None
    # Whether the column is nothing but whole numbers in bare digits, and whether some begin with a zero.
    whole: bool = False
    padded: bool = False


def parse_numbers(cells: Cells) -> Numbers:
    """Read each cell that is a number in some convention."""
    return parse_columns(Stack([cells]))[0]


def parse_columns(stack: Stack) -> list[Numbers]:
    """Read each column by the conventions that its own cells show."""
    found = dict(_as_programs_write(stack))
    rest = np.array([at not in found for at in range(len(stack.columns))], dtype=bool)
    if rest.any():
        found.update(zip(np.flatnonzero(rest).tolist(), _as_people_write(stack.where(rest)), strict=True))
    return [found[at] for at in range(len(stack.columns))]


def _as_programs_write(stack: Stack) -> Iterator[tuple[int, Numbers]]:
    """The columns that Arrow can read as they are, and that leave no doubt, by position."""
    # A cast that fails is slow, so look at a few cells first.
    sample = stack.sample
    plain = sample.matching(_PLAIN) == sample.filled
    fractions = sample.matching(_SURELY_A_FRACTION, plain) > 0
    short = sample.matching(_CUT_SHORT, plain & ~fractions) > 0
    fractions |= short & (sample.matching(r".*\.\d\d0", short) == 0)
    for wanted, whole in ((fractions, False), (plain & ~fractions, True)):
        part = stack.where(wanted)
        if not wanted.any() or (values := _cast(part.cells)) is None:
            continue
        pointed = padded = np.zeros(len(part.columns), dtype=int)
        if whole:
            pointed = part.count(pc.match_substring(part.cells, ".")) if _may_hold(part.cells, ".") else pointed
            padded = part.count(pc.and_(pc.starts_with(part.cells, "0"), pc.greater(pc.binary_length(part.cells), 2)))
        for at, own, points, zeros in zip(np.flatnonzero(wanted), part.split(values), pointed, padded, strict=True):
            if not points:
                proven = set() if whole else {"."}
                yield int(at), Numbers({".": own, ",": own}, proven, whole=whole, padded=bool(zeros))


def _as_people_write(stack: Stack) -> Iterator[Numbers]:
    bare, adorned, units, measures = _unadorned(stack.cells)
    point, comma = matches(bare, _written_with(".", ",")), matches(bare, _written_with(",", "."))
    either = point & comma
    if either.any():
        either[either] = matches(bare.filter(pa.array(either)), _EITHER)
    only_point, only_comma = point & ~comma, comma & ~point
    as_point = _read(bare, point, ".", ",' ")
    as_comma = _read(bare, only_comma | either, ",", ".' ")
    if (unread := adorned & ~point & ~comma).any():
        as_point[np.flatnonzero(unread)[matches(stack.cells.filter(pa.array(unread)), _INFINITE)]] = np.inf
    by_point, by_comma = np.where(only_comma, as_comma, as_point), np.where(only_comma | either, as_comma, as_point)
    grouped = point.copy()
    grouped[point] = flags(pc.match_substring(bare.filter(pa.array(point)), ","))
    unusual = (adorned | only_comma | grouped) & np.isfinite(by_point)
    for cells, own in zip(stack.columns, stack.spans, strict=True):
        proofs = {mark: proof[own] for mark, proof in ((".", only_point), (",", only_comma)) if proof[own].any()}
        numbers = Numbers({".": by_point[own], ",": by_comma[own]}, set(proofs))
        if either[own].any():
            numbers.doubtful = cells[int(either[own].argmax())].as_py()
            numbers.slips = _slips(bare[own], either[own], proofs)
        if unusual[own].any():
            numbers.unusual = int(unusual[own].argmax())
        if adorned[own].any():
            numbers.units, numbers.measures = (
                set(pc.unique(c[own]).to_pylist()) - {"", None} for c in (units, measures)
            )
            numbers.measured = flags(pc.not_equal(measures[own], "")) if numbers.measures else None
        yield numbers


def _slips(bare: Cells, either: np.ndarray, proofs: dict[str, np.ndarray]) -> np.ndarray | None:
    """A writer who shortens 1,250 to 1,25 does so every time, so a column with both proves nothing."""
    if len(proofs) != 1:
        return None
    [(mark, proof)] = proofs.items()
    if proof.sum() >= either.sum() or not matches(bare.filter(pa.array(proof)), _CUT_SHORT).all():
        return None
    return proof if matches(bare.filter(pa.array(either)), rf".*[{mark}]\d\d0").any() else None


def _cast(cells: Cells) -> np.ndarray | None:
    try:
        return pc.cast(cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _read(bare: Cells, valid: np.ndarray, decimal: str, grouping: str) -> np.ndarray:
    values = np.full(len(bare), np.nan)
    digits = bare.filter(pa.array(valid))
    for sign, plain in (*((sign, "") for sign in grouping), (decimal, ".")):
        if sign != plain and _may_hold(digits, sign):
            digits = pc.replace_substring(digits, sign, plain)
    values[valid] = pc.cast(digits, pa.float64()).to_numpy()
    return values


def _may_hold(cells: Cells, sign: str) -> bool:
    """A look at the bytes is far quicker than one at each cell. Those of a slice include its neighbours'."""
    return any((np.frombuffer(chunk.buffers()[2] or b"", np.uint8) == ord(sign)).any() for chunk in cells.chunks)


def _unadorned(cells: Cells) -> tuple[Cells, np.ndarray, Cells, Cells]:
    """Each cell as a sign, digits and separators; whether it was more; its unit; and the measure in that unit."""
    adorned = ~matches(cells, _BARE) & flags(cells.is_valid())
    blank = pa.nulls(len(cells), pa.string())
    if not adorned.any():
        return cells, adorned, blank, blank
    text = cells.filter(pa.array(adorned)).combine_chunks()
    if not pc.all(pc.string_is_ascii(text)).as_py():
        for typeset, plain in _PLAIN_SIGNS.items():
            text = pc.replace_substring_regex(text, typeset, plain)
    parts = pc.extract_regex(text, _ADORNED)

    def joined(*names: str) -> pa.Array:
        return pc.binary_join_element_wise(*(pc.struct_field(parts, name) for name in names), "")

    signs = joined("open", "sign", "inner", "shut", "close")
    negative = pc.is_in(signs, pa.array(["-", "()"]))
    digits = pc.binary_join_element_wise(pc.if_else(negative, "-", ""), joined("digits"), "")
    bare, units, measures = (
        pc.replace_with_mask(
            under, pa.array(adorned), blanked(over, ~flags(pc.is_in(signs, pa.array(["", "+", "-", "()"]))))
        )
        for under, over in (
            (cells.combine_chunks(), digits),
            (blank, joined("before", "after", "measure")),
            (blank, joined("measure")),
        )
    )
    return pa.chunked_array([bare]), adorned, units, measures
