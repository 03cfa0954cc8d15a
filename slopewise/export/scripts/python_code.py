"""Expressions in pandas, and the few functions that a Python script may have to define."""

from types import MappingProxyType

from slopewise.export.scripts.translation import Translation
from slopewise.formula.bases import BASES
from slopewise.formula.bases.cut import RELABEL, relabelled
from slopewise.formula.code import Code
from slopewise.formula.functions import TRANSFORMS, transform_of
from slopewise.formula.tree import Call, Node, Operation, column_names
from slopewise.tables.comparing import COMPARISONS

_BEFORE_BASES = {
    "days": '''def days(dates):
    """A date counts in days since 1970."""
    return (pd.to_datetime(dates, format="ISO8601") - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)''',
    "date_levels": """def date_levels(days):
    moments = pd.to_datetime((days * 86400).round(), unit="s").dt.strftime("%Y-%m-%d %H:%M:%S")
    return moments.str.removesuffix(" 00:00:00").astype("category")""",
    "finite": '''def finite(x):
    """What is undefined, such as the log of 0, counts as missing."""
    return x.where(np.isfinite(x))''',
    "if_known": '''def if_known(condition, *columns):
    """A comparison with a missing value is neither true nor false."""
    return condition.astype("boolean").mask(pd.concat(columns, axis=1).isna().any(axis=1))''',
}
_AFTER_BASES = {
    "relabel": RELABEL,
    "factor": """def factor(x):
    return x.astype("category").cat.rename_categories(lambda number: f"{number:.15g}")""",
    "true_or_false": """def true_or_false(x):
    return x.map({False: "FALSE", True: "TRUE"}).astype("category")""",
    "relevel": """def relevel(x, baseline):
    return x.cat.set_categories([baseline, *(level for level in x.cat.categories if level != baseline)])""",
    "indicators": '''def indicators(x, drop_first=True):
    """A column of 0 and 1 for each level but the first, which is the baseline."""
    levels = x.cat.remove_unused_categories()
    return pd.get_dummies(levels, prefix=x.name, prefix_sep="", drop_first=drop_first, dtype=float)''',
    "interact": """def interact(a, b):
    return pd.DataFrame({f"{i}:{j}": a[i] * b[j] for j in b for i in a})""",
}


def helper_sources() -> dict[str, str]:
    """Each function that a script may define, in the order in which it would."""
    of_bases = {name: source for basis in BASES.values() for name, source in basis.python_helpers.items()}
    return _BEFORE_BASES | of_bases | _AFTER_BASES


def string(text: str) -> str:
    return '"' + "".join('\\"' if sign == '"' else repr(sign)[1:-1] for sign in text) + '"'


def strings(texts: tuple[str, ...] | list[str]) -> str:
    return f"[{', '.join(map(string, texts))}]"


class Python(Translation):
    OPERATORS = MappingProxyType(
        {operator: (f" {operator} ", 1) for operator in COMPARISONS}
        | {"|": (" | ", 2), "&": (" & ", 3), "+": (" + ", 6), "-": (" - ", 6), "*": (" * ", 7), "/": (" / ", 7)}
        | {"!": ("~", 10), "^": (" ** ", 11)}
    )
    CONSTANTS = MappingProxyType({"True": "True", "False": "False", "inf": "np.inf", "nan": "np.nan"})

    def column(self, name: str) -> str:
        return f"data[{string(name)}]"

    def text(self, text: str) -> str:
        return string(text)

    def number(self, node: Node) -> Code:
        code = self.code(node)
        return Code(f"{code.within()}.astype(float)") if self.kind(node) == "logical" and column_names(node) else code

    def numeric(self, node: Node) -> Code:
        return self.number(node)

    def category(self, node: Node) -> Code:
        kind, code = self.kind(node), self.code(node)
        if kind != "number":
            return (
                code if kind == "category" else self.helper("date_levels" if kind == "date" else "true_or_false", code)
            )
        levels = self.levels(node)
        if all(level == f"{float(level):.15g}" for level in levels):
            return self.helper("factor", code)
        return Code(f"{self.helper('factor', code)}.cat.rename_categories({strings(levels)})")

    def as_text(self, node: Node) -> Code:
        return Code(f"{self.category(node).within()}.astype(object)")

    def among(self, subject: Code, members: list[str]) -> Code:
        return Code(f"{subject.within()}.isin([{', '.join(members)}])")

    def whole_range(self, low: int, high: int) -> str:
        return f"*range({low}, {high + 1})"

    def comparison(self, node: Operation) -> Code:
        gappy = [self.code(side) for side in node.operands if column_names(side) and self.has_gaps(side)]
        return self.helper("if_known", super().comparison(node), *gappy) if gappy else super().comparison(node)

    def condition(self, node: Node) -> Code:
        """For a filter, where what is unknown may as well be false."""
        if isinstance(node, Operation) and column_names(node):
            if node.operator in ("&", "|"):
                return self.infix(node.operator, *map(self.condition, node.operands))
            if node.operator in COMPARISONS and node.operator != "!=":
                return super().comparison(node)
        return self.code(node)

    def call(self, node: Call, arguments: dict[str, Node]) -> Code:
        name, x = node.function, arguments["x"]
        match name:
            case "I":
                return self.code(x)
            case "factor" if len(arguments) > 1:
                levels, labels = self.labelling(node)
                return relabelled(self, self.category(x), map(string, levels), labels)
            case "factor":
                return self.category(x)
            case "relevel":
                return self.helper("relevel", self.category(x), string(self.baseline(node)))
            case "is.na" | "is.finite":
                return Code(f"{self.code(x).within()}.{'isna' if name == 'is.na' else 'notna'}()")
            case "abs":
                return Code(f"np.abs({self.number(x)})")
            case _ if name in BASES:
                return self.evaluator.basis(node).python(arguments, self)
        return Code((transform_of(node) or TRANSFORMS[name]).python.format(self.number(x)))
