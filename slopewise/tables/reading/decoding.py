"""A text file's bytes as UTF-8."""

import codecs
import re

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc

from slopewise.errors import SlopewiseError
from slopewise.tables.reading.options import Options
from slopewise.tables.reading.result import Note, question, quoted, remedy

# What spreadsheets save text as, around the world.
ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp874": "Thai",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp949": "Korean",
    "mac-roman": "Western European (Mac)",
}
NOT_A_TABLE = "This is not a kind of file that can be read. Save it as CSV, Excel, Parquet, SPSS or Stata."
_CONTROL_CODES = bytes([*range(9), *range(14, 26)])
_MARKUP = rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml|<!doctype|<html|<table|\{\s*\"|\[\s*[{\[]|\{\\rtf|%PDF)"
# Nearly any bytes decode as cp1252. These patterns are the mojibake of other scripts, which no Western word has.
_MOJIBAKE = "|".join(
    [
        r"[À-ÿ]{4}|(^|[^A-Za-zÀ-ÿ])[À-ÿ]{3}([^A-Za-z]|$)",  # Ìîñêâà, from Cyrillic or Greek
        r"(^|[^A-Za-zÀ-ÿ])([‚ƒˆ‰Š‹ŒŽ‘’“”•–—˜][@-~¡-ÿ‚ƒ„†‡ˆ‰Š‹ŒŽ•˜™š›œžŸ]){2}",  # “Œ‹ž, from Shift JIS
        r"[¡-¿][¡-ÿ]{2}[À-ÿ]|[À-ÿ][¡-ÿ]{2}[¡-º]",  # Éí¸ß, from Chinese or Korean
    ]
)
_MOST_ANSWERS = 4


def candidate_encodings(raw: bytes, encodings: list[str]) -> list[charset_normalizer.CharsetMatch]:
    """The encodings in which the bytes are text, with the likeliest first."""
    # The library rejects text that does not look like prose. A table does not, so that threshold is lifted.
    found = charset_normalizer.from_bytes(raw, cp_isolation=encodings, threshold=1000, preemptive_behaviour=False)
    return sorted(found, key=lambda match: match.encoding != "utf_8")


def as_utf8(raw: bytes, options: Options, notes: list[Note], legacy: str = "cp1252") -> bytes:
    chosen = options.get("encoding")
    text = next(iter(candidate_encodings(raw, [chosen] if chosen else ["utf_8", "utf_16", legacy])), None)
    utf8 = raw if text is None or text.encoding == "utf_8" else str(text).encode()
    if text is None and chosen:
        raise _which_encoding(raw, f"The file is not {chosen} text.")
    head = utf8[:4096]
    if len(head) - len(head.translate(None, _CONTROL_CODES)) > 1 + len(head) // 50 or re.match(_MARKUP, head):
        raise SlopewiseError(NOT_A_TABLE)
    assumed = text is not None and text.encoding == "cp1252" and not chosen
    if text is None or (assumed and pc.match_substring_regex(pa.scalar(utf8, pa.large_string()), _MOJIBAKE).as_py()):
        raise _which_encoding(raw, "The file is neither UTF-8 nor Western European text, and does not say what it is.")
    if assumed:
        overrule = remedy("Read as Central European", "encoding", "cp1250")
        notes.append(Note("The file is not UTF-8, so it was read as Western European Windows text.", overrule))
    return utf8.removeprefix(b"\xef\xbb\xbf")


def _which_encoding(raw: bytes, problem: str) -> SlopewiseError:
    """Each answer shows a cell as it would read, since only the user can tell which is their language."""
    start = found.start() if (found := re.search(rb"[\x80-\xff]", raw)) else 0
    cells = re.split(rb'[,;"\t\r\n]+', raw[max(0, start - 40) : start + 50_000])
    words = b"\n".join(list(dict.fromkeys(cell for cell in cells[:-1] or cells if not cell.isascii()))[:200])
    ranked = [match for match in candidate_encodings(words, list(ENCODINGS)) if words]
    names = {codecs.lookup(name).name: name for name in ENCODINGS}
    shown = {names[codecs.lookup(match.encoding).name]: str(match).partition("\n")[0][:20] for match in ranked}
    # Western text stays on offer, for the odd file that only looks garbled.
    offered = [name for place, name in enumerate(shown) if place < _MOST_ANSWERS or name == "cp1252"]
    answers = {name: f"Read as {ENCODINGS[name]}: {quoted(shown[name])}" for name in offered}
    return question(
        problem, "encoding", answers or {name: f"Read as {ENCODINGS[name]}" for name in ("utf-8", "utf-16")}
    )
