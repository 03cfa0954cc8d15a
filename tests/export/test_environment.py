"""An exported Python script runs with nothing but what installing Slopewise brings."""

import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from matplotlib.image import imread
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import slopewise as sw

# A module that is None in sys.modules cannot be imported.
RUNNER = """import runpy, sys
sys.modules.update(dict.fromkeys(sys.argv[2:]))
runpy.run_path(sys.argv[1], run_name="__main__")"""


def undeclared_modules():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    waiting, declared = list(project["dependencies"]), set()
    while waiting:
        needed = Requirement(waiting.pop())
        name = canonicalize_name(needed.name)
        if name not in declared and (not needed.marker or needed.marker.evaluate({"extra": ""})):
            declared.add(name)
            waiting += requires(name) or []
    owners = packages_distributions().items()
    others = {module for module, names in owners if declared.isdisjoint(map(canonicalize_name, names))}
    return {"slopewise", *others} - sys.stdlib_module_names


def test_the_python_script_runs_and_draws_from_another_folder_with_only_the_declared_dependencies(tmp_path):
    (tmp_path / "out").mkdir()
    script, _ = sw.report(sw.fit("mpg ~ wt", sw.load("mtcars")), tmp_path / "out" / "cars.py")
    blocked = undeclared_modules()
    assert {"pytest", "openpyxl"} <= blocked
    done = subprocess.run(
        [sys.executable, "-c", RUNNER, script, *blocked],
        capture_output=True,
        text=True,
        cwd=tmp_path,
        env=os.environ | {"MPLBACKEND": "agg"},
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    assert "-5.34447" in done.stdout
    assert imread(tmp_path / "out" / "cars-plots.png").std() > 0
