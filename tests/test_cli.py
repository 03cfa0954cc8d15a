import json
import os
import subprocess
import sys

import pytest

from slopewise.cli import main

COMMAND = [sys.executable, "-m", "slopewise"]


def test_fit_prints_the_summary_then_the_findings_then_the_words(capsys):
    assert main(["fit", "mtcars", "mpg ~ wt"]) == 0
    out, err = capsys.readouterr()
    parts = ["Residuals:", "Pr(>|t|)", "-5.34447", "Residual standard error: 3.046 on 30", "Findings:", "In words:"]
    assert sorted(parts, key=out.index) == parts
    assert err == ""


def test_clustered_errors(capsys):
    assert main(["fit", "sleepstudy", "Reaction ~ Days", "--cluster", "Subject"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "Groups: 18, by Subject" in printed and "Days 10.4673 1.5458 17 " in printed


def test_json(capsys):
    assert main(["fit", "mariokart", "total_pr ~ wheels + cond", "--where", "total_pr < 80", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["tidy"][1]["estimate"] == pytest.approx(7.23284)
    assert (result["glance"]["nobs"], len(result["findings"])) == (141, 12)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "mtcar", "mpg ~ wt"], "Did you mean mtcars?"),
        (["fit", "mtcars", "mpg ~ wtt"], "Did you mean wt?"),
        (["fit", "mtcars", " "], "The formula is empty"),
        (["fit", "mtcars", "mpg ~ wt", "--where", "wt > 9"], "No rows are left"),
        (["fit", ".", "y ~ x"], "no file"),
        (["report", "mtcars", "mpg ~ wt", "-o", "cars.docx"], ".html, .py or .R"),
    ],
)
def test_errors_go_to_standard_error(capsys, arguments, cause):
    assert main(arguments) == 1
    out, err = capsys.readouterr()
    assert out == ""
    assert cause in err


def test_report_names_the_file_and_what_the_reader_skipped(tmp_path, capsys):
    data = tmp_path / "sales.csv"
    data.write_text("shop,x,y\na,1,2\nb,2,5\nc,3,5\nd,4,9\ne,5,9\nTotal,15,30\n")
    for name in ("sales.html", "sales.R"):
        assert main(["report", str(data), "y ~ x", "-o", str(tmp_path / name)]) == 0
    out, err = capsys.readouterr()
    assert out.splitlines() == [f"Wrote {tmp_path / name}" for name in ("sales.html", "sales.R", "sales-data.csv")]
    note = err.splitlines()[0].removeprefix("slopewise: ")
    assert "total" in note.lower()
    assert note in (tmp_path / "sales.html").read_text(encoding="utf-8")


def test_a_windows_encoding_gets_plain_signs():
    arguments = ["fit", "mtcars", "mpg ~ wt * hp + I(2 * wt)"]
    done = subprocess.run(COMMAND + arguments, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (done.returncode, done.stderr) == (0, b"")
    assert "2 × wt" in done.stdout.decode("cp1252")
    assert b"?" not in done.stdout


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen(
        [*COMMAND, "fit", "mtcars", "mpg ~ wt"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert run.stderr.read() == b""


def test_the_library_writes_a_report_without_dash(tmp_path):
    code = "import sys, slopewise as sw\nsw.report(sw.fit('mpg ~ wt', sw.load('mtcars')), 'a.html')\n"
    code += "print('dash' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, cwd=tmp_path).stdout.strip() == b"False"
