import pytest

from slopewise.workspace import Workspace


@pytest.fixture
def own(tmp_path):
    """Makes a workspace whose lesson `own` has these steps."""

    def workspace(*steps, **tables):
        text = 'title = "Own"\n' + "".join(f"[[step]]\n{step}\n" for step in steps)
        (tmp_path / "own.toml").write_text(text, encoding="utf-8")
        return Workspace(tables, lesson_files=[tmp_path / "own.toml"])

    return workspace
