"""Why some new rows have no prediction, row by row."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from slopewise.tables.evaluate import Undefined
from slopewise.tables.values import Category


@dataclass(frozen=True, eq=False)
class Problem:
    """Why some new rows cannot be predicted. Where the reason quotes each row's value, it is that of the first."""

    rows: np.ndarray
    """A mask over the new rows, (n,)."""
    reason: str
    each: Category | None = None
    """The reason for each row in the mask, where they differ."""

    @classmethod
    def of_levels(cls, rows: np.ndarray, subject: str, wording: str, given: Category) -> list[Problem]:
        """The problem of these rows, if there are any. `wording` has `{}` in the place of a row's level."""
        if not rows.any():
            return []
        held = given.take(rows).without_unused()
        reasons = tuple(f"{subject} {wording.format(level)}" for level in held.levels)
        return [cls(rows, reasons[held.codes[0]], Category(held.codes, reasons))]

    @classmethod
    def of_undefined(cls, found: Undefined) -> Problem:
        return cls(found.rows, f"{found.node} is undefined, as {found.reason}")

    def by_row(self) -> Category:
        """The reason for each of the rows."""
        return self.each or Category(np.zeros(np.count_nonzero(self.rows), dtype=int), (self.reason,))


def first_reasons(problems: list[Problem], count: int) -> pd.api.extensions.ExtensionArray:
    """For each of `count` rows, the reason of its first problem, or empty text."""
    codes, reasons = np.zeros(count, dtype=int), [""]
    for problem in reversed(problems):
        own = problem.by_row()
        codes[problem.rows] = len(reasons) + own.codes
        reasons += own.levels
    return pd.array(reasons, dtype="str").take(codes)
