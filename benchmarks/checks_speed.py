"""The time that all the checks and their fixes take, against that of the fit with its residuals and leverage."""

import time
from collections.abc import Iterator

import numpy as np
import pandas as pd

import slopewise as sw

REPEATS = 5


def cases(n: int) -> Iterator[tuple[str, str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    data = pd.DataFrame({f"x{k}": rng.uniform(1, 10, n) for k in range(1, 11)})
    data["g"] = pd.Categorical.from_codes(rng.integers(5, size=n), list("abcde"))
    noise, total = rng.normal(size=n), data.iloc[:, :10].sum(axis=1)
    ten, spoilt = " + ".join(data.columns[:10]), noise + 60 * (np.arange(n) % (n // 3) == 7)
    yield "sound, 1 predictor", "y ~ x1", data.assign(y=data.x1 + noise)
    yield "sound, 10 predictors", f"y ~ {ten}", data.assign(y=total + noise)
    yield "needs a log, 1 predictor", "y ~ x1", data.assign(y=np.exp(0.4 * data.x1 + 0.5 * noise))
    yield "needs a log, 10 predictors", f"y ~ {ten}", data.assign(y=np.exp(0.1 * total + 0.3 * noise))
    yield "curve and outliers, 2 and a group", "y ~ x1 + x2 + g", data.assign(y=0.2 * data.x1**2 + data.x2 + spoilt)
    school = rng.integers(2000, size=n)
    grouped = data.assign(y=total + noise + rng.normal(size=2000)[school], school=school)
    yield "2,000 groups, 10 predictors", f"y ~ {ten}", grouped
    days = pd.Timestamp(2000, 1, 1) + pd.to_timedelta(rng.permutation(n), unit="min")
    yield "unsorted dates, 1 predictor", "y ~ x1", data.assign(y=data.x1 + noise, date=days)


def checks() -> Iterator[str]:
    for name, formula, data in cases(1_000_000):
        times = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            fit = sw.fit(formula, data)
            fit.leverage  # noqa: B018 (reading it is the work)
            fitted = time.perf_counter()
            sw.check(fit)
            times.append((fitted - start, time.perf_counter() - fitted))
        fitting, checking = 1000 * np.median(times, axis=0)
        yield f"{name}: checks {checking:.0f} ms, {checking / fitting:.1f}x the fit"
