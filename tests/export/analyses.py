"""Analyses that the exported scripts have to repeat, and the tables that they are made on."""

import numpy as np
import pandas as pd

from slopewise.state import State
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace

# If any of these became code, it would make a file called pwned.
PYTHON_NAME = 'a"]; open("pwned", "w") #\nopen("pwned", "w") #'
R_NAME = 'b`); file.create("pwned") #\\\r\nfile.create("pwned")\u2028\u202e'
LEVELS = ["=1+1", "", "NA", "'quoted", 'say "hi", \\', "two\r\nlines", " É ", '"); file.create("pwned"); ("', "-"]


def awkward_table():
    rng, n = np.random.default_rng(7), 240
    frame = pd.DataFrame(
        {
            "x": rng.normal(5, 2, n),
            "z": rng.uniform(1, 9, n),
            "count": rng.integers(0, 5, n),
            "big": rng.integers(1, 4, n) * 100_000,
            "w": rng.choice([0, 0.5, 1, 3], n),
            "g": rng.choice(["b", "A", "é", "None"], n),
            "h": pd.Categorical(rng.choice(["low", "mid", "high"], n), ["unused", "low", "mid", "high"], ordered=True),
            "many": [f"site {k}" for k in rng.integers(0, 45, n)],
            "flag": pd.array(rng.random(n) < 0.5, "boolean"),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 4, n), "D"),
            "moment": pd.Timestamp("2024-03-31", tz="Europe/London") + pd.to_timedelta(rng.integers(0, 10**8, n), "ms"),
            "stamp": 1.7e9 + rng.integers(0, 200, n),
            "year": rng.integers(2005, 2020, n),
            "=net yield (€)": rng.normal(size=n),
            PYTHON_NAME: rng.normal(size=n),
            R_NAME: rng.choice(LEVELS, n),
            "row": rng.normal(size=n),
            "...": rng.normal(size=n),
            "data": rng.normal(size=n),
            "secret": "not for export",
        }
    )
    frame["y"] = np.exp(0.2 * frame.x + 0.1 * frame.z + rng.normal(0, 0.3, n))
    frame["month"] = np.resize(["Mar", "Jan", "Apr", "Feb"], n)
    frame["twice"] = 2 * frame.z
    for name in ("x", "g", "flag", "day", "count", "y", R_NAME):
        frame[name] = frame[name].mask(rng.random(n) < 0.05)
    frame.index = [f"unit {k}\nfile.create('pwned'); open('pwned', 'w')" for k in range(n)]
    frame.attrs["title"] = "coding: unicode_escape \\u000aopen('pwned', 'w')\nfile.create('pwned')"
    return frame


def quoted(name):
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


ANALYSES = {
    "logs": {"data": "mtcars", "formula": "log(mpg) ~ log2(wt) + sqrt(hp) + cbrt(qsec - 18) + I(disp^2 / 100)"},
    "interactions": {"data": "mpg", "formula": "hwy ~ (displ + drv + factor(year))^2"},
    "level order": {"data": "hsb2", "formula": "math ~ ses * prog"},
    "calendar order": {"formula": "y ~ factor(month) + z"},
    "excluded": {"data": "mariokart", "formula": "total_pr ~ wheels + cond", "exclude": "20,65"},
    "dot": {"data": "penguins", "formula": "body_mass_g ~ . - sex - year"},
    "intercept only": {"formula": "y ~ 1", "se": "HC3"},
    "no intercept": {"formula": "y ~ 0 + g + x:h"},
    "nested": {"formula": "y ~ h / z + g:flag"},
    "bases": {"formula": "y ~ poly(x, 3) * flag + scale(z) + cut(data, 3)", "where": "z < 8", "exclude": "1-9"},
    "more bases": {"formula": "scale(y) ~ poly(x, 2, raw=TRUE) + center(z):poly(row, 1) + cut(z, c(5, -Inf, Inf))"},
    "spellings": {
        "formula": "log(y, base = 3) ~ scale(x, center = FALSE) + cut(z, 3, right = FALSE) + C(count) + np.log(z)"
        ' + factor(h, levels = c("mid", "low", "high"), labels = c("M", "L", "H")) + cut(row, 2, labels = c("b", "a"))',
        "where": '2 < z < 8 and not g == "A"',
    },
    "weights": {"formula": "y ~ poly(z, 2) + g", "weights": "w"},
    "HC3": {"formula": "log(y) ~ x * h", "se": "HC3"},
    "weights and HC3": {"formula": "y ~ x + twice + z + h", "weights": "w", "se": "HC3"},
    "CR2": {"formula": "log(y) ~ x * h + twice + z", "cluster": "many", "weights": "w"},
    "CR2 with gaps": {"formula": "y ~ stamp + z", "cluster": R_NAME, "where": "z > 2"},
    "CR2 with dummies": {"formula": "y ~ z + factor(count)", "cluster": "count"},
    "CR2 of the mean": {"formula": "y ~ 1", "cluster": "day"},
    "grouped but classical": {"formula": "y ~ z", "cluster": "flag", "se": "classical"},
    "baselines": {"formula": 'y ~ relevel(g, ref = "é") + relevel(h, 3) + relevel(factor(big), "2e+05")'},
    "conditions": {"formula": 'I(y > 4) ~ I(x > 5 | g == "b") + I(-flag + (z > 3) + (z > 6)) + is.na(count)'},
    "powers of gaps": {"formula": "y ~ I(z + x^0) + I(count^(x / 9)) + I(-data^2) + I(2^-row)"},
    "unknown does not pass": {"formula": "y ~ z", "where": '!(x > 7) & g != "A" & (flag | count %in% c(0, 2:3))'},
    "undefined does not pass": {"formula": "y ~ z", "where": "log(count) < 1 | 1 / count > 5"},
    "mixed comparisons": {"formula": "y ~ z", "where": 'g != h & z > "2" & factor(count) != 3 & flag != "FALSE"'},
    "dates": {"formula": "y ~ moment + factor(day)", "where": 'day > "2024-01-01" & moment < "2024-04-01 01:00"'},
    "timestamps": {"formula": "y ~ stamp + z", "se": "HC3"},
    "cubic in year": {"formula": "y ~ year + I(year^2) + I(year^3) + z + twice", "weights": "w"},
    "empty cells": {"formula": "y ~ many * I(z > 8.5)"},
    "awkward names": {
        "formula": f"`=net yield (€)` ~ {quoted(PYTHON_NAME)} * {quoted(R_NAME)} + row + `...` + data",
        "where": f'{quoted(R_NAME)} != "NA" & abs({quoted(PYTHON_NAME)}) < 2',
        "exclude": "3",
    },
    "steps": {
        "step": [
            "filter(z > 2)",
            "exclude(31, 40)",
            "compute(r = scale(x) / z)",
            "compute(band = cut(z, 3))",
            "top(many, 20)",
        ],
        "formula": "y ~ r + band",
        "exclude": "1-30",
    },
    "levels that are left out": {
        "formula": 'y ~ factor(g, labels = c("p", "q", "r", "p")) + I(relevel(h, "high") == "mid") + many',
        "where": 'g != "A" & h != "high" & many != "site 7"',
    },
    "summarised": {
        "step": [
            "summarise(sum = sum(y), `mean x` = mean(x), m = median(z), n = count(), k = count(x), by = c(g, h, flag))",
            "top(g, 3, by = sum)",
        ],
        "formula": "sum ~ `mean x` + m + k + g",
        "weights": "n",
        "exclude": "2,11",
    },
}


def opened(settings):
    return Context(Workspace({"awkward": awkward_table()}), State.of(settings))
