"""Tables with one known fault, for learning to read residuals. `simulated-fan-7` is a fan from seed 7."""

import re

import numpy as np
import pandas as pd

FAULTS = ("sound", "curve", "fan", "groups", "outlier")
_NAME = re.compile(rf"simulated-({'|'.join(FAULTS)}|quiz[0-9]?)-([0-9]{{1,9}})")
_ROWS = 120


def is_simulated(name: str) -> bool:
    return _NAME.fullmatch(name) is not None


def simulate(name: str) -> pd.DataFrame:
    """Under `quiz1`, `quiz2` and so on, the seed also picks the fault: another one for each number."""
    _, kind, seed = name.split("-")
    fault = kind if kind in FAULTS else np.random.default_rng(int(seed)).permutation(FAULTS)[int(kind[4:] or 0) % 5]
    rng = np.random.default_rng([int(seed), *kind.encode()])
    x, noise, group = rng.uniform(0, 10, _ROWS), rng.normal(size=_ROWS), rng.permutation(_ROWS) % 2
    departures = {
        "sound": noise,
        "curve": noise + rng.choice([-0.25, 0.25]) * (x - 5) ** 2,
        "fan": noise * (0.15 + 0.35 * x),
        "groups": 0.7 * noise + 6 * group,
        "outlier": np.where(np.arange(_ROWS) == rng.integers(_ROWS), rng.choice([-9, 9]), noise),
    }
    frame = pd.DataFrame({"x": x, "group": np.array(["a", "b"])[group], "y": 4 + 1.5 * x + departures[fault]}).round(2)
    frame.attrs = {
        "title": "Simulated data",
        "noun": "point",
        "nouns": "points",
        "formula": "y ~ x",
        "fault": str(fault),
    }
    return frame
