"""R's committed results."""

import json
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parent / "r"


def results(name):
    return json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))


def assert_close(actual, expected, rtol=1e-8, atol=1e-11):
    """R's NA, NaN and null all have to be NaN."""
    expected = np.array(expected, dtype=object)
    expected[(expected == "NA") | (expected == "NaN")] = np.nan
    np.testing.assert_allclose(np.asarray(actual, dtype=float), expected.astype(float), rtol=rtol, atol=atol)
