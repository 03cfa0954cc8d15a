"""The pieces that sentences about a model are made of."""

import math
from collections.abc import Sequence

from slopewise.counting import listed
from slopewise.explain.contrasts import Change
from slopewise.explain.naming import singular, unit_of, unquoted
from slopewise.explain.numbers import fixed, number, plain, with_unit
from slopewise.formula.tree import Name
from slopewise.stats.model.profile import NumberPredictor, Predictor
from slopewise.stats.model.protocol import Fit
from slopewise.tables.table import Table

NO_CHANGE = "no change"
_ROUNDING = 1e-12
# As a share of the width of its interval.
_ROUNDING_IN_A_CONTRAST = 1e-9
_MOST_WORDS_IN_A_NAME = 5
_DATE_STEPS = ((1100, 365.25, "year"), (100, 30, "30 days"), (21, 7, "week"), (2, 1, "day"), (0.1, 1 / 24, "hour"))


class Stressed(str):
    """The part of a sentence that a reader should see first."""


Sentence = tuple[str, ...]


def called(table: Table, name: str) -> str:
    """A column in the middle of a sentence: its label in lower case, or else its name as it is.

    A label that is a sentence itself, as a survey's question is, goes between quotation marks.
    """
    label = table.label(name)
    if label != name and (label.endswith(("?", ".", ":")) or len(label.split()) > _MOST_WORDS_IN_A_NAME):
        return f"“{label}”"
    return label[0].lower() + label[1:] if label != name and label[1:2].islower() else label


def response_called(fit: Fit) -> str:
    own = fit.response_transform.own
    name = called(fit.table, own.name) if isinstance(own, Name) else unquoted(str(own))
    return f"typical {name}" if fit.predicts_median else name


def among(fit: Fit, others: list[Predictor]) -> str:
    """The opening of a sentence about one predictor, when the others are held still."""
    if not others:
        return ""
    if len(others) > 3:
        return "With the other predictors the same, "
    return f"Among {fit.table.noun()} with the same {listed(called(fit.table, other.name) for other in others)}, "


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def step_of(table: Table, x: NumberPredictor) -> tuple[float, str]:
    """A step that is small beside the data's range, and its wording: each extra litre of engine size."""
    low, _, high = x.low_middle_high
    name, unit = called(table, x.name), table.unit(x.name)
    if x.column.kind == "date":
        days, wording = next(((d, w) for least, d, w in _DATE_STEPS if high - low >= least), (1 / 1440, "minute"))
        return days, f"each {wording} later in {name}"
    spread = high - low or 1
    step = 1.0 if 1 <= spread < 100 else 10.0 ** math.floor(math.log10(spread / 3))
    if not unit or unit == "%":
        size = plain(step) + (f" percentage point{'s' * (step != 1)}" if unit else "")
        return step, f"each rise of {size} in {name}"
    if step == 1 and unit[0].isalnum():
        return step, f"each extra {'second' if unit == 's' else singular(unit)} of {name}"
    return step, f"each extra {with_unit(f'{step:,.12g}', unit, exact=True)} of {name}"


def amounts(change: Change) -> list[str]:
    """The size and the interval's ends, without signs: two figures, or enough to tell them apart.

    One that would round to zero keeps its first figure, since "0.00 higher" has a direction and no size.
    """
    values = [abs(value) * (100 if change.relative else 1) for value in (change.size, change.low, change.high)]
    width = (change.high - change.low) * (100 if change.relative else 1)
    if not (math.isfinite(width) and 1e-9 * max(values) < width and 1e-5 < max(values) < 1e12):
        return [number(value, 3) for value in values]
    decimals = max(1 - math.floor(math.log10(max(values[0], width / 4))), -math.floor(math.log10(width / 2)), 0)
    values = [value * (value > _ROUNDING_IN_A_CONTRAST * width) for value in values]
    return [fixed(value, decimals) if round(value, decimals) else number(value, 1) for value in values]


def change_parts(fit: Fit, change: Change, of_response: bool = True, first: bool = True) -> Sentence:
    """2.9 mpg lower highway mileage (95% interval 2.5 to 3.3). Only the `first` of a list names the interval."""
    rounding = fit.exact and abs(change.size) < _ROUNDING * (
        1 if change.relative else fit.response_transform.values.std()
    )
    if rounding or change.low == change.high == 0:
        return Stressed(NO_CHANGE), f" in {response_called(fit)}" * of_response
    size, low, high = amounts(change)
    unit = "%" if change.relative else unit_of(fit.table, fit.response_transform.own)
    key = Stressed(NO_CHANGE if size == "0" else f"{with_unit(size, unit)} {'lower' if change.size < 0 else 'higher'}")
    subject = f"{' in' * (key == NO_CHANGE)} {response_called(fit)}" if of_response else ""
    if fit.exact or math.isnan(change.low):
        return key, subject
    mark = "%" * change.relative
    if change.low < 0 < change.high:
        interval = f"{low}{mark} lower to {high}{mark} higher"
    else:
        interval = f"{high}{mark} to {low}{mark}" if change.size < 0 else f"{low}{mark} to {high}{mark}"
    return key, f"{subject} ({'95% interval ' * first}{interval})"


def series(items: Sequence[Sentence]) -> Sentence:
    """a; b; and c, with commas where that is clear enough."""
    parts: list[str] = []
    for place, item in enumerate(items):
        parts += [
            "" if not place else " and " if len(items) == 2 else ", and " if place == len(items) - 1 else ", ",
            *item,
        ]
    return tuple(parts)
