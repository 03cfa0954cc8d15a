"""How often the checks raise a false alarm, and how often they name a planted fault first.

python -m benchmarks.calibration [--runs 20] [--seed 0] [--other-designs] [--only KIND ...] [--grouped]
"""

import argparse
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

import slopewise as sw
from benchmarks import grouped_calibration

SIZES = (30, 100, 1_000, 10_000, 100_000)
Random = np.random.Generator


@dataclass
class Study:
    """A sound model, for a fault to be planted in. `x` and `z` are always predictors, and errors have spread 1."""

    data: pd.DataFrame
    terms: str
    mean: np.ndarray
    errors: np.ndarray

    def standard(self, name: str) -> np.ndarray:
        column = self.data[name]
        values = column.to_numpy(float) if column.dtype.kind == "f" else (column == "a").to_numpy(float)
        return (values - values.mean()) / values.std()

    def beyond_the_model(self, values: np.ndarray) -> np.ndarray:
        """These values, scaled so that what the model cannot absorb of them has a root mean square of 1."""
        return values / np.sqrt(np.mean(sw.fit(f"y ~ {self.terms}", self.data.assign(y=values)).residuals ** 2))

    def findings(self) -> list[sw.Finding]:
        fit = sw.fit(f"y ~ {self.terms}", self.data.assign(y=self.mean + self.errors))
        return [finding for finding in sw.check(fit) if finding.status == "concern"]


def groups(rng: Random, n: int, shares: list[float]) -> pd.Categorical:
    codes = np.searchsorted(np.cumsum(shares), (rng.permutation(n) + 0.5) / n)
    return pd.Categorical.from_codes(codes, list("abcdef")[: len(shares)])


def correlated(rng: Random, n: int, names: str, correlation: float) -> dict[str, np.ndarray]:
    shared = np.sqrt(correlation) * rng.normal(size=n)
    return {name: shared + np.sqrt(1 - correlation) * rng.normal(size=n) for name in names}


