"""Numbers as people write them: decimal commas, grouped thousands, units and accountants' negatives."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.tables.reading.grid import Cells, blanked, flags, matches, spread

_CURRENCY = r"[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|SEK|NOK|DKK|PLN|BRL|ZAR|kr\.?|zł|Kč|Rs\.?"
_MEASURE = r"%|‰|°[CF]?|[mµk]?g|lbs?|oz|[mck]?m[²³2]?|ft|mi|m?[lL]|m?s|min|hrs?|h|days?|years?|kWh?|km/h|mph"
_ADORNED = (
    rf"^'?(?P<open>\()?(?P<sign>[-+])? ?(?P<before>{_CURRENCY})? ?(?P<inner>[-(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?(?:[eE][-+]?\d+)?)(?P<shut>\))?"
    rf" ?(?P<after>{_CURRENCY}|{_MEASURE})?(?P<close>[-)])?$"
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
    units: set[str] = field(default_factory=set)
    # Whether the cells were just as a program would write them.
    plain: bool = False


def parse_numbers(cells: Cells) -> Numbers:
    """Read each cell that is a number in some convention."""
    sample = spread(cells)
    # A cast that fails is slow, so try a few cells first.
    values = _cast(cells) if _cast(sample) is not None else None
    if values is not None and matches(sample, r".*\.(\d{0,2}|\d{4,})|-?0?\.\d+").any():
        return Numbers({".": values, ",": values}, proven={"."}, plain=True)
    if values is not None and not flags(pc.match_substring(cells, ".")).any():
        return Numbers({".": values, ",": values}, plain=True)
    bare, units = _unadorned(cells)
    point, comma = matches(bare, _written_with(".", ",")), matches(bare, _written_with(",", "."))
    either = point & comma
    if either.any():
        either &= matches(bare, _EITHER)
    only_comma = comma & ~point
    as_point = _read(bare, point, ".", "[,' ]")
    as_comma = _read(bare, only_comma | either, ",", "[.' ]")
    return Numbers(
        {".": np.where(only_comma, as_comma, as_point), ",": np.where(only_comma | either, as_comma, as_point)},
        proven={mark for mark, proof in ((".", point & ~comma), (",", only_comma)) if proof.any()},
        doubtful=cells[int(either.argmax())].as_py() if either.any() else None,
        units=units,
        plain=values is not None,
    )


def _cast(cells: Cells) -> np.ndarray | None:
    try:
        return pc.cast(cells, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _read(bare: Cells, valid: np.ndarray, decimal: str, grouping: str) -> np.ndarray:
    values = np.full(len(bare), np.nan)
    digits = bare.filter(pa.array(valid))
    if flags(pc.match_substring_regex(digits, grouping)).any():
        digits = pc.replace_substring_regex(digits, grouping, "")
    values[valid] = pc.cast(pc.replace_substring(digits, decimal, "."), pa.float64()).to_numpy()
    return values


def _unadorned(cells: Cells) -> tuple[Cells, set[str]]:
    """Each cell as a sign, digits and separators, and the units that stood beside them."""
    adorned = ~matches(cells, _BARE) & flags(cells.is_valid())
    if not adorned.any():
        return cells, set()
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
    digits = blanked(digits, ~flags(pc.is_in(signs, pa.array(["", "+", "-", "()"]))))
    units = joined("before", "after")
    found = set(pc.unique(units.filter(digits.is_valid())).to_pylist()) - {""}
    bare = pc.replace_with_mask(cells.combine_chunks(), pa.array(adorned), digits)
    if "%" in found:
        # Beside 5%, a bare 0.05 may or may not be the same thing.
        marked = flags(pc.match_substring(cells, "%"))
        found |= {"no unit"} if (~marked & matches(bare, r"-?0?[.,]\d*[1-9]\d*")).any() else set()
    return pa.chunked_array([bare]), found
