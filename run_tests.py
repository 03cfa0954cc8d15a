"""Install what the tests need into .venv, browsers and nginx included, and run them. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).parent
# By Debian's package. A variable named as the first command, such as FIREFOX, may give its path.
PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox-esr": ("firefox", "firefox-esr"), "nginx": ("nginx",)}
# The tests are quicker in this, but do without it.
SHELL = "chromium-headless-shell"


def main() -> int:
    python = ROOT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    if not python.exists():
        venv.create(ROOT / ".venv", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", "-e", ".[test]"], cwd=ROOT, check=True)
    _install_programs(python)
    return subprocess.run(
        [python, "-m", "pytest", "-q", "-n", "logical", "--maxprocesses", "4", *sys.argv[1:]], cwd=ROOT
    ).returncode


def _install_programs(python: Path) -> None:
    """Debian's packages where this user may install them. Elsewhere, only Chromium can be had, from Playwright."""
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    missing = [
        package
        for package, commands in PROGRAMS.items()
        if not (os.environ.get(commands[0].upper()) or any(shutil.which(command, path=path) for command in commands))
    ]
    wanted = missing if shutil.which(SHELL) else [*missing, SHELL]
    if wanted and Path("/etc/debian_version").exists() and not Path("/etc/lsb-release").exists() and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", *wanted], check=True)
        return
    if "chromium" in missing:
        subprocess.run([python, "-m", "playwright", "install", "--with-deps", "chromium"], check=True)
        missing.remove("chromium")
    if missing:
        print(f"Some tests will fail until you install {' and '.join(missing)}.", file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
