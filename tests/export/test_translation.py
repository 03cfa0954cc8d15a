"""Random expressions have the same values in the scripts' languages as in ours, gaps included."""

import random
import runpy
import subprocess

import numpy as np
import pytest

import slopewise as sw
from slopewise.export.scripts import python_code, r_code
from slopewise.formula.parser import parse
from slopewise.tables.evaluate import Evaluator
from slopewise.tables.table import Table
from tests.export.analyses import awkward_table
from tests.export.test_scripts import needs_r

FORMS = {
    "N": (
        ["x", "z", "count", "2", "0", "1/3", "flag"],
        ["N + N", "N - N", "N * N", "N / N", "(N)^2", "z^-(count)", "-N", "(N)", "log(N)", "sqrt(N)", "abs(N)", "(C)"],
    ),
    "C": (
        ["flag", 'g == "b"', '"A" != g', 'g %in% c("A", "b")', "count %in% 1:2", "TRUE", "is.na(g)"],
        ["N < N + 0.01", "count != N", "!C", "C & C", "C | C", "(C) == (C)", "is.na(N)", "is.finite(N)", "(C)"],
    ),
}


def expression(rng, kind, depth):
    form = rng.choice(FORMS[kind][depth > 0])
    return "".join(expression(rng, sign, depth - 1) if sign in FORMS else sign for sign in form)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    table, rng, found = Table(awkward_table()[["x", "z", "count", "flag", "g"]]), random.Random(1), []
    for _ in range(300):
        node = parse(f"z + ({expression(rng, rng.choice('NC'), rng.randint(1, 3))})")
        try:
            found.append((node, Evaluator(table.column).numbers(node)))
        except sw.SlopewiseError:
            continue
    folder = tmp_path_factory.mktemp("translation")
    table.frame.to_csv(folder / "data.csv", index=False)
    assert len(found) > 250
    return table, folder, found


def assert_all_same(results, found):
    for values, (node, expected) in zip(results, found, strict=True):
        np.testing.assert_allclose(values, expected, rtol=1e-9, atol=1e-12, err_msg=str(node))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_python(cases):
    table, folder, found = cases
    codes = [python_code.Python(Evaluator(table.column), set()).code(node).text for node, _ in found]
    lines = [
        "import numpy as np, pandas as pd",
        *python_code.helper_sources().values(),
        "results = [",
        ",\n".join(codes),
        "]",
    ]
    (folder / "values.py").write_text("\n".join(lines), encoding="utf-8")
    data = table.frame.astype({"g": "category"}).reset_index(drop=True)
    assert_all_same(runpy.run_path(str(folder / "values.py"), {"data": data})["results"], found)


@needs_r
def test_r(cases):
    table, folder, found = cases
    codes = [r_code.R(Evaluator(table.column), set()).code(node).text for node, _ in found]
    lines = [
        *r_code.helper_sources().values(),
        'data <- read.csv("data.csv", na.strings = "")',
        "data$flag <- as.logical(data$flag)",
    ]
    lines += [f'cat(sprintf("%.17g", with(data, {code})), "\\n")' for code in codes]
    (folder / "values.R").write_text("\n".join(lines), encoding="utf-8")
    printed = subprocess.run(["Rscript", "values.R"], cwd=folder, capture_output=True, text=True, check=True).stdout
    assert_all_same([np.array(line.replace("NA", "nan").split(), float) for line in printed.splitlines()], found)
