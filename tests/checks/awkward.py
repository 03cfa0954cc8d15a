"""Small tables and models of every awkward kind, drawn from a seed."""

import numpy as np
import pandas as pd

RESPONSES = [
    "y",
    "y",
    "y",
    "log(size)",
    "count",
    "flag",
    "exact",
    "spiked",
    "I(1/size)",
    "sqrt(count)",
    "day",
    "sparse",
]
TERMS = [
    *("x", "x", "z", "size", "g", "h", "day", "twin", "copy", "constant", "lone", "rare", "count", "flag", "year"),
    *("log(size)", "poly(x, 2)", "I(x^2)", "x:g", "x * h", "g * h", "factor(count)", "cut(z, 3)", "I(x * z)"),
    *("center(z)", "I(x > 0)", "`odd <b>name`", "I(is.na(gappy))", "gappy", "scale(size):z"),
]


def awkward_table(rng):
    n = int(rng.choice([2, 3, 4, 6, 8, 12, 20, 40, 150]))
    x, z, noise = rng.normal(size=(3, n))
    first = np.arange(n) == 0
    columns = {
        "x": x,
        "z": z * 10.0 ** rng.choice([0, 0, -9, 9]),
        "y": x + rng.choice([0, 2]) * x**2 + noise * np.exp(rng.choice([0, 1]) * z) + 30 * first * rng.choice([0, 1]),
        "size": np.exp(x + noise),
        "count": rng.poisson(np.exp(x)),
        "flag": x + noise > 0,
        "exact": 1 + 2 * x,
        "spiked": 1 + 2 * x + first * 10.0 ** rng.choice([0, 12]),
        "sparse": np.where(rng.random(n) < 0.8, 0, np.exp(noise)),
        "g": rng.choice(["a", "b", "c"], n),
        "h": rng.choice(["u", "v"], n),
        "rare": np.where(first, "solo", "usual"),
        "lone": first * 9.0,
        "twin": x + 0.01 * rng.normal(size=n),
        "copy": 2 * x,
        "constant": 4.0,
        "day": pd.Timestamp(2020, 1, 1) + pd.to_timedelta(np.arange(n), unit="D"),
        "year": 2000 + rng.integers(10, size=n),
        "gappy": np.where(rng.random(n) < 0.3, np.nan, z),
        "odd <b>name": rng.uniform(1, 100, n),
        "w": rng.choice([0, 0.5, 1, 20], n),
    }
    return pd.DataFrame(columns).set_axis(np.arange(n) * 10)


def awkward_model(rng):
    terms = rng.choice(TERMS, rng.integers(5), replace=False).tolist()
    formula = f"{rng.choice(RESPONSES)} ~ {' + '.join([rng.choice(['1', '1', '1', '0']), *terms])}"
    return formula, {"weights": "w" if rng.random() < 0.2 else None, "se": "HC3" if rng.random() < 0.2 else "classical"}
