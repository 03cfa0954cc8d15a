"""New rows, given the kinds, levels and computed columns of the table that a model was fitted on."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from slopewise.formula.bases.definition import Learnt
from slopewise.formula.tree import Node, column_names, quote_name
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.problems import Problem
from slopewise.tables.reading import missing
from slopewise.tables.reading.candidates import unflagged
from slopewise.tables.reading.dates import as_full_dates, from_serial, parse_dates
from slopewise.tables.reading.grid import Cells, matches, trimmed
from slopewise.tables.reading.levels import FALSE_WORDS, TRUE_WORDS, spelling_key
from slopewise.tables.reading.numbers import parse_numbers
from slopewise.tables.reading.scales import SUFFIX_FACTORS, rescaled
from slopewise.tables.table import Table
from slopewise.tables.values import Category, Numbers, Value, as_category, broadcast

_LOGICALS = dict.fromkeys((*TRUE_WORDS, "1"), 1.0) | dict.fromkeys((*FALSE_WORDS, "0"), 0.0)
_KINDS = {"number": "a number", "date": "a date", "logical": "TRUE or FALSE"}


@dataclass(frozen=True, eq=False)
class Recipe:
    """How a step computed a column, with the centres and intervals that it learnt from the model's table."""

    expression: Node
    learnt: Mapping[Node, Learnt]


def source_columns(names: Iterable[str], recipes: Mapping[str, Recipe]) -> list[str]:
    """The columns that a file has to hold for these: each one itself or, if it is computed, those in its recipe."""
    found = (source_columns(column_names(recipes[n].expression), recipes) if n in recipes else [n] for n in names)
    return list(dict.fromkeys(source for some in found for source in some))


