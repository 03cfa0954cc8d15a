"""The examples in the docs run, and their links lead somewhere."""

import inspect
import re
from pathlib import Path

import pandas as pd
import pytest

import slopewise as sw
from slopewise.lessons.files import read_lesson
from slopewise.state import State
from slopewise.views.shell.screen import open_screen
from slopewise.workspace import Workspace

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page, "python")], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sales = pd.DataFrame({"store": [1, 2, 3], "sales": [2, 3, 5]})
    sales.to_csv("sales.csv", index=False)
    sales.to_excel("sales.xlsx", sheet_name="Q1", index=False)
    names = {}
    exec("\n".join(examples(page, "python")), names)  # noqa: S102
    assert "sw" in names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        other = page.parent / target if target else page
        assert other.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", other.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]


def test_the_example_lesson_runs(tmp_path):
    (tmp_path / "week1.toml").write_text(examples(ROOT / "docs" / "teaching.md", "toml")[0], encoding="utf-8")
    assert read_lesson(tmp_path / "week1.toml", "week1").title == "Week 1"
    screen = open_screen(Workspace(lesson_files=[tmp_path / "week1.toml"]), State.of({"lesson": "week1"}), None)
    assert "5.34 mpg less" in str(screen.lesson)


@pytest.mark.parametrize("name", [name for name in sw.__all__ if name.islower()])
def test_a_public_function_has_a_signature_for_help_and_editors(name):
    assert inspect.signature(getattr(sw, name)).parameters
