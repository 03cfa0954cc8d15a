import numpy as np
import pandas as pd
import pytest

from slopewise.tables.first_model import first_formula
from slopewise.tables.table import Table

RNG, N = np.random.default_rng(0), 300
AREA, NOISE = RNG.uniform(40, 200, N), RNG.normal(size=N)
WORTH = AREA + 20 * NOISE


@pytest.mark.parametrize(
    ("columns", "formula"),
    [
        ({"area": AREA, "worth": WORTH}, "worth ~ area"),
        ({"SalePrice": WORTH, "area": AREA}, "SalePrice ~ area"),
        ({"y": WORTH, "price": AREA}, "y ~ price"),
        ({"area": AREA, "worth": WORTH, "pool": np.where(NOISE > 1.5, AREA, 0)}, "worth ~ area"),
        ({"area": AREA, "worth": WORTH, "tax": np.where(NOISE > 1, RNG.random(N), np.nan)}, "worth ~ area"),
        ({"area": AREA, "worth": WORTH, "minute": RNG.integers(60, size=N)}, "worth ~ area"),
        ({"area": AREA, "worth": WORTH, "worth_rank": WORTH.argsort().argsort()}, "worth ~ area"),
        ({"area": AREA, "worth": WORTH, "ownerID": (1000 * WORTH + 99 * AREA).round()}, "worth ~ area"),
        ({"worth": WORTH, "year": np.arange(1700, 2000)}, "worth ~ year"),
    ],
)
def test_the_first_model_is_one_that_a_person_might_choose(columns, formula):
    assert first_formula(Table(pd.DataFrame(columns))) == formula
