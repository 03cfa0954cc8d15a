"""Expressions in base R, and the few functions that an R script may have to define."""

import re
from types import MappingProxyType

from slopewise.export.scripts.translation import Code, Translation
from slopewise.formula.functions import TRANSFORMS, transform_of
from slopewise.formula.tree import Call, Node, quote_name
from slopewise.tables.comparing import COMPARISONS

HELPERS = {
    "days": "# A date counts in days since 1970.\n"
    'days <- function(dates) as.numeric(as.POSIXct(dates, tz = "UTC")) / 86400',
    "date_text": 'date_text <- function(x) sub(" 00:00:00", "", format(.POSIXct(round(x * 86400), "UTC"), "%F %T"))',
    "finite": "# What is undefined, such as the log of 0, counts as missing.\n"
    "finite <- function(x) replace(x, !is.finite(x), NA)",
    "center": "center <- function(x) x - mean(x, na.rm = TRUE)",
    "poly": "# R's own poly() refuses missing values. This one learns from the others.\n"
    "poly <- function(x, degree, raw = FALSE) {\n"
    "  stats::poly(x[!is.na(x)], degree, raw = raw)[ifelse(is.na(x), NA, cumsum(!is.na(x))), ]\n}",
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

    def run(self, low: int, high: int) -> str:
        return f"{low}:{high}"

    def real(self, node: Node) -> Code:
        """For the functions that refuse a condition."""
        return Code(f"as.numeric({self.code(node)})") if self.kind(node) == "logical" else self.code(node)

    def cut_settings(self, node: Call, arguments: dict[str, Node]) -> list[str]:
        how = self.evaluator.cutting(node)
        settings = {"include.lowest": self.setting(how.closed), "right": self.setting(how.right), "dig.lab": how.digits}
        if "labels" in arguments:
            is_named = self.kind(node) == "category"
            settings["labels"] = strings(self.evaluator.texts(arguments["labels"])) if is_named else "FALSE"
        return [f"{name} = {setting}" for name, setting in settings.items() if name in arguments]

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
            case "poly":
                degree, raw = self.polynomial(node)
                self.helpers.update(["poly"] * self.has_gaps(x))
                return Code(f"poly({self.real(x)}, {degree}{', raw = TRUE' * raw})")
            case "cut":
                ends = self.members(arguments["breaks"], x)
                breaks = ends[0] if len(ends) == 1 else f"c({', '.join(ends)})"
                return Code(f"cut({', '.join([self.real(x).text, breaks, *self.cut_settings(node, arguments)])})")
            case "scale" if len(arguments) > 1:
                center, scale = map(self.setting, self.evaluator.standardising(node))
                return Code(f"scale({self.real(x)}, center = {center}, scale = {scale})")
            case "log" if transform := transform_of(node):
                return Code(transform.r.format(self.code(x)))
        return self.helper(name, self.code(x)) if name in HELPERS else Code(f"{name}({self.code(x)})")
