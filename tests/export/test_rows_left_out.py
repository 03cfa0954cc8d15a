"""Rows that the user left out do not leave in an export, unless the dialog says so."""

import io
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import slopewise as sw
from slopewise.cli import main
from slopewise.export.downloads import DOWNLOADS
from slopewise.state import State
from slopewise.views.kit.context import Context
from slopewise.workspace import Workspace

FORMULA = "pay ~ age + team"
WAYS = {
    "filter": {"where": "age < 90"},
    "exclusion": {"exclude": "5"},
    "filter step": {"step": "filter(age < 90)"},
    "exclusion step": {"step": "exclude(5)"},
    "top": {"step": "top(team, 3)"},
    "labels": {"where": "age < 90", "formula": 'pay ~ age + factor(team, labels = c("w", "x", "y", "z"))'},
    "many levels": {"where": "age < 90", "formula": "pay ~ desk"},
}
TRACES = ("Zelda", "Hush", "987654")


def staff():
    """Row 5 alone has the name Zelda, the team and desk Hush, and a pay of 987654."""
    rng, n = np.random.default_rng(3), 120
    frame = pd.DataFrame(
        {
            "name": [f"person {k}" for k in range(n)],
            "team": np.resize(["a", "b", "c"], n),
            "desk": [f"desk {k % 45}" for k in range(n)],
            "age": rng.integers(20, 60, n),
            "pay": rng.integers(100, 900, n),
        }
    )
    frame.loc[4] = ["Zelda", "Hush", "Hush", 99, 987654]
    return frame


def download(name, settings, source=None):
    workspace = Workspace({"staff": source or staff()})
    context = Context(workspace, State.of({"data": "staff", "formula": FORMULA} | settings))
    return next(each for each in DOWNLOADS if each.name == name).build(context)


def texts(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return [content.decode("utf-8-sig")]
    archive = zipfile.ZipFile(io.BytesIO(content))
    return [archive.read(name).decode("utf-8-sig") for name in archive.namelist()]


def traces_in(*files):
    return [trace for trace in TRACES if any(re.search(rf"(?<!\d){trace}(?!\d)", text) for text in files)]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", ["analysis-python.zip", "analysis-r.zip", "rows.csv", "rows.xlsx"])
def test_no_name_level_or_value_of_such_a_row_is_in_a_script_or_a_table(name, way):
    assert traces_in(*texts(download(name, WAYS[way]))) == []


@pytest.mark.parametrize("language", ["python", "r"])
def test_the_full_script_has_the_row_but_not_its_name(language):
    assert traces_in(*texts(download(f"analysis-{language}-all-rows.zip", WAYS["exclusion"]))) == ["Hush", "987654"]


def test_a_summary_leaves_without_the_rows_behind_it_and_comments_say_how_it_was_made():
    steps = ["filter(age < 90)", "summarise(total = sum(pay), n = count(), by = desk)"]
    settings = {"step": steps, "formula": "total ~ n", "where": "total > 0", "exclude": "2"}
    script, table = texts(download("analysis-python.zip", settings))
    totals = staff().drop(4).groupby("desk").pay.sum()
    found = pd.read_csv(io.StringIO(table))
    assert list(found) == ["row", "total", "n"]
    assert found.row.tolist() == [1, *range(3, 46)]
    assert set(found.total) <= set(totals)
    assert re.findall(r"^# \d\. (.*)", script, re.MULTILINE) == [
        "Keep the rows where age < 90",
        "Make one row for each desk, with total = sum(pay), n = count()",
        "Keep the rows where total > 0",
        "Leave out row 2",
    ]


@pytest.mark.parametrize("way", ["filter", "filter step", "exclusion step", "top"])
def test_the_report_has_nothing_of_a_filtered_row(way):
    report = download("report.html", WAYS[way] | {"pin": "pay ~ age"}).decode()
    assert traces_in(re.search(r"<article>.*?</script>", report, re.DOTALL).group()) == []


def test_the_dialog_says_what_leaves(tmp_path):
    plain, excluding = (download("menu.html", settings).decode() for settings in ({}, WAYS["exclusion"]))
    said = ["119 rows after the exclusions", "all 120 rows as loaded, even those left out", "all-rows.zip"]
    said += ["names and draws the 1 excluded row", "excluded rows as crosses"]
    assert [part for part in said if part not in excluding] == []
    assert [part for part in [*said, "may quote"] if part in plain] == []
    assert "all 120 rows as loaded." in download("menu.html", {"step": "compute(k = pay / 1000)"}).decode()
    (tmp_path / "staff.csv").write_text("Staff of the firm\n\n" + staff().to_csv(index=False))
    assert "may quote any row" in download("menu.html", {}, tmp_path / "staff.csv").decode()


def test_python_writes_every_row_only_when_asked(tmp_path):
    fit = sw.fit(FORMULA, staff(), where="age < 90")
    assert traces_in(*(path.read_text("utf-8") for path in sw.report(fit, tmp_path / "a.R"))) == []
    assert len(pd.read_csv(sw.report(fit, tmp_path / "b.R", all_rows=True)[1])) == 120
    with pytest.raises(sw.SlopewiseError, match="True or False"):
        sw.report(fit, tmp_path / "c.R", all_rows="no")
    with pytest.raises(sw.SlopewiseError, match="Only a script"):
        sw.report(fit, tmp_path / "c.html", all_rows=True)
    assert not list(tmp_path.glob("c*"))


@pytest.mark.parametrize(("options", "count"), [([], 21), (["--all-rows"], 32)])
def test_the_command_writes_every_row_only_when_asked(tmp_path, options, count):
    assert main(["report", "mtcars", "mpg ~ wt", "--where", "cyl > 4", "-o", str(tmp_path / "a.py"), *options]) == 0
    assert len(pd.read_csv(tmp_path / "a-data.csv")) == count
