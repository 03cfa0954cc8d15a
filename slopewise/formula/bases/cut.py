"""R's `cut`: intervals of equal width, or between given breaks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from types import MappingProxyType
from typing import Self

import numpy as np

from slopewise.errors import SlopewiseError
from slopewise.formula.bases.definition import Arguments, Basis, Constants
from slopewise.formula.code import Code, Script
from slopewise.formula.form import Form
from slopewise.formula.tree import Literal, Node

MAX_INTERVALS = 1000
RELABEL = '''def relabel(x, labels):
    """Keep the levels that are listed, in that order and under their labels."""
    return x.astype(object).map(labels).astype(pd.CategoricalDtype(list(dict.fromkeys(labels.values()))))'''


def relabelled(script: Script, values: Code, levels: Iterable[object], labels: Iterable[str]) -> Code:
    """In Python. `levels` are code already."""
    pairs = (f"{level}: {script.text(label)}" for level, label in zip(levels, labels, strict=True))
    return script.helper("relabel", values, f"{{{', '.join(pairs)}}}")


@dataclass(frozen=True)
class Cut(Basis):
    name = "cut"
    signature = ("x", "breaks", "labels?", "include.lowest?", "right?", "dig.lab?")
    defaults = MappingProxyType({"include.lowest": False, "right": True, "dig.lab": 3.0})
    switches = ("labels", "include.lowest", "right")
    size_parameter = "breaks"
    shape = "steps"
    form = Form("cut", "in intervals", ("cut(x, k)",), 3.0, label="Into intervals", setting_label="Intervals")
    python_helpers = MappingProxyType({"relabel": RELABEL})

    count: int
    """The number of intervals to learn, or 0 where the breaks are given."""
    breaks: tuple[float, ...]
    right: bool
    include_lowest: bool
    digits: int
    numbered: bool
    """Whether `labels = FALSE` asks for each interval's number, from 1."""
    labels: tuple[str, ...]

    @classmethod
    def read(cls, arguments: Arguments, constants: Constants) -> Self:
        right = constants.switch(arguments.get("right"), True)
        include_lowest = constants.switch(arguments.get("include.lowest"), False)
        digits = constants.whole(arguments.get("dig.lab", Literal(3.0)), 1, 17)
        given = arguments["breaks"]
        ends = constants.fixed_numbers(given)
        if len(ends) == 1:
            count, ends = constants.whole(given, 2, MAX_INTERVALS), []
        elif 2 < len(set(ends)) == len(ends) <= MAX_INTERVALS and not np.isnan(ends).any():
            count = 0
        else:
            raise SlopewiseError("Give a number of intervals, or their ends, as in c(0, 10, 20).", span=given.span)
        numbered = arguments.get("labels") == Literal(False)
        labels = constants.texts(arguments["labels"]) if "labels" in arguments and not numbered else ()
        return cls(count, tuple(sorted(ends)), right, include_lowest, digits, numbered, tuple(labels))

    @property
    def distinct_needed(self) -> int:
        return 2 if self.count else 0

    def learn(self, x: np.ndarray) -> Self:
        """As in R, the outer breaks move out by a thousandth of the range."""
        low, high = float(x.min()), float(x.max())
        breaks = low + np.arange(self.count + 1) * ((high - low) / self.count)
        breaks[[0, -1]] = low - (high - low) / 1000, high + (high - low) / 1000
        return replace(self, breaks=tuple(breaks.tolist()))

    def open_ended(self) -> Self:
        return replace(self, breaks=(-np.inf, *self.breaks[1:-1], np.inf))

    @property
    def levels(self) -> tuple[str, ...]:
        if self.numbered:
            return ()
        for digits in range(self.digits, 18):
            ends = [f"{end + 0.0:.{digits}g}".replace("inf", "Inf") for end in self.breaks]
            if len(set(ends)) == len(ends):
                break
        # R pads Inf to the width of -Inf, where both are present.
        ends[-1] = " Inf" if (ends[0], ends[-1]) == ("-Inf", "Inf") else ends[-1]
        names = [f"({low},{high}]" if self.right else f"[{low},{high})" for low, high in pairwise(ends)]
        if self.include_lowest:
            outermost = 0 if self.right else -1
            names[outermost] = f"[{names[outermost][1:-1]}]"
        return tuple(names)

    def apply(self, x: np.ndarray) -> np.ndarray:
        count = len(self.breaks) - 1
        codes = np.searchsorted(self.breaks, x, side="left" if self.right else "right").astype(np.int32) - 1
        codes[codes >= count] = -1
        if self.include_lowest:
            codes[x == self.breaks[0 if self.right else -1]] = 0 if self.right else count - 1
        return np.where(codes < 0, np.nan, codes + 1.0) if self.numbered else codes

    def why_undefined(self, x: Node) -> tuple[str, str]:
        above = ">" if self.right and not self.include_lowest else ">="
        below = "<=" if self.right or self.include_lowest else "<"
        domain = f"{x} {above} {Literal(self.breaks[0])} & {x} {below} {Literal(self.breaks[-1])}"
        return f"{x} is outside the intervals", domain

    def python(self, arguments: Arguments, script: Script) -> Code:
        ends = list(map(script.setting, self.breaks))
        if self.include_lowest and not self.right:
            # pandas can close only the lowest end.
            ends[-1] = f"np.nextafter({ends[-1]}, np.inf)"
        breaks = self.count or f"[{', '.join(ends)}]"
        settings = ", include_lowest=True" * self.include_lowest if self.right else ", right=False"
        opening = f"pd.cut({script.numeric(arguments['x'])}, {breaks}{settings}"
        if "labels" not in arguments:
            return Code(f"{opening}, labels=[{', '.join(map(script.text, self.levels))}])")
        indices = Code(f"{opening}, labels=False)")
        if self.numbered:
            return script.infix("+", indices, Code("1"))
        return relabelled(script, indices, range(len(self.labels)), self.labels)

    def r(self, arguments: Arguments, script: Script) -> Code:
        ends = script.members(arguments["breaks"], arguments["x"])
        breaks = ends[0] if len(ends) == 1 else f"c({', '.join(ends)})"
        settings = {
            "include.lowest": script.setting(self.include_lowest),
            "right": script.setting(self.right),
            "dig.lab": self.digits,
            "labels": "FALSE" if self.numbered else f"c({', '.join(map(script.text, self.labels))})",
        }
        given = "".join(f", {name} = {setting}" for name, setting in settings.items() if name in arguments)
        return Code(f"cut({script.numeric(arguments['x'])}, {breaks}{given})")