DESIGNS: dict[str, Callable[[Random, int], dict]] = {
    "one uniform": lambda rng, n: {"x": rng.uniform(1, 10, n)},
    "two normal": lambda rng, n: correlated(rng, n, "xz", 0),
    "five correlated": lambda rng, n: correlated(rng, n, "xzabc", 0.4),
    "number and group": lambda rng, n: {"x": rng.normal(50, 10, n), "z": groups(rng, n, [0.4, 0.3, 0.3])},
    "skewed predictor": lambda rng, n: {"x": rng.lognormal(0, 0.5, n), "z": rng.uniform(0, 1, n)},
    "five doses": lambda rng, n: {"x": rng.permutation(n) % 5 * 2.5, "z": groups(rng, n, [0.5, 0.5])},
    "two clusters": lambda rng, n: {"x": rng.normal(size=n) + 3 * (np.arange(n) % 2), "z": rng.exponential(size=n)},
    "heavy-tailed predictors": lambda rng, n: {"x": rng.standard_t(6, n), "z": rng.standard_t(6, n)},
    "yearly series": lambda rng, n: {"x": rng.beta(2, 4, n), "z": rng.normal(size=n), "year": 1900.0 + np.arange(n)},
    "mixed": lambda rng, n: {**correlated(rng, n, "xz", 0.6), "g": groups(rng, n, [0.5, 0.3, 0.2])},
}
# No rule or threshold was chosen with these in view.
OTHER_DESIGNS: dict[str, Callable[[Random, int], dict]] = {
    "ages and a rare group": lambda rng, n: {"x": np.floor(rng.uniform(18, 80, n)), "z": groups(rng, n, [0.8, 0.2])},
    "waiting times": lambda rng, n: {"x": rng.gamma(3, 2, n), "z": rng.gamma(2, 1, n), "a": rng.normal(size=n)},
    "grid": lambda rng, n: {"x": np.arange(n) % 6 * 1.0, "z": np.arange(n) // 6 % 5 * 10.0},
    "U-shaped": lambda rng, n: {"x": rng.beta(0.5, 0.5, n), "z": rng.laplace(size=n)},
    "four groups": lambda rng, n: {**correlated(rng, n, "xa", 0.5), "z": groups(rng, n, [0.25] * 4)},
}


def sound(columns: dict, rng: Random) -> Study:
    data = pd.DataFrame(columns)
    study = Study(data, " + ".join(data), np.full(len(data), 30.0), rng.normal(size=len(data)))
    for name in data:
        study.mean += rng.choice([-1, 1]) * rng.uniform(0.5, 2) * study.standard(name)
    return study


def visible(study: Study, few: float, many: float) -> float:
    """A fault has to be larger to be plain among 30 rows than among 1,000."""
    return float(np.interp(np.log(len(study.data)), np.log([30, 100, 1000]), [few, (few + 2 * many) / 3, many]))


def curve(study: Study, rng: Random, size: float = 0) -> None:
    study.mean += (size or visible(study, 1.5, 0.5)) * study.beyond_the_model(study.standard("x") ** 2)


def interaction(study: Study, rng: Random, size: float = 0) -> None:
    product = study.standard("x") * study.standard("z")
    study.mean += (size or visible(study, 1.5, 0.5)) * study.beyond_the_model(product)


def fan(study: Study, rng: Random, ratio: float = 0) -> None:
    """The spread grows by `ratio` from the least x to the greatest."""
    ranks = study.data["x"].rank(pct=True).to_numpy()
    study.errors *= (ratio or visible(study, 40, 4)) ** (ranks - 0.5)


def skew(study: Study, rng: Random, shape: float = 0) -> None:
    """Gamma errors, whose skewness is 2 / sqrt(shape). They are its quantiles, so that the skew is really there."""
    from scipy.special import gammaincinv

    n, shape = len(study.errors), shape or visible(study, 0.5, 2)
    points = gammaincinv(shape, (np.arange(min(n, 5000)) + 0.5) / min(n, 5000))
    study.errors = (rng.permutation(np.resize(points, n)) - shape) / np.sqrt(shape)


def outlier(study: Study, rng: Random, size: float = 0) -> None:
    study.errors[rng.integers(len(study.errors))] = rng.choice([-1, 1]) * (size or 10)


def masked_cluster(study: Study, rng: Random) -> None:
    """A twentieth of the rows, and at least three, six standard deviations out in x and ten off the line."""
    n, x = len(study.data), study.data["x"].to_numpy().copy()
    rows, slope = (
        rng.choice(n, max(3, n // 20), replace=False),
        sw.fit(f"y ~ {study.terms}", study.data.assign(y=study.mean)).tidy()["estimate"][1],
    )
    moved = x.mean() + x.std() * rng.normal(6, 0.2, len(rows))
    study.mean[rows] += slope * (moved - x[rows]) + rng.choice([-10, 10])
    x[rows] = moved
    study.data["x"] = x


def collinearity(study: Study, rng: Random, noise: float = 0.1) -> None:
    study.data["twin"] = study.standard("x") + noise * rng.normal(size=len(study.data))
    study.terms += " + twin"


def slight(study: Study, rng: Random) -> None:
    """Several departures at once, each real and each too small to matter."""
    skew(study, rng, shape=64)
    curve(study, rng, 0.05)
    fan(study, rng, 1.15)
    if "z" in study.data:
        interaction(study, rng, 0.05)


KINDS: dict[str, tuple[Callable[[Study, Random], None], str | None]] = {
    "sound": (lambda study, rng: None, None),
    "slight": (slight, None),
    "curve": (curve, "curvature"),
    "fan": (fan, "unequal_variance"),
    "outlier": (outlier, "outliers"),
    "masked": (masked_cluster, "outliers"),
    "interaction": (interaction, "interaction"),
    "skew": (skew, "non_normal"),
    "collinearity": (collinearity, "collinearity"),
}


def first_findings(kind: str, n: int, runs: int, seed: int = 0, designs: dict = DESIGNS) -> Counter:
    """How often each check came first, with None for no concern."""
    firsts: Counter = Counter()
    for place, design in enumerate(designs.values()):
        for run in range(runs):
            rng = np.random.default_rng([seed, list(KINDS).index(kind), n, place, run])
            study = sound(design(rng, n), rng)
            if kind != "interaction" or "z" in study.data:
                KINDS[kind][0](study, rng)
                firsts[next((finding.check for finding in study.findings()), None)] += 1
    return firsts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20, help="for each design at up to 1,000 rows; a fifth beyond")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--other-designs", action="store_true")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    parser.add_argument("--grouped", action="store_true", help="models that know their rows' groups")
    options = parser.parse_args()
    designs, planted = OTHER_DESIGNS if options.other_designs else DESIGNS, []
    print("Sound and slight: share with any concern. Faults: share named first.")
    if options.grouped:
        grouped_calibration.report(options.runs, options.seed)
        return
    print(f"{'rows':<13}" + "".join(f"{n:>9,}" for n in SIZES) + "      all  models  otherwise first")
    for kind in options.only:
        wanted = KINDS[kind][1]
        runs = options.runs * (1 if wanted else 3)
        by_size = [first_findings(kind, n, runs if n <= 1000 else -(-runs // 5), options.seed, designs) for n in SIZES]
        total = sum(by_size, Counter())
        right = [firsts[wanted] / firsts.total() for firsts in (*by_size, total)]
        others = ", ".join(f"{name or 'nothing'} {count}" for name, count in total.most_common() if name != wanted)
        shares = "".join(f"{share if wanted else 1 - share:>9.1%}" for share in right)
        print(f"{kind:<13}{shares}{total.total():>8,}  {others}", flush=True)
        planted += [(total[wanted], total.total())] if wanted else []
    if planted:
        named, count = np.sum(planted, axis=0)
        print(f"All faults: {named / count:.1%} of {count:,} named first")


if __name__ == "__main__":
    main()
