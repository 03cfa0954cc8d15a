"""The exported scripts are run, and have to give the page's numbers."""

import csv
import io
import os
import runpy
import shutil
import subprocess
import zipfile

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import slopewise as sw
from slopewise.export.files import script_zip
from tests.export.analyses import ANALYSES, awkward_table, opened

needs_r = pytest.mark.skipif(not (shutil.which("Rscript") or os.environ.get("CI")), reason="R is not installed")
PREPARED = [name for name, settings in ANALYSES.items() if settings.keys() & {"step", "where", "exclude"}]
SCRIPTS = [*((name, False) for name in ANALYSES), *((name, True) for name in PREPARED)]
R_RUNNER = """source("analysis.R", print.eval = TRUE)
p <- coefficients[, "Pr(>|t|)"]
writeLines(sprintf("%.17g,%.17g,%.17g", coefficients[, 1], coefficients[, 2], p), "found.csv")
writeLines(rownames(coefficients), "names.txt")"""


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    monkeypatch.setattr(pyplot.Figure, "savefig", lambda *_, **__: None)  # test_environment.py draws them.
    yield
    pyplot.close("all")
    assert not (tmp_path / "pwned").exists()


def unpack(settings, name, all_rows=False):
    context = opened(settings)
    zipfile.ZipFile(io.BytesIO(script_zip(context, name, all_rows))).extractall()
    return context.fit


def run_python():
    return runpy.run_path("analysis.py")


def run_r(**environment):
    done = subprocess.run(["Rscript", "-e", R_RUNNER], capture_output=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    assert b"Estimate" in done.stdout
    return pd.read_csv("found.csv", header=None).to_numpy()


def assert_same(found, fit):
    expected = fit.tidy().dropna(subset="estimate")[["estimate", "std_error", "p_value"]].to_numpy()
    np.testing.assert_allclose((found[:, 0] - expected[:, 0]) / np.nan_to_num(expected[:, 1], nan=1), 0, atol=1e-6)
    np.testing.assert_allclose(found[:, 1], expected[:, 1], rtol=1e-6)
    np.testing.assert_allclose(found[:, 2], expected[:, 2], atol=1e-6)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("name", "all_rows"), SCRIPTS)
def test_the_python_script_gives_the_pages_numbers(name, all_rows, capsys):
    fit = unpack(ANALYSES[name], "analysis.py", all_rows)
    script = run_python()
    assert_same(script["coefficients"][["estimate", "std_error", "p_value"]].to_numpy(), fit)
    assert list(script["coefficients"].index) == list(fit.tidy().dropna(subset="estimate").term)
    if fit.model.covariance.python_errors:
        np.testing.assert_allclose(script["coefficients"].df, fit.tidy().dropna(subset="estimate").df, rtol=1e-6)
    assert script["result"].rsquared_adj == pytest.approx(fit.glance()["adj_r_squared"], abs=1e-6)
    np.testing.assert_allclose(script["leverage"], fit.leverage, atol=1e-6)
    assert f"{fit.nobs} rows" in capsys.readouterr().out


@needs_r
@pytest.mark.parametrize(("name", "all_rows"), SCRIPTS)
def test_the_r_script_gives_the_pages_numbers(name, all_rows, tmp_path):
    fit = unpack(ANALYSES[name], "analysis.R", all_rows)
    assert_same(run_r(LC_ALL="C.UTF-8"), fit)
    assert (tmp_path / "Rplots.pdf").exists()
    if name in ("interactions", "level order", "bases", "no intercept"):
        assert (tmp_path / "names.txt").read_text(encoding="utf-8").splitlines() == list(fit.tidy().term)


@needs_r
def test_the_r_script_does_not_depend_on_the_locale():
    fit = unpack(ANALYSES["awkward names"], "analysis.R")
    assert_same(run_r(LC_ALL="C"), fit)


def test_the_table_comes_back_exactly():
    table = awkward_table()
    unpack({"formula": ANALYSES["awkward names"]["formula"] + " + y"}, "analysis.py")
    data = run_python()["data"]
    for name in data:
        pd.testing.assert_series_equal(
            data[name].astype(table[name].dtype), table[name], check_index=False, check_exact=True
        )


def test_the_table_has_no_formula_and_no_column_that_the_script_does_not_need():
    unpack(ANALYSES["awkward names"], "analysis.py")
    with open("analysis-data.csv", encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        cells = {cell for row in csv.reader(file) for cell in row}
    assert {"'=1+1", "'-", "'=net yield (€)"} <= cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "+")) or cell in ("secret", "not for export")]


@pytest.mark.parametrize("all_rows", [False, True])
def test_a_fit_from_python_keeps_its_exclusions_and_its_narrowed_rows(all_rows):
    whole = sw.fit("y ~ poly(z, 2) + g", awkward_table())
    with pytest.raises(sw.SlopewiseError, match="where="):
        sw.report(whole.refit(np.arange(20, 200)), "analysis.py", all_rows=all_rows)
    fit = whole.refit(whole.frame.positions[20:200], exclude=(30, 31))
    _, table = sw.report(fit, "analysis.py", all_rows=all_rows)
    assert len(pd.read_csv(table)) == (240 if all_rows else fit.nobs)
    assert_same(run_python()["coefficients"][["estimate", "std_error", "p_value"]].to_numpy(), fit)


def test_a_scripts_table_never_replaces_another_file(tmp_path):
    fit = sw.fit("mpg ~ wt", sw.load("mtcars"))
    (tmp_path / "cars-data.csv").write_text("mine")
    assert [path.name for path in sw.report(fit, "cars.py")] == ["cars.py", "cars-data-2.csv"]
    assert sw.report(fit, "cars.R")[1].name == "cars-data-2.csv"
    assert (tmp_path / "cars-data.csv").read_text() == "mine"
