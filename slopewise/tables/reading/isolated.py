"""Running a native file parser in a process of its own.

A tiny workbook with one far cell makes its parser ask for gigabytes and abort, which no `except` catches.
The child is a plain script, so unlike multiprocessing it never imports the caller's `__main__`.
"""

import contextlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import psutil

from slopewise.errors import SlopewiseError
from slopewise.pacing import checkpoint
from slopewise.tables.memory import memory_budget, size_in_words


def run_isolated(script: str, path: Path, request: dict[str, Any], advice: str) -> tuple[bytes, dict[str, Any]]:
    """Run a script of this folder on a file. It gives the bytes of the table, and the script's JSON metadata."""
    size = path.stat().st_size
    # An honest file unpacks to well under this, so a zip bomb is stopped long before the machine suffers.
    most_bytes = min(memory_budget(), 400_000_000 + 200 * size)
    deadline = time.monotonic() + 30 + size / 100_000
    with tempfile.TemporaryDirectory(prefix="slopewise-", ignore_cleanup_errors=True) as scratch:
        table, metadata = Path(scratch, "table"), Path(scratch, "metadata.json")
        metadata.write_text(json.dumps(request), encoding="utf-8")
        command = [sys.executable, "-P", str(Path(__file__).with_name(script)), str(path), str(table), str(metadata)]
        # The parsers quote cells in their errors, and cells stay out of logs.
        quiet = subprocess.DEVNULL
        with psutil.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as child:
            try:
                while child.poll() is None:
                    if _memory_of(child) > most_bytes:
                        raise SlopewiseError(f"Unpacking it takes over {size_in_words(most_bytes)} of memory. {advice}")
                    if time.monotonic() > deadline:
                        raise SlopewiseError(f"Unpacking it takes too long. {advice}")
                    time.sleep(0.01)
                    checkpoint()
            finally:
                _kill(child)
        if child.returncode:
            raise SlopewiseError(f"It is damaged, cut short, locked with a password or too large to unpack. {advice}")
        answer = json.loads(metadata.read_text(encoding="utf-8"))
        return table.read_bytes() if table.exists() else b"", answer


def _process_tree(child: psutil.Process) -> list[psutil.Process]:
    # In a virtual environment on Windows, python.exe is a launcher and its child does the work.
    return [*child.children(), child] if sys.platform == "win32" else [child]


def _memory_of(child: psutil.Process) -> int:
    try:
        return sum(process.memory_info().rss for process in _process_tree(child))
    except psutil.NoSuchProcess:
        return 0


def _kill(child: psutil.Popen) -> None:
    if child.poll() is None:
        with contextlib.suppress(psutil.NoSuchProcess):
            for process in _process_tree(child):
                process.kill()
