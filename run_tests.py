"""Install what the tests need into .venv, a browser included, and run them. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parent


def main() -> int:
    python = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-e", ".[test]"], cwd=ROOT, check=True)
    if not (os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")):
        _install_browser(python)
    return subprocess.run(
        [python, "-m", "pytest", "-q", "-n", "logical", "--maxprocesses", "4", *sys.argv[1:]], cwd=ROOT
    ).returncode


def _install_browser(python: Path) -> None:
    """Debian's Chromium where this user may install it, and otherwise Playwright's."""
    if Path("/etc/debian_version").exists() and not Path("/etc/lsb-release").exists() and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True)
    else:
        subprocess.run([python, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)


if __name__ == "__main__":
    sys.exit(main())
