"""What every way of dividing rows gives: folds, splits, and words for them."""

import math
from typing import NamedTuple


class Pair(NamedTuple):
    """One fold, as the numbers of the parts that train and of the part that tests. Some parts may do neither."""

    training: tuple[int, ...]
    test: int


class Holdout(NamedTuple):
    """One split, as the numbers of its parts. The first few of `training` are a fair, smaller set for the same test."""

    training: tuple[int, ...]
    test: tuple[int, ...]

    def shortened(self, share: float) -> Holdout:
        return Holdout(self.training[: math.ceil(share * len(self.training))], self.test)


class Wording(NamedTuple):
    """How the views speak of a way of dividing rows. The defaults are for independent rows."""

    note: str = ""
    """What is held out, and so what the errors stand for."""
    units: str = "rows"
    """What is drawn at random."""
    source: str = ""
    """Where the test rows come from, as a clause to follow "on new cars"."""
    shuffling: str = "With the response shuffled there is nothing to find."
