"""Seeded tables with nested, crossed and many groups."""

import numpy as np
import pandas as pd


def split_plot():
    """Six blocks, with three varieties in each, and four doses on each of those plots."""
    rng = np.random.default_rng(1)
    block, variety, dose = np.indices((6, 3, 4)).reshape(3, -1)
    effects = rng.normal(0, 15, 6)[block] + rng.normal(0, 10, (6, 3))[block, variety]
    y = 80 + 14 * dose + 4 * variety + effects + rng.normal(0, 12, 72)
    names = np.array(["I", "II", "III", "IV", "V", "VI"]), np.array(["Early", "Late", "Tall"])
    return pd.DataFrame({"y": y.round(1), "dose": dose * 0.2, "variety": names[1][variety], "block": names[0][block]})


def crossed(people=40, items=12):
    """`age` is the same in all of a person's rows."""
    rng = np.random.default_rng(2)
    person, item = np.indices((people, items)).reshape(2, -1)
    x, age = rng.uniform(1, 9, len(item)), rng.uniform(20, 60, people)[person]
    effects = (
        rng.normal(0, 2, people)[person] + rng.normal(0, 1.5, items)[item] + rng.normal(0, 0.3, people)[person] * x
    )
    y = 30 + x + 0.05 * age + effects + rng.normal(size=len(x))
    columns = {"y": y, "x": x, "age": age, "w": rng.uniform(0.5, 2, len(x)), "half": np.where(item % 2, "odd", "even")}
    return pd.DataFrame(columns | {"person": person + 101, "item": [f"item {i}" for i in item]}).round(3)
