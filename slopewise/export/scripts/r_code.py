"""Expressions in base R, and the few functions that an R script may have to define."""

import re
from types import MappingProxyType

from slopewise.export.scripts.translation import Translation
from slopewise.formula.bases import BASES
from slopewise.formula.code import Code
from slopewise.formula.functions import TRANSFORMS, transform_of
from slopewise.formula.tree import Call, Node, quote_name
from slopewise.tables.comparing import COMPARISONS

_BEFORE_BASES = {
    "days": "# A date counts in days since 1970.\n"
    'days <- function(dates) as.numeric(as.POSIXct(dates, tz = "UTC")) / 86400',
    "date_text": 'date_text <- function(x) sub(" 00:00:00", "", format(.POSIXct(round(x * 86400), "UTC"), "%F %T"))',
    "finite": "# What is undefined, such as the log of 0, counts as missing.\n"
    "finite <- function(x) replace(x, !is.finite(x), NA)",
}
_AFTER_BASES = {
    "total": "total <- function(x) if (all(is.na(x))) NA_real_ else sum(x, na.rm = TRUE)",
    "summarise": """# One row for each group, in order. Rows with no group form one of their own.
summarise <- function(data, by, summaries) {
  data <- data[do.call(order, unname(data[by])), , drop = FALSE]
  first <- !duplicated(data[by])
  found <- do.call(rbind, lapply(split(data, cumsum(first)), function(rows) unlist(summaries(rows))))
  data.frame(data[first, by, drop = FALSE], found + 0, row.names = NULL, check.names = FALSE)
}""",
} | {
    name: f"{name} <- function(x) {transform.r.format('x')}"
    for name, transform in TRANSFORMS.items()
    if transform.r != f"{name}({{}})"
}


def helper_sources() -> dict[str, str]:
    """Each function that a script may define, in the order in which it would."""
    of_bases = {name: source for basis in BASES.values() for name, source in basis.r_helpers.items()}
    return _BEFORE_BASES | of_bases | _AFTER_BASES


def _quoted(text: str, mark: str) -> str:
    def escaped(sign: str) -> str:
        if sign in (mark, "\\"):
            return "\\" + sign
        return sign if sign.isprintable() else "".join(f"\\x{byte:02x}" for byte in sign.encode(errors="replace"))

    # R reads every kind of line ending in the table as \n.
    return mark + "".join(map(escaped, re.sub(r"\r\n?", "\n", text))) + mark


def string(text: str) -> str:
    return _quoted(text, '"')


def strings(texts: tuple[str, ...] | list[str]) -> str:
    return f"c({', '.join(map(string, texts))})"


def usable(name: str) -> str:
    """Backticks do not stop R from giving `.`, `...` and `..1` meanings of its own."""
    return f"column{name}" if re.fullmatch(r"(\.|\.\.\.|\.\.[0-9]+)?", name) else name


def symbol(name: str) -> str:
    name = usable(name)
    return name if name.isascii() and quote_name(name) == name and not name.startswith("NA_") else _quoted(name, "`")


class R(Translation):
    OPERATORS = MappingProxyType(
        {operator: (f" {operator} ", 5) for operator in COMPARISONS}
        | {"|": (" | ", 2), "&": (" & ", 3), "!": ("!", 4), "+": (" + ", 6), "-": (" - ", 6), "*": (" * ", 7)}
        | {"/": ("/", 7), "%in%": (" %in% ", 8), "^": ("^", 11)}
    )
    CONSTANTS = MappingProxyType({"True": "TRUE", "False": "FALSE", "inf": "Inf", "nan": "NA"})

    def column(self, name: str) -> str:
        return symbol(name)

    def text(self, text: str) -> str:
        return string(text)

    def category(self, node: Node) -> Code:
        kind, code = self.kind(node), self.code(node)
        return (
            code
            if kind == "category"
            else Code(f"factor({self.helper('date_text', code) if kind == 'date' else code})")
        )

    def as_text(self, node: Node) -> Code:
        return Code(f"as.character({self.category(node)})")

    def among(self, subject: Code, members: list[str]) -> Code:
        return self.infix("%in%", subject, Code(f"c({', '.join(members)})"))

    def whole_range(self, low: int, high: int) -> str:
        return f"{low}:{high}"

    def numeric(self, node: Node) -> Code:
        """For the functions that refuse a condition."""
        return Code(f"as.numeric({self.code(node)})") if self.kind(node) == "logical" else self.code(node)

    def call(self, node: Call, arguments: dict[str, Node]) -> Code:
        name, x = node.function, arguments["x"]
        match name:
            case "factor" if len(arguments) > 1:
                levels, labels = self.labelling(node)
                named = f", labels = {strings(labels)}" * ("labels" in arguments)
                return Code(f"factor({self.category(x)}, levels = {strings(levels)}{named})")
            case "factor":
                return self.category(x)
            case "relevel":
                return Code(f"relevel({self.category(x)}, ref = {string(self.baseline(node))})")
            case "is.finite" if self.kind(x) == "category":
                return Code(f"(!is.na({self.code(x)}))")
            case _ if name in BASES:
                return self.evaluator.basis(node).r(arguments, self)
            case "log" if transform := transform_of(node):
                return Code(transform.r.format(self.code(x)))
        return self.helper(name, self.code(x)) if name in helper_sources() else Code(f"{name}({self.code(x)})")
