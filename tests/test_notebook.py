import os
import re
import signal
import socket
import subprocess
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.server.access import access_key
from slopewise.server.settings import Settings
from slopewise.workspace import Workspace
from tests.blas import blas_threads, two_blas_threads


def fetch(address):
    return build_opener(ProxyHandler({}), HTTPCookieProcessor()).open(address)


@pytest.fixture(autouse=True)
def own_store(tmp_path, monkeypatch):
    monkeypatch.setenv("SLOPEWISE_DATA_FOLDER", str(tmp_path / "store"))


def mixed_table(index):
    rng, n = np.random.default_rng(3), 40
    table = pd.DataFrame(
        {
            "y": pd.array(rng.normal(size=n), "Float64"),
            "whole": pd.array([None, *rng.integers(0, 50, n - 1)], "Int64"),
            "arrow": pd.array([*rng.normal(size=n - 1), None], "double[pyarrow]"),
            "text": pd.array(rng.choice(["a", "b"], n), "string[pyarrow]"),
            "size": pd.Categorical(rng.choice(["small", "large"], n), ["small", "large"]),
            "day": pd.array(pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 99, n), "D")).astype(
                "date32[pyarrow]"
            ),
            7: rng.normal(size=n),
        }
    )
    return table.set_axis(index)


INDEXES = {
    "repeats": pd.Index([5, 5] * 20),
    "dates": pd.date_range("2024-01-01", periods=40, tz="UTC"),
    "levels": pd.MultiIndex.from_product([["a", "b"], range(20)]),
}


@pytest.mark.parametrize("index", INDEXES)
def test_any_kind_of_column_and_index_works_and_is_left_unchanged(index, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    data, formula = mixed_table(INDEXES[index]), "y ~ whole + arrow + text + size + day + `7`"
    dashboard = sw.explore(data, formula, se="HC3")
    try:
        assert opened == [dashboard.url]
        for name in ("report.html", "rows.csv", "rows.xlsx", "analysis-python.zip", "analysis-r.zip"):
            content = fetch(dashboard.url.replace("?", f"download/{name}?")).read()
            assert b"went wrong inside Slopewise" not in content
        assert "frame-ancestors 'none'" in fetch(dashboard.url).headers["Content-Security-Policy"]
    finally:
        dashboard.close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(dashboard.url).port))
    sw.report(sw.fit(formula, data).refit(exclude=(3,)), tmp_path / "report.html")
    pd.testing.assert_frame_equal(data, mixed_table(INDEXES[index]))
    assert data.attrs == {}


def test_each_dashboard_has_a_key_of_its_own(bundled, monkeypatch, tmp_path):
    monkeypatch.setattr("webbrowser.open", bool)
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    first, second = sw.explore(bundled("mtcars")), sw.explore(bundled("iris"))
    try:
        page, own = first.url.split("?")
        assert b"mpg" in fetch(f"{page}download/rows.csv?{own}").read()
        for query in ("", second.url.split("?")[1], f"key={access_key(Settings(tmp_path / 'store'))}"):
            with pytest.raises(HTTPError, match="403"):
                fetch(f"{page}download/rows.csv?{query}")
    finally:
        first.close()
        second.close()


def test_a_mistake_is_raised_before_any_server_starts(bundled):
    with pytest.raises(sw.SlopewiseError, match="Did you mean wt"):
        sw.explore(bundled("mtcars"), "mpg ~ wtt")
    with pytest.raises(sw.SlopewiseError, match="must be a DataFrame"):
        sw.explore("mtcars")


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send Ctrl+C to one process")
def test_a_script_serves_until_it_is_interrupted():
    code = (
        "import signal, webbrowser, slopewise as sw; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "webbrowser.open = bool; sw.explore(sw.load('iris').filter(like='Sepal')); print('stopped')"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as script:
        try:
            url = re.search(r"http\S+", script.stdout.readline().decode()).group()
            assert b"Sepal" in fetch(url.replace("?", "download/coefficients.csv?")).read()
            script.send_signal(signal.SIGINT)
            assert script.communicate(timeout=20) == (b"stopped\n", b"")
        finally:
            script.kill()


def test_a_fit_and_its_findings_display_with_names_as_text(bundled):
    fit = sw.fit("mpg ~ `<b>wt`", bundled("mtcars").rename(columns={"wt": "<b>wt"}))
    findings = sw.check(fit)
    assert isinstance(findings, list)
    assert "-5.34447" in fit._repr_html_()
    assert findings._repr_html_().count("<tr>") == 13
    for html in (fit._repr_html_(), findings._repr_html_()):
        assert "<b>wt" not in html


def test_the_notebooks_own_work_keeps_its_blas_threads_while_a_request_is_served(bundled, monkeypatch):
    monkeypatch.setattr("webbrowser.open", bool)
    monkeypatch.setattr(sys, "ps1", ">>> ", raising=False)
    seen, load = [], Workspace.dataset

    def watched(self, state):
        seen.extend(blas_threads())
        return load(self, state)

    with two_blas_threads():
        dashboard = sw.explore(bundled("mtcars"))
        monkeypatch.setattr(Workspace, "dataset", watched)
        try:
            fetch(dashboard.url.replace("?", "download/rows.csv?")).read()
        finally:
            dashboard.close()
    assert set(seen) == {2}
