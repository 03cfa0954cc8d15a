"""The grouped section of calibration.py: models that know their groups, sound or with a planted fault."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pandas as pd

import slopewise as sw
from slopewise.stats.model.protocol import Fit

SHAPES = ((8, 20), (16, 11), (50, 6), (50, 40), (100, 4))
"""Groups, and rows in each on average."""
MODELS: dict[str, Callable[[pd.DataFrame], Fit]] = {
    "clustered": lambda data: sw.fit("y ~ x + w + t", data, cluster="g"),
    "dummies": lambda data: sw.fit("y ~ x + t + factor(g)", data, cluster="g"),
    "mixed": lambda data: sw.fit("y ~ x + w + t + (1 | g)", data),
}
# Each gives the errors from the groups' effects, a walk within each group, and noise.
LIKENESS: dict[str, Callable[..., np.ndarray]] = {
    "none": lambda effect, walk, noise: noise,
    "some": lambda effect, walk, noise: 0.55 * effect + 0.84 * noise,
    "strong": lambda effect, walk, noise: 0.95 * effect + 0.3 * noise,
    "streaks": lambda effect, walk, noise: walk,
}
# A random intercept is sound only for these. Under the others it is rightly told that it is singular, or lacks a slope.
NORMAL_EFFECTS = ("some", "strong")
FAULTS: dict[str, tuple[Callable[[pd.DataFrame, np.ndarray, np.random.Generator], np.ndarray], str | None]] = {
    "sound": (lambda data, errors, rng: errors, None),
    "curve": (lambda data, errors, rng: errors + 0.8 * data.x**2, "curvature"),
    "interaction": (lambda data, errors, rng: errors + data.x * data.t, "interaction"),
    "fan": (lambda data, errors, rng: errors + rng.normal(size=len(data)) * 2 * 2**data.t, "unequal_variance"),
    "skew": (lambda data, errors, rng: errors + 3 * rng.exponential(size=len(data)), "non_normal"),
    "outlier": (lambda data, errors, rng: errors + 12 * (data.index == rng.integers(len(data))), "outliers"),
}


def study(rng: np.random.Generator, count: int, size: int, likeness: str, fault: str) -> pd.DataFrame:
    """Groups of uneven size. `w` is constant in a group, `t` runs along it, and `x` is partly each."""
    sizes = rng.integers(max(size // 2, 2), size + size // 2 + 1, count)
    g = np.repeat(np.arange(count), sizes)
    t = np.concatenate([np.linspace(-1.6, 1.6, each) for each in sizes])
    effect, w, shared = rng.normal(size=(3, count))[:, g]
    own, noise, walk = rng.normal(size=(3, len(g)))
    for row in np.flatnonzero(np.diff(g) == 0) + 1:
        walk[row] = 0.8 * walk[row - 1] + 0.6 * walk[row]
    data = pd.DataFrame({"g": g, "t": t, "w": w, "x": 0.7 * shared + 0.7 * own})
    errors = FAULTS[fault][0](data, LIKENESS[likeness](effect, walk, noise), rng)
    return data.assign(y=30 + data.x + 0.5 * data.w + 0.5 * data.t + errors)


def first_findings(model: str, fault: str, shape: tuple[int, int], runs: int, seed: int = 0) -> Counter:
    """How often each check came first, with None for no concern. Likeness within groups is there, and is no fault."""
    firsts: Counter = Counter()
    for place, likeness in enumerate(NORMAL_EFFECTS if model == "mixed" else LIKENESS):
        for run in range(runs):
            rng = np.random.default_rng([seed, list(FAULTS).index(fault), *shape, place, run])
            findings = sw.check(MODELS[model](study(rng, *shape, likeness, fault)))
            concerns = (
                f.check for f in findings if f.status == "concern" and f.check not in ("grouping", "dependence")
            )
            firsts[next(concerns, None)] += 1
    return firsts


def report(runs: int, seed: int) -> None:
    print(f"{'groups × rows':<24}" + "".join(f"{f'{count} × {size}':>9}" for count, size in SHAPES), end="")
    print("      all  models  otherwise first")
    for model in MODELS:
        for fault, (_, wanted) in FAULTS.items():
            by_shape = [first_findings(model, fault, shape, runs * (1 if wanted else 5), seed) for shape in SHAPES]
            total = sum(by_shape, Counter())
            right = [firsts[wanted] / firsts.total() for firsts in (*by_shape, total)]
            others = ", ".join(f"{name or 'nothing'} {count}" for name, count in total.most_common() if name != wanted)
            shares = "".join(f"{share if wanted else 1 - share:>9.1%}" for share in right)
            print(f"{f'{model}, {fault}':<24}{shares}{total.total():>8,}  {others}", flush=True)
