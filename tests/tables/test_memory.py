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
    assert memory.total_memory() == 300_000_000


@pytest.mark.parametrize(
    ("own", "folder", "limit", "statistics"),
    [
        ("0::/team/app\n", "team", "memory.max", "file 5\nanon 100000000\n"),
        ("4:memory:/box\n1:cpu:/\n", "memory/box", "memory.limit_in_bytes", "cache 5\ntotal_rss 100000000\n"),
    ],
    ids=["a parent's limit", "version 1"],
)
def test_other_kinds_of_container_limit(tmp_path, monkeypatch, own, folder, limit, statistics):
    (tmp_path / folder).mkdir(parents=True)
    for name, text in {"own": own, f"{folder}/{limit}": "200000000\n", f"{folder}/memory.stat": statistics}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_CGROUP", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    assert (memory.total_memory(), memory.memory_budget()) == (200_000_000, 60_000_000)