@dataclass
class Conformer:
    """Types the columns of `new` like those of `model`. An unreadable cell becomes missing, and a `Problem`.

    `chosen` holds the user's `decimal` and `dates` for the new rows, and `doubts` names those that some cell needs.
    """

    model: Table
    new: Table
    recipes: Mapping[str, Recipe] = field(default_factory=dict)
    chosen: Mapping[str, str] = field(default_factory=dict)
    columns: dict[str, Value] = field(default_factory=dict)
    problems: dict[str, list[Problem]] = field(default_factory=lambda: defaultdict(list))
    doubts: set[str] = field(default_factory=set)

    def has(self, name: str) -> bool:
        return name in self.new.names or self.computes(name)

    def computes(self, name: str) -> bool:
        return name in self.recipes and all(map(self.has, column_names(self.recipes[name].expression)))

    def column(self, name: str) -> Value:
        if name not in self.columns:
            self.columns[name] = self._computed(name) if self.computes(name) else self._typed(name)
        return self.columns[name]

    def _computed(self, name: str) -> Value:
        recipe = self.recipes[name]
        evaluator = Evaluator(lambda source, _: self.column(source), dict(recipe.learnt), releveling=False)
        value = evaluator.single(recipe.expression)
        self.problems[name] += [p for source in column_names(recipe.expression) for p in self.problems[source]]
        self.problems[name] += map(Problem.of_undefined, evaluator.undefined)
        return broadcast(value, len(self.new))

    def _option(self, option: str, name: str) -> str | None:
        """The user's option, or else the one that this column of the model's file had, or all its other columns."""
        read = self.model.about.get("read_as", {})
        others = {value for key, value in read.items() if key.startswith(f"{option}.")}
        shared = others.pop() if len(others) == 1 and option in ("decimal", "dates") else None
        return self.chosen.get(option) or read.get(f"{option}.{name}") or read.get(option) or shared

    def _typed(self, name: str) -> Value:
        like, given = self.model.column(name), self.new.shown(name)
        if isinstance(like, Category):
            return self._levels(name, like, as_category(given))
        marks = missing.spellings(self._option("missing", name), missing.AMONG_NUMBERS)
        if isinstance(given, Numbers) and (given.kind == "date") == (like.kind == "date"):
            coded = missing.codes(marks)
            values = np.where(np.isin(given.values, coded), np.nan, given.values) if coded else given.values
            if like.kind != "logical" or np.isin(values[~np.isnan(values)], (0, 1)).all():
                return Numbers(values, like.kind)
        given = as_category(given)
        # Each distinct text is read once. The last one stands for the gaps, whose code is -1.
        texts = trimmed(pa.chunked_array([[*given.levels, ""]], pa.string()))
        texts = unflagged(texts) if self._option("flags", name) == "skip" else texts
        gap = np.array([not text or text in marks for text in texts.to_pylist()])
        read = {"number": self._numbers, "date": self._dates, "logical": self._logicals}[like.kind]
        values, ambiguous = read(name, texts)
        gap |= np.isin(values, missing.codes(marks)) & (like.kind == "number")
        ambiguous &= ~gap
        if ambiguous[given.codes].any():
            self.doubts.add("dates" if like.kind == "date" else "decimal")
        for rows, wording in (
            (ambiguous, "can be read in two ways"),
            (~np.isfinite(values) & ~gap, f"is not {_KINDS[like.kind]}"),
        ):
            self.problems[name] += Problem.of_levels(
                rows[given.codes], quote_name(name), f'is "{{}}", which {wording}', given
            )
        return Numbers(np.where(gap | ambiguous | np.isinf(values), np.nan, values)[given.codes], like.kind)

    def _numbers(self, name: str, texts: Cells) -> tuple[np.ndarray, np.ndarray]:
        """1.190 is read with the model's decimal mark, unless these cells use only the other."""
        numbers, mark = parse_numbers(texts), self._option("decimal", name) or "."
        scale = self._option("scale", name)
        values = rescaled(numbers.by_decimal[mark], numbers, scale)
        scaled = {measure for measure, factor in SUFFIX_FACTORS.items() if factor == scale}
        for unit in numbers.units - {self.model.unit(name), *scaled}:
            values = np.where(matches(texts, rf"(.*\PL)?\Q{unit}\E(\PL.*)?"), np.nan, values)
        contradicted = bool(numbers.proven) and mark not in numbers.proven and "decimal" not in self.chosen
        return values, contradicted & np.isfinite(values) & (numbers.by_decimal["."] != numbers.by_decimal[","])

    def _dates(self, name: str, texts: Cells) -> tuple[np.ndarray, np.ndarray]:
        dates, order = parse_dates(as_full_dates(texts)), self._option("dates", name)
        readings = np.array([_days(dates.by_order[each]) for each in ([order] if order else dates.best_orders)])
        values = readings[0]
        if self._option("serial", name):
            serial = _days(from_serial(parse_numbers(texts).by_decimal["."]))
            values = np.where(np.isnan(values), serial, values)
        return values, np.isfinite(readings[0]) & (readings != readings[0]).any(axis=0)

    def _logicals(self, _: str, texts: Cells) -> tuple[np.ndarray, np.ndarray]:
        values = np.array([_LOGICALS.get(text.lower(), np.nan) for text in texts.to_pylist()])
        return values, np.zeros(len(values), dtype=bool)

    def _levels(self, name: str, like: Category, given: Category) -> Category:
        """Match each text to a level by its name, label or code. Any other stays, for the model to report as unseen."""
        labels = self.model.about.get("level_labels", {}).get(name, {})
        codes, own_labels = (table.about.get("codes", {}).get(name, {}) for table in (self.model, self.new))
        known = {label: level for level, label in labels.items()} | codes | {level: level for level in like.levels}
        alike = defaultdict(set)
        for text, level in known.items() if self._option("levels", name) != "exact" else ():
            alike[spelling_key(text)].add(level)
        marks = missing.spellings(self._option("missing", name), missing.AMONG_NUMBERS - missing.WORDS)

        def level_of(written: str) -> str | None:
            text = written if written in known else unicodedata.normalize("NFC", written.strip())
            if codes and text in own_labels and codes.get(text) != f"{own_labels[text]} ({text})":
                # The new file may number its labels differently.
                text = own_labels[text]
            elif text not in known:
                text = own_labels.get(text, text)
            if text in known:
                return known[text]
            if not text or text in marks:
                return None
            return min(found) if len(found := alike.get(spelling_key(text), ())) == 1 else text

        read = [level_of(text) for text in given.levels]
        levels = tuple(dict.fromkeys(level for level in read if level is not None))
        positions: dict[str | None, int] = {level: code for code, level in enumerate(levels)}
        return Category(np.array([positions.get(level, -1) for level in [*read, None]], np.int32)[given.codes], levels)


def _days(datetimes: np.ndarray) -> np.ndarray:
    return (datetimes - np.datetime64(0, "us")) / np.timedelta64(1, "D")
