import pytest

from slopewise.errors import SlopewiseError
from slopewise.tables import memory


def test_a_step_past_the_budget_is_refused_by_name():
    memory.require_memory(50_000_000, "a small step")
    with pytest.raises(SlopewiseError, match="Fitting this model needs about 900 TB of memory"):
        memory.require_memory(9e14, "fitting this model")


def test_a_container_limit_bounds_the_budget(tmp_path, monkeypatch):
    (tmp_path / "memory.max").write_text("300000000\n")
    (tmp_path / "memory.stat").write_text("anon 200000000\nfile 5\n")
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    assert memory.memory_budget() == 60_000_000
