import json
from pathlib import Path

from slopewise.tables.collation import level_order


def test_levels_sort_as_in_r():
    in_r = json.loads((Path(__file__).parents[1] / "r" / "collation.json").read_text(encoding="utf-8"))
    assert sorted(sorted(in_r, reverse=True), key=level_order) == in_r
